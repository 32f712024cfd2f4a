// The signal path's CPU back end: each stage is a parallel loop.
#include "clients/anc/lms/device.h"
#include "common/base/arena.h"
#include "common/base/pool.h"
#include "common/dsp/lanes.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Device device;
    Arena arena;
    Pool *pool;
    const StageLoops *loops;
    int threads;
    float *work; // [thread][work_size]
    size_t work_size;
    Plan plan; // of the stage that is running
    Stage stage;
    bool stalled; // a thread missed the deadline: the rest of the block is dropped
    bool played;
} CpuDevice;

static void *cpu_take(Device *device, size_t bytes, bool) {
    return arena_take(&((CpuDevice *)device)->arena, bytes);
}

static void cpu_copy(Device *device, void *to, const void *from, size_t bytes) {
    if (!((CpuDevice *)device)->arena.refused)
        memcpy(to, from, bytes);
}

static void cpu_reserve(Device *device, const Plan *plan) {
    CpuDevice *cpu = (CpuDevice *)device;
    cpu->work_size = 2 * (size_t)MAX(plan->wide.bins, plan->speakers * MAX_LANES);
    cpu->work = ARENA_NEW(&cpu->arena, float, cpu->threads * cpu->work_size);
}

static void task_run(void *context, int task, int thread) {
    const CpuDevice *cpu = context;
    cpu->loops->run(cpu->stage, &cpu->plan, task, cpu->work + thread * cpu->work_size);
}

static void cpu_run(Device *device, const Program *program, const Plan *plan, int64_t deadline) {
    CpuDevice *cpu = (CpuDevice *)device;
    for (int i = 0; i < program->count && !cpu->stalled; i++) {
        cpu->plan = *plan;
        cpu->stage = program->stages[i];
        int tasks = stage_tasks(cpu->stage, plan, program->learning);
        cpu->stalled = !pool_run(cpu->pool, task_run, cpu, tasks, deadline);
        cpu->played |= cpu->stage == STAGE_PLAY && !cpu->stalled;
    }
}

static BlockStatus cpu_wait(Device *device, Milestone milestone, int64_t deadline) {
    CpuDevice *cpu = (CpuDevice *)device;
    if (milestone == UNTIL_PLAYED)
        return cpu->played ? BLOCK_DONE : BLOCK_LATE;
    cpu->played = false;
    cpu->stalled = cpu->stalled && !pool_wait(cpu->pool, deadline);
    return cpu->stalled ? BLOCK_LATE : BLOCK_DONE;
}

static bool cpu_finish(Device *device, Error *error) {
    cpu_wait(device, UNTIL_IDLE, NO_DEADLINE);
    return arena_check(&((CpuDevice *)device)->arena, error);
}

static void cpu_destroy(Device *device) {
    CpuDevice *cpu = (CpuDevice *)device;
    pool_destroy(cpu->pool);
    arena_free(&cpu->arena);
    free(cpu);
}

Device *device_cpu_create(int threads, Error *error) {
    Pool *pool = pool_create(threads, error);
    if (!pool)
        return nullptr;
    const StageLoops *loops = ISA_PICK(lms_loops);
    CpuDevice *cpu = memory_new(sizeof *cpu);
    *cpu = (CpuDevice){
        .device = {.last_radix = loops->lanes,
                   .lanes = loops->lanes,
                   .tile = loops->lanes,
                   .shares_memory = true,
                   .take = cpu_take,
                   .copy = cpu_copy,
                   .reserve = cpu_reserve,
                   .run = cpu_run,
                   .wait = cpu_wait,
                   .finish = cpu_finish,
                   .destroy = cpu_destroy},
        .pool = pool,
        .loops = loops,
        .threads = threads,
    };
    return &cpu->device;
}
