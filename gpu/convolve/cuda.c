// The convolver on the GPU: one graph per block.
#include "gpu/convolve/backend.h"
#include "gpu/convolve/launches.h"
#include "gpu/convolve/partitions.h"
#include "gpu/gpu.h"

#include <string.h>

constexpr int UPLOAD_FLOATS = 2 << 20;

typedef struct {
    Convolver base;
    Partitions parts;
    GpuQueue *queue;
    GpuGraph *graph;
    const GpuKernel *hand_over;
    GpuSignal signal;
    uint32_t launched;
    Moment moment, *pinned;
    float *windows; // [sender][size], pinned: the latest input
    float *results; // [receiver][size], pinned, which end with the output
} Cuda;

static GpuShape shape_over_chunks(const Mix *mix, int blocks) {
    return (GpuShape){{blocks}, {GPU_WIDTH, MIN(mix->chunks, MAX_SLICES)}};
}

// Transforms the responses a few paths at a time, on a queue whose memory then goes.
static bool filters_upload(const Partitions *plan, const Responses *responses, Gpu *gpu,
                           Error *error) {
    const Mix *mix = &plan->mix;
    GpuQueue *queue = gpu_queue_create(gpu, GPU_BACKGROUND, error);
    if (!queue)
        return false;
    int paths = mix->senders * mix->receivers, size = plan->size, parts = mix->partitions;
    int batch = CLAMP(UPLOAD_FLOATS / size / parts, 1, paths);
    float *frames = GPU_NEW_PINNED(queue, float, (size_t)batch * parts * size);
    float *spectra = GPU_NEW(queue, float, spectrum_floats(mix, batch * parts));
    GpuFft *fft = gpu_fft(queue, GPU_FFT_FORWARD, size, batch * parts, size, mix->bins);
    const GpuKernel *place = gpu_kernel(queue, "convolver_place");
    for (int first = 0; gpu_finish(queue, error) && first < paths; first += batch) {
        int count = MIN(batch, paths - first) * parts;
        for (int i = 0; i < count; i++)
            partition_cut(plan, responses, first + i / parts, i % parts, frames + (size_t)i * size);
        gpu_fft_run(queue, fft, frames, spectra);
        gpu_launch(queue, place, shape_over_chunks(mix, count),
                   &(PlaceLaunch){*mix, spectra, first});
    }
    bool done = gpu_finish(queue, error);
    gpu_queue_destroy(queue);
    return done;
}

static void graph_record(Cuda *cuda) {
    GpuQueue *queue = cuda->queue;
    const Mix *mix = &cuda->parts.mix;
    int size = cuda->parts.size;
    size_t result_bytes = sizeof(float) * mix->receivers * size;
    float *results = gpu_alloc(queue, result_bytes);
    MixLaunch launch = {*mix, cuda->pinned, GPU_NEW(queue, Moment, 1)};
    GpuFft *forward = gpu_fft(queue, GPU_FFT_FORWARD, size, mix->senders, size, mix->bins);
    GpuFft *inverse = gpu_fft(queue, GPU_FFT_INVERSE, size, mix->receivers, size, mix->bins);
    const GpuKernel *store = gpu_kernel(queue, "convolver_store");
    const GpuKernel *mixer = gpu_kernel(queue, "convolver_mix");

    gpu_graph_begin(queue);
    gpu_fft_run(queue, forward, cuda->windows, mix->sent);
    gpu_launch(queue, store, shape_over_chunks(mix, mix->senders), &launch);
    gpu_launch(
        queue, mixer,
        (GpuShape){{mix->receivers, mix->chunks}, {GPU_WIDTH, MIN(mix->senders, MAX_SLICES)}},
        &launch);
    gpu_fft_run(queue, inverse, mix->heard, results);
    gpu_deliver(queue, cuda->results, results, result_bytes, cuda->signal);
    cuda->graph = gpu_graph_end(queue);
}

