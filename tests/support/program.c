// The built programs, running in the background of a test with their output captured.
#include "tests/support/program.h"

#include "tools/suite/child.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct Program {
    Child child;
    int out, err;
    char *command;
    Program *older;
};

static Program *newest;

Program *program_start(const char *format, ...) {
    Program *program = memory_new(sizeof *program);
    *program = (Program){.out = capture_open(), .err = capture_open(), .older = newest};
    newest = program;
    va_list arguments;
    va_start(arguments, format);
    assert_true(vasprintf(&program->command, format, arguments) > 0);
    va_end(arguments);
    const char *line = test_format("PATH=$TACET_PROGRAMS:$PATH; exec %s", program->command);
    assert_ok(child_start(&program->child, (const char *[]){"sh", "-c", line, nullptr},
                          program->out, program->err, &error));
    return program;
}

int program_id(const Program *program) { return program->child.id; }

bool program_running(Program *program) { return child_running(&program->child); }

void program_signal(Program *program, int signal) {
    if (program_running(program))
        kill(program->child.id, signal);
}

long program_memory(const Program *program) {
    FILE *file = test_fopen(test_format("/proc/%d/statm", program->child.id), "re");
    char resident[32];
    assert_int_equal(fscanf(file, "%*s %31s", resident), 1);
    fclose(file);
    return strtol(resident, nullptr, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

Outcome program_outcome(Program *program) {
    program_running(program);
    AUTO_FREE char *out = capture_read(program->out);
    AUTO_FREE char *err = capture_read(program->err);
    return (Outcome){program->child.status, test_format("%s", out), test_format("%s", err)};
}

static bool program_said(const Program *program, const char *words) {
    AUTO_FREE char *out = capture_read(program->out);
    AUTO_FREE char *err = capture_read(program->err);
    return strstr(out, words) || strstr(err, words);
}

void program_await(Program *program, const char *words) {
    await_true(program_said(program, words) || !program_running(program));
    if (!program_said(program, words))
        assert_contains(program_outcome(program).err, words);
}

Outcome program_finish(Program *program) {
    if (!child_wait(&program->child, 300))
        check_fail(__FILE__, __LINE__, "it does not end: %s", program->command);
    return program_outcome(program);
}

Outcome program_stop(Program *program) {
    child_stop(&program->child);
    return program_outcome(program);
}

void program_stop_all() {
    for (Program *program = newest; program; program = program->older)
        program_signal(program, SIGTERM);
    while (newest) {
        Program *program = newest;
        Outcome outcome = program_stop(program);
        if (*outcome.err)
            print_message("%s (status %d) said:\n%.900s", program->command, outcome.status,
                          outcome.err);
        close(program->out);
        close(program->err);
        newest = program->older;
        free(program->command);
        free(program);
    }
}
