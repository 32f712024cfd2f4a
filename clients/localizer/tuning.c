// Live changes: builds a new Tuning, with a new analyzer if it needs one, and swaps it in.
#include "clients/localizer/engine.h"

#include <stdlib.h>

struct Change {
    Localizer *localizer;
    Tuning *tuning; // the new one, and after `apply` the old one
};

void analyzer_release(Analyzer *analyzer) {
    if (analyzer && --analyzer->users == 0)
        analyzer_destroy(analyzer);
}

static bool analyzer_renew(Localizer *self, const LocalizerParams *params, Error *error) {
    const LocalizerParams *planned = &self->planned;
    if (self->newest && params->method == planned->method &&
        params->band_low == planned->band_low && params->band_high == planned->band_high)
        return true;
    Analyzer *analyzer = analyzer_create(&self->shop, params, error);
    if (!analyzer)
        return false;
    analyzer_release(self->newest);
    analyzer->users = 1;
    self->newest = analyzer;
    self->planned = (LocalizerParams){
        .method = params->method, .band_low = params->band_low, .band_high = params->band_high};
    return true;
}

// This is most of a change's cost, so it is kept until the mounting changes.
static void cells_turn(Localizer *self, const Rotation *rotation) {
    if (point_dot(rotation->front, self->turned_by.front) +
            point_dot(rotation->up, self->turned_by.up) >
        2 - 1e-12)
        return;
    self->turned_by = *rotation;
    for (int cell = 0; cell < MAP_CELLS; cell++)
        self->turned[cell] = map_cell_at(rotation_undo(rotation, map_cell_direction(cell)));
}

Tuning *tuning_create(Localizer *self, const LocalizerParams *params, Error *error) {
    if (params->hop && params->hop < SHORTEST_HOP) {
        error_set(error, ERROR_INPUT, "hop is %d, but must be at least %d samples", params->hop,
                  SHORTEST_HOP);
        return nullptr;
    }
    if (!analyzer_renew(self, params, error))
        return nullptr;
    self->newest->users++;
    double gain = pow(10, params->sensitivity / 10);
    bool published = params->method == METHOD_MVDR;
    Tuning *tuning = memory_new(sizeof *tuning);
    *tuning = (Tuning){.analyzer = self->newest,
                       .hop = plan_hop(params, self->shop.array.rate),
                       .wanted = {params->sources, KEEP_SCORE / gain, params->floor},
                       .gain = gain,
                       .rules = {params->sources, params->hold, !published},
                       .rotation = rotation_from_angles(params->yaw, params->pitch, params->roll),
                       .mute = params->mute};
    self->chosen_hop = params->frame && params->hop ? 0 : tuning->hop;
    cells_turn(self, &tuning->rotation);
    for (int cell = 0; cell < MAP_CELLS; cell++)
        tuning->map_indices[cell] = analyzer_map_index(self->newest, self->turned[cell]);
    return tuning;
}

void tuning_destroy(Tuning *tuning) {
    if (tuning)
        analyzer_release(tuning->analyzer);
    free(tuning);
}

Change *localizer_prepare(Engine *engine, const void *params, Edits *edits, Error *error) {
    if (edits_touch(edits, "panic"))
        edits_set_number(edits, "mute", 1);
    Tuning *tuning = tuning_create((Localizer *)engine, params, error);
    if (!tuning)
        return nullptr;
    Change *change = memory_new(sizeof *change);
    *change = (Change){(Localizer *)engine, tuning};
    return change;
}

void localizer_apply(Engine *engine, Change *change) {
    Localizer *self = (Localizer *)engine;
    change->tuning = atomic_exchange(&self->tuning, change->tuning);
    self->due = 0; // the hop may have changed
}

void localizer_discard(Change *change) {
    while (change->localizer->in_use == change->tuning)
        clock_sleep(1e-4);
    tuning_destroy(change->tuning);
    free(change);
}
