// What the microphones heard in a simulated run, without control and with it: the learning curve,
// and the end of the run for levels and spectra.
#pragma once

#include "common/io/audio.h"
#include "common/param/param.h"

#include <stdio.h>

enum { BEFORE, AFTER };

typedef struct {
    int64_t frames, seen;
    int hop, points;
    double *energy[2]; // [point]: of each hop, over all microphones
    Audio ending[2];   // the last fifth of the run, or its last two seconds
} Journal;

bool journal_open(Journal *, int rate, int mics, int64_t frames, Error *);
void journal_close(Journal *); // accepts {}

void journal_add(Journal *, float *const *before, float *const *after, int frames);

// Over the ending, in dB and positive when quieter. A microphone of -1 means all together.
double journal_attenuation(const Journal *, int mic);
void journal_summarise(const Journal *, FILE *);

// Writes STEM-curve.csv, STEM-spectra.csv and STEM-plot.svg. The plot also shows the curves in
// `others`, a list of such files, which journal_check_curves can try beforehand.
bool journal_write(const Journal *, const char *stem, const List *others, Error *);
bool journal_check_curves(const List *others, Error *);
