// Writes the framed requests in a file through the C library, and prints the seconds until the last
// is durable: write REQUESTS DIRECTORY FORMAT. ../rust/src/bin/c.rs does the same in Rust.

#include <arpa/inet.h>
#include <spansink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

static void check(spansink_error *error) {
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        exit(1);
    }
}

static double seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    struct stat status;
    if (argc != 4 || stat(argv[1], &status) != 0) {
        return 2;
    }
    size_t size = (size_t)status.st_size;
    char *requests = malloc(size);
    if (fread(requests, 1, size, fopen(argv[1], "rb")) != size) {
        return 2;
    }
    spansink_format format =
        strcmp(argv[3], "proto") == 0 ? SPANSINK_FORMAT_PROTO : SPANSINK_FORMAT_JSON_LINES;
    spansink_sink *sink;
    check(spansink_open_file(argv[2], "out", format, SPANSINK_MODE_APPEND, NULL, &sink));

    double start = seconds();
    uint32_t length;
    for (size_t at = 0; at < size; at += 4 + ntohl(length)) {
        memcpy(&length, requests + at, 4);
        check(spansink_write(sink, requests + at + 4, ntohl(length)));
    }
    check(spansink_close(sink));
    printf("%f", seconds() - start);
}
