// Rows of signals and matrices of spectra, on the CPU or in a background queue of the GPU.
//
// One thread uses an Algebra at a time. Operations run in order and may return before they are
// done. An error sticks and turns the rest into no-ops, so check with algebra_finish.
#pragma once

#include "clients/anc/algebra/operations.h"
#include "common/base/pool.h"
#include "common/client.h"

typedef struct Algebra Algebra;

// Rows with room for their spectra. Neither transform scales, and the inverse spoils the spectra.
typedef struct {
    int rows, size, bins;
    Rows time, spectra; // the spectra are padded with zeros to whole vectors
    void *forward, *inverse;
} Signals;

// A back end's struct begins with this one.
struct Algebra {
    // Zeroed. The host may touch `shared` memory, between algebra_finish and the next operation.
    float *(*allocate)(Algebra *, size_t floats, bool shared);
    void (*plan)(Algebra *, Signals *);
    void (*transform)(Algebra *, const Signals *, bool inverse);
    void (*blend)(Algebra *, const Blend *, int count);
    void (*dot)(Algebra *, const Dot *);
    void (*product)(Algebra *, const Product *);
    void (*sweep)(Algebra *, const Sweep *);
    bool (*finish)(Algebra *, Error *);
    void (*destroy)(Algebra *);
    float *sums; // shared, one for each of the most rows in a dot product
    Pool *pool;  // the CPU's threads, which the caller may use between operations
};

Algebra *algebra_create_cpu();
Algebra *algebra_create_gpu(Gpu *, Error *);

// On the GPU unless that is nullptr. No dot product has more than `most_rows`.
Algebra *algebra_create(Gpu *, int threads, int most_rows, Error *);
void algebra_destroy(Algebra *); // frees all that it gave out; accepts nullptr
bool algebra_finish(Algebra *, Error *);
void algebra_wait(Algebra *); // the same, leaving any error for later

Rows algebra_rows(Algebra *, int rows, size_t count);
Rows algebra_shared_rows(Algebra *, int rows, size_t count);
Signals algebra_signals(Algebra *, int rows, int size);

void algebra_forward(Algebra *, const Signals *);
void algebra_inverse(Algebra *, const Signals *);
void algebra_blend(Algebra *, Blend);
// Several of one shape, in order. One may read what another writes only in the same place.
void algebra_blend_each(Algebra *, const Blend *, int count);
void algebra_copy(Algebra *, Rows to, Rows from, int rows, int count);
void algebra_zero(Algebra *, Rows, int rows, int count);
void algebra_product(Algebra *, Product);
// Waits, and gives the total over the rows; `sums` then holds each row's.
double algebra_dot(Algebra *, Rows x, Rows y, int rows, int count, const float *gain);

// Moves `count` fresh samples into the end of a window, and leaves a copy in the signals' `time`.
void algebra_slide(Algebra *, Rows window, const Signals *, Rows fresh, int count);

// A path model is the spectra [loudspeaker][microphone]. These carry spectra through it, from the
// loudspeakers to the microphones or back, with the scale that an inverse transform needs.
void algebra_propagate(Algebra *, Rows paths, const Signals *speakers, const Signals *mics);
void algebra_backpropagate(Algebra *, Rows paths, const Signals *speakers, const Signals *mics);

static inline float *rows_at(Rows rows, size_t row) { return rows.at + row * rows.stride; }

// The same rows, from a later row and sample on.
static inline Rows rows_from(Rows rows, size_t row, size_t sample) {
    return (Rows){rows_at(rows, row) + sample, rows.stride};
}
