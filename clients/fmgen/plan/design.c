// From hertz, seconds and decibels to steps, samples and amplitudes, with the checks on the way.
#include "clients/fmgen/plan/design.h"

#include "clients/fmgen/plan/alias.h"
#include "clients/fmgen/synth/wave.h"

constexpr double SLOWEST = 0.001; // Hz; slower FM or pulses would cost accuracy
constexpr double USUAL_AMPLITUDE = 0.1;
constexpr double PULSE_PEAK =
    1.25; // of its height: a band-limited rectangle overshoots by up to 22%
constexpr double PULSE_AM_ROOM =
    0.005; // of the rate, between the last audible harmonic and one half

Generator generator_resolve(const FmgenParams *params, const Generator *given) {
    Generator generator = *given;
    if (given->modulator == MODULATOR_SHARED) {
        generator.fm_rate = params->fm_rate;
        generator.fm_depth = params->fm_depth;
        generator.fm_shape = params->fm_shape;
    }
    if (isnan(generator.am_rate))
        generator.am_rate = generator.fm_rate;
    if (generator.fm_rate == 0)
        generator.fm_depth = 0;
    if (generator.am_rate == 0)
        generator.am_depth = 0;
    if (generator.sweep_to == generator.frequency)
        generator.sweep_to = NAN;
    return generator;
}

Kind generator_kind(const FmgenParams *params, const Generator *given, int rate) {
    Generator generator = generator_resolve(params, given);
    bool banded = !isnan(generator.band_low) || !isnan(generator.band_high);
    if (generator.waveform == WAVE_PINK || (generator.waveform == WAVE_WHITE && banded))
        return KIND_FILTERED;
    if (generator.waveform != WAVE_SINE || generator.am_depth > 0 || !isnan(generator.sweep_to))
        return KIND_RICH;
    if (params->accumulator != ACCUMULATOR_EXACT)
        return KIND_RECURRENCE;
    bool slow = generator.fm_shape == FM_TRIANGLE && generator.fm_rate * 2 * (CELL + 1) < rate;
    return generator.fm_depth == 0 || slow ? KIND_PLAIN : KIND_RICH;
}

Band generator_band(const Generator *generator, int rate) {
    bool pink = generator->waveform == WAVE_PINK;
    return (Band){isnan(generator->band_low) ? (pink ? 20.0 / rate : 0)
                                             : generator->band_low / rate,
                  isnan(generator->band_high) ? 0.5 : generator->band_high / rate, pink};
}

// Rounds hertz / rate to 64 bits, from twice the precision of a double. `fine` gets what is left.
static Turns step_of(double hertz, int rate, float *fine) {
    double quotient = hertz / rate, scaled = quotient * 0x1p64, whole = floor(scaled);
    double rest = scaled - whole + fma(-quotient, rate, hertz) / rate * 0x1p64;
    if (fine)
        *fine = (float)(rest - rint(rest));
    return (Turns)whole + (Turns)(int64_t)rint(rest);
}

static bool shape_check(const Generator *generator, int rate, Error *error) {
    bool sweeps = !isnan(generator->sweep_to);
    if (generator->waveform != WAVE_SINE && (generator->fm_depth > 0 || sweeps))
        return fail_input(error, "only a sine takes FM or a sweep");
    if (generator->fm_rate > 0 && generator->fm_rate < SLOWEST)
        return fail_input(error, "fm_rate must be 0, or at least %g Hz", SLOWEST);
    if (2 * fmax(generator->fm_rate, generator->am_rate) >= rate)
        return fail_input(error, "would alias: its modulation is not below half the rate, %g Hz",
                          rate / 2.0);
    if (sweeps && generator->sweep_shape == SWEEP_LOG &&
        fmin(generator->frequency, generator->sweep_to) < SLOWEST)
        return fail_input(error, "a log sweep cannot reach 0 Hz; set sweep_shape to linear");
    if (generator->am_shape == AM_PULSE &&
        generator->am_edge > fmin(generator->am_duty, 1 - generator->am_duty) + 1e-9)
        return fail_input(error, "am_edge is longer than the burst or the pause (am_duty)");
    return true;
}

static double am_reach(const Generator *generator) {
    if (generator->am_depth * generator->am_depth / 4 <= ALIAS_LIMIT)
        return 0;
    return generator->am_shape == AM_PULSE ? bursts_reach(generator->am_rate, generator->am_edge)
                                           : generator->am_rate;
}

