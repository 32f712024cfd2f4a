// `tacet demo`: what it shows, and that it leaves nothing behind however it ends.
#include "tests/support/jack.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The number after `label` in the last line that has it.
static double last_number(const char *text, const char *label) {
    assert_contains(text, label);
    for (const char *next; (next = strstr(text, label));)
        text = next + strlen(label);
    return strtod(text, nullptr);
}

static double shown(Program *demo, const char *label) {
    clock_sleep(0.2);
    return last_number(program_outcome(demo).out, label);
}

// Runs the hint that holds `words`, just as it is printed.
static void hint_follow(Program *demo, const char *words) {
    const char *out = test_file("shown", program_outcome(demo).out);
    assert_int_equal(test_run("grep -o 'oscsend.*%s.*' %s | sh -e", words, out).status, 0);
}

static void test_it_cancels_locates_and_follows_its_hints(void **) {
    Program *demo = program_start("tacet demo");
    program_await(demo, "elevation");
    assert_contains(program_outcome(demo).out, "http://127.0.0.1:");
    assert_null(strchr(program_outcome(demo).out, '\033'));
    await_true(shown(demo, " attenuation ") > 15);
    hint_follow(demo, "mute");
    await_true(shown(demo, " attenuation ") < 3);
    hint_follow(demo, "azimuth");
    await_true(abs((int)shown(demo, " azimuth ") + 60) < 15);
    assert_int_equal(program_stop(demo).status, 0);
}

static void test_two_run_side_by_side(void **) {
    Program *first = program_start("tacet demo");
    program_await(first, "attenuation");
    Outcome second = test_run("tacet demo --seconds 1");
    assert_int_equal(second.status, 0);
    assert_contains(second.out, "http://127.0.0.1:");
    assert_null(strstr(second.out, "localhost 9301 "));
    assert_true(program_running(first));
}

static bool process_lives(const char *id) {
    return test_run("grep -v '^State.*zombie' /proc/%s/status | grep -q ^State", id).status == 0;
}

static void test_nothing_outlives_it(void **) {
    const int signals[] = {SIGINT, SIGHUP, SIGKILL};
    for (int i = 0; i < COUNT(signals); i++) {
        Program *demo = program_start("tacet demo");
        program_await(demo, "attenuation");
        char server[16], display[16];
        const char *children =
            test_read(test_format("/proc/%1$d/task/%1$d/children", program_id(demo)));
        assert_int_equal(sscanf(children, "%15s %15s", server, display), 2);
        program_signal(demo, signals[i]);
        assert_int_equal(program_finish(demo).status, signals[i] == SIGKILL ? 128 + SIGKILL : 0);
        await_true(!process_lives(server) && !process_lives(display));
    }
}

static void test_it_ends_when_its_reader_does(void **) {
    Outcome outcome = program_finish(program_start("sh -c 'tacet demo | head -n 1'"));
    assert_contains(outcome.out, "Tacet");
}

static void test_a_missing_server_is_named(void **) {
    Outcome outcome = test_run("PATH=$TACET_PROGRAMS tacet demo");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, server_is_pipewire() ? "cannot run pipewire" : "cannot run jackd");
}

TEST_MAIN(LIVE_TEST(test_it_cancels_locates_and_follows_its_hints),
          LIVE_TEST(test_two_run_side_by_side), LIVE_TEST(test_nothing_outlives_it),
          LIVE_TEST(test_it_ends_when_its_reader_does), LIVE_TEST(test_a_missing_server_is_named))
