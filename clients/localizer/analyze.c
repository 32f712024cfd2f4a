// `analyze`: runs the engine over a file, and prints its estimates as CSV.
#include "clients/localizer/commands.h"
#include "clients/localizer/localizer.h"
#include "clients/localizer/picture.h"
#include "common/base/interrupt.h"
#include "common/host/offline.h"
#include "common/io/audio.h"
#include "common/io/path.h"
#include "common/io/progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int PERIOD = 4096;
constexpr int MOST_HARMONICS = 64; // of seventh-order Ambisonics

typedef struct {
    char *map, *output;
} Options;

typedef struct {
    AudioReader *reader;
    Audio format;
    float *channels[MOST_HARMONICS]; // the engine's inputs, and then `unused`
    float unused[PERIOD];
    AudioWriter *writer;
    Offline *offline;
    Picture *picture;
    Progress progress;
    bool on_terminal; // the rows share a screen with the bar
} Job;

static void message_take(void *context, int64_t frame, const Message *message) {
    Job *job = context;
    if (strcmp(message->address, "doa") == 0) {
        if (job->on_terminal)
            progress_clear(&job->progress);
        printf("%.6f,%d,%.2f,%.2f,%.3f\n", (double)frame / job->format.rate, message->fields[0].i,
               message->fields[1].f, message->fields[2].f, message->fields[3].f);
        if (job->picture)
            picture_add_source(job->picture, message->fields[0].i, message->fields[1].f,
                               message->fields[2].f);
    } else if (job->picture && strcmp(message->address, "map") == 0) {
        picture_add_map(job->picture, message->floats);
    }
}

// Ambisonics of a higher order begins with the four channels of the first.
static bool channels_match(Job *job, const LocalizerParams *params, const char *path,
                           Error *error) {
    int channels = job->format.channels, inputs = job->offline->inputs, root = (int)sqrt(channels);
    bool described = params->positions || params->calibration;
    bool ambisonic =
        !described && (params->format == FORMAT_AMBIX || params->format == FORMAT_FUMA);
    bool higher_order = root > 2 && root * root == channels && channels <= MOST_HARMONICS;
    if (channels != inputs && !(ambisonic && higher_order))
        return fail_input(
            error, "the array has %d channels, but %s has %d%s", inputs, path, channels,
            described || channels < inputs
                ? ""
                : ": describe another array with --format, --positions or --calibration");
    for (int c = 0; c < channels; c++)
        job->channels[c] = c < inputs ? job->offline->in[c] : job->unused;
    return true;
}

static bool job_open(Job *job, const Invocation *call, Error *error) {
    const Options *options = call->options;
    LocalizerParams *params = call->settings->params;
    if (options->output && !path_check_apart(call->operand, options->output, error))
        return false;
    if (options->map && !(job->picture = picture_open(options->map, error)))
        return false;
    if (!(job->reader = audio_reader_open(call->operand, 0, &job->format, error)))
        return false;
    params->beams = !options->output ? 0 : params->beams ? params->beams : params->sources;
    OfflineFormat format = {job->format.rate, PERIOD,
                            (double)job->format.frames / job->format.rate};
    if (!(job->offline = offline_open(call->settings, format, error)))
        return false;
    if (!channels_match(job, params, call->operand, error))
        return false;
    job->offline->listener = message_take, job->offline->listener_context = job;
    return !options->output ||
           (job->writer = audio_writer_open(options->output, format.rate, params->beams, error));
}

static bool job_run(Job *job, Error *error) {
    Offline *offline = job->offline;
    puts("time_s,id,azimuth_deg,elevation_deg,confidence");
    while (!interrupted() && !ferror(stdout)) {
        int frames = audio_reader_read(job->reader, job->channels, PERIOD, error);
        if (frames <= 0)
            return frames == 0;
        if (!offline_step(offline, frames, error) ||
            (job->writer &&
             !audio_writer_write(job->writer, (const float *const *)offline->out, frames, error)))
            return false;
        progress_show(&job->progress, (double)offline->frame / (double)job->format.frames);
    }
    return true;
}

static bool analyze_run(const Invocation *call, Error *error) {
    Job job = {.progress = progress_begin("Analysing"), .on_terminal = isatty(STDOUT_FILENO)};
    bool done = job_open(&job, call, error) && job_run(&job, error);
    progress_clear(&job.progress);
    bool whole = done && !interrupted() && !ferror(stdout);
    if (whole && job.writer)
        done = audio_writer_commit(job.writer, error);
    else
        audio_writer_abandon(job.writer);
    if (whole && done && job.picture)
        done = picture_commit(job.picture, error);
    picture_close(job.picture);
    offline_close(job.offline);
    audio_reader_close(job.reader);
    return done;
}

static const Param rows[] = {
    ROW_PATH(Options, map, START, "Also draws the file's mean spatial map and its tracks, as SVG"),
    ROW_PATH(Options, output, START, "Also writes the beams as audio, one channel per track slot"),
};

const Command analyze_command = {
    .name = "analyze",
    .summary = "Prints the sources in a recording as CSV, with the time at which each frame ends",
    .operand = "FILE",
    .options = PARAM_TABLE(Options, rows),
    .run = analyze_run,
};
