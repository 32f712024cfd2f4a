// The CPU back end: spreads each operation's rows over a pool of threads.
#include "clients/anc/algebra/algebra.h"
#include "clients/anc/algebra/loops.h"
#include "common/base/arena.h"
#include "common/base/pool.h"
#include "common/dsp/fft.h"

#include <stdlib.h>

// Multiplications below which waking other threads costs more than it saves.
constexpr int SMALL_WORK = 24000;
constexpr int FFT_WORK_PER_SAMPLE = 4;

typedef struct {
    Algebra algebra;
    Arena arena;
    const AlgebraLoops *loops;
    Fft **ffts;
    int fft_count;
} Cpu;

typedef struct {
    const AlgebraLoops *loops;
    const void *operation;
} Job;

static void cpu_run(Algebra *algebra, PoolTask *task, const void *operation, int tasks,
                    size_t work_per_task) {
    Cpu *cpu = (Cpu *)algebra;
    Job job = {cpu->loops, operation};
    if (cpu->arena.refused)
        return;
    if (tasks * work_per_task >= SMALL_WORK)
        pool_run(algebra->pool, task, &job, tasks, NO_DEADLINE);
    else
        for (int i = 0; i < tasks; i++)
            task(&job, i, 0);
}

static float *cpu_allocate(Algebra *algebra, size_t floats, bool) {
    return ARENA_NEW(&((Cpu *)algebra)->arena, float, floats);
}

static void cpu_plan(Algebra *algebra, Signals *signals) {
    Cpu *cpu = (Cpu *)algebra;
    cpu->ffts = memory_resize(cpu->ffts, (cpu->fft_count + 1) * sizeof *cpu->ffts);
    signals->forward = signals->inverse = cpu->ffts[cpu->fft_count++] = fft_create(signals->size);
}

static void forward_task(void *context, int row, int) {
    const Signals *signals = ((Job *)context)->operation;
    fft_forward(signals->forward, rows_at(signals->time, row),
                (Complex *)rows_at(signals->spectra, row));
}

static void inverse_task(void *context, int row, int) {
    const Signals *signals = ((Job *)context)->operation;
    fft_inverse(signals->inverse, (Complex *)rows_at(signals->spectra, row),
                rows_at(signals->time, row));
}

static void cpu_transform(Algebra *algebra, const Signals *signals, bool inverse) {
    cpu_run(algebra, inverse ? inverse_task : forward_task, signals, signals->rows,
            (size_t)FFT_WORK_PER_SAMPLE * signals->size);
}

typedef struct {
    const Blend *blends;
    int count, tiles; // in a row
} Blends;

static void blend_task(void *context, int task, int) {
    const Job *job = context;
    const Blends *batch = job->operation;
    for (int i = 0; i < batch->count; i++)
        job->loops->blend(&batch->blends[i], task / batch->tiles, task % batch->tiles);
}

static void cpu_blend(Algebra *algebra, const Blend *blends, int count) {
    Blends batch = {blends, count, CEIL_DIV(blends->count, BLEND_TILE)};
    cpu_run(algebra, blend_task, &batch, blends->rows * batch.tiles,
            (size_t)count * blends->count / batch.tiles);
}

static void dot_task(void *context, int row, int) {
    const Job *job = context;
    job->loops->dot(job->operation, row);
}

static void cpu_dot(Algebra *algebra, const Dot *dot) {
    cpu_run(algebra, dot_task, dot, dot->rows, dot->count);
}

// Rows change faster than tiles, so that a tile of the second factor stays in the cache.
static void product_task(void *context, int task, int) {
    const Job *job = context;
    const Product *product = job->operation;
    job->loops->product(product, task % product->rows, task / product->rows);
}

static void cpu_product(Algebra *algebra, const Product *product) {
    cpu_run(algebra, product_task, product, product->rows * CEIL_DIV(product->bins, PRODUCT_TILE),
            (size_t)2 * PRODUCT_TILE * product->columns * product->terms);
}

static void sweep_task(void *context, int row, int) {
    const Job *job = context;
    job->loops->sweep(job->operation, row);
}

static void cpu_sweep(Algebra *algebra, const Sweep *sweep) {
    cpu_run(algebra, sweep_task, sweep, sweep->size, (size_t)4 * sweep->size * sweep->bins);
}

static bool cpu_finish(Algebra *algebra, Error *error) {
    return arena_check(&((Cpu *)algebra)->arena, error);
}

static void cpu_destroy(Algebra *algebra) {
    Cpu *cpu = (Cpu *)algebra;
    for (int i = 0; i < cpu->fft_count; i++)
        fft_destroy(cpu->ffts[i]);
    free(cpu->ffts);
    arena_free(&cpu->arena);
    free(cpu);
}

Algebra *algebra_create_cpu() {
    Cpu *cpu = memory_new(sizeof *cpu);
    cpu->algebra = (Algebra){cpu_allocate, cpu_plan,  cpu_transform, cpu_blend,  cpu_dot,
                             cpu_product,  cpu_sweep, cpu_finish,    cpu_destroy};
    cpu->loops = ISA_PICK(algebra_loops);
    return &cpu->algebra;
}
