// Counts kicks, and the kicks that the job has served.
#include "common/base/worker.h"

#include "common/base/threads.h"

#include <stdlib.h>

struct Worker {
    Event kicked, served;
    atomic_bool ending;
    void (*job)(void *context);
    void *context;
    pthread_t thread;
    int64_t spin;
};

static void *worker_main(void *context) {
    Worker *worker = context;
    denormals_flush();
    for (;;) {
        event_wait(&worker->kicked, worker->served.value, 0, NO_DEADLINE);
        unsigned kicks = worker->kicked.value;
        if (worker->ending)
            return nullptr;
        worker->job(worker->context);
        worker->served.value = kicks;
        event_wake(&worker->served);
    }
}

Worker *worker_create(void (*job)(void *context), void *context, Error *error) {
    Worker *worker = memory_new(sizeof *worker);
    worker->job = job;
    worker->context = context;
    if (thread_start(&worker->thread, worker_main, worker, error))
        return worker;
    free(worker);
    return nullptr;
}

void worker_destroy(Worker *worker) {
    if (!worker)
        return;
    worker->ending = true;
    event_advance(&worker->kicked);
    pthread_join(worker->thread, nullptr);
    free(worker);
}

void worker_kick(Worker *worker) { event_advance(&worker->kicked); }

void worker_set_spin(Worker *worker, int64_t nanoseconds) { worker->spin = nanoseconds; }

bool worker_wait(Worker *worker, int64_t deadline) {
    for (unsigned served; (served = worker->served.value) != worker->kicked.value;)
        if (!event_wait(&worker->served, served, worker->spin, deadline))
            return false;
    return true;
}
