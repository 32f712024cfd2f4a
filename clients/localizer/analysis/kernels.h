// The arguments and block shapes of the localizer's kernels.
#pragma once

#include "clients/localizer/analysis/cell.h"
#include "clients/localizer/analysis/sweep.h"
#include "gpu/signal.h"

constexpr int CELL_THREADS = 128;
constexpr int PEAK_COLUMNS = 120; // of the full map, in one block

// Stands in for an Observation's `start` and `slot`. A later kernel moves it on, so that one
// recorded graph serves every step.
typedef struct {
    int start, slot, advance;
} Cursor;

SHARED Cursor cursor_next(Cursor cursor, const Observation *o) {
    cursor.start = (cursor.start + cursor.advance) & (o->ring_size - 1);
    cursor.slot = (cursor.slot + 1) % o->parts;
    return cursor;
}

typedef struct {
    Cursor *cursor;
    Observation observation;
    GridTable table;
    Sweep sweep;
    const float *twiddles; // [block / 2][cos, sin] of -2 pi i / block
    int chunk, chunks;     // bins that one block of the sweep sums, and how many such shares
    float *shares;         // [chunk][SWEEP_ROWS][SWEEP_COLUMNS]
    float *host_cells;
    Peaks host_peaks;
    GpuSignal cells_ready, peaks_ready;
} ScanArguments;
