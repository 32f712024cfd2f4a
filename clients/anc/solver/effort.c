// Compares the spectra of the residual and the noise, hop by hop.
#include "clients/anc/solver/effort.h"
#include "common/dsp/fft.h"

#include <string.h>

constexpr double KEEP = 0.7;        // of the spectra, per step
constexpr double MOST_RISE = 1.022; // of the overall share per hop: 3 dB a second

// Drawing a filter toward a good one takes nothing from it, as drawing it toward silence does.
constexpr double ANCHORED_PENALTY = 10.0;

constexpr float HARD_LIMITING = 0.75f; // a limiter gain; above it the limiter alone does as well
constexpr double LEAST_SQUEEZE = 1e-3;

bool effort_init(Effort *effort, Problem *problem, int bins, Error *error) {
    Algebra *algebra = problem->algebra;
    int size = fft_good_size(problem->plant->hop / problem->factor);
    *effort = (Effort){
        .problem = problem,
        .frames = algebra_signals(algebra, problem->mics.rows, size),
        .window = algebra_shared_rows(algebra, 1, size),
        .powers = algebra_shared_rows(algebra, 2, size + 2),
        .residual = ARENA_NEW(&problem->arena, float, size / 2 + 1),
        .noise = ARENA_NEW(&problem->arena, float, size / 2 + 1),
        .ceiling = 1,
        .bins = bins,
        .cost = ARENA_NEW(&problem->arena, float, bins),
    };
    return algebra_finish(algebra, error) && arena_check(&problem->arena, error);
}

void effort_restart(Effort *effort) {
    effort->ceiling = 1;
    effort->squeeze = 0;
    memset(effort->residual, 0, effort->frames.bins * sizeof(float));
    memset(effort->noise, 0, effort->frames.bins * sizeof(float));
}

static void effort_measure(Effort *effort, Rows signals, int count, float *power) {
    Algebra *algebra = effort->problem->algebra;
    const Signals *frames = &effort->frames;
    Factor spectra = {frames->spectra.at, .term = frames->spectra.stride};
    algebra_zero(algebra, frames->time, frames->rows, frames->size);
    algebra_blend(
        algebra, (Blend){frames->time, frames->rows, count, 1, signals, .gain = effort->window.at});
    algebra_forward(algebra, frames);
    algebra_product(
        algebra, (Product){{power}, spectra, spectra, 1, 1, frames->rows, frames->bins, true, 1});
}

// Returns the share of the noise that is still heard, over all frequencies.
static double effort_smooth(Effort *effort, float trust) {
    double residual = 0, noise = 0;
    float fresh = (1 - KEEP) * trust;
    for (int bin = 0; bin < effort->frames.bins; bin++) {
        residual += effort->residual[bin] +=
            fresh * (rows_at(effort->powers, 0)[2 * bin] - effort->residual[bin]);
        noise += effort->noise[bin] +=
            fresh * (rows_at(effort->powers, 1)[2 * bin] - effort->noise[bin]);
    }
    return (residual + 1e-36) / (noise + 1e-36);
}

static double effort_share(const Effort *effort, int bin) {
    return MIN((effort->residual[bin] + 1e-36) / (effort->noise[bin] + 1e-36), 4);
}

void effort_update(Effort *effort, const SolverTask *task, bool anchored, Rows residual) {
    Problem *problem = effort->problem;
    int count = MIN(problem->fresh, effort->frames.size), last = effort->frames.bins - 1;
    for (int t = 0; count != effort->window_length && t < count; t++)
        effort->window.at[t] = 1 - cos(2 * M_PI * (t + 0.5) / count);
    effort->window_length = count;
    effort_measure(effort, rows_from(residual, 0, problem->size - count), count,
                   rows_at(effort->powers, 0));
    effort_measure(effort, rows_from(problem->noise, 0, problem->size - count), count,
                   rows_at(effort->powers, 1));
    algebra_wait(problem->algebra);

    if (task->limiter < HARD_LIMITING)
        effort->squeeze = CLAMP(1.15 * effort->squeeze, LEAST_SQUEEZE, 1e3);
    else
        effort->squeeze *= effort->squeeze > LEAST_SQUEEZE / 100 ? 0.95 : 0;

    // A sound at the microphones that has nothing to do with the filter must not drive the cost up.
    double overall = effort_smooth(effort, task->weight);
    effort->ceiling = MIN(overall, MOST_RISE * effort->ceiling + 1e-9);
    double scale = task->doubt * MIN(1, 2 * effort->ceiling / overall);
    double penalty = task->penalty * (anchored ? ANCHORED_PENALTY : 1);
    for (int bin = 0; bin < effort->bins; bin++) {
        double place = (double)bin * last / (effort->bins - 1);
        int below = MIN((int)place, last - 1);
        double low = effort_share(effort, below), high = effort_share(effort, below + 1);
        effort->cost[bin] = penalty + scale * (low + (place - below) * (high - low));
    }
}
