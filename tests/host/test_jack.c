// Whatever JACK or a signal does, to every program.
#include "tests/host/subjects.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

static void test_without_a_server_a_client_says_so(void **) {
    for (int i = 0; i < SUBJECTS; i++) {
        Outcome outcome =
            test_run("ROOM=%s; tacet-%s %s --server tacet-none --osc-port 0",
                     test_source("tests/samples/room-1"), subjects[i].name, subjects[i].options);
        assert_int_equal(outcome.status, 1);
        assert_contains(outcome.err, "cannot reach the JACK server tacet-none");
    }
    Outcome outcome = test_run("tacet-room --room missing --server tacet-none --osc-port 0");
    assert_int_equal(outcome.status, 2);
    assert_contains(outcome.err, "missing");
}

static void test_a_taken_name_or_port_is_refused(void **) {
    server_start(48000, 256);
    for (int i = 0; i < SUBJECTS; i++) {
        const Subject *subject = &subjects[i];
        Running first = subject_start(subject, "", "");
        Outcome second = test_run("tacet-%s %s --osc-port 0", subject->name, subject->options);
        assert_int_equal(second.status, 1);
        assert_contains(second.err, "already running");
        second =
            test_run("tacet-%s %s --name other --osc-port %.0f", subject->name, subject->options,
                     osc_number(first.osc, test_format("/%s/osc_port", subject->name)));
        assert_int_equal(second.status, 1);
        assert_contains(second.err, "Address already in use");
        assert_int_equal(program_stop(first.program).status, 0);
    }
}

static void test_bad_connections_are_refused(void **) {
    server_start(48000, 256);
    static const char *const cases[][2] = {
        {"nobody:in_", "there is no JACK port \"nobody:in_\""},
        {"system:capture_1", "is not an input port"},
        {"system:playback_1,system:playback_2", "more ports than"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        Outcome outcome = test_run("tacet-fmgen engine --osc-port 0 --connect-out %s", cases[i][0]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, cases[i][1]);
    }
}

static void server_ends_every_program(int signal) {
    server_start(48000, 256);
    Program *programs[SUBJECTS + 1];
    for (int i = 0; i < SUBJECTS; i++)
        programs[i] = subject_start(&subjects[i], "", test_format("--name alone%d", i)).program;
    programs[SUBJECTS] = demo_start("", "").program;
    server_end(signal);
    for (int i = 0; i < COUNT(programs); i++) {
        Outcome outcome = program_finish(programs[i]);
        assert_int_equal(outcome.status, 1);
        assert_contains(outcome.err, "JACK server has gone");
    }
}

static void test_a_dead_server_ends_every_program(void **) {
    server_ends_every_program(SIGKILL);
    server_ends_every_program(SIGTERM);
}

static float largest_step(const Audio *audio) {
    float largest = 0;
    for (int64_t t = 1; t < audio->frames; t++)
        largest = fmaxf(largest, fabsf(audio->samples[t] - audio->samples[t - 1]));
    return largest;
}

// A 100 Hz tone at 0.5 moves by 0.0066 a sample; cutting it off would jump by up to 0.5.
static void test_signals_and_period_changes_make_no_click(void **) {
    server_start(48000, 256);
    Probe *probe = probe_open("probe", 1, 0);
    const int signals[] = {SIGINT, SIGTERM};
    for (int i = 0; i < COUNT(signals); i++) {
        Running fmgen = subject_start(&subjects[0], "",
                                      "--connect-out probe:in_1 --generators "
                                      "'[{\"frequency\": 100.3, \"amplitude\": 0.5}]'");
        server_wait(0.1);
        probe_start(probe, nullptr, 3);
        server_set_period(i ? 256 : 100);
        server_wait(0.1);
        program_signal(fmgen.program, signals[i]);
        assert_int_equal(program_finish(fmgen.program).status, 0);
        const Recording *heard = probe_finish(probe);
        assert_at_least(recording_level(heard, 0, 0.05), -10);
        assert_at_most(largest_step(&heard->audio), 0.012);
    }
}

static void test_the_rig_outlives_period_changes(void **) {
    server_start(48000, 256);
    Demo demo = demo_start("", "");
    const int periods[] = {4096, 100};
    for (int i = 0; i < COUNT(periods); i++) {
        server_set_period(periods[i]);
        server_wait(0.3);
    }
    assert_int_equal(program_stop(demo.program).status, 0);
}

TEST_MAIN(LIVE_TEST(test_without_a_server_a_client_says_so),
          LIVE_TEST(test_a_taken_name_or_port_is_refused),
          LIVE_TEST(test_bad_connections_are_refused),
          LIVE_TEST(test_a_dead_server_ends_every_program),
          LIVE_TEST(test_signals_and_period_changes_make_no_click),
          LIVE_TEST(test_the_rig_outlives_period_changes))
