// A parallel loop. The caller is thread 0 and works too, so one thread costs nothing; the others
// take on the caller's scheduling priority, and flush denormals to zero.
#pragma once

#include "common/base/base.h"

typedef struct Pool Pool;
typedef void PoolTask(void *context, int task, int thread);
Pool *pool_create(int threads, Error *);
void pool_destroy(Pool *); // accepts nullptr
// Runs tasks 0 to count - 1. False if another thread was still inside one at the deadline: that
// task goes on, so tasks and their context use only the engine's own memory, and the engine leaves
// that alone until pool_wait is true.
bool pool_run(Pool *, PoolTask *, void *context, int count, int64_t deadline) REALTIME;
bool pool_wait(Pool *, int64_t deadline) REALTIME;
