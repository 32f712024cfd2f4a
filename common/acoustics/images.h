// The inner loop of the shoebox: adds image sources to responses as band-limited impulses.
#pragma once

#include "common/dsp/isa.h"

// An impulse is a windowed sinc, tabulated at this many fractions of a sample.
constexpr int IMPULSE_TAPS = 32;
constexpr int IMPULSE_PHASES = 512;

// The images along one axis.
typedef struct {
    int count;
    double *offsets; // metres from the receiver
    float *gains;    // of the reflections on this axis
} ImageAxis;

typedef struct {
    ImageAxis axes[3];
    double reach;            // metres
    double delay, per_metre; // samples
    const float *impulses;   // [IMPULSE_PHASES][IMPULSE_TAPS]
    int channels;            // 1, or 4 for X Y Z O
    int stride;              // from one channel to the next
    float *taps;             // with IMPULSE_TAPS to spare on either side
} Images;

typedef struct {
    // Every combination of the axes' images that is within reach.
    void (*add)(const Images *);
} ImageLoops;

ISA_DECLARE(ImageLoops, image_loops);
