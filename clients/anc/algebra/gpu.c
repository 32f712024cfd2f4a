// The GPU back end: one short kernel per operation, in a queue that audio overtakes.
#include "gpu/gpu.h"
#include "clients/anc/algebra/algebra.h"

#include <stdlib.h>

constexpr int THREADS = 128;
constexpr int DOT_THREADS = 256;
constexpr int SAMPLES_PER_THREAD = 4;

typedef struct {
    Algebra algebra;
    GpuQueue *queue;
    const GpuKernel *blend, *dot, *product, *sweep;
} Device;

static float *device_allocate(Algebra *algebra, size_t floats, bool shared) {
    GpuQueue *queue = ((Device *)algebra)->queue;
    return shared ? GPU_NEW_PINNED(queue, float, floats) : GPU_NEW(queue, float, floats);
}

static void device_plan(Algebra *algebra, Signals *signals) {
    GpuQueue *queue = ((Device *)algebra)->queue;
    int real = signals->time.stride, pairs = signals->spectra.stride / 2;
    signals->forward = gpu_fft(queue, GPU_FFT_FORWARD, signals->size, signals->rows, real, pairs);
    signals->inverse = gpu_fft(queue, GPU_FFT_INVERSE, signals->size, signals->rows, real, pairs);
}

static void device_transform(Algebra *algebra, const Signals *signals, bool inverse) {
    GpuQueue *queue = ((Device *)algebra)->queue;
    if (inverse)
        gpu_fft_run(queue, signals->inverse, signals->spectra.at, signals->time.at);
    else
        gpu_fft_run(queue, signals->forward, signals->time.at, signals->spectra.at);
}

static void device_blend(Algebra *algebra, const Blend *blends, int count) {
    Device *device = (Device *)algebra;
    GpuShape shape = {{blends->rows, CEIL_DIV(blends->count, THREADS * SAMPLES_PER_THREAD)},
                      {THREADS}};
    for (int i = 0; i < count; i++)
        gpu_launch(device->queue, device->blend, shape, &blends[i]);
}

static void device_dot(Algebra *algebra, const Dot *dot) {
    Device *device = (Device *)algebra;
    gpu_launch(device->queue, device->dot, (GpuShape){{dot->rows}, {DOT_THREADS}}, dot);
}

// Rows change fastest, so that the blocks that run together share their second factor.
static void device_product(Algebra *algebra, const Product *product) {
    Device *device = (Device *)algebra;
    GpuShape shape = {{product->rows * product->columns, CEIL_DIV(product->bins, 2 * THREADS)},
                      {THREADS}};
    gpu_launch(device->queue, device->product, shape, product);
}

static void device_sweep(Algebra *algebra, const Sweep *sweep) {
    Device *device = (Device *)algebra;
    GpuShape shape = {
        {sweep->size * sweep->size, CEIL_DIV(sweep->bins, THREADS * SAMPLES_PER_THREAD)},
        {THREADS}};
    gpu_launch(device->queue, device->sweep, shape, sweep);
}

static bool device_finish(Algebra *algebra, Error *error) {
    return gpu_finish(((Device *)algebra)->queue, error);
}

static void device_destroy(Algebra *algebra) {
    gpu_queue_destroy(((Device *)algebra)->queue);
    free(algebra);
}

Algebra *algebra_create_gpu(Gpu *gpu, Error *error) {
    GpuQueue *queue = gpu_queue_create(gpu, GPU_BACKGROUND, error);
    if (!queue)
        return nullptr;
    Device *device = memory_new(sizeof *device);
    *device = (Device){
        .algebra = {device_allocate, device_plan, device_transform, device_blend, device_dot,
                    device_product, device_sweep, device_finish, device_destroy},
        .queue = queue,
        .blend = gpu_kernel(queue, "algebra_blend_rows"),
        .dot = gpu_kernel(queue, "algebra_dot_rows"),
        .product = gpu_kernel(queue, "algebra_multiply_bins"),
        .sweep = gpu_kernel(queue, "algebra_sweep_bins"),
    };
    return &device->algebra;
}
