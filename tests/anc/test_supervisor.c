// Faults in a small room, with every algorithm and on every back end.
#include "clients/anc/supervisor/drift.h"
#include "common/dsp/random.h"
#include "tests/anc/scene.h"
#include "tests/gpu/fault.h"

#include <string.h>

constexpr int PERIOD = 64;
constexpr int LATENCY = 20;
constexpr int ALGORITHMS = 4;

static Script script_for(int algorithm) {
    return (Script){room_exact(1, 3, 4, 11),
                    test_format("\"taps\": 256, \"algorithm\": \"%s\"", algorithm_names[algorithm]),
                    PERIOD, LATENCY};
}

// Returns with the room quiet, at 3 s.
static Scene *scene_settled(int algorithm) {
    Scene *scene = scene_open(script_for(algorithm));
    scene_run(scene, 3);
    assert_at_most(scene_level(scene, 2.5, 3), -12);
    return scene;
}

static void scene_finish(Scene *scene) {
    if (scene_loud_seconds(scene) > 0.25)
        print_message("%s", scene->states);
    assert_at_most(scene_loud_seconds(scene), 0.25);
    scene_close(scene);
}

static void mends_slips_and_reversals(void **) {
    static const int slips[] = {4, PERIOD, -15, 0};
    for (int trial = 0; trial < ALGORITHMS * 2; trial++) {
        Scene *scene = scene_settled(trial / 2);
        scene->slip = slips[(trial + trial / 4) % COUNT(slips)];
        scene->speaker_gain[1] = scene->slip ? 1 : -1;
        scene_run(scene, 4.5);
        assert_at_most(scene_time_to(scene, -10, 3, 4.5), 1);
        assert_int_equal(scene->loop_slip, scene->slip);
        assert_contains(scene->states, scene->slip ? "repairing: the loop delay slipped"
                                                   : "repairing: loudspeaker 2 is reversed");
        scene_finish(scene);
    }
}

static void mends_what_was_wrong_from_the_start(void **) {
    for (int algorithm = ALGORITHM_SOLVER; algorithm <= ALGORITHM_MFXLMS; algorithm++) {
        Scene *scene = scene_open(script_for(algorithm));
        scene->slip = 30;
        scene->speaker_gain[2] = -1;
        scene_run(scene, 5);
        assert_contains(scene->states, "slipped by +30 samples, and loudspeaker 3 is reversed");
        assert_at_most(scene_level(scene, 4.5, 5), -15);
        scene_finish(scene);
    }
}

static void scene_amplify(Scene *scene, float gain) {
    for (int speaker = 0; speaker < SCENE_CHANNELS; speaker++)
        scene->speaker_gain[speaker] = gain;
}

static void follows_amplifiers_that_are_turned_up_and_down_again(void **) {
    test_skip_if_emulated();
    for (int algorithm = ALGORITHM_SOLVER; algorithm <= ALGORITHM_MFXLMS; algorithm += 2) {
        Scene *scene = scene_settled(algorithm);
        scene_amplify(scene, 4);
        scene_run(scene, 5);
        assert_contains(scene->states, "dB louder than the paths say");
        assert_at_most(scene_level(scene, 4.5, 5), -15);
        scene_amplify(scene, 1);
        scene_run(scene, 10);
        assert_at_most(scene_level(scene, 9.5, 10), -15);
        assert_null(strstr(scene->states, "stopped"));
        scene_close(scene);
    }
}

// The source swells past what the outputs can match, and dies away, as speech does. The paths are
// right all the while.
static void mends_nothing_that_is_sound(void **) {
    test_skip_if_emulated();
    Random dice = {5};
    for (int speakers = 1; speakers <= 2; speakers++) {
        Scene *scene = scene_open(
            (Script){room_exact(1, speakers, 2, 3), "\"taps\": 256, \"limit\": -30", PERIOD});
        while (scene->seconds < 15) {
            scene->source_gain = pow(10, 2.5 * random_uniform(&dice) - 1.5);
            scene_run(scene, scene->seconds + 0.1 + 0.4 * random_uniform(&dice));
        }
        assert_null(strstr(scene->states, "slipped"));
        assert_null(strstr(scene->states, "reversed"));
        assert_null(strstr(scene->states, "the paths say"));
        scene_close(scene);
    }
}

