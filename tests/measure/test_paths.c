// Paths folders: corrections, refusals, and saves that are cut short.
#include "clients/anc/measure/paths.h"
#include "common/io/batch.h"
#include "tests/measure/fixtures.h"

#include <complex.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static Paths paths_make(int speakers, int seed) {
    return (Paths){256, 1, responses_make(48000, speakers, 2, 400, 1000, seed),
                   responses_make(48000, speakers, 1, 380, 600, seed + 1)};
}

static const char *paths_store(const Paths *paths, const char *name) {
    assert_ok(paths_save(paths, test_scratch(name), &error));
    return test_scratch(name);
}

static void assert_loads(const char *folder, PathsRequest request, const Paths *truth, int delay) {
    Paths paths;
    assert_ok(paths_load(&paths, folder, request, &error));
    assert_at_most(responses_error(&paths.control, &truth->control, delay), -200);
    assert_at_most(responses_error(&paths.feedback, &truth->feedback, delay), -200);
    paths_free(&paths);
}

static bool loadable(const char *folder, PathsRequest request, Error *error) {
    Paths paths;
    bool done = paths_load(&paths, folder, request, error);
    paths_free(&paths);
    return done;
}

static void test_another_period_moves_the_loop_delay(void **) {
    Paths truth = paths_make(3, 1);
    const char *folder = paths_store(&truth, "period");
    const int periods[] = {256, 32, 100, 4096};
    for (int i = 0; i < COUNT(periods); i++)
        assert_loads(folder, (PathsRequest){48000, periods[i]}, &truth, periods[i] - 256);
    truth.period = 128;
    truth.loop_periods = 3;
    assert_loads(paths_store(&truth, "period"), (PathsRequest){48000, 64}, &truth, -3 * 64);
    assert_refused(loadable(folder, (PathsRequest){44100, 128}, &error), "48000 Hz");
    truth.loop_periods = 0;
    assert_loads(paths_store(&truth, "period"), (PathsRequest){48000, 128}, &truth, 0);
    assert_refused(loadable(folder, (PathsRequest){48000, 64}, &error), "period of 128");
    paths_free(&truth);
}

static double complex gain_at(const Responses *responses, double frequency, int loop) {
    double complex sum = 0;
    for (int t = 0; t < responses->length; t++)
        sum += responses->taps[t] * cexp(-2 * M_PI * I * frequency * (t - loop) / responses->rate);
    return sum;
}

static void test_a_lower_rate_keeps_the_room_and_the_loop(void **) {
    Paths truth = paths_make(1, 1), paths;
    const char *folder = paths_store(&truth, "rate");
    assert_ok(paths_load(&paths, folder, (PathsRequest){44100, 512}, &error));
    for (int frequency = 50; frequency < 15000; frequency *= 2)
        assert_at_most(
            cabs(gain_at(&paths.control, frequency, 512) - gain_at(&truth.control, frequency, 256)),
            2e-3);
    assert_refused(loadable(folder, (PathsRequest){96000, 256}, &error), "96000 Hz");
    paths_free(&paths);
    paths_free(&truth);
}

static void test_bare_paths_need_their_loop_delay(void **) {
    Paths truth = paths_make(2, 1);
    const char *folder = paths_store(&truth, "bare");
    unlink(test_scratch("bare/paths.json"));
    assert_loads(folder, (PathsRequest){48000, 128}, &truth, 0);
    assert_refused(loadable(folder, (PathsRequest){48000, 512}, &error), "--path-delay");
    assert_loads(folder, (PathsRequest){48000, 512, .delay = 512}, &truth, 512);
    assert_loads(folder, (PathsRequest){48000, 512, .first_period = 128}, &truth, 384);
    assert_refused(loadable(folder, (PathsRequest){44100, 128}, &error), "48000 Hz, not 44100");
    paths_free(&truth);
}

