// Lanes: a vector of floats on the CPU and one float in CUDA, so that mathematics is written once.
//
// A file listed in `simd_sources` is compiled once per instruction set, each with its own LANES.
// It names what it exports with ISA_NAME; other files pick a variant with common/dsp/isa.h.
#pragma once

#include <math.h>
#include <stdint.h>

// Before a loop whose count is a constant, to keep its arrays in registers.
#if defined(__CUDA_ARCH__)
#define UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

#ifdef __CUDACC__

#define SHARED static __host__ __device__ __forceinline__
#define LANES 1
typedef float Lanes;
typedef int32_t IntLanes;
typedef uint32_t UintLanes;
typedef bool LaneMask;

SHARED Lanes lanes_all(float x) { return x; }
SHARED Lanes lanes_select(LaneMask mask, Lanes a, Lanes b) { return mask ? a : b; }
SHARED Lanes lanes_abs(Lanes x) { return fabsf(x); }
SHARED Lanes lanes_min(Lanes a, Lanes b) { return fminf(a, b); }
SHARED Lanes lanes_max(Lanes a, Lanes b) { return fmaxf(a, b); }
SHARED Lanes lanes_sqrt(Lanes x) { return sqrtf(x); }
SHARED Lanes lanes_from_int(IntLanes x) { return (float)x; }
SHARED IntLanes lanes_to_int(Lanes x) { return (int32_t)x; }

#else

#define SHARED static inline __attribute__((always_inline, unused))
#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif
typedef float Lanes __attribute__((vector_size(4 * LANES)));
typedef int32_t IntLanes __attribute__((vector_size(4 * LANES)));
typedef uint32_t UintLanes __attribute__((vector_size(4 * LANES)));
typedef IntLanes LaneMask; // what a comparison gives
typedef float LooseLanes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

SHARED Lanes lanes_all(float x) { return x - (Lanes){}; }
SHARED Lanes lanes_load(const float *from) { return *(const LooseLanes *)from; }
SHARED void lanes_store(float *to, Lanes x) { *(LooseLanes *)to = x; }
SHARED Lanes lanes_select(LaneMask mask, Lanes a, Lanes b) {
    return (Lanes)((mask & (IntLanes)a) | (~mask & (IntLanes)b));
}
SHARED Lanes lanes_abs(Lanes x) { return (Lanes)((IntLanes)x & INT32_MAX); }
SHARED Lanes lanes_min(Lanes a, Lanes b) { return lanes_select(a < b, a, b); }
SHARED Lanes lanes_max(Lanes a, Lanes b) { return lanes_select(a > b, a, b); }
SHARED Lanes lanes_sqrt(Lanes x) {
    for (int i = 0; i < LANES; i++)
        x[i] = sqrtf(x[i]);
    return x;
}
SHARED Lanes lanes_from_int(IntLanes x) { return __builtin_convertvector(x, Lanes); }
SHARED IntLanes lanes_to_int(Lanes x) { return __builtin_convertvector(x, IntLanes); }
SHARED float lanes_sum(Lanes x) {
    float sum = 0;
    for (int i = 0; i < LANES; i++)
        sum += x[i];
    return sum;
}

#define ISA_JOIN_(name, isa) name##_##isa
#define ISA_JOIN(name, isa) ISA_JOIN_(name, isa)
#define ISA_NAME(name) ISA_JOIN(name, ISA)

#endif

constexpr int MAX_LANES = 16; // pad arrays to a multiple of this

typedef struct {
    Lanes re, im;
} ComplexLanes;

// sum + a b
SHARED ComplexLanes complex_add_product(ComplexLanes sum, ComplexLanes a, ComplexLanes b) {
    sum.re = sum.re + a.re * b.re - a.im * b.im;
    sum.im = sum.im + a.re * b.im + a.im * b.re;
    return sum;
}
