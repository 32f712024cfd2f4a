// The signal path's GPU back end: each stage is a kernel, and a block's stages are one graph.
#include "clients/anc/lms/device.h"
#include "clients/anc/lms/launch.h"
#include "gpu/standby.h"

#include <stdlib.h>

constexpr int WARP_THREADS = 32;
constexpr int STATIC_SHARED = 1024;
constexpr int FUSED_MOST = 8;
// Nanoseconds. A thread that runs more often than this stays warm, and launches quickly itself.
constexpr int STANDBY_LEAST_PERIOD = 1000000;

typedef struct {
    Device device;
    const GpuInfo *info;
    GpuQueue *queue;
    GpuStandby *standby; // or nullptr
    const GpuKernel *kernels[STAGE_COUNT];
    GpuShape shapes[STAGE_COUNT];
    Launch launch;
    uint32_t play, update; // the serials of the last ones launched
} GpuDevice;

static void *gpu_take(Device *device, size_t bytes, bool on_host) {
    GpuQueue *queue = ((GpuDevice *)device)->queue;
    return on_host ? gpu_alloc_pinned(queue, bytes) : gpu_alloc(queue, bytes);
}

static void gpu_move(Device *device, void *to, const void *from, size_t bytes) {
    gpu_copy(((GpuDevice *)device)->queue, to, from, bytes);
}

// One thread to a butterfly while there are multiprocessors to spare; else smaller teams, so that
// one's waiting overlaps another's work.
static int team_threads(const GpuDevice *gpu, int bins, int tasks) {
    int butterflies = bins / 8, rounds = CEIL_DIV(butterflies, TEAM_MOST);
    if (tasks > gpu->info->multiprocessors)
        rounds = CEIL_DIV(butterflies, TEAM_MOST / 2);
    return ROUND_UP(CEIL_DIV(butterflies, rounds), WARP_THREADS);
}

static void gpu_reserve(Device *device, const Plan *plan) {
    GpuDevice *gpu = (GpuDevice *)device;
    size_t work = (size_t)plan->wide.bins * 2 / 8 * 9; // with the gaps that `slot` leaves
    size_t shared = sizeof(float) * (work + 2 * (size_t)(plan->wide.roots + plan->narrow.roots));
    if (shared + STATIC_SHARED > gpu->info->shared_per_block) {
        size_t tasks = MAX((plan->speakers + 1) * plan->refs, plan->mics + 1);
        gpu->launch.scratch = GPU_NEW(gpu->queue, float, tasks * work);
        shared = 0;
    }
    gpu->launch.plan = *plan;
    gpu->launch.played = GPU_NEW_PINNED(gpu->queue, uint32_t, plan->speakers);
    gpu->launch.updated = GPU_NEW_PINNED(gpu->queue, uint32_t, plan->speakers + 1);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        gpu->kernels[stage] = gpu_kernel(gpu->queue, stage == STAGE_FORWARD    ? "lms_forward"
                                                     : stage == STAGE_BACKWARD ? "lms_backward"
                                                                               : "lms_stage");
        int tasks = stage_tasks(stage, plan, false), bins = plan->wide.bins;
        int rows = stage == STAGE_FORWARD ? plan->mics : plan->speakers;
        if (stage == STAGE_FORWARD || stage == STAGE_BACKWARD)
            gpu->shapes[stage] =
                (GpuShape){{CEIL_DIV(rows, PASS_ROWS), plan->narrow.bins / GPU_TILE},
                           {WARP_THREADS, PASS_WARPS}};
        else if (stage == STAGE_PACK || stage == STAGE_RESCALE)
            gpu->shapes[stage] = (GpuShape){.threads = {LOAD_BINS}, .shared = shared};
        else
            gpu->shapes[stage] =
                (GpuShape){.threads = {team_threads(gpu, bins, tasks)}, .shared = shared};
    }
}

static void stages_launch(GpuDevice *gpu, const Program *program, const Plan *plan,
                          bool recording) {
    gpu->launch.plan = *plan;
    for (int i = 0; i < program->count; i++) {
        Stage stage = gpu->launch.stage = program->stages[i];
        GpuShape shape = gpu->shapes[stage];
        shape.eager = recording && i > 0;
        if (!shape.blocks[0])
            shape.blocks[0] = stage_tasks(stage, plan, program->learning);
        gpu_launch(gpu->queue, gpu->kernels[stage], shape, &gpu->launch);
    }
}

