// Small complex matrices, one per lane, for the CPU and for CUDA.
//
// A Hermitian or lower triangular matrix of `size` rows is packed into size * size real numbers:
// for n < m, entry (m, n) has its real part at [m][n] and its imaginary part at [n][m].
#pragma once

#include "common/dsp/lanes.h"

constexpr int MAX_CHANNELS = 16;

// LANES floats of an aligned array.
#define LANES_AT(pointer) (*(Lanes *)(pointer))

// Calls `function(size, ...)`, with a constant where the size is the usual 4, so that its loops
// unroll and its matrices stay in registers.
#ifdef __SANITIZE_ADDRESS__ // where the unrolled copies take minutes to compile
#define WITH_SIZE(size, function, ...) function(size, __VA_ARGS__)
#else
#define WITH_SIZE(size, function, ...)                                                             \
    ((size) == 4 ? function(4, __VA_ARGS__) : function(size, __VA_ARGS__))
#endif

SHARED void rows_load(int count, const float *rows, int stride, Lanes *to) {
    for (int i = 0; i < count; i++)
        to[i] = LANES_AT(rows + i * stride);
}

SHARED void rows_store(int count, const Lanes *from, float *rows, int stride) {
    for (int i = 0; i < count; i++)
        LANES_AT(rows + i * stride) = from[i];
}

SHARED void rows_clear(int count, Lanes *rows) {
    for (int i = 0; i < count; i++)
        rows[i] = lanes_all(0);
}

// From rows of real and imaginary parts in turn.
SHARED void vector_load(int size, const float *rows, int stride, ComplexLanes *to) {
    for (int m = 0; m < size; m++) {
        to[m].re = LANES_AT(rows + 2 * m * stride);
        to[m].im = LANES_AT(rows + (2 * m + 1) * stride);
    }
}

SHARED void vector_store(int size, const ComplexLanes *from, Lanes scale, float *rows, int stride) {
    for (int m = 0; m < size; m++) {
        LANES_AT(rows + 2 * m * stride) = from[m].re * scale;
        LANES_AT(rows + (2 * m + 1) * stride) = from[m].im * scale;
    }
}

SHARED Lanes vector_energy(int size, const ComplexLanes *x) {
    Lanes sum = lanes_all(0);
    for (int m = 0; m < size; m++)
        sum += x[m].re * x[m].re + x[m].im * x[m].im;
    return sum;
}

SHARED ComplexLanes matrix_get(int size, const Lanes *h, int m, int n) {
    ComplexLanes entry = {h[m * size + m], lanes_all(0)};
    if (n < m)
        entry.re = h[m * size + n], entry.im = h[n * size + m];
    else if (m < n)
        entry.re = h[n * size + m], entry.im = -h[m * size + n];
    return entry;
}

SHARED void matrix_set(int size, Lanes *h, int m, int n, ComplexLanes entry) {
    if (n < m)
        h[m * size + n] = entry.re, h[n * size + m] = entry.im;
    else if (m < n)
        h[n * size + m] = entry.re, h[m * size + n] = -entry.im;
    else
        h[m * size + m] = entry.re;
}

SHARED Lanes matrix_trace(int size, const Lanes *h) {
    Lanes sum = h[0];
    for (int m = 1; m < size; m++)
        sum += h[m * size + m];
    return sum;
}

// The trace of a b.
SHARED Lanes matrix_dot(int size, const Lanes *a, const Lanes *b) {
    Lanes sum = lanes_all(0);
    for (int m = 0; m < size; m++)
        for (int n = 0; n < size; n++)
            sum += a[m * size + n] * b[m * size + n] * (m == n ? 1.F : 2.F);
    return sum;
}

// h = scale h + diagonal I
SHARED void matrix_scale(int size, Lanes *h, Lanes scale, float diagonal) {
    for (int i = 0; i < size * size; i++)
        h[i] *= scale;
    for (int m = 0; m < size; m++)
        h[m * size + m] += diagonal;
}

// h += weight x x'
SHARED void matrix_add_outer(int size, Lanes *h, const ComplexLanes *x, Lanes weight) {
    for (int m = 0; m < size; m++) {
        Lanes re = weight * x[m].re, im = weight * x[m].im;
        for (int n = 0; n < m; n++) {
            h[m * size + n] = h[m * size + n] + re * x[n].re + im * x[n].im;
            h[n * size + m] = h[n * size + m] + im * x[n].re - re * x[n].im;
        }
        h[m * size + m] = h[m * size + m] + re * x[m].re + im * x[m].im;
    }
}

// Row m of the lower triangle, times x.
SHARED ComplexLanes triangle_row(int size, const Lanes *triangle, int m, const ComplexLanes *x) {
    ComplexLanes sum = {triangle[m * size + m] * x[m].re, triangle[m * size + m] * x[m].im};
    for (int n = 0; n < m; n++)
        sum = complex_add_product(sum, matrix_get(size, triangle, m, n), x[n]);
    return sum;
}

SHARED void triangle_apply(int size, const Lanes *triangle, ComplexLanes *x) {
    for (int m = size - 1; m >= 0; m--)
        x[m] = triangle_row(size, triangle, m, x);
}

// A form is a Hermitian matrix Q with the entries off its diagonal doubled, which halves the work
// of a' Q a.
SHARED void form_from_matrix(int size, Lanes *h, Lanes scale) {
    for (int m = 0; m < size; m++)
        for (int n = 0; n < size; n++)
            h[m * size + n] *= m == n ? scale : 2.F * scale;
}

SHARED Lanes form_value(int size, const Lanes *form, const ComplexLanes *a) {
    Lanes sum = lanes_all(0);
    for (int m = 0; m < size; m++) {
        ComplexLanes row = triangle_row(size, form, m, a);
        sum = sum + a[m].re * row.re + a[m].im * row.im;
    }
    return sum;
}

// The same for a real vector, given as rows like those of vector_load.
SHARED Lanes form_value_real(int size, const Lanes *form, const float *rows, int stride) {
    Lanes sum = lanes_all(0);
    for (int m = 0; m < size; m++) {
        Lanes row = form[m * size] * LANES_AT(rows);
        for (int n = 1; n <= m; n++)
            row += form[m * size + n] * LANES_AT(rows + 2 * n * stride);
        sum += row * LANES_AT(rows + 2 * m * stride);
    }
    return sum;
}

// Inverts a positive definite matrix by sweeping each pivot in turn.
SHARED void matrix_invert(int size, Lanes *h) {
    for (int k = 0; k < size; k++) {
        ComplexLanes column[MAX_CHANNELS];
        Lanes pivot = 1.F / h[k * size + k];
        for (int m = 0; m < size; m++)
            column[m] = matrix_get(size, h, m, k);
        matrix_add_outer(size, h, column, -pivot);
        for (int m = 0; m < size; m++) {
            ComplexLanes entry = {column[m].re * pivot, column[m].im * pivot};
            matrix_set(size, h, m, k, entry);
        }
        h[k * size + k] = -pivot;
    }
    matrix_scale(size, h, lanes_all(-1), 0);
}

// product = a b, for matrices that commute, so that it is Hermitian too.
SHARED void matrix_multiply(int size, const Lanes *a, const Lanes *b, Lanes *product) {
    for (int m = 0; m < size; m++)
        for (int n = 0; n <= m; n++) {
            ComplexLanes sum = {lanes_all(0), lanes_all(0)};
            for (int k = 0; k < size; k++)
                sum =
                    complex_add_product(sum, matrix_get(size, a, m, k), matrix_get(size, b, k, n));
            matrix_set(size, product, m, n, sum);
        }
}
