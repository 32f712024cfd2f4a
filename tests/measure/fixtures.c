// Builds the fixtures.
#include "tests/measure/fixtures.h"

#include "common/dsp/butterworth.h"
#include "common/dsp/random.h"
#include "common/io/path.h"

#include <stdlib.h>
#include <string.h>

Audio noise_make(int rate, int channels, double seconds, double rms, double low, double high) {
    static Random random = {.seed = 7};
    Audio audio = {rate, channels, llround(seconds * rate)};
    audio.samples = memory_new(sizeof(float) * channels * audio.frames);
    for (int c = 0; c < channels; c++) {
        float *samples = audio_channel(&audio, c);
        double gain = high > 0 ? rms * sqrt(rate / (2 * (high - low))) : rms;
        for (int t = 0; t < audio.frames; t++)
            samples[t] = (float)(gain * random_normal(&random));
        Butterworth band = {};
        if (high > 0) {
            butterworth_add_highpass(&band, 4, low / rate);
            butterworth_add_lowpass(&band, 4, high / rate);
        }
        butterworth_run(&band, samples, (int)audio.frames);
    }
    return audio;
}

Responses responses_make(int rate, int senders, int receivers, int onset, int length, int seed) {
    Responses responses = {rate, senders, receivers, length};
    assert_ok(responses_allocate(&responses, &error));
    Random random = {.seed = seed};
    for (int sender = 0; sender < senders; sender++)
        for (int receiver = 0; receiver < receivers; receiver++) {
            float *taps = responses_at(&responses, sender, receiver);
            int first = onset + 3 * sender + 5 * receiver;
            taps[first] = 0.5f;
            for (int t = first + 1; t < length; t++)
                taps[t] = (float)(random_normal(&random) / sqrt(length) *
                                  exp(-4.0 * (t - first) / length));
        }
    return responses;
}

double responses_error(const Responses *measured, const Responses *truth, int delay) {
    assert_int_equal(measured->senders, truth->senders);
    assert_int_equal(measured->receivers, truth->receivers);
    double wrong = 1e-30, whole = 0;
    for (int i = 0; i < truth->senders * truth->receivers; i++)
        for (int t = 0; t < MAX(measured->length, truth->length + delay); t++) {
            double got = t < measured->length ? responses_at(measured, 0, i)[t] : 0;
            double wanted =
                t >= delay && t - delay < truth->length ? responses_at(truth, 0, i)[t - delay] : 0;
            wrong += (got - wanted) * (got - wanted);
            whole += wanted * wanted;
        }
    return 10 * log10(wrong / whole);
}

const char *audio_store(const Audio *audio, const char *name) {
    const char *path = test_scratch(name);
    assert_ok(audio_write(audio, path, &error));
    return path;
}

const char *responses_store(const Responses *responses, const char *folder, const char *prefix,
                            const char *suffix) {
    const char *path = test_scratch(folder);
    assert_ok(folder_create(path, &error));
    assert_ok(responses_write(responses, path, prefix, suffix, &error));
    return path;
}

Audio audio_load(const char *path) {
    Audio audio;
    assert_ok(audio_read(&audio, path, 0, INT32_MAX, &error));
    return audio;
}

double audio_level(const Audio *audio, double from, double to) {
    int64_t first = llround(from * audio->rate), end = llround(to * audio->rate);
    assert_true(end <= audio->frames);
    double sum = 1e-30;
    for (int c = 0; c < audio->channels; c++)
        for (int64_t t = first; t < end; t++)
            sum += pow(audio_channel(audio, c)[t], 2);
    return 10 * log10(sum / (double)(end - first) / audio->channels);
}

double number_after(const char *text, const char *words) {
    assert_contains(text, words);
    return strtod(strstr(text, words) + strlen(words), nullptr);
}
