// Seeded noise that can be read at any sample, for C and for CUDA.
//
// A band of noise is the sum of a few layers, each a filter on random impulses of its own. Layer n
// lies two octaves below layer n - 1 and needs an impulse only every 4^n samples, so a steep edge
// at a low frequency costs no more than a gentle one higher up.
#pragma once

#include "clients/fmgen/synth/voice.h"
#include "common/dsp/random.h"

// Filtered noise is nearly Gaussian. Its peak is held at 1, which lies this far above its RMS.
constexpr double NOISE_CREST = 6.0;

// In the tables a filter is each layer's length, and then the layers between runs of zeros.
constexpr int LAYERS = 6;
constexpr int LAYER_GUARD = CELL;
constexpr int MOST_IMPULSES = 16384;

// Uniform between -1 and 1.
SHARED float noise_at(const Voice *voice, int layer, int64_t position) {
    uint64_t bits =
        random_at(random_at((uint64_t)voice->seed, (uint64_t)layer), (uint64_t)position);
    return (float)(int32_t)(bits >> 32) * 0x1p-31F;
}

SHARED Lanes noise_bound(Lanes x) { return lanes_min(lanes_max(x, lanes_all(-1)), lanes_all(1)); }

// The impulses that a stretch of at most LAYER_GUARD samples hears. Its sample t gets impulse
// first + i times taps[t - i stride].
typedef struct {
    int64_t first;
    int count, stride;
    const float *taps;
} Impulses;

SHARED Impulses impulses_heard(const Voice *voice, const float *tables, int layer, int64_t sample,
                               int samples) {
    const float *lengths = tables + voice->filter, *taps = lengths + LAYERS + LAYER_GUARD;
    for (int i = 0; i < layer; i++)
        taps += lengths[i] > 0 ? (int)lengths[i] + LAYER_GUARD : 0;
    int length = (int)lengths[layer], shift = 2 * layer;
    int64_t first = ((sample - length) >> shift) + 1, last = (sample + samples - 1) >> shift;
    Impulses heard = {first, length ? (int)(last - first + 1) : 0, 1 << shift,
                      length ? taps + (sample - first * (1 << shift)) : taps};
    return heard;
}
