// Keeps the windows up to date, and applies the map from filter to microphones and its adjoint.
#include "clients/anc/solver/problem.h"
#include "common/base/pool.h"
#include "common/dsp/fft.h"

#include <string.h>

constexpr double DC_EDGE = 5.0; // Hz
constexpr double WINDOW_FILTERS = 7.5;
constexpr double LEAST_WINDOW = 0.65; // seconds

static int problem_path_taps(const Plant *plant, int factor) {
    return CEIL_DIV(plant->paths->length + decimator_length(factor) - 1, factor);
}

// Fitting n numbers to m samples leaves about n / m of the residual again as misfit, so the window
// is several filters long, and longer with more references.
Problem problem_shape(const Plant *plant) {
    int factor = decimator_factor(plant->rate, problem_band_high(plant), plant->taps);
    int taps = (plant->taps - decimator_length(factor)) / factor + 1;
    int memory = taps + problem_path_taps(plant, factor);
    double window =
        MAX(WINDOW_FILTERS * taps * sqrt(plant->refs), LEAST_WINDOW * plant->rate / factor);
    int size = fft_good_size(MAX((int)window, 4 * plant->period / factor) + memory);
    return (Problem){
        .plant = plant,
        .factor = factor,
        .filters = plant->speakers * plant->refs,
        .taps = taps,
        .size = size,
        .usable = size - memory,
    };
}

static float mic_gain(const Plant *plant, int mic) {
    return plant->weights ? sqrtf(plant->weights[mic]) : 1;
}

// What the threads share while they change the rate of one row each.
typedef struct {
    Problem *problem;
    Rows low, full;
    int count, mic_count; // samples at the low rate
} RateChange;

static void problem_change_rate(PoolTask *task, RateChange change, int rows) {
    pool_run(change.problem->algebra->pool, task, &change, rows, NO_DEADLINE);
}

static void path_reduce(void *context, int mic, int thread) {
    const RateChange *change = context;
    const Plant *plant = change->problem->plant;
    decimator_reduce_path(&change->problem->decimators[thread], rows_at(change->full, mic),
                          plant->paths->length, mic_gain(plant, mic), rows_at(change->low, mic),
                          change->count);
}

static void problem_load_paths(Problem *problem) {
    const Plant *plant = problem->plant;
    Algebra *algebra = problem->algebra;
    int taps = problem_path_taps(plant, problem->factor), mics = plant->mics;
    for (int speaker = 0; speaker < plant->speakers; speaker++) {
        Rows paths = {responses_at(plant->paths, speaker, 0), plant->paths->length};
        problem_change_rate(path_reduce, (RateChange){problem, problem->shared, paths, taps}, mics);
        algebra_copy(algebra, problem->mics.time, problem->shared, mics, taps);
        algebra_forward(algebra, &problem->mics);
        algebra_copy(algebra, rows_from(problem->paths, (size_t)speaker * mics, 0),
                     problem->mics.spectra, mics, problem->size + 2);
        algebra_wait(algebra);
    }
}

bool problem_allocate(Problem *problem, Error *error) {
    const Plant *plant = problem->plant;
    int size = problem->size, channels = plant->refs + plant->mics + plant->speakers;
    int most_rows = MAX(MAX(problem->filters, plant->mics), MOVES);
    Algebra *algebra = algebra_create(plant->gpu, plant->threads, most_rows, error);
    if (!(problem->algebra = algebra))
        return false;
    problem->paths = algebra_rows(algebra, plant->speakers * plant->mics, size + 2);
    problem->references = algebra_rows(algebra, plant->refs, size);
    problem->outputs = algebra_rows(algebra, plant->speakers, size);
    problem->noise = algebra_rows(algebra, plant->mics, size);
    problem->weights = algebra_rows(algebra, 1, size);
    problem->refs = algebra_signals(algebra, plant->refs, size);
    problem->speakers = algebra_signals(algebra, plant->speakers, size);
    problem->mics = algebra_signals(algebra, plant->mics, size);
    problem->pairs = algebra_signals(algebra, problem->filters, size);
    problem->shared = algebra_shared_rows(algebra, channels, size);
    problem->shared_weights = algebra_shared_rows(algebra, 1, size);
    problem->dc_blockers = ARENA_NEW(&problem->arena, Butterworth, channels);
    problem->decimators = ARENA_NEW(&problem->arena, Decimator, plant->threads);
    for (int thread = 0; problem->decimators && thread < plant->threads; thread++)
        decimator_init(&problem->decimators[thread], &problem->arena, problem->factor, size);
    if (!algebra_finish(algebra, error) || !arena_check(&problem->arena, error))
        return false;
    for (int channel = 0; channel < channels; channel++)
        butterworth_add_highpass(&problem->dc_blockers[channel], 2,
                                 DC_EDGE * problem->factor / plant->rate);
    problem_load_paths(problem);
    return true;
}

void problem_free(Problem *problem) {
    algebra_destroy(problem->algebra);
    arena_free(&problem->arena);
}

// A loop that has grown longer is the same as references and outputs that came earlier.
static void channel_read(void *context, int channel, int thread) {
    const RateChange *change = context;
    const Problem *problem = change->problem;
    const Plant *plant = problem->plant;
    Decimator *decimator = &problem->decimators[thread];
    int inputs = plant->refs + plant->mics, factor = problem->factor;
    bool is_mic = channel >= plant->refs && channel < inputs;
    const Lowpass *lowpass = channel < inputs ? &decimator->twice : &decimator->once;
    int wanted = is_mic ? change->mic_count : change->count;
    if (!wanted)
        return;
    int64_t from =
        (problem->position - wanted) * factor - lowpass->length + 1 - (is_mic ? 0 : problem->lag);
    history_read(plant->history, channel, from, (wanted - 1) * factor + lowpass->length,
                 decimator->input);
    float *row = rows_at(change->low, channel);
    decimator_run(decimator, lowpass, is_mic ? mic_gain(plant, channel - plant->refs) : 1, row,
                  wanted);
    butterworth_run(&problem->dc_blockers[channel], row, wanted);
}

