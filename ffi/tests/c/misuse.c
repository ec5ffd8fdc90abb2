// Wrong calls and wrong bytes give errors, and leave the file as it was.
#include "harness.h"

TEST(null_arguments_are_named) {
    spansink_sink *sink = open_file(NULL, SPANSINK_FORMAT_PROTO), *unset = NULL;
    spansink_reader *reader;
    spansink_destination_stats *stats;
    char **paths, *text;
    uint8_t *bytes;
    size_t count;
    FAILS(spansink_open_file(NULL, NULL, 0, 0, NULL, &unset), ARGUMENT, "`output_directory`");
    FAILS(spansink_open_file("other", NULL, 0, 0, NULL, NULL), ARGUMENT, "`sink`");
    FAILS(spansink_open(NULL, &unset), ARGUMENT, "`config_json`");
    FAILS(spansink_open_plugins_toml(NULL, &unset), ARGUMENT, "`path`");
    CHECK(!unset && access("other", F_OK) != 0);

    FAILS(spansink_write(NULL, "", 0), ARGUMENT, "`sink`");
    FAILS(spansink_write(sink, NULL, 1), ARGUMENT, "`request`");
    FAILS(spansink_export(sink, NULL, 1), ARGUMENT, "`request`");
    FAILS(spansink_emit(sink, NULL, 1), ARGUMENT, "`event_json`");
    FAILS(spansink_count_lost(sink, 1, NULL), ARGUMENT, "`cause`");
    FAILS(spansink_flush(NULL), ARGUMENT, "`sink`");
    FAILS(spansink_final_flush(NULL), ARGUMENT, "`sink`");
    FAILS(spansink_close(NULL), ARGUMENT, "`sink`");
    FAILS(spansink_stats(sink, NULL, &count), ARGUMENT, "`stats`");
    FAILS(spansink_stats(sink, &stats, NULL), ARGUMENT, "`count`");
    FAILS(spansink_paths(NULL, &paths, &count), ARGUMENT, "`sink`");
    FAILS(spansink_reader_open(NULL, &reader), ARGUMENT, "`path`");
    FAILS(spansink_reader_open("out", NULL), ARGUMENT, "`reader`");
    FAILS(spansink_reader_next_span(NULL, &text), ARGUMENT, "`reader`");
    FAILS(spansink_reader_next_request(NULL, &bytes, &count), ARGUMENT, "`reader`");
    FAILS(spansink_summarize("out", NULL), ARGUMENT, "`summary_json`");
    spansink_free(sink);

    spansink_free(NULL);
    spansink_error_free(NULL);
    spansink_reader_free(NULL);
    spansink_stats_free(NULL, 0);
    spansink_paths_free(NULL, 0);
    spansink_text_free(NULL);
    spansink_bytes_free(NULL, 0);
}

TEST(invalid_utf8_and_unknown_numbers_are_named) {
    spansink_sink *sink;
    FAILS(spansink_open_file("o\xff", NULL, 0, 0, NULL, &sink), ARGUMENT, "not UTF-8");
    FAILS(spansink_open_file("out", "\xc3", 0, 0, NULL, &sink), ARGUMENT, "`filename`");
    FAILS(spansink_open("{\"output_directory\": \"\xff\"}", &sink), ARGUMENT, "not UTF-8");
    FAILS(spansink_open_file("out", NULL, 2, 0, NULL, &sink), ARGUMENT, "`format` is 2");
    FAILS(spansink_open_file("out", NULL, 0, 9, NULL, &sink), ARGUMENT, "`mode` is 9");
}

TEST(malformed_input_never_reaches_the_file) {
    const char *requests[] = {"hello", "{\"resourceSpans\": [", "\x0a\x7f\x01", "{\"a\": 1}"};
    spansink_sink *sink = open_file("a", SPANSINK_FORMAT_PROTO);
    for (size_t index = 0; index < LENGTH(requests); index++) {
        const char *request = requests[index];
        FAILS(spansink_write(sink, request, strlen(request)), INPUT, "not an OTLP trace request");
        FAILS(spansink_export(sink, request, strlen(request)), INPUT, "not an OTLP trace request");
        FAILS(spansink_emit(sink, request, strlen(request)), INPUT, "");
    }
    FAILS(spansink_write(sink, "", (size_t)-1), ARGUMENT, "`length`");
    OK(spansink_write(sink, "", 0));
    OK(spansink_close(sink));
    spansink_free(sink);
    CHECK(file_size("out/a") == 0);
}

TEST(randomly_damaged_requests_leave_a_readable_file) {
    spansink_sink *sink = open_file("source", SPANSINK_FORMAT_PROTO);
    OK(write_span(sink, 1));
    spansink_free(sink);
    size_t length, refusals = 0;
    char *framed = load("out/source", &length), request[256];
    length -= 4;
    sink = open_file("a", SPANSINK_FORMAT_JSON_LINES);
    unsigned seed = 1, rounds = 2000;
    for (unsigned round = 0; round < rounds; round++) {
        memcpy(request, framed + 4, length);
        request[(size_t)rand_r(&seed) % length] = (char)rand_r(&seed);
        spansink_error *error = spansink_write(sink, request, length);
        CHECK(!error || error->code == SPANSINK_ERROR_INPUT || error->code == SPANSINK_ERROR_LOST);
        refusals += error != NULL;
        spansink_error_free(error);
    }
    spansink_error_free(spansink_close(sink));
    spansink_free(sink);
    CHECK(refusals > 0 && refusals < rounds);
    free(read_spans("out/a"));
    free(framed);
}

TEST(one_bad_span_costs_neither_its_request_nor_silence) {
    spansink_sink *sink = open_file("a", SPANSINK_FORMAT_JSON_LINES);
    FAILS(write_text(sink, "{\"resourceSpans\":[{\"scopeSpans\":[{\"spans\":["
                           "{\"name\":\"long id\",\"spanId\":\"01020304050607080910\"},"
                           "{\"name\":\"span 1 \xff\",\"spanId\":\"0000000000000001\","
                           "\"traceId\":\"00000000000000000000000000000007\"}]}]}]}"),
          LOST, "long id");
    FAILS(spansink_flush(sink), LOST, "1 span lost");
    OK(spansink_flush(sink));
    OK(spansink_count_lost(sink, 2, "no room to encode"));
    FAILS(spansink_flush(sink), LOST, "no room to encode");
    FAILS(spansink_final_flush(sink), LOST, "3 spans lost");
    FAILS(spansink_close(sink), LOST, "3 spans lost");
    CHECK(counts_are(sink, 4, 1, 3));
    spansink_free(sink);
    CHECK(has_spans_up_to("out/a", 1) && file_holds("out/a", "span 1 \xef\xbf\xbd"));
}

TEST(use_after_close_is_an_error) {
    spansink_sink *sink = open_file("a", SPANSINK_FORMAT_JSON_LINES);
    OK(write_span(sink, 1));
    OK(spansink_close(sink));
    OK(spansink_close(sink));
    FAILS(write_span(sink, 2), CLOSED, "shut down");
    FAILS(export_span(sink, 3), CLOSED, "shut down");
    char *events = load_fixture("tests/relay/corpus/02-tool-calls/events.atof.jsonl");
    FAILS(spansink_emit(sink, events, strcspn(events, "\n")), CLOSED, "shut down");
    FAILS(spansink_close(sink), LOST, "lost");
    spansink_free(sink);
    free(events);
    CHECK(has_spans_up_to("out/a", 1));
}
