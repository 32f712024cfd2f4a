// The two-loop recursion, arranged so that each loop needs one batch of dot products.
#include "clients/anc/solver/moves.h"

static int moves_length(const Moves *moves) {
    return moves->curvature->problem->filters * moves->work.stride;
}

void moves_init(Moves *moves, Curvature *curvature) {
    Problem *problem = curvature->problem;
    *moves = (Moves){curvature};
    moves->work = algebra_rows(problem->algebra, problem->filters, problem->taps);
    moves->steps = algebra_rows(problem->algebra, MOVES, moves_length(moves));
    moves->changes = algebra_rows(problem->algebra, MOVES, moves_length(moves));
}

void moves_forget(Moves *moves) { moves->count = moves->next = 0; }

// to = a x + b y, over whole filters as single rows.
static Blend moves_blend(const Moves *moves, float *to, double a, float *x, double b, float *y) {
    return (Blend){{to}, 1, moves_length(moves), a, {x}, b, {y}};
}

// A filter times each of the kept rows.
static const float *moves_project(const Moves *moves, Rows kept, float *filter) {
    Algebra *algebra = moves->curvature->problem->algebra;
    algebra_dot(algebra, kept, (Rows){filter}, moves->count, moves_length(moves), nullptr);
    return algebra->sums;
}

// The slot of the nth oldest.
static int moves_slot(const Moves *moves, int n) {
    return (moves->next - moves->count + n + MOVES) % MOVES;
}

// Changes are kept in the curvature's unit, so that they stay true as the level moves.
void moves_record(Moves *moves, double length, Rows direction, Rows before, Rows after) {
    int slot = moves->next;
    double scale = 1 / moves->curvature->unit;
    float *change = rows_at(moves->changes, slot);
    const Blend blends[] = {
        moves_blend(moves, rows_at(moves->steps, slot), length, direction.at, 0, nullptr),
        moves_blend(moves, change, scale, after.at, -scale, before.at),
    };
    algebra_blend_each(moves->curvature->problem->algebra, blends, COUNT(blends));
    moves->next = (slot + 1) % MOVES;
    moves->count = MIN(moves->count + 1, MOVES);
    const float *products = moves_project(moves, moves->steps, change);
    for (int other = 0; other < moves->count; other++)
        moves->crossed[other][slot] = products[other];
    if (!(products[slot] > 0))
        moves_forget(moves);
}

void moves_direct(Moves *moves, Rows gradient, Rows direction) {
    double shares[MOVES], scale = 1 / moves->curvature->unit;
    float *work = moves->work.at;
    Problem *problem = moves->curvature->problem;
    Blend blends[MOVES];
    algebra_blend(problem->algebra, moves_blend(moves, work, scale, gradient.at, 0, nullptr));
    const float *products = moves_project(moves, moves->steps, work);
    for (int n = moves->count; n--;) {
        int slot = moves_slot(moves, n);
        double product = products[slot];
        for (int newer = n + 1; newer < moves->count; newer++)
            product -= shares[newer] * moves->crossed[slot][moves_slot(moves, newer)];
        shares[n] = product / moves->crossed[slot][slot];
        blends[moves->count - 1 - n] =
            moves_blend(moves, work, 1, work, -shares[n], rows_at(moves->changes, slot));
    }
    algebra_blend_each(problem->algebra, blends, moves->count);
    algebra_copy(problem->algebra, direction, curvature_precondition(moves->curvature, moves->work),
                 problem->filters, problem->taps);
    products = moves_project(moves, moves->changes, direction.at);
    for (int n = 0; n < moves->count; n++) {
        int slot = moves_slot(moves, n);
        double product = products[slot];
        for (int older = 0; older < n; older++)
            product += shares[older] * moves->crossed[moves_slot(moves, older)][slot];
        shares[n] -= product / moves->crossed[slot][slot];
        blends[n] = moves_blend(moves, direction.at, 1, direction.at, shares[n],
                                rows_at(moves->steps, slot));
    }
    algebra_blend_each(problem->algebra, blends, moves->count);
}
