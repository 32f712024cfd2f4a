// The tables behind the full map of sweep.h.
#include "clients/localizer/analysis/plan.h"

#include <stdlib.h>

static_assert((int)PEAK_SPAN == (int)MAP_STEP, "one peak per cell of the map");

// A term's wave at an azimuth in radians.
static double term_wave(int degree, int term, double azimuth) {
    if (term >= 2 * degree)
        return term == 2 * degree + 2;
    int harmonic = term / 2 + 1;
    return term % 2 ? sin(harmonic * azimuth) : cos(harmonic * azimuth);
}

static double ring_colatitude(int degree, int ring) { return M_PI * (ring + 0.5) / (degree + 1); }

// Along a meridian, odd harmonics of the azimuth are a sine series and even ones a cosine series.
static void meridian_fill(float *meridian, int degree) {
    for (int row = 0; row < SWEEP_ROWS; row++)
        for (int ring = 0; ring <= degree; ring++) {
            double minus = row * DEGREE - ring_colatitude(degree, ring);
            double plus = row * DEGREE + ring_colatitude(degree, ring);
            double direct = 0.5, mirrored = 0.5;
            for (int l = 1; l <= degree; l++)
                direct += cos(l * minus), mirrored += cos(l * plus);
            for (int lane = 0; lane < MAX_LANES; lane++)
                *meridian++ =
                    (float)((lane % 4 < 2 ? direct - mirrored : direct + mirrored) / (degree + 1));
        }
}

static void waves_fill(const Sweep *sweep, float *fourier, float *waves) {
    int degree = sweep->degree, around = 2 * degree + 1;
    for (int term = 0; term < sweep->terms; term++) {
        for (int i = 0; i < around; i++)
            fourier[i * sweep->fourier_stride + term] =
                (float)(term_wave(degree, term, 2 * M_PI * i / around) *
                        (term < 2 * degree ? 2 : 1) / around);
        for (int azimuth = 0; azimuth < QUADRANT; azimuth++)
            waves[term * QUADRANT + azimuth] = (float)term_wave(degree, term, azimuth * DEGREE);
    }
}

static const uint8_t *allowed_find(Plan *plan) {
    const Region *region = &plan->array->region;
    if (region->low == -1 && region->high == 1 && point_length(region->side) == 0)
        return nullptr;
    uint8_t *allowed = ARENA_NEW(&plan->arena, uint8_t, SWEEP_ROWS *SWEEP_COLUMNS);
    for (int row = 0; allowed && row < SWEEP_ROWS; row++)
        for (int column = 0; column < SWEEP_COLUMNS; column++) {
            Point direction = direction_from_angles(column - 180, 90 - row);
            allowed[row * SWEEP_COLUMNS + column] =
                direction_distance(direction, region_nearest(region, direction)) < 0.6;
        }
    return allowed;
}

bool plan_add_sweep(Plan *plan, Error *error) {
    int degree = plan_degree(plan), around = 2 * degree + 1, count = (degree + 1) * around;
    int band = plan->observation.last + 1 - plan->observation.first;
    if (degree > MAX_DEGREE)
        return fail_input(error,
                          "an array %.2f m wide has finer detail at band_high than mvdr can "
                          "map: lower band_high, or use another method",
                          plan->array->width);
    Sweep *sweep = &plan->sweep;
    *sweep = (Sweep){.degree = degree,
                     .terms = 2 * degree + 4,
                     .bins = ROUND_UP(band, SWEEP_BINS),
                     .samples = ROUND_UP(count, MAX_LANES)};
    sweep->fourier_stride = ROUND_UP(sweep->terms, MAX_LANES);
    sweep->ring_stride = sweep->bins * sweep->terms;

    AUTO_FREE Point *directions = memory_new(count * sizeof(Point));
    for (int i = 0; i < count; i++)
        directions[i] = direction_from_angles(360. * (i % around) / around,
                                              90 - ring_colatitude(degree, i / around) / DEGREE);
    sweep->responses = plan_responses(plan, directions, count, sweep->samples, band, false);
    sweep->allowed = allowed_find(plan);
    float *fourier = ARENA_NEW(&plan->arena, float, around * sweep->fourier_stride);
    float *meridian = ARENA_NEW(&plan->arena, float, SWEEP_ROWS *(degree + 1) * MAX_LANES);
    float *waves = ARENA_NEW(&plan->arena, float, sweep->terms *QUADRANT);
    float *rings = ARENA_NEW(&plan->arena, float, (degree + 1) * sweep->ring_stride);
    if (!arena_check(&plan->arena, error))
        return false;
    meridian_fill(meridian, degree);
    waves_fill(sweep, fourier, waves);
    // The bins that pad the band keep a form of 1, and a weight of 0.
    for (int i = 0; i < (degree + 1) * sweep->bins; i++)
        rings[i * sweep->terms + 2 * degree + 2] = 1;
    sweep->fourier = fourier, sweep->meridian = meridian, sweep->waves = waves;
    sweep->rings = rings;
    return true;
}
