// tacet-anc report: judges a set-up from a recording of the noise, without playing anything.
#include "clients/anc/measure/commands.h"
#include "clients/anc/measure/forecast.h"
#include "clients/anc/measure/journal.h"
#include "clients/anc/measure/loop.h"
#include "clients/anc/measure/paths.h"
#include "clients/anc/params.h"
#include "common/acoustics/shoebox.h"
#include "common/base/interrupt.h"
#include "common/io/progress.h"

#include <math.h>
#include <string.h>

constexpr int USUAL_BLOCK = 256;
constexpr double LOOK_AHEAD = 0.05; // seconds
constexpr double LOOK_BACK = 0.3;   // seconds
constexpr double RIDGE = 1e-6;

typedef struct {
    char *recording;
    double seconds, distance;
    int mics, block;
} Options;

static const Param rows[] = {
    ROW_PATH(Options, recording, START,
             "The noise at the references and then the microphones; otherwise it is recorded"),
    ROW_REAL(Options, seconds, START, 10, LEAST_RECORDING, MOST_RECORDING, "s",
             "How much of the noise to use"),
    ROW_INT(Options, mics, START, 0, 0, ANC_MAX_CHANNELS, "",
            "Microphones to record; 0 takes the number from the paths or the file"),
    ROW_INT(Options, block, START, 0, 0, MAX_PERIOD, "samples",
            "Period to judge for; 0 takes JACK's, that of the paths, or 256"),
    ROW_REAL(Options, distance, START, 1, 0, 100, "m",
             "From the loudspeakers to the microphones, while there are no paths"),
};

typedef struct {
    const Options *options;
    const Settings *settings;
    const AncParams *params;
    NoiseRecording recording;
    Paths paths; // no senders without --paths
    int rate, mics, block;
    int delay; // samples from an output to the microphones
    Forecast coherent, causal;
} Study;

static double attenuation_of(double share_left) { return 10 * log10(1 / share_left); }

static bool study_load(Study *study, Error *error) {
    const Options *options = study->options;
    const AncParams *params = study->params;
    if (params->paths && !paths_load(&study->paths, params->paths, (PathsRequest){}, error))
        return false;
    int mics = params->paths ? study->paths.control.receivers : options->mics;
    if (!mics && !options->recording)
        return fail_input(error, "give --recording FILE, or --mics or --paths to record from JACK");
    RecordingPlan plan = {options->recording, options->seconds, params->refs, mics,
                          options->recording ? study->paths.control.rate : 0};
    if (!recording_take(&study->recording, study->settings, plan, error))
        return false;
    study->rate = study->recording.audio.rate;
    study->mics = study->recording.audio.channels - params->refs;
    const int blocks[] = {options->block, study->recording.period, study->paths.period,
                          USUAL_BLOCK};
    for (int i = 0; !study->block; i++)
        study->block = blocks[i];
    paths_free(&study->paths);
    return !params->paths || !study->rate ||
           paths_load(&study->paths, params->paths,
                      (PathsRequest){study->rate, study->block, params->path_delay}, error);
}

// When the last microphone has heard a loudspeaker.
static int paths_delay(const Responses *paths) {
    int latest = 0;
    for (int mic = 0; mic < paths->receivers; mic++) {
        int earliest = INT32_MAX;
        for (int speaker = 0; speaker < paths->senders; speaker++) {
            int onset = responses_onset(paths, speaker, mic, 0);
            earliest = onset ? MIN(earliest, onset) : earliest;
        }
        latest = earliest < INT32_MAX ? MAX(latest, earliest) : latest;
    }
    return latest;
}

static bool study_fit(Study *study, Error *error) {
    int refs = study->params->refs, rate = study->rate;
    study->delay = study->params->paths
                       ? paths_delay(&study->paths.control)
                       : study->block + (int)(study->options->distance / SPEED_OF_SOUND * rate);
    // A filter with more taps than this would mostly fit chance.
    int most = (int)(recording_split(&study->recording) / (8 * refs));
    int taps = MIN(study->params->taps, most);
    int reach = MIN((int)((LOOK_AHEAD + LOOK_BACK) * rate), most);
    int ahead = (int)(reach * LOOK_AHEAD / (LOOK_AHEAD + LOOK_BACK));
    return forecast_make(&study->coherent, &study->recording,
                         (ForecastPlan){0, refs, -ahead, reach, RIDGE}, error) &&
           forecast_make(&study->causal, &study->recording,
                         (ForecastPlan){0, refs, study->delay, taps, RIDGE}, error);
}

// What is predictable in time is predictable at all, whichever fit found it.
static double incoherent_share(const Study *study, double low, double high) {
    return fmin(forecast_left(&study->coherent, low, high),
                forecast_left(&study->causal, low, high));
}

