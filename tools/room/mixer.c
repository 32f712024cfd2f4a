// Runs the room's convolvers, and adds crossfades, microphone noise and the mute.
#include "tools/room/mixer.h"

#include "common/dsp/random.h"

#include <string.h>

constexpr float MUTE_SECONDS = 0.02F;
constexpr float LEVEL_SECONDS = 0.25F;
// Up to this share of a core, the sources' and the feedback's paths stay on the CPU: they are done
// there about as soon, and a moving source then never makes the GPU allocate.
constexpr double SHARE_KEPT_ON_CPU = 0.1;

static void parts_free(PartPaths paths[PART_COUNT]) {
    for (Part part = 0; part < PART_COUNT; part++) {
        convolver_destroy(paths[part].convolver);
        paths[part] = (PartPaths){};
    }
}

static bool parts_build(const Mixer *mixer, PartPaths paths[PART_COUNT], Acoustics *acoustics,
                        unsigned parts, Error *error) {
    for (Part part = 0; part < PART_COUNT; part++) {
        const Responses *responses = acoustics_part(acoustics, part);
        if (!(parts >> part & 1) || !responses->senders)
            continue;
        Setup setup = mixer->setup;
        if (part != PART_SPEAKERS && convolver_cost(responses, &setup) < SHARE_KEPT_ON_CPU)
            setup.gpu = nullptr;
        paths[part] = (PartPaths){convolver_create(responses, &setup, error), responses->receivers};
        if (!paths[part].convolver) {
            parts_free(paths);
            return false;
        }
    }
    return true;
}

static int listeners_count(const Mixer *mixer) {
    return mixer->ports.count[GROUP_MIC] + mixer->ports.count[GROUP_ARRAY];
}

bool mixer_open(Mixer *mixer, const Setup *setup, const Ports *ports, Acoustics *acoustics,
                Error *error) {
    *mixer = (Mixer){.setup = *setup, .ports = *ports, .loops = ISA_PICK(sample_loops)};
    int rows = MAX(listeners_count(mixer), ports->count[GROUP_REF]);
    mixer->scratch = ARENA_NEW(&mixer->arena, float *, rows);
    for (int i = 0; mixer->scratch && i < rows; i++)
        mixer->scratch[i] = ARENA_NEW(&mixer->arena, float, setup->period);
    return arena_check(&mixer->arena, error) &&
           parts_build(mixer, mixer->playing, acoustics, ALL_PARTS, error);
}

void mixer_close(Mixer *mixer) {
    parts_free(mixer->playing);
    parts_free(mixer->other);
    arena_free(&mixer->arena);
}

bool mixer_ready(Mixer *mixer) {
    if (mixer->swap == SWAP_DONE) {
        parts_free(mixer->other);
        mixer->swap = SWAP_IDLE;
    }
    return mixer->swap == SWAP_IDLE;
}

bool mixer_swap(Mixer *mixer, Acoustics *acoustics, unsigned parts, double seconds, Error *error) {
    if (!parts_build(mixer, mixer->other, acoustics, parts, error))
        return false;
    mixer->swapping = parts;
    mixer->fade_frames = MAX(1, (int)(seconds * mixer->setup.rate));
    mixer->faded = 0;
    mixer->swap = SWAP_OFFERED;
    return true;
}

static void swap_begin(Mixer *mixer) {
    for (Part part = 0; part < PART_COUNT; part++) {
        PartPaths fresh = mixer->other[part], old = mixer->playing[part];
        if (!(mixer->swapping >> part & 1))
            continue;
        if (fresh.convolver && old.convolver)
            convolver_inherit(fresh.convolver, old.convolver);
        mixer->playing[part] = fresh;
        mixer->other[part] = old;
    }
}

// A value that runs from `start` by `slope` per frame, and stays between 0 and 1.
typedef struct {
    float start, slope;
} Ramp;

static float ramp_at(Ramp ramp, int t) { return CLAMP(ramp.start + ramp.slope * (float)t, 0, 1); }

// Level at both ends, so that it does not click.
static float ramp_gain(Ramp ramp, int t) {
    float x = ramp_at(ramp, t);
    return x * x * (3 - 2 * x);
}

