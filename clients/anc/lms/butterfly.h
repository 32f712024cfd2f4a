// The butterflies of the signal path's FFT, for the CPU and for CUDA. Radix and direction are
// constants at every call, so each one unrolls into registers.
#pragma once

#include "common/dsp/lanes.h"

constexpr int MAX_RADIX = 16;

// Runs `call(radix)` with the radix of one of a plan's passes as a constant.
#define RADIX_CASE(radix, call)                                                                    \
    case radix:                                                                                    \
        call(radix);                                                                               \
        break;
#define RADIX_SWITCH(plan, pass, call)                                                             \
    switch ((plan).radices >> 4 * (pass) & 15) {                                                   \
        RADIX_CASE(2, call)                                                                        \
        RADIX_CASE(3, call)                                                                        \
        RADIX_CASE(4, call)                                                                        \
        RADIX_CASE(5, call)                                                                        \
        RADIX_CASE(6, call)                                                                        \
        RADIX_CASE(8, call)                                                                        \
        RADIX_CASE(9, call)                                                                        \
        RADIX_CASE(10, call)                                                                       \
    }

// A radix above 5 is two smaller ones; this is the second.
SHARED int radix_inner(int radix) { return radix <= 5 ? 1 : radix == 9 ? 3 : radix == 16 ? 4 : 2; }

SHARED ComplexLanes complex_of(Lanes re, Lanes im) {
    ComplexLanes z = {re, im};
    return z;
}

