// What a user does with the client: live controls, meters, filters, tones, virtual microphones.
#include "clients/anc/filter_file.h"
#include "clients/anc/measure/paths.h"
#include "common/dsp/random.h"
#include "tests/anc/scene.h"

#include <stdlib.h>
#include <string.h>

constexpr int PERIOD = 64;

static Scene *scene_small(const char *more) {
    return scene_open(
        (Script){room_exact(1, 2, 3, 21), test_format("\"taps\": 256%s", more), PERIOD});
}

// The loudest output sample until then.
static float peak_until(Scene *scene, double seconds) {
    scene->peak = 0;
    scene_run(scene, seconds);
    return scene->peak;
}

static void step_mute_reset_and_panic_act(void **) {
    for (int algorithm = ALGORITHM_SOLVER; algorithm <= ALGORITHM_FXLMS; algorithm++) {
        Scene *scene = scene_small(
            test_format(", \"step\": 0, \"algorithm\": \"%s\"", algorithm_names[algorithm]));
        assert_true(peak_until(scene, 0.5) == 0);
        assert_string_equal(scene->state, "frozen");
        scene_change(scene, "step 0.5");
        scene_run(scene, 3);
        assert_at_most(scene_level(scene, 2.5, 3), -12);
        scene_change(scene, "panic");
        scene_run(scene, 3.03);
        assert_true(peak_until(scene, 3.5) == 0);
        assert_string_equal(scene->state, "muted");
        scene_change(scene, "mute 0; step 0");
        scene_run(scene, 4);
        assert_at_most(scene_level(scene, 3.6, 4), -12);
        scene_change(scene, "reset");
        scene_run(scene, 4.05);
        assert_true(peak_until(scene, 4.5) == 0);
        scene_close(scene);
    }
}

static void meters_tell_the_truth(void **) {
    Scene *scene =
        scene_open((Script){room_shoebox(8000, 1, 2, 3, 0.1, 512, 2), "\"taps\": 512", PERIOD});
    scene_run(scene, 2.75);
    scene_run(scene, 3);
    assert_near(scene->attenuation, -scene_level(scene, 2.75, 3), 1);
    for (int mic = 0; mic < 3; mic++)
        assert_near(scene->mic_attenuation[mic], -scene_mic_level(scene, mic), 1.5);
    double before = 0, after = 0;
    for (int band = 0; scene->frequencies[band]; band++) {
        before += pow(10, scene->before[band] / 10);
        after += pow(10, scene->after[band] / 10);
    }
    assert_near(10 * log10(before / after), scene->attenuation, 1.5);
    scene_close(scene);
}

// More paths than the CPU's monitor runs: the other microphones' meters are estimates.
static void meters_cover_a_large_system(void **) {
    Scene *scene = scene_open(
        (Script){room_exact(1, 20, 24, 3), "\"taps\": 256, \"algorithm\": \"mfxlms\"", PERIOD});
    scene_run(scene, 1.25);
    scene_run(scene, 1.5);
    assert_at_least(scene->attenuation, 10);
    assert_near(scene->attenuation, -scene_level(scene, 1.25, 1.5), 2);
    assert_near(scene->mic_attenuation[0], -scene_mic_level(scene, 0), 3);
    scene_close(scene);
}

static void a_saved_filter_runs_frozen_even_at_another_period(void **) {
    const char *path = test_scratch("saved.filter");
    Scene *scene = scene_small("");
    scene_run(scene, 2);
    scene_change(scene, test_format("filter/save %s", path));
    scene_change(scene, "step 0; reset");
    scene_run(scene, 2.5);
    scene_change(scene, test_format("filter/load %s", path));
    scene_run(scene, 3);
    assert_at_most(scene_level(scene, 2.6, 3), -30);
    scene_close(scene);
    scene = scene_open((Script){room_exact(1, 2, 3, 21),
                                test_format("\"taps\": 300, \"step\": 0, \"filter\": \"%s\"", path),
                                48});
    scene_run(scene, 0.5);
    assert_at_most(scene_level(scene, 0.1, 0.5), -25);
    assert_string_equal(scene->state, "frozen");
    scene_close(scene);
}

static void the_first_filter_format_still_opens(void **) {
    Plant plant = {.rate = 48000, .period = 256, .refs = 1, .speakers = 2, .taps = 16};
    float *filter;
    assert_ok(filter =
                  filter_load(&plant, 1, test_source("tests/samples/anc-filter-1.filter"), &error));
    for (int n = 0; n < 32; n++)
        assert_true(filter[n] == n / 32.0f);
    free(filter);
}

