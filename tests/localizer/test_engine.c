// The engine through live changes, gaps, period changes, extreme input and a failing GPU.
#include "tests/gpu/fault.h"
#include "tests/localizer/scene.h"

#include <string.h>

static const Point TRUTH = {0.6, -0.48, 0.64};

typedef struct {
    Offline *offline;
    Sightings seen;
    Audio scene;
} Run;

static void run_open(Run *run, int period, const char *json) {
    Random random = {1};
    Audio signal = signal_noise(RATE, 0, 0.5, &random);
    run->scene = audio_silence(RATE, 4, 0.5);
    scene_add_xyzo(&run->scene, &signal, TRUTH);
    scene_add_noise(&run->scene, 30, &random);
    audio_free(&signal);
    run->offline = test_open(&localizer_client, RATE, period, "%s", json);
    sightings_listen(&run->seen, run->offline);
}

// Plays half a second more, and checks that it ends with the source where it should be.
static void run_expect(Run *run, Point truth) {
    scene_play(run->offline, &run->scene, 0, run->scene.frames, nullptr);
    assert_true(run->seen.count > 0);
    const Sighting *last = &run->seen.items[run->seen.count - 1];
    assert_true(last->frame > run->offline->frame - RATE / 5);
    assert_true(direction_distance(last->direction, truth) < 1);
}

static void run_close(Run *run) {
    offline_close(run->offline);
    sightings_free(&run->seen);
    audio_free(&run->scene);
}

static void test_results_do_not_depend_on_the_period(void **) {
    Run first, other;
    run_open(&first, 32, "{\"hop\": 700}");
    run_open(&other, 8192, "{\"hop\": 700}");
    run_expect(&first, TRUTH);
    run_expect(&other, TRUTH);
    assert_int_equal(first.seen.count, other.seen.count);
    for (int i = 0; i < first.seen.count; i++) {
        assert_int_equal(first.seen.items[i].frame % 700, 0);
        assert_memory_equal(&first.seen.items[i].direction, &other.seen.items[i].direction,
                            sizeof(Point));
    }
    run_close(&first), run_close(&other);
}

static void test_a_track_survives_period_changes_and_gaps(void **) {
    static const int periods[] = {32, 4096, 100}, gaps[] = {1, 5000, 30000};
    Run run;
    run_open(&run, 256, "{\"band_high\": 3000, \"beams\": 1}");
    run_expect(&run, TRUTH);
    for (int i = 0; i < COUNT(periods); i++) {
        assert_ok(offline_set_period(run.offline, periods[i], &error));
        run_expect(&run, TRUTH);
        int before = run.seen.count;
        int64_t resumed = run.offline->frame += gaps[i];
        run_expect(&run, TRUTH);
        assert_at_least(run.seen.items[before].frame, resumed + HOP); // no guess across the gap
    }
    assert_int_equal(run.seen.ids, 1);
    run.offline->frame += INT64_C(3600) * RATE;
    run_expect(&run, TRUTH);
    run_close(&run);
}

static void test_live_changes(void **) {
    Run run;
    run_open(&run, 512, "{}");
    run_expect(&run, TRUTH);
    static const char *const changes[] = {"band_low 500; band_high 2000", "method music; sources 1",
                                          "method mvdr; hop 7000", "method onset; hop 0"};
    for (int i = 0; i < COUNT(changes); i++) {
        assert_ok(offline_change(run.offline, changes[i], &error));
        run_expect(&run, TRUTH);
    }
    assert_refused(offline_change(run.offline, "band_low 3000", &error), "below band_high");
    assert_refused(offline_change(run.offline, "band_low 30000; band_high 40000", &error),
                   "no usable bin");
    assert_refused(offline_change(run.offline, "hop 5", &error), "at least 64");
    run_expect(&run, TRUTH);
    assert_int_equal(run.seen.ids, 1);
    assert_ok(offline_change(run.offline, "yaw 180", &error));
    run_expect(&run, (Point){-TRUTH.x, -TRUTH.y, TRUTH.z});
    assert_ok(offline_change(run.offline, "floor -10; hold 0", &error));
    for (int i = 0; i < 2; i++)
        scene_play(run.offline, &run.scene, 0, run.scene.frames, nullptr);
    assert_int_equal(run.seen.lost, run.seen.ids);
    run_close(&run);
}

