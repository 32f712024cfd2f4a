// tacet-anc simulate, as users run it.
#include "common/io/csv.h"
#include "tests/measure/fixtures.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

constexpr int RATE = 16000;

// Two loudspeakers per microphone, and sources that lead them by far.
static const char *room_make(const char *name, int sources, Responses *primary) {
    Responses speakers = responses_make(RATE, 4, 2, 10, 200, 1);
    Responses noise = responses_make(RATE, sources, 2, 400, 600, 2);
    responses_store(&speakers, name, "spk", "");
    const char *folder = responses_store(&noise, name, "src", "");
    responses_free(&speakers);
    if (primary)
        *primary = noise;
    else
        responses_free(&noise);
    return folder;
}

static const char *source_make(int rate, int channels, double seconds) {
    Audio noise = noise_make(rate, channels, seconds, 0.02, 100, 1000);
    const char *path = audio_store(&noise, "source.wav");
    audio_free(&noise);
    return path;
}

static Outcome simulate(const char *room, const char *source, const char *options) {
    return test_run("tacet-anc simulate --backend %s --room %s --source %s --block 100 --taps 1024 "
                    "--output %s %s",
                    test_backend(), room, source, test_scratch("heard.wav"), options);
}

static double attenuation_of(Outcome outcome) {
    if (outcome.status)
        fail_msg("%s", outcome.err);
    return number_after(outcome.out, "Attenuation");
}

static void test_without_control_it_writes_the_room_s_noise(void **) {
    Responses primary;
    const char *room = room_make("plain", 2, &primary), *source = source_make(RATE, 2, 0.2503);
    assert_near(attenuation_of(simulate(room, source, "--step 0 --seconds 0.6001")), 0, 0.01);
    Audio played = audio_load(source), heard = audio_load(test_scratch("heard.wav"));
    assert_true(heard.rate == RATE && heard.channels == 2 && heard.frames == 9602);
    double worst = 0;
    for (int mic = 0; mic < 2; mic++)
        for (int t = 0; t < heard.frames; t++) {
            double sum = 0;
            for (int s = 0; s < 2; s++)
                for (int lag = 0; lag < MIN(t + 1, primary.length); lag++)
                    sum += responses_at(&primary, s, mic)[lag] *
                           audio_channel(&played, s)[(t - lag) % played.frames];
            worst = fmax(worst, fabs(sum - audio_channel(&heard, mic)[t]));
        }
    assert_at_most(worst, 1e-6);
    audio_free(&played);
    audio_free(&heard);
    responses_free(&primary);
}

static void test_summary_curve_and_spectra_agree_with_the_audio(void **) {
    const char *room = room_make("agree", 1, nullptr), *source = source_make(44100, 1, 2.5);
    attenuation_of(simulate(room, source, "--mute 1 --mic-noise -70"));
    Audio before = audio_load(test_scratch("heard.wav"));
    double attenuation = attenuation_of(simulate(room, source, "--mic-noise -70"));
    Audio after = audio_load(test_scratch("heard.wav"));
    assert_int_equal(after.frames, 2.5 * RATE);
    assert_near(audio_level(&before, 0, 0.02), -70, 1);
    assert_at_least(attenuation, 12);
    assert_near(attenuation, audio_level(&before, 2, 2.5) - audio_level(&after, 2, 2.5), 0.06);

    Csv curve, spectra;
    const CsvColumn over_time[] = {{"time_s", true}, {"level_db", true}};
    assert_ok(csv_read(&curve, test_scratch("heard-curve.csv"), over_time, 2, &error));
    assert_near(csv_row(&curve, 99)[0].number, 1, 1e-9);
    assert_near(csv_row(&curve, 99)[1].number,
                audio_level(&after, 0.75, 1) - audio_level(&before, 0.75, 1), 0.01);
    const CsvColumn over_frequency[] = {{"frequency_hz", true}, {"before", true}};
    assert_ok(csv_read(&spectra, test_scratch("heard-spectra.csv"), over_frequency, 2, &error));
    double power = 0;
    for (int row = 0; row < spectra.rows; row++)
        power += csv_row(&spectra, 1)[0].number * pow(10, csv_row(&spectra, row)[1].number / 10);
    assert_near(10 * log10(power), audio_level(&before, 2, 2.5), 0.7);
    assert_contains(test_read(test_scratch("heard-plot.svg")), "with control");
    csv_free(&curve);
    csv_free(&spectra);
    audio_free(&before);
    audio_free(&after);
}

static void test_feedback_is_played_and_neutralised(void **) {
    const char *room = room_make("feedback", 1, nullptr), *source = source_make(RATE, 1, 2);
    double clean = attenuation_of(simulate(room, source, ""));
    Responses feedback = responses_make(RATE, 4, 1, 20, 200, 3);
    responses_store(&feedback, "feedback", "spk", "-ref");
    assert_near(attenuation_of(simulate(room, source, "")), clean, 1);
    assert_at_most(attenuation_of(simulate(room, source, "--neutralise 0")), clean - 3);
    // The room's own responses, with the loop delay added, are the exact model.
    assert_near(
        attenuation_of(simulate(room, source, test_format("--paths %s --path-delay 100", room))),
        clean, 1);
    responses_free(&feedback);
}

static void assert_bad(Outcome outcome, const char *words) {
    assert_int_equal(outcome.status, 2);
    assert_contains(outcome.err, words);
    assert_string_equal(test_read(test_scratch("heard.wav")), "old");
}

static void test_bad_input_is_named_and_changes_nothing(void **) {
    const char *room = room_make("bad", 1, nullptr), *old = test_file("heard.wav", "old");
    assert_bad(simulate(room, source_make(RATE, 2, 0.1), ""), "has 2 channels");
    const char *source = source_make(RATE, 1, 0.1);
    assert_bad(simulate(room, old, ""), "would replace");
    assert_bad(simulate(room, source, test_format("--paths %s", room)), "loop delay is missing");
    assert_bad(simulate(room, source, "--compare absent.csv"), "absent.csv");
    Responses fewer = responses_make(RATE, 3, 2, 200, 300, 1);
    const char *paths = responses_store(&fewer, "fewer", "spk", "");
    assert_bad(simulate(room, source, test_format("--paths %s", paths)), "for 3 loudspeakers");
    assert_bad(simulate(paths, source, ""), "src1.wav");
    responses_free(&fewer);
}

static void test_it_tells_of_faults_on_the_way(void **) {
    Responses wrong = responses_make(RATE, 4, 2, 110, 300, 7);
    const char *paths = responses_store(&wrong, "wrong", "spk", "");
    responses_free(&wrong);
    Outcome outcome = simulate(room_make("faulty", 1, nullptr), source_make(RATE, 1, 2),
                               test_format("--paths %s", paths));
    assert_at_most(attenuation_of(outcome), 3);
    assert_contains(outcome.err, " s, tripped: ");
}

TEST_MAIN(TEST(test_it_tells_of_faults_on_the_way),
          TEST(test_without_control_it_writes_the_room_s_noise),
          TEST(test_summary_curve_and_spectra_agree_with_the_audio),
          TEST(test_feedback_is_played_and_neutralised),
          TEST(test_bad_input_is_named_and_changes_nothing))
