// What each input channel hears of a plane wave, for every kind of array.
//
// One model serves them all: per FFT bin, a channel's response is the delay of its position times
// a series of spherical harmonics. A coincident format has no positions and order 1, spaced
// omnidirectional microphones have order 0, and a calibration may have both.
#pragma once

#include "clients/localizer/array/harmonics.h"
#include "clients/localizer/array/matrix.h"
#include "clients/localizer/localizer.h"
#include "common/base/arena.h"
#include "common/dsp/isa.h"

constexpr double MAX_ARRAY_WIDTH = 1.0; // metres

constexpr int MAX_BINS = 4097; // at the highest sample rate

typedef struct ArrayLoops ArrayLoops;

typedef struct {
    const ArrayLoops *loops;
    int rate, channels;
    int block;  // samples in one FFT
    int stride; // its bins, padded to whole lanes
    int bins;   // those for which the model holds
    int order;
    Point positions[MAX_CHANNELS]; // metres
    double width;                  // the largest distance between two of them
    bool ideal;                    // the response is real, and the same in every bin
    Region region;
    float *series;   // [harmonic][channel][re, im][stride]
    float *diffuse;  // [packed][stride]: the covariance of diffuse sound, with some sensor noise
    float *whitener; // [packed][stride]: the triangle that turns that covariance into I
    Arena arena;
} Array;

// The FFT size at a sample rate: the first power of two that lasts 10 ms.
int array_block(int rate);
bool array_check_rate(double rate, Error *);

// From `calibration`, `positions` or `format`. Close it even if this fails.
bool array_open(Array *, const LocalizerParams *, int rate, Error *);
void array_close(Array *);

// The first `bins` bins of response[channel][re, im][stride], which is aligned to 64 bytes.
void array_steer(const Array *, Point direction, int bins, float *response);

// Reads a CSV of x, y and z, and fills in the channels, positions and region.
bool positions_read(Array *, const char *path, Error *);
double positions_width(const Point *positions, int count);
// What microphones in a plane or on a line cannot tell apart is left out.
Region positions_region(const Point *positions, int count);

struct ArrayLoops {
    // Turns one channel's response[re, im][stride] by so many radians per bin.
    void (*advance)(double radians, int bins, int stride, float *response);
    void (*steer)(const Array *, Point direction, int bins, float *response);
    // Whitens a response in place, and scales it to length 1 if asked.
    void (*whiten)(const Array *, int bins, bool unit, float *response);
    // covariance[packed][stride] += weight response response'
    void (*add_outer)(const Array *, int bins, const float *response, float weight,
                      float *covariance);
    // Fills in the whitener, after adding `noise` times the mean level to the diffuse covariance.
    void (*factor)(Array *, float noise);
    // Weights, shaped like a response, that pass `response` and let through the least of
    // `unwanted`, a covariance.
    void (*beam)(const Array *, const float *unwanted, const float *response, float *weights);
};

ISA_DECLARE(ArrayLoops, array_loops);
