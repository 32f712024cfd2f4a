// The CUDA language for a plain C++ compiler; comes before each kernel file.
#pragma once

#include "tests/gpu/emulator/threads.h"

#include <assert.h>
#include <chrono>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <type_traits>

#define __CUDACC__ 1
#define __host__
#define __device__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __shared__ static
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...)
#define __builtin_assume(condition) assert(condition)
#define KERNEL static void
#define DYNAMIC_SHARED(Type) ((Type *)block_shared)

template <class Arguments> Arguments argument_of(void (*)(Arguments));

#define EXPORT_KERNEL(name, threads)                                                               \
    extern const EmulatedKernel name##_export __asm__(#name)                                       \
        __attribute__((visibility("default")));                                                    \
    const EmulatedKernel name##_export = {                                                         \
        #name, [](const void *at) { name(*(const decltype(argument_of(name)) *)at); },             \
        sizeof(argument_of(name)), threads};

#define VECTORS(name, T)                                                                           \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                             \
    struct name##3 { T x, y, z; };                                                                 \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };                  \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }                                     \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                             \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
VECTORS(char, signed char)
VECTORS(uchar, unsigned char)
VECTORS(short, short)
VECTORS(ushort, unsigned short)
VECTORS(int, int)
VECTORS(uint, unsigned)
VECTORS(longlong, long long)
VECTORS(ulonglong, unsigned long long)
VECTORS(float, float)
VECTORS(double, double)
#undef VECTORS

template <class To, class From> To bits_as(From from) {
    To to{};
    memcpy((void *)&to, &from, sizeof from < sizeof to ? sizeof from : sizeof to);
    return to;
}

// Barriers and fences.

constexpr int warpSize = 32;
inline void __syncthreads() { block_barrier(false); }
inline int __syncthreads_count(int vote) { return block_barrier(vote).agreed; }
inline int __syncthreads_or(int vote) { return block_barrier(vote).agreed > 0; }
inline int __syncthreads_and(int vote) { return !__syncthreads_or(!vote); }
inline void __syncwarp(unsigned mask = ~0U) { warp_meet(mask, 0); }
inline void __threadfence_block() {}
inline void __threadfence() {}
inline void __threadfence_system() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __nanosleep(unsigned) {}
inline uint32_t device_nanoseconds() {
    return (uint32_t)(std::chrono::steady_clock::now().time_since_epoch() /
                      std::chrono::nanoseconds(1));
}
inline void __trap() { emulator_abort("__trap"); }

// Shuffles and votes.

inline int lane_index() { return (int)(threadIdx.y * blockDim.x + threadIdx.x) % warpSize; }

// A lane that did not take part gives all ones, which as a float is NaN.
template <class T> T lane_read(unsigned mask, T value, int from) {
    static_assert(std::is_arithmetic<T>::value || sizeof(T) <= 4, "CUDA cannot shuffle this type");
    const Meeting *met = warp_meet(mask, bits_as<uint64_t>(value));
    return bits_as<T>(met->lanes[lane_index()] >> from & 1 ? met->values[from] : ~UINT64_C(0));
}
template <class T> T __shfl_sync(unsigned mask, T value, int from, int width = warpSize) {
    return lane_read(mask, value, (lane_index() & -width) + (from & (width - 1)));
}
template <class T> T __shfl_up_sync(unsigned mask, T value, int by, int width = warpSize) {
    return lane_read(mask, value, lane_index() - (lane_index() % width >= by ? by : 0));
}
template <class T> T __shfl_down_sync(unsigned mask, T value, int by, int width = warpSize) {
    return lane_read(mask, value, lane_index() + (lane_index() % width + by < width ? by : 0));
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize) {
    int lane = lane_index(), other = lane ^ flip;
    return lane_read(mask, value, other > (lane | (width - 1)) ? lane : other);
}

// Calls visit(lane, value) for each lane that took part.
template <class T, class Visit> void lanes_visit(unsigned mask, T value, Visit visit) {
    const Meeting *met = warp_meet(mask, bits_as<uint64_t>(value));
    for (int lane = 0; lane < warpSize; lane++)
        if (met->lanes[lane_index()] >> lane & 1)
            visit(lane, bits_as<T>(met->values[lane]));
}
inline unsigned __ballot_sync(unsigned mask, int vote) {
    unsigned votes = 0;
    lanes_visit(mask, vote != 0, [&](int lane, bool yes) { votes |= (unsigned)yes << lane; });
    return votes;
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return !__any_sync(mask, !vote); }
inline unsigned __activemask() { return warp_alive(); }

// Atomics are plain, since one thread runs at a time.

#define ATOMIC(name, result)                                                                       \
    template <class T> T name(T *at, std::common_type_t<T> value) {                                \
        T old = *at;                                                                               \
        *at = result;                                                                              \
        return old;                                                                                \
    }
ATOMIC(atomicAdd, old + value)
ATOMIC(atomicSub, old - value)
ATOMIC(atomicExch, value)
ATOMIC(atomicMin, value < old ? value : old)
ATOMIC(atomicMax, value > old ? value : old)
ATOMIC(atomicAnd, (old & value))
ATOMIC(atomicOr, old | value)
ATOMIC(atomicXor, old ^ value)
ATOMIC(atomicInc, old >= value ? 0 : old + 1)
ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
#undef ATOMIC
template <class T> T atomicCAS(T *at, std::common_type_t<T> expected, std::common_type_t<T> value) {
    return atomicExch(at, *at == expected ? value : *at);
}

#include "tests/gpu/emulator/intrinsics.hpp"
