// The GPU runtime, on a real or an emulated GPU.
#include "common/dsp/fft.h"
#include "common/dsp/random.h"
#include "gpu/gpu.h"
#include "tests/support/program.h"

#include <pthread.h>
#include <string.h>

static Gpu *gpu;

static GpuQueue *queue_open(GpuPriority priority) {
    GpuQueue *queue;
    assert_ok(gpu = gpu_open(0, &error));
    assert_ok(queue = gpu_queue_create(gpu, priority, &error));
    return queue;
}

static void errors_name_their_cause_and_stick(void **) {
    Error error = {};
    assert_null(gpu_open(63, &error));
    assert_contains(error.text, "no such GPU");

    GpuQueue *queue = queue_open(GPU_AUDIO);
    assert_null(gpu_kernel(queue, "absent_kernel"));
    assert_null(gpu_alloc(queue, 4));
    gpu_launch(queue, nullptr, (GpuShape){}, nullptr);
    assert_int_equal(gpu_wait(queue, gpu_signal(queue), 1, NO_DEADLINE), GPU_LOST);
    assert_false(gpu_finish(queue, &error));
    assert_contains(error.text, "absent_kernel");
    gpu_queue_destroy(queue);
}

static void too_much_memory_harms_no_other_queue(void **) {
    GpuQueue *greedy = queue_open(GPU_AUDIO), *modest = queue_open(GPU_AUDIO);
    Error failure = {};
    assert_null(gpu_alloc(greedy, 2 * gpu_info(gpu)->memory));
    assert_false(gpu_finish(greedy, &failure));
    assert_contains(failure.text, "GB of GPU memory");
    assert_non_null(gpu_fft(modest, GPU_FFT_FORWARD, 64, 2, 64, 33));
    gpu_queue_destroy(greedy);
    gpu_queue_destroy(modest);
}

static void a_graph_of_ffts_matches_the_definition(void **) {
    constexpr int SIZE = 80;
    constexpr int BATCH = 3;
    constexpr int REAL = 96;
    constexpr int BINS = 48;
    GpuQueue *queue = queue_open(GPU_AUDIO);
    float *in = GPU_NEW_PINNED(queue, float, BATCH *REAL);
    float *back = GPU_NEW_PINNED(queue, float, BATCH *REAL);
    Complex *spectra = GPU_NEW_PINNED(queue, Complex, BATCH * BINS);
    float *samples = GPU_NEW(queue, float, BATCH *REAL);
    Complex *bins = GPU_NEW(queue, Complex, BATCH * BINS);
    GpuFft *forward = gpu_fft(queue, GPU_FFT_FORWARD, SIZE, BATCH, REAL, BINS);
    GpuFft *inverse = gpu_fft(queue, GPU_FFT_INVERSE, SIZE, BATCH, REAL, BINS);
    GpuSignal signal = gpu_signal(queue);
    gpu_graph_begin(queue);
    gpu_copy(queue, samples, in, sizeof(float) * BATCH * REAL);
    gpu_fft_run(queue, forward, samples, bins);
    gpu_copy(queue, spectra, bins, sizeof(Complex) * BATCH * BINS);
    gpu_fft_run(queue, inverse, bins, samples);
    gpu_deliver(queue, back, samples, sizeof(float) * BATCH * REAL, signal);
    GpuGraph *graph = gpu_graph_end(queue);
    assert_ok(gpu_finish(queue, &error));

    Random random = {1};
    double worst = 0;
    for (uint32_t run = 1; run <= 3; run++) {
        for (int i = 0; i < BATCH * REAL; i++)
            in[i] = (float)random_normal(&random);
        gpu_graph_launch(queue, graph);
        assert_int_equal(gpu_wait(queue, signal, run, NO_DEADLINE), GPU_READY);
        for (int row = 0; row < BATCH; row++)
            for (int k = 0; k <= SIZE / 2; k++) {
                double re = spectra[row * BINS + k].re, im = spectra[row * BINS + k].im;
                for (int n = 0, at = row * REAL; n < SIZE; n++, at++) {
                    re -= in[at] * cos(2 * M_PI * k * n / SIZE);
                    im += in[at] * sin(2 * M_PI * k * n / SIZE);
                    worst = fmax(worst, fabsf(back[at] / SIZE - in[at]));
                }
                worst = fmax(worst, hypot(re, im));
            }
    }
    assert_at_most(worst, 2e-5);
    gpu_queue_destroy(queue);
}

