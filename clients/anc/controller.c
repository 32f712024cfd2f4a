// Builds the parts, and runs them in order for each block.
#include "clients/anc/controller.h"
#include "clients/anc/crew.h"
#include "clients/anc/sensors.h"
#include "clients/anc/supervisor/monitor.h"
#include "common/base/worker.h"

#include <stdlib.h>
#include <string.h>

constexpr double HOP_SECONDS = 0.032;
constexpr double READING_SECONDS = 0.5; // that a background thread has to read the history

struct Controller {
    Plant plant;
    Arena arena;
    History history;
    Responses remote; // the paths to virtual microphones, as late as their estimate
    Sensors sensors;
    Lms *lms;
    Reflex reflex;
    Crew crew;
    bool guarded, muted;
    int connected;       // ports
    atomic_bool patient; // the last block had no deadline
};

Plant controller_plant(const Setup *setup, const AncParams *params, const Responses *paths) {
    return (Plant){
        .rate = setup->rate,
        .period = setup->period,
        .threads = setup->threads,
        .gpu = setup->gpu,
        .refs = params->refs,
        .mics = paths->receivers,
        .speakers = paths->senders,
        .taps = params->taps,
        .hop = ROUND_UP((int)(HOP_SECONDS * setup->rate), MAX_LANES),
        .paths = paths,
        .band_low = isnan(params->band_low) ? 0 : params->band_low,
        .band_high = isnan(params->band_high) ? 0 : params->band_high,
    };
}

static LmsSetup controller_lms_setup(const Plant *plant, const AncParams *params) {
    static const LmsScheme schemes[] = {
        [ALGORITHM_SOLVER] = LMS_FIXED,
        [ALGORITHM_NFXLMS] = LMS_NFXLMS,
        [ALGORITHM_MFXLMS] = LMS_MFXLMS,
        [ALGORITHM_FXLMS] = LMS_FXLMS,
    };
    return (LmsSetup){.rate = plant->rate,
                      .period = plant->period,
                      .threads = plant->threads,
                      .gpu = plant->gpu,
                      .scheme = schemes[params->algorithm],
                      .refs = plant->refs,
                      .taps = plant->taps,
                      .paths = plant->paths,
                      .limit = pow(10, params->limit / 20)};
}

double controller_cost(const Plant *plant, const AncParams *params) {
    LmsSetup setup = controller_lms_setup(plant, params);
    return lms_cost(&setup) + monitor_cost(plant) +
           (params->algorithm == ALGORITHM_SOLVER ? solver_cost(plant) : 0);
}

static bool controller_weigh(Controller *controller, const List *given, Error *error) {
    const double *values = given->items;
    int mics = controller->plant.mics;
    double largest = 0;
    if (!given->count)
        return true;
    if (given->count != mics)
        return fail_input(error, "weights has %d values, but the paths have %d microphones",
                          given->count, mics);
    for (int mic = 0; mic < mics; mic++)
        largest = MAX(largest, values[mic]);
    if (!largest)
        return fail_input(error, "weights are all 0, so there is nothing to make quiet");
    float *weights = ARENA_NEW(&controller->arena, float, mics);
    for (int mic = 0; weights && mic < mics; mic++)
        weights[mic] = values[mic] / largest;
    controller->plant.weights = weights;
    return arena_check(&controller->arena, error);
}

// The filter starts as the paths would have it. Any slip that was inherited is the first lesson.
static bool controller_build_learner(Controller *controller, const AncParams *params,
                                     const float *filter, Error *error) {
    const Plant *plant = &controller->plant;
    Learner *learner = &controller->crew.learner;
    LmsSetup setup = controller_lms_setup(plant, params);
    setup.filter = filter;
    learner->plant = plant;
    learner->filter = ARENA_NEW(&controller->arena, float, plant_filter_size(plant));
    if (!(learner->lms = controller->lms = lms_create(&setup, error)))
        return false;
    if (params->algorithm == ALGORITHM_SOLVER && !(learner->solver = solver_create(plant, error)))
        return false;
    if (learner->solver && filter)
        solver_adopt(learner->solver, filter);
    return true;
}

