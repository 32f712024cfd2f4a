// The signal path's own FFT: its plan. It runs in place, inside a kernel or on vectors.
//
// N real samples are read as N / 2 complex ones, the first half real and the second imaginary, and
// evaluated at the roots of z^(N/2) = i. That makes N / 2 bins at odd half multiples of rate / N,
// real parts first, with no special bins and no unpacking step. A product of spectra is a
// convolution whose wrapped part changes sign. The bins stay in the order that the passes leave
// them in. There and back multiplies by N / 2.
#pragma once

#include <stdint.h>

constexpr int TRANSFORM_GRAIN = 512; // every size is a multiple of this

typedef struct {
    int bins;
    int passes;       // without the last, whose radix is the back end's choice
    uint32_t radices; // four bits each, the first pass lowest
    int roots;
    // [2][roots], real and imaginary. A pass that splits G groups finds its roots from index G on.
    const float *twiddles;
} Transform;

#ifndef __CUDACC__

// The smallest size from `least` up that has a plan.
int transform_size(int least);

// All but `twiddles`.
Transform transform_plan(int size, int last_radix);

// Fills twiddles[2][roots], and frequencies[bins] in cycles per sample. The last pass stores the
// results of `lanes` groups side by side.
void transform_tabulate(const Transform *, int lanes, float *twiddles, float *frequencies);

#endif
