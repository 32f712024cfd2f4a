// What every test includes: cmocka, and helpers for engines, data and scratch files.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "common/host/offline.h"

// Runs a call that reports through a local named `error`, and fails the test with its text.
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        Error error = {};                                                                          \
        if (!(call))                                                                               \
            check_fail(__FILE__, __LINE__, "%s: %s", #call, error.text);                           \
    } while (0)

// The call must be refused as bad input, with a message that holds `words`.
#define assert_refused(call, words)                                                                \
    do {                                                                                           \
        Error error = {};                                                                          \
        bool accepted = (call);                                                                    \
        check_refusal(__FILE__, __LINE__, accepted, &error, words);                                \
    } while (0)

// These print the figure, and NaN fails them.
#define assert_at_most(value, most) check_within(__FILE__, __LINE__, #value, value, -1e300, most)
#define assert_at_least(value, least) check_within(__FILE__, __LINE__, #value, value, least, 1e300)
#define assert_near(value, expected, tolerance)                                                    \
    check_within(__FILE__, __LINE__, #value, value, (expected) - (tolerance),                      \
                 (expected) + (tolerance))
#define assert_contains(text, words) check_contains(__FILE__, __LINE__, text, words)

[[noreturn]] void check_fail(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);
void check_refusal(const char *file, int line, bool accepted, const Error *, const char *words);
void check_within(const char *file, int line, const char *what, double value, double low,
                  double high);
void check_contains(const char *file, int line, const char *text, const char *words);

// Runs the tests; an argument on the command line is a pattern that picks among them.
#define TEST_MAIN(...)                                                                             \
    int main(int argc, char **argv) {                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        test_begin(argc > 1 ? argv[1] : nullptr);                                                  \
        return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;                               \
    }
#define TEST(function) cmocka_unit_test(function)
// Makes the scratch folder, and points the user's folders into it. With TACET_TEST_BACKEND=cuda
// and no GPU, exits as skipped.
void test_begin(const char *pattern);

// "cpu", or "cuda" for a real or an emulated GPU, from TACET_TEST_BACKEND.
const char *test_backend();
// The emulated GPU is some hundred times slower than the CPU: long tests call this to skip there.
void test_skip_if_emulated();

FILE *test_fopen(const char *path, const char *mode); // or fails the test

// Texts and paths from these live until the test program ends.
const char *test_format(const char *format, ...) PRINTF_LIKE(1);
const char *test_data(const char *relative);    // under TACET_DATA; skips the test if it is absent
const char *test_source(const char *relative);  // under the top of the source tree
const char *test_scratch(const char *relative); // in a folder that is removed at the end
const char *test_file(const char *relative, const char *text); // writes a scratch file
const char *test_read(const char *path);

// A client on the back end under test, with settings from formatted JSON.
Offline *test_open(const Client *, int rate, int period, const char *format, ...) PRINTF_LIKE(4);

// Runs a shell command line with the built programs first on PATH.
typedef struct {
    int status;
    const char *out, *err;
} Outcome;
Outcome test_run(const char *format, ...) PRINTF_LIKE(1);
