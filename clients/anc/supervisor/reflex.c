// Block by block: a gate on learning, the probe, and the outputs' gain, signs and delay.
#include "clients/anc/supervisor/reflex.h"
#include "clients/anc/supervisor/diagnosis.h"

#include <string.h>

constexpr int GATE_MICS = 4;
constexpr double GATE_LEAP = 4.0;
constexpr double GATE_FAST = 0.03; // seconds
constexpr double GATE_SLOW = 0.3;

void reflex_init(Reflex *reflex, const Plant *plant, const Orders *orders, float limit,
                 Arena *arena) {
    *reflex = (Reflex){
        .plant = plant,
        .loops = ISA_PICK(sample_loops),
        .limit = limit,
        .probe_bands = ARENA_NEW(arena, Butterworth, plant->speakers),
        .noise = ARENA_NEW(arena, float, plant->period),
        .slip = orders->slip,
        .gain = orders->gain,
        .reversed = ARENA_NEW(arena, bool, plant->speakers),
    };
    for (int speaker = 0; reflex->reversed && speaker < plant->speakers; speaker++) {
        reflex->reversed[speaker] = orders->reversed[speaker];
        butterworth_add_highpass(&reflex->probe_bands[speaker], 2, probe_band_low(plant));
        butterworth_add_lowpass(&reflex->probe_bands[speaker], 4, probe_band_high(plant));
    }
}

float reflex_trust(Reflex *reflex, const float *const *signals, bool steady) {
    const Plant *plant = reflex->plant;
    int mics = MIN(plant->mics, GATE_MICS);
    double reference = 1e-30, error = 1e-30, seconds = (double)plant->period / plant->rate;
    double fast = seconds / (seconds + GATE_FAST), slow = seconds / (seconds + GATE_SLOW);
    for (int ref = 0; ref < plant->refs; ref++)
        reference += reflex->loops->energy(signals[ref], plant->period);
    for (int n = 0; n < mics; n++)
        error +=
            reflex->loops->energy(signals[plant->refs + n * plant->mics / mics], plant->period);
    reflex->error += fast * (error - reflex->error);
    reflex->reference +=
        (reference > reflex->reference ? fast : slow) * (reference - reflex->reference);
    double ratio = reflex->error / reflex->reference;
    if (!steady || !reflex->usual)
        reflex->usual = ratio;
    reflex->usual += slow * (MIN(ratio, 2 * reflex->usual) - reflex->usual);
    return ratio > GATE_LEAP * reflex->usual ? reflex->usual / ratio : 1;
}

void reflex_probe(Reflex *reflex, float *const *out, float level) {
    const Plant *plant = reflex->plant;
    if (!level && !reflex->probe)
        return;
    // Uniform noise has a variance of 1/12, spread over half a cycle per sample.
    float unit = sqrt(6 / (probe_band_high(plant) - probe_band_low(plant)));
    float target = MIN(level, reflex->limit / 4);
    float from = reflex->probe * unit, slope = (target - reflex->probe) * unit / plant->period;
    for (int speaker = 0; speaker < plant->speakers; speaker++) {
        for (int t = 0; t < plant->period; t++)
            reflex->noise[t] = random_uniform(&reflex->random) - 0.5;
        butterworth_run(&reflex->probe_bands[speaker], reflex->noise, plant->period);
        for (int t = 0; t < plant->period; t++) {
            float sample = out[speaker][t] + (from + slope * t) * reflex->noise[t];
            out[speaker][t] = CLAMP(sample, -reflex->limit, reflex->limit);
        }
    }
    reflex->probe = target;
    reflex->silent = -plant->period;
}

bool reflex_mend(Reflex *reflex, const Orders *orders) {
    const Plant *plant = reflex->plant;
    int delay = MAX(-MIN(reflex->slip, orders->slip), 0);
    if (reflex->mends != orders->mends && reflex->silent > FADE_SECONDS * plant->rate + delay) {
        reflex->mends = orders->mends;
        reflex->slip = orders->slip;
        reflex->gain = orders->gain;
        memcpy(reflex->reversed, orders->reversed, plant->speakers * sizeof(bool));
    }
    return reflex->mends == orders->mends;
}

void reflex_trim(Reflex *reflex, float *const *out, bool playing) {
    const Plant *plant = reflex->plant;
    const History *history = plant->history;
    reflex->silent = playing ? 0 : reflex->silent + plant->period;
    for (int speaker = 0; speaker < plant->speakers; speaker++) {
        if (reflex->slip < 0)
            history_read(history, history->inputs + speaker,
                         history->written - plant->period + reflex->slip, plant->period,
                         out[speaker]);
        float gain = reflex->reversed[speaker] ? -reflex->gain : reflex->gain;
        for (int t = 0; gain != 1 && t < plant->period; t++)
            out[speaker][t] *= gain;
    }
}
