// Creates the engine, or carries one over a period change, and takes live changes.
#include "clients/anc/engine.h"
#include "clients/anc/filter_file.h"

#include <stdlib.h>

typedef struct {
    Knobs knobs;
    bool reset, identify;
    float *filter;
} AncChange;

static Knobs knobs_from(const AncParams *params) {
    double frequency = isnan(params->frequency) ? params->rpm / 60 : params->frequency;
    return (Knobs){params->step, params->mute, frequency};
}

static bool params_agree(const AncParams *params, int rate, Error *error) {
    if (params->band_low >= params->band_high)
        return fail_input(error, "band_low (%g Hz) must be below band_high (%g Hz)",
                          params->band_low, params->band_high);
    if (params->band_low >= rate / 2.0)
        return fail_input(error, "band_low (%g Hz) must be below half the rate (%g Hz)",
                          params->band_low, rate / 2.0);
    return !anc_uses_tone(params) || params->refs == 1 ||
           fail_input(error,
                      "a tone reference (frequency or rpm) is the only one, so refs must be 1");
}

double engine_cost(const Setup *setup, const void *values) {
    const AncParams *params = values;
    Responses shape = {};
    if (params->given_paths)
        shape = *params->given_paths;
    else if (params->paths)
        responses_shape(&shape, params->paths, "spk", "", &(Error){});
    if (!shape.senders)
        return 0; // creating it will say what is wrong
    Plant plant = controller_plant(setup, params, &shape);
    return controller_cost(&plant, params);
}

void installation_destroy(Installation *installation) {
    if (!installation)
        return;
    controller_destroy(installation->controller);
    path_set_free(&installation->set);
    free(installation);
}

void engine_destroy(Engine *engine) {
    Anc *anc = (Anc *)engine;
    identifier_destroy(anc->identifier);
    installation_destroy(anc->newest);
    installation_destroy(anc->retired);
    params_free(&anc_client.params, anc->params);
    free(anc);
}

static float *anc_copy_filter(Anc *anc, bool exact, Error *error) {
    float *filter = memory_take_large(plant_filter_size(&anc->shape) * sizeof *filter, error);
    if (filter)
        controller_copy_filter(anc->newest->controller, filter, exact);
    return filter;
}

static float *anc_load_filter(const Anc *anc, const char *path, Error *error) {
    return filter_load(&anc->shape, anc->newest->set.paths.loop_periods, path, error);
}

// A longer period makes the loop longer, so the filter has to answer that much sooner.
static float *anc_inherit_filter(const Anc *anc, Anc *previous, Error *error) {
    const Responses *now = anc->shape.paths;
    if (now->senders != previous->shape.speakers || now->receivers != previous->shape.mics) {
        error_set(error, ERROR_INPUT, "%s has changed shape since the client started",
                  anc->params->paths);
        return nullptr;
    }
    controller_settle(previous->newest->controller);
    float *filter = anc_copy_filter(previous, true, error);
    int shorter = previous->setup.period - anc->setup.period;
    if (filter)
        plant_shift_filter(&anc->shape, filter, anc->newest->set.paths.loop_periods * shorter);
    return filter;
}

static bool anc_build(Anc *anc, Anc *previous, Error *error) {
    const AncParams *params = anc->params;
    PathSet *set = &anc->newest->set;
    if (!params_agree(params, anc->setup.rate, error) ||
        !path_set_load(set, params, &anc->setup, anc->first_period, error))
        return false;
    anc->shape = controller_plant(&anc->setup, params, &set->paths.control);
    AUTO_FREE float *filter = previous         ? anc_inherit_filter(anc, previous, error)
                              : params->filter ? anc_load_filter(anc, params->filter, error)
                                               : nullptr;
    if (!filter && (previous || params->filter))
        return false;
    anc->shape.paths = nullptr; // they may be replaced
    ControllerStart start = {filter, previous ? previous->newest->controller : nullptr};
    anc->newest->controller = controller_create(&anc->setup, params, &set->paths, start, error);
    return (anc->playing = anc->newest->controller);
}

