// CUDA's loads, stores, conversions and mathematics, for cuda.hpp.
#pragma once

template <class T> T __ldg(const T *at) { return *at; }
template <class T> void __stcg(T *at, std::common_type_t<T> value) { *at = value; }
#define __ldca __ldg
#define __ldcg __ldg
#define __ldcs __ldg
#define __ldcv __ldg
#define __ldlu __ldg
#define __stcs __stcg
#define __stwb __stcg
#define __stwt __stcg

template <class A, class B, class T = std::common_type_t<A, B>> T min(A a, B b) {
    return (T)b < (T)a || a != a ? b : a;
}
template <class A, class B, class T = std::common_type_t<A, B>> T max(A a, B b) {
    return (T)b > (T)a || a != a ? b : a;
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline unsigned __brev(unsigned x) {
    unsigned reversed = 0;
    for (int bit = 0; bit < 32; bit++)
        reversed |= (x >> bit & 1) << (31 - bit);
    return reversed;
}
inline int __mulhi(int a, int b) { return (int)((int64_t)a * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned)((uint64_t)a * b >> 32); }
inline uint64_t __umul64hi(uint64_t a, uint64_t b) { return (uint64_t)((__uint128_t)a * b >> 64); }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
    return (unsigned)(((uint64_t)high << 32 | low) >> by % 32);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
    return (unsigned)(((uint64_t)high << 32 | low) << by % 32 >> 32);
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned picks) {
    unsigned bytes = 0;
    for (int i = 0; i < 4; i++)
        bytes |= (unsigned)(((uint64_t)high << 32 | low) >> 8 * (picks >> 4 * i & 7) & 255)
                 << 8 * i;
    return bytes;
}

inline int __float_as_int(float x) { return bits_as<int>(x); }
inline unsigned __float_as_uint(float x) { return bits_as<unsigned>(x); }
inline float __int_as_float(int x) { return bits_as<float>(x); }
inline float __uint_as_float(unsigned x) { return bits_as<float>(x); }
inline long long __double_as_longlong(double x) { return bits_as<long long>(x); }
inline double __longlong_as_double(long long x) { return bits_as<double>(x); }

// Conversions to integers saturate.
inline int __float2int_rz(float x) { return x == x ? (int)fmin(fmax(x, INT32_MIN), INT32_MAX) : 0; }
inline int __float2int_rn(float x) { return __float2int_rz(rintf(x)); }
inline int __float2int_rd(float x) { return __float2int_rz(floorf(x)); }
inline int __float2int_ru(float x) { return __float2int_rz(ceilf(x)); }
inline unsigned __float2uint_rz(float x) { return (unsigned)fmin(fmax(x, 0), UINT32_MAX); }
inline unsigned __float2uint_rn(float x) { return __float2uint_rz(rintf(x)); }
inline long long __float2ll_rn(float x) { return llrintf(x); }
inline long long __double2ll_rn(double x) { return llrint(x); }
inline float __int2float_rn(int x) { return (float)x; }
inline float __uint2float_rn(unsigned x) { return (float)x; }
inline float __ll2float_rn(long long x) { return (float)x; }
inline float __ull2float_rn(unsigned long long x) { return (float)x; }
inline float __double2float_rn(double x) { return (float)x; }

// These must not fuse with their neighbours.
inline float rounded_alone(float x) {
    volatile float stored = x;
    return stored;
}
inline float __fadd_rn(float a, float b) { return rounded_alone(a + b); }
inline float __fsub_rn(float a, float b) { return rounded_alone(a - b); }
inline float __fmul_rn(float a, float b) { return rounded_alone(a * b); }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline float __frsqrt_rn(float x) { return 1 / sqrtf(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

// The fast forms are exact here; their errors show only on a real GPU.
#define __sinf sinf
#define __cosf cosf
#define __sincosf sincosf
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf

#define sinpi(x) sin(M_PI *(double)(x))
#define cospi(x) cos(M_PI *(double)(x))
#define sinpif(x) ((float)sinpi(x))
#define cospif(x) ((float)cospi(x))
template <class T> void sincospi(double x, T *sine, T *cosine) {
    *sine = (T)sinpi(x);
    *cosine = (T)cospi(x);
}
#define sincospif sincospi
