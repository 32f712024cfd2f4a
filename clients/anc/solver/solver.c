// The order of the solver's steps: the gate, and the descent.
#include "clients/anc/solver/effort.h"
#include "clients/anc/solver/moves.h"

#include <stdlib.h>

constexpr int ITERATIONS = 2; // more gain nothing, as each step builds on the moves before it

constexpr double CLEAR_LEAD = 0.15; // of the cost, summed over the last few steps
constexpr double STEADY_LEAD = 1.9; // standard deviations
constexpr double MOST_CHANGE = 2.0; // of the residual: the power of one change of filter

struct Solver {
    Problem problem;
    Curvature curvature;
    Effort effort;
    Moves moves;
    Rows playing, candidate;                  // filters
    Rows gradient, previous, direction, pull; // of the same shape
    Rows residual;                            // of the candidate, over the window
    Rows anchor; // the filter that effort is reckoned from, if `anchored`
    bool anchored;
    Rows shared;               // a filter that the host can touch
    double lead;               // the candidate's recent advantage, as a share of the cost
    double advantage, scatter; // the same in absolute terms, and its sum of squares
};

double solver_cost(const Plant *plant) {
    Problem shape = problem_shape(plant);
    double passes = 2 * ITERATIONS + 3, hops = (double)plant->rate / MAX(plant->hop, plant->period);
    double per_sample =
        0.4e-9 * plant->speakers * plant->mics + 2.5e-9 * (shape.filters + plant->mics);
    return passes * shape.size * per_sample * hops;
}

static bool solver_allocate(Solver *solver, Error *error) {
    Problem *problem = &solver->problem;
    if (!problem_allocate(problem, error))
        return false;
    Algebra *algebra = problem->algebra;
    Rows *filters[] = {&solver->playing,   &solver->candidate, &solver->gradient, &solver->previous,
                       &solver->direction, &solver->pull,      &solver->anchor};
    for (int i = 0; i < COUNT(filters); i++)
        *filters[i] = algebra_rows(algebra, problem->filters, problem->taps);
    solver->shared = algebra_shared_rows(algebra, problem->filters, problem->taps);
    solver->residual = algebra_rows(algebra, problem->mics.rows, problem->size);
    if (!curvature_init(&solver->curvature, problem, error))
        return false;
    moves_init(&solver->moves, &solver->curvature);
    return effort_init(&solver->effort, problem, solver->curvature.filters.bins, error);
}

Solver *solver_create(const Plant *plant, Error *error) {
    Solver *solver = memory_new(sizeof *solver);
    solver->problem = problem_shape(plant);
    if (solver_allocate(solver, error))
        return solver;
    solver_destroy(solver);
    return nullptr;
}

void solver_destroy(Solver *solver) {
    if (solver)
        problem_free(&solver->problem);
    free(solver);
}

int solver_span(const Solver *solver) {
    const Problem *problem = &solver->problem;
    return (problem->size + 1) * problem->factor + problem->decimators->twice.length +
           plant_most_slip(problem->plant);
}

// to = a x + b y, over whole filters.
static void filters_blend(Solver *solver, Rows to, double a, Rows x, double b, Rows y) {
    Problem *problem = &solver->problem;
    algebra_blend(problem->algebra, (Blend){to, problem->filters, problem->taps, a, x, b, y});
}

static void filters_copy(Solver *solver, Rows to, Rows from) {
    filters_blend(solver, to, 1, from, 0, (Rows){});
}

static double filters_dot(Solver *solver, Rows x, Rows y) {
    Problem *problem = &solver->problem;
    return algebra_dot(problem->algebra, x, y, problem->filters, problem->taps, nullptr);
}

// The weighted energy of a window's newest samples.
static double window_energy(Problem *problem, Rows window, int count) {
    int first = problem->size - count;
    Rows newest = rows_from(window, 0, first);
    return algebra_dot(problem->algebra, newest, newest, problem->mics.rows, count,
                       problem->weights.at + first);
}

static void solver_try(Solver *solver, Rows filter) {
    Problem *problem = &solver->problem;
    problem_hear(problem, filter);
    algebra_blend(problem->algebra, (Blend){solver->residual, problem->mics.rows, problem->size, 1,
                                            problem->noise, 1, problem->mics.time});
}

// What the filter just tried costs on the fresh samples. Leaves its penalty's pull.
static double solver_judge(Solver *solver, Rows filter, double fresh_share) {
    Problem *problem = &solver->problem;
    if (solver->anchored) {
        filters_blend(solver, solver->previous, 1, filter, -1, solver->anchor);
        filter = solver->previous;
    }
    filters_copy(solver, solver->pull,
                 curvature_penalise(&solver->curvature, filter, solver->curvature.penalty));
    return window_energy(problem, solver->residual, problem->fresh) +
           fresh_share * filters_dot(solver, filter, solver->pull);
}

static void solver_level(Solver *solver, Rows to, Rows from) {
    filters_copy(solver, to, from);
    solver->lead = solver->advantage = solver->scatter = 0;
}

