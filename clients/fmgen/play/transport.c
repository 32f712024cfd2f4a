// Starting, stopping, changing and marking: what the player does between stretches of sound.
#include "clients/fmgen/play/player.h"

void player_tell(Player *player, Event event) {
    if (!ring_push(&player->events, &event))
        player->lost_events++;
}

// No ramp ends before an earlier one. That keeps every output's peak a mean of checked peaks.
static When ramp_begin(Player *player, int64_t frame) {
    When when = {frame, (int)MAX(player->ramp, player->ramps_end - frame)};
    player->ramps_end = when_end(when);
    return when;
}

static void ticks_restart(Player *player, int64_t frame) {
    int64_t interval = player->tick_interval, origin = player->takes->origin;
    player->next_tick =
        interval ? origin + MAX(CEIL_DIV(frame - origin, interval), 1) * interval : INT64_MAX;
}

static void onset_announce(Player *player, Event onset, int64_t room) {
    player->announced = onset.frame;
    markers_set(&player->markers, MARK_ONSET, onset.frame, room, onset.code);
    player_tell(player, onset);
}

// A step that is cut short ends here.
static void offset_announce(Player *player, int64_t frame) {
    player->offset.frame = MIN(player->offset.frame, frame);
    if (player->offset.step)
        player_tell(player, player->offset);
    player->offset.step = 0;
}

// Brings the current take's fader in line with the transport. One that is still fading out comes
// back up where it is; a silent one starts from its beginning.
static void fader_follow(Player *player, int64_t frame) {
    Take *take = player->takes;
    if (player->hush.length)
        return;
    if (player->playing && !player->started) {
        if (!take->running)
            take_begin(take, frame);
        ticks_restart(player, frame);
        player_tell(player, (Event){EVENT_START, frame});
        if (!take->protocol.count)
            onset_announce(player, (Event){EVENT_ONSET, frame, 1, 1, 1, ""}, INT64_MAX);
    }
    player->started = player->playing;
    float gain = player->playing ? player->gain : 0;
    if (gain == take->gain)
        return;
    // Steps have ramps of their own, so out of silence only the group that sounds throughout rises.
    bool gated = take->protocol.count && take->origin == frame && take->gain == 0;
    for (const Take *other = take->next; other; other = other->next)
        gated &= !other->running;
    When when = ramp_begin(player, frame);
    if (gated)
        take->lead_in = (Ramp){when.length > 0, {{when, 1}}};
    take_aim(take, gain, gated ? (When){frame} : when);
}

static void takes_expire(Player *player, int64_t frame) {
    int64_t hush_end = when_end(player->hush);
    bool hushed = player->hush.length && frame >= hush_end;
    takes_stop(player->takes, frame, hushed);
    if (hushed) {
        player->hush.length = 0;
        player->ramps_end = hush_end;
        player->started = false;
        fader_follow(player, hush_end);
    }
}

static void steps_announce(Player *player, int64_t frame) {
    const Take *take = player->takes;
    if (frame >= player->offset.frame)
        offset_announce(player, frame);
    if (!player->started || !take->cue || take->onset <= player->announced)
        return;
    const Cue *cue = take->cue;
    Event onset = {
        EVENT_ONSET, take->onset, take->protocol.repeat + 1, (int)(cue - take->protocol.cues) + 1,
        cue->code,   cue->label};
    onset_announce(player, onset, cue->duration + cue->gap);
    player->offset = onset;
    player->offset.kind = EVENT_OFFSET;
    player->offset.frame += cue->duration;
    if (frame >= player->offset.frame)
        offset_announce(player, frame);
}

static void ticks_announce(Player *player, int64_t frame) {
    if (frame < player->next_tick)
        return;
    int64_t tick = frame - (frame - player->next_tick) % player->tick_interval;
    markers_set(&player->markers, MARK_TICK, tick, player->tick_interval, 0);
    player_tell(player, (Event){EVENT_TICK, tick});
    player->next_tick = tick + player->tick_interval;
}

static void end_announce(Player *player, int64_t frame) {
    const Take *take = player->takes;
    if (!player->started || !take_is_over(take, frame))
        return;
    int64_t end = take->origin + take->protocol.length;
    offset_announce(player, end);
    player_tell(player, (Event){EVENT_DONE, end});
    player->playing = false;
    fader_follow(player, end);
    player->finished = player->serial;
}

void transport_close(Player *player) {
    end_announce(player, player->now);
    offset_announce(player, player->now);
    player_tell(player, (Event){EVENT_END, player->now});
}

int64_t transport_advance(Player *player, int64_t frame) {
    takes_expire(player, frame);
    end_announce(player, frame);
    int64_t next = player->hush.length ? when_end(player->hush) : INT64_MAX;
    int64_t boundary = takes_advance(player->takes, frame, player->ramp);
    next = MIN(next, boundary);
    steps_announce(player, frame);
    if (!player->started)
        return next;
    ticks_announce(player, frame);
    return MIN(next, player->next_tick);
}

static void take_replace(Player *player, Change *change, int64_t frame) {
    Take *old = player->takes, *take = change->take;
    change->take = nullptr;
    take->next = old;
    player->takes = take;
    if (!change->keeps_clock)
        offset_announce(player, frame);
    else if (player->offset.step)
        player->offset.label = take->protocol.cues[player->offset.step - 1].label;
    if (old && old->gain != 0)
        take_aim(old, 0, ramp_begin(player, frame));
    if (old && player->started && change->keeps_clock)
        take_begin(take, old->origin);
    else
        player->started = false;
}

static void hush_begin(Player *player, int64_t frame) {
    if (!player->hush.length)
        player->hush = (When){frame, CLAMP(player->ramp, player->rate / 100, player->rate / 12)};
    player->started = false;
    for (int kind = 0; kind < MARKS; kind++)
        player->markers.marks[kind].end = MIN(player->markers.marks[kind].end, frame);
}

static void transport_change(Player *player, const Change *change, int64_t frame) {
    const Take *take = player->takes;
    bool stops = change->sets_playing && !change->playing && player->playing;
    if (stops || change->panics) {
        offset_announce(player, frame);
        player_tell(player, (Event){change->panics ? EVENT_PANIC : EVENT_STOP, frame});
    }
    if (change->sets_playing)
        player->playing = change->playing;
    // A protocol that has run out cannot be resumed: it is silenced, and then begins again.
    if (change->panics ||
        (player->playing && !player->started && take->running && take_is_over(take, frame)))
        hush_begin(player, frame);
    if (change->tick_interval != player->tick_interval) {
        player->tick_interval = change->tick_interval;
        ticks_restart(player, frame);
    }
    player->gain = change->gain;
    fader_follow(player, frame);
}

void player_apply(Player *player, Change *change) {
    int64_t frame = player->now;
    takes_expire(player, frame);
    player->serial = change->serial;
    player->ramp = change->ramp;
    if (change->notes && ring_claim(&player->events)) {
        player_tell(player, (Event){EVENT_SET, frame, .notes = change->notes});
        change->notes = nullptr;
    }
    player->lost_events += change->notes != nullptr;
    if (change->take)
        take_replace(player, change, frame);
    for (int i = 0; i < change->edit_count; i++)
        bank_edit(&player->takes->bank, &change->edits[i], ramp_begin(player, frame),
                  &player->workshop);
    transport_change(player, change, frame);
}
