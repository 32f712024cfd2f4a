// The published MVDR method in double precision, written the plain way: the tests' truth.
#pragma once

#include "tests/localizer/scene.h"

#include <complex.h>

constexpr int BLOCK = 512;
constexpr int BINS = BLOCK / 2 + 1;

typedef struct {
    int channels, first, last; // the latter are bins
    double complex inverses[BINS][16][16];
} Published;

// The response of every channel to a plane wave, in one bin.
typedef void Steering(const void *array, Point direction, int bin, double complex *response);

// From the `blocks` blocks that end at the frame `end`. The caller frees it.
Published *published_create(const Audio *, int64_t end, int blocks, int first, int last);
double published_power(const Published *, Steering *, const void *array, Point direction);
