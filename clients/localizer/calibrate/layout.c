// What an atlas shows of the array's geometry, and which directions it covers.
#include "clients/localizer/calibrate/atlas.h"

#include <string.h>

constexpr int MOST_PROBED = 500; // directions: plenty for three unknowns

constexpr double POLAR_GAP = 31; // degrees: a smaller cap without measurements is interpolated

// By how many samples a channel leads the first: the peak of their whitened cross-correlation.
// Its sign does not count, since a gradient microphone has two.
static double lead_find(const Atlas *atlas, int direction, int channel, double *weight) {
    const float *a = atlas_spectrum(atlas, direction, channel),
                *b = atlas_spectrum(atlas, direction, 0);
    int stride = atlas->stride, block = atlas->block;
    float *lags = atlas->scratch;
    Complex *cross = (Complex *)(lags + block);
    for (int bin = 0; bin < atlas->bins; bin++) {
        float re = b[bin] * a[bin] + b[stride + bin] * a[stride + bin];
        float im = b[stride + bin] * a[bin] - b[bin] * a[stride + bin];
        float scale = 1 / (sqrtf(hypotf(re, im)) + 1e-20F);
        cross[bin] = (Complex){re * scale, im * scale};
    }
    fft_inverse(atlas->fft, cross, lags);
    int best = 0;
    for (int lag = 1; lag < block; lag++)
        best = fabsf(lags[lag]) > fabsf(lags[best]) ? lag : best;
    double before = lags[(best + block - 1) % block], after = lags[(best + 1) % block];
    double bend = before + after - 2 * lags[best];
    *weight = fabsf(lags[best]);
    return (best < block / 2 ? best : best - block) +
           (bend != 0 ? (before - after) / (2 * bend) : 0);
}

// Least squares for lead = offset . direction. What the directions leave open stays 0.
static Point offset_fit(const Atlas *atlas, int channel) {
    Point rows[3] = {}, sum = {};
    double total = 1e-20;
    for (int i = 0; i < atlas->count; i += CEIL_DIV(atlas->count, MOST_PROBED)) {
        double weight, lead = lead_find(atlas, i, channel, &weight);
        Point u = atlas->directions[i];
        rows[0] = point_add(rows[0], u, weight * u.x);
        rows[1] = point_add(rows[1], u, weight * u.y);
        rows[2] = point_add(rows[2], u, weight * u.z);
        sum = point_add(sum, u, weight * lead * SPEED_OF_SOUND / atlas->rate);
        total += weight;
    }
    rows[0].x += 1e-4 * total, rows[1].y += 1e-4 * total, rows[2].z += 1e-4 * total;
    Point adjugate[3] = {point_cross(rows[1], rows[2]), point_cross(rows[2], rows[0]),
                         point_cross(rows[0], rows[1])};
    Point offset = {point_dot(adjugate[0], sum), point_dot(adjugate[1], sum),
                    point_dot(adjugate[2], sum)};
    return point_scale(offset, 1 / point_dot(rows[0], adjugate[0]));
}

void atlas_locate(const Atlas *atlas, Point *positions) {
    Point centre = positions[0] = (Point){};
    for (int m = 1; m < atlas->channels; m++) {
        positions[m] = offset_fit(atlas, m);
        centre = point_add(centre, positions[m], 1. / atlas->channels);
    }
    bool plausible = positions_width(positions, atlas->channels) <= MAX_ARRAY_WIDTH;
    for (int m = 0; m < atlas->channels; m++)
        positions[m] = plausible ? point_add(positions[m], centre, -1) : (Point){};
}

Region atlas_region(const Atlas *atlas) {
    double low = 90, high = -90;
    for (int i = 0; i < atlas->count; i++) {
        low = fmin(low, direction_elevation(atlas->directions[i]));
        high = fmax(high, direction_elevation(atlas->directions[i]));
    }
    // Rings that are far apart say as much of what lies beyond them as of what lies between.
    double reach = fmin((high - low) / 2, POLAR_GAP + 15);
    Region region = WHOLE_SPHERE;
    if (low + 90 > fmax(reach, POLAR_GAP) || low == high)
        region.low = sin(low * DEGREE);
    if (90 - high > fmax(reach, POLAR_GAP) || low == high)
        region.high = sin(high * DEGREE);
    return region;
}
