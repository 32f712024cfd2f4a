// A stretch of time and of voices to be played, for C and for CUDA.
#pragma once

#include "clients/fmgen/synth/recurrence.h"

constexpr int MAX_SPAN = 2048;

typedef struct {
    int first, end;
} Range;

// A mix is [output][stride], and its samples count from the start of the span's first cell.
typedef struct {
    int64_t start; // of that cell, on the voices' clock
    int from, to;  // the samples wanted
    int stride;
    Range slots[KINDS]; // each holds every voice of its kind, and perhaps others
    bool fresh;         // the recurrences begin here
    bool two;           // accumulators

    const Voice *voices;
    const float *tables;
    Recurrence *states; // [slot]
} Span;

// Keeps its length.
SHARED void span_move(Span *span, int64_t first) {
    int frames = span->to - span->from;
    span->from = (int)(first & (CELL - 1));
    span->to = span->from + frames;
    span->start = first - span->from;
}

SHARED Recurrence span_state(const Span *span, int slot) {
    const Voice *voice = &span->voices[slot];
    return recurrence_for(span->fresh ? recurrence_at(voice, voice->home, 0) : span->states[slot],
                          span->two);
}