// The longest cells in which the arcs' series holds, and their float terms stay small.
static int cell_bits_for(const Voice *voice) {
    double rate = turns_signed(voice->fm_step), growth = fabs(voice->sweep_growth);
    double top = fmax(voice->sweep_from, turns_signed(voice->step));
    double curve = M_PI * voice->deviation * rate + (voice->sweep_linear ? 1 : top) * growth / 2;
    double eighth = (voice->fm_sine ? voice->deviation * __builtin_powi(2 * M_PI * rate, 7) : 0) +
                    (voice->sweep_linear ? 0 : top * __builtin_powi(growth, 7));
    bool corners = !voice->fm_sine && voice->deviation > 0;
    int bits = 7;
    for (double half = 64; bits > 0; bits--, half /= 2)
        if (curve * half * half < 1.0 / 16 && eighth * __builtin_powi(half, 8) / 40320 < 2e-9 &&
            (!corners || rate * (2 * half + 1) < 0.5))
            break;
    return bits;
}

static bool tone_design(const Generator *generator, int rate, Voice *voice, Error *error) {
    double top = fmax(generator->frequency, generator->sweep_to);
    double deviation = generator->frequency * generator->fm_depth;
    double room = rate / 2.0 - top - am_reach(generator);
    if (fm_power_beyond(room / rate, deviation / rate, generator->fm_rate / rate, voice->fm_sine) >
        ALIAS_LIMIT)
        return fail_input(error,
                          "would alias: at %g Hz%s it puts more than -80 dBc at or above half the "
                          "rate, %g Hz",
                          top, 2 * top < rate ? " with this modulation" : "", rate / 2.0);
    bool sweeps = !isnan(generator->sweep_to);
    voice->step = step_of(sweeps ? generator->sweep_to : generator->frequency, rate, nullptr);
    voice->deviation = deviation / rate;
    voice->fm_period = deviation > 0 ? rate / generator->fm_rate : NO_FM_PERIOD;
    if (sweeps) {
        double rise = generator->sweep_to - generator->frequency;
        voice->sweep_linear = generator->sweep_shape == SWEEP_LINEAR;
        voice->sweep_length = (uint32_t)llround(generator->sweep_time * rate);
        voice->sweep_from = generator->frequency / rate;
        voice->sweep_growth =
            (voice->sweep_linear ? rise / rate : log1p(rise / generator->frequency)) /
            voice->sweep_length;
    }
    voice->cell_bits = (uint8_t)cell_bits_for(voice);
    return true;
}

static bool pulse_design(const Generator *generator, int rate, Voice *voice, Error *error) {
    if (generator->frequency < SLOWEST || generator->frequency > EDGE_PASS * rate)
        return fail_input(error, "the frequency of pulses must be from %g to %g Hz at this rate",
                          SLOWEST, EDGE_PASS * rate);
    if (generator->pulse_width * generator->frequency >= 1)
        return fail_input(error, "pulse_width is not shorter than the time between pulses");
    if (am_reach(generator) > PULSE_AM_ROOM * rate)
        return fail_input(error, "would alias: AM on pulses may spread them by at most %g Hz",
                          PULSE_AM_ROOM * rate);
    voice->source = SOURCE_PULSE;
    voice->step = step_of(generator->frequency, rate, nullptr);
    voice->width = (float)(generator->pulse_width * rate);
    return true;
}

static bool noise_design(const Designer *designer, const Generator *generator, Voice *voice,
                         Error *error) {
    voice->source = SOURCE_NOISE;
    if (voice->kind != KIND_FILTERED)
        return true;
    int rate = designer->rate;
    Band band = generator_band(generator, rate);
    if (band.high > 0.5)
        return fail_input(error, "would alias: band_high is above half the rate, %g Hz",
                          rate / 2.0);
    if ((band.high - band.low) * rate < 1)
        return fail_input(error, "band_high must be at least 1 Hz above band_low");
    if (band.pink && band.low == 0)
        return fail_input(error, "pink noise needs a band_low above 0");
    // What AM folds back from a band that is open at the top is more of the same noise.
    double reach = am_reach(generator) / rate;
    if (reach > 0 && band.high < 0.5 && band.high + band_skirt(band) + reach > 0.5)
        return fail_input(error, "would alias: AM spreads the band above half the rate");
    Filter filter;
    if (!tables_filter(designer->tables, band, &filter, error))
        return false;
    voice->filter = filter.offset;
    voice->filter_end = filter.end;
    voice->taps = band_taps(band);
    return true;
}

