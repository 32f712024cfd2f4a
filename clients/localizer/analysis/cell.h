// The mathematics of one cell, which is one FFT bin over a stretch of time, for the CPU and CUDA.
//
// Spectra are whitened first, so that diffuse sound has the covariance I. A cell then comes down
// to a form Q: a' Q a averages 1 over the unit responses a of all directions, and dips towards
// those that sound came from. Its reciprocal is the cell's MVDR or MUSIC map.
#pragma once

#include "clients/localizer/array/matrix.h"

// A set of cells is rows of `stride` floats, one per bin: these rows, and then the packed form.
enum {
    CELL_ENERGY, // of the newest blocks
    CELL_RISE,   // how much of it was an onset, summed over the blocks
    CELL_DIP,    // the form's least value on the grid; before the search, a bound below that
    CELL_VOTE,   // where on the grid that is
    CELL_FORM,
};

// Each step gives two sets: the newest part of the frame, weighted to its onsets, and all of it.
enum { SET_ONSET, SET_FRAME, SET_COUNT };

constexpr float LEAST_RISE = 0.25F;    // steady noise rises this much by chance
constexpr float SHALLOWEST_DIP = 0.4F; // a cell that dips no lower than this says nothing

typedef struct {
    int channels, stride;
    int first, last;         // the band, in bins
    int used;                // bins that are analysed, from 0 and in whole lanes
    int block, step, blocks; // samples in an FFT and between two, and how many in one part
    int parts, slot;         // in a frame, and which of them is the newest
    int start, ring_size;    // where in the ring the first block starts
    bool ideal;              // the array's responses are real, and the same in every bin
    bool music;
    float loading, frame_loading; // of the onsets' covariances, and of the whole frame's
    float decay;
    const float *ring;     // [channel][ring_size]
    const float *window;   // [block]
    const float *whitener; // [packed][stride]
    const float *mean;     // [packed][stride]: of a a' over the grid
    float *spectra;        // [block][channel][re, im][stride]
    float *recent;         // [held, of the last block][stride]: energies
    float *history;        // [part][packed][stride]: covariances
    float *cells;          // [set][row][stride]
} Observation;

// A form's value is positive, so as an integer it sorts the same way. Its lowest bits can then
// carry the grid point, and one minimum finds both.
constexpr int VOTE_BITS = 0xfff;

// The coarse search: the unit response of each direction.
typedef struct {
    int points, bin_stride; // the latter is 0 for an ideal array, whose responses are real
    const float *responses; // [bin of the band][channel][re, im][points]
} GridTable;

SHARED float *cells_of(const Observation *o, int set) {
    return o->cells + set * (CELL_FORM + o->channels * o->channels) * o->stride;
}

SHARED void snapshot_load(int size, const Observation *o, const Lanes *whitener, int block, int bin,
                          ComplexLanes *x) {
    vector_load(size, o->spectra + block * 2 * size * o->stride + bin, o->stride, x);
    triangle_apply(size, whitener, x);
}

// Replaces a covariance, scaled to a mean eigenvalue of 1, by its loaded inverse. Returns that
// mean.
SHARED Lanes covariance_invert(int size, Lanes *h, float loading, Lanes *largest) {
    Lanes level = matrix_trace(size, h) * (1.F / (float)size) + 1e-30F;
    matrix_scale(size, h, 1.F / level, loading);
    *largest = lanes_sqrt(matrix_dot(size, h, h)); // no eigenvalue exceeds it
    matrix_invert(size, h);
    return level;
}

// Scales `h` to a form and stores it. Returns its mean before the scaling.
SHARED Lanes form_store(int size, const Observation *o, int bin, Lanes *h, float *cells) {
    Lanes mean[MAX_CHANNELS * MAX_CHANNELS];
    rows_load(size * size, o->mean + bin, o->stride, mean);
    Lanes average = matrix_dot(size, h, mean) + 1e-20F;
    form_from_matrix(size, h, 1.F / average);
    rows_store(size * size, h, cells + CELL_FORM * o->stride + bin, o->stride);
    return average;
}

// From a covariance to the form of the MVDR map. Returns what turns its reciprocal into power.
SHARED Lanes cell_finish(int size, const Observation *o, int bin, Lanes *h, float loading,
                         float *cells) {
    Lanes largest, level = covariance_invert(size, h, loading, &largest);
    Lanes average = form_store(size, o, bin, h, cells);
    LANES_AT(cells + CELL_DIP * o->stride + bin) = 1.F / (average * largest);
    return level / average;
}

// From a covariance to the form of the MUSIC map: the projector on the eigenvectors that noise
// alone could explain. t / (R + t) has eigenvalues above 1/2 just where R has them below t, and
// the step 3 P^2 - 2 P^3 drives those to 1 and the others to 0.
SHARED void cell_finish_music(int size, const Observation *o, int bin, Lanes *h, float *cells) {
    float spread = 1 + sqrtf((float)size * 2 / (float)(o->parts * o->blocks));
    float threshold = fminf(spread * spread, 0.75F * (float)size);
    Lanes largest, square[MAX_CHANNELS * MAX_CHANNELS], rest[MAX_CHANNELS * MAX_CHANNELS];
    covariance_invert(size, h, threshold, &largest);
    matrix_scale(size, h, lanes_all(threshold), 0);
    for (int round = 0; round < 8; round++) {
        matrix_multiply(size, h, h, square);
        for (int i = 0; i < size * size; i++)
            rest[i] = h[i];
        matrix_scale(size, rest, lanes_all(-2), 3);
        matrix_multiply(size, square, rest, h);
    }
    matrix_scale(size, h, lanes_all(1), o->loading);
    form_store(size, o, bin, h, cells);
    LANES_AT(cells + CELL_DIP * o->stride + bin) = lanes_all(0);
}

