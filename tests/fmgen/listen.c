// The tests' ears, and their own idea of what a generator plays.
#include "tests/fmgen/listen.h"

#include "common/base/arena.h"
#include "common/host/instance.h"

#include <stdlib.h>

constexpr int TAPE_ROOM = 2 * RATE;

const char *preset_json(const char *members) {
    char *json = (char *)test_format("{%s}", members);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    return json;
}

Offline *bank_open(int period, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *members = nullptr;
    assert_true(vasprintf(&members, format, arguments) >= 0);
    va_end(arguments);
    return test_open(&fmgen_client, RATE, period, "%s", preset_json(members));
}

bool bank_opens(const char *members, Error *error) {
    Settings *settings = settings_new(&fmgen_client);
    settings->host->backend = BACKEND_CPU;
    Offline *offline = settings_parse(settings, preset_json(members), nullptr, error)
                           ? offline_open(settings, (OfflineFormat){RATE, 256}, error)
                           : nullptr;
    offline_close(offline);
    settings_free(settings);
    return offline != nullptr;
}

const FmgenParams *bank_params(const Offline *offline) {
    return offline->instance->settings->params;
}

static Arena tapes;

Tape *tape_new() { return ARENA_NEW(&tapes, Tape, 1); }

void tape_record(Tape *tape, Offline *offline, int frames) {
    if (!tape->audio.samples)
        tape->audio = (Audio){RATE, offline->outputs, TAPE_ROOM,
                              ARENA_NEW(&tapes, float, offline->outputs *TAPE_ROOM)};
    assert_true(tape->length + frames <= TAPE_ROOM);
    for (int count; frames > 0; frames -= count, tape->length += count) {
        count = MIN(frames, offline->period);
        assert_ok(offline_step(offline, count, &error));
        for (int output = 0; output < offline->outputs; output++)
            memcpy(tape_at(tape, output) + tape->length, offline->out[output],
                   sizeof(float) * count);
        for (int i = 0; i < offline->midi.count && tape->event_count < COUNT(tape->events); i++) {
            tape->events[tape->event_count] = offline->midi.events[i];
            tape->events[tape->event_count++].offset += tape->length;
        }
    }
}

Tape *bank_record(Offline *offline, int frames) {
    Tape *tape = tape_new();
    tape_record(tape, offline, frames);
    offline_close(offline);
    return tape;
}

// The fraction of hertz x sample / RATE, from an exact product.
static long double cycles(double hertz, int64_t sample) {
    double product = hertz * (double)sample;
    double whole = floor(product / RATE) * RATE;
    long double part =
        ((long double)(product - whole) + fma(hertz, (double)sample, -product)) / RATE;
    return part < 0 ? part + 1 : part;
}

static long double fm_cycles(const Generator *tone, int64_t sample) {
    if (tone->fm_rate == 0)
        return 0;
    long double u = cycles(tone->fm_rate, sample), deviation = tone->frequency * tone->fm_depth;
    if (tone->fm_shape == FM_SINE)
        return deviation / tone->fm_rate * (1 - cos(2 * M_PI * (double)u)) / (2 * M_PI);
    long double x = u < 0.25 ? u : u < 0.75 ? 0.5 - u : u - 1;
    long double area = u < 0.25 || u >= 0.75 ? 2 * x * x : 0.25 - 2 * x * x;
    return deviation * (area / tone->fm_rate + 2 * x / RATE);
}

static long double carrier_cycles(const Generator *tone, int64_t sample) {
    if (isnan(tone->sweep_to))
        return cycles(tone->frequency, sample);
    int64_t length = llround(tone->sweep_time * RATE), swept = MIN(sample, length);
    long double from = tone->frequency, to = tone->sweep_to, x = (long double)swept / length;
    long double mean = tone->sweep_shape == SWEEP_LINEAR
                           ? from * x + (to - from) * x * x / 2
                           : from * (powl(to / from, x) - 1) / logl(to / from);
    return mean * length / RATE + cycles(tone->sweep_to, sample - swept);
}

