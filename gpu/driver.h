// The table through which the runtime calls its module. All bookkeeping stays on the runtime's
// side.
#pragma once

#include "gpu/gpu.h"

#define DRIVER_MODULE "libtacet-cuda.so"
#define DRIVER_SYMBOL "tacet_driver"
#define DRIVER_MISSING "no NVIDIA driver is installed (libcuda.so.1 is missing)"

// nullptr for success; otherwise the cause, in a text that lives for ever.
typedef const char *Failure;

typedef enum {
    OBJECT_STREAM,
    OBJECT_EVENT,
    OBJECT_MEMORY,
    OBJECT_PINNED,
    OBJECT_FFT,
    OBJECT_GRAPH,
} ObjectKind;

typedef struct {
    GpuFftKind kind;
    int size, batch, real_stride, complex_stride;
} FftLayout;

// After `select`, a thread's calls go to that device.
typedef struct {
    const char *version;   // the module and the program come from the same release
    int64_t poll_interval; // nanoseconds between calls of `query` during a wait

    Failure (*count)(int *devices); // 0 where the driver finds none
    Failure (*select)(int device);
    Failure (*describe)(int device, GpuInfo *);
    int (*processes)(int device); // that compute on it; 0 if unknown

    Failure (*stream)(GpuPriority, void **stream);
    Failure (*event)(void **event);
    Failure (*allocate)(ObjectKind, size_t bytes, void **memory);
    Failure (*fft)(void *stream, FftLayout, void **fft);
    void (*destroy)(ObjectKind, void *object);

    // A kernel is the address that the module exports under its name.
    Failure (*load)(void *kernel, const GpuInfo *);
    Failure (*occupancy)(void *kernel, int threads, size_t shared, int *blocks_per_multiprocessor);

    Failure (*launch)(void *stream, void *kernel, const GpuShape *, const void *arguments);
    Failure (*copy)(void *stream, void *to, const void *from, size_t bytes);
    Failure (*zero)(void *stream, void *memory, size_t bytes);
    Failure (*fft_run)(void *fft, void *in, void *out);
    Failure (*follow)(void *stream, void *other, void *event);

    Failure (*graph_begin)(void *stream);
    Failure (*graph_end)(void *stream, void **graph);
    Failure (*graph_launch)(void *stream, void *graph);

    Failure (*query)(void *stream, bool *idle);
    Failure (*finish)(void *stream);
} Driver;

struct Gpu {
    const Driver *driver;
    void *module;
    int index;
    GpuInfo info;
};

// Makes it the calling thread's device.
Failure gpu_select(const Gpu *) REALTIME;

// gpu_graph_launch for a second thread, while the first may be using the queue. It notes no error.
void gpu_graph_launch_beside(const GpuQueue *, GpuGraph *) REALTIME;
