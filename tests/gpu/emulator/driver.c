// The driver table of the emulated GPU. It refuses what real CUDA refuses.
#include "tests/gpu/emulator/faults.h"
#include "tests/gpu/emulator/streams.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// A small sm_75, the least that Tacet runs on.
constexpr int MULTIPROCESSORS = 4;
constexpr int MAX_THREADS = 1024;
constexpr int MAX_SHARED = 64 << 10;
constexpr int MAX_ARGUMENTS = 4096;
constexpr int MAX_BACKLOG = 1024; // steps that wait before a launch has to

typedef struct Allocation {
    struct Allocation *next;
    char *start;
    size_t bytes;
    bool pinned;
} Allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Faults faults;
static Allocation *allocations;
static size_t device_bytes;
static thread_local bool selected, recording;

static void device_unlock(const int *held) { (void)held, pthread_mutex_unlock(&lock); }
#define LOCKED                                                                                     \
    __attribute__((cleanup(device_unlock), unused)) const int held = pthread_mutex_lock(&lock)

static Failure device_failure() {
    if (!selected)
        emulator_abort("this thread has selected no device");
    return faults.lost ? "unspecified launch failure" : nullptr;
}

void emulator_fault(const char *words);
void emulator_fault(const char *words) {
    LOCKED;
    faults = faults_parse(words);
}

__attribute__((constructor)) static void device_start() {
    emulator_fault(getenv("TACET_TEST_FAULT") ?: "");
}

static Failure device_count(int *devices) {
    LOCKED;
    *devices = 1;
    return faults.no_driver ? DRIVER_MISSING : nullptr;
}

static Failure device_select(int device) {
    selected = device == 0;
    return nullptr;
}

static Failure device_describe(int, GpuInfo *info) {
    LOCKED;
    *info = (GpuInfo){"emulated GPU",        75,      MULTIPROCESSORS, MAX_THREADS,
                      (size_t)faults.memory, 1 << 20, MAX_SHARED};
    return nullptr;
}

static int device_processes(int) {
    LOCKED;
    return 1 + faults.shared;
}

// The allocation that holds these bytes, or nullptr for pageable memory.
static const Allocation *allocation_find(const void *memory, size_t bytes) {
    for (const Allocation *each = allocations; each; each = each->next) {
        size_t offset = (uintptr_t)memory - (uintptr_t)each->start;
        if (offset < each->bytes && bytes > each->bytes - offset)
            emulator_abort("%zu bytes at offset %zu overrun an allocation of %zu", bytes, offset,
                           each->bytes);
        if (offset < each->bytes)
            return each;
    }
    return nullptr;
}

static Failure memory_allocate(ObjectKind kind, size_t bytes, void **memory) {
    LOCKED;
    bool pinned = kind == OBJECT_PINNED;
    if (recording)
        return "memory cannot be allocated while a graph is recorded";
    if (device_failure())
        return device_failure();
    if ((!pinned && (double)(device_bytes + bytes) > faults.memory) ||
        posix_memalign(memory, 256, bytes))
        return "out of memory";
    Allocation *allocation = memory_new(sizeof *allocation);
    *allocation = (Allocation){allocations, *memory, bytes, pinned};
    allocations = allocation;
    device_bytes += pinned ? 0 : bytes;
    return nullptr;
}

static void memory_free(void *memory) {
    Allocation **link = &allocations;
    while ((*link)->start != memory)
        link = &(*link)->next;
    Allocation *allocation = *link;
    *link = allocation->next;
    device_bytes -= allocation->pinned ? 0 : allocation->bytes;
    free(allocation);
    free(memory);
}

static Failure stream_create(GpuPriority, void **handle) {
    LOCKED;
    if (!device_failure())
        *handle = memcpy(memory_new(sizeof(Stream)), &(Stream){.users = 1}, sizeof(Stream));
    return device_failure();
}

static Failure event_create(void **event) {
    *event = memory_new(1);
    return nullptr;
}

static Failure stream_query(void *handle, bool *idle) {
    LOCKED;
    Stream *stream = handle;
    if (stream->recording)
        return "a queue cannot be waited for while a graph is recorded";
    *idle = !device_failure() && stream_advance(stream);
    return device_failure();
}

static Failure stream_finish(void *stream) {
    bool idle = false;
    Failure failure;
    while (!(failure = stream_query(stream, &idle)) && !idle)
        clock_sleep(0.0002);
    return failure;
}

static Failure stream_submit(Stream *stream, const Step *step, const void *arguments) {
    if (device_failure())
        return device_failure();
    if (stream->added - stream->done > MAX_BACKLOG)
        stream_advance(stream);
    stream_add(stream, step, arguments);
    return nullptr;
}

// As on a real GPU, the launch that kills the device succeeds, and a later call fails.
static Failure stream_launch(Stream *stream, const Step *steps, const void *arguments) {
    Failure failure = device_failure();
    int64_t stall = stream->recording ? 0 : faults_strike(&faults);
    if (stall)
        stream_add(stream, &(Step){.kind = STEP_STALL, .until = clock_now() + stall}, nullptr);
    for (const Step *step = steps; step; step = step->next)
        stream_submit(stream, step, arguments ?: step->arguments);
    return failure;
}

static Failure plan_create(void *stream, FftLayout layout, void **fft) {
    int bins = layout.size / 2 + 1;
    if (layout.size < 1 || layout.batch < 1)
        return "cuFFT refuses the size";
    Plan *plan = memory_new(sizeof *plan);
    *plan = (Plan){stream, layout, fft_create(layout.size),
                   aligned_alloc(64, ROUND_UP(sizeof(Complex) * (size_t)bins, 64)),
                   aligned_alloc(64, ROUND_UP(sizeof(Complex) * (size_t)bins, 64))};
    *fft = plan;
    return nullptr;
}

