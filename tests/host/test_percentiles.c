// The statistics by which benchmarks report and `auto` chooses.
#include "common/host/percentiles.h"
#include "tests/support/check.h"

// A thousand blocks, of which every twentieth also waits for background work.
static Percentiles blocks(float usual, float background) {
    float times[1000];
    for (int i = 0; i < COUNT(times); i++)
        times[i] = usual + (i % 20 ? 0 : background);
    return percentiles_of(times, COUNT(times));
}

static void test_a_summary(void **) {
    Percentiles times = blocks(50, 2000);
    assert_true(times.p50 == 50 && times.p99 == 2050 && times.max == 2050 && times.mean == 150);
}

static void test_noise_in_background_work_does_not_decide(void **) {
    Percentiles quick = blocks(39, 2500), slow = blocks(54, 2000);
    assert_true(quick.mean > slow.mean);
    assert_true(percentiles_faster(&quick, &slow) && !percentiles_faster(&slow, &quick));
}

static void test_background_work_decides_where_it_is_the_job(void **) {
    Percentiles quick = blocks(2, 100), slow = blocks(1, 2000);
    assert_true(percentiles_faster(&quick, &slow) && !percentiles_faster(&slow, &quick));
}

TEST_MAIN(TEST(test_a_summary), TEST(test_noise_in_background_work_does_not_decide),
          TEST(test_background_work_decides_where_it_is_the_job))
