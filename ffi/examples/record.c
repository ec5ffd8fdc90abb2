// Records one span with no protobuf library, makes it durable, and reads it back.

#include <inttypes.h>
#include <spansink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

static void check(spansink_error *error) {
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        spansink_error_free(error);
        exit(1);
    }
}

static uint64_t now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

int main(void) {
    spansink_sink *sink;
    check(spansink_open_file("traces", NULL, SPANSINK_FORMAT_JSON_LINES, SPANSINK_MODE_APPEND,
                             "{\"service_name\": \"agent\"}", &sink));

    uint64_t ids[3], start = now();
    if (getentropy(ids, sizeof ids) != 0) {
        return 1;
    }
    char request[512];
    snprintf(request, sizeof request,
             "{\"resourceSpans\": [{\"scopeSpans\": [{\"spans\": [{"
             "\"name\": \"execute_tool search\","
             "\"traceId\": \"%016" PRIx64 "%016" PRIx64 "\", \"spanId\": \"%016" PRIx64 "\","
             "\"startTimeUnixNano\": \"%" PRIu64 "\", \"endTimeUnixNano\": \"%" PRIu64 "\""
             "}]}]}]}",
             ids[0], ids[1], ids[2], start, now());
    check(spansink_write(sink, request, strlen(request)));
    check(spansink_close(sink)); // Fails unless every span is on disk.
    spansink_free(sink);

    spansink_reader *reader;
    check(spansink_reader_open("traces", &reader));
    for (char *span; check(spansink_reader_next_span(reader, &span)), span;) {
        puts(span);
        spansink_text_free(span);
    }
    spansink_reader_free(reader);
}
