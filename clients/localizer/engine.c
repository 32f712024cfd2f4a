// The engine's life, and its audio thread.
#include "clients/localizer/engine.h"

#include "common/base/pool.h"

#include <stdlib.h>

constexpr int WAITING_ESTIMATES = 256;
constexpr int WAITING_MAPS = 2;

double localizer_cost(const Setup *setup, const void *values) {
    const LocalizerParams *params = values;
    bool ideal = !params->calibration && !params->positions;
    if (params->method != METHOD_MVDR)
        return ideal ? 0.004 : 0.02;
    double share = fmin(params->band_high, setup->rate / 2.) / 24000;
    return (ideal ? 0.001 : 0.008) * share * setup->rate / plan_hop(params, setup->rate);
}

// Holds the longest span, a period, and a quarter of a second by which the analysis may lag.
static bool tape_create(Localizer *self, const Setup *setup, Error *error) {
    Tape *tape = &self->shop.tape;
    for (tape->size = 1; tape->size < self->frame + 2 * setup->period + setup->rate / 4;)
        tape->size *= 2;
    size_t count = (size_t)self->shop.array.channels * tape->size;
    if (!setup->gpu) {
        tape->samples = ARENA_NEW(&self->arena, float, count);
        return (self->shop.pool = pool_create(setup->threads, error)) != nullptr;
    }
    if (!(self->queue = gpu_queue_create(setup->gpu, GPU_BACKGROUND, error)))
        return false;
    tape->loops = ISA_PICK(tape_loops);
    tape->samples = GPU_NEW_PINNED(self->queue, float, count);
    return gpu_finish(self->queue, error);
}

// Tracks carry on through the gap.
static void state_take_over(Localizer *self, Localizer *previous) {
    worker_wait(previous->worker, NO_DEADLINE);
    self->tracker = previous->tracker;
    memcpy(self->sent, previous->sent, sizeof self->sent);
    self->recorded = self->unbroken = self->needed = self->analysed = previous->recorded;
}

static bool localizer_build(Localizer *self, const Setup *setup, const LocalizerParams *params,
                            Error *error) {
    self->shop.gpu = setup->gpu, self->shop.threads = setup->threads;
    self->frame = plan_frame(params, setup->rate);
    ring_init(&self->estimates, &self->arena, sizeof(Estimate), WAITING_ESTIMATES);
    ring_init(&self->maps, &self->arena, MAP_CELLS * sizeof(float), WAITING_MAPS);
    if (!array_open(&self->shop.array, params, setup->rate, error) ||
        !tape_create(self, setup, error) || !arena_check(&self->arena, error))
        return false;
    Tuning *tuning = tuning_create(self, params, error);
    self->tuning = tuning;
    if (tuning && params->beams)
        self->beams = beams_create(&self->shop.array, params->beams, &self->arena, error);
    if (tuning && (self->beams || !params->beams))
        self->worker = worker_create(localizer_listen, self, error);
    return self->worker != nullptr;
}

Engine *localizer_create(const Setup *setup, const void *values, Ports *ports, Error *error) {
    const LocalizerParams *params = values;
    Localizer *self = memory_new(sizeof *self);
    if (!localizer_build(self, setup, params, error)) {
        localizer_destroy((Engine *)self);
        return nullptr;
    }
    if (setup->previous)
        state_take_over(self, (Localizer *)setup->previous);
    *ports = (Ports){{self->shop.array.channels, params->beams},
                     .latency = params->beams ? self->shop.array.block : 0};
    return (Engine *)self;
}

void localizer_destroy(Engine *engine) {
    Localizer *self = (Localizer *)engine;
    worker_destroy(self->worker);
    tuning_destroy(self->tuning);
    analyzer_release(self->newest);
    beams_destroy(self->beams);
    pool_destroy(self->shop.pool);
    gpu_queue_destroy(self->queue);
    array_close(&self->shop.array);
    arena_free(&self->arena);
    free(self);
}

// A block that would overwrite what the analysis may be reading is left out, as a gap.
static void block_record(Localizer *self, const Block *block) {
    const Tape *tape = &self->shop.tape;
    int64_t end = block->frame + block->frames;
    if (end - self->needed > tape->size) {
        self->unbroken = end;
    } else {
        if (block->frame != self->recorded)
            self->unbroken = block->frame;
        for (int m = 0; m < self->shop.array.channels; m++)
            tape_write(tape, m, block->frame, block->in[m], block->frames);
    }
    self->recorded = end;
}

BlockStatus localizer_process(Engine *engine, const Block *block) {
    Localizer *self = (Localizer *)engine;
    bool hurried = block->deadline != NO_DEADLINE;
    if (self->hurried != hurried)
        self->hurried = hurried;
    if (!hurried)
        worker_wait(self->worker, NO_DEADLINE);
    block_record(self, block);
    if (self->beams)
        beams_process(self->beams, block, atomic_load(&self->tuning)->mute);
    if (self->recorded >= self->due || self->recorded == self->unbroken) {
        if (hurried)
            worker_kick(self->worker);
        else
            localizer_listen(self); // it would be waited for anyway
    }
    return self->gpu_lost ? BLOCK_FAILED : BLOCK_DONE;
}

void localizer_settle(Engine *engine) { worker_wait(((Localizer *)engine)->worker, NO_DEADLINE); }
