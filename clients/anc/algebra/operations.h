// The four operations that the solver and the monitor are built from, element by element. The
// CPU loops and the kernels share these. Strides count floats; a spectrum is (re, im) pairs.
#pragma once

#include "common/dsp/lanes.h"

#include <stddef.h>

typedef struct {
    float *at;
    size_t stride; // 0 repeats one row
} Rows;

// out[r][t] = (a x[r][t] + b y[r][t]) gain[t]. Each of x, y and gain may be absent.
typedef struct {
    Rows out;
    int rows, count;
    float a;
    Rows x;
    float b;
    Rows y;
    const float *gain;
} Blend;

// sums[r] = the sum over t of x[r][t] y[r][t] gain[t]. The gain may be absent.
typedef struct {
    int rows, count;
    Rows x, y;
    const float *gain;
    float *sums;
} Dot;

// A matrix of spectra, seen from a product: the steps to its next row, column and term.
typedef struct {
    float *at;
    size_t row, column, term;
} Factor;

// In every bin, out[r][c] = scale times the sum over n of a[r][c][n] b[r][c][n].
typedef struct {
    Factor out, a, b;
    int rows, columns, terms, bins;
    int conjugate; // of a
    float scale;
} Product;

// One Gauss-Jordan step on a positive definite matrix in every bin. A step on each pivot inverts.
typedef struct {
    float *out;
    const float *in; // both [size][size][stride]
    size_t stride;
    int size, pivot, bins;
} Sweep;

SHARED float blend_element(const Blend *blend, int row, int t) {
    float sum = 0;
    if (blend->x.at)
        sum = blend->a * blend->x.at[row * blend->x.stride + t];
    if (blend->y.at)
        sum += blend->b * blend->y.at[row * blend->y.stride + t];
    return blend->gain ? sum * blend->gain[t] : sum;
}

SHARED float *factor_at(const Factor *factor, int row, int column, int term) {
    return factor->at + row * factor->row + column * factor->column + term * factor->term;
}

SHARED void sweep_element(const Sweep *sweep, int row, int column, size_t bin) {
    size_t size = sweep->size, stride = sweep->stride;
    int pivot = sweep->pivot;
    const float *in = sweep->in + 2 * bin;
    const float *own = in + (row * size + column) * stride;
    const float *left = in + (row * size + pivot) * stride;
    const float *above = in + (pivot * size + column) * stride;
    // In the pivot's own row and column, the general rule holds with these stand-ins.
    float in_row = row == pivot, in_column = column == pivot, keep = (1 - in_row) * (1 - in_column);
    float left_re = (1 - in_row) * left[0] - in_row, left_im = (1 - in_row) * left[1];
    float above_re = (1 - in_column) * above[0] + in_column, above_im = (1 - in_column) * above[1];
    float inverse = 1 / in[(pivot * size + pivot) * stride];
    float re = keep * own[0] - (left_re * above_re - left_im * above_im) * inverse;
    float im = keep * own[1] - (left_re * above_im + left_im * above_re) * inverse;
    float *out = sweep->out + (row * size + column) * stride + 2 * bin;
    out[0] = re;
    out[1] = im;
}