SHARED ComplexLanes complex_times(ComplexLanes a, ComplexLanes b) {
    return complex_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

// i a, or -i a
SHARED ComplexLanes complex_turned(ComplexLanes a, bool back) {
    return back ? complex_of(a.im, -a.re) : complex_of(-a.im, a.re);
}

// a + scale b
SHARED ComplexLanes complex_plus(ComplexLanes a, float scale, ComplexLanes b) {
    return complex_of(a.re + scale * b.re, a.im + scale * b.im);
}

// a + i scale b
SHARED ComplexLanes complex_plus_turned(ComplexLanes a, float scale, ComplexLanes b) {
    return complex_of(a.re - scale * b.im, a.im + scale * b.re);
}

// exp(sign 2 pi i / radix), for a radix above 5.
SHARED ComplexLanes radix_root(int radix, float sign) {
    float re = radix == 6    ? 0.5F
               : radix == 8  ? 0.70710678119F
               : radix == 9  ? 0.76604444312F
               : radix == 10 ? 0.80901699437F
                             : 0.92387953251F;
    float im = radix == 6    ? 0.86602540378F
               : radix == 8  ? 0.70710678119F
               : radix == 9  ? 0.64278760969F
               : radix == 10 ? 0.58778525229F
                             : 0.38268343237F;
    return complex_of(lanes_all(re), lanes_all(sign * im));
}

SHARED void dft_five(ComplexLanes *v, int stride, float sign) {
    const float cos1 = 0.30901699437F, cos2 = -0.80901699437F, sin1 = 0.95105651630F;
    const float sin_ratio = 0.61803398875F;
    ComplexLanes sum1 = complex_plus(v[stride], 1, v[4 * stride]);
    ComplexLanes gap1 = complex_plus(v[stride], -1, v[4 * stride]);
    ComplexLanes sum2 = complex_plus(v[2 * stride], 1, v[3 * stride]);
    ComplexLanes gap2 = complex_plus(v[2 * stride], -1, v[3 * stride]);
    ComplexLanes even1 = complex_plus(complex_plus(v[0], cos1, sum1), cos2, sum2);
    ComplexLanes even2 = complex_plus(complex_plus(v[0], cos2, sum1), cos1, sum2);
    ComplexLanes odd1 = complex_plus(gap1, sin_ratio, gap2);
    ComplexLanes odd2 = complex_plus(gap2, -sin_ratio, gap1);
    v[0] = complex_plus(complex_plus(v[0], 1, sum1), 1, sum2);
    v[stride] = complex_plus_turned(even1, sign * sin1, odd1);
    v[4 * stride] = complex_plus_turned(even1, -sign * sin1, odd1);
    v[2 * stride] = complex_plus_turned(even2, -sign * sin1, odd2);
    v[3 * stride] = complex_plus_turned(even2, sign * sin1, odd2);
}

SHARED void dft_three(ComplexLanes *v, int stride, float sign) {
    ComplexLanes sum = complex_plus(v[stride], 1, v[2 * stride]);
    ComplexLanes gap = complex_plus(v[stride], -1, v[2 * stride]);
    ComplexLanes middle = complex_plus(v[0], -0.5F, sum);
    v[0] = complex_plus(v[0], 1, sum);
    v[stride] = complex_plus_turned(middle, sign * 0.86602540378F, gap);
    v[2 * stride] = complex_plus_turned(middle, sign * -0.86602540378F, gap);
}

// v[p] becomes the sum over q of v[q] exp(sign 2 pi i p q / size), for a size of 3 or 5.
SHARED void dft_odd(ComplexLanes *v, int stride, int size, float sign) {
    if (size == 3)
        dft_three(v, stride, sign);
    else
        dft_five(v, stride, sign);
}

SHARED void butterfly_odd(ComplexLanes *v, int stride, int size, ComplexLanes root, bool inverse) {
    if (inverse)
        dft_odd(v, stride, size, -1);
    ComplexLanes power = root;
    UNROLLED
    for (int q = 1; q < size; q++) {
        v[q * stride] = complex_times(v[q * stride], power);
        power = complex_times(power, root);
    }
    if (!inverse)
        dft_odd(v, stride, size, 1);
}

SHARED void butterfly_two(ComplexLanes *a, ComplexLanes *b, ComplexLanes root, bool inverse) {
    ComplexLanes first = *a;
    if (inverse) {
        *a = complex_plus(first, 1, *b);
        *b = complex_times(complex_plus(first, -1, *b), root);
    } else { // six fused multiply-adds
        *a = complex_add_product(first, root, *b);
        *b = complex_of(2 * first.re - a->re, 2 * first.im - a->im);
    }
}

SHARED void butterfly_four(ComplexLanes *v, int stride, ComplexLanes root, bool inverse) {
    ComplexLanes a = v[0], b = v[(inverse ? 2 : 1) * stride], c = v[(inverse ? 1 : 2) * stride];
    ComplexLanes d = v[3 * stride], square = complex_times(root, root);
    UNROLLED
    for (int level = 0; level < 2; level++) {
        if (level == inverse) {
            butterfly_two(&a, &c, square, inverse);
            butterfly_two(&b, &d, square, inverse);
        } else {
            butterfly_two(&a, &b, root, inverse);
            butterfly_two(&c, &d, complex_turned(root, inverse), inverse);
        }
    }
    v[0] = a;
    v[(inverse ? 1 : 2) * stride] = b;
    v[(inverse ? 2 : 1) * stride] = c;
    v[3 * stride] = d;
}

// For sizes up to 5: v[p] becomes the sum over q of v[q] root^q exp(2 pi i p q / size). The inverse
// is given the root's conjugate.
SHARED void butterfly_small(ComplexLanes *v, int stride, int size, ComplexLanes root,
                            bool inverse) {
    if (size == 2)
        butterfly_two(v, v + stride, root, inverse);
    else if (size == 4)
        butterfly_four(v, stride, root, inverse);
    else if (size > 1)
        butterfly_odd(v, stride, size, root, inverse);
}

SHARED void butterfly_columns(ComplexLanes *v, int radix, ComplexLanes root, bool inverse) {
    int inner = radix_inner(radix);
    ComplexLanes square = complex_times(root, root);
    ComplexLanes power = inner == 1   ? root
                         : inner == 2 ? square
                                      : complex_times(square, inner == 3 ? root : square);
    UNROLLED
    for (int column = 0; column < inner; column++)
        butterfly_small(v + column, inner, radix / inner, power, inverse);
}

// Splits v[radix], the coefficients of one group at one offset, into the group's parts, or back.
SHARED void butterfly(ComplexLanes *v, int radix, ComplexLanes root, bool inverse) {
    int inner = radix_inner(radix);
    if (inverse)
        root.im = -root.im;
    else
        butterfly_columns(v, radix, root, false);
    ComplexLanes roots[5] = {root}, step = radix_root(radix, inverse ? -1 : 1);
    UNROLLED
    for (int row = 0; row < radix / inner; row++) {
        if (row > 0)
            roots[row] = radix == 8 && row > 1 ? complex_turned(roots[row - 2], inverse)
                                               : complex_times(roots[row - 1], step);
        butterfly_small(v + row * inner, 1, inner, roots[row], inverse);
    }
    if (inverse)
        butterfly_columns(v, radix, root, true);
}
