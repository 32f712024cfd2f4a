// Measuring paths, against rooms whose responses are known.
#include "tests/measure/rig.h"

#include <math.h>
#include <string.h>

constexpr int RATE = 16000;
constexpr int PERIOD = 100;
constexpr int SPEAKERS = 2;
constexpr int MICS = 3;
constexpr int ONSET = 40;
constexpr int LENGTH = 1500;

static Responses room;

// A reference, and then the microphones.
static MeasuringRig rig_make() {
    responses_free(&room);
    room = responses_make(RATE, SPEAKERS, 1 + MICS, ONSET, LENGTH, 1);
    return (MeasuringRig){{RATE, PERIOD, 1, MICS, SPEAKERS, .level = -30, .limit = -12}, &room};
}

static void path_scale(int speaker, int input, float gain) {
    for (int t = 0; t < LENGTH; t++)
        responses_at(&room, speaker, input)[t] *= gain;
}

static double part_error(const Responses *part, int first, int count) {
    Responses truth = {RATE, SPEAKERS, count, LENGTH};
    assert_ok(responses_allocate(&truth, &error));
    for (int speaker = 0; speaker < SPEAKERS; speaker++)
        memcpy(responses_at(&truth, speaker, 0), responses_at(&room, speaker, first),
               sizeof(float) * count * LENGTH);
    double error = responses_error(part, &truth, PERIOD);
    responses_free(&truth);
    return error;
}

static double rig_error(MeasuringRig *rig) {
    Paths paths;
    assert_ok(rig_identify(rig, &paths, &error));
    double error = fmax(part_error(&paths.control, 1, MICS), part_error(&paths.feedback, 0, 1));
    assert_at_most(paths.control.length, PERIOD + LENGTH + 64);
    paths_free(&paths);
    return error;
}

static void assert_fails(MeasuringRig *rig, const char *text) {
    Error error = {};
    assert_false(rig_identify(rig, &(Paths){}, &error));
    assert_contains(error.text, text);
}

static void test_both_signals_find_the_paths_quietly(void **) {
    for (int signal = STIMULUS_SWEEP; signal <= STIMULUS_NOISE; signal++) {
        MeasuringRig rig = rig_make();
        rig.plan.signal = signal;
        rig.plan.repeats = 3 + signal;
        assert_at_most(rig_error(&rig), -45);
        assert_at_most(20 * log10(rig.peak), -30 + 1e-4);
        assert_at_most(20 * log10(rig.largest_edge), -100);
        assert_int_equal(number_after(rig.table, "out_2    err_3"), PERIOD + ONSET + 3 + 15);
    }
}

static void test_the_reported_ratio_is_the_real_one(void **) {
    double previous = INFINITY;
    for (int repeats = 2; repeats <= 8; repeats *= 4) {
        MeasuringRig rig = rig_make();
        rig.hiss = 1e-3;
        rig.offset = 0.1;
        rig.plan.repeats = repeats;
        double error = rig_error(&rig);
        const char *row = strstr(rig.table, "out_1    err_1");
        assert_near(number_after(row + 56, ""), -error, 3);
        assert_at_most(error, fmin(previous - 4, -20));
        previous = error;
    }
}

static void test_distortion_stays_out_of_the_paths(void **) {
    MeasuringRig rig = rig_make();
    rig.distortion = 6; // 10% of second harmonic
    assert_at_most(rig_error(&rig), -40);
}

static void test_lost_frames_are_measured_again(void **) {
    MeasuringRig rig = rig_make();
    rig.skip_every = 500;
    assert_at_most(rig_error(&rig), -45);
    rig = rig_make();
    rig.slip_at = 550;
    assert_at_most(rig_error(&rig), -45);
    rig.skip_every = 50;
    assert_fails(&rig, "lost frames");
}

static void test_faulty_channels_are_named(void **) {
    MeasuringRig rig = rig_make();
    rig.hiss = 1e-4;
    for (int input = 0; input <= MICS; input++)
        path_scale(1, input, 0);
    path_scale(0, 2, 0);
    path_scale(0, 3, 100);
    assert_fails(&rig, "err_3 is clipping (lower the gain or the level); err_2, out_2 are dead");
    assert_contains(rig.table, "not heard");

    rig = rig_make();
    rig.unconnected = 1 + MICS + 1;
    assert_fails(&rig, "out_1 is unconnected");
    rig.unconnected = 2;
    rig.accept_faults = true;
    Paths paths;
    assert_ok(rig_identify(&rig, &paths, &error));
    assert_true(paths.control.receivers == MICS && paths.control.taps[PERIOD + ONSET + 5] == 0);
    paths_free(&paths);
}

static void test_noise_at_the_reference_is_not_taken_for_feedback(void **) {
    MeasuringRig rig = rig_make();
    rig.hiss = 1e-3;
    rig.plan.mics = MICS - 1;
    rig.plan.virtual_mics = 1;
    rig.round_trip = 3 * PERIOD;
    for (int speaker = 0; speaker < SPEAKERS; speaker++)
        path_scale(speaker, 0, 0);
    Paths paths;
    assert_ok(rig_identify(&rig, &paths, &error));
    assert_true(paths.feedback.senders == 0 && paths.loop_periods == 3);
    assert_at_most(part_error(&paths.remote, MICS, 1), -20);
    paths_free(&paths);
}

static void test_it_stops_softly_and_obeys_the_limit(void **) {
    MeasuringRig rig = rig_make();
    rig.stop_at = 300;
    assert_fails(&rig, "stopped");
    assert_at_least(rig.peak, 0.03);
    assert_at_most(20 * log10(rig.largest_edge), -100);
    assert_at_most(rig.seconds - 300.0 * PERIOD / RATE, 0.02);
    rig.plan.level = -6;
    assert_fails(&rig, "above the limit");
}

TEST_MAIN(TEST(test_both_signals_find_the_paths_quietly),
          TEST(test_the_reported_ratio_is_the_real_one),
          TEST(test_distortion_stays_out_of_the_paths), TEST(test_lost_frames_are_measured_again),
          TEST(test_faulty_channels_are_named),
          TEST(test_noise_at_the_reference_is_not_taken_for_feedback),
          TEST(test_it_stops_softly_and_obeys_the_limit))
