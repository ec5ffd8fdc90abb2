// The shared option cases, and the file-sink entry point's own arguments.
#include "harness.h"

struct option_case {
    const char *options;
    const char *names[8];
};
#include "option_cases.h"

TEST(the_accepted_option_cases_open) {
    for (size_t index = 0; index < LENGTH(accepted); index++) {
        spansink_sink *sink;
        OK(spansink_open(accepted[index].options, &sink));
        OK(spansink_close(sink));
        spansink_free(sink);
    }
}

TEST(the_refused_option_cases_are_named_and_keep_their_secret) {
    for (size_t index = 0; index < LENGTH(refused); index++) {
        spansink_sink *sink = NULL;
        spansink_error *error = spansink_open(refused[index].options, &sink);
        CHECK(error && error->code == SPANSINK_ERROR_CONFIG && !sink);
        CHECK(!strstr(error->message, secret));
        for (const char *const *name = refused[index].names; *name; name++) {
            CHECK(strstr(error->message, *name));
        }
        spansink_error_free(error);
    }
    CHECK(access("out", F_OK) != 0);
}

TEST(shared_options_reach_the_file) {
    spansink_sink *sink;
    OK(spansink_open_file("out", "a.jsonl", 0, 0, "{\"service_name\": \"tern\"}", &sink));
    OK(write_span(sink, 1));
    OK(spansink_close(sink));
    spansink_free(sink);
    CHECK(file_holds("out/a.jsonl", "\"service.name\",\"value\":{\"stringValue\":\"tern\"}"));
}

TEST(file_settings_among_the_options_are_refused_rather_than_ignored) {
    spansink_sink *sink;
    FAILS(spansink_open_file("out", NULL, 0, 0, "{\"format\": \"proto\"}", &sink), CONFIG, "format");
    FAILS(spansink_open_file("out", NULL, 0, 0, "[]", &sink), CONFIG, "must be an object");
    FAILS(spansink_open_file("out", NULL, 0, 0, "{", &sink), CONFIG, "not JSON");
}

TEST(append_keeps_a_file_and_overwrite_empties_it) {
    const spansink_mode modes[] = {SPANSINK_MODE_APPEND, SPANSINK_MODE_APPEND,
                                   SPANSINK_MODE_OVERWRITE};
    const unsigned numbers[] = {1, 2, 1};
    for (size_t run = 0; run < LENGTH(modes); run++) {
        spansink_sink *sink;
        OK(spansink_open_file("out", "a", SPANSINK_FORMAT_PROTO, modes[run], NULL, &sink));
        OK(write_span(sink, numbers[run]));
        spansink_free(sink);
        CHECK(has_spans_up_to("out/a", numbers[run]));
    }
}

TEST(grpc_names_the_feature_that_it_needs) {
    spansink_sink *sink;
    FAILS(spansink_open("{\"endpoint\": \"http://127.0.0.1:0\", \"transport\": \"grpc\"}", &sink),
          CONFIG, "feature");
}
