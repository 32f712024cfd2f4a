// A queue: what it owns, its first error, and waiting for it with a deadline.
#include "gpu/deliver.h"
#include "gpu/driver.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

// A wait this long is on bulk work, not on audio, so it sleeps between looks.
constexpr int SPIN_NANOSECONDS = 50000000;

typedef struct Object {
    struct Object *next;
    ObjectKind kind;
    void *handle;
    size_t bytes; // of device memory
} Object;

struct GpuKernel {
    GpuKernel *next;
    void *symbol;
    char name[];
};

struct GpuQueue {
    const Gpu *gpu;
    const Driver *driver;
    void *stream, *event;
    Object *objects;
    GpuKernel *kernels;
    const GpuKernel *deliver;
    bool recording;
    size_t bytes;          // of device memory asked for
    Failure failure;       // the first
    const char *failed_in; // the kernel or the kind of call
};

static const char ALLOCATING[] = "allocating";

static bool queue_note(GpuQueue *queue, const char *doing, Failure failure) {
    if (failure && !queue->failure) {
        queue->failure = failure;
        queue->failed_in = doing;
    }
    return !failure;
}

static bool queue_enter(GpuQueue *queue) {
    return !queue->failure && queue_note(queue, "starting", gpu_select(queue->gpu));
}

// Calls the driver unless the queue has failed; true if all is still well.
#define CALL(queue, doing, function, ...)                                                          \
    (queue_enter(queue) && queue_note(queue, doing, (queue)->driver->function(__VA_ARGS__)))

static void *queue_own(GpuQueue *queue, ObjectKind kind, void *handle) {
    Object *object = memory_new(sizeof *object);
    *object = (Object){queue->objects, kind, handle};
    queue->objects = object;
    return handle;
}

// Even a queue that has failed may have work in flight.
static void queue_drain(GpuQueue *queue) {
    if (queue->stream && !gpu_select(queue->gpu))
        queue_note(queue, "running", queue->driver->finish(queue->stream));
}

static void object_destroy(GpuQueue *queue, Object **link) {
    Object *object = *link;
    *link = object->next;
    queue->bytes -= object->bytes;
    queue->driver->destroy(object->kind, object->handle);
    free(object);
}

GpuQueue *gpu_queue_create(Gpu *gpu, GpuPriority priority, Error *error) {
    GpuQueue *queue = memory_new(sizeof *queue);
    *queue = (GpuQueue){.gpu = gpu, .driver = gpu->driver};
    if (CALL(queue, "starting", stream, priority, &queue->stream))
        queue_own(queue, OBJECT_STREAM, queue->stream);
    if (CALL(queue, "starting", event, &queue->event))
        queue_own(queue, OBJECT_EVENT, queue->event);
    queue->deliver = gpu_kernel(queue, "runtime_deliver");
    if (gpu_finish(queue, error))
        return queue;
    gpu_queue_destroy(queue);
    return nullptr;
}

void gpu_queue_destroy(GpuQueue *queue) {
    if (!queue)
        return;
    gpu_graph_end(queue);
    queue_drain(queue);
    while (queue->objects)
        object_destroy(queue, &queue->objects);
    for (GpuKernel *kernel; (kernel = queue->kernels); free(kernel))
        queue->kernels = kernel->next;
    free(queue);
}

bool gpu_finish(GpuQueue *queue, Error *error) {
    queue_drain(queue);
    if (queue->failed_in == ALLOCATING)
        return fail_system(error, "cannot get %.3g GB of GPU memory (the %s has %.3g GB): %s",
                           (double)queue->bytes / 1e9, queue->gpu->info.name,
                           (double)queue->gpu->info.memory / 1e9, queue->failure);
    return !queue->failure ||
           fail_system(error, "the GPU failed (%s): %s", queue->failed_in, queue->failure);
}

void *gpu_alloc(GpuQueue *queue, size_t bytes) {
    void *memory = nullptr;
    queue->bytes += bytes;
    if (!CALL(queue, ALLOCATING, allocate, OBJECT_MEMORY, MAX(bytes, 1), &memory))
        return nullptr;
    queue_own(queue, OBJECT_MEMORY, memory);
    queue->objects->bytes = bytes;
    gpu_zero(queue, memory, bytes);
    return CALL(queue, "running", finish, queue->stream) ? memory : nullptr;
}

void *gpu_alloc_pinned(GpuQueue *queue, size_t bytes) {
    void *memory = nullptr;
    if (!CALL(queue, "pinning host memory", allocate, OBJECT_PINNED, MAX(bytes, 1), &memory))
        return nullptr;
    return memset(queue_own(queue, OBJECT_PINNED, memory), 0, bytes);
}

void gpu_release(GpuQueue *queue, void *memory) {
    queue_drain(queue);
    Object **link = &queue->objects;
    while (*link && (*link)->handle != memory)
        link = &(*link)->next;
    if (*link)
        object_destroy(queue, link);
}

void gpu_copy(GpuQueue *queue, void *to, const void *from, size_t bytes) {
    (void)(bytes && CALL(queue, "copying", copy, queue->stream, to, from, bytes));
}

void gpu_zero(GpuQueue *queue, void *memory, size_t bytes) {
    (void)(bytes && CALL(queue, "zeroing", zero, queue->stream, memory, bytes));
}