static void test_broken_folders_are_named(void **) {
    Paths truth = paths_make(2, 1);
    PathsRequest request = {48000, 256};
    const char *folder = paths_store(&truth, "broken");
    const char *const records[][2] = {
        {"{\"version\": 2, \"rate\": 48000, \"period\": 256}", "version"},
        {"{\"version\": 1, \"rate\": 44100, \"period\": 256}", "spk1.wav has 48000"},
        {"{\"version\": 1, \"rate\": 48000}", "no period"},
        {"{\"version\": 1, \"rate\": 480", "line 1"},
    };
    for (int i = 0; i < COUNT(records); i++) {
        test_file("broken/paths.json", records[i][0]);
        assert_refused(loadable(folder, request, &error), records[i][1]);
    }
    paths_store(&truth, "broken");
    unlink(test_scratch("broken/spk2-ref.wav"));
    assert_refused(loadable(folder, request, &error), "spk2-ref.wav is missing");
    assert_refused(loadable(test_scratch(""), request, &error), "no spk1.wav");
    assert_refused(loadable(test_scratch("absent"), request, &error), "No such file");
    Responses *control = &truth.control;
    memset(control->taps, 0,
           sizeof(float) * control->senders * control->receivers * control->length);
    assert_refused(loadable(paths_store(&truth, "silent"), request, &error), "is silent");
    paths_free(&truth);
}

static void test_saving_replaces_the_paths_and_nothing_else(void **) {
    Paths large = paths_make(11, 1), small = paths_make(2, 3);
    const char *folder = paths_store(&large, "shared"), *notes = test_file("shared/notes", "mine");
    assert_loads(paths_store(&small, "shared"), (PathsRequest){}, &small, 0);
    assert_int_equal(access(notes, F_OK), 0);

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5000, usual.rlim_max});
    bool saved = paths_save(&large, folder, &(Error){});
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(saved);
    assert_loads(folder, (PathsRequest){}, &small, 0);
    assert_int_equal(number_after(test_run("ls -A %s | wc -l", folder).out, ""), 6);
    paths_free(&large);
    paths_free(&small);
}

static void test_a_killed_save_leaves_one_whole_set(void **) {
    Paths sets[] = {paths_make(5, 1), paths_make(3, 3)};
    const char *folder = paths_store(&sets[0], "killed");
    for (int trial = 0; trial < 40; trial++) {
        pid_t child = fork();
        for (int i = 0; !child; i++)
            if (i == 1000 || !paths_save(&sets[i % 2], folder, &(Error){}))
                _exit(1);
        clock_sleep(0.0007 * trial);
        kill(child, SIGKILL);
        waitpid(child, nullptr, 0);
        Paths paths;
        assert_ok(paths_load(&paths, folder, (PathsRequest){}, &error));
        assert_loads(folder, (PathsRequest){}, &sets[paths.control.senders == 3], 0);
        paths_free(&paths);
    }
    // The moment that chance seldom hits: the new set is written, and the old one half gone.
    paths_store(&sets[0], "killed");
    paths_store(&sets[1], "killed/.tacet-written");
    unlink(test_scratch("killed/spk2.wav"));
    assert_loads(folder, (PathsRequest){}, &sets[1], 0);
    paths_free(&sets[0]);
    paths_free(&sets[1]);
}

static void test_an_unwritable_folder_is_refused_before_measuring(void **) {
    assert_ok(batch_check(test_scratch("new/and/deep"), &error));
    assert_int_not_equal(access(test_scratch("new"), F_OK), 0);
    assert_refused(batch_check(test_file("plain", "text"), &error), "Not a directory");
    Outcome outcome = test_run("tacet-anc identify --speakers 1 --mics 1 --output /proc/paths");
    assert_int_equal(outcome.status, 2);
    assert_contains(outcome.err, "cannot write in the folder /proc");
}

static void test_the_first_release_s_paths_open(void **) {
    Paths paths;
    assert_ok(paths_load(&paths, test_source("tests/samples/paths-1"), (PathsRequest){48000, 64},
                         &error));
    assert_true(paths.control.senders == 1 && paths.control.receivers == 2);
    assert_true(responses_at(&paths.control, 0, 1)[64 + 9] == 0.25f);
    assert_true(paths.feedback.taps[64 + 4] == 0.125f && paths.remote.taps[64 + 6] == 0.5f);
    assert_true(paths.observer.senders == 2 && paths.observer_delay == 4);
    paths_free(&paths);
}

TEST_MAIN(TEST(test_another_period_moves_the_loop_delay),
          TEST(test_a_lower_rate_keeps_the_room_and_the_loop),
          TEST(test_bare_paths_need_their_loop_delay), TEST(test_broken_folders_are_named),
          TEST(test_saving_replaces_the_paths_and_nothing_else),
          TEST(test_a_killed_save_leaves_one_whole_set),
          TEST(test_an_unwritable_folder_is_refused_before_measuring),
          TEST(test_the_first_release_s_paths_open))
