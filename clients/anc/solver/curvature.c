// Builds the penalty and the preconditioner from smoothed spectra.
#include "clients/anc/solver/curvature.h"
#include "common/dsp/fft.h"

#include <string.h>

// As shares of the strongest frequency's curvature: the least penalty, which bounds the filter
// where there is no signal, and the pull toward the starting point, which keeps weak frequencies
// from fitting noise.
constexpr double PENALTY_FLOOR = 1e-5;
constexpr double DAMPING = 1e-3;
// Both shrink with the share of the noise that is left, since there is then less of it to fit.
constexpr double FLOOR_PER_RESIDUAL = 5e-4;
constexpr double DAMPING_PER_RESIDUAL = 0.05;
constexpr double LEAST_RIDGE = 2e-3; // keeps the inverses within single precision
constexpr double OUT_OF_BAND = 30.0; // the effort penalty there
constexpr double SILENCE = 1e-24;

static Inversion inversion_new(Algebra *algebra, int size, int count) {
    return (Inversion){algebra_rows(algebra, size * size, count),
                       algebra_rows(algebra, size * size, count),
                       algebra_rows(algebra, size * size, count), size};
}

static void rows_swap(Rows *a, Rows *b) {
    Rows held = *a;
    *a = *b;
    *b = held;
}

static void inversion_advance(Inversion *inversion, Algebra *algebra, int bins, int pivots) {
    for (; pivots && inversion->pivot < inversion->size; pivots--) {
        algebra->sweep(algebra, &(Sweep){inversion->to.at, inversion->from.at, inversion->to.stride,
                                         inversion->size, inversion->pivot++, bins});
        rows_swap(&inversion->from, &inversion->to);
    }
    if (inversion->pivot == inversion->size) {
        rows_swap(&inversion->inverse, &inversion->from);
        inversion->pivot = 0;
    }
}

// The smoothed sums over n of conj(source[r][n]) source[c][n], for a source of `wide->rows` by
// `terms` spectra. A triangular window on the lags keeps the result positive.
static void curvature_correlate(Curvature *curvature, Rows out, Rows source, int terms,
                                const Signals *wide, const Signals *narrow) {
    Algebra *algebra = curvature->problem->algebra;
    int taps = curvature->problem->taps, rows = wide->rows, back = taps - 1;
    const float *window = curvature->lag_window.at;
    for (int row = 0; row < rows; row++) {
        algebra_product(
            algebra, (Product){.out = {wide->spectra.at, .row = wide->spectra.stride},
                               .a = {rows_at(source, (size_t)row * terms), .term = source.stride},
                               .b = {source.at, terms * source.stride, 0, source.stride},
                               .rows = rows,
                               .columns = 1,
                               .terms = terms,
                               .bins = wide->bins,
                               .conjugate = true,
                               .scale = 1.0f / wide->size});
        algebra_inverse(algebra, wide);
        algebra_blend(algebra, (Blend){narrow->time, rows, taps, 1, wide->time, .gain = window});
        algebra_blend(algebra,
                      (Blend){rows_from(narrow->time, 0, narrow->size - back), rows, back, 1,
                              rows_from(wide->time, 0, wide->size - back), .gain = window + taps});
        algebra_forward(algebra, narrow);
        algebra_copy(algebra, rows_from(out, (size_t)row * rows, 0), narrow->spectra, rows,
                     narrow->size + 2);
    }
}

static Rows rows_diagonal(Rows matrix, int size) {
    return (Rows){matrix.at, (size + 1) * matrix.stride};
}

