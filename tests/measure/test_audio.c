// Audio files and matrices of responses: formats, rates, damage, and failed writes.
#include "tests/measure/fixtures.h"

#include <math.h>
#include <signal.h>
#include <sndfile.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static Audio tones_make(int rate, int channels, int frames) {
    Audio audio = {rate, channels, frames, memory_new(sizeof(float) * channels * frames)};
    for (int c = 0; c < channels; c++)
        for (int t = 0; t < frames; t++)
            audio_channel(&audio, c)[t] = (float)(0.5 * sin(2 * M_PI * 100 * (c + 3) * t / rate));
    return audio;
}

// Away from the ends, where a converter rings.
static double tones_error(const Audio *audio) {
    Audio truth = tones_make(audio->rate, audio->channels, (int)audio->frames);
    double worst = 0;
    for (int c = 0; c < audio->channels; c++)
        for (int t = 1000; t < audio->frames - 1000; t++)
            worst = fmax(worst, fabsf(audio_channel(audio, c)[t] - audio_channel(&truth, c)[t]));
    audio_free(&truth);
    return worst;
}

static void cut_to(const char *path, double share) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(truncate(path, (off_t)(share * (double)status.st_size)), 0);
}

static bool readable(const char *path, int rate, Error *error) {
    Audio audio;
    bool done = audio_read(&audio, path, rate, 1 << 24, error);
    audio_free(&audio);
    return done;
}

static void test_formats_come_back_and_are_refused_when_cut(void **) {
    const char *const endings[] = {"wav", "WAV", "rf64", "w64", "caf", "aiff", "au", "flac", "ogg"};
    for (int i = 0; i < COUNT(endings); i++) {
        Audio audio = tones_make(44100, 1 + i % 7, 90001);
        const char *path = audio_store(&audio, test_format("tones.%s", endings[i]));
        Audio back = audio_load(path);
        assert_true(back.rate == 44100 && back.frames == 90001 && back.channels == audio.channels);
        assert_at_most(tones_error(&back), !strcmp(endings[i], "ogg") ? 0.1 : 2e-7);
        cut_to(path, 0.9);
        assert_refused(readable(path, 0, &error), "truncated");
        assert_refused(readable(path, 48000, &error), "truncated");
        audio_free(&audio);
        audio_free(&back);
    }
}

static void test_integer_samples_and_streamed_headers(void **) {
    const char *path = test_scratch("integer.wav");
    Audio audio = tones_make(48000, 1, 5000);
    SF_INFO info = {.samplerate = 48000, .channels = 1, .format = SF_FORMAT_WAV | SF_FORMAT_PCM_16};
    SNDFILE *file = sf_open(path, SFM_WRITE, &info);
    sf_writef_float(file, audio.samples, audio.frames);
    sf_close(file);
    FILE *raw = test_fopen(path, "r+"); // as a recorder that wrote to a pipe leaves it
    for (int at = 4; at <= 40; at += 36) {
        fseek(raw, at, SEEK_SET);
        fputs("\xff\xff\xff\xff", raw);
    }
    fclose(raw);
    Audio back = audio_load(path);
    assert_int_equal(back.frames, 5000);
    assert_at_most(tones_error(&back), 1e-4);
    audio_free(&audio);
    audio_free(&back);
}

static void test_rates_are_converted_in_place_in_time(void **) {
    Audio audio = tones_make(44100, 5, 44100);
    const char *path = audio_store(&audio, "convert.wav");
    for (int rate = 12000; rate <= 96000; rate *= 2) {
        Audio back;
        assert_ok(audio_read(&back, path, rate, 1 << 24, &error));
        assert_true(back.rate == rate && back.frames == rate);
        assert_at_most(tones_error(&back), 1e-4);
        audio_free(&back);
    }
    audio_free(&audio);
}

