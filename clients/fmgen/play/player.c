// Plays a block, in stretches within which the transport has nothing to do.
#include "clients/fmgen/play/player.h"

#include <string.h>

// Hands back the takes that have faded out, once their mixers are idle.
static void takes_retire(Player *player) {
    for (Take **link = &player->takes->next, *take; (take = *link);) {
        if (take->running || take->bank.mixer->wait(take->bank.mixer, 0) == BLOCK_LATE) {
            link = &take->next;
            continue;
        }
        *link = take->next;
        for (const Glide *glide = take->bank.glides; glide; glide = glide->next)
            player->workshop.gliding -= glide_weight(glide);
        take->next = player->retired;
        while (!atomic_compare_exchange_weak(&player->retired, &take->next, take)) {
        }
    }
}

static void hush_apply(const Player *player, int64_t frame, int count, float *const *out,
                       int offset) {
    float gain[GLIDE_ROOM] = {};
    player->workshop.loops->fall_add(gain, frame, count, player->hush, 1);
    for (int output = 0; output < player->outputs; output++)
        for (int i = 0; i < count; i++)
            out[output][offset + i] *= gain[i];
}

// Changes are refused before they could pass the limit. This holds it against rounding too.
static void outputs_finish(Player *player, const Block *block) {
    for (int output = 0; output < player->outputs; output++) {
        float *out = block->out[output], limit = player->limit;
        float peak = player->sample_loops->peak(out, block->frames);
        for (int i = 0; peak > limit && i < block->frames; i++)
            out[i] = CLAMP(out[i], -limit, limit);
        if (peak > player->peaks[output])
            atomic_store_explicit(&player->peaks[output], MIN(peak, limit), memory_order_relaxed);
    }
}

static BlockStatus stretches_play(Player *player, const Block *block) {
    for (int offset = 0, count; offset < block->frames; offset += count) {
        int64_t frame = block->frame + offset, next = transport_advance(player, frame);
        count = (int)MIN(next - frame, MIN(block->frames - offset, MAX_SPAN));
        for (Take *take = player->takes; take; take = take->next) {
            BlockStatus status = take_play(take, frame, count, block->out, offset, block->deadline,
                                           &player->workshop);
            if (status != BLOCK_DONE)
                return status;
        }
        if (player->hush.length)
            hush_apply(player, frame, count, block->out, offset);
        if (player->markers.level > 0)
            markers_play(&player->markers, frame, count, offset, block->out[player->outputs],
                         block->midi);
    }
    return BLOCK_DONE;
}

static void frames_lose(Player *player, EventKind why, int64_t first, int64_t count) {
    player_tell(player, (Event){why, first, count});
    for (Take *take = player->takes; take; take = take->next)
        bank_skip(&take->bank, first, first + count, &player->workshop);
}

BlockStatus player_process(Player *player, const Block *block) {
    if (block->skipped > 0)
        frames_lose(player, EVENT_XRUN, block->frame - block->skipped, block->skipped);
    for (int output = 0; output < player->outputs + (player->markers.level > 0); output++)
        memset(block->out[output], 0, sizeof(float) * block->frames);
    BlockStatus status = stretches_play(player, block);
    if (status == BLOCK_DONE)
        outputs_finish(player, block);
    else
        frames_lose(player, EVENT_LATE, block->frame, block->frames);
    takes_retire(player);
    atomic_store_explicit(&player->now, block->frame + block->frames, memory_order_release);
    return status;
}
