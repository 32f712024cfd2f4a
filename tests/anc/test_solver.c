// The solver in small rooms whose answer is known, on every back end.
#include "common/dsp/random.h"
#include "tests/anc/scene.h"

#include <string.h>

#define SMALL "\"taps\": 256"

static void cancels_at_random_sizes(void **) {
    Random dice = {3};
    for (int trial = 0; trial < 4; trial++) {
        int refs = 1 + trial % 3, speakers = 1 + 4 * random_uniform(&dice);
        int mics = 1 + 5 * random_uniform(&dice), period = 16 + 110 * random_uniform(&dice);
        int taps = 200 + 150 * random_uniform(&dice);
        Scene *scene = scene_open((Script){room_exact(refs, speakers, mics, trial),
                                           test_format("\"taps\": %d", taps), period});
        scene_run(scene, 2.5);
        assert_at_most(scene_level(scene, 2, 2.5), -35);
        assert_null(strstr(scene->states, "tripped"));
        scene_close(scene);
    }
}

static void comes_near_the_optimum_with_two_references(void **) {
    const Acoustics *room = room_shoebox(8000, 2, 3, 4, 0.1, 512, 5);
    Scene *scene = scene_open((Script){room, "\"taps\": 512, \"band_high\": 1300", 64});
    scene_run(scene, 6);
    assert_near(scene_level(scene, 4, 6) - room_optimum(room, 64, 512), 1.4, 1.6);
    scene_close(scene);
}

static uint64_t digest_with(const char *settings) {
    Scene *scene = scene_open((Script){room_exact(1, 3, 2, 1), settings, 64});
    scene_run(scene, 0.7);
    scene->slip = 9;
    scene_run(scene, 1.2);
    uint64_t digest = scene->digest;
    assert_at_least(scene->peak, 1e-3);
    scene_close(scene);
    return digest;
}

static void results_repeat_to_the_bit(void **) {
    uint64_t first = digest_with(SMALL);
    assert_true(digest_with(SMALL) == first);
    assert_true(digest_with(SMALL ", \"threads\": 3") == first);
}

static double band_change(const Scene *scene, double low, double high) {
    double before = 0, after = 0;
    for (int band = 0; band < COUNT(scene->frequencies); band++)
        if (scene->frequencies[band] > low && scene->frequencies[band] < high) {
            before += pow(10, scene->before[band] / 10);
            after += pow(10, scene->after[band] / 10);
        }
    return 10 * log10(after / before);
}

static void leaves_the_noise_outside_its_band_alone(void **) {
    Scene *scene = scene_open((Script){room_exact(1, 2, 2, 2),
                                       "\"taps\": 1024, \"band_low\": 300, \"band_high\": 600", 32,
                                       .low = 50, .high = 3500});
    scene_run(scene, 3);
    assert_at_most(band_change(scene, 350, 530), -15);
    assert_near(band_change(scene, 50, 220), 0, 1);
    assert_near(band_change(scene, 800, 3500), 0, 0.5);
    scene_close(scene);
}

static void weights_choose_where_the_quiet_goes(void **) {
    const Acoustics *room = room_shoebox(8000, 1, 2, 3, 0.1, 512, 2);
    double levels[2];
    for (int favoured = 0; favoured < 2; favoured++) {
        Scene *scene = scene_open((Script){
            room, favoured ? "\"taps\": 512, \"weights\": [0, 2, 0]" : "\"taps\": 512", 64});
        scene_run(scene, 2);
        scene_run(scene, 3);
        levels[favoured] = scene_mic_level(scene, 1);
        scene_close(scene);
    }
    assert_at_most(levels[1] - levels[0], -10);
}

static void new_filters_arrive_without_a_click(void **) {
    Scene *scene =
        scene_open((Script){room_exact(1, 2, 2, 4), SMALL, 64, .sound = SOUND_HARMONICS});
    scene_run(scene, 1);
    scene_change(scene, "reset");
    scene_run(scene, 2);
    // A tone of 200 Hz bends by 0.025 of its peak from one sample to the next; a jump, by about 1.
    assert_at_most(scene->sharpest / scene->peak, 0.06);
    assert_at_most(scene_level(scene, 1.75, 2), -25);
    scene_close(scene);
}

static void makes_the_most_of_a_tight_limit(void **) {
    const Acoustics *room = room_exact(1, 3, 3, 6);
    Scene *scene = scene_open((Script){room, SMALL ", \"limit\": -40", 64});
    scene_run(scene, 4);
    assert_at_most(20 * log10f(scene->peak), -40 + 1e-4);
    assert_at_most(scene_level(scene, 2, 4), -4);
    assert_contains(scene->state, "at their limit");
    scene_close(scene);
}

TEST_MAIN(TEST(cancels_at_random_sizes), TEST(comes_near_the_optimum_with_two_references),
          TEST(results_repeat_to_the_bit), TEST(leaves_the_noise_outside_its_band_alone),
          TEST(weights_choose_where_the_quiet_goes), TEST(new_filters_arrive_without_a_click),
          TEST(makes_the_most_of_a_tight_limit))
