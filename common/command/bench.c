// Times an engine through the offline host, for `tacet bench`.
#include "common/command/bench.h"

#include "common/base/arena.h"
#include "common/base/interrupt.h"
#include "common/dsp/random.h"
#include "common/dsp/samples.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

constexpr int NOISE_FRAMES = 1 << 20;
constexpr int MOST_TIMINGS = 1 << 22;
constexpr int FEWEST_TIMINGS = 5;

typedef struct {
    Offline *offline;
    bool paced;
    int blocks;
    int64_t next_start; // of a paced block
    Random random;
    float *noise;         // [NOISE_FRAMES]; each input of each block is some stretch of it
    float *done, *output; // [timing], microseconds
} Run;

static void inputs_fill(Run *run) {
    Offline *offline = run->offline;
    for (int i = 0; i < offline->inputs; i++) {
        int start = (int)(random_uniform(&run->random) * (NOISE_FRAMES - offline->period));
        memcpy(offline->in[i], run->noise + start, sizeof(float) * offline->period);
    }
}

static bool outputs_check(const Offline *offline, Error *error) {
    for (int i = 0; i < offline->outputs; i++)
        if (!isfinite(ISA_PICK(sample_loops)->peak(offline->out[i], offline->period)))
            return fail_system(error, "output %d is not finite", i + 1);
    return true;
}

static void block_pace(Run *run) {
    int64_t now = clock_now();
    if (run->next_start > now)
        clock_sleep((double)(run->next_start - now) * 1e-9);
    run->next_start =
        MAX(run->next_start, now) + INT64_C(1000000000) * run->offline->period / run->offline->rate;
}

// Only the engine is timed: neither making its input nor checking its output.
static bool timing_take(Run *run, int index, Error *error) {
    int64_t done = 0, output = 0;
    for (int block = 0; block < run->blocks; block++) {
        if (run->paced)
            block_pace(run);
        inputs_fill(run);
        int64_t start = clock_now();
        offline_process(run->offline, run->offline->period);
        output += clock_now() - start;
        offline_settle(run->offline);
        done += clock_now() - start;
        if (!offline_serve(run->offline, error) || !outputs_check(run->offline, error))
            return false;
    }
    run->done[index] = (float)done * 1e-3f;
    run->output[index] = (float)output * 1e-3f;
    return true;
}

// Returns how many timings it took, or 0 on an error.
static int timings_take(Run *run, double seconds, int fewest, int most, Error *error) {
    int64_t end = clock_now() + (int64_t)(seconds * 1e9);
    int count = 0;
    do {
        if (!timing_take(run, count++, error))
            return 0;
    } while (count < most && (count < fewest || clock_now() < end) && !interrupted());
    return count;
}

bool bench_measure(Offline *offline, const BenchOptions *options, int blocks, Timing *timing,
                   Error *error) {
    Arena arena = {};
    int most = (int)MIN(options->seconds * 1e6, MOST_TIMINGS);
    Run run = {.offline = offline,
               .paced = options->paced,
               .blocks = blocks,
               .noise = ARENA_NEW(&arena, float, NOISE_FRAMES),
               .done = ARENA_NEW(&arena, float, most),
               .output = ARENA_NEW(&arena, float, most)};
    int count = 0;
    if (arena_check(&arena, error)) {
        for (int i = 0; i < NOISE_FRAMES; i++)
            run.noise[i] = (float)(0.2 * random_uniform(&run.random) - 0.1);
        // The first run only warms caches and clocks.
        if (timings_take(&run, MIN(options->seconds / 4, 0.25), 2, most, error))
            count = timings_take(&run, options->seconds, FEWEST_TIMINGS, most, error);
    }
    if (count)
        *timing = (Timing){.done = percentiles_of(run.done, count),
                           .output = percentiles_of(run.output, count),
                           .budget = 1e6 * blocks * offline->period / offline->rate,
                           .backend = offline_backend(offline)};
    arena_free(&arena);
    return count > 0;
}

static void percentiles_print(const char *prefix, const Percentiles *times) {
    const char *names[] = {"p50", "p99", "p999", "max", "mean"};
    double values[] = {times->p50, times->p99, times->p999, times->max, times->mean};
    for (int i = 0; i < COUNT(names); i++)
        printf(", \"%s%s_us\": %.2f", prefix, names[i], values[i]);
}

void bench_print(const BenchOptions *options, const char *label, const Timing *timing) {
    static bool headed;
    const char *backend = backend_names[timing->backend];
    const Percentiles *done = &timing->done;
    if (options->json) {
        printf("{\"case\": \"%s\", \"backend\": \"%s\"", label, backend);
        percentiles_print("", done);
        percentiles_print("output_", &timing->output);
        printf(", \"budget_us\": %.2f}\n", timing->budget);
    } else {
        if (!headed)
            printf("%-46s %-8s %10s %10s %10s %10s %10s %8s\n", "case (times in microseconds)",
                   "back end", "p50", "p99", "p99.9", "max", "output p50", "load");
        headed = true;
        printf("%-46s %-8s %10.1f %10.1f %10.1f %10.1f %10.1f %7.1f%%\n", label, backend, done->p50,
               done->p99, done->p999, done->max, timing->output.p50,
               100 * done->mean / timing->budget);
    }
    fflush(stdout);
}
