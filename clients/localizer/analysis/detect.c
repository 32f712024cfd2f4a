// Takes the direction with the most votes, refines it, removes the cells that it explains, and
// goes round again.
#include "clients/localizer/analysis/detect.h"

#include <string.h>

constexpr int MOST_STEPS = 7;

// Degrees between the probes of a refinement.
constexpr double FIRST_STEP = 4;
constexpr double LAST_STEP = 0.6;
constexpr double BLUNT = 0.12;    // a peak that bends less than this needs no closer probes
constexpr float LIGHTEST = 0.05F; // weight that still votes
constexpr double CLOSEST = 15;    // degrees between two sources

// A detection errs more, the less its cells agree and the lower its score: by some degrees in a
// room, and a few tenths in a free field.
constexpr double SCATTER_ERROR = 85 * DEGREE;
constexpr double LEAST_SCATTER = 0.01;

// For voting again: the dip of a clean cell, the degrees around a source that are left out, and the
// frame's least weight, which is more than a few tones have.
constexpr float CLEAN = 0.08F;
constexpr float BARRED = 30;
constexpr float FEWEST_SHARED = 8;

// Leaves the score of each grid point in `votes`, and returns the point with the most.
static int rest_count(const Evidence *evidence, float *votes) {
    const Plan *plan = evidence->plan;
    const Observation *o = &plan->observation;
    memset(votes, 0, plan->table.points * sizeof(float));
    for (const CellSet *set = evidence->sets; set < evidence->sets + evidence->count; set++) {
        int weighty[MAX_BINS], count = 0; // listed without a branch, which would often be missed
        for (int bin = o->first; bin < set->reach; bin++)
            weighty[count] = bin, count += set->rest[bin] > LIGHTEST;
        for (int i = 0; i < count; i++) {
            const GridPoint *point =
                &plan->grid[(int)set->cells[CELL_VOTE * o->stride + weighty[i]]];
            float weight = set->rest[weighty[i]] * set->unit;
            for (int n = 0; n < MAX_NEIGHBOURS; n++)
                votes[point->near[n].point] += weight * point->near[n].share;
        }
    }
    return evidence->loops->highest(votes, plan->table.points);
}

typedef struct {
    Evidence *evidence;
    Point best; // of the directions tried so far
    double least;
    double bend; // of the last parabola, over the probes' spacing and relative to its height
} Refinement;

// The reciprocal of the unexplained cells' summed map: close to a parabola around a source.
static double misfit_at(Refinement *refinement, Point direction) {
    Evidence *evidence = refinement->evidence;
    evidence_steer(evidence, direction);
    double misfit = 1 / (1e-20 + evidence->loops->fit(&evidence->plan->observation, evidence->sets,
                                                      evidence->response, evidence->trust));
    if (misfit < refinement->least)
        refinement->best = direction, refinement->least = misfit;
    return misfit;
}

static Point direction_shift(Point from, Point a, double x, Point b, double y) {
    return point_unit(point_add(point_add(from, a, x), b, y));
}

// To the bottom of a parabola, in units of its probes' spacing, or else downhill.
static double parabola_step(double slope, double curvature) {
    double step = curvature > 0 ? -slope / curvature : slope > 0 ? -2 : slope < 0 ? 2 : 0;
    return CLAMP(step, -2, 2);
}

// One Newton step from a direction whose misfit is `centre`, with probes `spacing` radians away.
// Returns its length in those units.
static double direction_improve(Refinement *refinement, Point *u, double centre, double spacing) {
    const Region *region = &refinement->evidence->plan->array->region;
    Point around = point_cross(region->axis, *u);
    around = point_length(around) > 1e-3 ? point_unit(around) : direction_beside(*u);
    Point a = point_scale(around, spacing), b = point_cross(*u, a);
    double ahead = misfit_at(refinement, direction_shift(*u, a, 1, b, 0));
    double behind = misfit_at(refinement, direction_shift(*u, a, -1, b, 0));
    double gx = (ahead - behind) / 2, xx = ahead + behind - 2 * centre;
    double x = parabola_step(gx, xx), y = 0;
    refinement->bend = xx / centre;
    if (region->low < region->high) {
        double above = misfit_at(refinement, direction_shift(*u, a, 0, b, 1));
        double below = misfit_at(refinement, direction_shift(*u, a, 0, b, -1));
        double xy = misfit_at(refinement, direction_shift(*u, a, 1, b, 1)) - ahead - above + centre;
        double gy = (above - below) / 2, yy = above + below - 2 * centre;
        y = parabola_step(gy, yy);
        refinement->bend = fmax(xx, yy) / centre;
        if (xx > 0 && xx * yy > xy * xy) {
            x = parabola_step(gx * yy - gy * xy, xx * yy - xy * xy);
            y = parabola_step(gy * xx - gx * xy, xx * yy - xy * xy);
        }
    }
    *u = region_nearest(region, direction_shift(*u, a, x, b, y));
    return hypot(x, y);
}

