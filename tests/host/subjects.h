// Every client as a program of its own, for the host's live tests.
#pragma once

#include "tests/support/rigs.h"

typedef struct {
    const char *name, *options;
    const char *port;   // its first
    const char *change; // a harmless live message
} Subject;

constexpr int SUBJECTS = 4;
extern const Subject subjects[SUBJECTS]; // every client

typedef struct {
    Program *program;
    Osc *osc;
} Running;

// Returns once it answers. `environment` goes before the command.
Running subject_start(const Subject *, const char *environment, const char *options);
