// Looks for half of a modulation, and for a band on what is no noise.
#include "clients/fmgen/plan/idle.h"

#include "clients/fmgen/plan/design.h"

static const char *generator_idle(const FmgenParams *params, const Generator *given) {
    bool shared = given->modulator == MODULATOR_SHARED;
    if (shared && (given->fm_rate > 0 || given->fm_depth > 0))
        return "its own fm_rate and fm_depth have no effect with the shared modulator";
    Generator played = generator_resolve(params, given);
    if ((shared ? params->fm_depth : given->fm_depth) > played.fm_depth)
        return "fm_depth has no effect without fm_rate";
    if (given->am_depth > played.am_depth)
        return "am_depth has no effect without am_rate or fm_rate";
    if (given->am_rate > 0 && given->am_depth == 0)
        return "am_rate has no effect without am_depth";
    bool noise = given->waveform == WAVE_WHITE || given->waveform == WAVE_PINK;
    if (!noise && (!isnan(given->band_low) || !isnan(given->band_high)))
        return "band_low and band_high have no effect unless the waveform is white or pink";
    return nullptr;
}

char *idle_setting_find(const FmgenParams *params) {
    bool shared = false;
    for (int i = 0; i < params->generators.count; i++) {
        const char *why = generator_idle(params, generator_at(params, i));
        if (why)
            return text_format("generator %d: %s", i + 1, why);
        shared |= generator_at(params, i)->modulator == MODULATOR_SHARED;
    }
    if (shared || (params->fm_rate == 0 && params->fm_depth == 0))
        return nullptr;
    return text_format("fm_rate and fm_depth have no effect: no generator's modulator is shared");
}
