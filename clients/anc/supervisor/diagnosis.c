// Correlates the microphones with each loudspeaker's modelled antinoise, at every lag.
#include "clients/anc/supervisor/diagnosis.h"

#include <stdlib.h>

constexpr double ENOUGH_EXPLAINED = 0.7; // of the jump, by one fault
constexpr double ENOUGH_HEARD = 0.65;    // of the probe
constexpr double JUMP_KEEP = 0.5;        // per hop, since a fault takes a while to fill the room
constexpr double CLEAR_CHANCE =
    0.4;                         // a probe has an answer once chance alone makes no more of a fit
constexpr double SAME_FIT = 0.9; // of the best: a slip that matters spoils more than this

bool diagnosis_init(Diagnosis *diagnosis, Monitor *monitor, Error *error) {
    const Plant *plant = monitor->plant;
    int speakers = plant->speakers, reach = plant_reach(plant), lags = 2 * reach + 1;
    *diagnosis = (Diagnosis){
        .monitor = monitor,
        .back = algebra_signals(monitor->algebra, speakers, monitor->size),
        .slack = plant->paths->length,
        .reach = reach,
        .lagged = ARENA_NEW(&monitor->arena, float, (size_t)speakers *lags),
        .spread = ARENA_NEW(&monitor->arena, double, lags),
        .own = ARENA_NEW(&monitor->arena, double, speakers),
        .heard = ARENA_NEW(&monitor->arena, double, speakers),
    };
    for (int speaker = 0; speaker < speakers; speaker++)
        for (int n = 0; n < monitor->watched; n++) {
            int onset = responses_onset(plant->paths, speaker, monitor_mic(monitor, n), 0);
            if (onset >= plant->period)
                diagnosis->slack = MIN(diagnosis->slack, onset - plant->period);
        }
    return algebra_finish(monitor->algebra, error) && arena_check(&monitor->arena, error);
}

static void diagnosis_forget(Diagnosis *diagnosis, double keep) {
    int speakers = diagnosis->back.rows, lags = 2 * diagnosis->reach + 1;
    for (size_t i = 0; i < (size_t)speakers * lags; i++)
        diagnosis->lagged[i] *= keep;
    for (int lag = 0; lag < lags; lag++)
        diagnosis->spread[lag] *= keep;
    for (int speaker = 0; speaker < speakers; speaker++) {
        diagnosis->own[speaker] *= keep;
        diagnosis->heard[speaker] *= keep;
    }
    diagnosis->error *= keep;
    diagnosis->target *= keep;
}

void diagnosis_clear(Diagnosis *diagnosis) { diagnosis_forget(diagnosis, 0); }

// Copies the last `before` samples of circular rows, and then their first `after`, to the host.
static void diagnosis_unwrap(Diagnosis *diagnosis, const Signals *signals, int before, int after) {
    Monitor *monitor = diagnosis->monitor;
    algebra_copy(monitor->algebra, monitor->shared,
                 rows_from(signals->time, 0, signals->size - before), signals->rows, before);
    algebra_copy(monitor->algebra, rows_from(monitor->shared, 0, before), signals->time,
                 signals->rows, after);
    algebra_wait(monitor->algebra);
}

// The samples past the window's end are the antinoise still on its way, as far as any loop can be
// shorter.
static void diagnosis_gather_spread(Diagnosis *diagnosis) {
    Monitor *monitor = diagnosis->monitor;
    int hop = monitor->plant->hop, reach = diagnosis->reach;
    diagnosis_unwrap(diagnosis, &monitor->mics, hop + reach, reach);
    for (int n = 0; n < monitor->watched; n++) {
        const float *antinoise = rows_at(monitor->shared, n);
        double energy = monitor->loops->energy(antinoise, hop);
        for (int start = 0; start <= 2 * reach; start++) {
            diagnosis->spread[2 * reach - start] += energy;
            if (start < 2 * reach)
                energy += pow(antinoise[start + hop], 2) - pow(antinoise[start], 2);
        }
    }
}

