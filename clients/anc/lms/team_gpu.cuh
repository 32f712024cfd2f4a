// What the stages are written over, in CUDA: the team is a thread block, and a Pack is four floats.
#pragma once

#include "clients/anc/lms/butterfly.h"
#include "clients/anc/lms/transform.h"
#include "gpu/kernel.cuh"

#define STAGE DEVICE
constexpr int PACK = 4;
// These loops go round once or twice, so unrolling would only add a division.
#define EACH_PACK(at, count)                                                                       \
    _Pragma("unroll 1") for (int at = PACK * threadIdx.x; at < (count); at += PACK * blockDim.x)
#define EACH_SAMPLE(at, count)                                                                     \
    _Pragma("unroll 1") for (int at = threadIdx.x; at < (count); at += blockDim.x)
#define EACH_LANES EACH_SAMPLE

typedef float4 Pack;
typedef struct {
    Pack re, im;
} Bins;

STAGE Pack pack_all(float x) { return make_float4(x, x, x, x); }

#define PACK_OPERATOR(op)                                                                          \
    STAGE Pack operator op(Pack a, Pack b) {                                                       \
        return make_float4(a.x op b.x, a.y op b.y, a.z op b.z, a.w op b.w);                        \
    }                                                                                              \
    STAGE Pack operator op(float a, Pack b) { return pack_all(a) op b; }                           \
    STAGE Pack operator op(Pack a, float b) { return a op pack_all(b); }
PACK_OPERATOR(+)
PACK_OPERATOR(-)
PACK_OPERATOR(*)
PACK_OPERATOR(/)

STAGE Pack pack_load(const float *from) { return *(const Pack *)from; }
STAGE Pack pack_load_loose(const float *at) {
    return (size_t)at % sizeof(Pack) ? make_float4(at[0], at[1], at[2], at[3]) : pack_load(at);
}
STAGE void pack_store(float *to, Pack x) { *(Pack *)to = x; }

// Into shared memory, without waiting where the GPU can; a transform waits for them first.
STAGE void pack_copy_begin(float *to, const float *from) {
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((uint32_t)__cvta_generic_to_shared(to)),
        "l"(from));
#else
    pack_store(to, pack_load(from));
#endif
}

STAGE void pack_copies_wait() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

STAGE Pack pack_min(Pack a, Pack b) {
    return make_float4(fminf(a.x, b.x), fminf(a.y, b.y), fminf(a.z, b.z), fminf(a.w, b.w));
}
STAGE Pack pack_max(Pack a, Pack b) {
    return make_float4(fmaxf(a.x, b.x), fmaxf(a.y, b.y), fmaxf(a.z, b.z), fmaxf(a.w, b.w));
}
STAGE float pack_lane(Pack x, int lane) {
    return lane == 0 ? x.x : lane == 1 ? x.y : lane == 2 ? x.z : x.w;
}
STAGE Pack pack_count() { return make_float4(0, 1, 2, 3); }

STAGE Pack pack_from_words(const int32_t *from, int shift) {
    uint4 words = __ldg((const uint4 *)from);
    return make_float4((int32_t)(words.x << shift), (int32_t)(words.y << shift),
                       (int32_t)(words.z << shift), (int32_t)(words.w << shift));
}

// Where a sample lies in the work area: with these gaps, no pass meets a bank conflict.
STAGE int slot(int at) { return at + (at >> 5) * PACK; }

STAGE bool team_leads() { return threadIdx.x == 0; }
STAGE void team_sync() { __syncthreads(); }

// Gives each lane the value of the warp with its number.
template <typename Value> STAGE Value team_gather(Value of_warp) {
    __shared__ Value values[WARP];
    __syncthreads();
    if (threadIdx.x % WARP == 0)
        values[threadIdx.x / WARP] = of_warp;
    __syncthreads();
    return threadIdx.x % WARP < blockDim.x / WARP ? values[threadIdx.x % WARP] : 0;
}

STAGE int32_t warp_max(int32_t x) {
    for (int distance = WARP / 2; distance; distance /= 2) {
        int32_t other = __shfl_xor_sync(~0U, x, distance);
        x = other > x ? other : x;
    }
    return x;
}

STAGE float team_sum(float x) { return warp_sum(team_gather(warp_sum(x))); }
STAGE int32_t team_max(int32_t x) { return warp_max(team_gather(warp_max(x))); }

