// The scanner on the GPU: one graph of four kernels per step, on a queue that gives way to audio.
#include "clients/localizer/analysis/kernels.h"
#include "clients/localizer/analysis/scanner.h"
#include "gpu/gpu.h"

#include <stdlib.h>

constexpr int STAGES = 4;
constexpr int SWEEP_BLOCK_ROWS = 4;
constexpr int SWEEP_SHARED = 24 << 10;
constexpr int WARP_THREADS = 32;

typedef struct {
    const GpuKernel *kernel;
    GpuShape shape;
} Stage;

typedef struct {
    Scanner scanner;
    GpuQueue *queue;
    ScanArguments arguments;
    Stage stages[STAGES];
    GpuGraph *graph;
    Cursor *sent;    // pinned
    Cursor expected; // what the device holds
    int last_start;
    uint32_t steps;
} GpuScanner;

static bool gpu_scan(Scanner *scanner, int start, int slot) {
    GpuScanner *s = (GpuScanner *)scanner;
    const Observation *o = &s->arguments.observation;
    if (start != s->expected.start || slot != s->expected.slot) {
        *s->sent = s->expected =
            (Cursor){start, slot, (start - s->last_start) & (o->ring_size - 1)};
        gpu_copy(s->queue, s->arguments.cursor, s->sent, sizeof(Cursor));
    }
    gpu_graph_launch(s->queue, s->graph);
    s->expected = cursor_next(s->expected, o), s->last_start = start;
    return gpu_wait(s->queue, s->arguments.cells_ready, ++s->steps, NO_DEADLINE) == GPU_READY;
}

static bool gpu_sweep(Scanner *scanner) {
    GpuScanner *s = (GpuScanner *)scanner;
    return gpu_wait(s->queue, s->arguments.peaks_ready, s->steps, NO_DEADLINE) == GPU_READY;
}

static void gpu_scanner_destroy(Scanner *scanner) {
    gpu_queue_destroy(((GpuScanner *)scanner)->queue);
    free(scanner);
}

static void *upload_bytes(GpuQueue *queue, const void *from, size_t bytes) {
    void *copy = from ? gpu_alloc(queue, bytes) : nullptr;
    if (copy)
        gpu_copy(queue, copy, from, bytes);
    return copy;
}

static float *upload(GpuQueue *queue, const float *from, size_t count) {
    return upload_bytes(queue, from, count * sizeof(float));
}

static void spectra_prepare(GpuScanner *s, Tape tape) {
    GpuQueue *queue = s->queue;
    Observation *o = &s->arguments.observation;
    o->ring = tape.samples, o->ring_size = tape.size;
    o->window = upload(queue, o->window, o->block);
    o->whitener = upload(queue, o->whitener, observation_matrix(o));
    o->mean = upload(queue, o->mean, observation_matrix(o));
    o->spectra = GPU_NEW(queue, float, observation_spectra(o));
    o->recent = GPU_NEW(queue, float, 2 * o->stride);
    o->history = GPU_NEW(queue, float, o->parts *observation_matrix(o));
    o->cells = GPU_NEW(queue, float, SET_COUNT *observation_set(o));
    s->arguments.host_cells = GPU_NEW_PINNED(queue, float, SET_COUNT *observation_set(o));
    s->arguments.cursor = GPU_NEW(queue, Cursor, 1);
    s->sent = GPU_NEW_PINNED(queue, Cursor, 1);
    s->arguments.cells_ready = gpu_signal(queue);

    float *twiddles = GPU_NEW_PINNED(queue, float, o->block);
    for (int i = 0; twiddles && i < o->block; i += 2)
        twiddles[i] = (float)cos(M_PI * i / o->block),
        twiddles[i + 1] = (float)-sin(M_PI * i / o->block);
    s->arguments.twiddles = upload(queue, twiddles, o->block);
    s->stages[0] =
        (Stage){gpu_kernel(queue, "localizer_spectra"),
                {{o->blocks, o->channels}, {MIN(o->block, 512)}, 3 * sizeof(float) * o->block}};
}

static void search_prepare(GpuScanner *s) {
    const Observation *o = &s->arguments.observation;
    GridTable *table = &s->arguments.table;
    int band = o->last + 1 - o->first;
    bool four = o->channels == 4;
    table->responses =
        upload(s->queue, table->responses,
               (size_t)(table->bin_stride ? band : 1) * 2 * o->channels * table->points);
    s->stages[1] = (Stage){gpu_kernel(s->queue, four ? "localizer_observe_4" : "localizer_observe"),
                           {{CEIL_DIV(o->used, WARP_THREADS)}, {WARP_THREADS}}};
    s->stages[2] = (Stage){gpu_kernel(s->queue, four ? "localizer_search_4" : "localizer_search"),
                           {{band, SET_COUNT}, {CELL_THREADS}}};
    s->stages[3] = (Stage){gpu_kernel(s->queue, "localizer_publish"), {{1}, {4 * CELL_THREADS}}};
}

