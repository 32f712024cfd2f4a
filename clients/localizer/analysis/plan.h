// The sizes and constant tables of one analysis: an array, a method, a band and a frame.
#pragma once

#include "clients/localizer/analysis/cell.h"
#include "clients/localizer/analysis/sweep.h"
#include "clients/localizer/array/array.h"

constexpr int SHORTEST_HOP = 64;
constexpr int MAX_PARTS = 64;
constexpr int MAX_NEIGHBOURS = 9;
constexpr int GUARD_BINS =
    4; // a tone leaks little beyond these, which are analysed above the band too

enum { NOISE_SENSOR, NOISE_DIFFUSE, NOISE_COUNT };

typedef struct {
    Point direction;
    int count;
    struct {
        int point;
        float share;
    } near[MAX_NEIGHBOURS]; // itself among them
} GridPoint;

// An ideal array's forms are so smooth that the CPU searches a few points all over the sphere, and
// then only the patch of the grid around the best of them.
constexpr int PATCHES = 48;
constexpr int PATCH_POINTS = 64;

typedef struct {
    GridTable table;
    int points[PATCH_POINTS]; // on the grid
} Patch;

typedef struct {
    const Array *array;
    Method method;
    int part;                   // samples from one part to the next; `mvdr` has none
    int span;                   // samples that one step reads
    Observation observation;    // without the buffers, which the back end owns
    float *common;              // the unit response to a signal that is the same on every input
    float *noises[NOISE_COUNT]; // the cells that each gives; nullptr where they dip nowhere

    GridPoint *grid; // for `onset` and `music`
    GridTable table;
    GridTable centres; // of the patches
    Patch *patches;    // nullptr unless the array is ideal
    int *map_points; // [MAP_CELLS]: the nearest grid point, or one past the last outside the region

    Sweep sweep; // for `mvdr`; likewise without its buffers
    Arena arena;
} Plan;

// Floats in the buffers of an Observation.
static inline int observation_matrix(const Observation *o) {
    return o->channels * o->channels * o->stride;
}
static inline int observation_set(const Observation *o) {
    return CELL_FORM * o->stride + observation_matrix(o);
}
static inline int observation_spectra(const Observation *o) {
    return o->blocks * 2 * o->channels * o->stride;
}

// The defaults, for a parameter of 0.
int plan_frame(const LocalizerParams *, int rate);
int plan_hop(const LocalizerParams *, int rate);

// Keeps the pointer to the array. Free it even if this fails.
bool plan_create(Plan *, const Array *, const LocalizerParams *, Error *);
void plan_free(Plan *);

// The highest harmonic, in any angle, of a form's value within the band.
int plan_degree(const Plan *);

// Whitened responses[bin of the band][channel][re, im][stride], for the first `bins` of the band.
float *plan_responses(Plan *, const Point *directions, int count, int stride, int bins, bool unit);

bool plan_add_grid(Plan *, Error *);
bool plan_add_sweep(Plan *, Error *);
