// The mixer on the GPU: one launch for each kind of voice in the span.
#include "gpu/gpu.h"
#include "clients/fmgen/synth/launch.h"
#include "clients/fmgen/synth/mixer.h"

#include <stdlib.h>
#include <string.h>

constexpr int SMALL_MIX = 2048; // samples that one block delivers sooner than a launch of its own
constexpr int MOST_PATCHES = 4096;

typedef struct {
    Mixer mixer;
    Score score;
    GpuQueue *queue;
    const GpuKernel *kernels[KINDS], *deliver, *patch;
    int resident[KINDS], multiprocessors; // blocks that run at once
    MixLaunch launch;
    uint32_t raised; // times that the signal will have been, once the queue is empty

    GpuGraph *graph;
    Span usual; // what it plays
    int usual_cells;
    int64_t clock; // as the device has it; -1 if that is of no use

    Voice *voices;
    float *tables, *staged_tables; // the second is pinned
    int tables_sent;
    int *stale, stale_count; // slots whose voices the device has yet to get
    bool *is_stale;          // [slot]
    Patch *patches;          // pinned
    int patch_room;
} GpuMixer;

// A block has teams of threads, and each team plays a share of the voices. The longest share keeps
// a block to some 20 us, so that a more urgent client's work soon finds room.
typedef struct {
    const char *kernel;
    int threads, teams, shortest, longest;
} Layout;

static const Layout layouts[KINDS] = {
    [KIND_PLAIN] = {"fmgen_plain", MIX_THREADS, MIX_WARPS, 2, 32},
    [KIND_RICH] = {"fmgen_rich", MIX_THREADS, MIX_THREADS / ROWS, 1, 4},
    [KIND_FILTERED] = {"fmgen_filtered", MIX_THREADS, 1, 1, 1},
    [KIND_RECURRENCE] = {"fmgen_recurrence", RECURRENCE_THREADS, RECURRENCE_THREADS, 1, 1},
};

static BlockStatus gpu_mixer_wait(Mixer *mixer, int64_t deadline) {
    GpuMixer *gpu = (GpuMixer *)mixer;
    GpuStatus status = gpu_wait(gpu->queue, gpu->launch.signal, gpu->raised, deadline);
    return status == GPU_READY ? BLOCK_DONE : status == GPU_LATE ? BLOCK_LATE : BLOCK_FAILED;
}

static void gpu_mixer_update(Mixer *mixer, int slot) {
    GpuMixer *gpu = (GpuMixer *)mixer;
    if (!gpu->is_stale[slot])
        gpu->stale[gpu->stale_count++] = slot;
    gpu->is_stale[slot] = true;
}

// Tables only ever grow at the end.
static void tables_send(GpuMixer *gpu, int size) {
    if (size <= gpu->tables_sent)
        return;
    size_t bytes = sizeof(float) * (size - gpu->tables_sent);
    memcpy(gpu->staged_tables + gpu->tables_sent, gpu->score.tables + gpu->tables_sent, bytes);
    gpu_copy(gpu->queue, gpu->tables + gpu->tables_sent, gpu->staged_tables + gpu->tables_sent,
             bytes);
    gpu->tables_sent = size;
}

static BlockStatus patches_send(GpuMixer *gpu, int64_t deadline) {
    while (gpu->stale_count) {
        PatchLaunch launch = {gpu->voices, gpu->patches, MIN(gpu->stale_count, gpu->patch_room)};
        for (int i = 0; i < launch.count; i++) {
            int slot = gpu->stale[--gpu->stale_count];
            const Voice *voice = &gpu->score.voices[slot];
            gpu->patches[i] = (Patch){*voice, slot};
            gpu->is_stale[slot] = false;
            tables_send(gpu, voice->filter_end);
        }
        gpu_launch(gpu->queue, gpu->patch,
                   (GpuShape){{CEIL_DIV(launch.count, MIX_THREADS)}, {MIX_THREADS}}, &launch);
        if (!gpu->stale_count)
            break;
        gpu_signal_raise(gpu->queue, gpu->launch.signal);
        gpu->raised++;
        BlockStatus status = gpu_mixer_wait(&gpu->mixer, deadline);
        if (status != BLOCK_DONE)
            return status;
    }
    return BLOCK_DONE;
}

// Whole waves of equal blocks.
static void kind_launch(GpuMixer *gpu, Kind kind, int cells) {
    const Span *span = &gpu->launch.span;
    const Layout *layout = &layouts[kind];
    cells = kind == KIND_RECURRENCE ? 1 : cells;
    int count = span->slots[kind].end - span->slots[kind].first;
    int side_by_side = MAX(gpu->resident[kind] / cells, 1) * layout->teams;
    int waves = CEIL_DIV(count, side_by_side * layout->longest);
    gpu->launch.share = MAX(CEIL_DIV(count, side_by_side * waves), layout->shortest);
    GpuShape shape = {{CEIL_DIV(count, gpu->launch.share * layout->teams), cells},
                      {layout->threads}};
    gpu_launch(gpu->queue, gpu->kernels[kind], shape, &gpu->launch);
}

static bool mix_is_small(const GpuMixer *gpu, int frames) {
    return gpu->score.outputs * frames <= SMALL_MIX;
}

