// Loads rooms and handles live changes.
//
// A change is only checked when it arrives. Its responses are built once it is due and the fade
// before it has ended, so a stream of moves costs one build per fade, of the latest position.
#include "tools/room/engine.h"

#include "tools/room/mixer.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    RoomParams *params;
    Acoustics acoustics; // a folder's, or the shapes of the shoebox's
    unsigned parts;      // a bit for each whose responses it alters
} Wish;

typedef struct {
    Mixer mixer;
    Wish wish; // applied, and not yet built
} Room;

struct Change {
    Room *room;
    Wish wish;
    bool applied;
};

// A folder is read whole. A shoebox has taps in the given parts only.
static bool room_load(const RoomParams *params, int rate, unsigned parts, Acoustics *acoustics,
                      Error *error) {
    return params->room ? acoustics_read(acoustics, params->room, rate, error)
                        : geometry_build(params, rate, parts, acoustics, error);
}

bool room_speaker_responses(const void *values, int rate, Responses *to_mics, Responses *to_refs,
                            Error *error) {
    RoomParams params = *(const RoomParams *)values;
    params.array = false;
    Acoustics acoustics;
    if (!room_load(&params, rate, 1 << PART_SPEAKERS, &acoustics, error))
        return false;
    *to_mics = acoustics.speakers;
    *to_refs = acoustics.feedback;
    responses_free(&acoustics.sources);
    return to_mics->senders || fail_input(error, "the room has no loudspeakers");
}

double room_cost(const Setup *setup, const void *params) {
    Acoustics acoustics;
    double cost = 0;
    if (room_load(params, setup->rate, 0, &acoustics, &(Error){}))
        for (Part part = 0; part < PART_COUNT; part++)
            cost += convolver_cost(acoustics_part(&acoustics, part), setup);
    acoustics_free(&acoustics);
    return cost;
}

static Ports ports_of(const RoomParams *params, const Acoustics *acoustics) {
    int array = !params->room && params->array ? ARRAY_CHANNELS : 0;
    return (Ports){{
        [GROUP_SRC] = acoustics->sources.senders,
        [GROUP_SPK] = acoustics->speakers.senders,
        [GROUP_MIC] = MAX(acoustics->sources.receivers, acoustics->speakers.receivers) - array,
        [GROUP_ARRAY] = array,
        [GROUP_REF] = MAX(acoustics->sources.senders, acoustics->feedback.receivers),
    }};
}

// The array and the references may fall silent; all other ports must stay as they are.
static bool ports_check(const Ports *have, const Ports *needed, Error *error) {
    for (int group = GROUP_SRC; group <= GROUP_REF; group++)
        if (needed->count[group] > have->count[group] ||
            (needed->count[group] < have->count[group] && group < GROUP_ARRAY))
            return fail_input(
                error, "that room has %d %s ports and this one %d; ports are set at start",
                needed->count[group], room_client.groups[group].name, have->count[group]);
    return true;
}

static void levels_set(Mixer *mixer, const RoomParams *params) {
    mixer->mute = params->mute;
    mixer->noise = params->noise > NOISE_OFF ? (float)pow(10, params->noise / 20) : 0;
    mixer->seed = (uint64_t)params->seed;
}

Engine *room_create(const Setup *setup, const void *values, Ports *ports, Error *error) {
    const RoomParams *params = values;
    Acoustics acoustics;
    if (!room_load(params, setup->rate, ALL_PARTS, &acoustics, error))
        return nullptr;
    // A room that was swapped in may use fewer ports than the first.
    const Room *previous = (const Room *)setup->previous;
    *ports = ports_of(params, &acoustics);
    if (previous && ports_check(&previous->mixer.ports, ports, &(Error){}))
        *ports = previous->mixer.ports;
    Room *room = memory_new(sizeof *room);
    bool done = mixer_open(&room->mixer, setup, ports, &acoustics, error);
    acoustics_free(&acoustics);
    levels_set(&room->mixer, params);
    room->mixer.gain = params->mute ? 0 : 1;
    if (done)
        return (Engine *)room;
    room_destroy((Engine *)room);
    return nullptr;
}

static void wish_free(Wish *wish) {
    params_free(&room_client.params, wish->params);
    acoustics_free(&wish->acoustics);
    *wish = (Wish){};
}

void room_destroy(Engine *engine) {
    Room *room = (Room *)engine;
    mixer_close(&room->mixer);
    wish_free(&room->wish);
    free(room);
}

BlockStatus room_process(Engine *engine, const Block *block) {
    return mixer_process(&((Room *)engine)->mixer, block);
}

static unsigned parts_touched(const Edits *edits) {
    static const struct {
        const char *name;
        unsigned parts;
    } effects[] = {
        {"room", ALL_PARTS},           {"size", ALL_PARTS},
        {"rt60", ALL_PARTS},           {"taps", ALL_PARTS},
        {"mics", ALL_PARTS},           {"array", ALL_PARTS},
        {"array_position", ALL_PARTS}, {"sources", 1 << PART_SOURCES},
        {"lead", 1 << PART_SOURCES},   {"speakers", 1 << PART_SPEAKERS},
    };
    unsigned parts = 0;
    for (int i = 0; i < COUNT(effects); i++)
        parts |= edits_touch(edits, effects[i].name) ? effects[i].parts : 0;
    return parts;
}

static bool wish_check(const Room *room, Wish *wish, const Edits *edits, Error *error) {
    if (wish->params->room && !edits_touch(edits, "room"))
        return fail_input(error, "a measured room is playing, and only the shoebox can be altered");
    if (!room_load(wish->params, room->mixer.setup.rate, 0, &wish->acoustics, error))
        return false;
    Ports needed = ports_of(wish->params, &wish->acoustics);
    return ports_check(&room->mixer.ports, &needed, error);
}

Change *room_prepare(Engine *engine, const void *params, Edits *edits, Error *error) {
    if (edits_touch(edits, "panic"))
        edits_set_number(edits, "mute", 1);
    geometry_follow_edits(edits);
    Change *change = memory_new(sizeof *change);
    *change = (Change){(Room *)engine,
                       {params_copy(&room_client.params, params), .parts = parts_touched(edits)}};
    if (!change->wish.parts || wish_check(change->room, &change->wish, edits, error))
        return change;
    room_discard(change);
    return nullptr;
}

void room_apply(Engine *engine, Change *change) {
    levels_set(&((Room *)engine)->mixer, change->wish.params);
    change->applied = true;
}

void room_discard(Change *change) {
    if (change->applied && change->wish.parts) {
        Wish overtaken = change->room->wish;
        change->room->wish = change->wish;
        change->room->wish.parts |= overtaken.parts;
        change->wish = overtaken;
    }
    wish_free(&change->wish);
    free(change);
}

void room_report(Engine *engine, Report *report) {
    Room *room = (Room *)engine;
    Wish *wish = &room->wish;
    if (report->meters_due)
        report_float(report, "level", 10 * log10f(room->mixer.power + 1e-20F));
    if (!mixer_ready(&room->mixer) || !wish->parts)
        return;
    Error error = {};
    if (!(wish->params->room || geometry_build(wish->params, room->mixer.setup.rate, wish->parts,
                                               &wish->acoustics, &error)) ||
        !mixer_swap(&room->mixer, &wish->acoustics, wish->parts, wish->params->fade, &error)) {
        error_prepend(&error, "the room stays as it was");
        report->warn(report, error.text);
    }
    wish_free(wish);
}
