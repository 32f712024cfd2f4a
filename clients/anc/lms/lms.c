// The order of the signal path's steps, for every back end: the audio thread's side.
#include "clients/anc/lms/layout.h"
#include "clients/anc/lms/state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr double CROSSFADE = 0.005;        // seconds
constexpr double SNAPSHOT_INTERVAL = 0.25; // seconds
constexpr int MOST_WARMED = 8192;          // samples; more would hold up an output that is ready

static Program program_of(ProgramKind kind, const Plan *plan) {
    Program program = {2, {STAGE_INTAKE, STAGE_PLAY}, .learning = kind != PROGRAM_PLAY};
    if (!program.learning)
        return program;
    if (!plan->fused) // it follows PROGRAM_PLAY
        program.count = 0;
    if (kind == PROGRAM_CORRECT && !plan->fused)
        program.stages[program.count++] = STAGE_FORWARD;
    program.stages[program.count++] = STAGE_ERROR;
    if (!plan->fused)
        program.stages[program.count++] = STAGE_BACKWARD;
    program.stages[program.count++] = STAGE_GRADIENT;
    return program;
}

// Begins the crossfade to a reset or offered filter, if there is one.
static void filter_adopt(Lms *lms, int64_t deadline) {
    if (!lms->resetting && !relay_take(&lms->offer_relay))
        return;
    Plan plan = lms->plan;
    if (lms->resetting) {
        lms->changed = true;
        lms->snapshot_wait = 0;
    } else {
        plan.source = lms->offers[lms->offer_relay.reading].taps;
        lms->offer_taken = lms->offers[lms->offer_relay.reading].offer;
    }
    lms->device->run(lms->device, &(Program){1, {STAGE_ADOPT}}, &plan, deadline);
    lms->resetting = false;
    lms->blend = 0;
}

static bool lms_open(Lms *lms, const LmsSetup *setup, Error *error) {
    Plan *plan = &lms->plan;
    if (!plan_shape(plan, setup, error))
        return false;
    Device *device = lms->device = device_create(setup->gpu, setup->threads, true, error);
    if (!device)
        return false;
    plan_allocate(plan, device);
    if (!device->finish(device, error) || !handover_open(lms, setup->filter, error) ||
        !lms_offer_paths(lms, setup->paths, error))
        return false;
    for (ProgramKind kind = 0; kind < (plan->keeps_history ? PROGRAM_COUNT : 1); kind++)
        lms->programs[kind] = program_of(kind, plan);
    int64_t period = INT64_C(1000000000) * setup->period / setup->rate;
    if (device->record && !device->record(device, lms->programs, plan, period, error))
        return false;
    // A block of silence through each, so that the first real one meets nothing cold.
    relay_take(&lms->model_relay);
    for (ProgramKind kind = 0; kind < PROGRAM_COUNT && device->finish(device, error); kind++) {
        *plan->next_turn = (Turn){.model = lms->models[lms->model_relay.reading].paths};
        if (device->record)
            device->run(device, &lms->programs[kind], plan, NO_DEADLINE);
    }
    filter_adopt(lms, NO_DEADLINE);
    lms->blend = 1;
    return device->finish(device, error);
}

