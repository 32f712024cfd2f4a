// A measuring signal, and the deconvolution that turns its recording into an impulse response.
//
// Both kinds cover every frequency: flat up to 100 Hz and pink above, as the noise in rooms is.
#pragma once

#include "common/base/arena.h"
#include "common/dsp/fft.h"

// A sweep has 10 dB more power at the same peak, and keeps distortion out of the response.
typedef enum { STIMULUS_SWEEP, STIMULUS_NOISE } StimulusKind;
extern const char *const stimulus_names[];

typedef struct {
    float *signal; // ramped at both ends, with a peak of 1
    int length;
    int frames; // to record from its start
    int window; // taps of a response

    int start, size; // the part of a recording that is transformed
    Fft *fft;
    Complex *inverse, *bins;
    float *samples;
    Arena arena;
} Stimulus;

bool stimulus_init(Stimulus *, StimulusKind, int rate, double seconds, int window, Error *);
void stimulus_free(Stimulus *); // accepts {}

// The `window` taps behind a recording of `frames`. They last until the next call.
const float *stimulus_deconvolve(Stimulus *, const float *recording);
