// Polyphase filtering with a Butterworth low-pass, cut off where it has died away.
#include "clients/anc/solver/decimator.h"
#include "common/dsp/butterworth.h"

#include <math.h>
#include <string.h>

// The edge is at a third of the low rate, so whatever folds into the band is 60 dB down.
constexpr int ORDER = 10;
constexpr int RATES_PER_EDGE = 3;
constexpr int TAPS_PER_PHASE = 28;
constexpr int MOST_FACTOR = 32;

int decimator_factor(int rate, double band_high, int taps) {
    int factor = MIN(rate / (RATES_PER_EDGE * band_high), taps / (8.0 * TAPS_PER_PHASE));
    return CLAMP(factor, 1, MOST_FACTOR);
}

int decimator_length(int factor) { return factor > 1 ? TAPS_PER_PHASE * factor : 1; }

static void lowpass_design(Decimator *decimator) {
    int length = decimator->once.length;
    AUTO_FREE float *response = memory_new(length * sizeof *response);
    Butterworth filter = {};
    if (decimator->factor > 1)
        butterworth_add_lowpass(&filter, ORDER, 1.0 / (RATES_PER_EDGE * decimator->factor));
    response[0] = 1;
    butterworth_run(&filter, response, length);
    for (int t = 0; t < length; t++) {
        decimator->once.taps[length - 1 - t] = response[t];
        for (int u = 0; u < length; u++)
            decimator->twice.taps[decimator->twice.length - 1 - t - u] += response[t] * response[u];
    }
}

void decimator_init(Decimator *decimator, Arena *arena, int factor, int most) {
    int length = decimator_length(factor), twice = factor > 1 ? 2 * length : 1;
    int room = most + 2 * TAPS_PER_PHASE + FIR_RUN;
    *decimator = (Decimator){
        .factor = factor,
        .once = {ARENA_NEW(arena, float, length), length},
        .twice = {ARENA_NEW(arena, float, twice), twice},
        .input = ARENA_NEW(arena, float, room *factor),
        .phase = ARENA_NEW(arena, float, room),
        .sum = ARENA_NEW(arena, float, room),
        .loops = ISA_PICK(fir_loops),
    };
    if (decimator->sum)
        lowpass_design(decimator);
}

double decimator_gain(const Decimator *decimator, double frequency) {
    return decimator->factor > 1 ? 1 / (1 + pow(RATES_PER_EDGE * frequency, 2 * ORDER)) : 1;
}

static void decimator_correlate(Decimator *decimator, const float *kernel, int direction,
                                int length, float gain, float *out, int count) {
    int factor = decimator->factor, taps = length / factor;
    memset(decimator->sum, 0, ROUND_UP(count, FIR_RUN) * sizeof(float));
    for (int phase = 0; phase < factor; phase++) {
        for (int n = 0; n < count + taps - 1; n++)
            decimator->phase[n] = decimator->input[n * factor + phase];
        decimator->loops->add(decimator->sum, count, decimator->phase, kernel + direction * phase,
                              direction * factor, taps);
    }
    for (int n = 0; n < count; n++)
        out[n] = gain * decimator->sum[n];
}

void decimator_run(Decimator *decimator, const Lowpass *lowpass, float gain, float *out,
                   int count) {
    decimator_correlate(decimator, lowpass->taps, 1, lowpass->length, gain, out, count);
}

void decimator_reduce_path(Decimator *decimator, const float *path, int length, float gain,
                           float *out, int count) {
    int lead = decimator->once.length - 1, span = (count - 1) * decimator->factor + 1;
    memset(decimator->input, 0, (lead + span) * sizeof(float));
    memcpy(decimator->input + lead, path, MIN(length, span) * sizeof(float));
    decimator_run(decimator, &decimator->once, gain * decimator->factor, out, count);
}

void decimator_expand_filter(Decimator *decimator, const float *low, int count, float *full,
                             int taps) {
    int factor = decimator->factor, lead = decimator->once.length / factor - 1;
    memset(decimator->phase, 0, (count + 2 * lead) * sizeof(float));
    memcpy(decimator->phase + lead, low, count * sizeof(float));
    memset(full, 0, taps * sizeof(float));
    for (int phase = 0; phase < factor; phase++) {
        memset(decimator->sum, 0, ROUND_UP(count + lead, FIR_RUN) * sizeof(float));
        decimator->loops->add(decimator->sum, count + lead, decimator->phase,
                              decimator->once.taps + factor - 1 - phase, factor, lead + 1);
        for (int n = 0; n < count + lead; n++)
            full[n * factor + phase] = decimator->sum[n];
    }
}

// h run backward undoes its phase, and its gain in the band is 1.
void decimator_reduce_filter(Decimator *decimator, const float *full, float *low, int count) {
    int length = decimator->once.length;
    memcpy(decimator->input, full, ((count - 1) * decimator->factor + length) * sizeof(float));
    decimator_correlate(decimator, decimator->once.taps + length - 1, -1, length, decimator->factor,
                        low, count);
}
