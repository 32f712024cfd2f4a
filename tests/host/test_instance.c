// What the host does around any engine: guards on its signals, and period changes.
#include "tests/host/sketch.h"
#include "tests/support/check.h"

#include <math.h>

static const float *block_run(Offline *offline, float input) {
    for (int t = 0; t < offline->period; t++)
        offline->in[0][t] = input;
    assert_ok(offline_step(offline, offline->period, &error));
    return offline->out[0];
}

static void test_bad_samples_reach_neither_engine_nor_output(void **) {
    Offline *offline = test_open(&sketch_client, 48000, 100, "{\"offset\": 0.25}");
    const float bad[] = {NAN, INFINITY, -INFINITY, 1e30F, 1e-42F};
    for (int i = 0; i < COUNT(bad); i++) {
        assert_true(block_run(offline, bad[i])[99] == 0.25F);
        assert_memory_equal(&offline->in[0][99], &bad[i], sizeof(float));
    }
    assert_true(block_run(offline, 7)[99] == 0);
    offline_close(offline);
}

static void test_a_late_block_fades_out_and_in(void **) {
    Offline *offline = test_open(&sketch_client, 48000, 64, "{}");
    const float inputs[] = {9, 9, 1, 1}, ends[] = {0, 0, 1, 1};
    float last = block_run(offline, 1)[63];
    for (int i = 0; i < COUNT(inputs); i++) {
        const float *out = block_run(offline, inputs[i]);
        for (int t = 0; t < 64; last = out[t++])
            assert_true(fabsf(out[t] - last) < 0.03F);
        assert_true(last == ends[i]);
    }
    assert_int_equal(offline->late, 2);
    offline_close(offline);
}

static void test_a_period_change_keeps_waiting_changes(void **) {
    Offline *offline = test_open(&sketch_client, 48000, 64, "{}");
    assert_ok(offline_change(offline, "gain 0.5", &error));
    assert_ok(offline_set_period(offline, 4096, &error));
    assert_true(block_run(offline, 1)[4095] == 0.5F);
    assert_refused(offline_set_period(offline, 77, &error), "not at 77");
    assert_refused(offline_set_period(offline, 16384, &error), "from 1 to 8192");
    assert_true(block_run(offline, 1)[4095] == 0.5F);
    offline_close(offline);
}

TEST_MAIN(TEST(test_bad_samples_reach_neither_engine_nor_output),
          TEST(test_a_late_block_fades_out_and_in),
          TEST(test_a_period_change_keeps_waiting_changes))
