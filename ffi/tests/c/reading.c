// Reading back.
#include "harness.h"

TEST(reading_reports_damage_and_goes_on) {
    spansink_sink *sink = open_file("a.jsonl", SPANSINK_FORMAT_JSON_LINES);
    OK(write_span(sink, 1));
    spansink_free(sink);
    char *record = load("out/a.jsonl", NULL), *text;
    save("out/a.jsonl", "a", "{\"resourceSpans\":[{]}\n");
    save("out/a.jsonl", "a", record);
    free(record);

    spansink_reader *reader;
    OK(spansink_reader_open("out", &reader));
    OK(spansink_reader_next_span(reader, &text));
    spansink_text_free(text);
    FAILS(spansink_reader_next_span(reader, &text), DAMAGED, "a.jsonl:2");
    OK(spansink_reader_next_span(reader, &text));
    CHECK(strstr(text, "\"name\":\"span 1\""));
    spansink_text_free(text);
    OK(spansink_reader_next_span(reader, &text));
    CHECK(!text);
    spansink_reader_free(reader);

    OK(spansink_summarize("out", &text));
    CHECK(strstr(text, "\"complete\":false") && strstr(text, "\"kind\":\"damaged_record\""));
    spansink_text_free(text);
}

TEST(a_request_that_was_read_can_be_written_again) {
    spansink_sink *sink = open_file("a", SPANSINK_FORMAT_JSON_LINES);
    OK(export_span(sink, 1));
    OK(export_span(sink, 2));
    spansink_free(sink);

    sink = open_file("b", SPANSINK_FORMAT_PROTO);
    spansink_reader *reader;
    uint8_t *request;
    size_t length;
    OK(spansink_reader_open("out/a", &reader));
    while (OK(spansink_reader_next_request(reader, &request, &length)), request) {
        OK(spansink_write(sink, request, length));
        spansink_bytes_free(request, length);
    }
    spansink_reader_free(reader);
    spansink_free(sink);
    CHECK(has_spans_up_to("out/b", 2));
}

TEST(what_is_no_trace_is_an_error_and_never_zero_spans) {
    spansink_reader *reader;
    char *text;
    FAILS(spansink_reader_open("missing", &reader), IO, "missing");
    save("notes.jsonl", "w", "{\"a\": 1}\n");
    OK(spansink_reader_open("notes.jsonl", &reader));
    FAILS(spansink_reader_next_span(reader, &text), INPUT, "notes.jsonl");
    spansink_reader_free(reader);
}
