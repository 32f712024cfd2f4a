// Impulse responses from known directions, cut down to the spectra of their direct sound.
#pragma once

#include "clients/localizer/array/calibration.h"
#include "common/dsp/fft.h"

constexpr int FEWEST_DIRECTIONS = 4;
constexpr int MAX_DIRECTIONS = 70000;

// How a CSV may head its columns.
#define AZIMUTH_HEADINGS "azimuth|az|azi"
#define ELEVATION_HEADINGS "elevation|el|ele|elev"

typedef struct {
    int count, channels, rate;
    int block, bins, stride; // as in an Array
    double window;           // seconds kept after the direct sound arrives
    Point *directions;
    float *spectra; // [direction][channel][re, im][stride]
    Fft *fft;
    float *scratch;
    Arena arena;
} Atlas;

static inline float *atlas_spectrum(const Atlas *atlas, int direction, int channel) {
    return atlas->spectra + ((size_t)direction * atlas->channels + channel) * 2 * atlas->stride;
}

// From a CSV of file, azimuth and elevation, or from a SOFA file. Free it even if this fails.
bool atlas_read(Atlas *, const char *path, double window, Error *);
void atlas_free(Atlas *);

// For the readers: room for `count` directions, and then one's taps[channel][length].
bool atlas_allocate(Atlas *, int count, int channels, double rate, Error *);
bool atlas_add(Atlas *, Point direction, const float *taps, int64_t length, Error *);
bool atlas_read_sofa(Atlas *, const char *path, Error *);

// The positions that best explain the delays between the channels.
void atlas_locate(const Atlas *, Point *positions);
// The directions that the atlas covers.
Region atlas_region(const Atlas *);
