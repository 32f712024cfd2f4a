// The built programs, running in the background of a test with their output captured.
#pragma once

#include "tests/support/check.h"

// Polls until the condition holds, and fails the test if a minute passes first.
#define await_true(condition) await_within(60, condition)
#define await_within(seconds, condition)                                                           \
    for (int64_t limit_ = clock_now() + (int64_t)((seconds) * 1e9); !(condition);                  \
         clock_sleep(2e-3))                                                                        \
        if (clock_now() > limit_)                                                                  \
    check_fail(__FILE__, __LINE__, "waited in vain for %s", #condition)

typedef struct Program Program;

// One shell command, with the built programs first on PATH: "tacet-anc --paths %s", or
// "env NAME=value tacet-anc". It dies with the test program, and its standard error is shown when
// the test ends.
Program *program_start(const char *format, ...) PRINTF_LIKE(1);

int program_id(const Program *);
bool program_running(Program *);
void program_signal(Program *, int signal);
long program_memory(const Program *); // resident kilobytes

// What it has written so far; the status is -1 while it runs, and 128 + N after signal N.
Outcome program_outcome(Program *);
void program_await(Program *, const char *words); // on standard output or error
Outcome program_finish(Program *);                // waits for it to end by itself
Outcome program_stop(Program *);                  // SIGTERM, then program_finish
void program_stop_all();
