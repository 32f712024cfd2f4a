// `tacet-fmgen render`: writes what the live client would play to a file.
#include "clients/fmgen/fmgen.h"
#include "clients/fmgen/play/protocol.h"
#include "clients/fmgen/synth/span.h"
#include "common/base/interrupt.h"
#include "common/command/command.h"
#include "common/host/offline.h"
#include "common/io/audio.h"
#include "common/io/progress.h"

#include <string.h>
#include <unistd.h>

typedef struct {
    double seconds, from;
    int rate;
    char *output;
} RenderOptions;

static const Param rows[] = {
    ROW_PATH(RenderOptions, output, START, "The audio file; .wav is 32-bit float",
             .required = true),
    ROW_REAL(RenderOptions, seconds, START, NAN, 0.000001, 1e7, "s",
             "How much to write; the rest of the protocol if not given"),
    ROW_REAL(RenderOptions, from, START, 0, 0, 1e9, "s", "The time since launch to begin at"),
    ROW_INT(RenderOptions, rate, START, 48000, 1000, 768000, "Hz", "The sample rate"),
};

// Plays up to frame `end`, and writes from `first` on.
static bool frames_write(Offline *offline, AudioWriter *writer, int64_t first, int64_t end,
                         Error *error) {
    Progress progress = progress_begin("Rendering");
    int64_t begin = offline->frame;
    bool done = true;
    while (done && offline->frame < end && !interrupted()) {
        bool wanted = offline->frame >= first;
        int frames = (int)MIN((wanted ? end : first) - offline->frame, offline->period);
        done = offline_step(offline, frames, error) &&
               (!wanted ||
                audio_writer_write(writer, (const float *const *)offline->out, frames, error));
        progress_show(&progress, (double)(offline->frame - begin) / (double)(end - begin));
    }
    progress_clear(&progress);
    return done;
}

static bool render_run(const Invocation *invocation, Error *error) {
    const RenderOptions *options = invocation->options;
    const FmgenParams *params = invocation->settings->params;
    int rate = options->rate;
    int64_t first = llround(options->from * rate), end = protocol_length(params, rate);
    if (!isnan(options->seconds))
        end = first + MAX(llround(options->seconds * rate), 1);
    else if (end == INT64_MAX || end <= first)
        return fail_input(error, "--seconds is needed, as no protocol ends after that time");

    if (params->log && strcmp(params->log, options->output) == 0)
        return fail_input(error, "--log and --output name the same file");
    if (!params->playing || !params->generators.count)
        say("the file will be silent: %s",
            params->playing ? "there are no generators" : "\"playing\" is false; add --playing 1");

    // The closed form starts anywhere. The published accumulators have to run there.
    int64_t begin = params->accumulator == ACCUMULATOR_EXACT ? first : 0;
    AudioWriter *writer =
        audio_writer_open(options->output, rate, params->outputs + params->markers, error);
    OfflineFormat format = {rate, MAX_SPAN, (double)(end - begin) / rate};
    Offline *offline = writer ? offline_open(invocation->settings, format, error) : nullptr;
    if (offline)
        offline->frame = begin;
    bool logs = offline && params->log;
    bool done = offline && frames_write(offline, writer, first, end, error);
    offline_close(offline);
    if (done && !interrupted())
        return audio_writer_commit(writer, error);
    audio_writer_abandon(writer);
    if (logs && truncate(params->log, 0) == 0) // it was empty before, and is free for the next try
        say("nothing was written, so the log is empty too");
    return done;
}

const Command fmgen_render = {
    .name = "render",
    .summary = "Writes what the live client would play to an audio file, the marker last",
    .options = PARAM_TABLE(RenderOptions, rows),
    .run = render_run,
};
