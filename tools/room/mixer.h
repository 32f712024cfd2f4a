// The room's audio: convolves the inputs, and fades from one set of responses to the next.
#pragma once

#include "common/base/arena.h"
#include "common/dsp/samples.h"
#include "gpu/convolver.h"
#include "tools/room/geometry.h"

typedef struct {
    Convolver *convolver; // nullptr for a part that the room lacks
    int receivers;
} PartPaths;

// Who may touch `Mixer.other`, which holds first the new paths and then those they replaced.
typedef enum {
    SWAP_IDLE,    // the control thread
    SWAP_OFFERED, // the audio thread
    SWAP_DONE,    // the control thread, to free them
} SwapState;

typedef struct {
    Setup setup;
    Ports ports;
    Arena arena;
    const SampleLoops *loops;
    float **scratch; // a period for each receiver of a part
    PartPaths playing[PART_COUNT], other[PART_COUNT];
    _Atomic SwapState swap;
    unsigned swapping; // a bit per part
    int fade_frames, faded;

    bool mute;
    float gain, noise; // the latter is an RMS
    uint64_t seed;
    _Atomic float power; // at the microphones, smoothed
} Mixer;

bool mixer_open(Mixer *, const Setup *, const Ports *, Acoustics *, Error *);
void mixer_close(Mixer *);
BlockStatus mixer_process(Mixer *, const Block *) REALTIME;

// Frees what a finished fade has left, and says whether a new one can begin.
bool mixer_ready(Mixer *);
// Begins a fade to these responses, for the parts whose bits are set.
bool mixer_swap(Mixer *, Acoustics *, unsigned parts, double seconds, Error *);
