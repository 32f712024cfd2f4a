// The solver's least-squares problem, at the low rate: the windows of data and the path model.
#pragma once

#include "clients/anc/algebra/algebra.h"
#include "clients/anc/solver/decimator.h"
#include "clients/anc/solver/solver.h"
#include "common/dsp/butterworth.h"

constexpr int MOVES = 16; // that the descent remembers

typedef struct {
    const Plant *plant;
    Algebra *algebra;
    Arena arena;
    int factor;            // the plant's rate over the low one
    Decimator *decimators; // one for each thread
    int filters, taps;     // loudspeakers times references, and the length of each
    int size;              // of the windows and their transforms
    int usable;            // the newest samples, which circular convolution gets right

    Rows paths;                      // spectra [loudspeaker][microphone], weighted
    Rows references, outputs, noise; // windows, newest sample last
    Rows weights;                    // one row: how much each sample of the noise counts
    Signals refs;                    // holds the spectra of `references`
    Signals pairs, speakers, mics;   // scratch
    Rows shared;                     // scratch that the host can touch, a window per channel
    Rows shared_weights;

    Butterworth *dc_blockers; // one per channel
    int64_t position;         // of the next sample
    int lag;
    int fresh;             // samples that the last advance brought
    double total, counted; // the sum of the weights, and how many are not 0
} Problem;

// The shapes alone, which problem_allocate then gives memory and fills with the paths.
Problem problem_shape(const Plant *);
bool problem_allocate(Problem *, Error *);
void problem_free(Problem *);

// Reads the history. Leaves the fresh samples of the microphones in `shared`, from row `refs` on.
void problem_advance(Problem *, const SolverTask *);

// A filter of the plant's length from the problem's own in shared rows, and back.
void problem_expand_filter(Problem *, Rows low, float *full);
void problem_reduce_filter(Problem *, const float *full, Rows low);

// Puts what the microphones would hear of a filter in mics.time.
void problem_hear(Problem *, Rows filter);
// The adjoint: puts the gradient of half the weighted squared residual in pairs.time.
void problem_blame(Problem *, Rows residual);

// The control band in Hz, with the solver's own edges where none were given.
static inline double problem_band_low(const Plant *plant) {
    return plant->band_low > 0 ? plant->band_low
                               : MIN(20, plant->band_high > 0 ? plant->band_high / 2 : 20);
}

static inline double problem_band_high(const Plant *plant) {
    return plant->band_high > 0 ? plant->band_high : MAX(4000, 2 * plant->band_low);
}