const GpuKernel *gpu_kernel(GpuQueue *queue, const char *name) {
    void *symbol = dlsym(queue->gpu->module, name);
    for (GpuKernel *kernel = queue->kernels; kernel && !queue->failure; kernel = kernel->next)
        if (kernel->symbol == symbol)
            return kernel;
    GpuKernel *kernel = memory_new(sizeof *kernel + strlen(name) + 1);
    *kernel = (GpuKernel){queue->kernels, symbol};
    memcpy(kernel->name, name, strlen(name) + 1);
    queue->kernels = kernel;
    queue_note(queue, kernel->name, symbol ? nullptr : "the CUDA module has no such kernel");
    return CALL(queue, kernel->name, load, symbol, &queue->gpu->info) ? kernel : nullptr;
}

int gpu_resident_blocks(GpuQueue *queue, const GpuKernel *kernel, int threads, size_t shared) {
    int blocks = 1; // callers may divide by it before they check the queue
    (void)CALL(queue, kernel->name, occupancy, kernel->symbol, threads, shared, &blocks);
    return blocks * queue->gpu->info.multiprocessors;
}

void gpu_launch(GpuQueue *queue, const GpuKernel *kernel, GpuShape shape, const void *arguments) {
    for (int i = 0; i < COUNT(shape.blocks); i++)
        shape.blocks[i] = shape.blocks[i] ?: 1;
    for (int i = 0; i < COUNT(shape.threads); i++)
        shape.threads[i] = shape.threads[i] ?: 1;
    (void)CALL(queue, kernel->name, launch, queue->stream, kernel->symbol, &shape, arguments);
}

GpuFft *gpu_fft(GpuQueue *queue, GpuFftKind kind, int size, int batch, int real_stride,
                int complex_stride) {
    void *fft = nullptr;
    FftLayout layout = {kind, size, batch, real_stride, complex_stride};
    return CALL(queue, "planning an FFT", fft, queue->stream, layout, &fft)
               ? queue_own(queue, OBJECT_FFT, fft)
               : nullptr;
}

void gpu_fft_run(GpuQueue *queue, GpuFft *fft, void *in, void *out) {
    (void)CALL(queue, "FFT", fft_run, fft, in, out);
}

void gpu_graph_begin(GpuQueue *queue) {
    queue->recording |= CALL(queue, "recording a graph", graph_begin, queue->stream);
}

GpuGraph *gpu_graph_end(GpuQueue *queue) {
    void *graph = nullptr;
    if (queue->recording &&
        queue_note(queue, "recording a graph",
                   gpu_select(queue->gpu) ?: queue->driver->graph_end(queue->stream, &graph)))
        queue_own(queue, OBJECT_GRAPH, graph);
    queue->recording = false;
    return queue->failure ? nullptr : graph;
}

void gpu_graph_launch(GpuQueue *queue, GpuGraph *graph) {
    (void)CALL(queue, "launching a graph", graph_launch, queue->stream, graph);
}

// A driver may hold a launch back until it is asked about the stream.
void gpu_graph_launch_beside(const GpuQueue *queue, GpuGraph *graph) {
    if (!gpu_select(queue->gpu) && !queue->driver->graph_launch(queue->stream, graph))
        queue->driver->query(queue->stream, &(bool){false});
}

void gpu_queue_follow(GpuQueue *queue, GpuQueue *other) {
    (void)CALL(queue, "following a queue", follow, queue->stream, other->stream, queue->event);
}

GpuSignal gpu_signal(GpuQueue *queue) {
    return (GpuSignal){GPU_NEW_PINNED(queue, uint32_t, 1), GPU_NEW(queue, uint32_t, 2)};
}

void gpu_deliver(GpuQueue *queue, void *to, const void *from, size_t bytes, GpuSignal signal) {
    Delivery delivery = {to, from, (uint32_t)(bytes / sizeof(uint32_t)), signal};
    int blocks =
        MIN((int)CEIL_DIV(delivery.words, DELIVER_THREADS), queue->gpu->info.multiprocessors);
    gpu_launch(queue, queue->deliver, (GpuShape){{blocks}, {blocks ? DELIVER_THREADS : 1}},
               &delivery);
}

void gpu_signal_raise(GpuQueue *queue, GpuSignal signal) {
    gpu_deliver(queue, nullptr, nullptr, 0, signal);
}

static bool signal_reached(GpuSignal signal, uint32_t count) {
    return (int32_t)(__atomic_load_n(signal.seen, __ATOMIC_ACQUIRE) - count) >= 0;
}

GpuStatus gpu_wait(GpuQueue *queue, GpuSignal signal, uint32_t count, int64_t deadline) {
    if (queue->failure)
        return GPU_LOST;
    int64_t start = clock_now(), asked = start;
    while (!signal_reached(signal, count)) {
        int64_t now = clock_now();
        if (now < deadline && now - asked < queue->driver->poll_interval)
            continue;
        // A dead device raises nothing, so only the driver can tell it from a slow one.
        bool idle = false;
        asked = now;
        if (!CALL(queue, "running", query, queue->stream, &idle))
            return GPU_LOST;
        if (signal_reached(signal, count))
            break;
        if (now >= deadline)
            return GPU_LATE;
        if (idle && deadline == NO_DEADLINE) {
            queue_note(queue, "waiting", "its work ended without raising the signal");
            return GPU_LOST;
        }
        if (deadline == NO_DEADLINE && now - start > SPIN_NANOSECONDS)
            clock_sleep(0.001);
    }
    return GPU_READY;
}
