// The emulator runs kernels as CUDA defines them, is as strict, and its faults reach the runtime.
#include "tests/gpu/fault.h"
#include "tests/gpu/trials.h"

#include <math.h>

static GpuQueue *queue_open(const char *fault) {
    gpu_fault(fault);
    Gpu *gpu;
    GpuQueue *queue;
    assert_ok(gpu = gpu_open(0, &error));
    assert_ok(queue = gpu_queue_create(gpu, GPU_AUDIO, &error));
    return queue;
}

static float *trial_run(GpuQueue *queue, const char *name, GpuShape shape) {
    Trial trial = {GPU_NEW_PINNED(queue, float, 4096)};
    gpu_launch(queue, gpu_kernel(queue, name), shape, &trial);
    gpu_finish(queue, &(Error){});
    return trial.out;
}

// Destroys the queue.
static void assert_failed(GpuQueue *queue, const char *words) {
    Error error = {};
    assert_false(gpu_finish(queue, &error));
    assert_contains(error.text, words);
    gpu_queue_destroy(queue);
}

static void barriers_and_shuffles_sum_a_block(void **) {
    GpuQueue *queue = queue_open("");
    for (int run = 0; run < 4; run++) {
        const float *sums = trial_run(queue, "trial_sum", (GpuShape){{3}, {16, 8}, 16});
        for (int i = 0; i < 3 * 128; i++)
            assert_int_equal(sums[i], i / 128 * 128 * 128 + 127 * 64);
    }
    gpu_queue_destroy(queue);
}

static void halves_of_a_warp_meet_apart(void **) {
    GpuQueue *queue = queue_open("");
    const float *results = trial_run(queue, "trial_diverge", (GpuShape){{1}, {32}});
    for (int lane = 0; lane < 32; lane++)
        assert_true(results[lane] == (lane < 16 ? lane % 8 + 1 : 108));
    gpu_queue_destroy(queue);
}

static void a_missing_barrier_shows(void **) {
    GpuQueue *queue = queue_open("");
    const float *results = trial_run(queue, "trial_race", (GpuShape){{1}, {64}, 256});
    assert_true(isnan(results[0] + results[63]));
    gpu_queue_destroy(queue);
}

static void what_cuda_refuses_is_refused(void **) {
    GpuQueue *queue = queue_open("");
    trial_run(queue, "trial_sum", (GpuShape){{1}, {1024}, 128});
    assert_failed(queue, "more threads");

    queue = queue_open("");
    float *memory = GPU_NEW(queue, float, 256), pageable[4] = {};
    gpu_fft_run(queue, gpu_fft(queue, GPU_FFT_FORWARD, 16, 1, 16, 9), memory + 1, memory + 64);
    assert_failed(queue, "aligned");

    queue = queue_open("");
    memory = GPU_NEW(queue, float, 4);
    gpu_graph_begin(queue);
    gpu_copy(queue, memory, pageable, sizeof pageable);
    assert_null(gpu_graph_end(queue));
    assert_failed(queue, "pageable");
}

static void no_driver_is_named(void **) {
    gpu_fault("no-driver");
    Error error = {};
    assert_null(gpu_open(0, &error));
    assert_contains(error.text, "no NVIDIA driver");
}

static void too_little_memory_is_named(void **) {
    GpuQueue *queue = queue_open("memory=1000000");
    void *first = gpu_alloc(queue, 800000);
    gpu_release(queue, first);
    assert_non_null(gpu_alloc(queue, 800000));
    assert_null(gpu_alloc(queue, 800000));
    assert_failed(queue, "GPU memory");
}

static void a_stall_is_late_and_then_ready(void **) {
    GpuQueue *queue = queue_open("stall=300 after=1");
    GpuSignal signal = gpu_signal(queue);
    gpu_signal_raise(queue, signal);
    gpu_signal_raise(queue, signal);
    assert_int_equal(gpu_wait(queue, signal, 1, 0), GPU_READY);
    assert_int_equal(gpu_wait(queue, signal, 2, clock_now() + 1000000), GPU_LATE);
    assert_int_equal(gpu_wait(queue, signal, 2, NO_DEADLINE), GPU_READY);
    gpu_queue_destroy(queue);
}

static void a_lost_device_ends_the_wait(void **) {
    GpuQueue *queue = queue_open("lose after=2");
    GpuSignal signal = gpu_signal(queue);
    for (uint32_t count = 1; count <= 4; count++) {
        gpu_signal_raise(queue, signal);
        assert_int_equal(gpu_wait(queue, signal, count, NO_DEADLINE),
                         count <= 2 ? GPU_READY : GPU_LOST);
    }
    assert_failed(queue, "launch failure");
}

static void another_process_is_counted(void **) {
    Gpu *gpu;
    gpu_fault("");
    assert_ok(gpu = gpu_open(0, &error));
    assert_int_equal(gpu_other_processes(gpu), 0);
    gpu_fault("shared");
    assert_int_equal(gpu_other_processes(gpu), 1);
}

TEST_MAIN(TEST(barriers_and_shuffles_sum_a_block), TEST(halves_of_a_warp_meet_apart),
          TEST(a_missing_barrier_shows), TEST(what_cuda_refuses_is_refused),
          TEST(no_driver_is_named), TEST(too_little_memory_is_named),
          TEST(a_stall_is_late_and_then_ready), TEST(a_lost_device_ends_the_wait),
          TEST(another_process_is_counted))
