// Builds the path model: packed spectra, and the gains and delay that size the step.
#include "clients/anc/lms/model.h"

#include "clients/anc/lms/layout.h"

#include <math.h>

constexpr int POWER_ROUNDS = 5;
constexpr int MOST_REACH = 64;

// Loads the paths and runs the power method on them. Gives the gains by rising frequency.
static bool gains_find(Plan plan, const Responses *responses, float *upload, Device *device,
                       float *gains, Error *error) {
    for (plan.speaker = 0; plan.speaker < plan.speakers; plan.speaker++) {
        plan.source = responses_at(responses, plan.speaker, 0);
        if (upload) {
            device->copy(device, upload, plan.source,
                         sizeof(float) * plan.mics * responses->length);
            plan.source = upload;
        }
        device->run(device, &(Program){2, {STAGE_LOAD, STAGE_PACK}}, &plan, NO_DEADLINE);
    }
    device->run(device, &(Program){1, {STAGE_RESCALE}}, &plan, NO_DEADLINE);
    for (int round = 0; round < POWER_ROUNDS; round++)
        device->run(device, &(Program){3, {STAGE_FORWARD, STAGE_BACKWARD, STAGE_RESCALE}}, &plan,
                    NO_DEADLINE);
    if (!device->finish(device, error))
        return false;
    AUTO_FREE float *frequencies = plan_frequencies(&plan.narrow, device);
    for (int bin = 0; bin < plan.narrow.bins; bin++)
        gains[(int)(frequencies[bin] * 2.0 * plan.narrow.bins)] = plan.power[bin];
    return true;
}

// The conventional scheme is stable only while step times gain times the response's slope over
// frequency is small. That slope is the gain of the paths weighted by time. Raises the gains where
// it is steeper nearby than the paths' mean delay accounts for: in notches and slow resonances.
static void gains_allow_for_ringing(float *gains, const float *late_gains, int bins, float delay) {
    int reach = (int)CLAMP(bins / delay, 1, MOST_REACH);
    for (int bin = 0; bin < bins; bin++) {
        int from = MAX(bin - reach, 0), to = MIN(bin + reach + 1, bins);
        double sum = 0;
        for (int near = from; near < to; near++)
            sum += late_gains[near];
        double slope = sqrt(MAX(late_gains[bin], sum / (to - from))) * 2 * bins / delay;
        gains[bin] = MAX(gains[bin], slope * MAX(slope / 2, sqrtf(gains[bin])));
    }
}

// Carries the gains from the narrow transform's frequencies to the wide one's bins.
static void gains_spread(const Plan *plan, const Device *device, const float *rising, float *wide) {
    int bins = plan->narrow.bins;
    AUTO_FREE float *frequencies = plan_frequencies(&plan->wide, device);
    for (int bin = 0; bin < plan->wide.bins; bin++) {
        double place = CLAMP(frequencies[bin] * 2.0 * bins - 0.5, 0, bins - 1);
        int below = MIN((int)place, bins - 2);
        float low = rising[below], high = rising[below + 1];
        wide[bin] = plan->modified ? low + (place - below) * (high - low) : MAX(low, high);
    }
}

static bool moments_sum(PathModel *paths, const Plan *plan, Error *error) {
    double energy = 0, delay = 0;
    for (size_t path = 0; path < (size_t)plan->speakers * plan->mics; path++) {
        energy += plan->moments[2 * path];
        delay += plan->moments[2 * path + 1];
    }
    paths->mean_gain = energy / plan->speakers;
    paths->delay = delay > energy ? sqrt(delay / energy) : 1;
    return isfinite(delay) || fail_input(error, "the paths hold samples far too large");
}

// `plan` is a copy, which gets buffers of its own from `device`.
static bool model_fill(PathModel *paths, Plan plan, const Responses *responses, int length,
                       Device *device, Error *error) {
    size_t size = 2 * (size_t)plan.narrow.bins, floats = (size_t)plan.mics * responses->length;
    float *upload = device->shares_memory ? nullptr : DEVICE_NEW(device, float, floats);
    float *gains = DEVICE_NEW_ON_HOST(device, float, plan.wide.bins);
    plan.taps = MIN(length, responses->length) - plan.silence;
    plan.padded_taps = responses->length;
    plan.turn = DEVICE_NEW(device, Turn, 1);
    plan.speaker_spectra = DEVICE_NEW(device, float, plan.speakers * size);
    plan.mic_spectra = DEVICE_NEW(device, float, plan.mics * size);
    plan.moments = DEVICE_NEW_ON_HOST(device, float, 2 * plan.speakers * plan.mics);
    plan.power = DEVICE_NEW_ON_HOST(device, float, plan.narrow.bins);
    device->reserve(device, &plan);
    Turn turn = {.model = *paths};
    device->copy(device, plan.turn, &turn, sizeof turn);
    if (!device->finish(device, error))
        return false;

    AUTO_FREE float *rising = memory_new(sizeof(float) * size);
    float *late = rising + plan.narrow.bins;
    Plan weighted = plan;
    weighted.time_weighted = true;
    if ((!plan.modified && !gains_find(weighted, responses, upload, device, late, error)) ||
        !gains_find(plan, responses, upload, device, rising, error) ||
        !moments_sum(paths, &plan, error))
        return false;
    if (!plan.modified)
        gains_allow_for_ringing(rising, late, plan.narrow.bins, paths->delay);
    gains_spread(&plan, device, rising, gains);
    device->copy(device, paths->gains, gains, sizeof(float) * plan.wide.bins);
    return device->finish(device, error);
}

bool model_build(Model *model, const Plan *plan, const Responses *responses, int length, Gpu *gpu,
                 int threads, Error *error) {
    Device *owner = device_create(gpu, 1, false, error);
    if (!owner)
        return false;
    size_t bins = (size_t)plan->speakers * plan->narrow.bins;
    *model = (Model){.owner = owner};
    model->paths.words = DEVICE_NEW(owner, int32_t, bins * plan->mics);
    model->paths.scales = DEVICE_NEW(owner, float, bins);
    model->paths.gains = DEVICE_NEW(owner, float, plan->wide.bins);
    Device *worker =
        owner->finish(owner, error) ? device_create(gpu, threads, false, error) : nullptr;
    bool built = worker && model_fill(&model->paths, *plan, responses, length, worker, error);
    device_destroy(worker);
    if (!built)
        model_free(model);
    return built;
}

void model_free(Model *model) {
    device_destroy(model->owner);
    *model = (Model){};
}
