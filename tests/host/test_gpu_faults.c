// Every program on a GPU that is missing, small, late or lost. The faults are the emulator's.
#include "tests/host/subjects.h"

#include <string.h>

static const char *fault(const char *words) { return test_format("'TACET_TEST_FAULT=%s'", words); }

static const char *backend_used(const Running *running, const Subject *subject) {
    return osc_query(running->osc, test_format("/%s/backend_used", subject->name))->text;
}

static void test_no_driver_or_memory_is_named(void **) {
    static const char *const cases[][2] = {{"no-driver", "driver"}, {"memory=1000", "memory"}};
    server_start(48000, 256);
    for (int i = 0; i < SUBJECTS; i++)
        for (int c = 0; c < COUNT(cases); c++) {
            const Subject *subject = &subjects[i];
            Running automatic = subject_start(subject, fault(cases[c][0]), "");
            assert_string_equal(backend_used(&automatic, subject), "cpu");
            program_stop(automatic.program);
            Outcome forced = test_run("env %s tacet-%s %s --backend cuda --osc-port 0",
                                      fault(cases[c][0]), subject->name, subject->options);
            assert_int_equal(forced.status, 1);
            assert_contains(forced.err, cases[c][1]);
        }
}

static void test_a_lost_gpu_hands_over_to_the_cpu(void **) {
    server_start(48000, 256);
    Probe *probe = probe_open("probe", 0, 1);
    float samples[999];
    for (int t = 0; t < COUNT(samples); t++)
        samples[t] = 0.01F * (float)(t * t % 17 - 8);
    probe_loop(probe, &(Audio){48000, 1, COUNT(samples), samples});
    for (int i = 0; i < SUBJECTS; i++) {
        const Subject *subject = &subjects[i];
        Running running = subject_start(subject, fault("lose after=40"), "--backend cuda");
        if (i > 0)
            server_connect("probe:out_1", subject->port);
        await_true(strcmp(backend_used(&running, subject), "cpu") == 0);
        Outcome outcome = program_stop(running.program);
        assert_int_equal(outcome.status, 0);
        assert_contains(outcome.err, "carrying on on the CPU");
    }
}

static void test_a_size_too_large_for_the_cpu_ends_with_the_reason(void **) {
    server_start(48000, 256);
    Program *program =
        program_start("env %s tacet-fmgen --backend cuda --osc-port 0 --generators "
                      "'[{\"count\": 1000000, \"frequency\": 440, \"amplitude\": 1e-7}]'",
                      fault("lose after=0"));
    Outcome outcome = program_finish(program);
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "GPU");
}

static void test_stalls_are_counted_and_a_shared_gpu_is_named(void **) {
    server_start(48000, 256);
    Running fmgen =
        subject_start(&subjects[0], fault("shared stall=20 every=10"), "--backend cuda");
    program_await(fmgen.program, "`tacet run`");
    await_true(osc_number(fmgen.osc, "/fmgen/late") >= 3);
    assert_string_equal(backend_used(&fmgen, &subjects[0]), "cuda");
}

TEST_MAIN(LIVE_TEST(test_no_driver_or_memory_is_named),
          LIVE_TEST(test_a_lost_gpu_hands_over_to_the_cpu),
          LIVE_TEST(test_a_size_too_large_for_the_cpu_ends_with_the_reason),
          LIVE_TEST(test_stalls_are_counted_and_a_shared_gpu_is_named))
