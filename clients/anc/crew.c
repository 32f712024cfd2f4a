// Each thread's data belongs to it from the kick until the audio thread has seen it finish.
#include "clients/anc/crew.h"

#include <stdlib.h>

constexpr int METERS_PER_SECOND = 10;
// Nanoseconds. An offline run waits for the crew, and launches slowly on a GPU after sleeping.
constexpr int GPU_SPIN = 5000000;
// The solver's gate judges for itself, so it keeps an ear open even to a foreign sound.
constexpr float FOREIGN_WEIGHT = 0.05f;

static void crew_run_supervisor(void *context) {
    Crew *crew = context;
    crew->watching.failed = !supervisor_run(crew->supervisor, &crew->told, &(Error){});
}

static void crew_run_learner(void *context) {
    Crew *crew = context;
    crew->learning.failed = !learner_run(&crew->learner, &crew->lesson, &(Error){});
}

static bool shift_hire(Shift *shift, void (*job)(void *), Crew *crew, Error *error) {
    if ((shift->worker = worker_create(job, crew, error)) && crew->plant->gpu)
        worker_set_spin(shift->worker, GPU_SPIN);
    return shift->worker;
}

bool crew_start(Crew *crew, Error *error) {
    crew->orders = *supervisor_orders(crew->supervisor);
    crew->weight = crew->conditions.limiter = 1;
    return shift_hire(&crew->watching, crew_run_supervisor, crew, error) &&
           shift_hire(&crew->learning, crew_run_learner, crew, error);
}

void crew_stop(Crew *crew) {
    worker_destroy(crew->watching.worker);
    worker_destroy(crew->learning.worker);
    free(crew->waiting);
    free(crew->taken);
}

static void shift_begin(Shift *shift) {
    shift->busy = true;
    worker_kick(shift->worker);
}

// True if it has just finished. One that has failed stays busy for good.
static bool shift_end(Shift *shift, bool wait, bool *lost) {
    if (!shift->busy || !worker_wait(shift->worker, wait ? NO_DEADLINE : 0))
        return false;
    *lost |= shift->busy = shift->failed;
    return !shift->busy;
}

void crew_watch(Crew *crew, bool urgent) {
    const Plant *plant = crew->plant;
    int64_t written = plant->history->written;
    int hops = urgent || !plant->gpu ? 1 : MAX(plant->rate / METERS_PER_SECOND / plant->hop, 1);
    if (crew->watching.busy || written - crew->orders.analysed < hops * plant->hop)
        return;
    crew->told = crew->conditions;
    crew->told.to = written;
    crew->conditions.limiter = 1;
    history_pin(plant->history, READER_SUPERVISOR, written - supervisor_span(crew->supervisor));
    shift_begin(&crew->watching);
}

static void crew_take_orders(Crew *crew) {
    const Orders *orders = supervisor_orders(crew->supervisor);
    const char *idle = crew->told.idle;
    bool spoilt = orders->held || (idle && *idle) || crew->orders.analysed < crew->broken_until;
    crew->weight = spoilt ? 0 : MIN(crew->weight, orders->foreign ? FOREIGN_WEIGHT : 1);
    crew->trust = MIN(crew->trust, orders->trust);
    crew->orders = *orders;
    if (orders->restarts != crew->restarts)
        crew_restart(crew);
    crew->restarts = orders->restarts;
}

static void filters_swap(float **a, float **b) {
    float *held = *a;
    *a = *b;
    *b = held;
}

static void crew_teach(Crew *crew, bool wait) {
    const Orders *orders = &crew->orders;
    const History *history = crew->plant->history;
    Solver *solver = crew->learner.solver;
    // A supervisor that has fallen far behind may point at samples that are gone.
    bool solve = solver && orders->analysed > crew->solved &&
                 orders->analysed - solver_span(solver) >= history_oldest(history);
    if (crew->learning.busy || (crew_ready(crew) && !solve))
        return;
    if (crew->load)
        filters_swap(&crew->waiting, &crew->taken);
    SolverTask task = {solve ? orders->analysed : 0,
                       orders->valid_from,
                       MAX(orders->slip, 0),
                       crew->trust,
                       crew->told.limiter,
                       crew->weight,
                       crew->step,
                       orders->doubt,
                       orders->penalty,
                       orders->anchored};
    crew->lesson = (Lesson){task, crew->restart, crew->load ? crew->taken : nullptr, wait};
    crew->restart = crew->load = false;
    if (solve) {
        history_pin(crew->plant->history, READER_SOLVER, task.to - solver_span(solver));
        crew->solved = task.to;
        crew->trust = crew->weight = 1;
    }
    shift_begin(&crew->learning);
}

static void crew_end_lesson(Crew *crew, bool wait, bool *lost) {
    if (shift_end(&crew->learning, wait, lost))
        crew->lag = crew->lesson.task.lag;
}

bool crew_collect(Crew *crew, bool wait) {
    bool lost = false;
    if (shift_end(&crew->watching, wait, &lost))
        crew_take_orders(crew);
    crew_end_lesson(crew, wait, &lost);
    crew_teach(crew, wait);
    crew_end_lesson(crew, wait, &lost);
    return !lost;
}

bool crew_ready(const Crew *crew) {
    bool replacing = crew->learning.busy && (crew->lesson.restart || crew->lesson.load);
    return !replacing && !crew->restart && !crew->load && crew->lag == MAX(crew->orders.slip, 0);
}

void crew_restart(Crew *crew) {
    crew->restart = true;
    crew->load = false;
}

void crew_load(Crew *crew, float **filter) {
    filters_swap(&crew->waiting, filter);
    crew->load = true;
}
