// A bank holds voices in slots, group by group. Its mixer plays the steady ones; a voice that has
// been changed is taken out as a glide, and put back when it has arrived.
#pragma once

#include "clients/fmgen/play/glide.h"
#include "clients/fmgen/synth/mixer.h"

// Voices that start together.
typedef struct {
    Range slots, kinds[KINDS];
    int64_t origin; // the frame at which their clock read 0
    bool cued;      // they are to begin again from their starting phases
} Group;

// What the banks of one player share. The audio thread hands finished glides back through `spent`.
typedef struct {
    const SynthLoops *synth;
    const GlideLoops *loops;
    _Atomic(Glide *) spent;
    atomic_int gliding; // the weight of all their glides
    alignas(64) GlideScratch scratch;
} Workshop;

typedef struct {
    Score score;
    Mixer *mixer;
    Group *groups;

    Glide *glides;
    Glide **owners;          // [slot]: the glide that stands in for it, or nullptr
    int *moved, moved_count; // slots whose phases may have left their starting ones
    bool *has_moved;         // [slot]
} Bank;

typedef enum { VOICE_GLIDE, VOICE_CROSSFADE, VOICE_ADD, VOICE_REMOVE } VoiceEditKind;

typedef struct {
    VoiceEditKind kind;
    int slot, group;
    int peer;  // a slot whose modulator it joins, or -1
    bool lock; // its AM is to take up the FM's phase
    Voice voice;
    Glide *spares[2]; // room for glides; those that the bank takes become nullptr
} VoiceEdit;

void group_include(Group *, Kind, int slot) REALTIME;

void bank_edit(Bank *, VoiceEdit *, When, Workshop *) REALTIME;
static inline void bank_cue(Bank *bank, int group, int64_t frame) {
    bank->groups[group].origin = frame;
    bank->groups[group].cued = true;
}

// Carries the glides through frames that were lost, so that they arrive at the same phases.
void bank_skip(Bank *, int64_t from, int64_t to, Workshop *) REALTIME;
// Waits for the mixer, and brings it up to date with the glides that have begun or ended.
BlockStatus bank_settle(Bank *, int64_t frame, int64_t deadline, Workshop *) REALTIME;
// After bank_settle: adds one group, times `gain`, to out[output] + offset.
BlockStatus bank_play(Bank *, int group, Stretch, const float *gain, float *const *out, int offset,
                      int64_t deadline, Workshop *) REALTIME;
