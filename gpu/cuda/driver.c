// The driver table over CUDA and cuFFT.
#include "gpu/driver.h"
#include "gpu/cuda/processes.h"

#include <cuda_runtime_api.h>
#include <cufft.h>
#include <stdio.h>
#include <stdlib.h>

static Failure cuda(cudaError_t code) {
    if (code == cudaSuccess)
        return nullptr;
    cudaGetLastError(); // or cuFFT would take it for its own
    if (code == cudaErrorInsufficientDriver)
        return "the NVIDIA driver is older than the CUDA toolkit that built Tacet; update it";
    if (code == cudaErrorNoKernelImageForDevice)
        return "Tacet was not built for this GPU; see the build option gpu_targets";
    return cudaGetErrorString(code);
}

static Failure cufft(cufftResult code) {
    return code == CUFFT_SUCCESS        ? nullptr
           : code == CUFFT_ALLOC_FAILED ? "out of memory"
           : code == CUFFT_INVALID_SIZE || code == CUFFT_INVALID_VALUE
               ? "cuFFT refuses the size or the alignment"
               : "cuFFT failed";
}

static Failure device_count(int *devices) {
    int version = 0;
    if (cuda(cudaDriverGetVersion(&version)) || !version)
        return DRIVER_MISSING;
    cudaError_t code = cudaGetDeviceCount(devices);
    return code == cudaErrorNoDevice ? nullptr : cuda(code);
}

// Freeing nothing makes the context current on this thread.
static Failure device_select(int device) {
    return cuda(cudaSetDevice(device) ?: cudaFree(nullptr));
}

static Failure device_describe(int device, GpuInfo *info) {
    struct cudaDeviceProp properties = {};
    Failure failure = cuda(cudaGetDeviceProperties(&properties, device));
    *info = (GpuInfo){
        .capability = 10 * properties.major + properties.minor,
        .multiprocessors = properties.multiProcessorCount,
        .threads_per_multiprocessor = properties.maxThreadsPerMultiProcessor,
        .memory = properties.totalGlobalMem,
        .cache = (size_t)properties.l2CacheSize,
        .shared_per_block = properties.sharedMemPerBlockOptin,
    };
    snprintf(info->name, sizeof info->name, "%s", properties.name);
    return failure;
}

static int device_processes(int device) {
    char bus[32];
    return cuda(cudaDeviceGetPCIBusId(bus, sizeof bus, device)) ? 0 : processes_count(bus);
}

static Failure stream_create(GpuPriority priority, void **stream) {
    int lowest = 0, highest = 0; // a higher priority is a smaller number
    cudaDeviceGetStreamPriorityRange(&lowest, &highest);
    int levels[] = {
        [GPU_URGENT] = highest, [GPU_AUDIO] = (lowest + highest) / 2, [GPU_BACKGROUND] = lowest};
    return cuda(cudaStreamCreateWithPriority((cudaStream_t *)stream, cudaStreamNonBlocking,
                                             levels[priority]));
}

static Failure event_create(void **event) {
    return cuda(cudaEventCreateWithFlags((cudaEvent_t *)event, cudaEventDisableTiming));
}

static Failure memory_allocate(ObjectKind kind, size_t bytes, void **memory) {
    return cuda(kind == OBJECT_PINNED ? cudaHostAlloc(memory, bytes, cudaHostAllocMapped)
                                      : cudaMalloc(memory, bytes));
}

static Failure stream_finish(void *stream) { return cuda(cudaStreamSynchronize(stream)); }

typedef struct {
    cufftHandle handle;
    GpuFftKind kind;
} Plan;

static Failure plan_run(void *fft, void *in, void *out) {
    const Plan *plan = fft;
    return cufft(plan->kind == GPU_FFT_FORWARD ? cufftExecR2C(plan->handle, in, out)
                                               : cufftExecC2R(plan->handle, in, out));
}

// cuFFT loads its kernels on their first run, which must not be the audio thread's.
static void plan_warm(Plan *plan, void *stream, FftLayout layout) {
    size_t floats =
        (size_t)MAX(MAX(layout.real_stride, 2 * layout.complex_stride), layout.size + 2);
    size_t bytes = ROUND_UP(sizeof(float) * floats * (size_t)layout.batch, 256);
    void *scratch = nullptr;
    if (cuda(cudaMalloc(&scratch, 2 * bytes)))
        return;
    cudaMemsetAsync(scratch, 0, bytes, stream);
    plan_run(plan, scratch, (char *)scratch + bytes);
    stream_finish(stream);
    cudaFree(scratch);
}

