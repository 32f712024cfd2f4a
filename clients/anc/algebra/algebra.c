// What is the same on both back ends: shapes, and operations made of other operations.
#include "clients/anc/algebra/algebra.h"

Algebra *algebra_create(Gpu *gpu, int threads, int most_rows, Error *error) {
    Pool *pool = pool_create(threads, error);
    Algebra *algebra = !pool ? nullptr
                       : gpu ? algebra_create_gpu(gpu, error)
                             : algebra_create_cpu();
    if (!algebra) {
        pool_destroy(pool);
        return nullptr;
    }
    algebra->pool = pool;
    algebra->sums = algebra->allocate(algebra, most_rows, true);
    return algebra;
}

void algebra_destroy(Algebra *algebra) {
    if (!algebra)
        return;
    pool_destroy(algebra->pool);
    algebra->destroy(algebra);
}

bool algebra_finish(Algebra *algebra, Error *error) { return algebra->finish(algebra, error); }

void algebra_wait(Algebra *algebra) { algebra->finish(algebra, &(Error){}); }

static Rows rows_allocate(Algebra *algebra, int rows, size_t count, bool shared) {
    size_t stride = ROUND_UP(count, MAX_LANES);
    return (Rows){algebra->allocate(algebra, rows * stride, shared), stride};
}

Rows algebra_rows(Algebra *algebra, int rows, size_t count) {
    return rows_allocate(algebra, rows, count, false);
}

Rows algebra_shared_rows(Algebra *algebra, int rows, size_t count) {
    return rows_allocate(algebra, rows, count, true);
}

Signals algebra_signals(Algebra *algebra, int rows, int size) {
    Signals signals = {.rows = rows, .size = size, .bins = size / 2 + 1};
    signals.time = algebra_rows(algebra, rows, size);
    signals.spectra = algebra_rows(algebra, rows, size + 2);
    algebra->plan(algebra, &signals);
    return signals;
}

void algebra_forward(Algebra *algebra, const Signals *signals) {
    algebra->transform(algebra, signals, false);
}

void algebra_inverse(Algebra *algebra, const Signals *signals) {
    algebra->transform(algebra, signals, true);
}

void algebra_blend_each(Algebra *algebra, const Blend *blends, int count) {
    if (count > 0 && blends->rows > 0 && blends->count > 0)
        algebra->blend(algebra, blends, count);
}

void algebra_blend(Algebra *algebra, Blend blend) { algebra_blend_each(algebra, &blend, 1); }

void algebra_copy(Algebra *algebra, Rows to, Rows from, int rows, int count) {
    algebra_blend(algebra, (Blend){to, rows, count, 1, from});
}

void algebra_zero(Algebra *algebra, Rows to, int rows, int count) {
    algebra_blend(algebra, (Blend){to, rows, count});
}

void algebra_product(Algebra *algebra, Product product) { algebra->product(algebra, &product); }

double algebra_dot(Algebra *algebra, Rows x, Rows y, int rows, int count, const float *gain) {
    if (!rows)
        return 0;
    algebra->dot(algebra, &(Dot){rows, count, x, y, gain, algebra->sums});
    algebra_wait(algebra);
    double total = 0;
    for (int row = 0; row < rows; row++)
        total += algebra->sums[row];
    return total;
}

void algebra_slide(Algebra *algebra, Rows window, const Signals *signals, Rows fresh, int count) {
    int rows = signals->rows, kept = signals->size - count;
    algebra_copy(algebra, signals->time, rows_from(window, 0, count), rows, kept);
    algebra_copy(algebra, rows_from(signals->time, 0, kept), fresh, rows, count);
    algebra_copy(algebra, window, signals->time, rows, signals->size);
}

static void algebra_carry(Algebra *algebra, Factor paths, const Signals *from, const Signals *to,
                          bool conjugate) {
    algebra_product(algebra, (Product){.out = {to->spectra.at, .row = to->spectra.stride},
                                       .a = paths,
                                       .b = {from->spectra.at, .term = from->spectra.stride},
                                       .rows = to->rows,
                                       .columns = 1,
                                       .terms = from->rows,
                                       .bins = to->bins,
                                       .conjugate = conjugate,
                                       .scale = 1.0f / to->size});
}

void algebra_propagate(Algebra *algebra, Rows paths, const Signals *speakers, const Signals *mics) {
    Factor matrix = {paths.at, .row = paths.stride, .term = mics->rows * paths.stride};
    algebra_carry(algebra, matrix, speakers, mics, false);
}

void algebra_backpropagate(Algebra *algebra, Rows paths, const Signals *speakers,
                           const Signals *mics) {
    Factor matrix = {paths.at, .row = mics->rows * paths.stride, .term = paths.stride};
    algebra_carry(algebra, matrix, mics, speakers, true);
}
