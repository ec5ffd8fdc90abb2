// A writer as ../harness.py describes.

#include <spansink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(spansink_error *error) {
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        exit(1);
    }
}

int main(int count, char **arguments) {
    if (count != 4) {
        return 2;
    }
    const char *run = arguments[3];
    int is_proto = strcmp(arguments[2], "proto") == 0;
    spansink_sink *sink;
    check(spansink_open_file(arguments[1], "out",
                             is_proto ? SPANSINK_FORMAT_PROTO : SPANSINK_FORMAT_JSON_LINES,
                             SPANSINK_MODE_APPEND, NULL, &sink));
    for (long batch = 0;; batch++) {
        for (int index = 0; index < 20; index++) {
            char request[9000];
            snprintf(request, sizeof request,
                     "{\"resourceSpans\": [{\"scopeSpans\": [{\"spans\": [{"
                     "\"name\": \"%s %ld %d\", \"traceId\": \"%032d\", \"spanId\": \"%016d\","
                     "\"attributes\": [{\"key\": \"text\", \"value\": {\"stringValue\": \"%8000s\"}}]"
                     "}]}]}]}",
                     run, batch, index, 1, index + 1, "x");
            check(spansink_write(sink, request, strlen(request)));
        }
        check(spansink_flush(sink));
        printf("%s %ld\n", run, batch);
        fflush(stdout);
    }
}