// The stride is 8 in the last pass but one, which has radix 8, and a multiple of 64 before that.
template <bool inverse, bool short_stride = false>
STAGE void transform_pass(const Transform &plan, float *work, int radix, int groups, int stride) {
    float per_stride = __fdividef(1, stride);
    EACH_SAMPLE(index, groups * stride) {
        int group = short_stride ? index >> 3 : (int)((index + 0.5F) * per_stride);
        float *re = work + slot(index + group * (radix - 1) * stride), *im = re + slot(plan.bins);
        const float *twiddle = plan.twiddles + groups + group;
        ComplexLanes v[MAX_RADIX];
        UNROLLED
        for (int q = 0; q < radix; q++) {
            int at = short_stride ? slot(q * stride) : q * slot(stride);
            v[q] = complex_of(re[at], im[at]);
        }
        butterfly(v, radix, complex_of(twiddle[0], twiddle[plan.roots]), inverse);
        UNROLLED
        for (int q = 0; q < radix; q++) {
            int at = short_stride ? slot(q * stride) : q * slot(stride);
            re[at] = v[q].re;
            im[at] = v[q].im;
        }
    }
    __syncthreads();
}

// The last pass, of radix 8, moves two Packs at a time.
STAGE void transform_last_pass(const Transform &plan, float *work, bool inverse) {
    int groups = plan.bins / 8;
    EACH_SAMPLE(group, groups) {
        const float *twiddle = plan.twiddles + groups + group;
        ComplexLanes v[8];
        UNROLLED
        for (int q = 0; q < 8; q += PACK) {
            const float *at = work + slot(8 * group) + q;
            Pack re = pack_load(at), im = pack_load(at + slot(plan.bins));
            UNROLLED
            for (int lane = 0; lane < PACK; lane++)
                v[q + lane] = complex_of(pack_lane(re, lane), pack_lane(im, lane));
        }
        butterfly(v, 8, complex_of(twiddle[0], twiddle[plan.roots]), inverse);
        UNROLLED
        for (int q = 0; q < 8; q += PACK) {
            float *at = work + slot(8 * group) + q;
            pack_store(at, make_float4(v[q].re, v[q + 1].re, v[q + 2].re, v[q + 3].re));
            pack_store(at + slot(plan.bins),
                       make_float4(v[q].im, v[q + 1].im, v[q + 2].im, v[q + 3].im));
        }
    }
    __syncthreads();
}

template <bool inverse> STAGE void transform_passes(const Transform &plan, float *work) {
    pack_copies_wait();
    __syncthreads();
    if (inverse) {
        transform_last_pass(plan, work, true);
        int groups = plan.bins / 64, stride = 64;
        transform_pass<true, true>(plan, work, 8, groups, 8);
#define INVERSE_PASS(radix)                                                                        \
    groups /= radix, transform_pass<true>(plan, work, radix, groups, stride), stride *= radix
        for (int pass = plan.passes - 2; pass >= 0; pass--)
            RADIX_SWITCH(plan, pass, INVERSE_PASS)
    } else {
        int groups = 1, stride = plan.bins;
#define FORWARD_PASS(radix)                                                                        \
    stride /= radix, transform_pass<false>(plan, work, radix, groups, stride), groups *= radix
        for (int pass = 0; pass < plan.passes - 1; pass++)
            RADIX_SWITCH(plan, pass, FORWARD_PASS)
        transform_pass<false, true>(plan, work, 8, groups, 8);
        transform_last_pass(plan, work, false);
    }
}

// Work area and roots lie together: in shared memory where they fit, which this tells the compiler.
template <bool inverse>
static __device__ __noinline__ void transform_run(Transform plan, float *work) {
#ifdef __CUDA_ARCH__
    if (__isShared(work)) {
        __builtin_assume(__isShared(plan.twiddles));
        __builtin_assume(__isShared(work));
        transform_passes<inverse>(plan, work);
        return;
    }
#endif
    transform_passes<inverse>(plan, work);
}

// Both wait for the team, before and after.
STAGE void transform_forward(Transform plan, float *work) { transform_run<false>(plan, work); }
STAGE void transform_inverse(Transform plan, float *work) { transform_run<true>(plan, work); }
