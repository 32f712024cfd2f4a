// A measured array: the fitted model of array.h, and the file that stores it.
#pragma once

#include "clients/localizer/array/array.h"

constexpr int FEWEST_RECEIVERS = 2;

constexpr float LARGEST_COEFFICIENT = 1e4F;

typedef struct {
    int channels, bins;
    double spacing; // Hz from one bin to the next; the first is at 0 Hz
    Point positions[MAX_CHANNELS];
    Region region;
    int *orders;   // [bin]
    float *series; // [bin][harmonic up to `room`][channel][re, im]
    int room;
    Arena arena;
} Calibration;

static inline float *calibration_series(const Calibration *calibration, int bin) {
    return calibration->series + (size_t)bin * calibration->room * 2 * calibration->channels;
}

// Zeroed, for series of up to this order. The channels and bins are already filled in.
bool calibration_allocate(Calibration *, int order, Error *);
void calibration_free(Calibration *);
int calibration_order(const Calibration *); // the highest

bool calibration_read(Calibration *, const char *path, Error *); // free it even if this fails
bool calibration_write(const Calibration *, const char *path, Error *);
