// Makes sweeps and periodic noise, and divides recordings by their spectrum.
#include "common/measure/stimulus.h"

#include "common/dsp/random.h"
#include "common/dsp/samples.h"

#include <string.h>

const char *const stimulus_names[] = {"sweep", "noise", nullptr};

constexpr double CORNER = 100; // Hz
constexpr double RAMP_SECONDS = 0.03;

static double ramp_at(int frames_from_edge, int ramp) {
    return frames_from_edge >= ramp ? 1 : 0.5 - 0.5 * cos(M_PI * frames_from_edge / ramp);
}

// The frequency is CORNER (e^at - 1). During the closing ramp it comes to rest at half the rate, so
// that the ramp takes nothing from the top of the band.
static void sweep_fill(Stimulus *stimulus, int rate, int ramp) {
    int rising = stimulus->length - ramp;
    double corner = CORNER / rate, growth = log1p(0.5 / corner) / (rising + ramp / 2.0), cycles = 0;
    for (int t = 0; t < stimulus->length; t++) {
        double late = MAX(t - rising, 0);
        stimulus->signal[t] = (float)cos(2 * M_PI * cycles);
        cycles += corner * expm1(growth * (t - late * late / (2 * ramp)));
    }
}

// It repeats every `size` frames, so from `start` on the room's answer does too.
static void noise_fill(Stimulus *stimulus, int rate) {
    Random random = {.seed = 1};
    int size = stimulus->size;
    for (int bin = 0; bin <= size / 2; bin++) {
        double gain = 1 / sqrt(CORNER + (double)bin * rate / size);
        double phase = bin % (size / 2) ? 2 * M_PI * random_uniform(&random) : 0;
        stimulus->bins[bin] = (Complex){gain * cos(phase), gain * sin(phase)};
    }
    fft_inverse(stimulus->fft, stimulus->bins, stimulus->samples);
    float peak = ISA_PICK(sample_loops)->peak(stimulus->samples, size);
    for (int t = 0; t < stimulus->length; t++)
        stimulus->signal[t] = stimulus->samples[t % size] / peak;
}

static void part_transform(Stimulus *stimulus, const float *samples, int frames) {
    int count = MIN(frames - stimulus->start, stimulus->size);
    memcpy(stimulus->samples, samples + stimulus->start, sizeof(float) * count);
    memset(stimulus->samples + count, 0, sizeof(float) * (stimulus->size - count));
    fft_forward(stimulus->fft, stimulus->samples, stimulus->bins);
}

static void inverse_fill(Stimulus *stimulus) {
    part_transform(stimulus, stimulus->signal, stimulus->length);
    double floor = 1e-5 * ISA_PICK(sample_loops)->energy(stimulus->signal, stimulus->length);
    for (int bin = 0; bin <= stimulus->size / 2; bin++) {
        Complex x = stimulus->bins[bin];
        double scale = 1 / ((x.re * x.re + x.im * x.im + floor) * stimulus->size);
        stimulus->inverse[bin] = (Complex){x.re * scale, -x.im * scale};
    }
}

bool stimulus_init(Stimulus *stimulus, StimulusKind kind, int rate, double seconds, int window,
                   Error *error) {
    int ramp = (int)(RAMP_SECONDS * rate), body = MAX((int)(seconds * rate), 4 * ramp);
    *stimulus = (Stimulus){.length = body, .frames = body + window, .window = window};
    stimulus->size = fft_good_size(stimulus->frames);
    if (kind == STIMULUS_NOISE) {
        stimulus->start = ramp + window;
        stimulus->size = fft_good_size(MAX(body, window));
        stimulus->frames = stimulus->length = stimulus->start + stimulus->size + ramp;
    }
    Arena *arena = &stimulus->arena;
    stimulus->signal = ARENA_NEW(arena, float, stimulus->length);
    stimulus->samples = ARENA_NEW(arena, float, stimulus->size);
    stimulus->bins = ARENA_NEW(arena, Complex, stimulus->size / 2 + 1);
    stimulus->inverse = ARENA_NEW(arena, Complex, stimulus->size / 2 + 1);
    if (!arena_check(arena, error))
        return false;
    stimulus->fft = fft_create(stimulus->size);
    if (kind == STIMULUS_NOISE)
        noise_fill(stimulus, rate);
    else
        sweep_fill(stimulus, rate, ramp);
    for (int t = 0; t < stimulus->length; t++)
        stimulus->signal[t] *= (float)ramp_at(MIN(t, stimulus->length - 1 - t), ramp);
    inverse_fill(stimulus);
    return true;
}

void stimulus_free(Stimulus *stimulus) {
    fft_destroy(stimulus->fft);
    arena_free(&stimulus->arena);
    *stimulus = (Stimulus){};
}

const float *stimulus_deconvolve(Stimulus *stimulus, const float *recording) {
    part_transform(stimulus, recording, stimulus->frames);
    for (int bin = 0; bin <= stimulus->size / 2; bin++) {
        Complex y = stimulus->bins[bin], g = stimulus->inverse[bin];
        stimulus->bins[bin] = (Complex){y.re * g.re - y.im * g.im, y.re * g.im + y.im * g.re};
    }
    fft_inverse(stimulus->fft, stimulus->bins, stimulus->samples);
    return stimulus->samples;
}