// Sums the part's blocks plainly, and weighted by the share of their energy that rises above a
// decaying hold of the blocks before: that share has not yet been joined by its echoes.
SHARED void part_gather(int size, const Observation *o, int bin, Lanes *plain, Lanes *onset) {
    Lanes whitener[MAX_CHANNELS * MAX_CHANNELS], rises = lanes_all(0);
    rows_load(size * size, o->whitener + bin, o->stride, whitener);
    Lanes held = LANES_AT(o->recent + bin), before = LANES_AT(o->recent + o->stride + bin);
    rows_clear(size * size, plain);
    rows_clear(size * size, onset);
    for (int block = 0; block < o->blocks; block++) {
        ComplexLanes x[MAX_CHANNELS];
        snapshot_load(size, o, whitener, block, bin, x);
        Lanes energy = vector_energy(size, x) + 1e-30F;
        held = lanes_max(held * o->decay, before);
        before = energy;
        Lanes rise = lanes_max(1.F - held / energy, lanes_all(0));
        rises += rise * rise;
        matrix_add_outer(size, plain, x, lanes_all(1));
        matrix_add_outer(size, onset, x, (rise * rise + 1e-4F) / energy);
    }
    LANES_AT(o->recent + bin) = held, LANES_AT(o->recent + o->stride + bin) = before;
    LANES_AT(o->cells + CELL_RISE * o->stride + bin) = rises;
}

// Both sets' cells of one bin, for `onset` and `music`.
SHARED void cells_observe(int size, const Observation *o, int bin) {
    Lanes plain[MAX_CHANNELS * MAX_CHANNELS], onset[MAX_CHANNELS * MAX_CHANNELS];
    int matrix = size * size * o->stride;
    float *frame = cells_of(o, SET_FRAME);
    part_gather(size, o, bin, plain, onset);
    LANES_AT(frame + CELL_ENERGY * o->stride + bin) = matrix_trace(size, plain);
    rows_store(size * size, plain, o->history + o->slot * matrix + bin, o->stride);
    rows_clear(size * size, plain);
    for (int part = 0; part < o->parts; part++)
        for (int i = 0; i < size * size; i++)
            plain[i] += LANES_AT(o->history + part * matrix + i * o->stride + bin);
    if (o->music) // which takes no onsets, and has the frame's MVDR form in their place
        for (int i = 0; i < size * size; i++)
            onset[i] = plain[i];
    cell_finish(size, o, bin, onset, o->loading, cells_of(o, SET_ONSET));
    if (o->music)
        cell_finish_music(size, o, bin, plain, frame);
    else
        cell_finish(size, o, bin, plain, o->frame_loading, frame);
}

// The plain covariance of every `step`th block from `block` on, for `mvdr`.
SHARED void frame_gather(int size, const Observation *o, int bin, int block, int step, Lanes *sum) {
    Lanes whitener[MAX_CHANNELS * MAX_CHANNELS];
    rows_load(size * size, o->whitener + bin, o->stride, whitener);
    rows_clear(size * size, sum);
    for (; block < o->blocks; block += step) {
        ComplexLanes x[MAX_CHANNELS];
        snapshot_load(size, o, whitener, block, bin, x);
        matrix_add_outer(size, sum, x, lanes_all(1));
    }
}

SHARED Lanes frame_finish(int size, const Observation *o, int bin, Lanes *sum) {
    float *frame = cells_of(o, SET_FRAME);
    LANES_AT(frame + CELL_ENERGY * o->stride + bin) = matrix_trace(size, sum);
    return cell_finish(size, o, bin, sum, o->frame_loading, frame);
}

// One bin's form, in every lane.
SHARED void form_spread(int size, const float *cells, int stride, int bin, Lanes *form) {
    for (int i = 0; i < size * size; i++)
        form[i] = lanes_all(cells[(CELL_FORM + i) * stride + bin]);
}

// Its value for the responses in rows of a table.
SHARED Lanes form_at(int size, const Lanes *form, const float *rows, int stride, bool real) {
    if (real)
        return form_value_real(size, form, rows, stride);
    ComplexLanes a[MAX_CHANNELS];
    vector_load(size, rows, stride, a);
    return form_value(size, form, a);
}

SHARED bool cell_is_worth_a_search(const Observation *o, int set, int bin) {
    const float *cell = cells_of(o, set) + bin;
    return cell[CELL_DIP * o->stride] < SHALLOWEST_DIP &&
           (set == SET_FRAME || (!o->music && cell[CELL_RISE * o->stride] > LEAST_RISE));
}