static GpuGraph *ahead_record(GpuDevice *gpu, const Program *play, const Program *program,
                              const Plan *plan) {
    gpu_graph_begin(gpu->queue);
    gpu->launch.wanted = gpu_standby_gate(gpu->standby);
    if (program->learning && !plan->fused) {
        stages_launch(gpu, play, plan, true);
        gpu_standby_pause(gpu->standby);
    }
    stages_launch(gpu, program, plan, true);
    gpu->launch.wanted = nullptr;
    return gpu_graph_end(gpu->queue);
}

static bool gpu_record(Device *device, Program programs[PROGRAM_COUNT], const Plan *plan,
                       int64_t period, Error *error) {
    GpuDevice *gpu = (GpuDevice *)device;
    if (period >= STANDBY_LEAST_PERIOD &&
        !(gpu->standby = gpu_standby_create(gpu->queue, period, error)))
        return false;
    for (int kind = 0; kind < PROGRAM_COUNT && programs[kind].count; kind++) {
        gpu_graph_begin(gpu->queue);
        stages_launch(gpu, &programs[kind], plan, true);
        programs[kind].recording = gpu_graph_end(gpu->queue);
        if (gpu->standby)
            programs[kind].ahead =
                ahead_record(gpu, &programs[PROGRAM_PLAY], &programs[kind], plan);
    }
    return gpu_finish(gpu->queue, error);
}

static void gpu_run(Device *device, const Program *program, const Plan *plan, int64_t) {
    GpuDevice *gpu = (GpuDevice *)device;
    if (gpu->standby)
        gpu_standby_dismiss(gpu->standby);
    if (program->recording)
        gpu_graph_launch(gpu->queue, program->recording);
    else
        stages_launch(gpu, program, plan, false);
}

static bool gpu_admit(Device *device, const Program *program) {
    GpuDevice *gpu = (GpuDevice *)device;
    gpu->play = gpu->launch.plan.next_turn->serial;
    if (program->learning)
        gpu->update = gpu->play;
    return gpu->standby && gpu_standby_admit(gpu->standby, program->ahead);
}

static void gpu_follow(Device *device) {
    GpuDevice *gpu = (GpuDevice *)device;
    if (gpu->standby)
        gpu_standby_follow(gpu->standby);
}

static BlockStatus tasks_await(GpuQueue *queue, uint32_t *serials, int tasks, uint32_t serial,
                               int64_t deadline) {
    for (int task = 0; task < tasks; task++) {
        // The runtime looks at the first in any case, and so reports a lost GPU.
        if (task && __atomic_load_n(serials + task, __ATOMIC_ACQUIRE) == serial)
            continue;
        GpuStatus status = gpu_wait(queue, (GpuSignal){serials + task}, serial, deadline);
        if (status != GPU_READY)
            return status == GPU_LATE ? BLOCK_LATE : BLOCK_FAILED;
    }
    return BLOCK_DONE;
}

static BlockStatus gpu_await(Device *device, Milestone milestone, int64_t deadline) {
    GpuDevice *gpu = (GpuDevice *)device;
    const Launch *launch = &gpu->launch;
    int speakers = launch->plan.speakers;
    BlockStatus status = tasks_await(gpu->queue, launch->played, speakers, gpu->play, deadline);
    if (status == BLOCK_DONE && milestone == UNTIL_IDLE)
        status = tasks_await(gpu->queue, launch->updated, speakers + 1, gpu->update, deadline);
    return status;
}

static bool gpu_drain(Device *device, Error *error) {
    return gpu_finish(((GpuDevice *)device)->queue, error);
}

static void gpu_destroy(Device *device) {
    gpu_standby_destroy(((GpuDevice *)device)->standby);
    gpu_queue_destroy(((GpuDevice *)device)->queue);
    free(device);
}

Device *device_gpu_create(Gpu *card, bool urgent, Error *error) {
    GpuQueue *queue = gpu_queue_create(card, urgent ? GPU_URGENT : GPU_BACKGROUND, error);
    if (!queue)
        return nullptr;
    GpuDevice *gpu = memory_new(sizeof *gpu);
    *gpu = (GpuDevice){
        .device = {.last_radix = 8,
                   .lanes = 1,
                   .tile = GPU_TILE,
                   .fused_most = FUSED_MOST,
                   .take = gpu_take,
                   .copy = gpu_move,
                   .reserve = gpu_reserve,
                   .record = gpu_record,
                   .admit = gpu_admit,
                   .follow = gpu_follow,
                   .run = gpu_run,
                   .wait = gpu_await,
                   .finish = gpu_drain,
                   .destroy = gpu_destroy},
        .info = gpu_info(card),
        .queue = queue,
    };
    return &gpu->device;
}
