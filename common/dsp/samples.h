// Scans of a run of samples.
#pragma once

#include "common/base/base.h"
#include "common/dsp/isa.h"

typedef struct {
    // The largest magnitude; NaN if any sample is.
    float (*peak)(const float *samples, int count) REALTIME;
    float (*energy)(const float *samples, int count) REALTIME; // the sum of squares
    // A sample is sound unless it is NaN, denormal, or far beyond any real signal.
    bool (*sound)(const float *samples, int count) REALTIME;
    void (*clean)(float *to, const float *from, int count) REALTIME; // unsound ones become 0
    // Takes away `offset`, which each sample moves toward itself by the share `rise`. Returns the
    // offset for the next run.
    float (*centre)(float *to, const float *from, int count, float offset, float rise) REALTIME;
} SampleLoops;

ISA_DECLARE(SampleLoops, sample_loops);
