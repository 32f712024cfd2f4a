// Reads or records the noise, and refuses a recording that is too short or has a silent channel.
#include "clients/anc/measure/recording.h"

#include "clients/anc/params.h"
#include "common/base/arena.h"
#include "common/dsp/samples.h"
#include "common/measure/studio.h"

static bool samples_read(Audio *audio, AudioReader *reader, RecordingPlan plan, Error *error) {
    if (plan.mics ? audio->channels != plan.refs + plan.mics : audio->channels <= plan.refs)
        return fail_input(error, "%s has %d channels, but needs %s%d: %s", plan.file,
                          audio->channels, plan.mics ? "" : "at least ",
                          plan.refs + MAX(plan.mics, 1),
                          plan.refs ? "the references, then the microphones"
                                    : "the microphones, then the virtual ones");
    if ((double)audio->frames < LEAST_RECORDING * audio->rate)
        return fail_input(error, "%s is too short: it needs at least %g s", plan.file,
                          LEAST_RECORDING);
    audio->frames = MIN(audio->frames, (int64_t)(plan.seconds * audio->rate));
    audio->samples = memory_take_large(sizeof(float) * audio->frames * audio->channels, error);
    if (!audio->samples)
        return false;
    AUTO_FREE float **channels = memory_new(sizeof *channels * audio->channels);
    for (int c = 0; c < audio->channels; c++)
        channels[c] = audio_channel(audio, c);
    return audio_reader_read(reader, channels, (int)audio->frames, error) >= 0;
}

static bool file_take(Audio *audio, RecordingPlan plan, Error *error) {
    AudioReader *reader = audio_reader_open(plan.file, plan.rate, audio, error);
    bool done = reader && samples_read(audio, reader, plan, error);
    audio_reader_close(reader);
    return done;
}

static bool live_take(NoiseRecording *recording, const Settings *settings, RecordingPlan plan,
                      Error *error) {
    Ports ports = {.count = {[ANC_REF] = plan.refs, [ANC_ERR] = plan.mics}};
    Studio *studio = studio_open(settings, &ports, error);
    if (!studio)
        return false;
    recording->period = studio_period(studio);
    bool done = !plan.rate || plan.rate == studio_rate(studio) ||
                fail_input(error, "the paths were measured at %d Hz, but JACK runs at %d Hz",
                           plan.rate, studio_rate(studio));
    done = done && studio_record(studio, plan.seconds, &recording->audio, error);
    return studio_close(studio, done, error);
}

static bool channels_level(Audio *audio, int refs, Error *error) {
    for (int c = 0; c < audio->channels; c++) {
        float *samples = audio_channel(audio, c);
        const char *group = c < refs ? "ref" : "err";
        int number = c < refs ? c + 1 : c + 1 - refs;
        if (ISA_PICK(sample_loops)->peak(samples, (int)audio->frames) >= CLIP_LEVEL)
            say("%s_%d reaches full scale: if it clips, lower its gain", group, number);
        double sum = 0;
        for (int t = 0; t < audio->frames; t++)
            sum += samples[t];
        for (int t = 0; t < audio->frames; t++)
            samples[t] -= (float)(sum / (double)audio->frames);
        if (ISA_PICK(sample_loops)->peak(samples, (int)audio->frames) < 1e-9f)
            return fail_input(error, "%s_%d is silent: the recording must hold the noise", group,
                              number);
    }
    return true;
}

bool recording_take(NoiseRecording *recording, const Settings *settings, RecordingPlan plan,
                    Error *error) {
    *recording = (NoiseRecording){};
    Audio *audio = &recording->audio;
    bool done =
        plan.file ? file_take(audio, plan, error) : live_take(recording, settings, plan, error);
    done = done && (!audio->samples || channels_level(audio, plan.refs, error));
    if (!done || !audio->samples)
        audio_free(audio);
    return done;
}

Audio recording_channels(const NoiseRecording *recording, int first, int count) {
    const Audio *audio = &recording->audio;
    return (Audio){audio->rate, count, audio->frames, audio_channel(audio, first)};
}

int64_t recording_split(const NoiseRecording *recording) { return recording->audio.frames * 3 / 4; }
