// The operations on the CPU, per instruction set.
#include "clients/anc/algebra/loops.h"
#include "common/base/base.h"

constexpr int TERMS_ABREAST = 8;

typedef uint64_t PairLanes __attribute__((vector_size(sizeof(Lanes))));

// In explicit vectors: left to itself, GCC may read an absent row with masked loads from address 0,
// each of which costs an Intel core hundreds of cycles.
static void blend_tile(const Blend *given, int row, int tile) {
    const Blend blend = *given;
    float *out = blend.out.at + row * blend.out.stride;
    int t = tile * BLEND_TILE, end = MIN(t + BLEND_TILE, blend.count);
    for (; t + LANES <= end; t += LANES) {
        Lanes sum = {};
        if (blend.x.at)
            sum = blend.a * lanes_load(blend.x.at + row * blend.x.stride + t);
        if (blend.y.at)
            sum += blend.b * lanes_load(blend.y.at + row * blend.y.stride + t);
        lanes_store(out + t, blend.gain ? sum * lanes_load(blend.gain + t) : sum);
    }
    for (; t < end; t++)
        out[t] = blend_element(&blend, row, t);
}

static void dot_row(const Dot *dot, int row) {
    const float *x = dot->x.at + row * dot->x.stride, *y = dot->y.at + row * dot->y.stride;
    Lanes sums = {};
    int t = 0;
    for (; t + LANES <= dot->count; t += LANES) {
        Lanes gain = dot->gain ? lanes_load(dot->gain + t) : lanes_all(1);
        sums += lanes_load(x + t) * gain * lanes_load(y + t);
    }
    float sum = lanes_sum(sums);
    for (; t < dot->count; t++)
        sum += x[t] * (dot->gain ? dot->gain[t] : 1) * y[t];
    dot->sums[row] = sum;
}

SHARED Lanes pairs_swap(Lanes x) { return (Lanes)((PairLanes)x << 32 | (PairLanes)x >> 32); }

// Adds up to TERMS_ABREAST terms to the result, or starts it with them. The sums of (re re, im im)
// and (re im, im re) stay apart, so that pairs are taken apart only at the end.
SHARED void product_add(const Product *product, const float *a, const float *b, float *out,
                        int terms, int floats, bool start) {
    LaneMask real = (LaneMask)((PairLanes){} + UINT32_MAX);
    float sign = product->conjugate ? -1 : 1, scale = product->scale;
    size_t a_term = product->a.term, b_term = product->b.term;
    for (int at = 0; at < floats; at += LANES) {
        Lanes straight = {}, crossed = {};
        for (int term = 0; term < terms; term++) {
            const float *from = a + term * a_term + at;
            Lanes left = lanes_load(from), right = lanes_load(b + term * b_term + at);
            straight += left * right;
            crossed += left * pairs_swap(right);
        }
        Lanes sum = scale * lanes_select(real, straight - sign * pairs_swap(straight),
                                         pairs_swap(crossed) + sign * crossed);
        lanes_store(out + at, start ? sum : sum + lanes_load(out + at));
    }
}

static void product_tile(const Product *product, int row, int tile) {
    int first = 2 * tile * PRODUCT_TILE, floats = MIN(2 * PRODUCT_TILE, 2 * product->bins - first);
    for (int column = 0; column < product->columns; column++)
        for (int term = 0; term < product->terms; term += TERMS_ABREAST)
            product_add(product, factor_at(&product->a, row, column, term) + first,
                        factor_at(&product->b, row, column, term) + first,
                        factor_at(&product->out, row, column, 0) + first,
                        MIN(TERMS_ABREAST, product->terms - term), floats, term == 0);
}

static void sweep_row(const Sweep *given, int row) {
    const Sweep sweep = *given;
    for (int column = 0; column < sweep.size; column++) {
#pragma GCC ivdep
        for (size_t bin = 0; bin < (size_t)sweep.bins; bin++)
            sweep_element(&sweep, row, column, bin);
    }
}

const AlgebraLoops ISA_NAME(algebra_loops) = {blend_tile, dot_row, product_tile, sweep_row};
