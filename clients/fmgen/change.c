// Decides what a live change takes: new settings, edits of single voices, or a whole new take.
#include "clients/fmgen/rack.h"

#include <stdlib.h>

// Bounds on the work that ramps under way may cost the audio thread.
constexpr int MOST_TAKES = 16;
constexpr int MOST_GLIDES = 2048;

// The last of start, stop, panic and `playing` holds.
static void transport_read(Edits *edits, const FmgenParams *params, Change *change) {
    change->playing = params->playing;
    change->sets_playing = !edits;
    for (int i = 0; edits && i < edits->count; i++) {
        const Param *param = edits->items[i].param;
        bool sets = strcmp(param->name, "playing") == 0;
        if (sets || param->when == ACTION) {
            change->playing = sets ? params->playing : strcmp(param->name, "start") == 0;
            change->sets_playing = true;
            change->panics |= strcmp(param->name, "panic") == 0;
        }
    }
    if (change->playing != params->playing)
        edits_set_number(edits, "playing", change->playing);
}

static bool edits_restart(const Edits *edits, const FmgenParams *params) {
    static const char *const names[] = {"generators", "accumulator", "repeats", "shuffle", "seed"};
    for (const Edit *edit = edits->items; edit && edit < edits->items + edits->count; edit++)
        for (int i = 0; !edit->list && i < (params->protocol.count ? COUNT(names) : 2); i++)
            if (strcmp(edit->param->name, names[i]) == 0 &&
                !value_equal(edit->param, edit->old, value_get(edit->param, params)))
                return true;
    return edits_touch(edits, "protocol");
}

static bool take_prepare(Rack *rack, Designer designer, Change *change, Error *error) {
    if (rack->takes >= MOST_TAKES)
        return fail_input(error, "%d presets are still fading out; wait for the ramp", MOST_TAKES);
    Roster roster;
    change->take = roster_build(&roster, designer, &rack->machine, error);
    if (!change->take)
        return false;
    roster_free(&rack->roster);
    rack->roster = roster;
    rack->takes++;
    return true;
}

static bool voices_prepare(Rack *rack, Designer designer, Edits *edits, Change *change,
                           Error *error) {
    if (!edits || edits_restart(edits, designer.params))
        return take_prepare(rack, designer, change, error);
    const Player *player = rack->player;
    bool glides = edits_touch(edits, "generators") || edits_touch(edits, "fm_shape");
    if (glides && player->workshop.gliding > MOST_GLIDES)
        return fail_input(error, "too many generators are still ramping; wait for the ramp");
    int64_t now = player->now, ramps_end = player->ramps_end;
    Window window = {now, MAX(now + change->ramp, ramps_end) + rack->machine.period};
    Revision revision = roster_revise(&rack->roster, designer, edits, window, change, error);
    if (revision != REVISION_TOO_LARGE)
        return revision == REVISION_DONE;
    *error = (Error){};
    change->keeps_clock = true;
    return take_prepare(rack, designer, change, error);
}

Change *rack_prepare(Rack *rack, const FmgenParams *params, Edits *edits, Error *error) {
    int rate = rack->player->rate;
    Change *change = memory_new(sizeof *change);
    change->serial = rack->serial + 1;
    change->gain = (float)pow(10, params->gain / 20);
    change->ramp = (int)lround(params->ramp * rate);
    if (params->marker_interval > 0)
        change->tick_interval = MAX(llround(params->marker_interval * rate), rate / 100);
    transport_read(edits, params, change);
    if (!voices_prepare(rack, (Designer){params, rate, &rack->calibration}, edits, change, error)) {
        change_free(change);
        return nullptr;
    }
    if (rack->log.stream)
        change->notes = log_notes(params, edits);
    rack->serial = change->serial;
    if (change->sets_playing)
        rack->last_start = change->serial;
    return change;
}

void change_free(Change *change) {
    for (int i = 0; i < change->edit_count; i++) {
        free(change->edits[i].spares[0]);
        free(change->edits[i].spares[1]);
    }
    take_destroy(change->take);
    free(change->edits);
    free(change->notes);
    free(change);
}
