// One background thread at normal priority, for work that the output never waits for. It flushes
// denormals to zero.
#pragma once

#include "common/base/base.h"

typedef struct Worker Worker;
Worker *worker_create(void (*job)(void *context), void *context, Error *);
void worker_destroy(Worker *); // lets a running job finish; accepts nullptr
// Runs the job once more. Whatever the caller wrote before is visible to the job.
void worker_kick(Worker *) REALTIME;
// From now on a wait polls for this many nanoseconds before it sleeps.
void worker_set_spin(Worker *, int64_t nanoseconds);
// True once every kick has been served, and then what the job wrote is visible. A deadline of 0
// only looks.
bool worker_wait(Worker *, int64_t deadline) REALTIME;
