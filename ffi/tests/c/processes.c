// Threads, fork and exit.
#include "harness.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { THREADS = 8, SPANS_EACH = 500 };

static spansink_sink *shared_sink;
static unsigned numbered, written;

static unsigned increment(unsigned *counter) {
    return __atomic_add_fetch(counter, 1, __ATOMIC_SEQ_CST);
}

static void start_threads(pthread_t threads[THREADS], void *(*work)(void *)) {
    numbered = written = 0;
    for (int index = 0; index < THREADS; index++) {
        CHECK(pthread_create(&threads[index], NULL, work, NULL) == 0);
    }
}

static void join_threads(pthread_t threads[THREADS]) {
    for (int index = 0; index < THREADS; index++) {
        CHECK(pthread_join(threads[index], NULL) == 0);
    }
}

static void *write_and_flush(void *unused) {
    for (int index = 0; index < SPANS_EACH; index++) {
        OK((index % 100 == 0 ? export_span : write_span)(shared_sink, increment(&numbered)));
    }
    OK(spansink_flush(shared_sink));
    return unused;
}

static void *write_until_closed(void *unused) {
    spansink_error *error;
    while (!(error = write_span(shared_sink, increment(&numbered)))) {
        increment(&written);
    }
    FAILS(error, CLOSED, "shut down");
    return unused;
}

static void expect_success_of(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

TEST(threads_share_one_handle) {
    pthread_t threads[THREADS];
    shared_sink = open_file("a", SPANSINK_FORMAT_PROTO);
    start_threads(threads, write_and_flush);
    join_threads(threads);
    CHECK(counts_are(shared_sink, THREADS * SPANS_EACH, THREADS * SPANS_EACH, 0));
    spansink_free(shared_sink);
    CHECK(has_spans_up_to("out/a", THREADS * SPANS_EACH));
}

TEST(closing_while_threads_write_keeps_every_span_that_was_taken) {
    pthread_t threads[THREADS];
    shared_sink = open_file("a", SPANSINK_FORMAT_JSON_LINES);
    start_threads(threads, write_until_closed);
    while (file_size("out/a") == 0) {
        OK(spansink_flush(shared_sink));
    }
    spansink_error_free(spansink_close(shared_sink));
    join_threads(threads);
    CHECK(counts_are(shared_sink, written + THREADS, written, THREADS));
    spansink_free(shared_sink);
}

TEST(a_forked_child_writes_its_own_file_and_repeats_nothing) {
    spansink_sink *sink;
    OK(spansink_open_file("out", "a.jsonl", 0, SPANSINK_MODE_OVERWRITE,
                          "{\"scheduled_delay_millis\": 60000}", &sink));
    OK(export_span(sink, 1));
    OK(write_span(sink, 2));
    pid_t child = fork();
    if (child == 0) {
        OK(write_span(sink, 3));
        OK(spansink_close(sink));
        spansink_free(sink);
        _exit(0);
    }
    expect_success_of(child);
    OK(spansink_close(sink));
    spansink_free(sink);
    CHECK(has_spans_up_to("out/a.jsonl", 2) && has_spans_up_to("out", 3));
}

TEST(a_full_disk_is_reported_with_its_cause) {
    pid_t child = fork();
    if (child == 0) {
        spansink_sink *sink = open_file("a", SPANSINK_FORMAT_JSON_LINES);
        OK(export_span(sink, 1));
        struct rlimit limit = {file_size("out/a") + 10, file_size("out/a") + 10};
        CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
        FAILS(export_span(sink, 2), LOST, "File too large");
        FAILS(spansink_close(sink), LOST, "1 span lost");
        _exit(0);
    }
    expect_success_of(child);
    CHECK(has_spans_up_to("out/a", 1));
}

// AddressSanitizer's own allocator can hang after such a fork, and its leak check at such an exit.
#ifndef __SANITIZE_ADDRESS__
TEST(forking_while_threads_write_never_hangs) {
    pthread_t threads[THREADS];
    shared_sink = open_file("a.jsonl", SPANSINK_FORMAT_JSON_LINES);
    start_threads(threads, write_and_flush);
    unsigned last = THREADS * SPANS_EACH;
    for (int index = 0; index < 20; index++) {
        pid_t child = (last++, fork());
        if (child == 0) {
            alarm(60);
            OK(export_span(shared_sink, last));
            _exit(0);
        }
        expect_success_of(child);
    }
    join_threads(threads);
    spansink_free(shared_sink);
    CHECK(has_spans_up_to("out", last));
}

TEST(exit_without_close_flushes) {
    pid_t child = fork();
    if (child == 0) {
        OK(write_span(open_file("a", SPANSINK_FORMAT_JSON_LINES), 1));
        exit(0);
    }
    expect_success_of(child);
    CHECK(has_spans_up_to("out/a", 1));
}
#endif
