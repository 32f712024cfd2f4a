// The figures of docs/anc.md: the default solver with 8192 taps in the measured room, offline.
#include "tests/anc/scene.h"

#include <string.h>

static void scene_finish(Scene *scene) {
    assert_at_most(scene_loud_seconds(scene), 0.25);
    scene_close(scene);
}

static void assert_converges(Scene *scene, double start) {
    scene_run(scene, start + 10);
    assert_at_most(scene_time_to(scene, -10, start, start + 10), 0.75);
    assert_at_most(scene_time_to(scene, -15, start, start + 10), 1.2);
    assert_at_most(scene_level(scene, start + 8, start + 10), -16);
}

static void converges_at_any_level(void **) {
    for (int quiet = 0; quiet < 2; quiet++) {
        Scene *scene = scene_open((Script){room_lab("lab"), .level = -40 * quiet, .seed = quiet});
        assert_converges(scene, 0);
        assert_string_equal(scene->state, "adapting");
        scene_finish(scene);
    }
}

// The sweeps reach the microphones at about -33 dBFS, and this source level puts the hiss at -73.
static void converges_on_paths_that_it_measured(void **) {
    Scene *scene = scene_open((Script){room_lab("lab"), .level = -8});
    scene->source_gain = 0;
    scene_change(scene, "identify");
    do
        scene_run(scene, scene->seconds + 0.5);
    while (!strcmp(scene->state, "identifying") && scene->seconds < 60);
    assert_contains(scene->states, "identifying");
    scene->source_gain = 1;
    assert_converges(scene, scene->seconds);
    scene_close(scene);
}

static void cancels_a_helicopter(void **) {
    Scene *scene = scene_open((Script){room_lab("lab"), .sound = SOUND_HELICOPTER});
    scene_run(scene, 10);
    assert_at_most(scene_level(scene, 8, 10), -18);
    scene_finish(scene);
}

static void cancels_six_harmonics(void **) {
    Scene *scene = scene_open((Script){room_lab("lab"), .sound = SOUND_HARMONICS});
    scene_run(scene, 10);
    assert_at_most(scene_level(scene, 8, 10), -43);
    scene_finish(scene);
}

static Scene *scene_at_four_seconds() {
    Scene *scene = scene_open((Script){room_lab("lab")});
    scene_run(scene, 4);
    return scene;
}

static void mends_slips_and_a_reversed_loudspeaker(void **) {
    static const int slips[] = {24, 256, 0};
    for (int i = 0; i < COUNT(slips); i++) {
        Scene *scene = scene_at_four_seconds();
        scene->slip = slips[i];
        scene->speaker_gain[3] = slips[i] ? 1 : -1;
        scene_run(scene, 6);
        assert_at_most(scene_time_to(scene, -10, 4, 6), 1);
        scene_finish(scene);
    }
}

static void holds_in_a_changed_room_and_recovers_when_it_changes_back(void **) {
    Scene *scene = scene_at_four_seconds();
    scene_move(scene, room_lab("lab-changed"));
    scene_run(scene, 126);
    double worst = -INFINITY;
    for (int second = 6; second < 126; second++)
        worst = fmax(worst, scene_level(scene, second, second + 1));
    assert_at_most(worst, -12);
    // One quarter second before 8 s lies within 0.1 dB of -12, on either side as rounding has it.
    assert_at_most(scene_time_to(scene, -11.5, 4, 8), 2.5);
    assert_at_most(scene_worst(scene, 8, 126), -12);
    assert_at_most(scene_level(scene, 10, 126), -13.7);
    assert_at_least(scene->penalty, 0.01);
    assert_near(scene->attenuation, -scene_level(scene, 125.75, 126), 1.5);
    scene_move(scene, room_lab("lab"));
    scene_run(scene, 144);
    assert_at_most(scene_level(scene, 140, 144), -17);
    assert_at_most(scene->penalty, 0);
    scene_finish(scene);
}

static void rides_out_a_burst(void **) {
    Scene *scene = scene_at_four_seconds();
    scene->burst = sqrt(10);
    scene_run(scene, 6);
    scene->burst = 0;
    scene_run(scene, 9);
    assert_at_most(scene_worst(scene, 4, 9) - scene_level(scene, 3, 4), 2);
    scene_finish(scene);
}

static void holds_still_in_a_pause(void **) {
    Scene *scene = scene_at_four_seconds();
    scene->source_gain = 0;
    scene_run(scene, 7);
    scene->source_gain = 1;
    scene_run(scene, 9);
    assert_at_most(scene_worst(scene, 7.25, 9) - scene_level(scene, 3, 4), 2);
    scene_finish(scene);
}

static void neutralises_feedback(void **) {
    Scene *scene = scene_open((Script){room_with_feedback(room_lab("lab"), 1.5)});
    scene_run(scene, 5);
    assert_at_most(scene_level(scene, 3, 5), -15);
    scene_finish(scene);
}

static void goes_on_without_a_microphone(void **) {
    Scene *scene = scene_at_four_seconds();
    scene->mic_gain[2] = 0;
    scene_run(scene, 10);
    assert_at_most(scene_level(scene, 8, 10), -14);
    scene_finish(scene);
}

static void is_never_loud_on_wrong_paths(void **) {
    const Acoustics *lab = room_lab("lab");
    Script script = {lab, .model = &room_shoebox(48000, 1, 4, 7, 0.3, 8192, 1)->speakers};
    Scene *scene = scene_open(script);
    scene_run(scene, 10);
    assert_contains(scene->states, "do not hear the loudspeakers as the paths say");
    scene_finish(scene);
}

static void two_sources_come_near_the_optimum(void **) {
    const Acoustics *lab = room_lab("lab"), *room = room_with_second_source(lab, 1024);
    assert_near(room_optimum(lab, 256, 8192), -18.2, 0.3);
    Scene *scene = scene_open((Script){room});
    scene_run(scene, 10);
    assert_near(scene_level(scene, 8, 10) - room_optimum(room, 256, 8192), 1.4, 1.6);
    scene_finish(scene);
}

// No constant is tuned to one room.
static void other_rooms_rates_and_periods_come_near_the_optimum(void **) {
    const Acoustics *changed = room_lab("lab-changed");
    const Script scripts[] = {
        {room_subset(changed, 1, 1), .period = 256},
        {room_subset(changed, 6, 11), .period = 100},
        {room_shoebox(44100, 1, 2, 4, 0.4, 8192, 2), .period = 512},
        {room_shoebox(96000, 1, 3, 5, 0.15, 8192, 3), .period = 64},
    };
    for (int i = 0; i < COUNT(scripts); i++) {
        Scene *scene = scene_open(scripts[i]);
        scene_run(scene, 8);
        assert_at_most(
            scene_level(scene, 6, 8) - room_optimum(scripts[i].room, scripts[i].period, 8192), 2);
        assert_null(strstr(scene->states, "tripped"));
        scene_finish(scene);
    }
}

TEST_MAIN(TEST(converges_at_any_level), TEST(converges_on_paths_that_it_measured),
          TEST(cancels_a_helicopter), TEST(cancels_six_harmonics),
          TEST(mends_slips_and_a_reversed_loudspeaker), TEST(rides_out_a_burst),
          TEST(holds_still_in_a_pause), TEST(neutralises_feedback),
          TEST(goes_on_without_a_microphone), TEST(is_never_loud_on_wrong_paths),
          TEST(two_sources_come_near_the_optimum),
          TEST(other_rooms_rates_and_periods_come_near_the_optimum),
          TEST(holds_in_a_changed_room_and_recovers_when_it_changes_back))
