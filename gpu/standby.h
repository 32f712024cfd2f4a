// Takes a graph's launch off the path from input to output, for a thread that runs once a period.
//
// Launching is slow on a thread that has just woken. So a thread of the standby's launches the next
// block's graph shortly before that block is due, and the graph waits at a gate until the caller
// writes one word. A graph that is not wanted, or waits too long, runs through and does nothing.
#pragma once

#include "gpu/gpu.h"

typedef struct GpuStandby GpuStandby;

// `period` is in nanoseconds. Destroy it before its queue.
GpuStandby *gpu_standby_create(GpuQueue *, int64_t period, Error *);
void gpu_standby_destroy(GpuStandby *); // accepts nullptr

// Records the gate, as a graph's first launch. Each later kernel must return at once if the device
// word that this gives is 0, and the first of them must not be `eager`.
const uint32_t *gpu_standby_gate(GpuStandby *);
// Optionally records a later point, at which the graph waits for gpu_standby_follow.
void gpu_standby_pause(GpuStandby *);

// Begins a block whose input is in place. True if `graph` was waiting, and now runs; otherwise the
// caller launches its work as usual.
bool gpu_standby_admit(GpuStandby *, GpuGraph *graph) REALTIME;
// Follows that at once, when any late input is in place and all the block's work is launched. The
// next block will probably want the same graph.
void gpu_standby_follow(GpuStandby *) REALTIME;
// Call this before giving the queue any other work.
void gpu_standby_dismiss(GpuStandby *) REALTIME;