// The host reads from the end, where the GPU wrote last.
static void a_signal_never_overtakes_its_data(void **) {
    constexpr int WORDS = 40000;
    GpuQueue *queue = queue_open(GPU_URGENT);
    uint32_t *from = GPU_NEW_PINNED(queue, uint32_t, WORDS);
    uint32_t *to = GPU_NEW_PINNED(queue, uint32_t, WORDS);
    GpuSignal signal = gpu_signal(queue);
    uint32_t runs = strstr(gpu_info(gpu)->name, "emulated") ? 100 : 30000, stale = 0;
    for (uint32_t run = 1; run <= runs; run++) {
        int words = 1 + (int)(random_at(2, run) % (run % 2 ? WORDS : 256));
        for (int i = 0; i < words; i++)
            from[i] = run;
        gpu_deliver(queue, to, from, sizeof *to * (size_t)words, signal);
        assert_int_equal(gpu_wait(queue, signal, run, NO_DEADLINE), GPU_READY);
        while (words--)
            stale += to[words] != run;
    }
    assert_int_equal(stale, 0);
    gpu_queue_destroy(queue);
}

static void a_queue_waits_for_the_one_it_follows(void **) {
    constexpr int WORDS = 1 << 20;
    GpuQueue *first = queue_open(GPU_BACKGROUND), *second = queue_open(GPU_URGENT);
    int *host = GPU_NEW_PINNED(first, int, WORDS), *device = GPU_NEW(first, int, WORDS), last = 0;
    host[WORDS - 1] = 7;
    gpu_copy(first, device, host, sizeof(int) * WORDS);
    gpu_queue_follow(second, first);
    gpu_copy(second, &last, device + WORDS - 1, sizeof last);
    assert_ok(gpu_finish(second, &error));
    assert_int_equal(last, 7);
    gpu_queue_destroy(first);
    gpu_queue_destroy(second);
}

static void a_signal_that_never_comes_ends_the_wait(void **) {
    GpuQueue *queue = queue_open(GPU_AUDIO);
    GpuSignal signal = gpu_signal(queue);
    assert_int_equal(gpu_wait(queue, signal, 1, 0), GPU_LATE);
    assert_int_equal(gpu_wait(queue, signal, 1, clock_now() + 5000000), GPU_LATE);
    assert_int_equal(gpu_wait(queue, signal, 1, NO_DEADLINE), GPU_LOST);
    gpu_queue_destroy(queue);
}

typedef struct {
    GpuQueue *queue;
    GpuSignal signal;
    GpuStatus status;
} Errand;

static void *errand_run(void *context) {
    Errand *errand = context;
    gpu_signal_raise(errand->queue, errand->signal);
    errand->status = gpu_wait(errand->queue, errand->signal, 1, NO_DEADLINE);
    return nullptr;
}

static void a_new_thread_can_use_a_queue(void **) {
    GpuQueue *queue = queue_open(GPU_AUDIO);
    Errand errand = {queue, gpu_signal(queue), GPU_LOST};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, errand_run, &errand), 0);
    pthread_join(thread, nullptr);
    assert_int_equal(errand.status, GPU_READY);
    gpu_queue_destroy(queue);
}

static void another_process_on_the_gpu_is_counted(void **) {
    test_skip_if_emulated();
    assert_ok(gpu = gpu_open(0, &error));
    Program *other = program_start("tacet bench fmgen --backend cuda --seconds 60");
    await_true(gpu_other_processes(gpu) > 0);
    program_stop(other);
}

TEST_MAIN(TEST(errors_name_their_cause_and_stick), TEST(too_much_memory_harms_no_other_queue),
          TEST(a_graph_of_ffts_matches_the_definition), TEST(a_signal_never_overtakes_its_data),
          TEST(a_queue_waits_for_the_one_it_follows), TEST(a_signal_that_never_comes_ends_the_wait),
          TEST(a_new_thread_can_use_a_queue), TEST(another_process_on_the_gpu_is_counted))
