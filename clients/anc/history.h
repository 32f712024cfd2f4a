// The recent past of every reference, microphone and loudspeaker: written by the audio thread, and
// read by the threads that analyse it.
#pragma once

#include "common/base/arena.h"

#include <stdatomic.h>

typedef enum { READER_SUPERVISOR, READER_SOLVER, READERS } HistoryReader;

// Channels are numbered references first, then microphones, then loudspeakers. A position counts
// the frames written.
typedef struct {
    int inputs, channels, period, blocks;
    float *samples;  // [block][channel][period]
    int64_t written; // the audio thread's
    bool begun;      // likewise: the next block's inputs are in
    _Atomic int64_t pinned[READERS];
} History;

void history_init(History *, Arena *, int inputs, int outputs, int period, int frames);

// False, with the block left out, while a reader still needs the place that it would take.
bool history_write(History *, const float *const *in, float *const *out) REALTIME;

// Optional, before that: does the part that needs no outputs.
void history_begin(History *, const float *const *in) REALTIME;

// The audio thread keeps everything from a position on for a reader, which then lets it go.
void history_pin(History *, HistoryReader, int64_t from) REALTIME;
void history_release(History *, HistoryReader);

// The first position that the next write leaves in place.
static inline int64_t history_oldest(const History *history) {
    return history->written - (int64_t)(history->blocks - 1) * history->period;
}

// Before position 0 there is silence.
void history_read(const History *, int channel, int64_t from, int count, float *to);
