// Solves the block-Toeplitz normal equations by conjugate gradients, with products through the FFT.
#include "common/acoustics/wiener.h"

#include "common/base/arena.h"
#include "common/dsp/fft.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int MOST_ITERATIONS = 200;
constexpr double TOLERANCE = 1e-8;   // of the first step's squared size
constexpr double FLOAT_RIDGE = 1e-6; // of the strongest frequency's power

// One size of transform, with its scratch.
typedef struct {
    Fft *fft;
    int size, bins, stride;
    float *samples;
    Complex *sum;
} Grid;

static Grid grid_make(Arena *arena, int least) {
    int size = fft_good_size(least), bins = size / 2 + 1;
    return (Grid){fft_create(size),
                  size,
                  bins,
                  ROUND_UP(bins, 8),
                  ARENA_NEW(arena, float, size),
                  ARENA_NEW(arena, Complex, bins)};
}

static Complex *grid_row(const Grid *grid, Complex *rows, size_t row) {
    return rows + row * grid->stride;
}

// Pads with zeros. `samples` may be the grid's own.
static void grid_forward(const Grid *grid, const float *samples, int count, Complex *bins) {
    memmove(grid->samples, samples, sizeof(float) * count);
    memset(grid->samples + count, 0, sizeof(float) * (grid->size - count));
    fft_forward(grid->fft, grid->samples, bins);
}

// Adds a b, or conj(a) b for a sign of -1.
static void grid_add_product(const Grid *grid, const Complex *a, const Complex *b, float sign) {
    for (int i = 0; i < grid->bins; i++) {
        grid->sum[i].re += a[i].re * b[i].re - sign * a[i].im * b[i].im;
        grid->sum[i].im += a[i].re * b[i].im + sign * a[i].im * b[i].re;
    }
}

// Transforms the sum back and clears it. Takes `count` samples round the circle from `first`.
static void grid_inverse(const Grid *grid, int first, int count, float *to) {
    fft_inverse(grid->fft, grid->sum, grid->samples);
    memset(grid->sum, 0, sizeof(Complex) * grid->bins);
    int at = (first + grid->size) % grid->size, head = MIN(count, grid->size - at);
    memcpy(to, grid->samples + at, sizeof(float) * head);
    memcpy(to + head, grid->samples, sizeof(float) * (count - head));
    for (int t = 0; t < count; t++)
        to[t] /= (float)grid->size;
}

typedef struct {
    Arena arena;
    WienerPlan plan;
    int inputs;
    Grid whole, lagged; // for the recording, and for twice the taps
    float *taper;
    Complex *recorded; // [input][whole bin], and one more row for a target
    Complex *system;   // [input][input][lagged bin]: the correlations
    Complex *shortcut; // [input][lagged bin]: roughly the inverse of each one's own
    Complex *spectra;  // [input][lagged bin]
    float *lags;       // [2 taps - 1]
    float *gradient, *newton, *direction, *curved; // [input][tap]
} Solver;

// The taper keeps the ends of the recording from passing for noise that cannot be predicted.
static void channel_transform(Solver *solver, const float *samples, int row) {
    for (int t = 0; t < solver->plan.frames; t++)
        solver->whole.samples[t] = solver->taper[t] * samples[t];
    grid_forward(&solver->whole, solver->whole.samples, (int)solver->plan.frames,
                 grid_row(&solver->whole, solver->recorded, row));
}

// The sum over t of a(t - lag) b(t), for `count` lags from `first`.
static void rows_correlate(Solver *solver, int a, int b, int first, int count, float *to) {
    const Grid *whole = &solver->whole;
    grid_add_product(whole, grid_row(whole, solver->recorded, a),
                     grid_row(whole, solver->recorded, b), -1);
    grid_inverse(whole, first, count, to);
}

static void lags_transform(Solver *solver, bool smooth, Complex *bins) {
    const Grid *grid = &solver->lagged;
    int taps = solver->plan.taps;
    memset(grid->samples, 0, sizeof(float) * grid->size);
    for (int lag = 1 - taps; lag < taps; lag++)
        grid->samples[(lag + grid->size) % grid->size] =
            solver->lags[lag + taps - 1] * (smooth ? 1 - fabsf((float)lag / taps) : 1);
    fft_forward(grid->fft, grid->samples, bins);
}

static void input_regularise(Solver *solver, Complex *own, Complex *shortcut) {
    lags_transform(solver, true, shortcut);
    double strongest = 1e-24;
    for (int i = 0; i < solver->lagged.bins; i++)
        strongest = fmax(strongest, shortcut[i].re);
    double ridge =
        solver->plan.ridge * solver->lags[solver->plan.taps - 1] + FLOAT_RIDGE * strongest;
    for (int i = 0; i < solver->lagged.bins; i++) {
        own[i].re += (float)ridge;
        shortcut[i] = (Complex){1 / (fmax(shortcut[i].re, 0) + ridge), 0};
    }
}

static void system_build(Solver *solver, const Audio *inputs) {
    const Grid *grid = &solver->lagged;
    int count = solver->inputs, taps = solver->plan.taps, frames = (int)solver->plan.frames;
    for (int t = 0; t < frames; t++)
        solver->taper[t] = (float)sin(M_PI / 2 * fmin(1, 4.0 * MIN(t, frames - t) / frames));
    for (int a = 0; a < count; a++) {
        channel_transform(solver, audio_channel(inputs, a), a);
        for (int b = 0; b <= a; b++) {
            Complex *below = grid_row(grid, solver->system, a * count + b);
            Complex *above = grid_row(grid, solver->system, b * count + a);
            rows_correlate(solver, a, b, 1 - taps, 2 * taps - 1, solver->lags);
            lags_transform(solver, false, below);
            for (int i = 0; i < grid->bins; i++)
                above[i] = (Complex){below[i].re, a == b ? 0 : -below[i].im};
        }
        input_regularise(solver, grid_row(grid, solver->system, a * count + a),
                         grid_row(grid, solver->shortcut, a));
    }
}