static void gives_up_on_wrong_paths_until_reset(void **) {
    test_skip_if_emulated();
    for (int algorithm = ALGORITHM_SOLVER; algorithm <= ALGORITHM_NFXLMS; algorithm++) {
        Script script = script_for(algorithm);
        script.model = &room_exact(1, 3, 4, 12)->speakers;
        Scene *scene = scene_open(script);
        scene_run(scene, 8);
        assert_contains(scene->states, "tripped");
        assert_at_most(scene_level(scene, 0, 8), 2);
        if (strstr(scene->state, "stopped")) {
            assert_contains(scene->state, "run identify");
            scene_change(scene, "reset");
            scene_run(scene, 8.25);
            assert_null(strstr(scene->state, "stopped"));
        }
        scene_finish(scene);
    }
}

static void stops_when_the_amplifier_is_off(void **) {
    Scene *scene = scene_settled(ALGORITHM_SOLVER);
    memset(scene->speaker_gain, 0, sizeof scene->speaker_gain);
    scene_run(scene, 6);
    assert_contains(scene->states, "the microphones do not hear the loudspeakers");
    assert_at_most(scene->attenuation, 2);
    scene_finish(scene);
}

static void stops_a_howl(void **) {
    test_skip_if_emulated();
    Script script = script_for(ALGORITHM_SOLVER);
    script.room = room_with_feedback(script.room, 12);
    script.settings = "\"taps\": 256, \"neutralise\": false";
    Scene *scene = scene_open(script);
    scene_run(scene, 6);
    assert_contains(scene->states, "tripped: the room got louder");
    assert_at_most(scene_loud_seconds(scene), 0.25 + 0.1); // a howl stays in the trailing level
    scene_run(scene, 20);
    assert_at_most(scene_level(scene, 15, 20), 1);
    scene_close(scene);
}

static void holds_through_a_burst_and_a_pause(void **) {
    test_skip_if_emulated();
    for (int algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
        Scene *scene = scene_settled(algorithm);
        double before = MAX(scene_level(scene, 2, 3), -30);
        scene->burst = sqrt(10);
        scene_run(scene, 5);
        scene->burst = 0;
        scene_run(scene, 5.5);
        assert_at_most(scene_level(scene, 3, 5.5) - before, 2);
        scene->source_gain = 0;
        scene->ref_hiss = 0.01;
        scene_run(scene, 8.5);
        assert_contains(scene->state, "paused");
        scene->source_gain = 1;
        scene_run(scene, 9.1);
        assert_at_most(scene_level(scene, 8.6, 9.1) - before, 2);
        assert_null(strstr(scene->states, "tripped"));
        scene_close(scene);
    }
}

static void goes_on_after_a_knock_on_the_reference(void **) {
    test_skip_if_emulated();
    for (int algorithm = ALGORITHM_SOLVER; algorithm <= ALGORITHM_MFXLMS; algorithm += 2) {
        Scene *scene = scene_settled(algorithm);
        scene->ref_gain = 50;
        scene_run(scene, 3.03);
        scene->ref_gain = 1;
        scene_run(scene, 10);
        assert_string_equal(scene->state, "adapting");
        assert_at_most(scene_level(scene, 9.5, 10), -15);
        assert_at_most(scene->penalty, 0);
        scene_close(scene);
    }
}

// The penalty after 15 s. From `start` on, for 3 s, the output grows by 2 dB, and the error too by
// `harm` dB.
static double penalty_after_growth(double start, double harm) {
    Drift drift = drift_begin(0);
    for (int hop = 0; hop < 500; hop++) {
        double now = 0.03 * hop, grown = CLAMP(now - start, 0, 3) / 3;
        Levels levels = {1, pow(10, 0.2 * grown), 0.02 * pow(10, harm / 10 * grown), 1, 1};
        drift_listen(&drift, levels, 0.03);
    }
    return drift.penalty;
}

static void penalises_more_output_only_where_it_does_harm(void **) {
    for (int start = 0; start < 8; start++)
        assert_at_most(penalty_after_growth(start, 0.3), 0);
    assert_at_least(penalty_after_growth(1.5, 2), 0.01);
}