// Pulses are peak-equivalent at 1 kHz, and a sweep is set by its loudest frequency.
static bool full_scale_spl(const Designer *designer, const Generator *generator, double *spl,
                           Error *error) {
    double low = fmin(generator->frequency, generator->sweep_to);
    double high = fmax(generator->frequency, generator->sweep_to);
    Spread spread = SPREAD_LOUDEST;
    if (generator->waveform == WAVE_PULSE) {
        low = high = 1000;
    } else if (generator->waveform != WAVE_SINE) {
        spread = generator->waveform == WAVE_PINK ? SPREAD_PINK : SPREAD_WHITE;
        low = isnan(generator->band_low) ? (spread == SPREAD_PINK ? 20 : 0) : generator->band_low;
        high = fmin(generator->band_high, designer->rate / 2.0);
    }
    if (spl_table_look_up(designer->calibration, generator->output, low, high, spread, spl, error))
        return true;
    if (spread != SPREAD_LOUDEST)
        error_prepend(error, "band_low to band_high is %g to %g Hz", low, high);
    return false;
}

static bool level_design(const Designer *designer, const Generator *generator, Voice *voice,
                         double *peak, Error *error) {
    double level = generator->level, amplitude = generator->amplitude;
    if (!isnan(amplitude) + !isnan(level) + !isnan(generator->spl) > 1)
        return fail_input(error, "give only one of amplitude, level and spl");
    if (!isnan(generator->spl)) {
        if (!full_scale_spl(designer, generator, &level, error))
            return false;
        level = generator->spl - level;
    }
    if (!isnan(level)) {
        double crest = voice->taps                     ? NOISE_CREST
                       : voice->source == SOURCE_NOISE ? sqrt(3)
                                                       : M_SQRT2;
        amplitude = pow(10, level / 20) * crest / M_SQRT2;
    } else if (isnan(amplitude)) {
        amplitude = USUAL_AMPLITUDE;
    }
    double sign = generator->invert ? -1 : 1, depth = generator->am_depth;
    voice->level = (float)(sign * amplitude * (voice->am_bursts ? 1 - depth : 1));
    voice->swing = (float)(sign * amplitude * depth);
    *peak = amplitude * (voice->am_bursts ? 1 : 1 + depth) *
            (voice->source == SOURCE_PULSE ? PULSE_PEAK : 1);
    return true;
}

static bool voice_fill(const Designer *designer, int index, Voice *voice, double *peak,
                       Error *error) {
    const Generator *given = generator_at(designer->params, index);
    Generator generator = generator_resolve(designer->params, given);
    int rate = designer->rate;
    if (generator.output > designer->params->outputs)
        return fail_input(error, "there is no output %d; \"outputs\" is %d", generator.output,
                          designer->params->outputs);
    if (!shape_check(&generator, rate, error))
        return false;
    *voice = (Voice){.output = (uint16_t)(generator.output - 1),
                     .kind = generator_kind(designer->params, given, rate),
                     .fm_sine = generator.fm_shape == FM_SINE,
                     .am_bursts = generator.am_shape == AM_PULSE,
                     .am_step = step_of(generator.am_rate, rate, nullptr),
                     .am_duty = (float)generator.am_duty,
                     .am_edge = (float)generator.am_edge,
                     .seed = generator.seed ? generator.seed : index + 1};
    voice->fm_step = step_of(generator.fm_rate, rate, &voice->fm_fine);
    voice->phase = voice->home = turns_from(generator.phase / 360);
    // Bursts begin to rise at phase 0.
    double lead = voice->am_bursts ? 0.25 - (generator.am_duty + generator.am_edge) / 2 : 0;
    voice->am_phase = voice->am_home = turns_from(generator.am_phase / 360 + lead);
    bool done = generator.waveform == WAVE_SINE ? tone_design(&generator, rate, voice, error)
                : generator.waveform == WAVE_PULSE
                    ? pulse_design(&generator, rate, voice, error)
                    : noise_design(designer, &generator, voice, error);
    return done && level_design(designer, &generator, voice, peak, error);
}

bool voice_design(const Designer *designer, int index, Voice *voice, double *peak, Error *error) {
    return voice_fill(designer, index, voice, peak, error) ||
           fail_within(error, "generator %d", index + 1);
}