static void bad_filters_are_refused_by_name(void **) {
    Plant plant = {.rate = 48000, .period = 256, .refs = 1, .speakers = 2, .taps = 16};
    static const char *const cases[][2] = {
        {"RIFF", "not a filter"},
        {"tacet-filter 2 anything\n", "version is 2"},
        {"tacet-filter 1 rate 48000 period\n", "damaged"},
        {"tacet-filter 1 rate 44100 period 256 speakers 2 refs 1 taps 1\n", "44100 Hz"},
        {"tacet-filter 1 rate 48000 period 256 speakers 3 refs 1 taps 1\n", "3 loudspeakers"},
        {"tacet-filter 1 rate 48000 period 256 speakers 2 refs 1 taps 99\n", "--taps 99"},
        {"tacet-filter 1 rate 48000 period 256 speakers 2 refs 1 taps 1\n0000", "truncated"},
        {"tacet-filter 1 rate 48000 period 256 speakers 2 refs 1 taps 1\n\xff\xff\xff\xff",
         "number"},
    };
    for (int i = 0; i < COUNT(cases); i++)
        assert_refused(filter_load(&plant, 1, test_file("bad.filter", cases[i][0]), &error),
                       cases[i][1]);
}

static bool client_opens(const char *members, const Responses *paths, Error *error) {
    Settings *settings = settings_new(&anc_client);
    ((AncParams *)settings->params)->given_paths = paths;
    Offline *anc = settings_parse(settings, test_format("{%s}", members), nullptr, error)
                       ? offline_open(settings, (OfflineFormat){8000, PERIOD}, error)
                       : nullptr;
    settings_free(settings);
    offline_close(anc);
    return anc;
}

static void bad_settings_are_refused_by_name(void **) {
    const Responses *paths = &room_exact(1, 2, 3, 1)->speakers;
    assert_refused(client_opens("", nullptr, &error), "tacet-anc identify --speakers");
    assert_refused(client_opens("\"weights\": [1, 2]", paths, &error), "3 microphones");
    assert_refused(client_opens("\"weights\": [0, 0, 0]", paths, &error), "all 0");
    assert_refused(client_opens("\"band_low\": 500, \"band_high\": 400", paths, &error), "below");
    assert_refused(client_opens("\"rpm\": 600, \"refs\": 2", paths, &error), "refs must be 1");
    Scene *scene = scene_small("");
    assert_refused(offline_change(scene->anc, "frequency 50", &error), "chosen at launch");
    assert_refused(offline_change(scene->anc, "mute 1; identify", &error), "muted");
    scene_close(scene);
}

static void a_tone_reference_needs_no_microphone(void **) {
    Scene *scene = scene_open((Script){room_exact(1, 2, 3, 21),
                                       "\"taps\": 1024, \"frequency\": 23, \"harmonics\": 10",
                                       PERIOD, .sound = SOUND_HARMONICS});
    assert_int_equal(scene->anc->ports.count[ANC_REF], 0);
    scene_run(scene, 1);
    assert_at_least(scene_level(scene, 0.5, 1), -6);
    scene_change(scene, "rpm 1200");
    scene_run(scene, 4);
    scene_skip(scene, 3);
    scene_run(scene, 4.6);
    assert_at_most(scene_level(scene, 3.5, 4), -30);
    assert_at_most(scene_level(scene, 4.3, 4.6), -25);
    scene_close(scene);
}

static void feedback_is_neutralised(void **) {
    Scene *scene = scene_open(
        (Script){room_with_feedback(room_exact(1, 2, 3, 21), 4), "\"taps\": 256", PERIOD});
    scene_run(scene, 2);
    assert_at_most(scene_level(scene, 1.5, 2), -30);
    scene_close(scene);
}

// One loudspeaker, and two places of which only the first has a microphone. The noise at the second
// is that at the first, sooner and weaker, while the loudspeaker sounds quite different there.
static void the_quiet_goes_to_a_virtual_microphone(void **) {
    constexpr int SOONER = 3;
    constexpr int DELAY = 8;
    const Acoustics *room = room_exact(1, 1, 2, 8);
    int length = room->sources.length;
    for (int t = 0; t < length; t++)
        room->sources.taps[t] = t < SOONER ? 0 : 2 * responses_at(&room->sources, 0, 1)[t - SOONER];
    float observer[DELAY + 1] = {[DELAY - SOONER] = 0.5f};
    Paths paths = {PERIOD, 1, .observer = {8000, 1, 1, DELAY + 1, observer}, DELAY};
    assert_ok(responses_copy(&paths.control, &room_subset(room, 1, 1)->speakers, &error) &&
              responses_copy(&paths.remote, &room_subset(room, 1, 2)->speakers, &error) &&
              responses_reframe(&paths.control, PERIOD, 200, &error) &&
              responses_reframe(&paths.remote, PERIOD, 200, &error) &&
              paths_save(&paths, test_scratch("virtual"), &error));
    paths.observer = (Responses){};
    paths_free(&paths);
    Scene *scene = scene_open(
        (Script){room, test_format("\"taps\": 256, \"paths\": \"%s\"", test_scratch("virtual")),
                 PERIOD, .own_paths = true});
    scene_run(scene, 2);
    scene_run(scene, 2.5);
    assert_at_most(scene_mic_level(scene, 1), -30);
    assert_at_least(scene_mic_level(scene, 0), -10);
    scene_close(scene);
}

