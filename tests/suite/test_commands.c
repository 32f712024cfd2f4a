// The `tacet` program's usage, `doctor` and `bench`, and the set-up script.
#include "tests/support/jack.h"

#include <cJSON.h>
#include <string.h>

static void test_bad_usage_exits_2(void **) {
    const char *cases[][2] = {{"", "which command"},
                              {"dance", "no command 'dance'"},
                              {"run", "RIG is missing"},
                              {"run absent", "the shipped ones are"},
                              {"demo --seconds -1", "--seconds"},
                              {"bench reverb", "no benchmark 'reverb'"},
                              {"bench largest --algorithm magic", "magic"}};
    for (int i = 0; i < COUNT(cases); i++) {
        Outcome outcome = test_run("tacet %s", cases[i][0]);
        assert_contains(outcome.err, cases[i][1]);
        assert_int_equal(outcome.status, 2);
    }
    assert_contains(test_run("tacet --help").out, "doctor");
    assert_contains(test_run("tacet --version").out, TACET_VERSION);
}

static void test_doctor_reports_and_advises(void **) {
    server_start(44100, 128);
    assert_contains(test_run("tacet doctor").out, "44100 Hz, period 128");
    Outcome poor = test_run("ulimit -l 64; CUDA_VISIBLE_DEVICES= tacet doctor --server absent");
    assert_int_equal(poor.status, 0);
    assert_contains(poor.out, "jackd -d alsa");
    assert_contains(poor.out, "memlock unlimited");
    bool has_module = test_run("test -f $TACET_PROGRAMS/libtacet-cuda.so").status == 0;
    assert_contains(poor.out, has_module ? "nvidia-smi" : "-Dcuda=enabled");
    assert_contains(poor.out, "realtime priority");
}

static void test_each_benchmark_prints_one_line_of_json(void **) {
    const char *cases[] = {"anc --ijk 1:2:3 --block 256 --taps 512 --algorithm mfxlms",
                           "localizer --array ideal --method mvdr",
                           "fmgen --generators 100 --block 256 --accumulator two"};
    for (int i = 0; i < COUNT(cases); i++) {
        Outcome outcome = test_run("tacet bench %s --backend cpu --json --seconds 0.05", cases[i]);
        assert_int_equal(outcome.status, 0);
        cJSON *line = cJSON_ParseWithOpts(outcome.out, nullptr, true);
        const char *keys[] = {"p50_us", "p99_us", "p999_us", "max_us"};
        double lower = 0.01;
        for (int key = 0; key < COUNT(keys); key++) {
            double time = cJSON_GetNumberValue(cJSON_GetObjectItem(line, keys[key]));
            assert_true(time >= lower);
            lower = time;
        }
        cJSON_Delete(line);
    }
}

// On a machine that has nothing but a shell and a stand-in for the package manager.
static void test_set_up_knows_three_package_managers(void **) {
    const char *cases[][2] = {
        {"apt-get", "libfftw3-dev"}, {"dnf", "install -y gcc"}, {"pacman", "--noconfirm gcc"}};
    for (int i = 0; i < COUNT(cases); i++) {
        const char *manager = cases[i][0], *folder = test_scratch(manager);
        test_file(test_format("%s/%s", manager, manager), "#!/bin/sh\necho \"$@\"\n");
        test_file(test_format("%s/sudo", manager), "#!/bin/sh\nexec \"$@\"\n");
        Outcome outcome =
            test_run("cd %s && chmod +x * && ln -s /bin/bash /usr/bin/env . && PATH=$PWD %s build",
                     folder, test_source("scripts/install-packages"));
        assert_int_equal(outcome.status, 0);
        assert_contains(outcome.out, cases[i][1]);
        assert_null(strstr(outcome.out, "cmocka"));
    }
}

TEST_MAIN(TEST(test_set_up_knows_three_package_managers), TEST(test_bad_usage_exits_2),
          LIVE_TEST(test_doctor_reports_and_advises),
          TEST(test_each_benchmark_prints_one_line_of_json))
