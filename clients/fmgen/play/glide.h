// A voice in transition. The host plays it, whatever the back end, until its ramps are over.
#pragma once

#include "clients/fmgen/play/ramp.h"
#include "clients/fmgen/synth/loops.h"

// The first three bend the carrier's phase away from the closed form.
typedef enum {
    RAMP_FREQUENCY,
    RAMP_DEVIATION,
    RAMP_FM_RATE,
    RAMP_PHASE,
    RAMP_AM_RATE,
    RAMP_AM_PHASE,
    RAMP_LEVEL,
    RAMP_SWING,
    RAMPS
} RampName;

typedef struct Glide {
    Voice voice; // the target, kept fitted to the phases reached so far
    Ramp ramps[RAMPS];
    int64_t born, end; // frames: when it began to rise from nothing, if it did, and when it arrives
    int64_t reached;   // the frame up to which its phases have been summed
    int slot, group;
    bool leaving; // it fades out, and its slot is another's
    bool fresh;   // the mixer may still be playing its slot
    struct Glide *next;
} Glide;

// What it costs, in tones.
static inline int glide_weight(const Glide *glide) { return 1 + glide->voice.taps / 64; }

constexpr int GLIDE_ROOM = MAX_SPAN + 3 * ROW;

typedef struct {
    float lags[2][GLIDE_ROOM], wave[GLIDE_ROOM];
    uint32_t phases[GLIDE_ROOM];
    alignas(64) float mixing[MIX_SCRATCH];
} GlideScratch;

// A stretch of frames, on JACK's count and on the voices' clock.
typedef struct {
    int64_t frame, clock;
    int count;
} Stretch;

// Arrays are padded by a row.
typedef struct {
    // values += size x a raised cosine that falls from 1 to 0
    void (*fall_add)(float *values, int64_t frame, int count, When, float size) REALTIME;
    void (*ramp_fill)(float *values, int64_t frame, int count, const Ramp *, float target) REALTIME;
    void (*glide_add)(Glide *, Stretch, const float *tables, const SynthLoops *, GlideScratch *,
                      float *out) REALTIME;
    void (*glide_skip)(Glide *, Stretch, GlideScratch *) REALTIME; // sums the phases only
} GlideLoops;

ISA_DECLARE(GlideLoops, glide_loops);
