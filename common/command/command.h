// The command line: PROGRAM [COMMAND] [PRESET] [OPERAND] [--PARAMETER VALUE]...
#pragma once

#include "common/host/settings.h"

typedef struct {
    Settings *settings; // nullptr in a program that is not a client
    void *options;      // the command's own
    const char *operand;
} Invocation;

struct Command {
    const char *name, *summary;
    const char *operand; // as --help shows it: "FILE", "[FILE]" if optional, nullptr if none
    ParamTable options;  // these hide the client's and the host's of the same name
    bool (*run)(const Invocation *, Error *);
};

// Parses the words after the command's name and runs it, or answers --help or --version.
// `client` may be nullptr. `usage` is how --help begins, such as "tacet bench anc".
bool command_run(const Command *, const Client *client, const char *usage, int count, char **words,
                 Error *);

// The whole of a client's program; returns its exit status.
int client_main(const Client *, int argc, char **argv);

// Prints the error, if any, checks that standard output was written, and gives the exit status.
int command_exit_status(bool done, Error *);
