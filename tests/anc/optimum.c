// The Wiener filter of a known room, by plain conjugate gradients on its exact spectra. It shares
// nothing with the solver but the FFT.
#include "common/base/arena.h"
#include "common/dsp/fft.h"
#include "tests/anc/rooms.h"

#include <complex.h>
#include <string.h>

constexpr int ITERATIONS = 600;

typedef struct {
    Arena arena;
    Fft *fft;
    int size, bins, taps, speakers, mics;
    float *samples;
    float complex *scratch;
    float complex *paths, *residual, *change; // [loudspeaker][microphone], then [microphone]
} Wiener;

static double band_amplitude(double hertz) {
    return 1 / sqrt((1 + pow(100 / (hertz + 1e-9), 8)) * (1 + pow(hertz / 1000, 8)));
}

static void wiener_transform(Wiener *wiener, const float *taps, int length, int delay) {
    memset(wiener->samples, 0, wiener->size * sizeof(float));
    memcpy(wiener->samples + delay, taps, length * sizeof(float));
    fft_forward(wiener->fft, wiener->samples, (Complex *)wiener->scratch);
}

// The responses of one sender, as the band's noise comes through them.
static void wiener_colour(Wiener *wiener, const Responses *responses, int sender, int delay,
                          float complex *to) {
    for (int mic = 0; mic < wiener->mics; mic++) {
        wiener_transform(wiener, responses_at(responses, sender, mic), responses->length, delay);
        for (int bin = 0; bin < wiener->bins; bin++)
            *to++ =
                wiener->scratch[bin] * band_amplitude(1.0 * bin * responses->rate / wiener->size);
    }
}

static double wiener_energy(const Wiener *wiener, const float complex *spectra) {
    double energy = 0;
    for (int n = 0; n < wiener->mics * wiener->bins; n++)
        energy += crealf(spectra[n] * conjf(spectra[n]));
    return energy * 2 / wiener->size;
}

// Returns the gradient's squared length.
static double wiener_gradient(Wiener *wiener, float *gradient) {
    double square = 0;
    const float complex *path = wiener->paths;
    for (int speaker = 0; speaker < wiener->speakers; speaker++) {
        memset(wiener->scratch, 0, (wiener->size / 2 + 1) * sizeof *wiener->scratch);
        for (int mic = 0; mic < wiener->mics; mic++)
            for (int bin = 0; bin < wiener->bins; bin++)
                wiener->scratch[bin] += conjf(*path++) * wiener->residual[mic * wiener->bins + bin];
        fft_inverse(wiener->fft, (Complex *)wiener->scratch, wiener->samples);
        for (int t = 0; t < wiener->taps; t++)
            square += pow(*gradient++ = wiener->samples[t] / wiener->size, 2);
    }
    return square;
}

static void wiener_hear(Wiener *wiener, const float *filter) {
    const float complex *path = wiener->paths;
    memset(wiener->change, 0, sizeof *wiener->change * wiener->mics * wiener->bins);
    for (int speaker = 0; speaker < wiener->speakers; speaker++) {
        wiener_transform(wiener, filter + speaker * wiener->taps, wiener->taps, 0);
        for (int mic = 0; mic < wiener->mics; mic++)
            for (int bin = 0; bin < wiener->bins; bin++)
                wiener->change[mic * wiener->bins + bin] += *path++ * wiener->scratch[bin];
    }
}

static void wiener_minimise(Wiener *wiener) {
    int count = wiener->speakers * wiener->taps;
    float *gradient = ARENA_NEW(&wiener->arena, float, count);
    float *direction = ARENA_NEW(&wiener->arena, float, count);
    double before = INFINITY;
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        double square = wiener_gradient(wiener, gradient);
        for (int n = 0; n < count; n++)
            direction[n] = gradient[n] + square / before * direction[n];
        before = square;
        wiener_hear(wiener, direction);
        float length = square / wiener_energy(wiener, wiener->change);
        for (int n = 0; n < wiener->mics * wiener->bins; n++)
            wiener->residual[n] -= length * wiener->change[n];
    }
}

double room_optimum(const Acoustics *room, int loop_delay, int taps) {
    const Responses *speakers = &room->speakers;
    int size = fft_good_size(MAX(taps + speakers->length + loop_delay, room->sources.length));
    int bins = size * MIN(0.5, 3000.0 / speakers->rate), mics = speakers->receivers;
    Wiener wiener = {{}, fft_create(size), size, bins, taps, speakers->senders, mics};
    wiener.samples = ARENA_NEW(&wiener.arena, float, size);
    wiener.scratch = ARENA_NEW(&wiener.arena, float complex, size / 2 + 1);
    wiener.paths = ARENA_NEW(&wiener.arena, float complex, speakers->senders * mics * bins);
    wiener.residual = ARENA_NEW(&wiener.arena, float complex, mics *bins);
    wiener.change = ARENA_NEW(&wiener.arena, float complex, mics *bins);
    for (int speaker = 0; speaker < speakers->senders; speaker++)
        wiener_colour(&wiener, speakers, speaker, loop_delay, wiener.paths + speaker * mics * bins);
    double noise = 0, left = 0;
    for (int source = 0; source < room->sources.senders; source++) {
        wiener_colour(&wiener, &room->sources, source, 0, wiener.residual);
        noise += wiener_energy(&wiener, wiener.residual);
        wiener_minimise(&wiener);
        left += wiener_energy(&wiener, wiener.residual);
    }
    fft_destroy(wiener.fft);
    arena_free(&wiener.arena);
    return 10 * log10(left / noise);
}
