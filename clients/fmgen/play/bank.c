// Moves voices between the mixer and the glides, on the audio thread.
#include "clients/fmgen/play/bank.h"

// To make up for more lost frames than this could lose the next block too.
constexpr int MOST_SKIPPED = MAX_PERIOD;

void group_include(Group *group, Kind kind, int slot) {
    Range *range = &group->kinds[kind];
    *range = range->first == range->end
                 ? (Range){slot, slot + 1}
                 : (Range){MIN(range->first, slot), MAX(range->end, slot + 1)};
}

// The voice in a slot as it now sounds. A recurrence has phases of its own making.
static Voice slot_voice(const Bank *bank, int slot, const Group *group, int64_t clock) {
    if (bank->owners[slot])
        return bank->owners[slot]->voice;
    Voice voice = bank->score.voices[slot];
    if (voice.kind == KIND_RECURRENCE && !group->cued &&
        bank->mixer->wait(bank->mixer, 0) == BLOCK_DONE) {
        Phases phases = voice_phases(&voice, clock);
        recurrence_phases(&voice, bank->mixer->states[slot], &phases);
        voice_fit(&voice, clock, phases);
    }
    return voice;
}

static Glide *glide_begin(Bank *bank, VoiceEdit *edit, const Voice *voice, Workshop *workshop) {
    Glide **spare = edit->spares[0] ? &edit->spares[0] : &edit->spares[1], *glide = *spare;
    *spare = nullptr;
    glide->voice = *voice;
    glide->slot = edit->slot;
    glide->group = edit->group;
    glide->fresh = true;
    glide->next = bank->glides;
    glide->leaving = false;
    glide->born = glide->end = glide->reached = INT64_MIN;
    for (int name = 0; name < RAMPS; name++)
        glide->ramps[name].count = 0;
    workshop->gliding += glide_weight(glide);
    return bank->glides = bank->owners[edit->slot] = glide;
}

static void glide_shift(Glide *glide, RampName name, double size, When when) {
    ramp_add(&glide->ramps[name], (float)size, when);
    glide->end = MAX(glide->end, ramp_end(&glide->ramps[name]));
}

static void glide_fade(Glide *glide, float level, float swing, When when) {
    glide_shift(glide, RAMP_LEVEL, level - glide->voice.level, when);
    glide_shift(glide, RAMP_SWING, swing - glide->voice.swing, when);
    glide->voice.level = level;
    glide->voice.swing = swing;
}

static void glide_aim(Glide *glide, const Voice *target, When when) {
    const Voice *old = &glide->voice;
    if (old->source != SOURCE_NOISE) {
        glide_shift(glide, RAMP_FREQUENCY, turns_signed(target->step - old->step), when);
        glide_shift(glide, RAMP_DEVIATION, target->deviation - old->deviation, when);
        glide_shift(glide, RAMP_FM_RATE, turns_signed(target->fm_step - old->fm_step), when);
        glide_shift(glide, RAMP_PHASE, turns_signed(target->home - old->home), when);
    }
    glide_shift(glide, RAMP_AM_RATE, turns_signed(target->am_step - old->am_step), when);
    glide_shift(glide, RAMP_AM_PHASE, turns_signed(target->am_home - old->am_home), when);
    glide_fade(glide, target->level, target->swing, when);
    glide->voice = *target;
}

// The edit's voice, carrying on from the phases of `old` if there is one.
static Voice target_fit(const Bank *bank, const VoiceEdit *edit, const Voice *old, int64_t clock) {
    Voice target = edit->voice;
    Phases phases = {target.home, 0, target.am_home};
    if (old) {
        phases = voice_phases(old, clock);
        phases.carrier += target.home - old->home;
        phases.am += target.am_home - old->am_home;
    }
    if (edit->peer >= 0) {
        Voice peer = slot_voice(bank, edit->peer, &bank->groups[edit->group], clock);
        phases.fm = voice_fm_phase(&peer, clock);
    }
    if (edit->lock)
        phases.am = phases.fm + target.am_home;
    bool same_sweep = old && old->sweep_length == target.sweep_length && old->step == target.step &&
                      old->sweep_growth == target.sweep_growth;
    target.sweep_start = same_sweep ? old->sweep_start : clock;
    voice_fit(&target, clock, phases);
    return target;
}

// A new voice's modulator finishes the glide of the one whose phase it took, and so stays with it.
static void modulator_follow(Glide *glide, const Glide *leader) {
    const Voice *voice = &glide->voice;
    if (!leader || voice->source != SOURCE_TONE || voice->sweep_length ||
        voice->fm_step != leader->voice.fm_step)
        return;
    glide->ramps[RAMP_FM_RATE] = leader->ramps[RAMP_FM_RATE];
    if (voice->am_step == voice->fm_step)
        glide->ramps[RAMP_AM_RATE] = leader->ramps[RAMP_FM_RATE];
    glide->end = MAX(glide->end, ramp_end(&glide->ramps[RAMP_FM_RATE]));
}