static void diagnosis_gather_lags(Diagnosis *diagnosis, float antinoise_share, double weight) {
    Monitor *monitor = diagnosis->monitor;
    Algebra *algebra = monitor->algebra;
    const Signals *back = &diagnosis->back, *mics = &monitor->mics;
    int hop = monitor->plant->hop, reach = diagnosis->reach, lags = 2 * reach + 1;
    Rows target = rows_from(mics->time, 0, mics->size - hop);
    algebra_zero(algebra, mics->time, mics->rows, mics->size - hop);
    algebra_blend(algebra, (Blend){target, mics->rows, hop, 1, monitor->error, antinoise_share,
                                   monitor->antinoise});
    diagnosis->target += weight * algebra_dot(algebra, target, target, mics->rows, hop, nullptr);
    algebra_forward(algebra, mics);
    algebra_backpropagate(algebra, monitor->paths, back, mics);
    Factor each = {back->spectra.at, .row = back->spectra.stride};
    Factor played = {monitor->speakers.spectra.at, .row = back->spectra.stride};
    algebra_product(algebra, (Product){each, played, each, back->rows, 1, 1, back->bins, true, 1});
    algebra_inverse(algebra, back);
    diagnosis_unwrap(diagnosis, back, reach, reach + 1);
    for (size_t speaker = 0; speaker < (size_t)back->rows; speaker++)
        for (int lag = 0; lag < lags; lag++)
            diagnosis->lagged[speaker * lags + lag] +=
                weight * rows_at(monitor->shared, speaker)[lag];
}

static void diagnosis_gather_speaker(Diagnosis *diagnosis, int speaker, double weight) {
    Monitor *monitor = diagnosis->monitor;
    Algebra *algebra = monitor->algebra;
    const Signals *mics = &monitor->mics;
    int hop = monitor->plant->hop;
    Signals alone = monitor->speakers;
    alone.rows = 1;
    alone.spectra = rows_from(alone.spectra, speaker, 0);
    algebra_propagate(algebra, rows_from(monitor->paths, (size_t)speaker * mics->rows, 0), &alone,
                      mics);
    algebra_inverse(algebra, mics);
    Rows own = rows_from(mics->time, 0, mics->size - hop);
    diagnosis->own[speaker] += weight * algebra_dot(algebra, own, own, mics->rows, hop, nullptr);
    diagnosis->heard[speaker] +=
        weight * algebra_dot(algebra, own, monitor->error, mics->rows, hop, nullptr);
}

// The noise may come and go during a probe, so each hop counts in inverse proportion to its power.
void diagnosis_gather(Diagnosis *diagnosis, bool probing) {
    Monitor *monitor = diagnosis->monitor;
    if (!probing) {
        diagnosis_forget(diagnosis, JUMP_KEEP);
        diagnosis_gather_spread(diagnosis);
    }
    double error = algebra_dot(monitor->algebra, monitor->error, monitor->error, monitor->watched,
                               monitor->plant->hop, nullptr);
    double weight = probing ? 1 / (error + 1e-20) : 1;
    diagnosis->error += weight * error;
    diagnosis_gather_lags(diagnosis, probing ? 0 : 1, weight);
    for (int speaker = 0; speaker < diagnosis->back.rows; speaker++)
        diagnosis_gather_speaker(diagnosis, speaker, weight);
}

static double diagnosis_lagged(const Diagnosis *diagnosis, int speaker, int slip) {
    return diagnosis
        ->lagged[(size_t)speaker * (2 * diagnosis->reach + 1) + diagnosis->reach + slip];
}

// No loop is shorter than a period.
static int diagnosis_least_slip(const Diagnosis *diagnosis, int slipped) {
    return -CLAMP(diagnosis->slack + slipped, 0, diagnosis->reach);
}