static Point direction_refine(Evidence *evidence, Point u) {
    Refinement refinement = {evidence, u, INFINITY};
    // A wide array's map has narrow peaks, and its grid is finer.
    double spacing = FIRST_STEP * fmin(1, sqrt(1024. / evidence->plan->table.points));
    for (int step = 0; step < MOST_STEPS && spacing >= LAST_STEP / 2; step++) {
        double centre = misfit_at(&refinement, u);
        if (centre > refinement.least) { // the flank of a sharp peak is no parabola: it overshot
            u = refinement.best, centre = refinement.least;
            spacing = fmax(spacing / 2, LAST_STEP);
        }
        if (direction_improve(&refinement, &u, centre, spacing * DEGREE) >= 1)
            continue;
        if (refinement.bend < BLUNT)
            break;
        spacing /= 4;
    }
    return u;
}

// Scores a direction, and takes from the cells what it explains.
static Detection detection_take(Evidence *evidence, Point direction) {
    Detection found = {direction, 1e-20};
    double scatter = 0;
    const float *backing = evidence_backing(evidence, direction);
    for (int i = 0; i < evidence->count; i++) {
        CellSet *set = &evidence->sets[i];
        Support support = evidence->loops->explain(&evidence->plan->observation, set,
                                                   evidence->response, backing);
        found.score += support.score;
        found.age += support.score * set->age;
        scatter += support.scatter;
    }
    found.age /= found.score;
    found.error = SCATTER_ERROR * (scatter / found.score + LEAST_SCATTER) / found.score;
    return found;
}

// Steady sources share their bins. So a clean cell of the frame that a source has explained votes
// again, if its form also dips somewhere away from all the sources so far.
static void frame_vote_again(Evidence *evidence, Point source, float *barred) {
    const Plan *plan = evidence->plan;
    const Observation *o = &plan->observation;
    CellSet *frame = &evidence->sets[o->parts];
    float *dips = frame->cells + CELL_DIP * o->stride;
    if (frame->total < FEWEST_SHARED)
        return;
    for (int i = 0; i < plan->table.points; i++)
        if (point_dot(plan->grid[i].direction, source) > cos(BARRED * DEGREE))
            barred[i] = 1;
    for (int bin = o->first; bin < frame->reach; bin++) {
        float weight = frame->weights[bin] * evidence->trust[bin];
        if (dips[bin] < CLEAN && weight > 2 * frame->rest[bin] + LIGHTEST) {
            evidence->loops->search(o, &plan->table, barred, frame->cells, bin);
            frame->rest[bin] = dips[bin] < CLEAN ? weight : 0;
        }
    }
}

void detections_find(Detections *found, Evidence *evidence, int most, double least,
                     const Votes *votes) {
    const Plan *plan = evidence->plan;
    for (CellSet *set = evidence->sets; set < evidence->sets + evidence->count; set++)
        memcpy(set->rest, set->weights, plan->observation.used * sizeof(float));
    memset(votes->barred, 0, plan->table.points * sizeof(float));
    found->count = 0;
    for (int round = 0; round < most; round++) {
        float *scores = round ? votes->rest : votes->first;
        int best = rest_count(evidence, scores);
        if (!(scores[best] > least / 4))
            return;
        Detection next =
            detection_take(evidence, direction_refine(evidence, plan->grid[best].direction));
        if (!(next.score >= least))
            return;
        bool apart = true;
        for (int i = 0; i < found->count; i++)
            apart &= direction_distance(found->items[i].direction, next.direction) > CLOSEST;
        if (apart) {
            found->items[found->count++] = next;
            frame_vote_again(evidence, next.direction, votes->barred);
        }
    }
}
