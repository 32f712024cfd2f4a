// tacet-anc observe: learns how the noise at the virtual microphones follows from the real ones.
#include "clients/anc/measure/commands.h"
#include "clients/anc/measure/forecast.h"
#include "clients/anc/measure/paths.h"
#include "clients/anc/params.h"

#include <math.h>
#include <stdio.h>

// Keeps the filter from leaning on small differences between the microphones.
constexpr double RIDGE = 1e-4;

typedef struct {
    char *recording;
    double seconds;
    int length;
} Options;

static const Param rows[] = {
    ROW_PATH(Options, recording, START,
             "The noise at the microphones and then the virtual ones; otherwise it is recorded"),
    ROW_REAL(Options, seconds, START, 20, LEAST_RECORDING, MOST_RECORDING, "s",
             "How much of the noise to use"),
    ROW_INT(Options, length, START, 4096, 64, 65536, "samples",
            "Length of the observation filters, a quarter of which is delay"),
};

static bool observer_fit(Paths *paths, const NoiseRecording *recording, int length,
                         const char *folder, Error *error) {
    int mics = paths->control.receivers;
    if (length > recording_split(recording) / 8)
        return fail_input(error, "the recording is too short for filters of %d taps", length);
    Forecast forecast;
    bool done = forecast_make(&forecast, recording,
                              (ForecastPlan){0, mics, -length / 4, length, RIDGE}, error);
    double left = done ? 10 * log10(forecast_left(&forecast, 0, INFINITY)) : 0;
    if (done && left > -3)
        done = fail_input(error, "the microphones tell too little about the noise at the virtual "
                                 "ones: move them closer together, and let the noise play");
    if (done) {
        Paths saved = *paths;
        saved.observer = forecast.filters;
        saved.observer_delay = -forecast.first_lag;
        done = paths_save(&saved, folder, error);
    }
    if (done)
        printf("The estimate at the virtual microphones is good to %.1f dB, which bounds the "
               "attenuation there.\nSaved %d x %d observation filters in %s\n",
               -left, mics, paths->remote.receivers, folder);
    forecast_free(&forecast);
    return done;
}

static bool observe_run(const Invocation *invocation, Error *error) {
    const Options *options = invocation->options;
    const char *folder = ((const AncParams *)invocation->settings->params)->paths;
    Paths paths;
    if (!folder)
        return fail_input(error, "--paths is needed: a folder from `identify --virtual-mics`");
    if (!paths_load(&paths, folder, (PathsRequest){}, error))
        return false;
    RecordingPlan plan = {options->recording, options->seconds, 0,
                          paths.control.receivers + paths.remote.receivers, paths.control.rate};
    NoiseRecording recording = {};
    bool done = (paths.remote.senders && paths.period) ||
                fail_input(error, "%s was not measured by `identify --virtual-mics`", folder);
    done = done && recording_take(&recording, invocation->settings, plan, error) &&
           (!recording.audio.channels ||
            observer_fit(&paths, &recording, options->length, folder, error));
    audio_free(&recording.audio);
    paths_free(&paths);
    return done;
}

const Command anc_observe_command = {
    .name = "observe",
    .summary = "Learn from the noise what the virtual microphones would hear",
    .options = PARAM_TABLE(Options, rows),
    .run = observe_run,
};
