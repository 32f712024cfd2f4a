// Loads the paths, and checks them against the other parameters.
#include "clients/anc/path_set.h"

static bool path_set_select(PathSet *set, const AncParams *params, Error *error) {
    Paths *paths = &set->paths;
    if (!params->neutralise || anc_uses_tone(params))
        paths->feedback = (Responses){};
    if (!params->use_virtual)
        paths->observer = (Responses){};
    if (MAX(paths->control.senders, paths->control.receivers) > ANC_MAX_CHANNELS)
        return fail_input(error,
                          "the paths have %d loudspeakers and %d microphones; the most is %d",
                          paths->control.senders, paths->control.receivers, ANC_MAX_CHANNELS);
    return !paths->feedback.senders || paths->feedback.receivers == params->refs ||
           fail_input(error,
                      "the feedback paths (spk1-ref.wav) are for %d references, but refs is %d: "
                      "set --refs, or run `tacet-anc identify --refs %d`",
                      paths->feedback.receivers, params->refs, params->refs);
}

bool path_set_adopt(PathSet *set, const AncParams *params, Error *error) {
    set->paths = set->owned;
    return path_set_select(set, params, error);
}

// Paths in memory may be too large to copy, so they are lent until the period changes.
static bool path_set_borrow(PathSet *set, const AncParams *params, int period, int first_period,
                            Error *error) {
    Paths given = {.period = period, .loop_periods = 1, .control = *params->given_paths};
    if (params->given_feedback)
        given.feedback = *params->given_feedback;
    set->paths = given;
    if (period == first_period)
        return path_set_select(set, params, error);
    set->owned = (Paths){.period = period, .loop_periods = 1};
    return responses_delayed(&set->owned.control, &given.control, period - first_period, error) &&
           responses_delayed(&set->owned.feedback, &given.feedback, period - first_period, error) &&
           path_set_adopt(set, params, error);
}

bool path_set_load(PathSet *set, const AncParams *params, const Setup *setup, int first_period,
                   Error *error) {
    *set = (PathSet){};
    if (params->given_paths)
        return path_set_borrow(set, params, setup->period, first_period, error);
    if (!params->paths)
        return fail_input(
            error, "no paths: it needs to know what each loudspeaker does at each microphone.\n"
                   "  Measure them:  tacet-anc identify --speakers J --mics K --output DIR "
                   "--connect-out PORTS --connect-err PORTS\n"
                   "  Then run:      tacet-anc --paths DIR\n"
                   "  With no hardware, try `tacet demo`");
    PathsRequest request = {setup->rate, setup->period, params->path_delay, first_period};
    return paths_load(&set->owned, params->paths, request, error) &&
           path_set_adopt(set, params, error);
}

void path_set_free(PathSet *set) {
    paths_free(&set->owned);
    *set = (PathSet){};
}
