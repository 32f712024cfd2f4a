// Scans of a run of samples, per instruction set.
#include "common/dsp/lanes.h"
#include "common/dsp/samples.h"

#include <float.h>
#include <string.h>

// No real signal is 80 dB over full scale, and its fourth power still fits a float.
constexpr float LARGEST_SAMPLE = 1e4F;

// Magnitudes order as these bit patterns do, with NaN above infinity. Comparing the floats would
// not do: the audio thread takes a denormal for 0.
static int32_t magnitude_bits(float sample) {
    int32_t bits;
    memcpy(&bits, &sample, sizeof bits);
    return bits & INT32_MAX;
}

static float samples_peak(const float *samples, int count) {
    int32_t largest = 0;
    for (int i = 0; i < count; i++)
        largest = MAX(largest, magnitude_bits(samples[i]));
    float peak;
    memcpy(&peak, &largest, sizeof peak);
    return peak;
}

static float samples_energy(const float *samples, int count) {
    Lanes sums = {};
    int i = 0;
    for (; i + LANES <= count; i += LANES)
        sums += lanes_load(samples + i) * lanes_load(samples + i);
    float sum = lanes_sum(sums);
    for (; i < count; i++)
        sum += samples[i] * samples[i];
    return sum;
}

static int sample_unsound(float sample) {
    int32_t bits = magnitude_bits(sample);
    return (bits > magnitude_bits(LARGEST_SAMPLE)) |
           ((bits > 0) & (bits < magnitude_bits(FLT_MIN)));
}

static bool samples_sound(const float *samples, int count) {
    int unsound = 0;
    for (int i = 0; i < count; i++)
        unsound |= sample_unsound(samples[i]);
    return !unsound;
}

static void samples_clean(float *to, const float *from, int count) {
    for (int i = 0; i < count; i++)
        to[i] = sample_unsound(from[i]) ? 0 : from[i];
}

// The recursion steps over a vector at a time; within one, it is written out as a sum.
static float samples_centre(float *to, const float *from, int count, float offset, float rise) {
    float response[2 * LANES] = {}, lost = 0; // of the offset, to a sample in the middle
    Lanes kept = {};
    for (int lane = 0; lane < LANES; lane++) {
        kept[lane] = 1 - lost;
        response[LANES + lane] = lane ? rise * kept[lane - 1] : 0;
        lost += rise * kept[lane];
    }
    int i = 0;
    for (; i + LANES <= count; i += LANES) {
        Lanes gained = {};
        UNROLLED
        for (int lane = 0; lane < LANES - 1; lane++)
            gained += from[i + lane] * lanes_load(response + LANES - lane);
        float last = gained[LANES - 1] + rise * (from[i + LANES - 1] - gained[LANES - 1]);
        lanes_store(to + i, lanes_load(from + i) - gained - offset * kept);
        offset += last - lost * offset;
    }
    for (; i < count; i++) {
        to[i] = from[i] - offset;
        offset += rise * to[i];
    }
    return offset;
}

const SampleLoops ISA_NAME(sample_loops) = {samples_peak, samples_energy, samples_sound,
                                            samples_clean, samples_centre};
