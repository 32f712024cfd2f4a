// The audio callback's promises, with live changes coming in, and under a flood of them.
#include "tests/host/subjects.h"

#include <stdio.h>
#include <stdlib.h>

static const char *tripwire() {
    return test_format("LD_PRELOAD=%s/../tests/host/tripwire.so", getenv("TACET_PROGRAMS"));
}

// None may be refused.
static void changes_make(Osc *osc, const char *const *messages) {
    for (; *messages; messages++) {
        osc_bundle(osc, osc_now() + 0.06, "%s", *messages);
        server_wait(0.3);
        const OscMessage *refusal = osc_receive(osc, nullptr, 0);
        assert_string_equal(refusal ? refusal->text : "", "");
    }
}

static void test_the_callback_never_allocates_locks_or_touches_files(void **) {
    server_start(48000, 256);
    Demo demo = demo_start(tripwire(), "");
    program_await(demo.program, "tripwire: watching");
    server_wait(1);
    changes_make(demo.fmgen,
                 (const char *[]){"/fmgen/preset/save s a", "/fmgen/generator/add",
                                  "/fmgen/generator/1/remove; /fmgen/gain f -3", "/fmgen/stop",
                                  "/fmgen/start", "/fmgen/preset/load s a", nullptr});
    changes_make(demo.room,
                 (const char *[]){"/room/source/1/azimuth f -60", "/room/rt60 f 0.1", nullptr});
    changes_make(demo.localizer,
                 (const char *[]){"/localizer/sources i 2", "/localizer/panic", nullptr});
    changes_make(demo.anc,
                 (const char *[]){"/anc/filter/save s a", "/anc/reset", "/anc/filter/load s a",
                                  "/anc/mute T", "/anc/mute F; /anc/step f 1", "/anc/identify",
                                  nullptr});
    server_stall(0.05);
    server_set_period(100);
    server_wait(1);
    assert_int_equal(program_stop(demo.program).status, 0);
}

static void test_the_same_holds_for_the_published_methods_on_threads(void **) {
    static const char *const options[SUBJECTS] = {"--accumulator two", "--algorithm mfxlms",
                                                  "--method mvdr", ""};
    server_start(48000, 256);
    Running running[SUBJECTS];
    for (int i = 0; i < SUBJECTS; i++) {
        running[i] =
            subject_start(&subjects[i], tripwire(),
                          test_format("--threads 2 --backend %s %s", test_backend(), options[i]));
        if (i > 0)
            server_connect(subjects[0].port, subjects[i].port);
        changes_make(running[i].osc, (const char *[]){subjects[i].change, nullptr});
    }
    for (int i = 0; i < SUBJECTS; i++) {
        Outcome outcome = program_stop(running[i].program);
        assert_contains(outcome.err, "tripwire: watching");
        assert_int_equal(outcome.status, 0);
    }
}

static void flood(const Running *running, const Subject *subject, double seconds) {
    int64_t start = clock_now();
    for (int sent = 0; sent < 20000 * seconds; sent++) {
        if (sent % 4)
            osc_send(running->osc, "%s", subject->change);
        else
            osc_send(running->osc, "/%s/%s", subject->name, sent % 8 ? "load" : "nonsense f 1");
        while (sent % 20 == 0 && clock_now() - start < sent * INT64_C(50000))
            clock_sleep(2e-4);
    }
}

// TACET_FLOOD_SECONDS lengthens it. The count of late blocks is printed, since it is a timing.
static void test_memory_stays_flat_at_20000_messages_a_second(void **) {
    const char *length = getenv("TACET_FLOOD_SECONDS");
    server_start(48000, 256);
    for (int i = 0; i < SUBJECTS; i++) {
        const Subject *subject = &subjects[i];
        Running running = subject_start(subject, "", "");
        flood(&running, subject, 1);
        long before = program_memory(running.program);
        flood(&running, subject, length ? strtod(length, nullptr) : 3);
        printf("    %s: %.0f late blocks\n", subject->name,
               osc_number(running.osc, test_format("/%s/late", subject->name)));
        assert_at_most(program_memory(running.program) - before, 2048);
        assert_int_equal(program_stop(running.program).status, 0);
    }
}

TEST_MAIN(LIVE_TEST(test_the_callback_never_allocates_locks_or_touches_files),
          LIVE_TEST(test_the_same_holds_for_the_published_methods_on_threads),
          LIVE_TEST(test_memory_stays_flat_at_20000_messages_a_second))