// Takes the Gram matrix's mean diagonal out into `gain`.
static void curvature_normalise_gram(Curvature *curvature) {
    Problem *problem = curvature->problem;
    Algebra *algebra = problem->algebra;
    int speakers = problem->speakers.rows, bins = curvature->filters.bins;
    algebra_copy(algebra, problem->shared, rows_diagonal(curvature->gram, speakers), speakers,
                 2 * bins);
    algebra_wait(algebra);
    float largest = SILENCE, *scale = curvature->shares.at;
    for (int bin = 0; bin < bins; bin++) {
        for (int speaker = 0; speaker < speakers; speaker++)
            curvature->gain[bin] += rows_at(problem->shared, speaker)[2 * bin] / speakers;
        largest = MAX(largest, curvature->gain[bin]);
    }
    // Far below the largest gain, rounding has left the matrix indefinite.
    for (int bin = 0; bin < bins; bin++) {
        curvature->gain[bin] = MAX(curvature->gain[bin], 0) + 1e-3f * largest;
        scale[2 * bin] = scale[2 * bin + 1] = 1 / curvature->gain[bin];
    }
    algebra_blend(algebra, (Blend){curvature->gram, speakers * speakers, 2 * bins, 1,
                                   curvature->gram, .gain = scale});
    algebra_wait(algebra);
}

static void curvature_mark_band(Curvature *curvature) {
    const Problem *problem = curvature->problem;
    const Plant *plant = problem->plant;
    double low = problem_band_low(plant), high = problem_band_high(plant);
    for (int bin = 0; bin < curvature->filters.bins; bin++) {
        double cycles = (double)bin / curvature->filters.size;
        double hertz = cycles * plant->rate / problem->factor;
        // The penalty sets in over a sixth of an octave, since a wall would ring for too long. Near
        // the top it makes up for the references being seen through the low-pass.
        double beyond = MAX(log2(hertz / high), log2(low / hertz));
        double rise = CLAMP(6 * beyond, 0, 1), seen = decimator_gain(problem->decimators, cycles);
        curvature->outside[bin] = OUT_OF_BAND * rise * rise * rise / MAX(seen * seen, 1e-2);
    }
}

// Starts on the inverse of share G + (1 - share) I, or goes on with it. The share follows the
// penalty, which moves slowly, so a large matrix may take several steps.
static void curvature_invert_gram(Curvature *curvature, int pivots) {
    Algebra *algebra = curvature->problem->algebra;
    Inversion *inversion = &curvature->speakers;
    int size = inversion->size, bins = curvature->filters.bins;
    if (inversion->pivot == 0) {
        Rows diagonal = rows_diagonal(inversion->from, size);
        algebra_blend(algebra, (Blend){inversion->from, size * size, 2 * bins, 1, curvature->gram,
                                       .gain = curvature->shares.at});
        algebra_blend(algebra, (Blend){diagonal, size, 2 * bins, 1, diagonal, 1,
                                       (Rows){rows_at(curvature->shares, 1)}});
    }
    inversion_advance(inversion, algebra, bins, pivots);
}

static void curvature_set_share(Curvature *curvature, int bin, double share) {
    float *shares = curvature->shares.at + 2 * bin;
    shares[0] = shares[1] = share;
    shares[curvature->shares.stride] = 1 - share;
}