static bool controller_build(Controller *controller, const AncParams *params, const Paths *paths,
                             ControllerStart start, Error *error) {
    Plant *plant = &controller->plant;
    Crew *crew = &controller->crew;
    int harmonics = anc_uses_tone(params) ? params->harmonics : 0;
    bool real = !paths->observer.senders;
    SupervisorOptions options = {params->supervise, real, real && !harmonics};
    if (start.previous)
        options.inherited = &start.previous->crew.orders;
    crew->plant = plant;
    plant->history = &controller->history;
    if (!controller_weigh(controller, &params->weights, error) ||
        !controller_build_learner(controller, params, start.filter, error) ||
        !(crew->supervisor = supervisor_create(plant, options, error)) ||
        !sensors_init(&controller->sensors, plant, paths, harmonics, &controller->arena, error))
        return false;
    int span = MAX(supervisor_span(crew->supervisor),
                   crew->learner.solver ? solver_span(crew->learner.solver) : 0);
    history_init(plant->history, &controller->arena, plant->refs + plant->mics, plant->speakers,
                 plant->period, span + READING_SECONDS * plant->rate);
    reflex_init(&controller->reflex, plant, supervisor_orders(crew->supervisor),
                controller_lms_setup(plant, params).limit, &controller->arena);
    controller->guarded = params->supervise;
    return arena_check(&controller->arena, error) && crew_start(crew, error);
}

Controller *controller_create(const Setup *setup, const AncParams *params, const Paths *paths,
                              ControllerStart start, Error *error) {
    Controller *controller = memory_new(sizeof *controller);
    Responses *remote = &controller->remote;
    bool real = !paths->observer.senders;
    if (real || responses_delayed(remote, &paths->remote, paths->observer_delay, error)) {
        controller->plant = controller_plant(setup, params, real ? &paths->control : remote);
        if (controller_build(controller, params, paths, start, error))
            return controller;
    }
    controller_destroy(controller);
    return nullptr;
}

void controller_destroy(Controller *controller) {
    if (!controller)
        return;
    crew_stop(&controller->crew);
    supervisor_destroy(controller->crew.supervisor);
    solver_destroy(controller->crew.learner.solver);
    lms_destroy(controller->lms);
    sensors_free(&controller->sensors);
    responses_free(&controller->remote);
    arena_free(&controller->arena);
    free(controller);
}

static int count_connected(const atomic_bool *ports, int count) {
    int connected = 0;
    for (int port = 0; port < count; port++)
        connected += atomic_load_explicit(&ports[port], memory_order_relaxed);
    return connected;
}

// Tells the supervisor how things stand. Returns how many outputs are connected.
static int controller_survey(Controller *controller, const Block *block, Knobs knobs) {
    const Sensors *sensors = &controller->sensors;
    Crew *crew = &controller->crew;
    Conditions *conditions = &crew->conditions;
    int refs = count_connected(block->in_connected, sensors->ref_ports);
    int mics = count_connected(block->in_connected + sensors->ref_ports, sensors->mic_ports);
    int speakers = count_connected(block->out_connected, controller->plant.speakers);
    bool mended = controller->reflex.mends == crew->orders.mends ||
                  (!crew->watching.busy && reflex_mend(&controller->reflex, &crew->orders));
    conditions->rearms +=
        refs + mics + speakers != controller->connected || knobs.mute != controller->muted;
    controller->connected = refs + mics + speakers;
    controller->muted = knobs.mute;
    conditions->frozen = !knobs.step;
    conditions->idle = knobs.mute                     ? ""
                       : !speakers                    ? "no output is connected"
                       : !mics && knobs.step          ? "no microphone is connected"
                       : !mended || !crew_ready(crew) ? "changing the filter"
                                                      : nullptr;
    return speakers;
}

static LmsControls controller_decide(Controller *controller, Knobs knobs, bool *startled) {
    const Plant *plant = &controller->plant;
    Crew *crew = &controller->crew;
    const Orders *orders = &crew->orders;
    bool playing = orders->play && !crew->conditions.idle;
    float trust =
        crew->learner.solver || !controller->guarded
            ? 1
            : reflex_trust(&controller->reflex, controller->sensors.signals, orders->steady);
    *startled = trust < 1;
    crew->step = playing ? knobs.step : 0;
    return (LmsControls){
        .step = orders->held ? 0 : crew->step * orders->pace * MIN(trust, orders->trust),
        .gain = playing,
        .fade = FADE_SECONDS,
        .penalty = orders->penalty,
        .band_low = plant->band_low,
        .band_high = plant->band_high,
        .weights = plant->weights,
    };
}

