// The controller in a closed loop, offline: what it plays reaches the room one block later.
#pragma once

#include "common/acoustics/acoustics.h"
#include "common/host/offline.h"

typedef struct {
    // A block of each. The caller fills `refs`, and `noise` too if there are no sources; otherwise
    // the sources play the first references, and `noise` is what the microphones hear of them.
    float **refs, **noise;
    float **heard;
    int ref_count, mics;
    float peak;      // of the outputs so far
    char state[256]; // the controller's latest
    struct LoopParts *parts;
} Loop;

// Without `paths` in the settings, the controller gets an exact model. The loop must not move.
bool loop_open(Loop *, const Settings *, const Acoustics *, int block, double seconds, Error *);
void loop_close(Loop *); // accepts {}

// Adds white noise at each microphone, of this level in dBFS RMS.
void loop_set_hiss(Loop *, double level);
bool loop_step(Loop *, Error *);
bool loop_save_filter(Loop *, const char *path, Error *);
