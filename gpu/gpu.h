// The GPU runtime that all clients share. CUDA lives in a module that is opened at run time, so
// nothing here names a CUDA type and a program starts without it.
//
// A kernel is `KERNEL name(Arguments arguments)` in a file of `kernel_sources`; see gpu/kernel.cuh.
// C code finds it by name and launches it with a pointer to that one struct.
#pragma once

#include "common/base/base.h"
#include "gpu/signal.h"

typedef struct Gpu Gpu;
typedef struct GpuQueue GpuQueue;
typedef struct GpuKernel GpuKernel;
typedef struct GpuFft GpuFft;
typedef struct GpuGraph GpuGraph;

typedef struct {
    char name[256];
    int capability; // 90 for sm_90
    int multiprocessors, threads_per_multiprocessor;
    size_t memory, cache, shared_per_block; // bytes; the last is the most a launch may ask for
} GpuInfo;

// One context per device, shared by the whole process until it ends.
Gpu *gpu_open(int index, Error *);
const GpuInfo *gpu_info(const Gpu *);
// How many other processes compute on it now, and so take turns with this one; 0 if that cannot be
// learnt. It takes some milliseconds.
int gpu_other_processes(const Gpu *);

// A queue is a stream, and owns all that is made through it. One thread uses it at a time. Its
// first error sticks, and turns later calls into no-ops that return nullptr, so check once at the
// end.
typedef enum { GPU_URGENT, GPU_AUDIO, GPU_BACKGROUND } GpuPriority;
GpuQueue *gpu_queue_create(Gpu *, GpuPriority, Error *);
void gpu_queue_destroy(GpuQueue *);   // waits for its work; accepts nullptr
bool gpu_finish(GpuQueue *, Error *); // waits for its work; false after any error

// Both are zeroed. Kernels read and write pinned memory at its host address.
void *gpu_alloc(GpuQueue *, size_t bytes);
void *gpu_alloc_pinned(GpuQueue *, size_t bytes);
void gpu_release(GpuQueue *, void *memory); // either kind, ahead of the queue; waits for its work
#define GPU_NEW(queue, Type, count) ((Type *)gpu_alloc(queue, sizeof(Type) * (size_t)(count)))
#define GPU_NEW_PINNED(queue, Type, count)                                                         \
    ((Type *)gpu_alloc_pinned(queue, sizeof(Type) * (size_t)(count)))

// In any direction, in queue order. REALTIME when the host side is pinned.
void gpu_copy(GpuQueue *, void *to, const void *from, size_t bytes);
void gpu_zero(GpuQueue *, void *memory, size_t bytes) REALTIME;

typedef struct {
    int blocks[3];  // 0 counts as 1
    int threads[2]; // likewise
    size_t shared;  // bytes of dynamic shared memory
    // Inside a graph: it may start while the kernel before it still runs, where the GPU can do so,
    // and calls predecessor_wait before it touches anything that changes.
    bool eager;
} GpuShape;

const GpuKernel *gpu_kernel(GpuQueue *, const char *name);
// How many such blocks the whole device runs at once.
int gpu_resident_blocks(GpuQueue *, const GpuKernel *, int threads, size_t shared);
void gpu_launch(GpuQueue *, const GpuKernel *, GpuShape, const void *arguments) REALTIME;

// `batch` unscaled transforms, out of place. Strides run from one to the next, in floats on the
// real side and in (re, im) pairs on the complex side. The inverse spoils its input.
typedef enum { GPU_FFT_FORWARD, GPU_FFT_INVERSE } GpuFftKind;
GpuFft *gpu_fft(GpuQueue *, GpuFftKind, int size, int batch, int real_stride, int complex_stride);
void gpu_fft_run(GpuQueue *, GpuFft *, void *in, void *out) REALTIME;

// Records the calls between these two, with their arguments, to replay as one launch.
void gpu_graph_begin(GpuQueue *);
GpuGraph *gpu_graph_end(GpuQueue *);
void gpu_graph_launch(GpuQueue *, GpuGraph *) REALTIME;

// Later work on `queue` waits for what is on `other` now. Not inside a graph.
void gpu_queue_follow(GpuQueue *queue, GpuQueue *other) REALTIME;

// A signal counts up from 0 in host memory. The queue raises it with gpu_signal_raise, or a kernel
// saves that launch by ending with signal_raise.
GpuSignal gpu_signal(GpuQueue *);
void gpu_signal_raise(GpuQueue *, GpuSignal) REALTIME;
// Copies whole floats to pinned memory and raises the signal, in one launch.
void gpu_deliver(GpuQueue *, void *to, const void *from, size_t bytes, GpuSignal) REALTIME;

typedef enum { GPU_READY, GPU_LATE, GPU_LOST } GpuStatus;
// Polls until the signal has been raised `count` times. A deadline of 0 only looks.
GpuStatus gpu_wait(GpuQueue *, GpuSignal, uint32_t count, int64_t deadline) REALTIME;
