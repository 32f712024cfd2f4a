// tacet-anc identify: measures a paths folder through the client's own ports.
#include "clients/anc/measure/commands.h"
#include "clients/anc/measure/identifier.h"
#include "clients/anc/params.h"
#include "common/io/batch.h"
#include "common/measure/studio.h"

typedef struct {
    int speakers, mics, virtual_mics;
    char *output;
    double level, sweep;
    int signal, repeats, length;
    bool accept_faults;
} Options;

static const Param rows[] = {
    ROW_INT(Options, speakers, START, 0, 1, ANC_MAX_CHANNELS, "", "Number of loudspeakers",
            .required = true),
    ROW_INT(Options, mics, START, 0, 1, MAX_FILE_CHANNELS, "", "Number of error microphones",
            .required = true),
    ROW_PATH(Options, output, START, "Folder for the paths", .required = true),
    ROW_REAL(Options, level, START, -30, -120, 0, "dBFS", "Peak level; at most `limit`"),
    ROW_CHOICE(Options, signal, START, STIMULUS_SWEEP, stimulus_names, "What to play"),
    ROW_REAL(Options, sweep, START, SOUNDER_SECONDS, 0.2, 60, "s", "Length of one sweep or burst"),
    ROW_INT(Options, repeats, START, SOUNDER_REPEATS, 2, 1000, "",
            "Sweeps averaged per loudspeaker; four times as many gain 6 dB"),
    ROW_INT(Options, length, START, 0, 0, 1 << 20, "samples",
            "Taps to keep, loop delay included; 0 keeps what stands above the noise, up to 0.35 s"),
    ROW_INT(Options, virtual_mics, START, 0, 0, 256, "",
            "Microphones that stand where the quiet should be, for now, on further err ports"),
    ROW_BOOL(Options, accept_faults, START, false,
             "Save the paths even if channels are dead, clipping or unconnected"),
};

static bool paths_measure(Studio *studio, const Options *options, const AncParams *params,
                          Error *error) {
    IdentifyPlan plan = {
        .rate = studio_rate(studio),
        .period = studio_period(studio),
        .refs = params->refs,
        .mics = options->mics,
        .speakers = options->speakers,
        .virtual_mics = options->virtual_mics,
        .level = options->level,
        .limit = params->limit,
        .signal = options->signal,
        .seconds = options->sweep,
        .repeats = options->repeats,
        .length = options->length,
    };
    Identifier *identifier = identifier_create(&plan, error);
    Paths paths = {};
    bool done =
        identifier && studio_sound(studio, identifier_sounder(identifier), "Measuring", error);
    if (done && !identifier_finish(identifier, options->accept_faults, stdout, &paths, error))
        done = fail_within(error, "nothing was saved");
    identifier_destroy(identifier);
    done = done && paths_save(&paths, options->output, error);
    if (done)
        printf("Saved %d x %d paths of %d taps%s, at %d Hz and period %d, in %s\n", plan.speakers,
               plan.mics, paths.control.length, paths.feedback.senders ? " with feedback" : "",
               plan.rate, plan.period, options->output);
    paths_free(&paths);
    return done;
}

static bool identify_run(const Invocation *invocation, Error *error) {
    const Options *options = invocation->options;
    const AncParams *params = invocation->settings->params;
    if (!sounder_level_check(options->level, params->limit, error) ||
        !batch_check(options->output, error))
        return false;
    Ports ports = {.count = {[ANC_REF] = params->refs,
                             [ANC_ERR] = options->mics + options->virtual_mics,
                             [ANC_OUT] = options->speakers}};
    Studio *studio = studio_open(invocation->settings, &ports, error);
    return studio_close(studio, studio && paths_measure(studio, options, params, error), error);
}

const Command anc_identify_command = {
    .name = "identify",
    .summary = "Measure the paths from the loudspeakers to the microphones, with quiet sweeps",
    .options = PARAM_TABLE(Options, rows),
    .run = identify_run,
};
