// The `tacet` program: picks a command.
#include "tools/suite/commands.h"

#include <stdio.h>
#include <string.h>

static void usage_print(FILE *stream) {
    fprintf(stream, "Usage: tacet COMMAND [--OPTION VALUE]...\n%s.\n\nCommands:\n", suite_summary);
    for (const Command *const *command = suite_commands; *command; command++) {
        const char *operand = (*command)->operand;
        AUTO_FREE char *form = text_format("%s %s", (*command)->name, operand ? operand : "");
        fprintf(stream, "  %-10s %s\n", form, (*command)->summary);
    }
    fputs("\n'tacet COMMAND --help' lists a command's options.\n", stream);
}

static bool suite_dispatch(int count, char **words, Error *error) {
    if (count == 0) {
        usage_print(stderr);
        return fail_input(error, "which command? 'tacet demo' is a good first one");
    }
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 ||
        strcmp(words[0], "help") == 0) {
        usage_print(stdout);
        return true;
    }
    if (strcmp(words[0], "--version") == 0) {
        puts("tacet " TACET_VERSION);
        return true;
    }
    if (strcmp(words[0], bench_command.name) == 0)
        return bench_dispatch(count - 1, words + 1, error);
    for (const Command *const *command = suite_commands; *command; command++) {
        AUTO_FREE char *usage = text_format("tacet %s", (*command)->name);
        if (strcmp(words[0], (*command)->name) == 0)
            return command_run(*command, nullptr, usage, count - 1, words + 1, error);
    }
    return fail_input(error, "there is no command '%s': use run, demo, doctor or bench", words[0]);
}

int main(int argc, char **argv) {
    Error error = {};
    return command_exit_status(suite_dispatch(argc - 1, argv + 1, &error), &error);
}