static Failure plan_submit(void *fft, void *in, void *out) {
    LOCKED;
    const Plan *plan = fft;
    FftLayout layout = plan->layout;
    size_t last = (size_t)layout.batch - 1;
    bool forward = layout.kind == GPU_FFT_FORWARD;
    if (((uintptr_t)in | (uintptr_t)out) % sizeof(Complex) || in == out)
        return "cuFFT needs separate arrays aligned to 8 bytes";
    if (!allocation_find(forward ? in : out,
                         sizeof(float) * (last * layout.real_stride + layout.size)) ||
        !allocation_find(forward ? out : in,
                         sizeof(Complex) * (last * layout.complex_stride + layout.size / 2 + 1)))
        return "cuFFT cannot reach pageable memory";
    return stream_submit(plan->stream,
                         &(Step){.kind = STEP_FFT, .plan = plan, .from = in, .to = out}, nullptr);
}

static void object_destroy(ObjectKind kind, void *object) {
    LOCKED;
    Stream *stream = object;
    Plan *plan = object;
    switch (kind) {
    case OBJECT_STREAM:
        steps_free(&stream->waiting);
        stream->done = stream->added;
        stream_release(stream);
        return;
    case OBJECT_MEMORY:
    case OBJECT_PINNED:
        memory_free(object);
        return;
    case OBJECT_FFT:
        fft_destroy(plan->fft);
        free(plan->samples);
        free(plan->bins);
        break;
    case OBJECT_GRAPH:
        steps_free(object);
        break;
    case OBJECT_EVENT:
        break;
    }
    free(object);
}

static Failure kernel_load(void *kernel, const GpuInfo *) {
    return ((EmulatedKernel *)kernel)->argument_size > MAX_ARGUMENTS
               ? "a kernel takes at most 4096 bytes of arguments"
               : nullptr;
}

static Failure kernel_occupancy(void *, int threads, size_t shared, int *blocks) {
    *blocks = MIN(MIN(16, MAX_THREADS / ROUND_UP(threads, 32)), (int)(MAX_SHARED / MAX(shared, 1)));
    return nullptr;
}

static Failure kernel_launch(void *stream, void *handle, const GpuShape *shape,
                             const void *arguments) {
    LOCKED;
    const EmulatedKernel *kernel = handle;
    const int *blocks = shape->blocks, *threads = shape->threads;
    if (MIN(threads[0], threads[1]) < 1 || (int64_t)threads[0] * threads[1] > kernel->most_threads)
        return "a block has more threads than the kernel allows";
    if (MIN(blocks[0], MIN(blocks[1], blocks[2])) < 1 || MAX(blocks[1], blocks[2]) > 65535)
        return "a grid has at most 65535 blocks in y and in z";
    if (shape->shared > MAX_SHARED)
        return "a block asks for more shared memory than the GPU has";
    return stream_launch(stream, &(Step){.kind = STEP_KERNEL, .kernel = kernel, .shape = *shape},
                         arguments);
}

static Failure memory_copy(void *handle, void *to, const void *from, size_t bytes) {
    Stream *stream = handle;
    {
        LOCKED;
        const Allocation *target = allocation_find(to, bytes),
                         *source = allocation_find(from, bytes);
        if (target && source)
            return stream_submit(stream,
                                 &(Step){.kind = STEP_COPY, .to = to, .from = from, .bytes = bytes},
                                 nullptr);
        if (stream->recording)
            return "a graph cannot copy pageable memory";
    }
    Failure failure = stream_finish(stream);
    if (!failure)
        memcpy(to, from, bytes);
    return failure;
}

static Failure memory_zero(void *stream, void *memory, size_t bytes) {
    LOCKED;
    if (!allocation_find(memory, bytes))
        return "the GPU cannot zero pageable memory";
    return stream_submit(stream, &(Step){.kind = STEP_ZERO, .to = memory, .bytes = bytes}, nullptr);
}

static Failure stream_follow(void *handle, void *other_handle, void *) {
    LOCKED;
    Stream *stream = handle, *other = other_handle;
    if (stream->recording || other->recording)
        return "a graph cannot follow another queue";
    return stream_submit(
        stream, &(Step){.kind = STEP_FOLLOW, .other = other, .until = other->added}, nullptr);
}

static Failure graph_begin(void *handle) {
    LOCKED;
    Stream *stream = handle;
    if (stream->recording)
        return "a graph is already being recorded";
    recording = stream->recording = !device_failure();
    return device_failure();
}

static Failure graph_end(void *handle, void **graph) {
    LOCKED;
    Stream *stream = handle;
    *graph = memcpy(memory_new(sizeof(Steps)), &stream->recorded, sizeof(Steps));
    stream->recorded = (Steps){};
    recording = stream->recording = false;
    return nullptr;
}

static Failure graph_launch(void *handle, void *graph) {
    LOCKED;
    Stream *stream = handle;
    return stream->recording ? "a graph cannot launch a graph"
                             : stream_launch(stream, ((Steps *)graph)->first, nullptr);
}

const Driver tacet_driver = {
    TACET_VERSION,    0,
    device_count,     device_select,
    device_describe,  device_processes,
    stream_create,    event_create,
    memory_allocate,  plan_create,
    object_destroy,   kernel_load,
    kernel_occupancy, kernel_launch,
    memory_copy,      memory_zero,
    plan_submit,      stream_follow,
    graph_begin,      graph_end,
    graph_launch,     stream_query,
    stream_finish,
};
