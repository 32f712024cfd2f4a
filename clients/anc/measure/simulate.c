// tacet-anc simulate: plays a file in a room folder, with the controller in the loop.
#include "clients/anc/measure/commands.h"
#include "clients/anc/measure/journal.h"
#include "clients/anc/measure/loop.h"
#include "clients/anc/params.h"
#include "common/base/interrupt.h"
#include "common/io/path.h"
#include "common/io/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    char *room, *source, *output, *save_filter;
    int block;
    double seconds, mic_noise;
    bool plots;
    List compare;
} Options;

static const Param rows[] = {
    ROW_PATH(Options, room, START, "Room folder: srcN.wav, spkN.wav and perhaps spkN-ref.wav",
             .required = true),
    ROW_PATH(Options, source, START, "The noise, one channel per source; it is the reference too",
             .required = true),
    ROW_INT(Options, block, START, 256, 16, MAX_PERIOD, "samples", "Period, and loop delay"),
    ROW_PATH(Options, output, START, "Audio file for what the microphones hear", .required = true),
    ROW_REAL(Options, seconds, START, NAN, 0.01, 86400, "s",
             "Length of the run, if not the source's; a shorter source repeats"),
    ROW_REAL(Options, mic_noise, START, NAN, -200, 0, "dBFS", "RMS of hiss in each microphone"),
    ROW_PATH(Options, save_filter, START, "File for the final filter, which --filter loads"),
    ROW_BOOL(Options, plots, START, true,
             "Write OUTPUT-curve.csv, OUTPUT-spectra.csv and OUTPUT-plot.svg too"),
    ROW_TEXTS(Options, compare, START, "An earlier run's -curve.csv, to draw beside this one's"),
};

typedef struct {
    const Options *options;
    Settings *settings;
    Acoustics acoustics;
    AudioReader *reader;
    Audio source; // its format
    int64_t frames;
    AudioWriter *writer;
    Loop loop;
    Journal journal;
} Simulation;

static bool room_read(Acoustics *room, const char *folder, Error *error) {
    return acoustics_read(room, folder, 0, error) &&
           ((room->sources.senders && room->speakers.senders) ||
            fail_input(error, "%s has no %s1.wav", folder, room->speakers.senders ? "src" : "spk"));
}

static bool source_open(Simulation *run, Error *error) {
    const char *path = run->options->source;
    int sources = run->acoustics.sources.senders;
    audio_reader_close(run->reader);
    run->reader = audio_reader_open(path, run->acoustics.speakers.rate, &run->source, error);
    return run->reader &&
           (run->source.channels == sources ||
            fail_input(error, "%s has %d channels, but the room takes %d: one for each srcN.wav",
                       path, run->source.channels, sources));
}

// Starts the file again at its end, for as long as the run lasts.
static bool source_read(Simulation *run, int frames, Error *error) {
    float *channels[ANC_MAX_REFS];
    for (int done = 0; done < frames;) {
        for (int c = 0; c < run->source.channels; c++)
            channels[c] = run->loop.refs[c] + done;
        int count = audio_reader_read(run->reader, channels, frames - done, error);
        if (count < 0 || (!count && !source_open(run, error)))
            return false;
        done += count;
    }
    return true;
}

static bool simulation_open(Simulation *run, Error *error) {
    const Options *options = run->options;
    if (!path_check_apart(options->source, options->output, error) ||
        !journal_check_curves(&options->compare, error) ||
        !room_read(&run->acoustics, options->room, error) || !source_open(run, error))
        return false;
    int rate = run->source.rate, mics = run->acoustics.speakers.receivers;
    if (run->source.channels > ANC_MAX_REFS)
        return fail_input(error, "%d sources pass the limit of %d", run->source.channels,
                          ANC_MAX_REFS);
    AncParams *params = run->settings->params;
    params->refs = MAX(params->refs, MAX(run->source.channels, run->acoustics.feedback.receivers));
    run->frames = isnan(options->seconds) ? run->source.frames : llround(options->seconds * rate);
    if (run->frames > run->source.frames + 1)
        say("the source repeats after %.2f s", (double)run->source.frames / rate);
    run->writer = audio_writer_open(options->output, rate, mics, error);
    if (!run->writer || !journal_open(&run->journal, rate, mics, run->frames, error) ||
        !loop_open(&run->loop, run->settings, &run->acoustics, options->block,
                   (double)run->frames / rate, error))
        return false;
    if (!isnan(options->mic_noise))
        loop_set_hiss(&run->loop, options->mic_noise);
    return true;
}

static bool simulation_play(Simulation *run, Error *error) {
    Progress progress = progress_begin("Simulating");
    bool done = true;
    while (done && run->journal.seen < run->frames && !interrupted()) {
        int frames = (int)MIN(run->options->block, run->frames - run->journal.seen);
        done =
            source_read(run, frames, error) && loop_step(&run->loop, error) &&
            audio_writer_write(run->writer, (const float *const *)run->loop.heard, frames, error);
        journal_add(&run->journal, run->loop.noise, run->loop.heard, frames);
        progress_show(&progress, (double)run->journal.seen / (double)run->frames);
    }
    progress_clear(&progress);
    return done;
}

static bool simulation_finish(Simulation *run, double elapsed, Error *error) {
    const Options *options = run->options;
    const AncParams *params = run->settings->params;
    AudioWriter *writer = run->writer;
    run->writer = nullptr;
    if (!audio_writer_commit(writer, error) ||
        (options->save_filter && !loop_save_filter(&run->loop, options->save_filter, error)))
        return false;
    double seconds = (double)run->frames / run->source.rate;
    printf("Simulated       %.2f s of %d:%d:%d at %d Hz, block %d, %s with %d taps\n", seconds,
           params->refs, run->acoustics.speakers.senders, run->loop.mics, run->source.rate,
           options->block, algorithm_names[params->algorithm], params->taps);
    journal_summarise(&run->journal, stdout);
    printf("Output peak     %.1f dBFS (limit %g)\n", 20 * log10f(run->loop.peak), params->limit);
    printf("Final state     %s\n", *run->loop.state ? run->loop.state : "unknown");
    if (elapsed > 1)
        say("that took %.1f s: %.2g times as fast as real time", elapsed, seconds / elapsed);
    struct stat status;
    if (!options->plots || stat(options->output, &status) || !S_ISREG(status.st_mode))
        return true;
    AUTO_FREE char *stem = text_format("%s", options->output);
    char *ending = strrchr(basename(stem), '.');
    if (ending)
        *ending = '\0';
    return journal_write(&run->journal, stem, &options->compare, error);
}

static bool simulate_run(const Invocation *invocation, Error *error) {
    Simulation run = {invocation->options, invocation->settings};
    int64_t start = clock_now();
    bool done = simulation_open(&run, error) && simulation_play(&run, error);
    if (done && run.journal.seen < run.frames)
        say("stopped before the end; nothing was written");
    else if (done)
        done = simulation_finish(&run, 1e-9 * (double)(clock_now() - start), error);
    journal_close(&run.journal);
    loop_close(&run.loop);
    audio_writer_abandon(run.writer);
    audio_reader_close(run.reader);
    acoustics_free(&run.acoustics);
    return done;
}

const Command anc_simulate_command = {
    .name = "simulate",
    .summary = "Run the closed loop offline in a room folder, and plot how it learns",
    .options = PARAM_TABLE(Options, rows),
    .run = simulate_run,
};
