// Steps are whole numbers of samples and every repeat is equally long, so nothing drifts.
#include "clients/fmgen/play/protocol.h"

#include "common/dsp/random.h"

#include <stdckdint.h>
#include <string.h>

static Cue cue_make(const Step *step, int rate) {
    return (Cue){llround(step->duration * rate), llround(step->gap * rate),
                 (float)pow(10, step->gain / 20), step->group,
                 step->code ? step->code : MIN(step->group, 127)};
}

static int64_t cycle_length(const FmgenParams *params, int rate) {
    int64_t cycle = 0;
    for (int i = 0; i < params->protocol.count; i++) {
        Cue cue = cue_make((const Step *)params->protocol.items + i, rate);
        cycle += cue.duration + cue.gap;
    }
    return cycle;
}

int64_t protocol_length(const FmgenParams *params, int rate) {
    int64_t length = 0;
    bool endless = ckd_mul(&length, cycle_length(params, rate), params->repeats);
    return endless || !length ? INT64_MAX : length;
}

void protocol_init(Protocol *protocol, const FmgenParams *params, int rate, Arena *arena) {
    int count = params->protocol.count;
    *protocol = (Protocol){.cues = ARENA_NEW(arena, Cue, count),
                           .count = count,
                           .shuffle = params->shuffle,
                           .seed = (uint64_t)params->seed,
                           .cycle = cycle_length(params, rate),
                           .length = protocol_length(params, rate),
                           .order = ARENA_NEW(arena, int, count),
                           .repeat = -1};
    for (int i = 0; protocol->cues && i < count; i++) {
        const Step *step = (const Step *)params->protocol.items + i;
        const char *text = step->label ? step->label : "";
        char *label = arena_take(arena, strlen(text) + 1);
        protocol->cues[i] = cue_make(step, rate);
        protocol->cues[i].label = label ? memcpy(label, text, strlen(text) + 1) : nullptr;
    }
}

// Fisher and Yates, from the seed and the repeat's number alone.
static void repeat_begin(Protocol *protocol, int64_t repeat) {
    uint64_t seed = random_at(protocol->seed, (uint64_t)repeat);
    for (int i = 0; i < protocol->count; i++) {
        int other = protocol->shuffle ? (int)(random_at(seed, i) % (uint64_t)(i + 1)) : i;
        protocol->order[i] = protocol->order[other];
        protocol->order[other] = i;
    }
    protocol->repeat = repeat;
    protocol->onset = repeat * protocol->cycle;
    protocol->place = 0;
}

const Cue *protocol_find(Protocol *protocol, int64_t time) {
    if (time / protocol->cycle != protocol->repeat || time < protocol->onset)
        repeat_begin(protocol, time / protocol->cycle);
    for (;; protocol->place++) {
        const Cue *cue = &protocol->cues[protocol->order[protocol->place]];
        if (time < protocol->onset + cue->duration + cue->gap)
            return cue;
        protocol->onset += cue->duration + cue->gap;
    }
}
