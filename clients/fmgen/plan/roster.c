// Lays the generators out in a new bank, sorted so that like voices on one output lie together.
#include "clients/fmgen/plan/roster.h"

#include <stdlib.h>

// Free slots for generators that are added live: so many over all groups, or half as many again.
constexpr int SPARE_SLOTS = 4096;
constexpr int MOST_SPARE_SLOTS = 65536;

Mixer *mixer_create(const Machine *machine, const Score *score, Error *error) {
    return (machine->gpu ? gpu_mixer_create : cpu_mixer_create)(machine, score, error);
}

bool roster_design(Roster *roster, Designer designer, int index, Voice *voice, Entry *entry,
                   Error *error) {
    const Generator *generator = generator_at(designer.params, index);
    int group = generator_group(designer.params, generator);
    if (!headroom_has_group(&roster->headroom, group))
        return fail_input(error, "generator %d: no step of the protocol plays its group, %d",
                          index + 1, group);
    double peak;
    designer.tables = &roster->tables;
    if (!voice_design(&designer, index, voice, &peak, error))
        return false;
    *entry = (Entry){.load = {group, voice->output, peak},
                     .frequency = voice->source == SOURCE_NOISE ? 0 : (float)generator->frequency,
                     .seed = voice->seed,
                     .shared = generator->modulator == MODULATOR_SHARED,
                     .locked = voice->am_step == voice->fm_step,
                     .sweeps = voice->sweep_length > 0};
    return true;
}

void roster_release(Roster *roster, int group, int slot) {
    roster->next_free[slot] = roster->free[group].first;
    roster->free[group] = (FreeSlots){slot, roster->free[group].count + 1};
}

void roster_free(Roster *roster) {
    free(roster->entries);
    free(roster->free);
    free(roster->next_free);
    headroom_free(&roster->headroom);
    tables_free(&roster->tables);
    *roster = (Roster){};
}

static int keys_compare(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

// Group, kind and output, above the generator's index.
static uint64_t *keys_sort(Designer designer) {
    const FmgenParams *params = designer.params;
    uint64_t *keys = memory_new(sizeof *keys * params->generators.count);
    bool sorted = true;
    for (int i = 0; i < params->generators.count; i++) {
        const Generator *generator = generator_at(params, i);
        keys[i] = (uint64_t)generator_group(params, generator) << 52 |
                  (uint64_t)generator_kind(params, generator, designer.rate) << 48 |
                  (uint64_t)generator->output << 32 | (uint64_t)i;
        sorted &= i == 0 || keys[i - 1] < keys[i];
    }
    if (!sorted)
        qsort(keys, params->generators.count, sizeof *keys, keys_compare);
    return keys;
}

// Gives each group its slots. Returns how many there are in all.
static int groups_lay_out(const Headroom *headroom, const FmgenParams *params, Group *groups) {
    for (int i = 0; i < params->generators.count; i++)
        groups[MIN(generator_group(params, generator_at(params, i)), headroom->groups)].slots.end++;
    int slots = 0;
    for (int i = 0; i < headroom->groups; i++) {
        int count = groups[i].slots.end;
        count += CLAMP(count / 2, SPARE_SLOTS / headroom->groups, MOST_SPARE_SLOTS);
        groups[i].slots = (Range){slots, slots + count};
        slots += count;
    }
    return slots;
}

static bool voices_design(Roster *roster, Designer designer, Bank *bank, Error *error) {
    AUTO_FREE uint64_t *keys = keys_sort(designer);
    const uint64_t *key = keys, *end = keys + roster->count;
    for (int number = 0; number <= roster->headroom.groups; number++) {
        Group *group = &bank->groups[number];
        bool stray = number == roster->headroom.groups; // of no step, and refused at once
        int slot = stray ? 0 : group->slots.first;
        for (; key < end && (stray || *key >> 52 == (uint64_t)number); key++, slot++) {
            Entry *entry = &roster->entries[(uint32_t)*key];
            Voice *voice = &bank->score.voices[slot];
            if (!roster_design(roster, designer, (int)(uint32_t)*key, voice, entry, error))
                return false;
            entry->slot = slot;
            group_include(group, voice->kind, slot);
            headroom_add(&roster->headroom, entry->load);
        }
        for (int spare = group->slots.end - 1; spare >= slot; spare--) {
            bank->score.voices[spare].kind = KIND_SILENT;
            roster_release(roster, number, spare);
        }
    }
    return true;
}

static bool take_fill(Take *take, Roster *roster, Designer designer, const Machine *machine,
                      Error *error) {
    const FmgenParams *params = designer.params;
    Arena *arena = &take->arena;
    Bank *bank = &take->bank;
    bank->groups = ARENA_NEW(arena, Group, roster->headroom.groups + 1);
    int slots = bank->groups ? groups_lay_out(&roster->headroom, params, bank->groups) : 0;

    bank->score = (Score){.voices = ARENA_NEW(arena, Voice, slots),
                          .slots = slots,
                          .outputs = params->outputs,
                          .recurrences = params->accumulator != ACCUMULATOR_EXACT,
                          .two = params->accumulator == ACCUMULATOR_TWO};
    bank->owners = ARENA_NEW(arena, Glide *, slots);
    bank->moved = ARENA_NEW(arena, int, slots);
    bank->has_moved = ARENA_NEW(arena, bool, slots);
    protocol_init(&take->protocol, params, designer.rate, arena);
    roster->next_free = memory_new(sizeof(int) * slots);
    if (!arena_check(arena, error) || !bank->groups ||
        !voices_design(roster, designer, bank, error) ||
        !headroom_begin(&roster->headroom, pow(10, params->gain / 20), error))
        return false;

    bank->score.usual = bank->groups[0].kinds;
    bank->score.table_size = tables_room(&roster->tables);
    bank->score.tables_used = roster->tables.used;
    bank->score.tables = ARENA_NEW(arena, float, bank->score.table_size);
    if (!arena_check(arena, error))
        return false;
    tables_freeze(&roster->tables, bank->score.tables);
    bank->mixer = mixer_create(machine, &bank->score, error);
    return bank->mixer != nullptr;
}

Take *roster_build(Roster *roster, Designer designer, const Machine *machine, Error *error) {
    int count = designer.params->generators.count;
    *roster = (Roster){.entries = memory_new(sizeof(Entry) * count), .count = count, .room = count};
    headroom_init(&roster->headroom, designer.params);
    tables_init(&roster->tables);
    roster->free = memory_new(sizeof(FreeSlots) * roster->headroom.groups);
    Take *take = memory_new(sizeof *take);
    if (take_fill(take, roster, designer, machine, error))
        return take;
    take_destroy(take);
    roster_free(roster);
    return nullptr;
}