static void timing_print(const Study *study) {
    double per_sample = 1e3 / study->rate;
    double coherent = attenuation_of(incoherent_share(study, 0, INFINITY));
    double causal = attenuation_of(forecast_left(&study->causal, 0, INFINITY));
    printf("Loudspeakers    answer after %.1f ms ", study->delay * per_sample);
    if (study->params->paths)
        printf("(from the paths, at period %d)\n", study->block);
    else
        printf("(a period of %d and %g m of air; a sound card adds to it)\n", study->block,
               study->options->distance);
    for (int ref = 0; ref < study->params->refs && coherent >= 1; ref++) {
        int lead = forecast_lead(&study->coherent, ref), spare = lead - study->delay;
        printf("Timing          ref_%d ", ref + 1);
        if (spare < 0 && causal > MIN(coherent - 3, 20) && causal > 6)
            printf("is early enough, since this noise is periodic or narrow in band\n");
        else if (spare >= 0)
            printf("is early enough: it leads by %.1f ms, with %.1f ms to spare\n",
                   lead * per_sample, spare * per_sample);
        else
            printf("is too late by %.1f ms: it leads by %.1f ms. Move it %.1f m towards the "
                   "source, or shorten the period\n",
                   -spare * per_sample, lead * per_sample, -spare * SPEED_OF_SOUND / study->rate);
    }
    printf("Coherence       %.3f, which allows %.1f dB%s\n", 1 - pow(10, -coherent / 10), coherent,
           coherent < 6 ? ": too low. Move the reference nearer to the source, or add references"
                        : "");
    printf(
        "At best         %.1f dB in time, with %d taps and an ideal loudspeaker per microphone\n",
        causal, study->causal.filters.length);
}

static void octaves_print(const Study *study) {
    const Spectrum *noise = &study->coherent.noise;
    printf("\noctave (Hz)  noise (dBFS)  coherence  at best (dB)\n");
    for (int octave = -5; ldexp(1000, octave) < study->rate / 2.0; octave++) {
        double centre = ldexp(1000, octave), low = centre / M_SQRT2, high = centre * M_SQRT2;
        double power = spectrum_band(noise, low, high);
        if (power > 1e-4 * spectrum_band(noise, 0, INFINITY))
            printf("%11.0f %13.1f %10.3f %13.1f\n", centre, 10 * log10(power),
                   1 - incoherent_share(study, low, high),
                   attenuation_of(forecast_left(&study->causal, low, high)));
    }
}

// Runs the controller itself on the recording, with the paths for a room.
static bool rehearsal_run(Study *study, Loop *loop, Journal *journal, Error *error) {
    const Audio *audio = &study->recording.audio;
    int block = study->block, refs = study->params->refs;
    int64_t frames = audio->frames / block * block;
    Responses *control = &study->paths.control;
    AncParams params = *study->params;
    params.paths = nullptr;
    Settings settings = *study->settings;
    settings.params = &params;
    if (!responses_reframe(control, -block, control->length - block, error) ||
        !journal_open(journal, study->rate, study->mics, frames, error) ||
        !loop_open(loop, &settings, &(Acoustics){.speakers = *control}, block,
                   (double)frames / study->rate, error))
        return false;
    Progress progress = progress_begin("Simulating");
    bool done = true;
    while (done && journal->seen < frames && !interrupted()) {
        for (int c = 0; c < audio->channels; c++)
            if (c >= refs || c < loop->ref_count)
                memcpy(c < refs ? loop->refs[c] : loop->noise[c - refs],
                       audio_channel(audio, c) + journal->seen, sizeof(float) * block);
        done = loop_step(loop, error);
        journal_add(journal, loop->noise, loop->heard, block);
        progress_show(&progress, (double)journal->seen / (double)frames);
    }
    progress_clear(&progress);
    if (done && journal->seen == frames)
        printf("Expected        %.1f dB with these loudspeakers, from `%s` run on the recording\n",
               journal_attenuation(journal, -1), algorithm_names[params.algorithm]);
    return done;
}

static bool study_print(Study *study, Error *error) {
    printf("Recording       %.1f s at %d Hz, of %d ref and %d err\n",
           (double)study->recording.audio.frames / study->rate, study->rate, study->params->refs,
           study->mics);
    timing_print(study);
    Loop loop = {};
    Journal journal = {};
    bool done = !study->params->paths || rehearsal_run(study, &loop, &journal, error);
    loop_close(&loop);
    journal_close(&journal);
    if (done)
        octaves_print(study);
    return done;
}

static bool report_run(const Invocation *invocation, Error *error) {
    Study study = {invocation->options, invocation->settings, invocation->settings->params};
    bool done = study_load(&study, error) &&
                (!study.rate || (study_fit(&study, error) && study_print(&study, error)));
    forecast_free(&study.coherent);
    forecast_free(&study.causal);
    paths_free(&study.paths);
    audio_free(&study.recording.audio);
    return done;
}

const Command anc_report_command = {
    .name = "report",
    .summary = "Say from a recording of the noise how far it can be cancelled; plays nothing",
    .options = PARAM_TABLE(Options, rows),
    .run = report_run,
};
