// How far a value lags behind its target while it follows changes along raised cosines.
//
// Every change adds a rise of its own, so value and slope stay continuous. As no rise ends before
// an earlier one, the value is always a weighted mean of targets that were set, and checked.
#pragma once

#include "common/base/base.h"

typedef struct {
    int64_t frame;
    int length; // 0 for a jump
} When;

constexpr int MAX_RISES = 16;

typedef struct {
    int count;
    struct {
        When when;
        float size;
    } rises[MAX_RISES];
} Ramp; // {} is at rest

static inline int64_t when_end(When when) { return when.frame + when.length; }

// The first frame at which it is at rest.
static inline int64_t ramp_end(const Ramp *ramp) {
    return ramp->count ? when_end(ramp->rises[ramp->count - 1].when) : INT64_MIN;
}

// The target has moved by `size`.
void ramp_add(Ramp *, float size, When) REALTIME;