static void test_extreme_input_poisons_nothing(void **) {
    static const float values[] = {NAN, INFINITY, 1e-40F, 1, 9999};
    static const char *const settings[] = {"\"onset\"", "\"music\"", "\"mvdr\", \"hop\": 7680"};
    for (int method = 0; method < COUNT(settings); method++) {
        Run run;
        run_open(
            &run, 1024,
            test_format("{\"beams\": 1, \"band_high\": 2000, \"method\": %s}", settings[method]));
        Audio wild = audio_silence(RATE, 4, 0.1), heard = audio_silence(RATE, 1, 0.1);
        run_expect(&run, TRUTH);
        for (int i = 0; i < COUNT(values); i++) {
            for (int t = 0; t < 4 * wild.frames; t++)
                wild.samples[t] = t % 97 < 40 && t < 2 * wild.frames ? -values[i] : values[i];
            scene_play(run.offline, &wild, 0, wild.frames, &heard);
            for (int t = 0; t < heard.frames; t++)
                assert_true(fabsf(heard.samples[t]) <= 1);
        }
        for (int i = 0; i < 2; i++)
            scene_play(run.offline, &run.scene, 0, run.scene.frames, nullptr);
        run_expect(&run, TRUTH);
        audio_free(&wild), audio_free(&heard);
        run_close(&run);
    }
}

static void test_the_level_does_not_matter(void **) {
    for (int i = 0; i < 4; i++) {
        Run run;
        run_open(&run, 1024,
                 i % 2 ? "{\"method\": \"mvdr\", \"hop\": 7680, \"band_high\": 2000}" : "{}");
        for (int t = 0; t < 4 * run.scene.frames; t++)
            run.scene.samples[t] *= i < 2 ? 1e-6F : 1e3F;
        run_expect(&run, TRUTH);
        run_close(&run);
    }
}

// With deadlines the worker does the analysis. These blocks come far faster than it can follow.
static void test_an_overrun_worker_recovers(void **) {
    Run run;
    run_open(&run, 4096, "{\"band_high\": 3000}");
    run.offline->patience = 1000000000;
    for (int i = 0; i < 12; i++) {
        scene_play(run.offline, &run.scene, 0, run.scene.frames, nullptr);
        assert_ok(offline_change(run.offline, i % 2 ? "method onset" : "method mvdr", &error));
    }
    run.offline->patience = 0;
    run_expect(&run, TRUTH);
    run_expect(&run, TRUTH);
    for (int i = 0; i < run.seen.count; i++)
        assert_true(direction_distance(run.seen.items[i].direction, TRUTH) < 2);
    run_close(&run);
}

static void test_a_lost_gpu_hands_its_tracks_to_the_cpu(void **) {
    gpu_fault("");
    Run run;
    run_open(&run, 256, "{\"band_high\": 3000}");
    run_expect(&run, TRUTH);
    gpu_fault("lose after=2");
    run_expect(&run, TRUTH);
    assert_int_equal(offline_backend(run.offline), BACKEND_CPU);
    assert_int_equal(run.seen.ids, 1);
    run_close(&run);
    gpu_fault("");
}

static void test_a_stalled_gpu_holds_up_no_block(void **) {
    gpu_fault("");
    Run run;
    run_open(&run, 256, "{\"band_high\": 3000, \"beams\": 1}");
    run_expect(&run, TRUTH);
    int before = run.seen.count;
    gpu_fault("stall=2000");
    run.offline->patience = 5000000;
    scene_play(run.offline, &run.scene, 0, RATE / 5, nullptr);
    assert_int_equal(run.seen.count, before); // every block was done while the GPU stood still
    assert_int_equal(run.offline->late, 0);
    run.offline->patience = 0;
    run_expect(&run, TRUTH);
    assert_int_equal(run.seen.ids, 1);
    run_close(&run);
    gpu_fault("");
}

TEST_MAIN(TEST(test_results_do_not_depend_on_the_period),
          TEST(test_a_track_survives_period_changes_and_gaps), TEST(test_live_changes),
          TEST(test_extreme_input_poisons_nothing), TEST(test_the_level_does_not_matter),
          TEST(test_an_overrun_worker_recovers), TEST(test_a_stalled_gpu_holds_up_no_block),
          TEST(test_a_lost_gpu_hands_its_tracks_to_the_cpu))
