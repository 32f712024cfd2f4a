// Turns live edits into edits of single voices, at a cost in proportion to their number.
#include "clients/fmgen/plan/roster.h"
#include "clients/fmgen/plan/touches.h"

#include <stdlib.h>
#include <string.h>

// The host plays every gliding voice itself. A change to more is a crossfade between whole banks.
constexpr int MOST_GLIDES_AT_ONCE = 1024;

typedef struct {
    Roster *roster;
    const Touch *touches;
    int count;
    Entry *entries;    // [touch], as it will be
    VoiceEdit *voices; // [touch], likewise
} Revising;

static void field_set(Edits *edits, int index, const char *name, double value) {
    const Param *field = params_find(&generator_table, name);
    if (!value_equal(field, value_get(field, generator_at(edits->values, index)),
                     (Value){.real = value}))
        edits_set(edits, params_find(edits->table, "generators"), index, field,
                  (Value){.real = value});
}

// Whichever of amplitude, level and spl was set last holds. A new generator is silent until one is.
static void levels_choose(Edits *edits, const Touch *touch) {
    if (touch->after < 0)
        return;
    if (!touch->level && touch->before < 0)
        field_set(edits, touch->after, "amplitude", 0);
    for (const char *const *name = level_fields; touch->level && *name; name++)
        if (strcmp(touch->level, *name) != 0)
            field_set(edits, touch->after, *name, NAN);
}

static const Entry *entry_before(const Revising *work, int i) {
    return work->touches[i].before < 0 ? nullptr : &work->roster->entries[work->touches[i].before];
}

static bool touches_design(Revising *work, Designer designer, Error *error) {
    for (int i = 0; i < work->count; i++) {
        int index = work->touches[i].after;
        const Entry *old = entry_before(work, i);
        Voice *voice = &work->voices[i].voice;
        if (index < 0)
            continue;
        if (!roster_design(work->roster, designer, index, voice, &work->entries[i], error))
            return false;
        // Removing another generator changes this one's number, which must not change its noise.
        if (old && !work->touches[i].reshaped)
            voice->seed = work->entries[i].seed = old->seed;
    }
    return true;
}

static bool needs_slot(const Revising *work, int i) {
    const Entry *old = entry_before(work, i);
    return work->touches[i].after >= 0 && (!old || old->load.group != work->entries[i].load.group);
}

static bool slots_suffice(const Revising *work) {
    bool enough = true;
    for (int sign = -1; sign <= 1; sign += 2)
        for (int i = 0; i < work->count; i++)
            if (needs_slot(work, i))
                enough &= (work->roster->free[work->entries[i].load.group].count += sign) >= 0;
    return enough;
}

static bool loads_change(const Revising *work, double gain, Window window, Error *error) {
    AUTO_FREE Load *loads = memory_new(2 * sizeof(Load) * work->count);
    int count = 0;
    for (int i = 0; i < work->count; i++) {
        const Entry *old = entry_before(work, i);
        if (old)
            loads[count++] = (Load){old->load.group, old->load.output, -old->load.peak};
        if (work->touches[i].after >= 0)
            loads[count++] = work->entries[i].load;
    }
    return headroom_change(&work->roster->headroom, loads, count, gain, window.now, window.end,
                           error);
}

// A generator of this group that had the shared modulator before the change.
static int peer_find(const Roster *roster, int group) {
    for (const Entry *entry = roster->entries; entry < roster->entries + roster->count; entry++)
        if (entry->shared && entry->load.group == group)
            return entry->slot;
    return -1;
}

static void edit_append(Change *change, VoiceEdit edit) {
    for (int i = 0; i < (edit.kind == VOICE_CROSSFADE ? 2 : 1); i++)
        edit.spares[i] = aligned_alloc(alignof(Glide), sizeof(Glide));
    change->edits[change->edit_count++] = edit;
}