static double envelope_at(const Generator *tone, int64_t sample) {
    double rate = isnan(tone->am_rate) ? tone->fm_rate : tone->am_rate;
    double u = fmod((double)cycles(rate, sample) + tone->am_phase / 360 + 1, 1);
    if (rate == 0)
        return 1;
    if (tone->am_shape == AM_SINE)
        return 1 + tone->am_depth * sin(2 * M_PI * u);
    double rise = CLAMP(fmin(u, tone->am_duty + tone->am_edge - u) / tone->am_edge, 0, 1);
    return 1 - tone->am_depth * (1 + cos(M_PI * rise)) / 2;
}

double tone_at(const Generator *tone, int64_t sample) {
    long double phase = carrier_cycles(tone, sample) + fm_cycles(tone, sample) + tone->phase / 360;
    return (isnan(tone->amplitude) ? 0.1 : tone->amplitude) * envelope_at(tone, sample) *
           sin(2 * M_PI * (double)(phase - (int64_t)phase));
}

double tape_error(const Tape *tape, const FmgenParams *params, int64_t first) {
    double worst = 0;
    for (int output = 0; output < params->outputs; output++)
        for (int t = 0; t < tape->length; t++) {
            double error = tape_at(tape, output)[t];
            for (int i = 0; i < params->generators.count; i++)
                if (generator_at(params, i)->output == output + 1)
                    error -= tone_at(generator_at(params, i), first + t);
            worst = fabs(error) > worst || isnan(error) ? fabs(error) : worst;
        }
    return decibels(worst);
}

double decibels(double amplitude) { return 20 * log10(amplitude + 1e-20); }

double peak_of(const float *samples, int count) {
    double peak = 0;
    for (int t = 0; t < count; t++)
        peak = fmax(peak, fabsf(samples[t]));
    return peak;
}

double difference(const float *a, const float *b, int count) {
    double worst = 0;
    for (int t = 0; t < count; t++)
        worst = fmax(worst, fabs((double)a[t] - b[t]));
    return decibels(worst);
}

static double complex root(int64_t power) {
    static double complex roots[RATE];
    for (int i = roots[0] == 0 ? 0 : RATE; i < RATE; i++)
        roots[i] = cexp(-2 * M_PI * I * i / RATE);
    return roots[power % RATE];
}

double complex line_at(const float *samples, int hertz) {
    double complex sum = 0;
    for (int64_t t = 0; t < RATE; t++)
        sum += samples[t] * root(t * hertz);
    return 2 * I * sum / RATE;
}

// Cooley and Tukey in double: a float transform's own floor would hide the spurs looked for.
static void transform(const float *samples, int stride, double complex *bins) {
    int size = RATE / stride,
        radix = size % 2 == 0   ? 2
                : size % 3 == 0 ? 3
                                : 5,
        part = size / radix;
    if (size == 1) {
        *bins = *samples;
        return;
    }
    for (int i = 0; i < radix; i++)
        transform(samples + i * stride, stride * radix, bins + i * part);
    for (int k = 0; k < part; k++) {
        double complex sums[5] = {};
        for (int j = 0; j < radix; j++)
            for (int i = 0; i < radix; i++)
                sums[j] += bins[i * part + k] * root(i * (k + j * part) * stride);
        for (int j = 0; j < radix; j++)
            bins[j * part + k] = sums[j];
    }
}

const double *lines_of(const float *samples) {
    static double complex bins[RATE];
    static double lines[RATE / 2 + 1];
    transform(samples, 1, bins);
    for (int i = 0; i < COUNT(lines); i++)
        lines[i] = cabs(bins[i]) * (i == 0 ? 1 : 2) / RATE;
    return lines;
}

// A windowed high-pass that is flat from 4 kHz and 120 dB down below 3 kHz.
double peak_above_4k(const float *samples, int count) {
    constexpr int HALF = 200;
    double taps[2 * HALF + 1], peak = 0, cutoff = 2 * M_PI * 3500 / RATE;
    for (int i = -HALF; i <= HALF; i++)
        taps[HALF + i] = i ? -sin(cutoff * i) / (M_PI * i) * pow(cos(M_PI / 2 * i / HALF), 6)
                           : 1 - cutoff / M_PI;
    for (int t = 0; t < count; t++) {
        double sum = 0;
        for (int i = 0; i <= MIN(t, 2 * HALF); i++)
            sum += taps[i] * samples[t - i];
        peak = fmax(peak, fabs(sum));
    }
    return decibels(peak);
}