void bank_edit(Bank *bank, VoiceEdit *edit, When when, Workshop *workshop) {
    const Group *group = &bank->groups[edit->group];
    int64_t clock = when.frame - group->origin;
    Glide *glide = bank->owners[edit->slot];
    if (edit->kind == VOICE_ADD) {
        glide = nullptr;
    } else if (!glide) {
        Voice voice = slot_voice(bank, edit->slot, group, clock);
        glide = glide_begin(bank, edit, &voice, workshop);
    }
    Voice target = target_fit(bank, edit, glide ? &glide->voice : nullptr, clock);
    if (glide && edit->kind == VOICE_GLIDE) {
        glide_aim(glide, &target, when);
        return;
    }
    if (glide) {
        glide_fade(glide, 0, 0, when);
        glide->leaving = true;
        if (glide->born == when.frame) // it has never sounded
            glide->end = when.frame;
        bank->owners[edit->slot] = nullptr;
    }
    if (edit->kind != VOICE_REMOVE) {
        const Glide *leader = edit->peer >= 0 ? bank->owners[edit->peer] : glide;
        glide = glide_begin(bank, edit, &target, workshop);
        glide->born = when.frame;
        glide->voice.level = glide->voice.swing = 0;
        glide_fade(glide, target.level, target.swing, when);
        modulator_follow(glide, leader);
    }
}

static void glide_land(Bank *bank, const Glide *glide, int64_t frame) {
    Group *group = &bank->groups[glide->group];
    const Voice *voice = &glide->voice;
    int slot = glide->slot;
    bank->owners[slot] = nullptr;
    bank->score.voices[slot] = *voice;
    bank->mixer->update(bank->mixer, slot);
    group_include(group, voice->kind, slot);
    if (voice->kind == KIND_RECURRENCE) {
        Phases phases = voice_phases(voice, frame - group->origin);
        bank->mixer->states[slot] = recurrence_at(voice, phases.carrier, phases.fm);
    }
    if (!bank->has_moved[slot])
        bank->moved[bank->moved_count++] = slot;
    bank->has_moved[slot] = true;
}

// Ends the glides that have arrived, and all those of the group `cued`.
static void glides_end(Bank *bank, int64_t frame, int cued, Workshop *workshop) {
    for (Glide **link = &bank->glides, *glide; (glide = *link);) {
        if (glide->end > frame && glide->group != cued) {
            link = &glide->next;
            continue;
        }
        if (!glide->leaving)
            glide_land(bank, glide, frame);
        *link = glide->next;
        workshop->gliding -= glide_weight(glide);
        glide->next = workshop->spent;
        while (!atomic_compare_exchange_weak(&workshop->spent, &glide->next, glide)) {
        }
    }
}

void bank_skip(Bank *bank, int64_t from, int64_t to, Workshop *workshop) {
    for (Glide *glide = bank->glides; glide; glide = glide->next) {
        int64_t origin = bank->groups[glide->group].origin;
        int64_t end = MIN(MIN(to, from + MOST_SKIPPED), glide->end);
        for (int64_t at = MAX(MAX(from, origin), glide->reached); at < end; at += MAX_SPAN)
            workshop->loops->glide_skip(glide,
                                        (Stretch){at, at - origin, (int)MIN(end - at, MAX_SPAN)},
                                        &workshop->scratch);
    }
}

BlockStatus bank_settle(Bank *bank, int64_t frame, int64_t deadline, Workshop *workshop) {
    BlockStatus status = bank->mixer->wait(bank->mixer, deadline);
    if (status != BLOCK_DONE)
        return status;
    for (Glide *glide = bank->glides; glide && glide->fresh; glide = glide->next) {
        bank->score.voices[glide->slot].kind = KIND_SILENT;
        bank->mixer->update(bank->mixer, glide->slot);
        glide->fresh = false;
    }
    glides_end(bank, frame, -1, workshop);
    return BLOCK_DONE;
}

static void group_rewind(Bank *bank, Range slots) {
    int kept = 0;
    for (int i = 0; i < bank->moved_count; i++) {
        int slot = bank->moved[i];
        Voice *voice = &bank->score.voices[slot];
        if (slot < slots.first || slot >= slots.end) {
            bank->moved[kept++] = slot;
            continue;
        }
        voice->phase = voice->home;
        voice->am_phase = voice->am_home;
        voice->fm_phase = 0;
        voice->sweep_start = 0;
        bank->has_moved[slot] = false;
        bank->mixer->update(bank->mixer, slot);
    }
    bank->moved_count = kept;
}

BlockStatus bank_play(Bank *bank, int number, Stretch stretch, const float *gain, float *const *out,
                      int offset, int64_t deadline, Workshop *workshop) {
    Group *group = &bank->groups[number];
    Mixer *mixer = bank->mixer;
    if (group->cued) {
        glides_end(bank, stretch.frame, number, workshop);
        group_rewind(bank, group->slots);
    }
    Span span = {.to = stretch.count, .fresh = group->cued};
    span_move(&span, stretch.clock);
    bool any = bank->glides != nullptr;
    for (int kind = 0; kind < KINDS; kind++) {
        span.slots[kind] = group->kinds[kind];
        any |= span.slots[kind].first < span.slots[kind].end;
    }
    group->cued = false;
    BlockStatus status = any ? mixer->play(mixer, &span, deadline) : BLOCK_DONE;
    if (!any || status != BLOCK_DONE)
        return status;

    float *mix = mixer->mix + span.from;
    for (Glide *glide = bank->glides; glide; glide = glide->next)
        if (glide->group == number)
            workshop->loops->glide_add(glide, stretch, bank->score.tables, workshop->synth,
                                       &workshop->scratch,
                                       mix + (size_t)glide->voice.output * mixer->stride);
    for (int output = 0; output < bank->score.outputs; output++)
        workshop->synth->add_scaled(out[output] + offset, mix + (size_t)output * mixer->stride,
                                    gain, stretch.count);
    return BLOCK_DONE;
}
