// The worker and the parallel loop.
#include "common/base/pool.h"
#include "common/base/worker.h"
#include "tests/support/check.h"

#include <float.h>
#include <stdatomic.h>

constexpr int THREADS = 4;
constexpr int TASKS = 50;

typedef struct {
    int runs[TASKS], by_thread[THREADS];
} Tally;

static void task_count(void *context, int task, int thread) {
    Tally *tally = context;
    tally->runs[task]++;
    tally->by_thread[thread]++;
}

static void every_task_runs_once(void **) {
    for (int threads = 1; threads <= THREADS; threads++) {
        Pool *pool;
        assert_ok(pool = pool_create(threads, &error));
        for (int run = 0; run < 2000; run++) {
            Tally tally = {};
            int count = run % (TASKS + 1), total = 0;
            assert_true(pool_run(pool, task_count, &tally, count, NO_DEADLINE));
            for (int task = 0; task < TASKS; task++)
                assert_int_equal(tally.runs[task], task < count);
            for (int thread = 0; thread < threads; thread++)
                total += tally.by_thread[thread];
            assert_int_equal(total, count);
        }
        pool_destroy(pool);
    }
}

typedef struct {
    atomic_bool entered, released;
    int done;
    float tiny;
} Gate;

static void gate_pass(void *context) {
    Gate *gate = context;
    gate->entered = true;
    while (!gate->released)
        clock_sleep(0.001);
    gate->done++;
    gate->tiny /= 4;
}

// The caller's task lasts until the other thread is stuck in its own.
static void task_stick(void *context, int, int thread) {
    if (thread > 0)
        gate_pass(context);
    while (!((Gate *)context)->entered)
        clock_sleep(0.001);
}

static void a_stuck_task_does_not_hold_the_caller(void **) {
    Gate gate = {.tiny = FLT_MIN};
    Pool *pool;
    assert_ok(pool = pool_create(2, &error));
    assert_false(pool_run(pool, task_stick, &gate, 2, clock_now() + 2000000));
    assert_false(pool_run(pool, task_stick, &gate, 2, 0));
    gate.released = true;
    assert_true(pool_wait(pool, NO_DEADLINE));
    assert_int_equal(gate.done, 1);
    assert_true(gate.tiny == 0);
    pool_destroy(pool);
}

static void kicks_during_a_job_run_it_once_more(void **) {
    Gate gate = {.tiny = FLT_MIN};
    Worker *worker;
    assert_ok(worker = worker_create(gate_pass, &gate, &error));
    assert_true(worker_wait(worker, 0));
    worker_kick(worker);
    while (!gate.entered)
        clock_sleep(0.001);
    worker_kick(worker);
    worker_kick(worker);
    assert_false(worker_wait(worker, clock_now() + 2000000));
    gate.released = true;
    assert_true(worker_wait(worker, NO_DEADLINE));
    assert_int_equal(gate.done, 2);
    assert_true(gate.tiny == 0);
    worker_destroy(worker);
}

TEST_MAIN(TEST(every_task_runs_once), TEST(a_stuck_task_does_not_hold_the_caller),
          TEST(kicks_during_a_job_run_it_once_more))
