// Measures the paths through a running client's ports: one loudspeaker after another, for about
// five seconds each. Only the functions marked REALTIME belong to the audio thread.
#pragma once

#include "clients/anc/measure/paths.h"
#include "common/measure/sounder.h"

#include <stdio.h>

typedef struct {
    int rate, period;
    int refs, mics, speakers; // a block's inputs are the references, then the microphones
    int virtual_mics;         // further inputs after those; usually 0
    double level, limit;      // peak dBFS; a level above the limit is refused
    // Each of these may be 0, for its default.
    int signal;     // a StimulusKind
    double seconds; // of one sweep
    int repeats;    // sweeps averaged per loudspeaker
    int length;     // taps to keep; by default as many as stand above the noise
} IdentifyPlan;

typedef struct Identifier Identifier;

Identifier *identifier_create(const IdentifyPlan *, Error *);
void identifier_destroy(Identifier *); // accepts nullptr
Sounder *identifier_sounder(const Identifier *);

// Fills every output. False once it is over and silent, whether complete, failed or stopped.
bool identifier_process(Identifier *, const Block *) REALTIME;
// Fades out within 20 ms and gives up. Any thread may call it.
void identifier_stop(Identifier *) REALTIME;

// Call this every few milliseconds: it analyses each sweep and starts the next. False once it is
// over; identifier_finish then tells how it went.
bool identifier_serve(Identifier *);
double identifier_progress(const Identifier *); // 0 to 1

// Hands over the paths, as paths_load would give them. Fails, naming them, if channels were dead,
// clipping or unconnected, unless `accept_faults`. Unless `table` is nullptr, it prints there each
// path's delay and signal-to-noise ratio.
bool identifier_finish(Identifier *, bool accept_faults, FILE *table, Paths *, Error *);