static void identify_replaces_wrong_paths_while_running(void **) {
    Scene *scene = scene_open((Script){room_exact(1, 2, 3, 21), "\"taps\": 256", PERIOD,
                                       .model = &room_exact(1, 2, 3, 22)->speakers});
    scene->source_gain = 0;
    scene_change(scene, "identify");
    scene_run(scene, 1);
    assert_string_equal(scene->state, "identifying");
    assert_refused(offline_change(scene->anc, "identify", &error), "already running");
    while (!strcmp(scene->state, "identifying") && scene->seconds < 60)
        scene_run(scene, scene->seconds + 0.25);
    assert_at_most(20 * log10f(scene->peak), -30 + 1e-3);
    double start = scene->seconds;
    scene->source_gain = 1;
    scene_run(scene, start + 1);
    scene_set_period(scene, 32); // which reads the saved paths
    scene_run(scene, start + 2);
    assert_at_most(scene_level(scene, start + 1.5, start + 2), -30);
    scene_change(scene, "identify");
    scene_run(scene, start + 3);
    scene_change(scene, "panic");
    scene_run(scene, start + 3.1);
    assert_true(peak_until(scene, start + 4) == 0);
    assert_string_equal(scene->state, "muted");
    scene_close(scene);
}

static void dc_on_the_inputs_changes_nothing(void **) {
    for (int algorithm = ALGORITHM_SOLVER; algorithm <= ALGORITHM_MFXLMS; algorithm += 2) {
        Scene *scene =
            scene_small(test_format(", \"algorithm\": \"%s\"", algorithm_names[algorithm]));
        scene->offset = 0.2f;
        scene_run(scene, 7);
        assert_at_most(peak_until(scene, 8), 0.05);
        assert_at_most(scene_level(scene, 7, 8), -20);
        assert_at_least(scene->attenuation, 20);
        scene_close(scene);
    }
}

// Returns the outputs' peak.
static float feed(Scene *scene, int kind, int blocks) {
    Random random = {kind};
    Offline *anc = scene->anc;
    float peak = 0;
    while (blocks--) {
        for (int n = 0; n < anc->inputs * PERIOD; n++) {
            float sign = random_uniform(&random) < 0.5 ? -1 : 1;
            anc->in[n / PERIOD][n % PERIOD] =
                (const float[]){1, sign, 1e-40f * sign, n < PERIOD ? 1e-9f * sign : sign}[kind];
        }
        assert_ok(offline_step(anc, PERIOD, &error));
        for (int n = 0; n < anc->outputs * PERIOD; n++) {
            assert_true(isfinite(anc->out[n / PERIOD][n % PERIOD]));
            peak = fmaxf(peak, fabsf(anc->out[n / PERIOD][n % PERIOD]));
        }
    }
    return peak;
}

// DC, full scale, denormals, and full scale with next to no reference.
static void wild_input_poisons_nothing(void **) {
    for (int kind = 0; kind < 8; kind++) {
        Scene *scene = scene_small(kind < 4 ? "" : ", \"algorithm\": \"nfxlms\"");
        assert_at_most(feed(scene, kind % 4, 100), pow(10, -12 / 20.0) + 1e-6);
        scene_run(scene, 15);
        assert_at_most(scene_level(scene, 14, 15), -15);
        scene_close(scene);
    }
}

TEST_MAIN(TEST(step_mute_reset_and_panic_act), TEST(meters_tell_the_truth),
          TEST(meters_cover_a_large_system),
          TEST(a_saved_filter_runs_frozen_even_at_another_period),
          TEST(the_first_filter_format_still_opens), TEST(bad_filters_are_refused_by_name),
          TEST(bad_settings_are_refused_by_name), TEST(a_tone_reference_needs_no_microphone),
          TEST(feedback_is_neutralised), TEST(the_quiet_goes_to_a_virtual_microphone),
          TEST(identify_replaces_wrong_paths_while_running), TEST(dc_on_the_inputs_changes_nothing),
          TEST(wild_input_poisons_nothing))
