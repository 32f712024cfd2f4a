// The supervisor's hands on the audio thread: what cannot wait for the next hop's analysis, and
// what it does to the outputs.
//
// A reversed loudspeaker is mended by reversing its output, a raised gain by lowering all of them,
// and a loop that has become shorter by delaying them. The rest of the client then sees the room
// that the paths describe.
#pragma once

#include "clients/anc/supervisor/supervisor.h"
#include "common/dsp/butterworth.h"
#include "common/dsp/random.h"
#include "common/dsp/samples.h"

constexpr double FADE_SECONDS = 0.01; // of the outputs, to silence or back

typedef struct {
    const Plant *plant;
    const SampleLoops *loops;
    double error, reference, usual; // levels, and their ratio of late

    float limit, probe;
    Random random;
    Butterworth *probe_bands;
    float *noise;

    int64_t silent; // frames for which the outputs have been told to be
    unsigned mends;
    int slip;
    float gain;
    bool *reversed;
} Reflex;

void reflex_init(Reflex *, const Plant *, const Orders *, float limit, Arena *);

// From 0 to 1: how much an LMS update should make of this block, which is less if the error has
// just leapt. `signals` are the references and then the microphones.
float reflex_trust(Reflex *, const float *const *signals, bool steady) REALTIME;

// Adds the probe, before the outputs go into the history.
void reflex_probe(Reflex *, float *const *out, float level) REALTIME;

// Takes up the orders' mends once the outputs have been silent long enough; true from then on.
// The orders' `reversed` must not be changing.
bool reflex_mend(Reflex *, const Orders *) REALTIME;

// Applies the mends, after the outputs have gone into the history.
void reflex_trim(Reflex *, float *const *out, bool playing) REALTIME;
