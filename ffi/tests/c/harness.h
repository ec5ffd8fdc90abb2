// A test runner and helpers, valid both as C and as C++. Each test gets an empty working directory.
#ifndef HARNESS_H
#define HARNESS_H

#include <spansink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void add_test(const char *name, void (*run)(void));
void fail(const char *file, int line, const char *what) __attribute__((noreturn));

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void) { add_test(#name, name); }           \
    static void name(void)

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define OK(call) expect(__FILE__, __LINE__, call, 0, "")
#define FAILS(call, code, words) expect(__FILE__, __LINE__, call, SPANSINK_ERROR_##code, words)
void expect(const char *file, int line, spansink_error *error, int code, const char *words);

#define LENGTH(array) (sizeof(array) / sizeof *(array))

// The contents of a file, to be freed. They end with a NUL that `length`, if given, leaves out.
char *load(const char *path, size_t *length);
// The same for a path within the repository.
char *load_fixture(const char *path);
void save(const char *path, const char *mode, const char *text);
int file_holds(const char *path, const char *words);
size_t file_size(const char *path);

// Opens out/`filename`, to append.
spansink_sink *open_file(const char *filename, spansink_format format);
// Writes a request with one span, whose id is `number` and whose name is "span `number`".
spansink_error *write_span(spansink_sink *sink, unsigned number);
spansink_error *export_span(spansink_sink *sink, unsigned number);
spansink_error *write_text(spansink_sink *sink, const char *request);
// The spans under `path` as flat JSON, one to a line, up to their service name. To be freed.
char *read_spans(const char *path);
// Whether `path` holds exactly the spans numbered 1 to `count`, in any order.
int has_spans_up_to(const char *path, unsigned count);
// Checks the counts of the sink's first destination.
int counts_are(spansink_sink *sink, uint64_t accepted, uint64_t delivered, uint64_t lost);

#endif
