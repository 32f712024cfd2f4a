// Writes a man page, the shell completion or the reference. It runs in the build only.
#include "tools/display/display.h"
#include "tools/manual/manual.h"
#include "tools/suite/commands.h"
#include "tools/suite/rig.h"

#include <stdio.h>
#include <stdlib.h>

static void usage_add(Manual *manual, const char *program, const char *words,
                      const Command *command, const Client *client) {
    manual->usages[manual->count++] =
        (Usage){program, text_format("%s", words), command, client ? settings_new(client) : nullptr,
                client                    ? client->name
                : command == &run_command ? "rigs"
                                          : nullptr};
}

static void suite_add(Manual *manual) {
    static const Command bare = {.summary = suite_summary, .operand = "COMMAND"};
    usage_add(manual, "tacet", "", &bare, nullptr);
    for (const Command *const *command = suite_commands; *command; command++)
        usage_add(manual, "tacet", (*command)->name, *command, nullptr);
    for (const Client *const *client = client_types; *client; client++) {
        AUTO_FREE char *words = text_format("bench %s", (*client)->name);
        if ((*client)->bench)
            usage_add(manual, "tacet", words, (*client)->bench, *client);
    }
    usage_add(manual, "tacet", "bench largest", &largest_command, nullptr);
}

static void clients_add(Manual *manual) {
    static Command live[MAX_USAGES];
    static char programs[MAX_USAGES][32];
    for (int i = 0; client_types[i]; i++) {
        const Client *client = client_types[i];
        live[i].summary = client->summary;
        snprintf(programs[i], sizeof programs[i], "tacet-%s", client->name);
        usage_add(manual, programs[i], "", &live[i], client);
        for (const Command *const *command = client->commands; command && *command; command++)
            usage_add(manual, programs[i], (*command)->name, *command, client);
    }
}

char *usage_synopsis(const Usage *usage) {
    const char *operand = usage->command->operand;
    return text_format("%s%s%s%s%s%s [--OPTION VALUE]...", usage->program, *usage->words ? " " : "",
                       usage->words, usage->settings ? " [PRESET]" : "", operand ? " " : "",
                       operand ? operand : "");
}

int main(int argc, char **argv) {
    static Manual manual;
    suite_add(&manual);
    clients_add(&manual);
    usage_add(&manual, "tacet-display", "", &display_command, nullptr);

    Error error = {};
    if (argc == 3 && strcmp(argv[1], "man") == 0)
        man_page_print(&manual, argv[2]);
    else if (argc == 2 && strcmp(argv[1], "completion") == 0)
        completion_print(&manual);
    else if (argc == 2 && strcmp(argv[1], "reference") == 0)
        reference_print(&manual);
    else
        error_set(&error, ERROR_INPUT, "usage: manual man PROGRAM | completion | reference");
    return command_exit_status(!error.kind, &error);
}
