// The published MVDR map on the full 1 degree grid, for the CPU and CUDA.
//
// It needs no table of 65,160 responses per bin. A form's value is a trigonometric polynomial on
// the sphere, of a degree that follows from the array, so a few samples determine it:
//   1. sample it on degree + 1 rings, and take each ring's Fourier terms;
//   2. interpolate the terms along the meridian to each of the grid's 181 rows;
//   3. sum each row's series. Four azimuths, mirror images of each other, share the products.
//
// The terms of a ring come in fours, (cos, sin) of an odd harmonic and then of the next even one.
// The last four hold only the constant, in the place of an even cosine.
#pragma once

#include "clients/localizer/array/matrix.h"

constexpr int SWEEP_ROWS = 181;
constexpr int SWEEP_COLUMNS = 360;
constexpr int QUADRANT = 96;  // azimuths 0 to 90, padded
constexpr int SWEEP_BINS = 4; // are summed together
constexpr int MAX_DEGREE = 72;
constexpr int PEAK_SPAN =
    6; // rows and columns under one peak; the south pole joins the last row of them

// The highest point of the full map under each cell of the coarse one.
typedef struct {
    float *powers;
    int *points; // row * SWEEP_COLUMNS + column: from elevation 90 down, and from azimuth -180 up
} Peaks;

typedef struct {
    int degree;  // even
    int terms;   // of one ring: 2 degree + 4
    int bins;    // of the band, padded to SWEEP_BINS
    int samples; // (degree + 1) (2 degree + 1), padded to whole lanes
    int fourier_stride, ring_stride;
    const float *responses; // [bin of the band][channel][re, im][samples]
    const float *fourier;   // [sample of a ring][fourier_stride]: its share in each term
    const float *meridian;  // [row][ring][MAX_LANES]: a ring's share in a row, for any run of terms
    const float *waves;     // [term][QUADRANT]
    const uint8_t *allowed; // [row][column]: within the array's region
    float *rings;           // [ring][ring_stride], each [bin of the band][term]
    float *weights;         // [bin of the band]
} Sweep;

// Bins but the first and the last stand for their mirror images too.
SHARED float sweep_weight(float power, int bin, int block) {
    return bin == 0 || 2 * bin == block ? power : 2 * power;
}

// Terms from `term` on, of one ring's samples.
SHARED Lanes sweep_transform(const Sweep *sweep, const float *samples, int term) {
    Lanes sum = lanes_all(0);
    for (int i = 0; i <= 2 * sweep->degree; i++)
        sum += samples[i] * LANES_AT(sweep->fourier + i * sweep->fourier_stride + term);
    return sum;
}

// RUN elements from `at` on, of a row's [bin][term]: a vector, or in CUDA one Terms.
constexpr int RUN = (LANES + 3) / 4 * 4;
SHARED void sweep_interpolate(const Sweep *sweep, int degree, int row, int at, float *to) {
    typedef struct __attribute__((aligned(4 * RUN), may_alias)) {
        Lanes part[RUN / LANES];
    } Run;
    Run sum = {};
    for (int ring = 0; ring <= degree; ring++) {
        Run share = *(const Run *)(sweep->meridian + (row * (degree + 1) + ring) * MAX_LANES);
        Run terms = *(const Run *)(sweep->rings + ring * sweep->ring_stride + at);
        for (int i = 0; i < RUN / LANES; i++)
            sum.part[i] += share.part[i] * terms.part[i];
    }
    *(Run *)to = sum;
}

// Adds weight / value at the four azimuths, with one division: on a CPU that is what limits.
SHARED void sweep_add_reciprocals(float weight, const Lanes sum[4], Lanes power[4]) {
    Lanes even = sum[2] + sum[3], odd = sum[0] + sum[1], a = even + odd, b = even - odd;
    even = sum[2] - sum[3], odd = sum[0] - sum[1];
    Lanes c = even + odd, d = even - odd, ab = a * b, cd = c * d;
#ifdef __CUDA_ARCH__
    Lanes share = __fdividef(weight, ab * cd);
#else
    Lanes share = weight / (ab * cd);
#endif
    Lanes over_ab = share * cd, over_cd = share * ab;
    power[0] += over_ab * b, power[1] += over_ab * a;
    power[2] += over_cd * d, power[3] += over_cd * c;
}

typedef struct __attribute__((aligned(16), may_alias)) {
    float odd_cos, odd_sin, even_cos, even_sin;
} Terms;

// Adds SWEEP_BINS bins of a row to the power at the azimuths a, a + 180, -a and 180 - a.
SHARED void sweep_add(int degree, const float *row, const float *weights, const float *waves,
                      Lanes power[4]) {
    const Terms *terms = (const Terms *)row;
    int groups = degree / 2;
    Lanes sums[SWEEP_BINS][4];
    for (int bin = 0; bin < SWEEP_BINS; bin++) { // adding to -0, unlike 0, compiles to nothing
        sums[bin][0] = sums[bin][1] = sums[bin][3] = lanes_all(-0.F);
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it loses count of the filled terms
        sums[bin][2] = lanes_all(terms[bin * (groups + 1) + groups].even_cos);
    }
    for (int group = 0; group < groups; group++) {
        Lanes wave[4];
        rows_load(4, waves + 4 * group * QUADRANT, QUADRANT, wave);
        for (int bin = 0; bin < SWEEP_BINS; bin++) {
            Terms t = terms[bin * (groups + 1) + group];
            Lanes *sum = sums[bin];
            sum[0] += t.odd_cos * wave[0], sum[1] += t.odd_sin * wave[1];
            sum[2] += t.even_cos * wave[2], sum[3] += t.even_sin * wave[3];
        }
    }
    for (int bin = 0; bin < SWEEP_BINS; bin++)
        sweep_add_reciprocals(weights[bin], sums[bin], power);
}

// The column of one of those four, or -1 where another of them is the same direction.
SHARED int sweep_column(int azimuth, int image) {
    if (azimuth > 90 || (image >= 2 && azimuth % 90 == 0))
        return -1;
    return ((image < 2 ? azimuth : 360 - azimuth) + (image % 2 ? 0 : 180)) % 360;
}

// The highest of one column's points under a peak, from `row` down. `power` is the first of them,
// in a map of `stride` columns.
SHARED float sweep_column_peak(const Sweep *sweep, int row, int column, const float *power,
                               int stride, int *point) {
    float top = 0;
    *point = row * SWEEP_COLUMNS + column;
    for (int down = 0; down <= PEAK_SPAN; down++) {
        int at = (row + down) * SWEEP_COLUMNS + column;
        bool counts = (down < PEAK_SPAN || row + down == SWEEP_ROWS - 1) &&
                      (!sweep->allowed || sweep->allowed[at]);
        bool higher = counts && power[down * stride] > top;
        top = higher ? power[down * stride] : top, *point = higher ? at : *point;
    }
    return top;
}

// Stores the highest of PEAK_SPAN such columns.
SHARED void sweep_peak(const float *tops, const int *points, Peaks peaks, int cell) {
    int best = 0;
    for (int i = 1; i < PEAK_SPAN; i++)
        best = tops[i] > tops[best] ? i : best;
    peaks.powers[cell] = tops[best], peaks.points[cell] = points[best];
}
