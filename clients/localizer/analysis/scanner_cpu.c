// The scanner on the CPU: each stage is a parallel loop.
#include "clients/localizer/analysis/loops.h"
#include "clients/localizer/analysis/scanner.h"
#include "common/base/pool.h"

#include <stdlib.h>

// Below this many operations a stage ends before other threads could wake.
constexpr int PARALLEL_WORK = 1 << 21;

typedef struct {
    Scanner scanner;
    const AnalysisLoops *loops;
    Observation observation;
    const Plan *plan;
    Sweep sweep;
    Fft *fft;
    Pool *pool;
    float *scratch; // [thread][scratch_size]
    int scratch_size;
    float *map; // [SWEEP_ROWS][SWEEP_COLUMNS]
    Peaks peaks;
    Arena arena;
} CpuScanner;

static void transform_task(void *context, int block, int thread) {
    CpuScanner *s = context;
    for (int channel = 0; channel < s->observation.channels; channel++)
        s->loops->transform(&s->observation, s->fft, block, channel,
                            s->scratch + thread * s->scratch_size);
}

static void cell_search(const CpuScanner *s, float *cells, int bin) {
    const Observation *o = &s->observation;
    const Plan *plan = s->plan;
    s->loops->search(o, plan->patches ? &plan->centres : &plan->table, nullptr, cells, bin);
    if (!plan->patches)
        return;
    float *vote = &cells[CELL_VOTE * o->stride + bin];
    const Patch *patch = &plan->patches[(int)*vote];
    s->loops->search(o, &patch->table, nullptr, cells, bin);
    *vote = (float)patch->points[(int)*vote];
}

static void observe_task(void *context, int group, int) {
    CpuScanner *s = context;
    const Observation *o = &s->observation;
    int from = group * MAX_LANES;
    s->loops->observe(o, from);
    for (int bin = MAX(from, o->first); bin <= MIN(from + MAX_LANES - 1, o->last); bin++)
        for (int set = 0; set < SET_COUNT; set++)
            if (cell_is_worth_a_search(o, set, bin))
                cell_search(s, cells_of(o, set), bin);
            else
                cells_of(o, set)[CELL_DIP * o->stride + bin] = 1;
}

static void rings_task(void *context, int group, int thread) {
    CpuScanner *s = context;
    const Observation *o = &s->observation;
    int from = group * MAX_LANES;
    s->loops->gather(o, &s->sweep, from);
    for (int bin = MAX(from, o->first); bin <= MIN(from + MAX_LANES - 1, o->last); bin++)
        s->loops->rings(o, &s->sweep, bin, s->scratch + thread * s->scratch_size);
}

static void row_task(void *context, int row, int) {
    CpuScanner *s = context;
    s->loops->row(&s->sweep, row, s->map + row * SWEEP_COLUMNS);
}

static void peaks_task(void *context, int map_row, int) {
    CpuScanner *s = context;
    float tops[SWEEP_COLUMNS];
    int points[SWEEP_COLUMNS], row = map_row * PEAK_SPAN;
    for (int column = 0; column < SWEEP_COLUMNS; column++)
        tops[column] =
            sweep_column_peak(&s->sweep, row, column, s->map + row * SWEEP_COLUMNS + column,
                              SWEEP_COLUMNS, &points[column]);
    for (int i = 0; i < MAP_COLUMNS; i++)
        sweep_peak(tops + i * PEAK_SPAN, points + i * PEAK_SPAN, s->peaks,
                   map_row * MAP_COLUMNS + i);
}

static void stage_run(CpuScanner *s, PoolTask *task, int count, bool parallel) {
    if (parallel)
        pool_run(s->pool, task, s, count, NO_DEADLINE);
    else
        for (int i = 0; i < count; i++)
            task(s, i, 0);
}

static bool cpu_scan(Scanner *scanner, int start, int slot) {
    CpuScanner *s = (CpuScanner *)scanner;
    Observation *o = &s->observation;
    o->start = start, o->slot = slot;
    bool parallel =
        s->map || (size_t)s->plan->table.bin_stride * o->channels * o->used > PARALLEL_WORK;
    stage_run(s, transform_task, o->blocks, parallel);
    stage_run(s, s->map ? rings_task : observe_task, o->used / MAX_LANES, parallel);
    return true;
}

static bool cpu_sweep(Scanner *scanner) {
    stage_run((CpuScanner *)scanner, row_task, SWEEP_ROWS, true);
    stage_run((CpuScanner *)scanner, peaks_task, MAP_ROWS, true);
    return true;
}

static void cpu_destroy(Scanner *scanner) {
    CpuScanner *s = (CpuScanner *)scanner;
    fft_destroy(s->fft);
    arena_free(&s->arena);
    free(s);
}

Scanner *scanner_on_cpu(const Plan *plan, Tape tape, Pool *pool, int threads, Error *error) {
    CpuScanner *s = memory_new(sizeof *s);
    *s = (CpuScanner){.loops = ISA_PICK(analysis_loops),
                      .observation = plan->observation,
                      .plan = plan,
                      .sweep = plan->sweep,
                      .fft = fft_create(plan->observation.block),
                      .pool = pool};
    Observation *o = &s->observation;
    Arena *arena = &s->arena;
    o->ring = tape.samples, o->ring_size = tape.size;
    o->spectra = ARENA_NEW(arena, float, observation_spectra(o));
    o->recent = ARENA_NEW(arena, float, 2 * o->stride);
    o->history = ARENA_NEW(arena, float, o->parts *observation_matrix(o));
    o->cells = ARENA_NEW(arena, float, SET_COUNT *observation_set(o));
    s->scratch_size = MAX(2 * o->block + MAX_LANES, s->sweep.samples);
    s->scratch = ARENA_NEW(arena, float, threads * s->scratch_size);
    if (plan->method == METHOD_MVDR) {
        s->sweep.weights = ARENA_NEW(arena, float, s->sweep.bins);
        s->map = ARENA_NEW(arena, float, SWEEP_ROWS *SWEEP_COLUMNS);
        s->peaks = (Peaks){ARENA_NEW(arena, float, MAP_CELLS), ARENA_NEW(arena, int, MAP_CELLS)};
    }
    s->scanner = (Scanner){cpu_scan, cpu_sweep, cpu_destroy, o->cells, s->peaks};
    if (arena_check(arena, error))
        return &s->scanner;
    cpu_destroy(&s->scanner);
    return nullptr;
}