// The reference is a tone that has nothing to do with the noise.
static void adds_nothing_to_noise_that_it_cannot_cancel(void **) {
    Script script = script_for(ALGORITHM_NFXLMS);
    script.settings =
        "\"taps\": 256, \"algorithm\": \"nfxlms\", \"step\": 0.25, \"frequency\": 110";
    Scene *scene = scene_open(script);
    scene_run(scene, 8);
    assert_at_most(scene_level(scene, 5, 8), 0.2);
    assert_string_equal(scene->state, "adapting");
    assert_at_least(scene_level(scene, 0.5, 1.5), 0.3);
    scene_finish(scene);
}

// The same loudspeakers, with one source after another.
static void follows_a_source_that_keeps_moving(void **) {
    test_skip_if_emulated();
    Scene *scene = scene_settled(ALGORITHM_SOLVER);
    for (int move = 1; move <= 12; move++) {
        const Acoustics *room = room_exact(1, 3, 4, 11);
        Responses *sources = (Responses *)&room->sources;
        assert_ok(responses_reframe(sources, -5 * move, sources->length, &error));
        scene_move(scene, room);
        scene_run(scene, scene->seconds + 0.1 + 0.3 * (move % 4));
    }
    double still = scene->seconds;
    scene_run(scene, still + 12);
    assert_at_most(scene_level(scene, still + 2, still + 3), -15);
    assert_at_most(scene_level(scene, still + 11, still + 12), -30);
    assert_at_most(scene->penalty, 0);
    assert_int_equal(scene->loop_slip, 0);
    scene_finish(scene);
}

static void keeps_its_filter_over_skipped_frames_and_period_changes(void **) {
    for (int algorithm = ALGORITHM_SOLVER; algorithm <= ALGORITHM_MFXLMS; algorithm += 2) {
        Scene *scene = scene_settled(algorithm);
        scene->speaker_gain[0] = -1;
        scene_run(scene, 4);
        scene_skip(scene, 5);
        scene_run(scene, 4.5);
        assert_at_most(scene_level(scene, 4.2, 4.5), -15);
        scene_change(scene, "step 0");
        scene_set_period(scene, 32);
        scene_run(scene, 5);
        assert_at_most(scene_level(scene, 4.6, 5), -15);
        scene_set_period(scene, 100);
        scene_run(scene, 5.5);
        assert_at_most(scene_level(scene, 5.1, 5.5), -15);
        // Far too long a loop for this noise to be cancelled in.
        scene_change(scene, "step 0.5");
        scene_set_period(scene, 4096);
        scene_run(scene, 9);
        scene_set_period(scene, PERIOD);
        scene_run(scene, 12);
        assert_at_most(scene_level(scene, 11.5, 12), -15);
        scene_finish(scene);
    }
}

static void keeps_its_filter_when_the_gpu_is_lost(void **) {
    for (int algorithm = ALGORITHM_SOLVER; algorithm <= ALGORITHM_MFXLMS; algorithm += 2) {
        gpu_fault("");
        Scene *scene = scene_settled(algorithm);
        gpu_fault("lose after=30");
        scene_run(scene, 4);
        assert_int_equal(offline_backend(scene->anc), BACKEND_CPU);
        assert_at_most(scene_time_to(scene, -10, 3, 4), 0.5);
        scene_finish(scene);
    }
    gpu_fault("");
}

TEST_MAIN(TEST(mends_slips_and_reversals), TEST(mends_what_was_wrong_from_the_start),
          TEST(follows_amplifiers_that_are_turned_up_and_down_again),
          TEST(mends_nothing_that_is_sound), TEST(gives_up_on_wrong_paths_until_reset),
          TEST(stops_when_the_amplifier_is_off), TEST(stops_a_howl),
          TEST(penalises_more_output_only_where_it_does_harm),
          TEST(adds_nothing_to_noise_that_it_cannot_cancel),
          TEST(follows_a_source_that_keeps_moving), TEST(goes_on_after_a_knock_on_the_reference),
          TEST(holds_through_a_burst_and_a_pause),
          TEST(keeps_its_filter_over_skipped_frames_and_period_changes),
          TEST(keeps_its_filter_when_the_gpu_is_lost))