static void voice_append(Revising *work, int i, Change *change) {
    const Entry *old = entry_before(work, i);
    const Touch *touch = &work->touches[i];
    Entry *entry = &work->entries[i];
    VoiceEdit edit = work->voices[i];
    bool added = !old || needs_slot(work, i), joins = entry->shared && (added || !old->shared);
    if (added) {
        FreeSlots *slots = &work->roster->free[entry->load.group];
        entry->slot = slots->first;
        *slots = (FreeSlots){work->roster->next_free[slots->first], slots->count - 1};
    } else {
        entry->slot = old->slot;
    }
    edit.slot = entry->slot;
    edit.group = entry->load.group;
    edit.peer = joins ? peer_find(work->roster, edit.group) : -1;
    edit.lock = entry->locked && (added || joins || !old->locked);
    bool glides = !added && !touch->reshaped && !(touch->retuned && (entry->sweeps || old->sweeps));
    edit.kind = added ? VOICE_ADD : glides && !edit.lock ? VOICE_GLIDE : VOICE_CROSSFADE;
    edit_append(change, edit);
}

// Removals come last, so that every peer is still there and no slot is used twice.
static void edits_write(Revising *work, Change *change) {
    change->edits = aligned_alloc(alignof(VoiceEdit), 2 * sizeof(VoiceEdit) * work->count);
    for (int i = 0; i < work->count; i++)
        if (work->touches[i].after >= 0)
            voice_append(work, i, change);
    for (int i = 0; i < work->count; i++) {
        const Entry *old = entry_before(work, i);
        if (old && (work->touches[i].after < 0 || needs_slot(work, i))) {
            edit_append(change, (VoiceEdit){VOICE_REMOVE, old->slot, old->load.group, -1});
            roster_release(work->roster, old->load.group, old->slot);
        }
    }
}

static void entries_write(const Revising *work, int count_after) {
    Roster *roster = work->roster;
    for (int i = 0, removed = 0; i < work->count; i++) {
        if (work->touches[i].after >= 0)
            continue;
        int first = work->touches[i].before + 1, next = i + 1;
        while (next < work->count && work->touches[next].after >= 0)
            next++;
        int end = next < work->count ? work->touches[next].before : roster->count;
        removed++;
        memmove(roster->entries + first - removed, roster->entries + first,
                sizeof(Entry) * (end - first));
    }
    if (count_after > roster->room) {
        roster->room = 2 * count_after;
        roster->entries = memory_resize(roster->entries, sizeof(Entry) * roster->room);
    }
    roster->count = count_after;
    for (int i = 0; i < work->count; i++)
        if (work->touches[i].after >= 0)
            roster->entries[work->touches[i].after] = work->entries[i];
}

Revision roster_revise(Roster *roster, Designer designer, Edits *edits, Window window,
                       Change *change, Error *error) {
    int count;
    AUTO_FREE Touch *touches = touches_find(edits, roster->count, &count);
    for (int i = 0; i < count; i++)
        levels_choose(edits, &touches[i]);
    if (count > MOST_GLIDES_AT_ONCE)
        return REVISION_TOO_LARGE;
    AUTO_FREE Entry *entries = memory_new(sizeof(Entry) * count);
    AUTO_FREE VoiceEdit *voices = aligned_alloc(alignof(VoiceEdit), sizeof *voices * (count + 1));
    Revising work = {roster, touches, count, entries, memset(voices, 0, sizeof *voices * count)};
    roster->tables.full = false;
    if (!touches_design(&work, designer, error))
        return roster->tables.full ? REVISION_TOO_LARGE : REVISION_REFUSED;
    if (!slots_suffice(&work))
        return REVISION_TOO_LARGE;
    if (!loads_change(&work, pow(10, designer.params->gain / 20), window, error))
        return REVISION_REFUSED;
    if (count) {
        edits_write(&work, change);
        entries_write(&work, designer.params->generators.count);
    }
    return REVISION_DONE;
}