static void problem_weigh(Problem *problem, const SolverTask *task) {
    float *weights = problem->shared_weights.at;
    int size = problem->size, kept = size - problem->fresh;
    memmove(weights, weights + problem->fresh, kept * sizeof *weights);
    for (int t = kept; t < size; t++)
        weights[t] = task->weight;
    int64_t valid = problem->position - task->valid_from / problem->factor;
    memset(weights, 0, (size - CLAMP(valid, 0, problem->usable)) * sizeof *weights);
    float totals[MAX_LANES] = {};
    int counted = 0;
    for (int t = 0; t < size; t += MAX_LANES)
        for (int lane = 0; lane < MAX_LANES; lane++)
            totals[lane] += weights[t + lane];
    for (int t = 0; t < size; t++)
        counted += weights[t] > 0;
    problem->counted = counted;
    problem->total = 0;
    for (int lane = 0; lane < MAX_LANES; lane++)
        problem->total += totals[lane];
    algebra_copy(problem->algebra, problem->weights, problem->shared_weights, 1, size);
}

void problem_advance(Problem *problem, const SolverTask *task) {
    const Plant *plant = problem->plant;
    Algebra *algebra = problem->algebra;
    int64_t end = task->to / problem->factor;
    int size = problem->size, mics = plant->mics;
    int fresh = MIN(end - problem->position, size);
    int moved = task->lag != problem->lag ? size : fresh; // a slip leaves the old noise valid
    problem->fresh = fresh;
    problem->position = end;
    problem->lag = task->lag;
    problem_change_rate(channel_read,
                        (RateChange){problem, problem->shared, .count = moved, .mic_count = fresh},
                        plant->history->channels);
    history_release(plant->history, READER_SOLVER);
    problem_weigh(problem, task);

    algebra_slide(algebra, problem->references, &problem->refs, problem->shared, moved);
    algebra_forward(algebra, &problem->refs);
    algebra_slide(algebra, problem->outputs, &problem->speakers,
                  rows_from(problem->shared, plant->refs + mics, 0), moved);
    algebra_forward(algebra, &problem->speakers);
    algebra_propagate(algebra, problem->paths, &problem->speakers, &problem->mics);
    algebra_inverse(algebra, &problem->mics);

    // The noise is what was heard, less what the loudspeakers really played.
    Rows noise = problem->mics.spectra;
    algebra_blend(algebra,
                  (Blend){noise, mics, fresh, 1, rows_from(problem->shared, plant->refs, 0), -1,
                          rows_from(problem->mics.time, 0, size - fresh)});
    algebra_slide(algebra, problem->noise, &problem->mics, noise, fresh);
}

static void filter_expand(void *context, int row, int thread) {
    const RateChange *change = context;
    const Problem *problem = change->problem;
    decimator_expand_filter(&problem->decimators[thread], rows_at(change->low, row), problem->taps,
                            rows_at(change->full, row), problem->plant->taps);
}

void problem_expand_filter(Problem *problem, Rows low, float *full) {
    problem_change_rate(filter_expand, (RateChange){problem, low, {full, problem->plant->taps}},
                        problem->filters);
}

void problem_reduce_filter(Problem *problem, const float *full, Rows low) {
    for (size_t row = 0; row < (size_t)problem->filters; row++)
        decimator_reduce_filter(problem->decimators, full + row * problem->plant->taps,
                                rows_at(low, row), problem->taps);
}

void problem_hear(Problem *problem, Rows filter) {
    Algebra *algebra = problem->algebra;
    const Signals *pairs = &problem->pairs, *speakers = &problem->speakers;
    size_t stride = pairs->spectra.stride;
    int refs = problem->refs.rows;
    algebra_copy(algebra, pairs->time, filter, pairs->rows, problem->taps);
    algebra_zero(algebra, rows_from(pairs->time, 0, problem->taps), pairs->rows,
                 problem->size - problem->taps);
    algebra_forward(algebra, pairs);
    algebra_product(algebra,
                    (Product){.out = {speakers->spectra.at, .row = stride},
                              .a = {pairs->spectra.at, .row = refs * stride, .term = stride},
                              .b = {problem->refs.spectra.at, .term = stride},
                              .rows = speakers->rows,
                              .columns = 1,
                              .terms = refs,
                              .bins = pairs->bins,
                              .scale = 1});
    algebra_propagate(algebra, problem->paths, speakers, &problem->mics);
    algebra_inverse(algebra, &problem->mics);
}

void problem_blame(Problem *problem, Rows residual) {
    Algebra *algebra = problem->algebra;
    const Signals *pairs = &problem->pairs, *speakers = &problem->speakers, *mics = &problem->mics;
    size_t stride = pairs->spectra.stride;
    int refs = problem->refs.rows;
    algebra_blend(algebra, (Blend){mics->time, mics->rows, mics->size, 1, residual,
                                   .gain = problem->weights.at});
    algebra_forward(algebra, mics);
    algebra_backpropagate(algebra, problem->paths, speakers, mics);
    algebra_product(algebra, (Product){.out = {pairs->spectra.at, refs * stride, stride},
                                       .a = {problem->refs.spectra.at, .column = stride},
                                       .b = {speakers->spectra.at, .row = stride},
                                       .rows = speakers->rows,
                                       .columns = refs,
                                       .terms = 1,
                                       .bins = pairs->bins,
                                       .conjugate = true,
                                       .scale = 1});
    algebra_inverse(algebra, pairs);
}