static BlockStatus part_add(Mixer *mixer, const Block *block, Part part, PartPaths paths,
                            Ramp ramp) {
    if (!paths.convolver)
        return BLOCK_DONE;
    const float *const *in = block->in + (part == PART_SOURCES ? 0 : mixer->ports.count[GROUP_SRC]);
    float *const *out = block->out + (part == PART_FEEDBACK ? listeners_count(mixer) : 0);
    BlockStatus status = convolver_process(paths.convolver, in, mixer->scratch, block->deadline);
    for (int r = 0, frames = block->frames; r < paths.receivers; r++) {
        float *restrict to = out[r], *restrict from = mixer->scratch[r];
        for (int t = 0; ramp.slope != 0 && t < frames; t++)
            from[t] *= ramp_gain(ramp, t);
        for (int t = 0; t < frames; t++)
            to[t] += from[t];
    }
    return status;
}

// The sum of four uniform numbers is close to Gaussian, and bounded.
static void noise_fill(float *out, const Block *block, uint64_t seed, float rms) {
    float scale = rms * sqrtf(3) / 65536;
    for (int t = 0; t < block->frames; t++) {
        uint64_t bits = random_at(seed, (uint64_t)(block->frame + t));
        int sum =
            (int)((bits & 65535) + (bits >> 16 & 65535) + (bits >> 32 & 65535) + (bits >> 48));
        out[t] = scale * (float)(sum - 2 * 65535);
    }
}

static void outputs_begin(const Mixer *mixer, const Block *block) {
    int listeners = listeners_count(mixer);
    size_t bytes = sizeof(float) * block->frames;
    for (int i = 0; i < listeners + mixer->ports.count[GROUP_REF]; i++)
        if (i < listeners && mixer->noise > 0)
            noise_fill(block->out[i], block, random_at(mixer->seed, i), mixer->noise);
        else if (i >= listeners && i - listeners < mixer->ports.count[GROUP_SRC])
            memmove(block->out[i], block->in[i - listeners], bytes);
        else
            memset(block->out[i], 0, bytes);
}

static void outputs_finish(Mixer *mixer, const Block *block) {
    float frames = (float)block->frames, rate = (float)mixer->setup.rate, energy = 0;
    Ramp ramp = {mixer->gain, (mixer->mute ? -1 : 1) / (MUTE_SECONDS * rate)};
    int outputs = listeners_count(mixer) + mixer->ports.count[GROUP_REF];
    for (int i = 0; (mixer->mute || mixer->gain < 1) && i < outputs; i++)
        for (int t = 0; t < block->frames; t++)
            block->out[i][t] *= ramp_gain(ramp, t);
    mixer->gain = ramp_at(ramp, block->frames);

    int mics = mixer->ports.count[GROUP_MIC] ?: listeners_count(mixer);
    for (int i = 0; i < mics; i++)
        energy += mixer->loops->energy(block->out[i], block->frames);
    mixer->power = mixer->power + (energy / (frames * (float)mics) - mixer->power) * frames /
                                      (frames + LEVEL_SECONDS * rate);
}

BlockStatus mixer_process(Mixer *mixer, const Block *block) {
    bool fading = mixer->swap == SWAP_OFFERED;
    if (fading && mixer->faded == 0)
        swap_begin(mixer);
    outputs_begin(mixer, block);
    BlockStatus worst = BLOCK_DONE;
    for (Part part = 0; part < PART_COUNT; part++) {
        Ramp rising = {1, 0};
        if (fading && mixer->swapping >> part & 1) {
            float slope = 1 / (float)mixer->fade_frames;
            rising = (Ramp){slope * (float)mixer->faded, slope};
            BlockStatus status =
                part_add(mixer, block, part, mixer->other[part], (Ramp){1 - rising.start, -slope});
            worst = MAX(worst, status);
        }
        BlockStatus status = part_add(mixer, block, part, mixer->playing[part], rising);
        worst = MAX(worst, status);
    }
    if (fading && (mixer->faded += block->frames) >= mixer->fade_frames)
        mixer->swap = SWAP_DONE;
    outputs_finish(mixer, block);
    return worst;
}
