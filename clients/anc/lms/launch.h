// What the signal path's kernels are launched with.
#pragma once

#include "clients/anc/lms/plan.h"

constexpr int GPU_TILE = 128;  // bins: one Pack for each lane of a warp
constexpr int PASS_ROWS = 4;   // results per thread in a pass over the paths
constexpr int PASS_WARPS = 8;  // which share each sum
constexpr int TEAM_MOST = 640; // threads

typedef struct {
    Stage stage;
    Plan plan;
    float *scratch; // [task][work area], or nullptr where the work area fits shared memory
    // [J] and [J + 1], in host memory: each task writes the block's serial when it has done. That
    // is quicker than electing one of them to raise a signal.
    uint32_t *played, *updated;
    const uint32_t *wanted; // behind a gate: see gpu_standby_gate; else nullptr
} Launch;
