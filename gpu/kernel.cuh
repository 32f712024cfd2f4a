// What every kernel file includes.
#pragma once

#include "common/dsp/lanes.h"
#include "gpu/signal.h"

#define DEVICE static __device__ __forceinline__

#ifndef KERNEL // the tests' emulator has its own
#define KERNEL extern "C" __global__ void
// The launch's dynamic shared memory, aligned to 16 bytes.
extern __shared__ float4 dynamic_shared[];
#define DYNAMIC_SHARED(Type) ((Type *)dynamic_shared)

// A clock that wraps round, and may move in steps of a microsecond.
DEVICE uint32_t device_nanoseconds() {
    uint32_t now;
    asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(now));
    return now;
}
#endif

constexpr int WARP = 32;

// Every lane of the warp calls this and gets the sum.
DEVICE float warp_sum(float x) {
    for (int distance = WARP / 2; distance; distance /= 2)
        x += __shfl_xor_sync(~0U, x, distance);
    return x;
}

// For an `eager` launch: waits for the kernel before this one, and lets the next one start.
DEVICE void predecessor_wait() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// Every thread of the grid calls this. It is true in the one block that arrives last, which then
// sees what all the others wrote. `arrived` is a device word that is 0 before and after.
DEVICE bool block_arrives_last(uint32_t *arrived) {
    uint32_t blocks = gridDim.x * gridDim.y * gridDim.z;
    __syncthreads();
    if (blocks == 1)
        return true;
    bool last = false;
    if (threadIdx.x == 0 && threadIdx.y == 0) {
        __threadfence(); // covers the writes of all threads that passed the barrier
        last = atomicInc(arrived, blocks - 1) == blocks - 1;
        if (last)
            __threadfence();
    }
    return __syncthreads_or(last);
}

// Every thread of one block calls this, after its last write to pinned memory.
DEVICE void signal_raise_from_block(GpuSignal signal) {
    __syncthreads();
    if (threadIdx.x == 0 && threadIdx.y == 0) {
        uint32_t count = ++signal.state[0];
        __threadfence_system();
        *(volatile uint32_t *)signal.seen = count;
    }
}

// Every thread of the grid calls this, likewise.
DEVICE void signal_raise(GpuSignal signal) {
    if (block_arrives_last(signal.state + 1))
        signal_raise_from_block(signal);
}
