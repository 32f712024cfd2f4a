// `identify` in a running client: pauses control, measures the paths, and goes on with them.
#include "clients/anc/engine.h"
#include "common/io/path.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

bool remeasure_ask(Anc *anc, Error *error) {
    const AncParams *params = anc->params;
    if (anc->stage != STAGE_CONTROLLING)
        return fail_input(error, "identify is already running");
    if (anc->newest->set.paths.observer.senders)
        return fail_input(error, "virtual microphones need their own microphones in place to be "
                                 "measured: use the command `tacet-anc identify`");
    IdentifyPlan plan = {.rate = anc->setup.rate,
                         .period = anc->setup.period,
                         .refs = anc_uses_tone(params) ? 0 : params->refs,
                         .mics = anc->shape.mics,
                         .speakers = anc->shape.speakers,
                         .level = MIN(params->identify_level, params->limit),
                         .limit = params->limit};
    if ((anc->identifier = identifier_create(&plan, error)))
        anc->stage = STAGE_ASKED;
    return anc->identifier;
}

BlockStatus remeasure_process(Anc *anc, const Block *block) {
    Stage stage = anc->stage;
    Knobs knobs = anc->knobs;
    if (stage == STAGE_MEASURING) {
        if (knobs.mute)
            identifier_stop(anc->identifier);
        if (!identifier_process(anc->identifier, block))
            anc->stage = STAGE_MEASURED;
        return BLOCK_DONE;
    }
    if (stage == STAGE_MEASURED) {
        for (int speaker = 0; speaker < anc->shape.speakers; speaker++)
            memset(block->out[speaker], 0, block->frames * sizeof(float));
        return BLOCK_DONE;
    }
    if (stage == STAGE_BUILT) {
        anc->playing = anc->newest->controller;
        anc->stage = STAGE_TAKEN;
    }
    knobs.mute |= stage == STAGE_FADING;
    BlockStatus status = controller_process(anc->playing, block, knobs);
    if (stage == STAGE_FADING && controller_silent(anc->playing))
        anc->stage = STAGE_MEASURING;
    return status;
}

// No message may write outside the user's own folders, so the paths go there, under the time.
static char *remeasure_folder() {
    char name[64];
    strftime(name, sizeof name, "paths/%Y-%m-%d-%H%M%S",
             localtime_r(&(time_t){time(nullptr)}, &(struct tm){}));
    return path_user_data(name);
}

static bool remeasure_install(Anc *anc, Error *error) {
    Installation *fresh = memory_new(sizeof *fresh);
    AncParams *params = anc->params;
    PathSet *set = &fresh->set;
    AUTO_FREE char *folder = remeasure_folder();
    if (!identifier_finish(anc->identifier, false, nullptr, &set->owned, error) ||
        !paths_save(&set->owned, folder, error) || !path_set_adopt(set, params, error) ||
        !(fresh->controller =
              controller_create(&anc->setup, params, &set->paths, (ControllerStart){}, error))) {
        installation_destroy(fresh);
        return false;
    }
    anc->retired = anc->newest;
    anc->newest = fresh;
    params->given_paths = params->given_feedback = nullptr;
    params->path_delay = 0;
    say("measured new paths; start with --paths %s to use them again", folder);
    return params_set(&anc_client.params, params, "paths", folder, error);
}

void remeasure_serve(Anc *anc, Report *report) {
    Stage stage = anc->stage;
    Error error = {};
    if (stage == STAGE_TAKEN) {
        installation_destroy(anc->retired);
        identifier_destroy(anc->identifier);
        anc->retired = nullptr;
        anc->identifier = nullptr;
        anc->stage = STAGE_CONTROLLING;
        return;
    }
    if (stage == STAGE_BUILT)
        return;
    if (!identifier_serve(anc->identifier) && stage == STAGE_MEASURED) {
        if (!remeasure_install(anc, &error)) {
            error_prepend(&error, "identify failed, and the old paths stay");
            report->warn(report, error.text);
        }
        anc->stage = STAGE_BUILT;
    }
    if (report->meters_due) {
        report_text(report, "state", "identifying");
        report_float(report, "identify_progress", identifier_progress(anc->identifier));
    }
}