bool curvature_init(Curvature *curvature, Problem *problem, Error *error) {
    Algebra *algebra = problem->algebra;
    int taps = problem->taps, grid = fft_good_size(2 * taps), bins = grid / 2 + 1;
    int refs = problem->refs.rows, speakers = problem->speakers.rows;
    *curvature = (Curvature){
        .problem = problem,
        .filters = algebra_signals(algebra, problem->filters, grid),
        .turned = algebra_signals(algebra, problem->filters, grid),
        .wide_refs = algebra_signals(algebra, refs, problem->size),
        .narrow_refs = algebra_signals(algebra, refs, grid),
        .lag_window = algebra_shared_rows(algebra, 1, 2 * taps),
        .gram = algebra_rows(algebra, speakers * speakers, grid + 2),
        .cross = algebra_shared_rows(algebra, refs * refs, grid + 2),
        .penalty = algebra_shared_rows(algebra, refs, grid + 2),
        .damping = algebra_shared_rows(algebra, refs, grid + 2),
        .power = algebra_shared_rows(algebra, refs, grid + 2),
        .shares = algebra_shared_rows(algebra, 2, grid + 2),
        .speakers = inversion_new(algebra, speakers, grid + 2),
        .refs = inversion_new(algebra, refs, grid + 2),
        .gain = ARENA_NEW(&problem->arena, float, bins),
        .outside = ARENA_NEW(&problem->arena, float, bins),
        .strongest = ARENA_NEW(&problem->arena, float, refs),
    };
    Signals narrow = algebra_signals(algebra, speakers, grid);
    if (!algebra_finish(algebra, error) || !arena_check(&problem->arena, error))
        return false;
    for (int lag = 0; lag < 2 * taps - 1; lag++)
        curvature->lag_window.at[lag] =
            lag < taps ? 1 - (float)lag / taps : (lag + 1.0f) / taps - 1;
    curvature_correlate(curvature, curvature->gram, problem->paths, problem->mics.rows,
                        &problem->speakers, &narrow);
    curvature_normalise_gram(curvature);
    curvature_mark_band(curvature);
    for (int bin = 0; bin < bins; bin++)
        curvature_set_share(curvature, bin, 0.7);
    curvature_invert_gram(curvature, speakers);
    return algebra_finish(algebra, error);
}

static double curvature_source(const Curvature *curvature, int ref, int bin) {
    return MAX(rows_at(curvature->cross, ref * (curvature->refs.size + 1))[2 * bin], 0);
}

// Sets each reference's penalty and damping. Returns the largest curvature of all.
static double curvature_price(Curvature *curvature, const Effort *effort, double weight) {
    int refs = curvature->refs.size, bins = curvature->filters.bins;
    double overall = 0, residual = effort->ceiling, made = 0, played = SILENCE;
    for (int ref = 0; ref < refs; ref++) {
        double peak = 0;
        for (int bin = 0; bin < bins; bin++)
            if (curvature->outside[bin] < 1) {
                double source = curvature_source(curvature, ref, bin);
                peak = MAX(peak, source * curvature->gain[bin]);
                made += source * curvature->gain[bin];
                played += source;
            }
        curvature->strongest[ref] = MAX(peak, 0.8 * curvature->strongest[ref]);
        overall = MAX(overall, curvature->strongest[ref]);
    }
    for (int ref = 0; ref < refs; ref++) {
        // References may differ widely in gain, but a dead one must not be turned up without end.
        double strongest = curvature->strongest[ref] =
            MAX(curvature->strongest[ref], 1e-4 * overall);
        float *penalty = rows_at(curvature->penalty, ref);
        float *damping = rows_at(curvature->damping, ref);
        double floor = MIN(PENALTY_FLOOR, FLOOR_PER_RESIDUAL * residual) * strongest,
               pull = MIN(DAMPING, DAMPING_PER_RESIDUAL * residual) * strongest;
        for (int bin = 0; bin < bins; bin++) {
            double source = curvature_source(curvature, ref, bin),
                   own = source * curvature->gain[bin];
            penalty[2 * bin] = weight * ((effort->cost[bin] + curvature->outside[bin]) * own +
                                         effort->squeeze * made / played * source + floor);
            damping[2 * bin] = penalty[2 * bin] + pull;
            rows_at(curvature->power, ref)[2 * bin] = weight * own;
        }
    }
    return overall;
}

// Turns the cross-spectra into the references' side of the curvature, with the penalty and the
// damping on its diagonal, and sets the share of the paths in the loudspeakers' side.
static void curvature_split(Curvature *curvature, double weight, double unit) {
    int refs = curvature->refs.size;

    for (int bin = 0; bin < curvature->filters.bins; bin++) {
        double scale = weight * curvature->gain[bin], share = 0;
        for (int row = 0; row < refs; row++) {
            double own = scale * curvature_source(curvature, row, bin);
            double whole = (1 + LEAST_RIDGE) * own + rows_at(curvature->penalty, row)[2 * bin] +
                           DAMPING * curvature->strongest[row];
            share = MAX(share, own / whole);
            for (int column = 0; column < refs; column++) {
                float *entry = rows_at(curvature->cross, row * refs + column) + 2 * bin;
                entry[0] = (column == row ? whole : scale * entry[0]) / unit;
                entry[1] = (column == row ? 0 : scale * entry[1]) / unit;
            }
        }
        curvature_set_share(curvature, bin, share);
    }
}