Lms *lms_create(const LmsSetup *setup, Error *error) {
    Lms *lms = memory_new(sizeof *lms);
    *lms = (Lms){
        .gpu = setup->gpu,
        .rate = setup->rate,
        .threads = setup->threads,
        .path_length = setup->paths->length,
        .limiting = 1,
        .offer_relay = RELAY_EMPTY,
        .snapshot_relay = RELAY_EMPTY,
        .model_relay = RELAY_EMPTY,
        .filter_lock = PTHREAD_MUTEX_INITIALIZER,
        .model_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (lms_open(lms, setup, error))
        return lms;
    lms_destroy(lms);
    return nullptr;
}

void lms_destroy(Lms *lms) {
    if (!lms)
        return;
    device_destroy(lms->device);
    device_destroy(lms->courier);
    for (int slot = 0; slot < RELAY_SLOTS; slot++)
        model_free(&lms->models[slot]);
    free(lms);
}

// Moves `value` toward `target` for one block, at a rate that covers 0 to 1 in `samples`.
static Ramp ramp_advance(float *value, float target, double samples, int period) {
    float start = *value, slope = copysign(1 / MAX(samples, 1), target - start);
    Ramp ramp = {start, slope, MIN(start, target), MAX(start, target)};
    *value = CLAMP(start + slope * period, ramp.low, ramp.high);
    return ramp;
}

// Samples from an output to the last trace of it in the update.
static int path_reach(const Lms *lms) { return lms->path_length + lms->plan.period; }

static void turn_prepare(Lms *lms, const LmsControls *controls, Turn *turn) {
    const Plan *plan = &lms->plan;
    int period = plan->period, size = 2 * plan->wide.bins;
    if (lms->gap)
        lms->unsound = path_reach(lms);
    if (lms->gain < 1 || controls->gain < 1 || lms->limiting < 1)
        lms->altered = path_reach(lms);
    relay_take(&lms->model_relay);
    *turn = (Turn){
        .serial = ++lms->serial,
        .head = (int)((lms->head + lms->gap) % size),
        .gap = (int)MIN(lms->gap, size - period),
        .learning = plan->keeps_history && controls->step > 0 && lms->unsound == 0,
        .gain = ramp_advance(&lms->gain, CLAMP(controls->gain, 0, 1),
                             (double)controls->fade * lms->rate, period),
        .blend = ramp_advance(&lms->blend, 1, MAX(CROSSFADE * lms->rate, period - 0.5), period),
        .step = MIN(controls->step, 1),
        .penalty = MAX(controls->penalty, 0),
        .band_low = controls->band_low / lms->rate,
        .band_high = controls->band_high / lms->rate,
        .model = lms->models[lms->model_relay.reading].paths,
    };
    turn->correcting = turn->learning && (plan->modified || lms->altered > 0);
    lms->head = (turn->head + period) % size;
    lms->gap = 0;
    lms->unsound = MAX(lms->unsound - period, 0);
    lms->altered = MAX(lms->altered - period, 0);
}

static void inputs_put(const Plan *plan, int first, int count, const float *const *signals) {
    for (int input = 0; input < count; input++)
        memcpy(plan->inputs + (first + input + 1) * plan->padded_period - plan->period,
               signals[input], sizeof(float) * plan->period);
}

// Where this block is to copy the filter to, if it is time. The last block's copy may still be on
// its way, and has arrived once this one has played.
static float *snapshot_begin(Lms *lms) {
    lms->changed |= lms->moving;
    lms->snapshot_wait = MAX(lms->snapshot_wait - lms->plan.period, 0);
    if (!lms->changed || lms->snapshot_wait > 0 || lms->resetting || lms->copying)
        return nullptr;
    FilterSlot *slot = &lms->snapshots[lms->snapshot_relay.writing];
    slot->offer = lms->offer_taken;
    lms->changed = false;
    lms->snapshot_wait = SNAPSHOT_INTERVAL * lms->rate;
    return slot->taps;
}

static void errors_put(const Plan *plan, const LmsBlock *block) {
    inputs_put(plan, plan->refs, plan->mics, block->errors);
    for (int mic = 0; mic < plan->mics; mic++)
        plan->weights[mic] = block->controls.weights ? block->controls.weights[mic] : 1;
}

// Unless the plan is fused, the errors go in while the output is being made.
static void block_start(Lms *lms, const LmsBlock *block, const Turn *turn) {
    const Plan *plan = &lms->plan;
    Device *device = lms->device;
    const Program *last = &lms->programs[turn->correcting ? PROGRAM_CORRECT
                                         : turn->learning ? PROGRAM_LEARN
                                                          : PROGRAM_PLAY];
    inputs_put(plan, 0, plan->refs, block->refs);
    if (turn->learning && plan->fused)
        errors_put(plan, block);
    bool running = device->admit && device->admit(device, last);
    if (turn->learning && !plan->fused) {
        if (!running)
            device->run(device, &lms->programs[PROGRAM_PLAY], plan, block->deadline);
        errors_put(plan, block);
    }
    if (!running)
        device->run(device, last, plan, block->deadline);
    if (device->follow)
        device->follow(device);
}

static void outputs_zero(const LmsBlock *block, int speakers, int period) {
    for (int speaker = 0; speaker < speakers; speaker++)
        memset(block->out[speaker], 0, sizeof(float) * period);
}

static BlockStatus block_run(Lms *lms, const LmsBlock *block) {
    const Plan *plan = &lms->plan;
    Device *device = lms->device;
    lms->gap += block->skipped;
    BlockStatus status = device->wait(device, UNTIL_IDLE, block->deadline);
    if (status != BLOCK_DONE) {
        lms->gap += plan->period;
        return status;
    }
    if (lms->blend == 1)
        filter_adopt(lms, block->deadline);
    Turn turn;
    turn_prepare(lms, &block->controls, &turn);
    turn.snapshot = snapshot_begin(lms);
    *plan->next_turn = turn;
    block_start(lms, block, &turn);
    lms->moving = turn.learning;
    if (lms->gpu && block->meanwhile)
        block->meanwhile(block->context);
    if (lms->gpu) // brings them into the cache
        outputs_zero(block, MIN(plan->speakers, MOST_WARMED / plan->period), plan->period);
    return device->wait(device, UNTIL_PLAYED, block->deadline);
}

BlockStatus lms_process(Lms *lms, const LmsBlock *block) {
    const Plan *plan = &lms->plan;
    size_t bytes = sizeof(float) * plan->period;
    BlockStatus status = block_run(lms, block);
    if (status != BLOCK_DONE) {
        lms->unsound = path_reach(lms);
        lms->changed = true; // in case a snapshot was dropped
        outputs_zero(block, plan->speakers, plan->period);
        return status;
    }
    lms->limiting = 1;
    for (int speaker = 0; speaker < plan->speakers; speaker++) {
        memcpy(block->out[speaker], plan->outputs + speaker * plan->period, bytes);
        lms->limiting = MIN(lms->limiting, plan->limiting[speaker]);
    }
    if (lms->copying)
        relay_publish(&lms->snapshot_relay);
    lms->copying = plan->next_turn->snapshot != nullptr;
    return BLOCK_DONE;
}

void lms_settle(Lms *lms) { lms->device->wait(lms->device, UNTIL_IDLE, NO_DEADLINE); }

float lms_limiting(const Lms *lms) { return lms->limiting; }

void lms_reset(Lms *lms) {
    lms->offer_taken = lms->offers_made;
    atomic_fetch_and(&lms->offer_relay.between, ~RELAY_FRESH);
    lms->resetting = true;
}
