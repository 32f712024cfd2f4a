// The CPU's inner loops, in one variant per instruction set.
#pragma once

#include "clients/fmgen/synth/span.h"
#include "common/base/base.h"
#include "common/dsp/isa.h"

// One thread's share of a mix. An output is cleared when it is first used.
typedef struct {
    float *samples; // [output][stride]
    bool *used;     // [output]
    float *scratch; // MIX_SCRATCH floats, aligned
} Mix;

constexpr int MIX_SCRATCH = MAX_LANES * (MAX_SPAN + 2 * CELL);
static_assert(MIX_SCRATCH > MOST_IMPULSES + 4 * MAX_SPAN, "a noise and its impulses fit");

typedef struct {
    void (*add[KINDS])(const Span *, Range slots, Mix *) REALTIME;
    // Adds whole rows of one voice. `out` is padded by a row.
    void (*add_voice)(const Voice *, const float *tables, int64_t first, int count, float *out,
                      float *scratch) REALTIME;
    // out += gain x in; a nullptr gain is 1
    void (*add_scaled)(float *out, const float *in, const float *gain, int count) REALTIME;
} SynthLoops;

ISA_DECLARE(SynthLoops, synth_loops);
