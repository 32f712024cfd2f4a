// The stages as kernels, one thread block to a task, and the GPU's passes over the paths.
#include "clients/anc/lms/team_gpu.cuh"

#include "clients/anc/lms/launch.h"
#include "clients/anc/lms/stages.h"

DEVICE bool launch_wanted(const Launch &launch) { return !launch.wanted || *launch.wanted; }

// Gives the task's work area. In shared memory, the roots of both transforms move in behind it.
DEVICE float *work_open(Launch &launch) {
    Transform &wide = launch.plan.wide, &narrow = launch.plan.narrow;
    if (launch.scratch)
        return launch.scratch + (size_t)blockIdx.x * slot(2 * wide.bins);
    float *work = DYNAMIC_SHARED(float), *roots = work + slot(2 * wide.bins);
    EACH_PACK(at, 2 * (wide.roots + narrow.roots))
        pack_copy_begin(roots + at, wide.twiddles + at);
    wide.twiddles = roots;
    narrow.twiddles = roots + 2 * wide.roots;
    return work;
}

// Host memory is far away, so the turn is fetched once, while the samples are on their way too.
DEVICE void reference_take(const Plan *plan, int ref, float *work) {
    __shared__ Turn turn;
    int word = blockDim.x - 1 - threadIdx.x;
    bool fetches = word < (int)(sizeof turn / 4);
    uint32_t fetched = fetches ? ((const uint32_t *)plan->next_turn)[word] : 0;
    stage_fetch(plan, ref, work);
    if (fetches)
        ((uint32_t *)&turn)[word] = fetched;
    __syncthreads();
    stage_reference(plan, &turn, ref, work);
}

DEVICE void error_fetch(const Plan *plan, int mic) {
    int length = plan->padded_period;
    const float *input = plan->inputs + (plan->refs + mic) * length;
    float weight = team_leads() ? plan->weights[mic] : 0;
    EACH_PACK(at, length)
        pack_store(plan->errors + mic * length + at, pack_load(input + at));
    if (team_leads())
        plan->mic_weights[mic] = weight;
}

// Tells the host that this task has done. Only outputs need the fence.
DEVICE void task_report(uint32_t *serials, const Turn *turn, bool fenced) {
    __syncthreads();
    if (threadIdx.x == blockDim.x - 1) {
        if (fenced)
            __threadfence_system();
        *(volatile uint32_t *)&serials[blockIdx.x] = turn->serial;
    }
}

// The stages are one kernel so that they share one copy of the FFT in the instruction cache.
// STAGE_INTAKE comes first and writes the turn. The stages after STAGE_PLAY start only once that
// has ended, so they read the turn while they wait.
KERNEL __launch_bounds__(TEAM_MOST) lms_stage(Launch launch) {
    const Plan *plan = &launch.plan;
    int task = blockIdx.x;
    if (!launch_wanted(launch))
        return;
    if (launch.stage == STAGE_PLAY && task >= plan->speakers) {
        error_fetch(plan, task - plan->speakers);
        return;
    }
    float *work = work_open(launch);
    if (launch.stage == STAGE_INTAKE && task < plan->refs) {
        reference_take(plan, task, work);
    } else if (launch.stage == STAGE_INTAKE) {
        stage_commit(plan, task - plan->refs, work);
    } else if (launch.stage == STAGE_PLAY) {
        predecessor_wait();
        const Turn turn = *plan->turn;
        stage_play(plan, &turn, task, work);
        task_report(launch.played, &turn, true);
        if (turn.snapshot)
            stage_snapshot(plan, &turn, task);
        if (turn.correcting)
            stage_shortfall(plan, &turn, task, work);
    } else {
        const Turn turn = *plan->turn;
        predecessor_wait();
        stage_run_plain(launch.stage, plan, &turn, task, work);
        if (launch.stage == STAGE_GRADIENT)
            task_report(launch.updated, &turn, false);
    }
    pack_copies_wait();
}

// A block sums PASS_ROWS results over one tile of bins; its warps take the terms in turn.
DEVICE void paths_pass(const Launch &launch, bool backward) {
    __shared__ Pack parts[PASS_WARPS][2 * PASS_ROWS][WARP];
    if (!launch_wanted(launch))
        return;
    const Plan &plan = launch.plan;
    int lane = threadIdx.x, warp = threadIdx.y, bins = plan.narrow.bins;
    int rows = backward ? plan.speakers : plan.mics, terms = backward ? plan.mics : plan.speakers;
    // Backward starts where forward ended, with what the cache still holds.
    int bin = (backward ? gridDim.y - 1 - blockIdx.y : blockIdx.y) * GPU_TILE + lane * PACK;
    int first = blockIdx.x * PASS_ROWS, mic_stride = plan.speakers * GPU_TILE;
    const int32_t *words = plan.turn->model.words + path_index(&plan, 0, 0, bin);
    predecessor_wait();
    const float *from = (backward ? plan.mic_spectra : plan.speaker_spectra) + bin;

    Bins sums[PASS_ROWS];
    int offsets[PASS_ROWS];
    UNROLLED
    for (int row = 0; row < PASS_ROWS; row++) {
        sums[row] = bins_zero();
        offsets[row] =
            (first + row < rows ? first + row : first) * (backward ? GPU_TILE : mic_stride);
    }
#pragma unroll 2
    for (int term = warp; term < terms; term += PASS_WARPS) {
        Bins value = bins_load(from + (size_t)term * 2 * bins, bins);
        const int32_t *at = words + (size_t)term * (backward ? mic_stride : GPU_TILE);
        UNROLLED
        for (int row = 0; row < PASS_ROWS; row++)
            sums[row] = bins_add_product(sums[row], path_load(at + offsets[row]), value, backward);
    }
    UNROLLED
    for (int row = 0; row < PASS_ROWS; row++) {
        parts[warp][2 * row][lane] = sums[row].re;
        parts[warp][2 * row + 1][lane] = sums[row].im;
    }
    __syncthreads();
    float *to = spectrum_at(backward ? plan.speaker_spectra : plan.mic_spectra, plan.narrow, first);
    for (int half = warp; half < 2 * PASS_ROWS && first + half / 2 < rows; half += PASS_WARPS) {
        Pack sum = pack_all(0);
        UNROLLED
        for (int part = 0; part < PASS_WARPS; part++)
            sum = sum + parts[part][half][lane];
        pack_store(to + half * bins + bin, sum);
    }
}

KERNEL lms_forward(Launch launch) { paths_pass(launch, false); }
KERNEL lms_backward(Launch launch) { paths_pass(launch, true); }
