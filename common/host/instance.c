// The control thread's side of an instance: building its engine, and feeding it changes.
#include "common/host/instance.h"

#include <stdlib.h>

constexpr int QUEUE_LENGTH = 8192;
constexpr int METERS_PER_SECOND = 10;
constexpr double CPU_SHARE_THAT_FITS = 0.8;

static bool format_check(const Setup *setup, Error *error) {
    if (setup->period < 1 || setup->period > MAX_PERIOD)
        return fail_input(error, "the period must be from 1 to %d frames, not %d", MAX_PERIOD,
                          setup->period);
    return (setup->rate >= 1000 && setup->rate <= 768000) ||
           fail_input(error, "the sample rate must be from 1000 to 768000 Hz, not %d", setup->rate);
}

static int ports_total(const Client *client, const Ports *ports, PortKind kind) {
    int total = 0;
    for (int i = 0; i < client_group_count(client); i++)
        total += client->groups[i].kind == kind ? ports->count[i] : 0;
    return total;
}

// Builds an engine for `setup`, and only then lets go of the one before it.
static bool engine_replace(Instance *instance, Setup setup, Error *error) {
    const Client *client = instance->settings->client;
    Ports ports = {};
    setup.previous = instance->engine;
    Engine *engine = format_check(&setup, error)
                         ? client->create(&setup, instance->settings->params, &ports, error)
                         : nullptr;
    if (!engine)
        return false;
    Arena arena = {};
    float *cleaned =
        ARENA_NEW(&arena, float, (size_t)ports_total(client, &ports, PORT_IN) * setup.period);
    bool same =
        !setup.previous || memcmp(ports.count, instance->ports.count, sizeof ports.count) == 0;
    if (!arena_check(&arena, error) ||
        !(same || fail_system(error, "its files now need other ports"))) {
        client->destroy(engine);
        arena_free(&arena);
        return false;
    }
    if (setup.previous)
        client->destroy(setup.previous);
    arena_free(&instance->period_arena);
    instance->period_arena = arena;
    instance->cleaned = cleaned;
    instance->engine = engine;
    instance->ports = ports;
    instance->setup = setup;
    instance->setup.previous = nullptr;
    return true;
}

Instance *instance_create(const Settings *settings, Setup setup, Error *error) {
    Instance *instance = memory_new(sizeof *instance);
    instance->settings = settings_copy(settings);
    instance->loops = ISA_PICK(sample_loops);
    instance->expected = NO_FRAME;
    if (engine_replace(instance, setup, error)) {
        Arena *arena = &instance->arena;
        instance->inputs = ports_total(settings->client, &instance->ports, PORT_IN);
        instance->outputs = ports_total(settings->client, &instance->ports, PORT_OUT);
        instance->in = ARENA_NEW(arena, const float *, instance->inputs);
        instance->out = ARENA_NEW(arena, float *, instance->outputs);
        instance->last = ARENA_NEW(arena, float, instance->outputs);
        instance->connected = ARENA_NEW(arena, atomic_bool, instance->inputs + instance->outputs);
        ring_init(&instance->pending, arena, sizeof(Pending), QUEUE_LENGTH);
        ring_init(&instance->spent, arena, sizeof(Pending), QUEUE_LENGTH);
        if (arena_check(arena, error)) {
            for (int i = 0; i < instance->inputs + instance->outputs; i++)
                instance->connected[i] = setup.trial;
            return instance;
        }
    }
    instance_destroy(instance);
    return nullptr;
}

static void changes_discard(Instance *instance, Ring *ring) {
    for (Pending done; ring_pop(ring, &done);)
        instance->settings->client->discard(done.change);
}

void instance_destroy(Instance *instance) {
    if (!instance)
        return;
    changes_discard(instance, &instance->spent);
    changes_discard(instance, &instance->pending);
    if (instance->engine)
        instance->settings->client->destroy(instance->engine);
    settings_free(instance->settings);
    arena_free(&instance->arena);
    arena_free(&instance->period_arena);
    free(instance);
}

// Counting both rings means that the audio thread always finds room in `spent`.
bool instance_has_room(const Instance *instance) {
    size_t waiting = ring_count(&instance->pending);
    return waiting + ring_count(&instance->spent) + 1 < QUEUE_LENGTH;
}

bool instance_submit(Instance *instance, Edits *edits, int64_t frame, Error *error) {
    const Client *client = instance->settings->client;
    changes_discard(instance, &instance->spent);
    if (!instance_has_room(instance))
        return fail_system(error, "too many changes are waiting for the audio thread");
    Change *change = client->prepare(instance->engine, edits->values, edits, error);
    return change && ring_push(&instance->pending, &(Pending){change, frame});
}

static bool engine_rebuild(Instance *instance, Setup setup, Error *error) {
    instance->paused = true;
    while (instance->inside)
        clock_sleep(1e-4);
    // The parameters already hold the waiting changes, so the engine handed over must too.
    for (Pending next; ring_pop(&instance->pending, &next); ring_push(&instance->spent, &next))
        instance->settings->client->apply(instance->engine, next.change);
    changes_discard(instance, &instance->spent);
    bool done = engine_replace(instance, setup, error);
    if (done && !setup.gpu)
        instance->lost = false;
    instance->paused = false;
    return done;
}

bool instance_set_period(Instance *instance, int period, Error *error) {
    Setup setup = instance->setup;
    setup.period = period;
    return period == instance->setup.period || engine_rebuild(instance, setup, error);
}

static bool gpu_abandon(Instance *instance, Report *report, bool realtime, Error *error) {
    const Settings *settings = instance->settings;
    Setup setup = instance->setup;
    setup.gpu = nullptr;
    double cores = settings->client->cost(&setup, settings->params);
    if (realtime && cores > CPU_SHARE_THAT_FITS * setup.threads)
        return fail_system(error,
                           "the GPU failed, and the CPU cannot take over: this size needs about "
                           "%.1f cores, and --threads is %d",
                           cores, setup.threads);
    if (!engine_rebuild(instance, setup, error)) {
        error->kind = ERROR_SYSTEM;
        return fail_within(error, "the GPU failed, and the CPU cannot take over");
    }
    report->warn(report, "the GPU failed; carrying on on the CPU");
    return true;
}

bool instance_serve(Instance *instance, Report *report, bool realtime, Error *error) {
    const Client *client = instance->settings->client;
    int64_t frame = instance->frame, interval = instance->setup.rate / METERS_PER_SECOND;
    bool lost = instance->lost;
    changes_discard(instance, &instance->spent);
    report->meters_due = frame >= instance->meters_at + interval;
    if (report->meters_due)
        instance->meters_at = frame - frame % interval;
    if (client->report)
        client->report(instance->engine, report);
    if (report->error.kind) {
        *error = report->error;
        return false;
    }
    return !lost || gpu_abandon(instance, report, realtime, error);
}

const Param *instance_note(Instance *instance, const char *name, double value) {
    const Param *param = params_find(&instance->settings->client->params, name);
    value_swap(param, instance->settings->params, value_from_number(param, value));
    return param;
}
