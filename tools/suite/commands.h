// The commands of the `tacet` program.
#pragma once

#include "common/command/command.h"

extern const Command run_command, demo_command, doctor_command, bench_command, largest_command;

extern const Command *const suite_commands[]; // nullptr-ended
extern const char suite_summary[];

// `tacet bench`, which has commands of its own; `words` follow "bench".
bool bench_dispatch(int count, char **words, Error *);