static void controller_meanwhile(void *context) {
    Controller *controller = context;
    history_begin(&controller->history, controller->sensors.signals);
}

// Records what is really played, and mends it for the room. False if that cannot be done.
static bool controller_emit(Controller *controller, const Block *block, int connected,
                            bool playing) {
    const Plant *plant = &controller->plant;
    Crew *crew = &controller->crew;
    reflex_probe(&controller->reflex, block->out, crew->conditions.idle ? 0 : crew->orders.probe);
    for (int speaker = 0; connected < plant->speakers && speaker < plant->speakers; speaker++)
        if (!block->out_connected[speaker])
            memset(block->out[speaker], 0, plant->period * sizeof(float));
    bool written = history_write(plant->history, controller->sensors.signals, block->out);
    reflex_trim(&controller->reflex, block->out, playing);
    if (!written)
        crew->broken_until = plant->history->written + plant_tail(plant);
    return written || (controller->reflex.slip >= 0 && !controller->sensors.echo);
}

BlockStatus controller_process(Controller *controller, const Block *block, Knobs knobs) {
    const Plant *plant = &controller->plant;
    Crew *crew = &controller->crew;
    bool patient = block->deadline == NO_DEADLINE, startled;
    atomic_store_explicit(&controller->patient, patient, memory_order_relaxed);
    if (patient && !crew_collect(crew, true))
        return BLOCK_FAILED;
    int connected = controller_survey(controller, block, knobs);
    BlockStatus sensed = sensors_process(&controller->sensors, block,
                                         MAX(controller->reflex.slip, 0), knobs.frequency);
    const float *const *signals = controller->sensors.signals;
    LmsBlock work = {.refs = signals,
                     .errors = signals + plant->refs,
                     .out = block->out,
                     .skipped = block->skipped,
                     .deadline = block->deadline,
                     .meanwhile = controller_meanwhile,
                     .context = controller,
                     .controls = controller_decide(controller, knobs, &startled)};
    BlockStatus status = lms_process(controller->lms, &work);
    status = MAX(status, sensed);
    if (status == BLOCK_FAILED)
        return status;
    if (!controller_emit(controller, block, connected, work.controls.gain))
        status = BLOCK_LATE;
    if (block->skipped || status == BLOCK_LATE)
        crew->broken_until = plant->history->written + plant_tail(plant);
    crew->conditions.limiter = fminf(crew->conditions.limiter, lms_limiting(controller->lms));
    if (!patient && !crew_collect(crew, false))
        return BLOCK_FAILED;
    // A mend is taken up only while the supervisor is at rest.
    if (controller->reflex.mends == crew->orders.mends)
        crew_watch(crew, crew->learner.solver || startled || crew->orders.urgent);
    return status;
}

bool controller_silent(const Controller *controller) {
    const Reflex *reflex = &controller->reflex;
    return reflex->silent > FADE_SECONDS * controller->plant.rate + MAX(-reflex->slip, 0);
}

void controller_settle(Controller *controller) {
    crew_collect(&controller->crew, true);
    lms_settle(controller->lms);
}

void controller_reset(Controller *controller) {
    Conditions *conditions = &controller->crew.conditions;
    crew_restart(&controller->crew);
    conditions->resets++;
    conditions->filters++;
    conditions->rearms++;
}

void controller_load(Controller *controller, float **filter) {
    crew_load(&controller->crew, filter);
    controller->crew.conditions.filters++;
}

void controller_copy_filter(Controller *controller, float *filter, bool exact) {
    learner_copy_filter(&controller->crew.learner, filter, exact);
}

void controller_report(Controller *controller, Report *report) {
    Crew *crew = &controller->crew;
    if (controller->patient)
        worker_wait(crew->watching.worker, NO_DEADLINE);
    supervisor_report(crew->supervisor, report);
    if (report->meters_due && crew->learner.solver)
        report_float(report, "solver_load", crew->learner.load);
}
