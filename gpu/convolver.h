// A matrix convolver on the CPU or the GPU: each receiver hears every sender through its response.
// It adds no latency, so tap 0 of a response acts within the same block.
#pragma once

#include "common/acoustics/responses.h"
#include "common/client.h"

typedef struct Convolver Convolver;

// Copies the responses, of any length from 1. Of the setup it uses the period (1 to MAX_PERIOD),
// the threads and the GPU; leave `gpu` nullptr where convolver_cost is small and latency matters.
Convolver *convolver_create(const Responses *, const Setup *, Error *);
void convolver_destroy(Convolver *); // accepts nullptr

// Roughly the seconds of one CPU core per second of audio, as in Client.cost. Ignores `taps`.
double convolver_cost(const Responses *, const Setup *);

// One period: in[sender] to out[receiver], of any alignment; they may be the same buffers. Unless
// the block is done, the outputs are zero. Blocks after a late one are done again once it catches
// up.
BlockStatus convolver_process(Convolver *, const float *const *in, float *const *out,
                              int64_t deadline) REALTIME;

// Takes over the input that `from` has had, so that the output is at once that of a long run. Both
// have the same period. It starts from silence if they differ in senders or back end.
void convolver_inherit(Convolver *, Convolver *from) REALTIME;
