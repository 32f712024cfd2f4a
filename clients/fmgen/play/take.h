// A take is one bank with its protocol and its fader. A new preset is a new take, faded in over the
// one before.
#pragma once

#include "clients/fmgen/play/bank.h"
#include "clients/fmgen/play/protocol.h"

typedef struct Take {
    Arena arena;
    Bank bank;
    Protocol protocol;

    bool running;
    int64_t origin; // the frame of its start
    float gain;     // the fader's target
    Ramp fader;
    Ramp lead_in;   // of group 0, where the fader did not rise
    const Cue *cue; // the step under way, in its gap too; otherwise nullptr
    int64_t onset;  // its frame
    int step_ramp;  // its rise and fall
    struct Take *next;
} Take;

void take_destroy(Take *); // accepts nullptr
void glides_free(Glide *list);

void take_begin(Take *, int64_t origin) REALTIME;
void take_aim(Take *, float gain, When) REALTIME;
static inline bool take_is_over(const Take *take, int64_t frame) {
    return frame - take->origin >= take->protocol.length;
}

// Moves each on to its step at this frame. Returns the next frame at which a step begins or ends.
int64_t takes_advance(Take *list, int64_t frame, int ramp) REALTIME;
// Stops those that have faded out by this frame, or all of them.
void takes_stop(Take *list, int64_t frame, bool all) REALTIME;
// Adds frames that lie within one step or gap to out[output] + offset.
BlockStatus take_play(Take *, int64_t frame, int count, float *const *out, int offset,
                      int64_t deadline, Workshop *) REALTIME;
