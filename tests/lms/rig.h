// Drives the signal path block by block, on its own or in a loop through a room.
#pragma once

#include "clients/anc/lms/lms.h"
#include "common/base/arena.h"
#include "common/dsp/random.h"
#include "gpu/convolver.h"
#include "tests/support/check.h"

constexpr int RATE = 48000;

typedef struct {
    LmsSetup setup;
    Lms *lms;
    int speakers, mics;
    size_t filter_floats;
    float **refs, **errors, **out; // a block each, in rows that follow one another
    LmsBlock block;
    Random random;
    Arena arena;

    // In a room:
    Convolver *source, *loudspeakers;
    float **noise; // what the microphones would hear without control
    float hiss;    // RMS of each microphone's own noise
} Rig;

// Decaying random responses that begin after `delay` taps.
Responses paths_random(int senders, int receivers, int length, int delay, uint64_t seed);

// On the back end under test, at full gain and step 0. A rate, threads or limit of 0 gets a
// default.
void rig_open(Rig *, LmsSetup);
// The references then reach the microphones through `source`, and the outputs through `paths`. Both
// hold a block of delay, which is the loop's.
void rig_enter_room(Rig *, const Responses *source, const Responses *paths);
void rig_close(Rig *);

float *rig_floats(Rig *, size_t count); // zeroed; lives as long as the rig
void rig_randomise(Rig *, float *samples, size_t count, double rms);
// Runs the block in `refs`, and in `errors` unless it is in a room.
BlockStatus rig_try(Rig *);
void rig_step(Rig *);
float *rig_filter(Rig *); // as it stands

typedef struct {
    double low, high; // Hz: noise in this band, or with `harmonics` that many tones across it
    int harmonics;
    double rms;
} Source;

typedef struct {
    double to_10_db, to_15_db; // seconds, or infinity
    double worst, last;        // dB over a trailing quarter second, and over the last fifth
} Curve;

// Plays an independent source into each reference.
Curve rig_learn(Rig *, Source, double seconds);
