// The inner loop of the rate changes.
#pragma once

#include "common/dsp/isa.h"

constexpr int FIR_RUN = 64;

typedef struct {
    // out[n] += the sum over t of kernel[t step] in[n + t], for n below `count` rounded up to
    // FIR_RUN
    void (*add)(float *out, int count, const float *in, const float *kernel, int step, int length);
} FirLoops;

ISA_DECLARE(FirLoops, fir_loops);
