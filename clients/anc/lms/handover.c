// What other threads hand to the signal path and take from it: filters and path models.
#include "clients/anc/lms/layout.h"
#include "clients/anc/lms/state.h"

#include <math.h>
#include <string.h>

bool handover_open(Lms *lms, const float *filter, Error *error) {
    Device *courier = lms->courier = device_create(lms->gpu, 1, false, error);
    if (!courier)
        return false;
    size_t floats = plan_filter_floats(&lms->plan);
    lms->offered = DEVICE_NEW_ON_HOST(courier, float, floats);
    for (int slot = 0; slot < RELAY_SLOTS; slot++) {
        lms->offers[slot].taps = DEVICE_NEW(courier, float, floats);
        lms->snapshots[slot].taps = DEVICE_NEW_ON_HOST(courier, float, floats);
    }
    return courier->finish(courier, error) && (!filter || lms_offer_filter(lms, filter, error));
}

bool lms_offer_filter(Lms *lms, const float *filter, Error *error) {
    const Plan *plan = &lms->plan;
    pthread_mutex_lock(&lms->filter_lock);
    for (size_t row = 0; row < (size_t)plan->speakers * plan->refs; row++)
        for (int tap = 0; tap < plan->taps; tap++) {
            float value = filter[row * plan->taps + tap];
            lms->offered[row * plan->padded_taps + tap] = isfinite(value) ? value : 0;
        }
    FilterSlot *slot = &lms->offers[lms->offer_relay.writing];
    slot->offer = ++lms->offers_made;
    lms->courier->copy(lms->courier, slot->taps, lms->offered,
                       sizeof(float) * plan_filter_floats(plan));
    bool sent = lms->courier->finish(lms->courier, error);
    if (sent)
        relay_publish(&lms->offer_relay);
    pthread_mutex_unlock(&lms->filter_lock);
    return sent;
}

bool lms_offer_paths(Lms *lms, const Responses *paths, Error *error) {
    const Plan *plan = &lms->plan;
    if (!plan->keeps_history)
        return true;
    if (paths->senders != plan->speakers || paths->receivers != plan->mics)
        return fail_input(error, "the new paths are %d x %d, and the running ones %d x %d",
                          paths->senders, paths->receivers, plan->speakers, plan->mics);
    pthread_mutex_lock(&lms->model_lock);
    Relay *relay = &lms->model_relay;
    int between = relay->between;
    if (!(between & RELAY_FRESH)) // the audio thread has done with it
        model_free(&lms->models[between]);
    bool built = model_build(&lms->models[relay->writing], plan, paths, lms->path_length, lms->gpu,
                             lms->threads, error);
    if (built) {
        relay_publish(relay);
        model_free(&lms->models[relay->writing]);
    }
    pthread_mutex_unlock(&lms->model_lock);
    return built;
}

// The audio thread is at rest, so this can take a snapshot in its place.
static void snapshot_force(Lms *lms) {
    constexpr float no_step = 0;
    Device *device = lms->device;
    FilterSlot *slot = &lms->snapshots[lms->snapshot_relay.writing];
    size_t bytes = sizeof(float) * plan_filter_floats(&lms->plan);
    bool alive = device->finish(device, &(Error){});
    if (lms->resetting) {
        memset(slot->taps, 0, bytes);
    } else {
        if (alive && lms->moving) {
            device->run(device, &(Program){1, {STAGE_COMMIT}}, &lms->plan, NO_DEADLINE);
            device->copy(device, &lms->plan.pace->step, &no_step, sizeof no_step);
        }
        device->copy(device, slot->taps, lms->plan.filters, bytes);
        if (!alive || !device->finish(device, &(Error){}))
            return;
    }
    slot->offer = lms->offer_taken;
    lms->copying = false;
    relay_publish(&lms->snapshot_relay);
}

void lms_copy_filter(Lms *lms, float *filter, bool exact) {
    const Plan *plan = &lms->plan;
    pthread_mutex_lock(&lms->filter_lock);
    if (exact)
        snapshot_force(lms);
    relay_take(&lms->snapshot_relay);
    const FilterSlot *snapshot = &lms->snapshots[lms->snapshot_relay.reading];
    const float *newest = snapshot->offer < lms->offers_made ? lms->offered : snapshot->taps;
    for (size_t row = 0; row < (size_t)plan->speakers * plan->refs; row++)
        memcpy(filter + row * plan->taps, newest + row * plan->padded_taps,
               sizeof(float) * plan->taps);
    pthread_mutex_unlock(&lms->filter_lock);
}
