// The fit: penalised least squares on responses that are freed of the loudspeaker's own.
#include "clients/localizer/calibrate/fit.h"

#include "common/base/interrupt.h"
#include "common/command/command.h"
#include "common/io/progress.h"

#include <complex.h>
#include <string.h>

constexpr int SPARE_COLUMNS = 8; // the loops read whole groups

constexpr double ROUGHNESS = 1e-6;     // penalty on a harmonic, times (1 + l (l + 1))^2
constexpr double OMNI_EVENNESS = 0.85; // geometric over arithmetic mean of a channel's share
constexpr float GOOD_ENOUGH = 1e-4F;   // an error that no longer matters
constexpr float ORDER_COST = 0.5F;     // decibels that one more order must gain

typedef struct {
    const Atlas *atlas;
    const FitLoops *loops;
    Basis basis;
    int reference; // the channel whose phase is taken as zero
    bool omni;     // its level is the same from every direction, so it is taken as 1 too
    float *values; // [channel][re, im][direction][MAX_LANES]
    float *parts;  // [channel][re, im][harmonic][MAX_LANES]
} Fit;

// A Cholesky factorisation of the penalised normal equations, row by row.
static void basis_orthonormalise(Basis *basis, const FitLoops *loops) {
    int harmonics = harmonics_count(basis->order), count = basis->count;
    for (int i = 0; i < harmonics; i++) {
        double *row = basis->factor + i * harmonics, l = floor(sqrt(i));
        for (int j = 0; j <= i; j++) {
            const double *other = basis->factor + j * harmonics;
            double sum = loops->dot(basis->columns + (size_t)i * count,
                                    basis->columns + (size_t)j * count, count);
            for (int k = 0; k < j; k++)
                sum -= row[k] * other[k];
            row[j] = j < i ? sum / other[j]
                           : sqrt(fmax(sum, 0) +
                                  ROUGHNESS * count * pow(1 + l * (l + 1), 2) / (1 + count / 100.));
        }
    }
    for (int i = 0; i < harmonics; i++) {
        float *column = basis->columns + (size_t)i * count;
        for (int j = 0; j < i; j++)
            loops->add(column, basis->columns + (size_t)j * count,
                       (float)-basis->factor[i * harmonics + j], count);
        for (int d = 0; d < count; d++)
            column[d] = (float)(column[d] / basis->factor[i * harmonics + i]);
    }
}

static void basis_fill(Basis *basis, const Atlas *atlas, const FitLoops *loops) {
    for (int d = 0; d < basis->count; d++) {
        float harmonics[MAX_HARMONICS];
        harmonics_at(atlas->directions[d], basis->order, harmonics);
        for (int i = 0; i < harmonics_count(basis->order); i++)
            basis->columns[(size_t)i * basis->count + d] = harmonics[i];
    }
    basis_orthonormalise(basis, loops);
    for (int d = 0; d < basis->count; d++) {
        double leverage = 0;
        for (int order = 0; order <= basis->order; order++) {
            for (int i = order * order; i < harmonics_count(order); i++)
                leverage += pow(basis->columns[(size_t)i * basis->count + d], 2);
            // Where the fit just passes through a point, rounding hides how it would miss it.
            basis->stretch[(size_t)order * basis->count + d] =
                (float)pow(fmax(1 - leverage, 1e-6), -2);
        }
    }
}

static float complex response_of(const Atlas *atlas, int direction, int channel, int bin) {
    const float *spectrum = atlas_spectrum(atlas, direction, channel);
    return spectrum[bin] + I * spectrum[atlas->stride + bin];
}

// The channel that comes least close to a null in any direction: an omni, if there is one.
static void reference_choose(Fit *fit) {
    const Atlas *atlas = fit->atlas;
    double best = 0;
    for (int m = 0; m < atlas->channels; m++) {
        double logs = 0, sum = 0;
        for (int d = 0; d < atlas->count; d++) {
            double own = 1e-30, all = 1e-20;
            for (int i = 0; i < 2 * atlas->channels * atlas->stride; i++) {
                float value = atlas_spectrum(atlas, d, 0)[i];
                all += value * value;
                own += i / (2 * atlas->stride) == m ? value * value : 0;
            }
            logs += log(own / all), sum += own / all;
        }
        double evenness = exp(logs / atlas->count) / (sum / atlas->count);
        if (evenness > best * 1.01 && sum > 1e-4 * atlas->count)
            best = evenness, fit->reference = m;
    }
    fit->omni = best > OMNI_EVENNESS;
}

// Mean energies over the directions, per lane.
typedef struct {
    float reference[MAX_LANES], all[MAX_LANES];
} Levels;

// The responses of some bins, without the delays of `positions`, and relative to the reference:
// the loudspeaker, its distance and the latency all drop out.
static void values_fill(Fit *fit, const Point *positions, int from, Levels *levels) {
    const Atlas *atlas = fit->atlas;
    double wavenumber = 2 * M_PI * atlas->rate / atlas->block / SPEED_OF_SOUND;
    size_t row = (size_t)atlas->count * MAX_LANES;
    for (int d = 0; d < atlas->count; d++) {
        double complex turns[MAX_CHANNELS], steps[MAX_CHANNELS];
        for (int m = 0; m < atlas->channels; m++) {
            double radians = -wavenumber * point_dot(positions[m], atlas->directions[d]);
            turns[m] = cexp(I * radians * from), steps[m] = cexp(I * radians);
        }
        for (int lane = 0; lane < MAX_LANES; lane++) {
            double complex aligned[MAX_CHANNELS];
            double energy = 1e-30;
            for (int m = 0; m < atlas->channels; m++) {
                aligned[m] = response_of(atlas, d, m, from + lane) * turns[m];
                energy += creal(aligned[m] * conj(aligned[m]));
                turns[m] *= steps[m];
            }
            double complex reference = aligned[fit->reference];
            double own = creal(reference * conj(reference)) + 1e-30;
            double unit = fit->omni ? fmax(own, 1e-3 * energy) : energy;
            levels->reference[lane] += (float)(own / unit / atlas->count);
            levels->all[lane] += (float)(energy / unit / atlas->count);
            for (int m = 0; m < atlas->channels; m++) {
                double complex value = aligned[m] * conj(reference) / sqrt(own * unit);
                fit->values[2 * m * row + d * MAX_LANES + lane] = (float)creal(value);
                fit->values[(2 * m + 1) * row + d * MAX_LANES + lane] = (float)cimag(value);
            }
        }
    }
}

