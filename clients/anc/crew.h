// The two background threads, as the audio thread sees them: the supervisor, and after it the
// learner. It hands each its work and collects the result, and waits only where there is no
// deadline.
#pragma once

#include "clients/anc/learner.h"
#include "clients/anc/supervisor/reflex.h"
#include "common/base/worker.h"

typedef struct {
    Worker *worker;
    bool busy;
    bool failed; // the GPU is lost
} Shift;

typedef struct {
    const Plant *plant;
    Supervisor *supervisor;
    Learner learner;
    Shift watching, learning;
    Conditions told; // the supervisor's while it is busy
    Lesson lesson;   // the learner's likewise

    // The audio thread's. It fills in the first three.
    Conditions conditions;
    float step;           // for the solver
    int64_t broken_until; // lost blocks spoil the history before this
    Orders orders;
    float trust, weight;    // the least since the last lesson
    int64_t solved;         // where the last lesson ended
    unsigned restarts;      // of the orders, that have been passed on
    int lag;                // that the learner has taken up
    bool restart, load;     // are waiting for the learner
    float *waiting, *taken; // loaded filters, or nullptr
} Crew;

// The plant, the supervisor and the learner are filled in.
bool crew_start(Crew *, Error *);
void crew_stop(Crew *); // accepts one that was never started

// Gives the supervisor what has come, once that is a hop if `urgent`, or else a meter's interval.
// Only a GPU's short blocks gain by the wait, so on the CPU all is urgent.
void crew_watch(Crew *, bool urgent) REALTIME;
// Takes new orders, and gives the learner its next lesson. False if the GPU is lost.
bool crew_collect(Crew *, bool wait) REALTIME;

// False while the filter that plays is about to be replaced or shifted.
bool crew_ready(const Crew *) REALTIME;
// Asks for a filter of zeros.
void crew_restart(Crew *) REALTIME;
// Swaps the filter for one that is no longer needed, or nullptr.
void crew_load(Crew *, float **filter) REALTIME;
