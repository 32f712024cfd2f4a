// Plays a bank's groups when its protocol says, under their envelopes.
#include "clients/fmgen/play/take.h"

#include <stdlib.h>

void glides_free(Glide *list) {
    for (Glide *next; list; list = next) {
        next = list->next;
        free(list);
    }
}

void take_destroy(Take *take) {
    if (!take)
        return;
    if (take->bank.mixer)
        take->bank.mixer->destroy(take->bank.mixer);
    glides_free(take->bank.glides);
    arena_free(&take->arena);
    free(take);
}

void take_begin(Take *take, int64_t origin) {
    take->running = true;
    take->origin = origin;
    take->cue = nullptr;
    take->lead_in.count = 0;
    bank_cue(&take->bank, 0, origin);
}

void take_aim(Take *take, float gain, When when) {
    ramp_add(&take->fader, gain - take->gain, when);
    take->gain = gain;
}

static int64_t take_advance(Take *take, int64_t frame, int ramp) {
    if (!take->running || !take->protocol.count || take_is_over(take, frame)) {
        take->cue = nullptr;
        return INT64_MAX;
    }
    const Cue *cue = protocol_find(&take->protocol, frame - take->origin);
    int64_t onset = take->origin + take->protocol.onset, end = onset + cue->duration;
    if (cue != take->cue || onset != take->onset) {
        take->cue = cue;
        take->onset = onset;
        take->step_ramp = (int)MIN(ramp, cue->duration / 2);
        bank_cue(&take->bank, cue->group, onset);
    }
    return frame < end ? end : end + cue->gap;
}

int64_t takes_advance(Take *list, int64_t frame, int ramp) {
    int64_t next = INT64_MAX;
    for (Take *take = list; take; take = take->next) {
        int64_t boundary = take_advance(take, frame, ramp);
        next = MIN(next, boundary);
    }
    return next;
}

void takes_stop(Take *list, int64_t frame, bool all) {
    for (Take *take = list; take; take = take->next)
        if (all || (take->gain == 0 && ramp_end(&take->fader) <= frame)) {
            take->running = false;
            take->gain = 0;
            take->fader.count = 0;
        }
}

// The fader times another ramp.
static void gain_fill(const Take *take, Stretch stretch, const Ramp *ramp, float target,
                      const GlideLoops *loops, float *gain) {
    loops->ramp_fill(gain, stretch.frame, stretch.count, &take->fader, take->gain);
    if (target == 1 && ramp_end(ramp) <= stretch.frame)
        return;
    float shape[GLIDE_ROOM];
    loops->ramp_fill(shape, stretch.frame, stretch.count, ramp, target);
    for (int i = 0; i < stretch.count; i++)
        gain[i] *= shape[i];
}

BlockStatus take_play(Take *take, int64_t frame, int count, float *const *out, int offset,
                      int64_t deadline, Workshop *workshop) {
    BlockStatus status = bank_settle(&take->bank, frame, deadline, workshop);
    if (status != BLOCK_DONE || !take->running)
        return status;
    float gain[GLIDE_ROOM];
    Stretch stretch = {frame, frame - take->origin, count};
    gain_fill(take, stretch, &take->lead_in, 1, workshop->loops, gain);
    status = bank_play(&take->bank, 0, stretch, gain, out, offset, deadline, workshop);
    const Cue *cue = take->cue;
    if (status != BLOCK_DONE || !cue || frame >= take->onset + cue->duration)
        return status;

    // Both of a step's ramps lie inside its duration.
    When rise = {take->onset, take->step_ramp};
    When fall = {take->onset + cue->duration - rise.length, rise.length};
    Ramp edges = {rise.length ? 2 : 0, {{rise, cue->gain}, {fall, -cue->gain}}};
    stretch.clock = frame - take->onset;
    gain_fill(take, stretch, &edges, rise.length ? 0 : cue->gain, workshop->loops, gain);
    return bank_play(&take->bank, cue->group, stretch, gain, out, offset, deadline, workshop);
}