// From one lane's parts back to the coefficients of the harmonics themselves.
static void series_solve(const Fit *fit, int lane, int order, float scale, float *series) {
    int rows = 2 * fit->atlas->channels, all = harmonics_count(fit->basis.order);
    for (int row = 0; row < rows; row++) {
        double solved[MAX_HARMONICS];
        for (int i = 0; i < harmonics_count(order); i++)
            solved[i] = fit->parts[(row * all + i) * MAX_LANES + lane];
        for (int i = harmonics_count(order) - 1; i >= 0; i--) {
            solved[i] /= fit->basis.factor[i * all + i];
            for (int j = 0; j < i; j++)
                solved[j] -= fit->basis.factor[i * all + j] * solved[i];
            series[i * rows + row] =
                (float)CLAMP(solved[i] * scale, -LARGEST_COEFFICIENT, LARGEST_COEFFICIENT);
        }
    }
}

static float cost_of(float error, int order) {
    return 10 * log10f(error + GOOD_ENOUGH) + ORDER_COST * (float)order;
}

static void bins_fit(Fit *fit, int from, Calibration *calibration, FitErrors *result) {
    const Atlas *atlas = fit->atlas;
    alignas(64) float errors[MAX_ORDER + 1][2][MAX_LANES] = {};
    Levels levels = {};
    values_fill(fit, calibration->positions, from, &levels);
    for (int row = 0; row < 2 * atlas->channels; row++)
        fit->loops->project(&fit->basis, fit->values + (size_t)row * atlas->count * MAX_LANES,
                            fit->parts + row * harmonics_count(fit->basis.order) * MAX_LANES,
                            errors[0][0]);
    for (int lane = 0; lane < MIN(MAX_LANES, atlas->bins - from); lane++) {
        float energy = levels.all[lane] * (float)atlas->count;
        int order = 0, bin = from + lane;
        for (int other = 1; other <= fit->basis.order; other++)
            if (cost_of(errors[other][1][lane] / energy, other) <
                cost_of(errors[order][1][lane] / energy, order))
                order = other;
        calibration->orders[bin] = order;
        result->fitted[bin] = errors[order][0][lane] / energy;
        result->predicted[bin] = errors[order][1][lane] / energy;
        // With the reference at unit gain, a beam sounds like that channel.
        series_solve(fit, lane, order, 1 / sqrtf(fmaxf(levels.reference[lane], 1e-4F)),
                     calibration_series(calibration, bin));
    }
}

// Returns the cost of the whole fit.
static double all_bins_fit(Fit *fit, Calibration *calibration, FitErrors *errors) {
    Progress progress = progress_begin("Fitting");
    for (int from = 0; from < calibration->bins && !interrupted(); from += MAX_LANES) {
        bins_fit(fit, from, calibration, errors);
        progress_show(&progress, (double)from / calibration->bins);
    }
    progress_clear(&progress);
    double cost = 0;
    for (int bin = 1; bin < calibration->bins; bin++) // each octave counts the same
        cost += cost_of(errors->predicted[bin], calibration->orders[bin]) / (double)bin;
    return cost;
}

// Spaced microphones need far lower orders once their delays are taken out, but for a coincident
// array the delays found are only noise. Both are tried.
static void best_fit(Fit *fit, Calibration *calibration, FitErrors *errors) {
    double without = all_bins_fit(fit, calibration, errors);
    atlas_locate(fit->atlas, calibration->positions);
    if (all_bins_fit(fit, calibration, errors) < without - 1)
        return;
    memset(calibration->positions, 0, sizeof calibration->positions);
    all_bins_fit(fit, calibration, errors);
}

bool calibration_fit(Calibration *calibration, FitErrors *errors, const Atlas *atlas,
                     Error *error) {
    *calibration = (Calibration){.channels = atlas->channels,
                                 .bins = atlas->bins,
                                 .spacing = (double)atlas->rate / atlas->block,
                                 .region = atlas_region(atlas)};
    int order = MIN(MAX_ORDER, (atlas->count - 1) / 2), harmonics = harmonics_count(order);
    size_t count = atlas->count, rows = 2 * atlas->channels;
    Arena arena = {};
    Fit fit = {.atlas = atlas,
               .loops = ISA_PICK(fit_loops),
               .basis = {.count = atlas->count,
                         .order = order,
                         .columns = ARENA_NEW(&arena, float, (harmonics + SPARE_COLUMNS) * count),
                         .stretch = ARENA_NEW(&arena, float, (order + 1) * count),
                         .factor = ARENA_NEW(&arena, double, harmonics *harmonics)},
               .values = ARENA_NEW(&arena, float, rows * count * MAX_LANES),
               .parts = ARENA_NEW(&arena, float, rows * harmonics * MAX_LANES)};
    bool done = arena_check(&arena, error) && calibration_allocate(calibration, order, error);
    if (done) {
        reference_choose(&fit);
        basis_fill(&fit.basis, atlas, fit.loops);
        best_fit(&fit, calibration, errors);
    }
    arena_free(&arena);
    return done;
}
