// Writes the trace of ../README.md as OTLP/JSON, since C has no official SDK.

#include <spansink.h>
#include <stdio.h>
#include <string.h>

#define JSON(...) #__VA_ARGS__

static const char request[] = JSON({"resourceSpans": [{
    "resource": {"attributes": [{"key": "service.name", "value": {"stringValue": "parity"}}]},
    "scopeSpans": [{"scope": {"name": "parity", "version": "1.0"}, "spans": [
        {
            "traceId": "0102030405060708090a0b0c0d0e0f10",
            "spanId": "2222222222222222",
            "parentSpanId": "1111111111111111",
            "flags": 257,
            "name": "execute_tool search",
            "kind": 3,
            "startTimeUnixNano": "1800000000250000000",
            "endTimeUnixNano": "1800000000750000000",
            "status": {"code": 2, "message": "timed out"},
            "attributes": [
                {"key": "infinite", "value": {"doubleValue": "Infinity"}},
                {"key": "empty", "value": {"stringValue": ""}}
            ],
            "events": [{
                "name": "retry",
                "timeUnixNano": "1800000000500000000",
                "attributes": [{"key": "attempt", "value": {"intValue": "2"}}]
            }],
            "links": [{
                "traceId": "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
                "spanId": "bbbbbbbbbbbbbbbb",
                "flags": 769,
                "attributes": [{"key": "why", "value": {"stringValue": "cause"}}]
            }]
        },
        {
            "traceId": "0102030405060708090a0b0c0d0e0f10",
            "spanId": "1111111111111111",
            "flags": 257,
            "name": "invoke_agent planner",
            "kind": 1,
            "startTimeUnixNano": "1800000000000000001",
            "endTimeUnixNano": "1800000002000000002",
            "status": {"code": 1},
            "attributes": [
                {"key": "text", "value": {"stringValue": "say \"hi\"\n東京 🙂"}},
                {"key": "count", "value": {"intValue": "42"}},
                {"key": "ratio", "value": {"doubleValue": 0.25}},
                {"key": "done", "value": {"boolValue": true}},
                {"key": "tags", "value": {"arrayValue": {"values": [{"stringValue": "a"}, {"stringValue": "b"}]}}},
                {"key": "sizes", "value": {"arrayValue": {"values": [{"intValue": "1"}, {"intValue": "2"}]}}}
            ]
        }
    ]}]
}]});

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s DIRECTORY FORMAT\n", argv[0]);
        return 2;
    }
    spansink_format format =
        strcmp(argv[2], "proto") == 0 ? SPANSINK_FORMAT_PROTO : SPANSINK_FORMAT_JSON_LINES;
    spansink_sink *sink = NULL;
    spansink_error *error;
    if ((error = spansink_open_file(argv[1], NULL, format, SPANSINK_MODE_APPEND, NULL, &sink)) ||
        (error = spansink_write(sink, request, strlen(request))) ||
        (error = spansink_close(sink))) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    spansink_free(sink);
}
