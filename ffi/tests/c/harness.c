#include "harness.h"

#include <ftw.h>

static struct {
    const char *name;
    void (*run)(void);
} tests[64];
static size_t test_count;
static const char *repository, *running;

void add_test(const char *name, void (*run)(void)) {
    CHECK(test_count < LENGTH(tests));
    tests[test_count].name = name;
    tests[test_count++].run = run;
}

void fail(const char *file, int line, const char *what) {
    fprintf(stderr, "FAILED %s\n%s:%d: %s\n", running, file, line, what);
    _exit(1);
}

void expect(const char *file, int line, spansink_error *error, int code, const char *words) {
    if (error ? (int)error->code != code || !strstr(error->message, words) : code != 0) {
        fprintf(stderr, "wanted code %d, got %d\n", code, error ? (int)error->code : 0);
        fail(file, line, error ? error->message : "no error");
    }
    spansink_error_free(error);
}

size_t file_size(const char *path) {
    struct stat status;
    CHECK(stat(path, &status) == 0);
    return (size_t)status.st_size;
}

char *load(const char *path, size_t *length) {
    size_t size = file_size(path);
    char *bytes = (char *)calloc(size + 1, 1);
    FILE *file = fopen(path, "rb");
    CHECK(file && fread(bytes, 1, size, file) == size && fclose(file) == 0);
    if (length) {
        *length = size;
    }
    return bytes;
}

char *load_fixture(const char *path) {
    char whole[4096];
    snprintf(whole, sizeof whole, "%s/%s", repository, path);
    return load(whole, NULL);
}

void save(const char *path, const char *mode, const char *text) {
    FILE *file = fopen(path, mode);
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

int file_holds(const char *path, const char *words) {
    char *text = load(path, NULL);
    int holds = strstr(text, words) != NULL;
    free(text);
    return holds;
}

spansink_sink *open_file(const char *filename, spansink_format format) {
    spansink_sink *sink;
    OK(spansink_open_file("out", filename, format, SPANSINK_MODE_APPEND, NULL, &sink));
    return sink;
}

static size_t make_request(char request[256], unsigned number) {
    return (size_t)snprintf(request, 256,
                            "{\"resourceSpans\":[{\"scopeSpans\":[{\"spans\":[{\"name\":\"span %u\","
                            "\"traceId\":\"%032x\",\"spanId\":\"%016x\"}]}]}]}",
                            number, 7u, number);
}

spansink_error *write_span(spansink_sink *sink, unsigned number) {
    char request[256];
    return spansink_write(sink, request, make_request(request, number));
}

spansink_error *export_span(spansink_sink *sink, unsigned number) {
    char request[256];
    return spansink_export(sink, request, make_request(request, number));
}

spansink_error *write_text(spansink_sink *sink, const char *request) {
    return spansink_write(sink, request, strlen(request));
}

char *read_spans(const char *path) {
    char *text, *span;
    size_t length;
    FILE *lines = open_memstream(&text, &length);
    spansink_reader *reader;
    OK(spansink_reader_open(path, &reader));
    while (OK(spansink_reader_next_span(reader, &span)), span) {
        fprintf(lines, "%.*s\n", (int)(strstr(span, ",\"resource\":") - span), span);
        spansink_text_free(span);
    }
    spansink_reader_free(reader);
    fclose(lines);
    return text;
}

int has_spans_up_to(const char *path, unsigned count) {
    char *spans = read_spans(path), *seen = (char *)calloc(count + 1, 1), *rest;
    unsigned long found = 0, distinct = 0;
    for (char *line = strtok_r(spans, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        unsigned long number = strtoul(strstr(line, "\"span ") + 6, NULL, 10);
        found++;
        distinct += number >= 1 && number <= count && !seen[number]++;
    }
    free(spans);
    free(seen);
    return found == count && distinct == count;
}

int counts_are(spansink_sink *sink, uint64_t accepted, uint64_t delivered, uint64_t lost) {
    spansink_destination_stats *stats;
    size_t count;
    OK(spansink_stats(sink, &stats, &count));
    int match = stats->accepted == accepted && stats->delivered == delivered &&
                stats->lost == lost && (stats->first_cause != NULL) == (lost > 0);
    spansink_stats_free(stats, count);
    return match;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

// The arguments are the repository's path, and optionally text that a test's name must contain.
int main(int argc, char **argv) {
    CHECK(argc >= 2);
    repository = argv[1];
    size_t passed = 0;
    for (size_t index = 0; index < test_count; index++) {
        running = tests[index].name;
        if (argc == 2 || strstr(running, argv[2])) {
            char directory[] = "/tmp/spansink-c-XXXXXX";
            CHECK(mkdtemp(directory) && chdir(directory) == 0);
            alarm(120); // A hang is a failure too.
            tests[index].run();
            CHECK(chdir("/") == 0 && nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
            passed++;
        }
    }
    printf("%zu tests passed\n", passed);
    return passed == 0;
}