// Loudspeakers that cancel one another do so only once the room has settled, so a change of filter
// is heard for a moment. Where that would stand out of the residual, it is spread over several
// steps.
static void solver_promote(Solver *solver, double cost) {
    Rows change = solver->direction;
    filters_blend(solver, change, 1, solver->candidate, -1, solver->playing);
    double power = filters_dot(
        solver, change, curvature_penalise(&solver->curvature, change, solver->curvature.power));
    if (power > MOST_CHANGE * cost)
        filters_blend(solver, solver->playing, 1, solver->playing, sqrt(MOST_CHANGE * cost / power),
                      change);
    else
        solver_level(solver, solver->playing, solver->candidate);
}

// True if the candidate takes over: by a clear lead, or by a small one that is steady. A candidate
// that does much worse starts again from the filter that plays.
static bool solver_gate(Solver *solver, const SolverTask *task) {
    Problem *problem = &solver->problem;
    double share = MIN(task->weight * problem->fresh / problem->total, 1);
    // Effort counts here only where it must come down, so that a passing sound, which raises its
    // cost, cannot put a weaker filter in.
    double strain = task->penalty > 0 || solver->effort.squeeze > 0 ? share : 0;
    double old = solver_judge(solver, solver->playing, strain);
    solver_try(solver, solver->candidate);
    double new = solver_judge(solver, solver->candidate, strain);
    if (!(new <= 2 * old)) {
        solver_level(solver, solver->candidate, solver->playing);
        solver_try(solver, solver->candidate);
        solver_judge(solver, solver->candidate, strain);
        return false;
    }
    solver->lead = 0.7 * solver->lead + (old - new) / (MAX(old, new) + 1e-300);
    solver->advantage = 0.9 * solver->advantage + old - new;
    solver->scatter = 0.81 * solver->scatter + (old - new) * (old - new);
    bool steady = task->trust > 0.5f && solver->advantage > STEADY_LEAD * sqrt(solver->scatter);
    if (!task->trust || (solver->lead < CLEAR_LEAD && !steady))
        return false;
    solver_promote(solver, old / share);
    return true;
}

// Exact line searches along conjugate directions, damped toward the starting point.
static void solver_descend(Solver *solver, double step) {
    Problem *problem = &solver->problem;
    Rows direction = solver->direction;
    double length = 0;
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        problem_blame(problem, solver->residual);
        filters_blend(solver, solver->gradient, 1, problem->pairs.time, 1, solver->pull);
        if (iteration)
            moves_record(&solver->moves, -length, direction, solver->previous, solver->gradient);
        moves_direct(&solver->moves, solver->gradient, direction);
        double slope = filters_dot(solver, solver->gradient, direction);
        if (!(slope > 0 && isfinite(slope)))
            return;
        filters_copy(solver, solver->previous, solver->gradient);

        problem_hear(problem, direction);
        Rows cost = curvature_penalise(&solver->curvature, direction, solver->curvature.damping);
        double bend = window_energy(problem, problem->mics.time, problem->usable) +
                      filters_dot(solver, direction, cost);
        if (!(bend > 0 && isfinite(bend)))
            return;
        length = slope / bend;
        filters_blend(solver, solver->candidate, 1, solver->candidate, -step * length, direction);
        filters_blend(solver, solver->pull, 1, solver->pull, -length, cost);
        algebra_blend(problem->algebra, (Blend){solver->residual, problem->mics.rows, problem->size,
                                                1, solver->residual, -length, problem->mics.time});
    }
}

static void solver_export(Solver *solver, float *filter) {
    Problem *problem = &solver->problem;
    filters_copy(solver, solver->shared, solver->playing);
    algebra_wait(problem->algebra);
    problem_expand_filter(problem, solver->shared, filter);
}

// Outputs that have to fit their limit must be drawn toward silence instead.
static void solver_anchor(Solver *solver, const SolverTask *task) {
    bool anchored = task->anchored && !solver->effort.squeeze;
    if (anchored && !solver->anchored)
        filters_copy(solver, solver->anchor, solver->playing);
    solver->anchored = anchored;
}

bool solver_step(Solver *solver, const SolverTask *task, float *filter, bool *won, Error *error) {
    Problem *problem = &solver->problem;
    *won = false;
    problem_advance(problem, task);
    solver_anchor(solver, task);
    if (task->step > 0 && task->weight > 0 && problem->fresh > 1 && problem->total > 0) {
        solver_try(solver, solver->playing);
        effort_update(&solver->effort, task, solver->anchored, solver->residual);
        if (curvature_update(&solver->curvature, &solver->effort)) {
            if ((*won = solver_gate(solver, task)))
                solver_export(solver, filter);
            solver_descend(solver, task->step);
        }
    }
    return algebra_finish(problem->algebra, error);
}

void solver_adopt(Solver *solver, const float *filter) {
    Problem *problem = &solver->problem;
    problem_reduce_filter(problem, filter, solver->shared);
    filters_copy(solver, solver->playing, solver->shared);
    solver_level(solver, solver->candidate, solver->playing);
    solver->anchored = false;
    effort_restart(&solver->effort);
    moves_forget(&solver->moves);
    algebra_wait(problem->algebra);
}
