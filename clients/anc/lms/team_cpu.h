// What the stages are written over, on the CPU: the team is one thread, and a Pack is one vector.
#pragma once

#include "clients/anc/lms/butterfly.h"
#include "clients/anc/lms/transform.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define STAGE static __attribute__((noinline, unused)) // inlined, they take minutes to compile
#else
#define STAGE SHARED
#endif
#define PACK LANES
#define EACH_PACK(at, count) for (int at = 0; at < (count); at += PACK)
#define EACH_SAMPLE(at, count) _Pragma("GCC ivdep") for (int at = 0; at < (count); at++)
#define EACH_LANES EACH_PACK

typedef Lanes Pack;
typedef ComplexLanes Bins;

STAGE Pack pack_all(float x) { return lanes_all(x); }
STAGE Pack pack_load(const float *from) { return lanes_load(from); }
STAGE Pack pack_load_loose(const float *from) { return lanes_load(from); }
STAGE void pack_store(float *to, Pack x) { lanes_store(to, x); }
STAGE Pack pack_min(Pack a, Pack b) { return lanes_min(a, b); }
STAGE Pack pack_max(Pack a, Pack b) { return lanes_max(a, b); }
STAGE float pack_lane(Pack x, int lane) { return x[lane]; }

// 0, 1, 2, ...
STAGE Pack pack_count() {
    Pack count;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        count[lane] = lane;
    return count;
}

// The words at `from`, shifted left.
STAGE Pack pack_from_words(const int32_t *from, int shift) {
    return lanes_from_int((IntLanes)(*(const UintLanes *)from << shift));
}

STAGE int slot(int at) { return at; }
STAGE bool team_leads() { return true; }
STAGE void team_sync() {}
STAGE float team_sum(float x) { return x; }
STAGE int32_t team_max(int32_t x) { return x; }

STAGE void transform_pass(const Transform *plan, float *work, int radix, int groups, bool inverse) {
    int bins = plan->bins, stride = bins / groups / radix;
    for (int group = 0; group < groups; group++) {
        const float *twiddle = plan->twiddles + groups + group;
        ComplexLanes root = {lanes_all(twiddle[0]), lanes_all(twiddle[plan->roots])};
        float *re = work + group * radix * stride, *im = re + bins;
        for (int at = 0; at < stride; at += LANES) {
            ComplexLanes v[MAX_RADIX];
            UNROLLED
            for (int q = 0; q < radix; q++)
                v[q] =
                    complex_of(lanes_load(re + at + q * stride), lanes_load(im + at + q * stride));
            butterfly(v, radix, root, inverse);
            UNROLLED
            for (int q = 0; q < radix; q++) {
                lanes_store(re + at + q * stride, v[q].re);
                lanes_store(im + at + q * stride, v[q].im);
            }
        }
    }
}

// Transposes LANES vectors, one bit of the index at a time.
STAGE void lanes_transpose(Lanes *rows) {
    IntLanes lane = lanes_to_int(pack_count());
    UNROLLED
    for (int bit = 1; bit < LANES; bit *= 2) {
        IntLanes low = lane + (((lane & bit) != 0) & (LANES - bit)), high = low + bit;
        UNROLLED
        for (int row = 0; row < LANES; row++) {
            if (row & bit)
                continue;
            Lanes first = rows[row], second = rows[row + bit];
#ifdef __clang__
            for (int i = 0; i < LANES; i++) {
                rows[row][i] = low[i] < LANES ? first[low[i]] : second[low[i] - LANES];
                rows[row + bit][i] = high[i] < LANES ? first[high[i]] : second[high[i] - LANES];
            }
#else
            rows[row] = __builtin_shuffle(first, second, low);
            rows[row + bit] = __builtin_shuffle(first, second, high);
#endif
        }
    }
}

// The last pass, of radix LANES. Each lane takes one group, and the results stay that way.
STAGE void transform_last_pass(const Transform *plan, float *work, bool inverse) {
    int bins = plan->bins, groups = bins / LANES;
    for (int group = 0; group < groups; group += LANES) {
        const float *twiddle = plan->twiddles + groups + group;
        float *at = work + group * LANES;
        Lanes re[LANES], im[LANES];
        ComplexLanes v[LANES];
        UNROLLED
        for (int q = 0; q < LANES; q++) {
            re[q] = lanes_load(at + q * LANES);
            im[q] = lanes_load(at + bins + q * LANES);
        }
        if (!inverse) {
            lanes_transpose(re);
            lanes_transpose(im);
        }
        UNROLLED
        for (int q = 0; q < LANES; q++)
            v[q] = complex_of(re[q], im[q]);
        butterfly(v, LANES, complex_of(lanes_load(twiddle), lanes_load(twiddle + plan->roots)),
                  inverse);
        UNROLLED
        for (int q = 0; q < LANES; q++) {
            re[q] = v[q].re;
            im[q] = v[q].im;
        }
        if (inverse) {
            lanes_transpose(re);
            lanes_transpose(im);
        }
        UNROLLED
        for (int q = 0; q < LANES; q++) {
            lanes_store(at + q * LANES, re[q]);
            lanes_store(at + bins + q * LANES, im[q]);
        }
    }
}

static __attribute__((noinline)) void transform_forward(Transform plan, float *work) {
    int groups = 1;
#define FORWARD_PASS(radix) transform_pass(&plan, work, radix, groups, false), groups *= radix
    for (int pass = 0; pass < plan.passes; pass++)
        RADIX_SWITCH(plan, pass, FORWARD_PASS)
    transform_last_pass(&plan, work, false);
}

static __attribute__((noinline)) void transform_inverse(Transform plan, float *work) {
    int groups = plan.bins / LANES;
    transform_last_pass(&plan, work, true);
#define INVERSE_PASS(radix) groups /= radix, transform_pass(&plan, work, radix, groups, true)
    for (int pass = plan.passes - 1; pass >= 0; pass--)
        // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): it lets 4 * pass overflow
        RADIX_SWITCH(plan, pass, INVERSE_PASS)
}
