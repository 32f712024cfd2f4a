// The convolver's mathematics, for both back ends: overlap-save with partitions of one length.
//
// Spectra are cut into chunks of bins. A term is one chunk: its real parts, then its imaginary
// parts. A cell is one chunk of one receiver.
//
// Reading the filters is what limits speed. Partitions from T - 1 on meet only input that is there
// T - 1 blocks early, so one pass over them serves T blocks. They are grouped into levels with
// spans T of 1, 2, 4 and 8, and cells take turns at each level, which keeps the load even.
#pragma once

#include "common/dsp/lanes.h"

#include <stddef.h>

constexpr int AHEAD = 8;
constexpr int GPU_WIDTH = 16;
constexpr int MAX_SLICES = 16;

// The bins of a term, and how many blocks' sums fit the registers.
#ifdef __CUDACC__
constexpr int WIDTH = GPU_WIDTH; // a thread takes one bin
constexpr int PASS = AHEAD;
#else
constexpr int WIDTH = LANES;
constexpr int PASS = LANES == 16 ? AHEAD : AHEAD / 2;
#endif

constexpr int PREFETCH_FLOATS = 512;

typedef struct {
    int slot;   // of this block's spectrum in the history
    int turn;   // the block's number, modulo AHEAD
    int spoilt; // `ahead` is out of date, so every level is due
} Moment;

typedef struct {
    int senders, receivers, partitions, chunks, width;
    int bins;       // padded to whole chunks and cache lines
    float *filters; // [level][turn][cell of that turn][sender][partition] terms: the order of use
    float *history; // [chunk][sender][slot] terms; a ring stored twice over, so that no read wraps
    float *ahead;   // [cell][AHEAD] terms
    float *sent;    // [sender][bin], (re, im) pairs; on the GPU only
    float *heard;   // [receiver][bin], likewise
} Mix;

typedef struct {
    Mix to, from;
    int to_slot, from_slot;
} Handover;

SHARED int cell_count(const Mix *mix) { return mix->chunks * mix->receivers; }

SHARED int level_partitions(const Mix *mix, int span) {
    int left = mix->partitions - (span - 1);
    return left < span || span == AHEAD ? (left > 0 ? left : 0) : span;
}

// Offsets and sizes are in floats.

// Of all cells' filters for one partition.
SHARED size_t partition_floats(const Mix *mix) {
    return (size_t)((cell_count(mix) + AHEAD - 1) & -AHEAD) * mix->senders * 2 * mix->width;
}

SHARED float *level_terms(const Mix *mix, int span, int cell) {
    int per_turn = ((cell_count(mix) + AHEAD - 1) & -AHEAD) / span;
    size_t place = (size_t)(cell % span) * per_turn + cell / span;
    return mix->filters + (span - 1) * partition_floats(mix) +
           place * mix->senders * level_partitions(mix, span) * 2 * mix->width;
}

SHARED float *filter_term(const Mix *mix, int sender, int receiver, int chunk, int partition) {
    int span = AHEAD;
    while (span - 1 > partition)
        span /= 2;
    return level_terms(mix, span, chunk * mix->receivers + receiver) +
           ((size_t)sender * level_partitions(mix, span) + partition - (span - 1)) * 2 * mix->width;
}

// The odd length spreads the senders over the cache's sets.
SHARED size_t row_floats(const Mix *mix) {
    return (size_t)(2 * mix->partitions + 1) * 2 * mix->width;
}

SHARED float *history_row(const Mix *mix, int chunk, int sender) {
    return mix->history + ((size_t)chunk * mix->senders + sender) * row_floats(mix);
}

// In `sent` or `heard`.
SHARED size_t spectrum_offset(const Mix *mix, int channel, int chunk) {
    return 2 * ((size_t)channel * mix->bins + (size_t)chunk * mix->width);
}

SHARED ComplexLanes term_load(const float *terms, int index) {
    const float *at = terms + (ptrdiff_t)index * 2 * WIDTH;
    ComplexLanes term = {*(const Lanes *)at, *(const Lanes *)(at + WIDTH)};
    return term;
}

SHARED void term_store(float *terms, int index, ComplexLanes term) {
    float *at = terms + (ptrdiff_t)index * 2 * WIDTH;
    *(Lanes *)at = term.re;
    *(Lanes *)(at + WIDTH) = term.im;
}

SHARED void term_add(ComplexLanes *sum, ComplexLanes term) {
    sum->re += term.re;
    sum->im += term.im;
}

SHARED void history_store(const Mix *mix, float *row, int slot, ComplexLanes term) {
    term_store(row, slot, term);
    term_store(row, slot + mix->partitions, term);
}

// For the GPU. `lane` is the bin within the chunk.
SHARED void history_hand_over(const Handover *job, int chunk, int sender, int lane) {
    const float *from = history_row(&job->from, chunk, sender) + lane;
    ComplexLanes zero = {lanes_all(0), lanes_all(0)};
    for (int age = 0, kept = job->from.partitions; age < job->to.partitions; age++)
        history_store(&job->to, history_row(&job->to, chunk, sender) + lane,
                      job->to_slot - age + (age > job->to_slot ? job->to.partitions : 0),
                      age < kept ? term_load(from, job->from_slot + kept - age) : zero);
}

// One thread's part of a cell: every `stride`th sender from `first`.
typedef struct {
    Moment moment;
    int cell, chunk, lane, first, stride;
} Slice;