bool curvature_update(Curvature *curvature, const Effort *effort) {
    Problem *problem = curvature->problem;
    Algebra *algebra = problem->algebra;
    int refs = curvature->refs.size, bins = curvature->filters.bins;
    curvature_correlate(curvature, curvature->cross, problem->refs.spectra, 1,
                        &curvature->wide_refs, &curvature->narrow_refs);
    algebra_wait(algebra);
    double weight = problem->total / problem->counted;
    double unit = curvature_price(curvature, effort, weight);
    if (!(unit > SILENCE))
        return false;
    curvature->unit = unit * (weight + DAMPING);
    curvature_split(curvature, weight, curvature->unit);
    algebra_copy(algebra, curvature->refs.from, curvature->cross, refs * refs, 2 * bins);
    inversion_advance(&curvature->refs, algebra, bins, refs);
    curvature_invert_gram(curvature, MAX(256 / curvature->speakers.size, 8));
    return true;
}

static void curvature_transform(Curvature *curvature, Rows filter) {
    Problem *problem = curvature->problem;
    algebra_copy(problem->algebra, curvature->filters.time, filter, problem->filters,
                 problem->taps);
    algebra_forward(problem->algebra, &curvature->filters);
}

// The shape that products over a filter's spectra share: loudspeakers by references.
static Product curvature_product(const Curvature *curvature, const Signals *out) {
    size_t stride = out->spectra.stride;
    return (Product){.out = {out->spectra.at, curvature->refs.size * stride, stride},
                     .rows = curvature->speakers.size,
                     .columns = curvature->refs.size,
                     .terms = 1,
                     .bins = out->bins,
                     .scale = 1.0f / out->size};
}

Rows curvature_penalise(Curvature *curvature, Rows filter, Rows price) {
    Algebra *algebra = curvature->problem->algebra;

    curvature_transform(curvature, filter);
    Product product = curvature_product(curvature, &curvature->turned);
    product.a = (Factor){price.at, .column = price.stride};
    product.b = curvature_product(curvature, &curvature->filters).out;
    algebra_product(algebra, product);
    algebra_inverse(algebra, &curvature->turned);
    return curvature->turned.time;
}

Rows curvature_precondition(Curvature *curvature, Rows gradient) {
    Algebra *algebra = curvature->problem->algebra;
    size_t stride = curvature->gram.stride;
    int refs = curvature->refs.size, speakers = curvature->speakers.size;
    curvature_transform(curvature, gradient);
    Product across = curvature_product(curvature, &curvature->turned);
    across.a = (Factor){curvature->speakers.inverse.at, .row = speakers * stride, .term = stride};
    across.b = (Factor){curvature->filters.spectra.at, .column = stride, .term = refs * stride};
    across.terms = speakers;
    algebra_product(algebra, across);
    Product along = curvature_product(curvature, &curvature->filters);
    along.a = (Factor){curvature->refs.inverse.at, .column = refs * stride, .term = stride};
    along.b = (Factor){curvature->turned.spectra.at, .row = refs * stride, .term = stride};
    along.terms = refs;
    along.scale = 1;
    algebra_product(algebra, along);
    // `filters.time` keeps its zeros beyond the taps only if the inverse goes elsewhere.
    algebra_copy(algebra, curvature->turned.spectra, curvature->filters.spectra, across.rows * refs,
                 2 * across.bins);
    algebra_inverse(algebra, &curvature->turned);
    return curvature->turned.time;
}
