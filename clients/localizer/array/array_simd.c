// An array's responses and covariances, with one FFT bin per lane.
#include "clients/localizer/array/array.h"

#include <complex.h>

static void advance(double radians, int bins, int stride, float *response) {
    double complex step = cexp(I * radians), turn = 1;
    ComplexLanes phase, zero = {};
    for (int lane = 0; lane < LANES; lane++, turn *= step)
        phase.re[lane] = (float)creal(turn), phase.im[lane] = (float)cimag(turn);
    ComplexLanes leap = {lanes_all((float)creal(turn)), lanes_all((float)cimag(turn))};
    for (int bin = 0; bin < bins; bin += LANES) {
        ComplexLanes value;
        vector_load(1, response + bin, stride, &value);
        value = complex_add_product(zero, value, phase);
        vector_store(1, &value, lanes_all(1), response + bin, stride);
        phase = complex_add_product(zero, phase, leap);
    }
}

static void steer(const Array *array, Point direction, int bins, float *response) {
    float harmonics[MAX_HARMONICS];
    harmonics_at(direction, array->order, harmonics);
    int rows = 2 * array->channels, stride = array->stride, count = harmonics_count(array->order);
    for (int row = 0; row < rows; row += 2)
        for (int bin = 0; bin < bins; bin += LANES) {
            ComplexLanes sum = {};
            const float *series = array->series + row * stride + bin;
            for (int i = 0; i < count; i++, series += rows * stride) {
                sum.re += harmonics[i] * LANES_AT(series);
                sum.im += harmonics[i] * LANES_AT(series + stride);
            }
            vector_store(1, &sum, lanes_all(1), response + row * stride + bin, stride);
        }
    double wavenumber = 2 * M_PI * array->rate / array->block / SPEED_OF_SOUND;
    for (int m = 0; m < array->channels && array->width > 0; m++)
        advance(wavenumber * point_dot(array->positions[m], direction), bins, stride,
                response + 2 * m * stride);
}

SHARED void whiten_lanes(int size, const Array *array, int bin, bool unit, float *response) {
    Lanes whitener[MAX_CHANNELS * MAX_CHANNELS];
    ComplexLanes a[MAX_CHANNELS];
    rows_load(size * size, array->whitener + bin, array->stride, whitener);
    vector_load(size, response + bin, array->stride, a);
    triangle_apply(size, whitener, a);
    Lanes scale = unit ? 1.F / lanes_sqrt(vector_energy(size, a) + 1e-20F) : lanes_all(1);
    vector_store(size, a, scale, response + bin, array->stride);
}

static void whiten(const Array *array, int bins, bool unit, float *response) {
    for (int bin = 0; bin < bins; bin += LANES)
        WITH_SIZE(array->channels, whiten_lanes, array, bin, unit, response);
}

static void add_outer(const Array *array, int bins, const float *response, float weight,
                      float *covariance) {
    int size = array->channels;
    for (int bin = 0; bin < bins; bin += LANES) {
        Lanes sum[MAX_CHANNELS * MAX_CHANNELS];
        ComplexLanes a[MAX_CHANNELS];
        rows_load(size * size, covariance + bin, array->stride, sum);
        vector_load(size, response + bin, array->stride, a);
        matrix_add_outer(size, sum, a, lanes_all(weight));
        rows_store(size * size, sum, covariance + bin, array->stride);
    }
}

// Overwrites the inverse of a covariance with the lower triangle W for which W' W equals it.
static void inverse_factor(int size, Lanes *h) {
    for (int m = size - 1; m >= 0; m--) {
        ComplexLanes row[MAX_CHANNELS] = {};
        Lanes scale = 1.F / lanes_sqrt(h[m * size + m]);
        for (int n = 0; n <= m; n++) {
            ComplexLanes entry = matrix_get(size, h, m, n);
            entry = (ComplexLanes){entry.re * scale, entry.im * scale};
            matrix_set(size, h, m, n, entry);
            if (n < m)
                row[n] = (ComplexLanes){entry.re, -entry.im};
        }
        matrix_add_outer(size, h, row, lanes_all(-1));
    }
}

static void factor(Array *array, float noise) {
    int size = array->channels;
    for (int bin = 0; bin < array->stride; bin += LANES) {
        Lanes h[MAX_CHANNELS * MAX_CHANNELS] = {};
        rows_load(size * size, array->diffuse + bin, array->stride, h);
        Lanes added = matrix_trace(size, h) * (noise / (float)size) + 1e-9F;
        for (int m = 0; m < size; m++)
            h[m * size + m] += added;
        rows_store(size * size, h, array->diffuse + bin, array->stride);
        matrix_invert(size, h);
        inverse_factor(size, h);
        rows_store(size * size, h, array->whitener + bin, array->stride);
    }
}

static void beam(const Array *array, const float *unwanted, const float *response, float *weights) {
    int size = array->channels;
    for (int bin = 0; bin < array->stride; bin += LANES) {
        Lanes h[MAX_CHANNELS * MAX_CHANNELS], gain = lanes_all(1e-9F);
        ComplexLanes a[MAX_CHANNELS], w[MAX_CHANNELS] = {};
        rows_load(size * size, unwanted + bin, array->stride, h);
        vector_load(size, response + bin, array->stride, a);
        matrix_invert(size, h);
        for (int m = 0; m < size; m++) {
            for (int n = 0; n < size; n++)
                w[m] = complex_add_product(w[m], matrix_get(size, h, m, n), a[n]);
            gain += a[m].re * w[m].re + a[m].im * w[m].im;
        }
        vector_store(size, w, 1.F / gain, weights + bin, array->stride);
    }
}

const ArrayLoops ISA_NAME(array_loops) = {advance, steer, whiten, add_outer, factor, beam};
