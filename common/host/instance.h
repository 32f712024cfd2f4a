// One running engine, with all that both hosts do around it: the queue of live changes, guards on
// its signals, and replacing it when the period changes or the GPU is lost.
#pragma once

#include "common/base/ring.h"
#include "common/dsp/samples.h"
#include "common/host/settings.h"

typedef struct {
    Change *change;
    int64_t frame; // not before this one; NO_FRAME for at once
} Pending;

typedef struct Instance {
    Settings *settings;
    Setup setup;
    Engine *engine;
    Ports ports;
    int inputs, outputs;
    atomic_bool *connected; // the inputs, then the outputs
    int64_t meters_at;      // the frame at which meters were last due

    // Between the two threads.
    Ring pending, spent;
    atomic_bool paused, inside; // the control thread's claim on the engine, and the audio thread's
    atomic_bool lost;           // the GPU has failed
    atomic_bool silent;         // the last block was
    _Atomic int64_t frame;      // the end of the last block

    // The audio thread's.
    const SampleLoops *loops;
    const float **in;
    float **out;
    float *cleaned; // [input][period]
    float *last;    // each output's last sample
    int64_t expected;
    bool faded;
    Arena arena, period_arena;
} Instance;

// Copies the settings. `setup` has its back end chosen.
Instance *instance_create(const Settings *, Setup, Error *);
void instance_destroy(Instance *); // accepts nullptr

// Fills in `skipped` and what is connected. False if the engine gave no output.
bool instance_process(Instance *, Block *) REALTIME;

// Has the engine check the edits and queues its change. The caller then keeps or undoes them.
bool instance_submit(Instance *, Edits *, int64_t frame, Error *);
bool instance_has_room(const Instance *);

// Frees applied changes, takes the engine's report, and moves to the CPU if the GPU is lost.
bool instance_serve(Instance *, Report *, bool realtime, Error *);
// After a failure the old engine stays, and is silent at any period but its own.
bool instance_set_period(Instance *, int period, Error *);

// Report.set, for hosts: stores the value and returns its row.
const Param *instance_note(Instance *, const char *name, double value);