// After a slip the error is the antinoise so delayed, less the antinoise. After a reversal it is
// -2 times that loudspeaker's. Where several faults would do, as with one tone, none is taken.
Finding diagnosis_explain_jump(const Diagnosis *diagnosis, int slipped, double surprise,
                               bool *reversed) {
    int speakers = diagnosis->back.rows, reach = diagnosis->reach, suspects = 0, culprit = -1;
    double allowed = (1 - ENOUGH_EXPLAINED * MAX(1 - 1 / surprise, 0.7)) * diagnosis->error,
           least = allowed;
    Finding finding = {};
    bool inside = false;
    for (int slip = diagnosis_least_slip(diagnosis, slipped); slip <= reach; slip++) {
        double misfit = diagnosis->target + diagnosis->spread[reach + slip];
        for (int speaker = 0; speaker < speakers; speaker++)
            misfit -= 2 * diagnosis_lagged(diagnosis, speaker, slip);
        suspects += misfit < allowed && !inside;
        inside = misfit < allowed;
        if (misfit < least) {
            least = misfit;
            finding.slip = slip;
        }
    }
    for (int speaker = 0; speaker < speakers; speaker++) {
        double misfit =
            diagnosis->error + 4 * (diagnosis->heard[speaker] + diagnosis->own[speaker]);
        suspects += misfit < allowed;
        culprit = misfit < allowed ? speaker : culprit;
    }
    for (int speaker = 0; speaker < speakers; speaker++)
        reversed[speaker] = speaker == culprit;
    finding.found = suspects == 1;
    return finding;
}

// The standard deviation of what the noise adds to a weighted correlation with so much antinoise.
// Microphones that stand together hear partly the same.
static double diagnosis_scatter(const Diagnosis *diagnosis, double own) {
    const Plant *plant = diagnosis->monitor->plant;
    double freedom = 2 * (probe_band_high(plant) - probe_band_low(plant)) * plant->hop;
    return sqrt(own / (freedom * sqrt(diagnosis->monitor->watched)));
}

// How much of the probe was heard with this slip, whatever each loudspeaker's sign.
static double diagnosis_heard(const Diagnosis *diagnosis, int slip) {
    double heard = 0;
    for (int speaker = 0; speaker < diagnosis->back.rows; speaker++)
        heard += fabs(diagnosis_lagged(diagnosis, speaker, slip));
    return heard;
}

Finding diagnosis_explain_probe(const Diagnosis *diagnosis, int slipped, bool *reversed) {
    int speakers = diagnosis->back.rows;
    double expected = 1e-300;
    Finding finding = {};
    for (int speaker = 0; speaker < speakers; speaker++)
        expected += diagnosis->own[speaker];
    for (int slip = diagnosis_least_slip(diagnosis, slipped); slip <= diagnosis->reach; slip++) {
        double fit = diagnosis_heard(diagnosis, slip) / expected;
        if (fit > finding.fit)
            finding = (Finding){.slip = slip, .fit = fit};
    }
    // Noise alone makes this fit at the best of the lags: the mean of a sum of magnitudes, and
    // three of its standard deviations.
    double chance =
        (0.8 * sqrt(speakers) + 1.8) * diagnosis_scatter(diagnosis, expected) / expected;
    if (chance > CLEAR_CHANCE * MAX(finding.fit, 1))
        return (Finding){.drowned = true, .fit = 1};
    if (diagnosis_heard(diagnosis, 0) > SAME_FIT * finding.fit * expected)
        finding.slip = 0;
    bool faulty = finding.slip || finding.fit > MOST_FIT;
    for (int speaker = 0; speaker < speakers; speaker++) {
        double own = diagnosis->own[speaker];
        faulty |= reversed[speaker] =
            -diagnosis_lagged(diagnosis, speaker, finding.slip) >
            MAX(0.5 * finding.fit * own, 2 * diagnosis_scatter(diagnosis, own));
    }
    finding.found = faulty && finding.fit > ENOUGH_HEARD;
    return finding;
}

double diagnosis_probe_gain(Diagnosis *diagnosis) {
    Monitor *monitor = diagnosis->monitor;
    int first = probe_band_low(monitor->plant) * monitor->size;
    int bins = (int)(probe_band_high(monitor->plant) * monitor->size) - first + 1;
    Rows band = rows_from(monitor->paths, 0, 2 * first);
    return algebra_dot(monitor->algebra, band, band, diagnosis->back.rows * monitor->watched,
                       2 * bins, nullptr) /
           bins;
}
