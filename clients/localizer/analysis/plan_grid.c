// The coarse grid on which each cell votes for a direction, and each point's neighbours.
#include "clients/localizer/analysis/plan.h"

#include <stdlib.h>

constexpr int FEW_POINTS = 768;
constexpr int MANY_POINTS = 3072;
constexpr int SHARP_DEGREE = 40;

// The points of an even spread that lie in the region or close to it. `spacing` is in degrees.
static int directions_choose(const Region *region, int spread, double spacing, Point *directions) {
    int count = 0;
    for (int i = 0; i < spread; i++) {
        Point even = direction_of_many(i, spread), inside = region_nearest(region, even);
        if (direction_distance(even, inside) < spacing / 2)
            directions[count++] = inside;
    }
    if (!count)
        directions[count++] = region_nearest(region, direction_of_many(0, spread));
    return count;
}

static void neighbours_find(GridPoint *grid, const Point *directions, int count, double spacing) {
    double reach = cos(1.65 * spacing * DEGREE);
    for (int i = 0; i < count; i++) {
        GridPoint *point = &grid[i];
        *point = (GridPoint){directions[i], 1, {{i, 1}}};
        for (int n = 1; n < MAX_NEIGHBOURS; n++) // spare places add nothing, to different points
            point->near[n].point = (i + n) % count;
        for (int j = 0; j < count && point->count < MAX_NEIGHBOURS; j++) {
            double closeness = (point_dot(directions[i], directions[j]) - reach) / (1 - reach);
            if (j != i && closeness > 0) {
                point->near[point->count].point = j;
                point->near[point->count++].share = (float)closeness;
            }
        }
    }
}

static void map_points_find(int *points, const Point *directions, int count, int outside,
                            double spacing) {
    for (int cell = 0; cell < MAP_CELLS; cell++) {
        Point centre = map_cell_direction(cell);
        double best = cos(spacing * DEGREE);
        points[cell] = outside;
        for (int i = 0; i < count; i++)
            if (point_dot(centre, directions[i]) > best)
                best = point_dot(centre, directions[i]), points[cell] = i;
    }
}

static GridTable table_fill(Plan *plan, const Point *directions, int points) {
    const Observation *o = &plan->observation;
    int bins = o->ideal ? 1 : o->last + 1 - o->first;
    return (GridTable){points, o->ideal ? 0 : 2 * o->channels * points,
                       plan_responses(plan, directions, points, points, bins, true)};
}

static void patches_cut(Plan *plan, const Point *directions, int count) {
    Point centres[PATCHES], members[PATCH_POINTS];
    double reach = 1 - 2. * (PATCH_POINTS - 3) / count; // the cosine of a cap with nearly as many
    plan->patches = ARENA_NEW(&plan->arena, Patch, PATCHES);
    for (int i = 0; plan->patches && i < PATCHES; i++) {
        Patch *patch = &plan->patches[i];
        centres[i] = direction_of_many(i, PATCHES);
        for (int point = 0, taken = 0; point < count && taken < PATCH_POINTS; point++)
            if (point_dot(directions[point], centres[i]) > reach)
                patch->points[taken++] = point;
        for (int n = 0; n < PATCH_POINTS; n++) // spare places hold point 0
            members[n] = directions[patch->points[n]];
        patch->table = table_fill(plan, members, PATCH_POINTS);
    }
    plan->centres = table_fill(plan, centres, PATCHES);
}

bool plan_add_grid(Plan *plan, Error *error) {
    int spread = plan_degree(plan) > SHARP_DEGREE ? MANY_POINTS : FEW_POINTS;
    double spacing = sqrt(4 * M_PI / spread) / DEGREE;
    AUTO_FREE Point *directions = memory_new(spread * sizeof(Point));
    int count = directions_choose(&plan->array->region, spread, spacing, directions);
    int points = ROUND_UP(count, 2 * MAX_LANES);
    for (int i = count; i < points; i++)
        directions[i] = directions[0]; // the first of equal points gets the vote
    plan->table = table_fill(plan, directions, points);
    if (plan->array->ideal)
        patches_cut(plan, directions, count);
    plan->grid = ARENA_NEW(&plan->arena, GridPoint, points);
    plan->map_points = ARENA_NEW(&plan->arena, int, MAP_CELLS);
    if (!arena_check(&plan->arena, error))
        return false;
    neighbours_find(plan->grid, directions, count, spacing);
    for (int i = count; i < points; i++)
        plan->grid[i] = plan->grid[0];
    map_points_find(plan->map_points, directions, count, points, spacing);
    return true;
}
