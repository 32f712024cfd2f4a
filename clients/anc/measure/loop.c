// Joins the offline host and three convolvers.
#include "clients/anc/measure/loop.h"

#include "clients/anc/engine.h"
#include "clients/anc/params.h"
#include "common/base/arena.h"
#include "common/dsp/random.h"
#include "common/dsp/samples.h"
#include "gpu/convolver.h"
#include "gpu/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Below this many CPU seconds per second, a convolver is done before a GPU has answered.
constexpr double GPU_WORTH = 0.02;

constexpr int MOST_FAULTS_TOLD = 20;

struct LoopParts {
    Arena arena;
    Offline *offline;
    Responses model, feedback_model;
    Convolver *sources, *speakers, *feedback;
    float **fed_back;
    int block, feedback_count, faults_told;
    float hiss;
    Random random;
};
typedef struct LoopParts LoopParts;

static bool state_is_fault(const char *state) {
    return strstr(state, "tripped") == state || strstr(state, "repairing") == state ||
           strstr(state, "stopped") == state;
}

static void state_note(void *context, int64_t, const Message *message) {
    Loop *loop = context;
    LoopParts *parts = loop->parts;
    if (strcmp(message->address, "state") != 0)
        return;
    const char *state = message->fields[0].s;
    if (strcmp(state, loop->state) != 0 && state_is_fault(state) &&
        parts->faults_told++ < MOST_FAULTS_TOLD)
        say("at %.2f s, %s", (double)parts->offline->frame / parts->offline->rate, state);
    snprintf(loop->state, sizeof loop->state, "%s", state);
}

static bool controller_open(Loop *loop, const Settings *given, const Acoustics *acoustics,
                            double seconds, Error *error) {
    LoopParts *parts = loop->parts;
    const Responses *speakers = &acoustics->speakers;
    AncParams params = *(const AncParams *)given->params;
    if (!params.paths) {
        if (!responses_delayed(&parts->model, speakers, parts->block, error) ||
            !responses_delayed(&parts->feedback_model, &acoustics->feedback, parts->block, error))
            return false;
        params.given_paths = &parts->model;
        params.given_feedback = acoustics->feedback.senders ? &parts->feedback_model : nullptr;
    }
    Settings settings = *given;
    settings.params = &params;
    parts->offline =
        offline_open(&settings, (OfflineFormat){speakers->rate, parts->block, seconds}, error);
    if (!parts->offline)
        return false;
    parts->offline->listener = state_note;
    parts->offline->listener_context = loop;
    const int *count = parts->offline->ports.count;
    loop->ref_count = MAX(count[ANC_REF], acoustics->sources.senders);
    loop->heard = parts->offline->in + count[ANC_REF];
    return (count[ANC_OUT] == speakers->senders && count[ANC_ERR] == speakers->receivers) ||
           fail_input(error,
                      "the paths are for %d loudspeakers and %d microphones, but the room has %d "
                      "and %d",
                      count[ANC_OUT], count[ANC_ERR], speakers->senders, speakers->receivers);
}

static bool convolver_open(Convolver **convolver, const Responses *responses,
                           const LoopParts *parts, const HostParams *host, Error *error) {
    if (!responses->senders)
        return true;
    Setup setup = {responses->rate, parts->block, MAX(host->threads, 1)};
    if (offline_backend(parts->offline) == BACKEND_CUDA &&
        convolver_cost(responses, &setup) > GPU_WORTH && !(setup.gpu = gpu_open(host->gpu, error)))
        return false;
    *convolver = convolver_create(responses, &setup, error);
    return *convolver != nullptr;
}

static float **blocks_take(LoopParts *parts, int count) {
    float **blocks = ARENA_NEW(&parts->arena, float *, count);
    for (int i = 0; blocks && i < count; i++)
        blocks[i] = ARENA_NEW(&parts->arena, float, parts->block);
    return blocks;
}

bool loop_open(Loop *loop, const Settings *settings, const Acoustics *acoustics, int block,
               double seconds, Error *error) {
    LoopParts *parts = memory_new(sizeof *parts);
    *parts = (LoopParts){.block = block, .feedback_count = acoustics->feedback.receivers};
    *loop = (Loop){.mics = acoustics->speakers.receivers, .parts = parts};
    if (!controller_open(loop, settings, acoustics, seconds, error))
        return false;
    loop->refs = blocks_take(parts, loop->ref_count);
    loop->noise = blocks_take(parts, loop->mics);
    parts->fed_back = blocks_take(parts, parts->feedback_count);
    return arena_check(&parts->arena, error) &&
           convolver_open(&parts->sources, &acoustics->sources, parts, settings->host, error) &&
           convolver_open(&parts->speakers, &acoustics->speakers, parts, settings->host, error) &&
           convolver_open(&parts->feedback, &acoustics->feedback, parts, settings->host, error);
}

void loop_close(Loop *loop) {
    LoopParts *parts = loop->parts;
    if (!parts)
        return;
    offline_close(parts->offline);
    convolver_destroy(parts->sources);
    convolver_destroy(parts->speakers);
    convolver_destroy(parts->feedback);
    responses_free(&parts->model);
    responses_free(&parts->feedback_model);
    arena_free(&parts->arena);
    free(parts);
    *loop = (Loop){};
}

void loop_set_hiss(Loop *loop, double level) { loop->parts->hiss = (float)pow(10, level / 20); }

// The sum of four uniform numbers is near enough to Gaussian, and far cheaper.
static void hiss_add(LoopParts *parts, float *samples) {
    float scale = parts->hiss * sqrtf(3) / 65536;
    for (int t = 0; t < parts->block; t++) {
        uint64_t bits = random_at(parts->random.seed, parts->random.position++);
        int sum = (uint16_t)bits + (uint16_t)(bits >> 16) + (uint16_t)(bits >> 32) + (bits >> 48);
        samples[t] += scale * (float)(sum - 2 * 65535);
    }
}

static bool convolver_run(Convolver *convolver, float **in, float **out, Error *error) {
    return !convolver ||
           convolver_process(convolver, (const float *const *)in, out, NO_DEADLINE) == BLOCK_DONE ||
           fail_system(error, "the GPU was lost while it simulated the room");
}

bool loop_step(Loop *loop, Error *error) {
    LoopParts *parts = loop->parts;
    Offline *offline = parts->offline;
    if (!convolver_run(parts->sources, loop->refs, loop->noise, error) ||
        !convolver_run(parts->speakers, offline->out, loop->heard, error) ||
        !convolver_run(parts->feedback, offline->out, parts->fed_back, error))
        return false;
    for (int mic = 0; mic < loop->mics; mic++) {
        if (parts->hiss > 0)
            hiss_add(parts, loop->noise[mic]);
        for (int t = 0; t < parts->block; t++)
            loop->heard[mic][t] += loop->noise[mic][t];
    }
    for (int ref = 0; ref < offline->ports.count[ANC_REF]; ref++) {
        memcpy(offline->in[ref], loop->refs[ref], sizeof(float) * parts->block);
        for (int t = 0; ref < parts->feedback_count && t < parts->block; t++)
            offline->in[ref][t] += parts->fed_back[ref][t];
    }
    if (!offline_step(offline, parts->block, error))
        return false;
    const SampleLoops *loops = ISA_PICK(sample_loops);
    for (int speaker = 0; speaker < offline->outputs; speaker++)
        loop->peak = fmaxf(loop->peak, loops->peak(offline->out[speaker], parts->block));
    return true;
}

bool loop_save_filter(Loop *loop, const char *path, Error *error) {
    return engine_save_filter(offline_engine(loop->parts->offline), path, error);
}
