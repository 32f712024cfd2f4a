// Chooses the back end for `auto`: from the client's estimate where that is plain, else by timing.
#include "common/host/backend.h"

#include "common/dsp/random.h"
#include "common/host/percentiles.h"

#include <stdlib.h>

// Seconds. No GPU answers sooner than the first, or starts sooner than the second. CPU work beyond
// the third in one block is many times what any GPU needs, and slow to try.
constexpr double GPU_LEAST_BLOCK = 4e-6;
constexpr double GPU_START = 1.0;
constexpr double CPU_HOPELESS_BLOCK = 5e-3;

// A round is this many seconds of audio, which takes in several turns of background work, unless it
// lasts longer than the limit.
constexpr double ROUND_AUDIO = 0.4;
constexpr double ROUND_LIMIT = 0.05;

// Times each block until all the work that it causes is done, as `tacet bench` does.
static Percentiles round_run(Instance *instance, Block *block) {
    const Client *client = instance->settings->client;
    int most = 1 + (int)(ROUND_AUDIO * instance->setup.rate) / block->frames, count = 0;
    AUTO_FREE float *times = memory_new(most * sizeof *times);
    int64_t now = clock_now(), limit = now + (int64_t)(ROUND_LIMIT * 1e9);
    do {
        int64_t start = now;
        instance_process(instance, block);
        if (client->settle)
            client->settle(instance->engine);
        block->frame += block->frames;
        now = clock_now();
        times[count++] = 1e-3F * (float)(now - start);
    } while (count < most && now < limit);
    return percentiles_of(times, count);
}

// The engine's timings on noise; the mean is infinite if it will not run.
static Percentiles trial_run(const Settings *settings, Setup setup) {
    const Percentiles failed = {.p50 = INFINITY, .mean = INFINITY};
    setup.trial = true;
    Instance *instance = instance_create(settings, setup, &(Error){});
    if (!instance)
        return failed;
    int period = setup.period, ports = instance->inputs + instance->outputs;
    AUTO_FREE float *samples = memory_new((size_t)ports * period * sizeof *samples);
    AUTO_FREE float **buffers = memory_new(ports * sizeof *buffers);
    Random random = {1};
    for (int i = 0; i < ports; i++)
        buffers[i] = samples + (size_t)i * period;
    for (size_t t = 0; t < (size_t)instance->inputs * period; t++)
        samples[t] = 0.1F * (float)(random_uniform(&random) - 0.5);

    MidiOut midi;
    Block block = {.frames = period,
                   .deadline = NO_DEADLINE,
                   .in = (const float *const *)buffers,
                   .out = buffers + instance->inputs,
                   .midi = &midi};
    // The first round warms up; the better of the other two is not the one that was interrupted.
    round_run(instance, &block);
    Percentiles one = round_run(instance, &block), other = round_run(instance, &block);
    Percentiles best = instance->lost ? failed : one.mean < other.mean ? one : other;
    instance_destroy(instance);
    return best;
}

// Leaves setup->gpu nullptr for the CPU. Returns the reason, which the caller frees.
static char *backend_choose(const Settings *settings, Setup *setup, double seconds) {
    double cost = settings->client->cost(setup, settings->params) / setup->threads;
    double per_block = cost * setup->period / setup->rate;
    if (per_block < GPU_LEAST_BLOCK || (seconds > 0 && cost * seconds < GPU_START))
        return text_format("the faster for a job this small");

    Error error = {};
    Setup on_gpu = *setup;
    if (!(on_gpu.gpu = settings->client->gpu_open(settings->host->gpu, &error)))
        return text_format("%s", error.text);
    if (per_block > CPU_HOPELESS_BLOCK) {
        *setup = on_gpu;
        return text_format("the faster for a job this large");
    }
    Percentiles cpu = trial_run(settings, *setup), gpu = trial_run(settings, on_gpu);
    if (!isfinite(gpu.mean))
        return text_format("the GPU cannot run this size");
    if (percentiles_faster(&gpu, &cpu))
        *setup = on_gpu;
    return text_format("a block takes %.0f us on the CPU and %.0f us on the GPU at the median, and "
                       "%.0f and %.0f us on average",
                       cpu.p50, gpu.p50, cpu.mean, gpu.mean);
}

Instance *backend_start(const Settings *settings, int rate, int period, double seconds,
                        Error *error) {
    const Client *client = settings->client;
    Setup setup = {.rate = rate, .period = period, .threads = settings->host->threads};
    AUTO_FREE char *reason = nullptr;
    if (client->gpu_open && settings->host->backend == BACKEND_AUTO)
        reason = backend_choose(settings, &setup, seconds);
    else if (client->gpu_open && settings->host->backend == BACKEND_CUDA &&
             !(setup.gpu = client->gpu_open(settings->host->gpu, error)))
        return nullptr;

    Instance *instance = instance_create(settings, setup, error);
    if (!instance && reason && setup.gpu && error->kind == ERROR_SYSTEM) {
        free(reason);
        reason = text_format("%s", error->text);
        setup.gpu = nullptr;
        instance = instance_create(settings, setup, error);
    }
    if (instance && reason)
        say("%s uses the %s back end: %s", settings->host->name,
            backend_names[backend_of(instance)], reason);
    return instance;
}
