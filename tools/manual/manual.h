// Every way to call the programs, as one list, and the documents that are written from it.
#pragma once

#include "common/command/command.h"

constexpr int MAX_USAGES = 64;

typedef struct {
    const char *program;
    char *words;            // the command, such as "bench anc"; "" for the program by itself
    const Command *command; // its options come first, and hide those of the same name
    Settings *settings;     // the defaults of the client whose parameters it takes, or nullptr
    const char *presets;    // the folder of presets/ that it takes names from, or nullptr
} Usage;

typedef struct {
    Usage usages[MAX_USAGES]; // each program by itself, and then its commands
    int count;
} Manual;

// "tacet-anc simulate [PRESET] [--OPTION VALUE]..."; the caller frees it.
char *usage_synopsis(const Usage *);

// Each writes to standard output.
void man_page_print(const Manual *, const char *program);
void completion_print(const Manual *);
void reference_print(const Manual *);

#define EACH_ROW(row, table)                                                                       \
    for (const Param *row = (table)->rows; row != (table)->rows + (table)->count; row++)