Engine *engine_create(const Setup *setup, const void *values, Ports *ports, Error *error) {
    Anc *anc = memory_new(sizeof *anc), *previous = (Anc *)setup->previous;
    anc->params = params_copy(&anc_client.params, previous ? previous->params : values);
    anc->newest = memory_new(sizeof *anc->newest);
    anc->setup = *setup;
    anc->setup.previous = nullptr;
    anc->first_period = previous ? previous->first_period : setup->period;
    anc->knobs = knobs_from(values);
    if (setup->trial) { // a guard would hold the learning, as the microphones hear no outputs
        anc->params->supervise = anc->knobs.mute = false;
        anc->knobs.step = 1;
    }
    if (!anc_build(anc, previous, error)) {
        engine_destroy((Engine *)anc);
        return nullptr;
    }
    ports->count[ANC_REF] = anc_uses_tone(anc->params) ? 0 : anc->shape.refs;
    ports->count[ANC_ERR] = anc->shape.mics;
    ports->count[ANC_OUT] = anc->shape.speakers;
    return (Engine *)anc;
}

BlockStatus engine_process(Engine *engine, const Block *block) {
    Anc *anc = (Anc *)engine;
    return anc->stage == STAGE_CONTROLLING ? controller_process(anc->playing, block, anc->knobs)
                                           : remeasure_process(anc, block);
}

void engine_settle(Engine *engine) { controller_settle(((Anc *)engine)->playing); }

bool engine_save_filter(Engine *engine, const char *path, Error *error) {
    Anc *anc = (Anc *)engine;
    AUTO_FREE float *filter = anc_copy_filter(anc, false, error);
    return filter && filter_save(&anc->shape, filter, path, error);
}

// The frequency and the rpm are one value, so setting either sets the other.
static bool anc_retune(const Anc *anc, const AncParams *params, Edits *edits, Error *error) {
    if (anc_uses_tone(params) != anc_uses_tone(anc->params))
        return fail_input(error, "a tone reference takes the place of the ref ports, so it is "
                                 "chosen at launch, with --frequency or --rpm");
    if (edits_touch(edits, "frequency") && !isnan(params->frequency))
        edits_set_number(edits, "rpm", params->frequency * 60);
    else if (edits_touch(edits, "rpm") && !isnan(params->rpm))
        edits_set_number(edits, "frequency", params->rpm / 60);
    return true;
}

// What cannot be undone comes last.
static bool anc_act(Anc *anc, const AncParams *params, const Edits *edits, AncChange *change,
                    Error *error) {
    if (change->identify && params->mute)
        return fail_input(error, "identify plays sound, and the outputs are muted");
    if (edits_touch(edits, "filter/load") &&
        !(change->filter = anc_load_filter(anc, params->filter_to_load, error)))
        return false;
    return (!edits_touch(edits, "filter/save") ||
            engine_save_filter((Engine *)anc, params->filter_to_save, error)) &&
           (!change->identify || remeasure_ask(anc, error));
}

Change *engine_prepare(Engine *engine, const void *params, Edits *edits, Error *error) {
    Anc *anc = (Anc *)engine;
    if (edits_touch(edits, "panic"))
        edits_set_number(edits, "mute", 1);
    if (!anc_retune(anc, params, edits, error))
        return nullptr;
    AncChange *change = memory_new(sizeof *change);
    *change = (AncChange){knobs_from(params), edits_touch(edits, "reset"),
                          edits_touch(edits, "identify")};
    if (anc_act(anc, params, edits, change, error))
        return (Change *)change;
    engine_discard((Change *)change);
    return nullptr;
}

void engine_apply(Engine *engine, Change *given) {
    Anc *anc = (Anc *)engine;
    AncChange *change = (AncChange *)given;
    anc->knobs = change->knobs;
    if (change->reset)
        controller_reset(anc->playing);
    if (change->filter)
        controller_load(anc->playing, &change->filter);
    if (change->identify && anc->stage == STAGE_ASKED)
        anc->stage = STAGE_FADING;
}

void engine_discard(Change *change) {
    free(((AncChange *)change)->filter);
    free(change);
}

void engine_report(Engine *engine, Report *report) {
    Anc *anc = (Anc *)engine;
    if (anc->stage == STAGE_CONTROLLING)
        controller_report(anc->newest->controller, report);
    else
        remeasure_serve(anc, report);
}
