// The arguments and shapes of the bank's kernels.
#pragma once

#include "clients/fmgen/synth/span.h"
#include "gpu/signal.h"

constexpr int MIX_THREADS = 256;
constexpr int MIX_WARPS = MIX_THREADS / 32;
constexpr int RECURRENCE_THREADS = 64;

// Kernels add into 64-bit fixed point, so their order does not change the result.
typedef struct {
    Span span;
    int share; // voices per warp, or per half warp of the rich kernel
    int outputs;
    unsigned long long *sums; // [output][stride], zero between spans
    float *mix;               // pinned; nullptr unless this launch is the span's last
    GpuSignal signal;
    int64_t *clock; // on the device: where the span before ended
    bool follows;   // the span has its length, but begins there
} MixLaunch;

typedef struct {
    Voice voice;
    int slot;
} Patch;

typedef struct {
    Voice *voices;
    const Patch *patches; // pinned
    int count;
} PatchLaunch;
