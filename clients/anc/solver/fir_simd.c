// A short FIR filter, per instruction set.
#include "clients/anc/solver/fir.h"
#include "common/dsp/lanes.h"

constexpr int VECTORS = 4;

static void fir_add(float *out, int count, const float *in, const float *kernel, int step,
                    int length) {
    for (int n = 0; n < count; n += VECTORS * LANES) {
        Lanes sums[VECTORS];
        for (int v = 0; v < VECTORS; v++)
            sums[v] = lanes_load(out + n + v * LANES);
        for (int t = 0; t < length; t++)
            for (int v = 0; v < VECTORS; v++)
                sums[v] += kernel[t * step] * lanes_load(in + n + t + v * LANES);
        for (int v = 0; v < VECTORS; v++)
            lanes_store(out + n + v * LANES, sums[v]);
    }
}

const FirLoops ISA_NAME(fir_loops) = {fir_add};