// Returns whether the device's clock is then at the span's end.
static bool span_launch(GpuMixer *gpu, const Span *span, int cells) {
    MixLaunch *launch = &gpu->launch;
    launch->span = *span;
    span_bind(&launch->span, &gpu->mixer, &gpu->score);
    launch->span.voices = gpu->voices;
    launch->span.tables = gpu->tables;
    int frames = span->to - span->from, last = KINDS - 1;
    while (last >= 0 && span->slots[last].first == span->slots[last].end)
        last--;
    bool delivered = last >= 0 && mix_is_small(gpu, frames);
    for (int kind = 0; kind <= last; kind++) {
        launch->mix = kind == last && delivered ? gpu->mixer.mix : nullptr;
        if (span->slots[kind].first < span->slots[kind].end)
            kind_launch(gpu, kind, cells);
    }
    if (!delivered) {
        int blocks = MIN(CEIL_DIV(gpu->score.outputs * frames, MIX_THREADS), gpu->multiprocessors);
        launch->mix = gpu->mixer.mix;
        gpu_launch(gpu->queue, gpu->deliver, (GpuShape){{blocks}, {MIX_THREADS}}, launch);
    }
    return delivered;
}

// A graph starts sooner than a launch. It plays the usual voices for one more period.
static void graph_record(GpuMixer *gpu) {
    int frames = gpu->mixer.longest;
    bool aligned = frames % CELL == 0 || CELL % frames == 0;
    gpu->usual = (Span){.to = frames};
    memcpy(gpu->usual.slots, gpu->score.usual, sizeof gpu->usual.slots);
    gpu->usual_cells = CEIL_DIV(frames, CELL) + !aligned;
    gpu->launch.follows = true;
    gpu_graph_begin(gpu->queue);
    span_launch(gpu, &gpu->usual, gpu->usual_cells);
    gpu->graph = gpu_graph_end(gpu->queue);
    gpu->launch.follows = false;
}

static BlockStatus gpu_mixer_play(Mixer *mixer, const Span *span, int64_t deadline) {
    GpuMixer *gpu = (GpuMixer *)mixer;
    BlockStatus status = patches_send(gpu, deadline);
    if (status != BLOCK_DONE)
        return status;
    int cells = CEIL_DIV(span->to, CELL);
    bool clocked = true;
    if (gpu->graph && span->start + span->from == gpu->clock &&
        span->to - span->from == gpu->usual.to && cells <= gpu->usual_cells && !span->fresh &&
        memcmp(span->slots, gpu->usual.slots, sizeof span->slots) == 0)
        gpu_graph_launch(gpu->queue, gpu->graph);
    else
        clocked = span_launch(gpu, span, cells);
    gpu->clock = clocked ? span->start + span->to : -1;
    gpu->raised++;
    return gpu_mixer_wait(mixer, deadline);
}

static void gpu_mixer_destroy(Mixer *mixer) {
    GpuMixer *gpu = (GpuMixer *)mixer;
    gpu_queue_destroy(gpu->queue);
    free(gpu->stale);
    free(gpu->is_stale);
    free(gpu);
}

static void gpu_mixer_fill(GpuMixer *gpu) {
    GpuQueue *queue = gpu->queue;
    const Score *score = &gpu->score;
    for (int kind = 0; kind < KINDS; kind++) {
        gpu->kernels[kind] = gpu_kernel(queue, layouts[kind].kernel);
        gpu->resident[kind] =
            gpu_resident_blocks(queue, gpu->kernels[kind], layouts[kind].threads, 0);
    }
    gpu->deliver = gpu_kernel(queue, "fmgen_deliver");
    gpu->patch = gpu_kernel(queue, "fmgen_patch");

    int samples = score->outputs * gpu->mixer.stride;
    gpu->mixer.mix = GPU_NEW_PINNED(queue, float, samples);
    if (score->recurrences)
        gpu->mixer.states = GPU_NEW_PINNED(queue, Recurrence, score->slots);
    gpu->launch = (MixLaunch){.outputs = score->outputs,
                              .sums = GPU_NEW(queue, unsigned long long, samples),
                              .signal = gpu_signal(queue),
                              .clock = GPU_NEW(queue, int64_t, 1)};
    gpu->patch_room = MIN(score->slots, MOST_PATCHES);
    gpu->patches = GPU_NEW_PINNED(queue, Patch, gpu->patch_room);
    gpu->voices = GPU_NEW(queue, Voice, score->slots);
    gpu->tables = GPU_NEW(queue, float, score->table_size);
    gpu->staged_tables = GPU_NEW_PINNED(queue, float, score->table_size);
    gpu_copy(queue, gpu->voices, score->voices, sizeof(Voice) * score->slots);
    gpu_copy(queue, gpu->tables, score->tables, sizeof(float) * score->tables_used);
    gpu->tables_sent = score->tables_used;
    gpu->clock = -1;
    if (mix_is_small(gpu, gpu->mixer.longest))
        graph_record(gpu);
}

Mixer *gpu_mixer_create(const Machine *machine, const Score *score, Error *error) {
    GpuQueue *queue = gpu_queue_create(machine->gpu, GPU_AUDIO, error);
    if (!queue)
        return nullptr;
    GpuMixer *gpu = memory_new(sizeof *gpu);
    *gpu = (GpuMixer){.mixer = {.wait = gpu_mixer_wait,
                                .update = gpu_mixer_update,
                                .play = gpu_mixer_play,
                                .destroy = gpu_mixer_destroy},
                      .score = *score,
                      .queue = queue,
                      .multiprocessors = gpu_info(machine->gpu)->multiprocessors,
                      .stale = memory_new(sizeof(int) * score->slots),
                      .is_stale = memory_new((size_t)score->slots)};
    mixer_measure(&gpu->mixer, machine);
    gpu_mixer_fill(gpu);
    if (gpu_finish(queue, error))
        return &gpu->mixer;
    gpu_mixer_destroy(&gpu->mixer);
    return nullptr;
}