static Failure plan_create(void *stream, FftLayout layout, void **fft) {
    Plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return "out of memory";
    plan->kind = layout.kind;
    int size = layout.size, bins = size / 2 + 1;
    Failure failure =
        cufft(layout.kind == GPU_FFT_FORWARD
                  ? cufftPlanMany(&plan->handle, 1, &size, &size, 1, layout.real_stride, &bins, 1,
                                  layout.complex_stride, CUFFT_R2C, layout.batch)
                  : cufftPlanMany(&plan->handle, 1, &size, &bins, 1, layout.complex_stride, &size,
                                  1, layout.real_stride, CUFFT_C2R, layout.batch));
    if (failure) {
        free(plan);
        return failure;
    }
    cufftSetStream(plan->handle, stream);
    plan_warm(plan, stream, layout);
    *fft = plan;
    return nullptr;
}

static void object_destroy(ObjectKind kind, void *object) {
    switch (kind) {
    case OBJECT_STREAM:
        cuda(cudaStreamDestroy(object));
        break;
    case OBJECT_EVENT:
        cuda(cudaEventDestroy(object));
        break;
    case OBJECT_MEMORY:
        cuda(cudaFree(object));
        break;
    case OBJECT_PINNED:
        cuda(cudaFreeHost(object));
        break;
    case OBJECT_FFT:
        cufftDestroy(((Plan *)object)->handle);
        free(object);
        break;
    case OBJECT_GRAPH:
        cuda(cudaGraphExecDestroy(object));
        break;
    }
}

// Asking for its attributes loads the kernel.
static Failure kernel_load(void *kernel, const GpuInfo *info) {
    struct cudaFuncAttributes attributes = {};
    return cuda(
        cudaFuncGetAttributes(&attributes, kernel)
            ?: cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    (int)(info->shared_per_block - attributes.sharedSizeBytes)));
}

static Failure kernel_occupancy(void *kernel, int threads, size_t shared, int *blocks) {
    return cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared));
}

static Failure kernel_launch(void *stream, void *kernel, const GpuShape *shape,
                             const void *arguments) {
    dim3 grid = {shape->blocks[0], shape->blocks[1], shape->blocks[2]};
    dim3 block = {shape->threads[0], shape->threads[1], 1};
#if CUDART_VERSION >= 12030
    struct cudaFuncAttributes built;
    if (shape->eager && !cuda(cudaFuncGetAttributes(&built, kernel)) && built.ptxVersion >= 90) {
        cudaLaunchAttribute eager = {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                     .val.programmaticStreamSerializationAllowed = 1};
        cudaLaunchConfig_t launch = {grid, block, shape->shared, stream, &eager, 1};
        return cuda(cudaLaunchKernelExC(&launch, kernel, (void *[]){(void *)arguments}));
    }
#endif
    return cuda(cudaLaunchKernel(kernel, grid, block, (void *[]){(void *)arguments}, shape->shared,
                                 stream));
}

static Failure memory_copy(void *stream, void *to, const void *from, size_t bytes) {
    return cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
}

static Failure memory_zero(void *stream, void *memory, size_t bytes) {
    return cuda(cudaMemsetAsync(memory, 0, bytes, stream));
}

static Failure stream_follow(void *stream, void *other, void *event) {
    return cuda(cudaEventRecord(event, other) ?: cudaStreamWaitEvent(stream, event, 0));
}

static Failure graph_begin(void *stream) {
    return cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
}

static Failure graph_end(void *stream, void **graph) {
    cudaGraph_t recording = nullptr;
    cudaError_t code = cudaStreamEndCapture(stream, &recording)
        ?: cudaGraphInstantiateWithFlags((cudaGraphExec_t *)graph, recording, 0)
        ?: cudaGraphUpload(*graph, stream);
    if (recording)
        cudaGraphDestroy(recording);
    return cuda(code);
}

static Failure graph_launch(void *stream, void *graph) {
    return cuda(cudaGraphLaunch(graph, stream));
}

static Failure stream_query(void *stream, bool *idle) {
    cudaError_t code = cudaStreamQuery(stream);
    *idle = code == cudaSuccess;
    return code == cudaErrorNotReady ? nullptr : cuda(code);
}

const Driver tacet_driver = {
    .version = TACET_VERSION,
    .poll_interval = 2000000,
    .count = device_count,
    .select = device_select,
    .describe = device_describe,
    .processes = device_processes,
    .stream = stream_create,
    .event = event_create,
    .allocate = memory_allocate,
    .fft = plan_create,
    .destroy = object_destroy,
    .load = kernel_load,
    .occupancy = kernel_occupancy,
    .launch = kernel_launch,
    .copy = memory_copy,
    .zero = memory_zero,
    .fft_run = plan_run,
    .follow = stream_follow,
    .graph_begin = graph_begin,
    .graph_end = graph_end,
    .graph_launch = graph_launch,
    .query = stream_query,
    .finish = stream_finish,
};
