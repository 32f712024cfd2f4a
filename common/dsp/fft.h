// Real FFTs on the CPU. Neither direction scales: there and back multiplies by the size.
#pragma once

#include "common/base/base.h"

typedef struct {
    float re, im;
} Complex;

typedef struct Fft Fft;

// The smallest size from `least` up that transforms quickly here and in cuFFT.
int fft_good_size(int least);

// Any thread may create one, and several may run the same one at once.
Fft *fft_create(int size);
void fft_destroy(Fft *); // accepts nullptr

// `size` samples and size / 2 + 1 bins, in separate arrays aligned to 64 bytes.
void fft_forward(const Fft *, const float *samples, Complex *bins) REALTIME;
void fft_inverse(const Fft *, Complex *bins, float *samples) REALTIME; // spoils `bins`
