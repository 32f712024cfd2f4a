// Butterworth filters as cascades of biquads, in double precision.
#pragma once

#include "common/base/base.h"

constexpr int MAX_BIQUADS = 8;

typedef struct {
    int count;
    struct {
        double b0, b1, b2, a1, a2, state[2];
    } biquads[MAX_BIQUADS];
} Butterworth; // {} passes everything

// Each appends one edge of even order, 3 dB down at `edge` cycles per sample (below 0.5).
void butterworth_add_lowpass(Butterworth *, int order, double edge);
void butterworth_add_highpass(Butterworth *, int order, double edge);

void butterworth_run(Butterworth *, float *samples, int count) REALTIME; // in place
