// Noise control for one set of paths at one period: from the input ports to the output ports.
#pragma once

#include "clients/anc/measure/paths.h"
#include "clients/anc/params.h"
#include "clients/anc/plant.h"

typedef struct Controller Controller;

// What may change from one block to the next.
typedef struct {
    float step;
    bool mute;
    double frequency; // of a tone reference
} Knobs;

// The shapes, and all else that the parameters give. It points at the paths that the algorithms
// see, and has no history or weights.
Plant controller_plant(const Setup *, const AncParams *, const Responses *paths);
// Roughly the seconds of one CPU core per second of audio.
double controller_cost(const Plant *, const AncParams *);

typedef struct {
    const float *filter;  // for the loop that the paths describe; nullptr for zeros
    Controller *previous; // whose mends and penalty to keep, or nullptr
} ControllerStart;

// The paths must outlive it.
Controller *controller_create(const Setup *, const AncParams *, const Paths *, ControllerStart,
                              Error *);
void controller_destroy(Controller *); // accepts nullptr

BlockStatus controller_process(Controller *, const Block *, Knobs) REALTIME;
// True once the outputs have faded out after a mute.
bool controller_silent(const Controller *) REALTIME;
// Waits for all the work that the blocks so far have caused.
void controller_settle(Controller *);

void controller_reset(Controller *) REALTIME;
// Swaps the filter, from malloc, for one that is no longer needed, or nullptr.
void controller_load(Controller *, float **filter) REALTIME;

// These two may overlap the audio thread, unless `exact`.
void controller_copy_filter(Controller *, float *filter, bool exact);
void controller_report(Controller *, Report *);