static void test_bad_files_are_named(void **) {
    assert_refused(readable(test_scratch("absent.wav"), 0, &error), "absent.wav: No such file");
    assert_refused(readable(test_file("nothing.wav", ""), 0, &error), "is empty");
    assert_refused(readable(test_file("words.wav", "words, not sound"), 0, &error), "not audio");
    assert_refused(readable(test_scratch(""), 0, &error), "is a folder");
    Audio audio = tones_make(48000, 2, 100), back;
    assert_refused(audio_read(&back, audio_store(&audio, "long.wav"), 0, 199, &error), "limit");
    assert_refused(audio_write(&audio, test_scratch("out.txt"), &error), "end its name in .wav");
    audio_channel(&audio, 1)[41] = NAN;
    assert_refused(readable(audio_store(&audio, "nan.wav"), 0, &error), "sample 42 of channel 2");
    audio.frames = 0;
    assert_refused(readable(audio_store(&audio, "none.wav"), 0, &error), "no samples");
    audio_free(&audio);
}

static void test_a_full_disk_leaves_the_old_file(void **) {
    Audio small = tones_make(48000, 1, 100), large = noise_make(48000, 2, 1, 0.1, 0, 0);
    const char *const names[] = {"kept.wav", "kept.flac"};
    for (int i = 0; i < COUNT(names); i++) {
        const char *path = audio_store(&small, names[i]);
        struct rlimit usual;
        getrlimit(RLIMIT_FSIZE, &usual);
        signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, usual.rlim_max});
        Error error = {};
        bool written = audio_write(&large, path, &error);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_false(written);
        assert_contains(error.text, names[i]);
        Audio back = audio_load(path);
        assert_int_equal(back.frames, 100);
        audio_free(&back);
    }
    audio_free(&small);
    audio_free(&large);
}

static bool responses_readable(const char *folder, Error *error) {
    Responses responses;
    bool done = responses_read(&responses, folder, "spk", "", error);
    responses_free(&responses);
    return done;
}

static void test_responses_go_by_their_numbers(void **) {
    Responses truth = responses_make(48000, 12, 9, 10, 301, 1), back;
    const char *folder = responses_store(&truth, "twelve", "spk", "");
    responses_store(&truth, "twelve", "spk", "-ref");
    assert_int_equal(
        test_run("cd %s && mv spk2.wav SPK_02.WAV && touch ._spk1.wav spk1.wav.bak", folder).status,
        0);
    assert_ok(responses_read(&back, folder, "spk", "", &error));
    assert_at_most(responses_error(&back, &truth, 0), -200);
    responses_free(&back);
    assert_ok(responses_read(&back, folder, "src", "", &error));
    assert_int_equal(back.senders, 0);

    Audio odd = tones_make(44100, 9, 10);
    audio_store(&odd, "twelve/spk13.wav");
    assert_refused(responses_readable(folder, &error), "spk13.wav has a rate of 44100 Hz");
    odd = (Audio){48000, 8, 10, odd.samples};
    audio_store(&odd, "twelve/spk13.wav");
    assert_refused(responses_readable(folder, &error), "spk13.wav has 8 channels");
    unlink(test_scratch("twelve/spk10.wav"));
    assert_refused(responses_readable(folder, &error), "spk10.wav is missing");
    audio_store(&odd, "twelve/spk2.flac");
    assert_refused(responses_readable(folder, &error), "same number");
    audio_store(&odd, "spk99999999999.wav");
    assert_refused(responses_readable(test_scratch(""), &error), "limit of 4096");
    audio_free(&odd);
    responses_free(&truth);
}

static void test_responses_move_in_time(void **) {
    Responses truth = responses_make(48000, 3, 2, 50, 200, 1);
    Responses moved = responses_make(48000, 3, 2, 50, 200, 1);
    const int steps[][2] = {{300, 500}, {-340, 160}, {45, 205}, {-5, 900}, {7, 207}};
    for (int i = 0, delay = 0; i < COUNT(steps); i++) {
        assert_ok(responses_reframe(&moved, steps[i][0], steps[i][1], &error));
        assert_at_most(responses_error(&moved, &truth, delay += steps[i][0]), -200);
    }
    assert_refused(responses_reframe(&moved, 0, 1 << 30, &error), "limit");
    responses_free(&truth);
    responses_free(&moved);
}

TEST_MAIN(TEST(test_formats_come_back_and_are_refused_when_cut),
          TEST(test_integer_samples_and_streamed_headers),
          TEST(test_rates_are_converted_in_place_in_time), TEST(test_bad_files_are_named),
          TEST(test_a_full_disk_leaves_the_old_file), TEST(test_responses_go_by_their_numbers),
          TEST(test_responses_move_in_time))
