// Deals tasks out to the threads, which steal from each other.
#include "common/base/pool.h"

#include "common/base/threads.h"

#include <stdlib.h>

// A wake-up costs tens of microseconds, so a thread first spins for about as long.
constexpr int SPIN_NANOSECONDS = 50000;

// Each thread starts on its own share of the tasks, so that the same data meets the same cache in
// every run, and then takes what is left of the others'.
typedef struct {
    _Atomic uint64_t tasks; // the end in the high half, the next task in the low half
    Pool *pool;
    pthread_t thread;
    char padding[CACHE_LINE];
} Share;

struct Pool {
    Event started, unfinished;
    atomic_bool ending;
    Leader caller;
    PoolTask *task;
    void *context;
    int threads;
    Share shares[];
};

static int share_take(Share *share) {
    uint64_t tasks = share->tasks;
    while ((uint32_t)tasks < tasks >> 32)
        if (atomic_compare_exchange_weak(&share->tasks, &tasks, tasks + 1))
            return (int)(uint32_t)tasks;
    return -1;
}

static void pool_work(Pool *pool, int thread) {
    unsigned done = 0;
    for (int i = 0; i < pool->threads; i++)
        for (int task; (task = share_take(&pool->shares[(thread + i) % pool->threads])) >= 0;
             done++)
            pool->task(pool->context, task, thread);
    if (done && atomic_fetch_sub(&pool->unfinished.value, done) == done)
        event_wake(&pool->unfinished);
}

static void *pool_main(void *context) {
    Share *share = context;
    Pool *pool = share->pool;
    denormals_flush();
    int64_t next_look = 0;
    for (unsigned seen = 0;;) {
        event_wait(&pool->started, seen, SPIN_NANOSECONDS, NO_DEADLINE);
        seen = pool->started.value;
        if (pool->ending)
            return nullptr;
        leader_follow(&pool->caller, &next_look);
        pool_work(pool, (int)(share - pool->shares));
    }
}

Pool *pool_create(int threads, Error *error) {
    Pool *pool = memory_new(sizeof *pool + sizeof(Share) * (size_t)MAX(threads, 1));
    for (pool->threads = 1; pool->threads < threads; pool->threads++) {
        Share *share = &pool->shares[pool->threads];
        share->pool = pool;
        if (!thread_start(&share->thread, pool_main, share, error)) {
            pool_destroy(pool);
            return nullptr;
        }
    }
    return pool;
}

void pool_destroy(Pool *pool) {
    if (!pool)
        return;
    pool->ending = true;
    event_advance(&pool->started);
    for (int i = 1; i < pool->threads; i++)
        pthread_join(pool->shares[i].thread, nullptr);
    free(pool);
}

bool pool_run(Pool *pool, PoolTask *task, void *context, int count, int64_t deadline) {
    if (!pool_wait(pool, deadline))
        return false;
    if (pool->threads == 1 || count <= 1) {
        for (int i = 0; i < count; i++)
            task(context, i, 0);
        return true;
    }
    leader_note(&pool->caller);
    pool->task = task;
    pool->context = context;
    pool->unfinished.value = (unsigned)count;
    for (uint64_t i = 0, threads = (uint64_t)pool->threads; i < threads; i++)
        pool->shares[i].tasks =
            CEIL_DIV(count * (i + 1), threads) << 32 | CEIL_DIV(count * i, threads);
    event_advance(&pool->started);
    pool_work(pool, 0);
    return pool_wait(pool, deadline);
}

bool pool_wait(Pool *pool, int64_t deadline) {
    for (unsigned left; (left = pool->unfinished.value);)
        if (!event_wait(&pool->unfinished, left, SPIN_NANOSECONDS, deadline))
            return false;
    return true;
}
