// Averages the spectra of half-overlapping segments under a Hann window.
#include "common/acoustics/spectrum.h"

#include "common/dsp/fft.h"

#include <math.h>
#include <stdlib.h>

Spectrum spectrum_measure(const Audio *audio, int64_t first, int64_t end, double spacing) {
    int size = 32;
    while (size * spacing < audio->rate && 2 * size <= end - first)
        size *= 2;
    Spectrum spectrum = {size / 2 + 1, (double)audio->rate / size};
    spectrum.power = memory_new(sizeof(double) * spectrum.bins);
    Fft *fft = fft_create(size);
    AUTO_FREE float *window = memory_new(sizeof(float) * size);
    AUTO_FREE float *samples = aligned_alloc(64, sizeof(float) * size);
    AUTO_FREE Complex *bins = aligned_alloc(64, sizeof(Complex) * size);
    for (int t = 0; t < size; t++)
        window[t] = (float)(0.5 - 0.5 * cos(2 * M_PI * t / size));
    int64_t segments = 2 * (end - first) / size - 1;
    double scale = 2 / (0.375 * size * size * (double)segments * audio->channels);
    for (int c = 0; c < audio->channels; c++)
        for (int64_t at = end - size; at >= first; at -= size / 2) {
            for (int t = 0; t < size; t++)
                samples[t] = window[t] * audio_channel(audio, c)[at + t];
            fft_forward(fft, samples, bins);
            for (int i = 0; i < spectrum.bins; i++)
                spectrum.power[i] += scale * (bins[i].re * bins[i].re + bins[i].im * bins[i].im);
        }
    spectrum.power[0] /= 2;
    spectrum.power[size / 2] /= 2;
    fft_destroy(fft);
    return spectrum;
}

void spectrum_free(Spectrum *spectrum) {
    free(spectrum->power);
    *spectrum = (Spectrum){};
}

double spectrum_band(const Spectrum *spectrum, double low, double high) {
    double sum = 0;
    for (int i = 0; i < spectrum->bins; i++)
        sum +=
            i * spectrum->spacing >= low && i * spectrum->spacing < high ? spectrum->power[i] : 0;
    return sum;
}