static bool cuda_create(Convolver *convolver, const Responses *responses, const Setup *setup,
                        Error *error) {
    Cuda *cuda = (Cuda *)convolver;
    cuda->parts = partitions_plan(responses, 0, responses->length, setup->period, GPU_WIDTH);
    Mix *mix = &cuda->parts.mix;
    GpuQueue *queue = cuda->queue = gpu_queue_create(setup->gpu, GPU_AUDIO, error);
    if (!queue)
        return false;
    mix->filters = GPU_NEW(queue, float, filter_floats(mix));
    mix->history = GPU_NEW(queue, float, history_floats(mix));
    mix->ahead = GPU_NEW(queue, float, ahead_floats(mix));
    mix->sent = GPU_NEW(queue, float, spectrum_floats(mix, mix->senders));
    mix->heard = GPU_NEW(queue, float, spectrum_floats(mix, mix->receivers));
    cuda->windows = GPU_NEW_PINNED(queue, float, (size_t)mix->senders * cuda->parts.size);
    cuda->results = GPU_NEW_PINNED(queue, float, (size_t)mix->receivers * cuda->parts.size);
    cuda->pinned = GPU_NEW_PINNED(queue, Moment, 1);
    cuda->signal = gpu_signal(queue);
    cuda->hand_over = gpu_kernel(queue, "convolver_hand_over");
    graph_record(cuda);
    return gpu_finish(queue, error) && filters_upload(&cuda->parts, responses, setup->gpu, error);
}

static void cuda_destroy(Convolver *convolver) { gpu_queue_destroy(((Cuda *)convolver)->queue); }

static BlockStatus cuda_wait(Convolver *convolver, int64_t deadline) {
    Cuda *cuda = (Cuda *)convolver;
    GpuStatus status = gpu_wait(cuda->queue, cuda->signal, cuda->launched, deadline);
    return status == GPU_READY ? BLOCK_DONE : status == GPU_LATE ? BLOCK_LATE : BLOCK_FAILED;
}

static BlockStatus cuda_run(Convolver *convolver, const float *const *in, float *const *out,
                            int64_t deadline) {
    Cuda *cuda = (Cuda *)convolver;
    size_t period = convolver->period, size = cuda->parts.size, kept = size - period;
    for (int s = 0; s < convolver->senders; s++) {
        float *window = cuda->windows + s * size;
        memmove(window, window + period, sizeof(float) * kept);
        memcpy(window + kept, in[s], sizeof(float) * period);
    }
    cuda->moment.slot = (cuda->moment.slot + 1) % cuda->parts.mix.partitions;
    cuda->moment.turn = (cuda->moment.turn + 1) % AHEAD;
    *cuda->pinned = cuda->moment;
    gpu_graph_launch(cuda->queue, cuda->graph);
    cuda->launched++;
    BlockStatus status = cuda_wait(convolver, deadline);
    cuda->moment.spoilt = status != BLOCK_DONE;
    for (int r = 0; status == BLOCK_DONE && r < convolver->receivers; r++)
        memcpy(out[r], cuda->results + r * size + kept, sizeof(float) * period);
    return status;
}

static size_t windows_bytes(const Cuda *cuda) {
    return sizeof(float) * cuda->base.senders * cuda->parts.size;
}

static void cuda_clear(Convolver *convolver) {
    Cuda *cuda = (Cuda *)convolver;
    const Mix *mix = &cuda->parts.mix;
    memset(cuda->windows, 0, windows_bytes(cuda));
    gpu_zero(cuda->queue, mix->history, sizeof(float) * history_floats(mix));
    gpu_zero(cuda->queue, mix->ahead, sizeof(float) * ahead_floats(mix));
}

static void cuda_inherit(Convolver *convolver, Convolver *from) {
    Cuda *cuda = (Cuda *)convolver, *other = (Cuda *)from;
    const Mix *mix = &cuda->parts.mix;
    memcpy(cuda->windows, other->windows, windows_bytes(cuda));
    gpu_queue_follow(cuda->queue, other->queue);
    gpu_launch(cuda->queue, cuda->hand_over, (GpuShape){{mix->senders, mix->chunks}, {GPU_WIDTH}},
               &(Handover){*mix, other->parts.mix, cuda->moment.slot, other->moment.slot});
    gpu_queue_follow(other->queue, cuda->queue); // or it could overwrite or free its history first
    cuda->moment.spoilt = true;
}

const ConvolverBackend convolver_cuda = {sizeof(Cuda), cuda_create, cuda_destroy, cuda_wait,
                                         cuda_run,     cuda_clear,  cuda_inherit};
