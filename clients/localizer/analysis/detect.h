// Finds the sources in a frame's evidence, strongest first.
#pragma once

#include "clients/localizer/analysis/evidence.h"

constexpr int MAX_DETECTIONS = MAX_SOURCES + 2;

typedef struct {
    Point direction;
    double score; // 1 is just enough for a new source
    double age;   // seconds from the sound behind it to the frame's end
    double error; // radians: roughly how far off it may be
} Detection;

typedef struct {
    int count;
    Detection items[MAX_DETECTIONS];
} Detections;

// Each has one float per grid point, and a zero after them.
typedef struct {
    float *first; // the scores before any source was taken out: the spatial map
    float *rest, *barred;
} Votes;

// Looks for up to `most` that score at least `least`. It spoils the frame's dips and votes.
void detections_find(Detections *, Evidence *, int most, double least, const Votes *);
