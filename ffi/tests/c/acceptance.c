// What the product promises on every surface, as C sees it.
#include "harness.h"

#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <strings.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define CORPUS "tests/relay/corpus/02-tool-calls/"

static void emit_corpus(spansink_sink *sink) {
    char *events = load_fixture(CORPUS "events.atof.jsonl"), *rest;
    for (char *line = strtok_r(events, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        OK(spansink_emit(sink, line, strlen(line)));
    }
    free(events);
    OK(spansink_close(sink));
    spansink_free(sink);
}

static void expect_same_spans(const char *path, const char *other_path) {
    char *spans = read_spans(path), *others = read_spans(other_path);
    CHECK(strstr(spans, "find_book") && strcmp(spans, others) == 0);
    free(spans);
    free(others);
}

TEST(projected_spans_are_written_in_both_formats) {
    spansink_sink *sink;
    OK(spansink_open_file("out", "json", 0, 0, "{\"type\": \"gen_ai\"}", &sink));
    emit_corpus(sink);
    OK(spansink_open_file("out", "proto", SPANSINK_FORMAT_PROTO, 0, "{\"type\": \"gen_ai\"}", &sink));
    emit_corpus(sink);

    CHECK(file_holds("out/json", "\"name\":\"execute_tool find_book\""));
    size_t size, end = 0;
    unsigned char *framed = (unsigned char *)load("out/proto", &size);
    for (uint32_t length; end < size; end += 4 + ntohl(length)) {
        memcpy(&length, framed + end, 4);
    }
    CHECK(end == size);
    free(framed);
    expect_same_spans("out/json", "out/proto");
}

TEST(a_plugins_toml_stays_byte_for_byte_and_writes_the_bytes_that_its_options_do) {
    char *config = load_fixture(CORPUS "plugins.toml");
    save("plugins.toml", "w", "# Kept as it is.\r\n");
    save("plugins.toml", "a", config);
    save("plugins.toml", "a", "\n[components.config.atof]\nenabled   = false\n");
    free(config);
    char *before = load("plugins.toml", NULL), **paths;
    spansink_sink *sink;
    size_t count;
    OK(spansink_open_plugins_toml("plugins.toml", &sink));
    OK(spansink_paths(sink, &paths, &count));
    emit_corpus(sink);

    char *after = load("plugins.toml", NULL);
    CHECK(strcmp(before, after) == 0);
    CHECK(count == 3 && paths[2][0] == '/' && file_holds(paths[2], "openinference.span.kind"));
    OK(spansink_open_file("out", "same", 0, 0,
                          "{\"type\": \"openinference\", \"service_name\": \"corpus\"}", &sink));
    emit_corpus(sink);
    char *written = load(paths[2], NULL), *same = load("out/same", NULL);
    CHECK(strcmp(written, same) == 0);
    spansink_paths_free(paths, count);
    free(written);
    free(same);
    free(before);
    free(after);
}

// Answers OTLP/HTTP requests until the listener is shut down, and joins their bodies in "received":
// protobuf requests that follow each other are one request.
static void *collect(void *listener) {
    FILE *received = fopen("received", "wb");
    for (int client; (client = accept(*(int *)listener, NULL, NULL)) >= 0;) {
        FILE *request = fdopen(client, "rb");
        char line[1024];
        unsigned long length = 0;
        while (fgets(line, sizeof line, request) && strcmp(line, "\r\n") != 0) {
            if (strncasecmp(line, "content-length:", 15) == 0) {
                length = strtoul(line + 15, NULL, 10);
            }
        }
        while (length--) {
            fputc(fgetc(request), received);
        }
        dprintf(client, "HTTP/1.1 200 OK\r\ncontent-length: 0\r\nconnection: close\r\n\r\n");
        fclose(request);
    }
    fclose(received);
    return NULL;
}

TEST(endpoints_and_file_sinks_get_the_same_spans) {
    struct sockaddr_in address;
    socklen_t size = sizeof address;
    memset(&address, 0, size);
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 8) == 0);
    CHECK(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    pthread_t collector;
    CHECK(pthread_create(&collector, NULL, collect, &listener) == 0);

    char config[256];
    snprintf(config, sizeof config,
             "[{\"output_directory\": \"out\"}, {\"endpoint\": \"http://127.0.0.1:%d\"}]",
             ntohs(address.sin_port));
    spansink_sink *sink;
    OK(spansink_open(config, &sink));
    OK(write_span(sink, 1));
    emit_corpus(sink);
    shutdown(listener, SHUT_RDWR);
    CHECK(pthread_join(collector, NULL) == 0 && close(listener) == 0);
    expect_same_spans("out", "received");
}

TEST(endpoint_only_options_are_refused_by_name) {
    spansink_sink *sink;
    FAILS(spansink_open_file("out", NULL, 0, 0,
                             "{\"endpoint\": \"http://127.0.0.1:0\", \"headers\": {},"
                             " \"transport\": \"grpc\"}",
                             &sink),
          CONFIG, "endpoint, headers, transport do not apply to a file sink destination");
}

static unsigned permissions(const char *path) {
    struct stat status;
    CHECK(stat(path, &status) == 0);
    return status.st_mode & 0777;
}

TEST(output_is_owner_only) {
    mode_t usual = umask(0);
    spansink_free(open_file("a", SPANSINK_FORMAT_JSON_LINES));
    umask(usual);
    CHECK(permissions("out") == 0700 && permissions("out/a") == 0600);
}

TEST(output_is_confined) {
    spansink_sink *sink;
    save("outside", "w", "mine");
    CHECK(mkdir("out", 0700) == 0 && symlink("../outside", "out/link") == 0);
    const spansink_mode overwrite = SPANSINK_MODE_OVERWRITE;
    FAILS(spansink_open_file("out", "../outside", 0, overwrite, NULL, &sink), CONFIG, "filename");
    FAILS(spansink_open_file("out", "link", 0, overwrite, NULL, &sink), IO, "link");
    CHECK(file_holds("outside", "mine"));
}

TEST(output_is_durable_once_flushed) {
    pid_t child = fork();
    if (child == 0) {
        spansink_sink *sink = open_file("a", SPANSINK_FORMAT_PROTO);
        for (unsigned number = 1; number <= 1000; number++) {
            OK(write_span(sink, number));
        }
        OK(spansink_flush(sink));
        raise(SIGKILL);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
    CHECK(has_spans_up_to("out/a", 1000));
}

TEST(two_sinks_on_one_path_are_rejected) {
    spansink_sink *first = open_file("a", SPANSINK_FORMAT_JSON_LINES), *second;
    OK(export_span(first, 1));
    FAILS(spansink_open_file("./out", "a", 0, SPANSINK_MODE_OVERWRITE, NULL, &second), LOCKED,
          "out/a");
    OK(spansink_close(first));
    FAILS(spansink_open("[{\"output_directory\": \"out\", \"filename\": \"a\"},"
                        " {\"output_directory\": \"out/.\", \"filename\": \"a\"}]",
                        &second),
          CONFIG, "destination 0 and destination 1");
    spansink_free(first);
    CHECK(has_spans_up_to("out/a", 1));
}