// Splits the bins into as many chunks as fill the device once, or as fit in shared memory.
static Stage rows_stage(GpuScanner *s) {
    ScanArguments *arguments = &s->arguments;
    const Sweep *sweep = &arguments->sweep;
    const GpuKernel *kernel =
        gpu_kernel(s->queue, sweep->degree == 2 ? "localizer_rows_2" : "localizer_rows");
    int groups = CEIL_DIV(SWEEP_ROWS, SWEEP_BLOCK_ROWS);
    int per_bin = (1 + SWEEP_BLOCK_ROWS * sweep->terms) * (int)sizeof(float);
    int resident = gpu_resident_blocks(s->queue, kernel, QUADRANT * SWEEP_BLOCK_ROWS, SWEEP_SHARED);
    int chunk = ROUND_UP(CEIL_DIV(sweep->bins, MAX(resident / groups, 1)), SWEEP_BINS);
    arguments->chunk = MIN(chunk, SWEEP_SHARED / per_bin / SWEEP_BINS * SWEEP_BINS);
    arguments->chunks = CEIL_DIV(sweep->bins, arguments->chunk);
    return (Stage){kernel,
                   {{groups + 1, arguments->chunks},
                    {QUADRANT, SWEEP_BLOCK_ROWS},
                    (size_t)arguments->chunk * per_bin}};
}

static void sweep_prepare(GpuScanner *s) {
    GpuQueue *queue = s->queue;
    const Observation *o = &s->arguments.observation;
    Sweep *sweep = &s->arguments.sweep;
    size_t rings = sweep->degree + 1, band = o->last + 1 - o->first;
    sweep->responses = upload(queue, sweep->responses, band * 2 * o->channels * sweep->samples);
    sweep->fourier = upload(queue, sweep->fourier, (2 * rings - 1) * sweep->fourier_stride);
    sweep->meridian = upload(queue, sweep->meridian, SWEEP_ROWS * rings * MAX_LANES);
    sweep->waves = upload(queue, sweep->waves, (size_t)sweep->terms * QUADRANT);
    sweep->rings = upload(queue, sweep->rings, rings * sweep->ring_stride);
    sweep->allowed = upload_bytes(queue, sweep->allowed, (size_t)SWEEP_ROWS * SWEEP_COLUMNS);
    sweep->weights = GPU_NEW(queue, float, sweep->bins);
    s->stages[1] =
        (Stage){gpu_kernel(queue, o->channels == 4 ? "localizer_rings_4" : "localizer_rings"),
                {{o->used},
                 {CLAMP(ROUND_UP(sweep->samples, WARP_THREADS), WARP_THREADS, 2 * CELL_THREADS)},
                 sweep->samples * sizeof(float)}};
    s->arguments.peaks_ready = gpu_signal(queue);
    s->stages[2] = rows_stage(s);
    s->stages[3] =
        (Stage){gpu_kernel(queue, "localizer_peaks"),
                {{SWEEP_COLUMNS / PEAK_COLUMNS, MAP_ROWS}, {PEAK_COLUMNS, PEAK_SPAN + 1}}};
    s->arguments.shares = GPU_NEW(queue, float, s->arguments.chunks * SWEEP_ROWS * SWEEP_COLUMNS);
    s->arguments.host_peaks =
        (Peaks){GPU_NEW_PINNED(queue, float, MAP_CELLS), GPU_NEW_PINNED(queue, int, MAP_CELLS)};
}

Scanner *scanner_on_gpu(const Plan *plan, Tape tape, Gpu *gpu, Error *error) {
    GpuQueue *queue = gpu_queue_create(gpu, GPU_BACKGROUND, error);
    if (!queue)
        return nullptr;
    GpuScanner *s = memory_new(sizeof *s);
    s->queue = queue;
    s->arguments = (ScanArguments){
        .observation = plan->observation, .table = plan->table, .sweep = plan->sweep};
    spectra_prepare(s, tape);
    if (plan->method == METHOD_MVDR)
        sweep_prepare(s);
    else
        search_prepare(s);
    gpu_graph_begin(queue);
    for (int i = 0; i < STAGES; i++)
        gpu_launch(queue, s->stages[i].kernel, s->stages[i].shape, &s->arguments);
    s->graph = gpu_graph_end(queue);
    s->scanner = (Scanner){gpu_scan, gpu_sweep, gpu_scanner_destroy, s->arguments.host_cells,
                           s->arguments.host_peaks};
    if (gpu_finish(queue, error))
        return &s->scanner;
    gpu_scanner_destroy(&s->scanner);
    return nullptr;
}
