// What the parts of a controller all know: the system's shape, and its path model.
#pragma once

#include "clients/anc/history.h"
#include "common/acoustics/responses.h"
#include "common/client.h"

typedef struct {
    int rate, period, threads;
    Gpu *gpu; // nullptr for the CPU
    int refs, mics, speakers, taps;
    int hop;                    // frames from one analysis to the next
    const Responses *paths;     // loop delay included
    const float *weights;       // of each microphone's squared error, 0 to 1; nullptr for all 1
    double band_low, band_high; // Hz; 0 where none was given
    History *history;
} Plant;

// One slip of the loop delay is looked for up to this many frames either way,
static inline int plant_reach(const Plant *plant) { return 2 * MAX(plant->period, 256); }
// and all of them together may come to this many.
static inline int plant_most_slip(const Plant *plant) { return 4 * plant_reach(plant); }

// Frames until the room has all but forgotten what the loudspeakers played.
static inline int plant_tail(const Plant *plant) {
    return MIN(plant->paths->length, plant->period + plant->rate / 8);
}

// A filter is float [loudspeaker][reference][taps], in time order.
static inline size_t plant_filter_size(const Plant *plant) {
    return (size_t)plant->speakers * plant->refs * plant->taps;
}

// Delays a filter, or advances it by a negative delay.
static inline void plant_shift_filter(const Plant *plant, float *filter, int delay) {
    Responses view = {plant->rate, plant->speakers, plant->refs, plant->taps, filter};
    responses_reframe(&view, delay, plant->taps, &(Error){}); // in place, so it cannot fail
}
