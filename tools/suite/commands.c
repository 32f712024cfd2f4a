// The commands of the `tacet` program.
#include "tools/suite/commands.h"

const Command *const suite_commands[] = {&run_command, &demo_command, &doctor_command,
                                         &bench_command, nullptr};
const char suite_summary[] = "Run, try, check and time the Tacet clients";
