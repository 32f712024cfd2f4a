// The floats that a bank's voices share: the band-limited edge, then the filters of its noises.
#pragma once

#include "common/base/base.h"

// The edge passes what lies below this share of the rate, and nothing above one half.
constexpr double EDGE_PASS = 0.375;

typedef struct {
    double low, high; // cycles per sample
    bool pink;
} Band;

typedef struct {
    Band band;
    int offset, end;
} Filter;

typedef struct {
    float *values;
    int used, size;
    bool frozen; // a bank reads them now, so they can only be appended to in place
    bool full;   // a frozen table had no room
    Filter *filters;
    int count;
} Tables;

void tables_init(Tables *);
void tables_free(Tables *);
// Moves the values to where `tables_room` floats are, which the caller owns.
int tables_room(const Tables *);
void tables_freeze(Tables *, float *place);

int band_taps(Band);     // multiplications per sample
double band_skirt(Band); // how far above its high edge the noise falls to nothing
// Finds or designs the filter that makes this noise from white, at 1 / NOISE_CREST RMS.
bool tables_filter(Tables *, Band, Filter *, Error *);