// Multiplies by the system, or by its rough inverse, and returns the dot product of both vectors.
static double vector_multiply(Solver *solver, bool inverse, const float *from, float *to) {
    const Grid *grid = &solver->lagged;
    int count = solver->inputs, taps = solver->plan.taps;
    for (int a = 0; a < count; a++)
        grid_forward(grid, from + a * taps, taps, grid_row(grid, solver->spectra, a));
    for (int a = 0; a < count; a++) {
        for (int b = inverse ? a : 0; b < (inverse ? a + 1 : count); b++)
            grid_add_product(grid,
                             inverse ? grid_row(grid, solver->shortcut, a)
                                     : grid_row(grid, solver->system, a * count + b),
                             grid_row(grid, solver->spectra, b), 1);
        grid_inverse(grid, 0, taps, to + a * taps);
    }
    double dot = 0;
    for (int i = 0; i < count * taps; i++)
        dot += (double)from[i] * to[i];
    return dot;
}

static void target_solve(Solver *solver, const float *samples, Responses *filters, int target) {
    int count = solver->inputs, taps = solver->plan.taps;
    channel_transform(solver, samples, count);
    for (int a = 0; a < count; a++)
        rows_correlate(solver, a, count, solver->plan.first_lag, taps, solver->gradient + a * taps);
    double first = 0, previous = INFINITY;
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        double slope = vector_multiply(solver, true, solver->gradient, solver->newton);
        first = iteration ? first : slope;
        if (!(slope > TOLERANCE * first))
            return;
        float carry = (float)(slope / previous);
        for (int i = 0; i < count * taps; i++)
            solver->direction[i] = solver->newton[i] + carry * solver->direction[i];
        double curvature = vector_multiply(solver, false, solver->direction, solver->curved);
        if (!(curvature > 0))
            return;
        float step = (float)(slope / curvature);
        for (int a = 0; a < count; a++)
            for (int t = 0; t < taps; t++) {
                responses_at(filters, a, target)[t] += step * solver->direction[a * taps + t];
                solver->gradient[a * taps + t] -= step * solver->curved[a * taps + t];
            }
        previous = slope;
    }
}

bool wiener_fit(const Audio *inputs, const Audio *targets, WienerPlan plan, Responses *filters,
                Error *error) {
    int count = inputs->channels, taps = plan.taps;
    Solver solver = {.plan = plan, .inputs = count};
    Arena *arena = &solver.arena;
    solver.whole = grid_make(arena, (int)plan.frames + taps + abs(plan.first_lag));
    solver.lagged = grid_make(arena, 2 * taps);
    size_t stride = solver.lagged.stride;
    solver.taper = ARENA_NEW(arena, float, plan.frames);
    solver.recorded = ARENA_NEW(arena, Complex, (size_t)(count + 1) * solver.whole.stride);
    solver.system = ARENA_NEW(arena, Complex, stride * count * count);
    solver.shortcut = ARENA_NEW(arena, Complex, stride * count);
    solver.spectra = ARENA_NEW(arena, Complex, stride * count);
    solver.lags = ARENA_NEW(arena, float, 2 * taps);
    float **vectors[] = {&solver.gradient, &solver.newton, &solver.direction, &solver.curved};
    for (int i = 0; i < COUNT(vectors); i++)
        *vectors[i] = ARENA_NEW(arena, float, count *taps);
    *filters = (Responses){inputs->rate, count, targets->channels, taps};
    bool done = arena_check(arena, error) && responses_allocate(filters, error);
    if (done)
        system_build(&solver, inputs);
    for (int target = 0; done && target < targets->channels; target++)
        target_solve(&solver, audio_channel(targets, target), filters, target);
    fft_destroy(solver.whole.fft);
    fft_destroy(solver.lagged.fft);
    arena_free(arena);
    return done;
}

bool wiener_residual(const Audio *inputs, const Audio *targets, const Responses *filters,
                     WienerPlan plan, Audio *residual, Error *error) {
    int count = inputs->channels, frames = (int)(inputs->frames - plan.frames);
    int before = (int)CLAMP(plan.first_lag + plan.taps, 0, plan.frames); // inputs that reach it
    Arena arena = {};
    Grid grid = grid_make(&arena, before + frames + plan.taps + abs(plan.first_lag));
    Complex *spectra = ARENA_NEW(&arena, Complex, (size_t)(count + 1) * grid.stride);
    *residual = (Audio){targets->rate, targets->channels, frames};
    if (arena_check(&arena, error))
        residual->samples = memory_take_large(sizeof(float) * frames * targets->channels, error);
    for (int a = 0; residual->samples && a < count; a++)
        grid_forward(&grid, audio_channel(inputs, a) + plan.frames - before, before + frames,
                     grid_row(&grid, spectra, a));
    for (int target = 0; residual->samples && target < targets->channels; target++) {
        Complex *filter = grid_row(&grid, spectra, count);
        for (int a = 0; a < count; a++) {
            grid_forward(&grid, responses_at(filters, a, target), plan.taps, filter);
            grid_add_product(&grid, filter, grid_row(&grid, spectra, a), 1);
        }
        float *left = audio_channel(residual, target);
        grid_inverse(&grid, before - plan.first_lag, frames, left);
        for (int t = 0; t < frames; t++)
            left[t] = audio_channel(targets, target)[plan.frames + t] - left[t];
    }
    fft_destroy(grid.fft);
    arena_free(&arena);
    return residual->samples != nullptr;
}
