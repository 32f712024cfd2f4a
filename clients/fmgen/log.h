// The CSV log of what was played. Only the control thread writes it.
#pragma once

#include "clients/fmgen/play/player.h"

#include <stdio.h>

typedef struct {
    FILE *stream; // nullptr without a log
    char *path;
    int rate;
    bool headed;
} Log;

// Refuses a file that holds anything.
bool log_open(Log *, const char *path, int rate, Error *);
void log_write(Log *, const Event *);
bool log_flush(Log *, Error *);
void log_close(Log *);

// The notes of an EVENT_SET: what these edits set, or with nullptr, every parameter.
char *log_notes(const FmgenParams *, const Edits *);
