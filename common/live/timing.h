// How long the audio callback takes: written by the audio thread, read by the control thread.
#pragma once

#include "common/base/base.h"

#include <stdatomic.h>

constexpr int TIMING_BINS = 24 * 64; // 64 to the octave, from a microsecond up

typedef struct {
    _Atomic int64_t busy, available; // nanoseconds since the load was last read
    atomic_int late;
    _Atomic int64_t bins[TIMING_BINS];
} CallbackTimes;

void times_add(CallbackTimes *, int64_t busy, int64_t available) REALTIME;
float times_take_load(CallbackTimes *);
// Microseconds at the median, at 99%, at 99.9%, and the longest.
void times_percentiles(const CallbackTimes *, float microseconds[4]);
void times_reset(CallbackTimes *);