// The imaginary parts' products go to `other`, which may be `sum`.
SHARED void product_add(ComplexLanes *sum, ComplexLanes *other, ComplexLanes h, ComplexLanes x) {
    sum->re += h.re * x.re;
    sum->im += h.re * x.im;
    other->re -= h.im * x.im;
    other->im += h.im * x.re;
}

// On the CPU, also asks for the term `ahead` floats further on.
SHARED ComplexLanes filter_load(const float *filter, int partition, [[maybe_unused]] size_t ahead) {
#ifndef __CUDACC__
    for (int line = 0; line < 2 * WIDTH; line += 16)
        __builtin_prefetch(filter + partition * 2 * WIDTH + line + ahead);
#endif
    return term_load(filter, partition);
}

// Adds one sender's partitions to the sums of `blocks` blocks. `input` is what the first partition
// meets in the first of them.
SHARED void sender_add(const float *filter, size_t ahead, const float *input, int partitions,
                       int blocks, ComplexLanes *sums, ComplexLanes *others) {
    int p = 0;
#ifndef __CUDACC__
    // Two partitions meet nearly the same input, so a pair needs half the loads.
    for (; blocks > 2 && p + 1 < partitions; p += 2) {
        ComplexLanes h[] = {filter_load(filter, p, ahead), filter_load(filter, p + 1, ahead)};
        UNROLLED
        for (int t = -1; t < blocks; t++) {
            ComplexLanes x = term_load(input, t - p);
            if (t >= 0)
                product_add(&sums[t], &sums[t], h[0], x);
            if (t + 1 < blocks)
                product_add(&sums[t + 1], &sums[t + 1], h[1], x);
        }
    }
#elif defined(__CUDA_ARCH__)
#pragma unroll 4
#endif
    for (; p < partitions; p++) {
        ComplexLanes h = filter_load(filter, p, ahead);
        UNROLLED
        for (int t = 0; t < blocks; t++)
            product_add(&sums[t], &others[t], h, term_load(input, t - p));
    }
}

// Adds a level to `totals`, for the blocks until its next turn.
SHARED void level_add(const Mix *mix, Slice slice, int span, int partitions,
                      ComplexLanes totals[AHEAD]) {
    int blocks = span < PASS ? span : PASS, wanted = span - (slice.moment.turn + slice.cell) % span;
    const float *filters = level_terms(mix, span, slice.cell) + slice.lane;
    UNROLLED
    for (int start = 0; start < span; start += blocks) {
        const float *inputs =
            history_row(mix, slice.chunk, 0) + slice.lane +
            (ptrdiff_t)(slice.moment.slot + mix->partitions - (span - 1) + start) * 2 * WIDTH;
        // With few blocks, further sums keep the additions from waiting for one another.
        ComplexLanes zero = {lanes_all(0), lanes_all(0)}, sums[PASS], others[2] = {zero, zero};
        UNROLLED
        for (int t = 0; t < PASS; t++)
            sums[t] = zero;
        // A second pass finds its filters in the cache, and meanwhile fetches the next cell's.
        size_t ahead =
            start ? (size_t)mix->senders * partitions * 2 * WIDTH : (size_t)PREFETCH_FLOATS;
        for (int s = slice.first; s < mix->senders; s += slice.stride)
            sender_add(filters + (size_t)s * partitions * 2 * WIDTH, ahead,
                       inputs + s * row_floats(mix), partitions, blocks, sums,
                       blocks <= 2 ? others : sums);
        UNROLLED
        for (int t = 0; t < blocks; t++) {
            if (blocks <= 2)
                term_add(&sums[t], others[t % 2]);
            if (start + t < wanted)
                term_add(&totals[start + t], sums[t]);
        }
    }
}

// The blocks, from this one on, that the cell's due levels reach.
SHARED int cell_reach(Slice slice) {
    int phase = (slice.moment.turn + slice.cell) % AHEAD;
    return phase == 0 || slice.moment.spoilt ? AHEAD - phase : phase & -phase;
}

SHARED void levels_add(const Mix *mix, Slice slice, ComplexLanes totals[AHEAD]) {
    ComplexLanes zero = {lanes_all(0), lanes_all(0)};
    UNROLLED
    for (int t = 0; t < AHEAD; t++)
        totals[t] = zero;
    UNROLLED
    for (int level = 0; 1 << level <= AHEAD; level++) {
        int span = 1 << level, partitions = level_partitions(mix, span);
        if (!partitions || (!slice.moment.spoilt && (slice.moment.turn + slice.cell) % span))
            continue;
        if (span == 1 || (span < AHEAD && partitions == span)) // a count that the compiler knows
            level_add(mix, slice, span, span, totals);
        else
            level_add(mix, slice, span, partitions, totals);
    }
}

// Adds the totals to those that earlier blocks left, and returns this block's.
SHARED ComplexLanes cell_finish(const Mix *mix, Slice slice, ComplexLanes totals[AHEAD]) {
    int phase = (slice.moment.turn + slice.cell) % AHEAD, reach = cell_reach(slice);
    float *ahead = mix->ahead + ((size_t)slice.cell * AHEAD + phase) * 2 * WIDTH + slice.lane;
    UNROLLED
    for (int t = 0; t < AHEAD; t++) {
        if (t < reach && phase > 0 && !slice.moment.spoilt)
            term_add(&totals[t], term_load(ahead, t));
        if (t < reach && t > 0)
            term_store(ahead, t, totals[t]);
    }
    return totals[0];
}
