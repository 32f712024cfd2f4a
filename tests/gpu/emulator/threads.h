// Runs a kernel on the CPU: one block at a time, its threads as fibers. Kernels call in from C++.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(hidden)

typedef struct {
    unsigned x, y, z;
} Index3;

// What the module exports under a kernel's name.
typedef struct {
    const char *name;
    void (*run)(const void *arguments);
    size_t argument_size;
    int most_threads; // from __launch_bounds__
} EmulatedKernel;

extern Index3 threadIdx, blockIdx, blockDim, gridDim;
extern void *block_shared;

// Not reentrant: the caller holds the device's lock.
void grid_run(const EmulatedKernel *, Index3 grid, Index3 block, size_t shared,
              const void *arguments);

typedef struct {
    int arrived, agreed;
} Tally;
Tally block_barrier(bool vote);

// What the lanes of a warp brought to one meeting.
typedef struct {
    uint64_t values[32];
    uint32_t lanes[32]; // for each lane, those that it met
} Meeting;
const Meeting *warp_meet(uint32_t mask, uint64_t value);
uint32_t warp_alive();

// For a mistake that a real GPU would answer with a hang, a crash or a wrong result.
[[noreturn, gnu::format(printf, 1, 2)]] void emulator_abort(const char *format, ...);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
