// How loud each output is: the dB SPL of a full-scale sine, by frequency.
#pragma once

#include "common/base/base.h"

typedef struct {
    int output; // from 1
    double frequency, spl;
} SplPoint;

typedef struct {
    SplPoint *points; // by output, then by frequency
    int count;
} SplTable; // {} is empty

bool spl_table_read(SplTable *, const char *path, Error *);
void spl_table_free(SplTable *);

// How a signal's power lies between its lowest and highest frequency.
typedef enum { SPREAD_LOUDEST, SPREAD_WHITE, SPREAD_PINK } Spread;

// The dB SPL of such a signal with the RMS of a full-scale sine. It never extrapolates.
bool spl_table_look_up(const SplTable *, int output, double low, double high, Spread, double *spl,
                       Error *);
