// A rack is the generator bank's whole state. It passes from engine to engine, so that phases,
// ramps and the log outlive a change of period or of back end.
#pragma once

#include "clients/fmgen/log.h"
#include "clients/fmgen/plan/roster.h"

typedef struct {
    Arena arena;
    Player *player;
    Machine machine;
    Roster roster;
    SplTable calibration;
    Log log;
    int64_t serial, last_start; // of the latest change, and of the latest that set `playing`
    int takes;                  // that have not been freed
} Rack;

Rack *rack_create(const Setup *, const FmgenParams *, Error *);
// Moves it to another period or back end, or leaves it as it was.
bool rack_move(Rack *, const Setup *, Error *);
void rack_destroy(Rack *); // accepts nullptr

// With nullptr for `edits`, the change that launches it.
Change *rack_prepare(Rack *, const FmgenParams *, Edits *, Error *);
void change_free(Change *);

// Writes the log, sends the meters, and frees what the audio thread is done with.
void rack_report(Rack *, Report *);
