// A mixer plays the steady voices of one bank, on the CPU or on the GPU.
#pragma once

#include "clients/fmgen/synth/span.h"
#include "common/base/pool.h"
#include "common/client.h"

// Where mixers run. It outlives them.
typedef struct {
    int period, threads;
    Pool *pool;
    Gpu *gpu; // or nullptr
} Machine;

// The bank's own memory, which outlives the mixer.
typedef struct {
    Voice *voices;
    float *tables;
    int slots, outputs, table_size, tables_used;
    bool recurrences, two; // it has some; they have two accumulators
    const Range *usual;    // [kind]: the slots that most spans will play
} Score;

typedef struct Mixer Mixer;
struct Mixer {
    int longest, stride; // frames in a span, and floats per output of the mix
    float *mix;
    Recurrence *states; // [slot], in host memory; nullptr without recurrences

    // Until this is BLOCK_DONE, an earlier span is still being played: leave everything alone.
    BlockStatus (*wait)(Mixer *, int64_t deadline) REALTIME;
    // Takes note that a voice has changed.
    void (*update)(Mixer *, int slot) REALTIME;
    // Fills the mix. The caller sets the span's time, slots and `fresh`.
    BlockStatus (*play)(Mixer *, const Span *, int64_t deadline) REALTIME;
    void (*destroy)(Mixer *);
};

Mixer *cpu_mixer_create(const Machine *, const Score *, Error *);
Mixer *gpu_mixer_create(const Machine *, const Score *, Error *);

static inline void span_bind(Span *span, const Mixer *mixer, const Score *score) {
    span->stride = mixer->stride;
    span->two = score->two;
    span->voices = score->voices;
    span->tables = score->tables;
    span->states = mixer->states;
}

static inline void mixer_measure(Mixer *mixer, const Machine *machine) {
    mixer->longest = MIN(machine->period, MAX_SPAN);
    mixer->stride = ROUND_UP(mixer->longest, CELL) + CELL + ROW;
}
