// Everything that replaces the filter, on a thread of its own: the solver's steps, a restart, a
// loaded filter, and the shift after a slip of the loop.
#pragma once

#include "clients/anc/lms/lms.h"
#include "clients/anc/solver/solver.h"

typedef struct {
    SolverTask task; // `to` is 0 for no step of the solver
    bool restart;
    float *load;     // a filter for the loop that the paths describe, or nullptr
    bool waited_for; // the audio thread stands still meanwhile
} Lesson;

typedef struct {
    const Plant *plant;
    Lms *lms;
    Solver *solver; // nullptr for the LMS algorithms
    float *filter;  // scratch
    atomic_int filter_lag;
    int model_lag;
    _Atomic float load; // of a hop's time, that a step takes
} Learner;

// False only if the GPU is lost.
bool learner_run(Learner *, const Lesson *, Error *);

// The filter for the loop that the paths describe. Any thread may call it; `exact` is as in
// lms_copy_filter.
void learner_copy_filter(Learner *, float *filter, bool exact);
