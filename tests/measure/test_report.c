// tacet-anc report and observe, on recordings whose lead and coherence are known.
#include "clients/anc/measure/paths.h"
#include "tests/measure/fixtures.h"

#include <math.h>

constexpr int RATE = 16000;
constexpr int SECONDS = 6;

typedef struct {
    int channel, source, lag;
    double gain;
} Route;

// Mixes four independent white noises. Routes end with a gain of 0.
static const char *recording_make(int channels, const Route *routes) {
    Audio sources = noise_make(RATE, 4, SECONDS, 0.05, 0, 0);
    Audio mix = noise_make(RATE, channels, SECONDS, 1e-5, 0, 0);
    for (const Route *route = routes; route->gain != 0; route++)
        for (int t = route->lag; t < mix.frames; t++)
            audio_channel(&mix, route->channel)[t] +=
                (float)route->gain * audio_channel(&sources, route->source)[t - route->lag];
    const char *path = audio_store(&mix, "recording.wav");
    audio_free(&sources);
    audio_free(&mix);
    return path;
}

static const char *report(const char *recording, const char *options) {
    Outcome outcome = test_run("tacet-anc report --backend cpu --taps 1024 --recording %s %s",
                               recording, options);
    if (outcome.status)
        fail_msg("%s", outcome.err);
    return outcome.out;
}

static void test_lead_and_coherence_are_found(void **) {
    const char *recording = recording_make(
        3, (Route[]){
               {0, 0, 0, 1}, {1, 0, 480, 1}, {1, 1, 0, 0.1}, {2, 0, 490, 1}, {2, 2, 0, 0.1}, {}});
    const char *text = report(recording, "");
    assert_near(number_after(text, "is early enough: it leads by"), 30, 0.7);
    assert_near(number_after(text, "Coherence"), 1 / 1.01, 0.002);
    assert_near(number_after(text, "At best"), 20, 0.5);

    text = report(recording, "--block 512 --distance 3.43");
    assert_near(number_after(text, "is too late by"), 32 + 10 - 30, 0.7);
    assert_near(number_after(text, "which allows"), 20, 0.7);
    assert_at_most(number_after(text, "At best"), 0.1);
}

static void test_a_second_source_needs_a_second_reference(void **) {
    const char *text =
        report(recording_make(2, (Route[]){{0, 0, 0, 1}, {1, 0, 480, 1}, {1, 1, 600, 1}, {}}), "");
    assert_near(number_after(text, "Coherence"), 0.5, 0.03);
    assert_contains(text, "too low");
    const Route both[] = {{0, 0, 0, 1},   {0, 1, 9, 0.7}, {1, 1, 0, 1},
                          {2, 0, 480, 1}, {2, 1, 600, 1}, {}};
    assert_at_least(number_after(report(recording_make(3, both), "--refs 2"), "At best"), 35);
}

static void test_a_tone_needs_no_lead(void **) {
    Audio audio = noise_make(RATE, 2, SECONDS, 1e-3, 0, 0);
    for (int c = 0; c < 2; c++)
        for (int t = 0; t < audio.frames; t++)
            audio_channel(&audio, c)[t] += (float)(0.1 * sin(2 * M_PI * 123.4 * t / RATE + c));
    const char *text = report(audio_store(&audio, "tone.wav"), "");
    assert_contains(text, "is early enough");
    assert_near(number_after(text, "At best"), 37, 1);
    audio_free(&audio);
}

// One loudspeaker reaches two microphones alike, so it can cancel only what they share.
static void test_paths_bring_the_expectation_down_to_earth(void **) {
    Paths paths = {256, 1, {RATE, 1, 2, 400}};
    assert_ok(responses_allocate(&paths.control, &error));
    paths.control.taps[320] = paths.control.taps[400 + 320] = 1;
    assert_ok(paths_save(&paths, test_scratch("paths"), &error));
    const char *text =
        report(recording_make(3, (Route[]){{0, 0, 0, 1}, {1, 0, 480, 1}, {2, 0, 480, 0.2}, {}}),
               test_format("--paths %s --algorithm nfxlms", test_scratch("paths")));
    assert_near(number_after(text, "answer after"), 20, 0.05);
    assert_at_least(number_after(text, "At best"), 35);
    assert_near(number_after(text, "Expected"), 10 * log10(1.04 / 0.32), 1);
    paths_free(&paths);
}

static void test_the_observer_predicts_the_virtual_microphone(void **) {
    Paths paths = {256, 1, responses_make(RATE, 1, 2, 300, 400, 1),
                   .remote = responses_make(RATE, 1, 1, 300, 400, 2)};
    const char *folder = test_scratch("virtual");
    assert_ok(paths_save(&paths, folder, &error));
    paths_free(&paths);
    const char *command =
        test_format("tacet-anc observe --paths %s --length 256 --recording", folder);
    const Route apart[] = {{0, 0, 0, 1}, {1, 1, 0, 1}, {2, 2, 0, 1}, {}};
    assert_contains(test_run("%s %s", command, recording_make(3, apart)).err, "too little");
    const Route near[] = {{0, 0, 20, 1}, {1, 1, 20, 1}, {2, 0, 5, 0.5}, {2, 1, 50, -0.25}, {}};
    assert_at_least(
        number_after(test_run("%s %s", command, recording_make(3, near)).out, "good to"), 40);
    assert_ok(paths_load(&paths, folder, (PathsRequest){RATE, 256}, &error));
    assert_near(responses_at(&paths.observer, 0, 0)[paths.observer_delay - 15], 0.5, 1e-3);
    assert_near(responses_at(&paths.observer, 1, 0)[paths.observer_delay + 30], -0.25, 1e-3);
    paths_free(&paths);
}

static void test_useless_recordings_are_refused(void **) {
    const struct {
        int channels;
        double seconds, rms;
        const char *words;
    } cases[] = {{1, 3, 0.1, "at least 2"}, {2, 1, 0.1, "too short"}, {2, 3, 0, "ref_1 is silent"}};
    for (int i = 0; i < COUNT(cases); i++) {
        Audio audio = noise_make(RATE, cases[i].channels, cases[i].seconds, cases[i].rms, 0, 0);
        Outcome outcome =
            test_run("tacet-anc report --recording %s", audio_store(&audio, "bad.wav"));
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, cases[i].words);
        audio_free(&audio);
    }
}

TEST_MAIN(TEST(test_lead_and_coherence_are_found),
          TEST(test_a_second_source_needs_a_second_reference), TEST(test_a_tone_needs_no_lead),
          TEST(test_paths_bring_the_expectation_down_to_earth),
          TEST(test_the_observer_predicts_the_virtual_microphone),
          TEST(test_useless_recordings_are_refused))
