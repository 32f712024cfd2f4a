// `tacet bench fmgen`: times random FM tones, each with its own modulator, mixed to one
// output, and checks them against the closed form.
#include "common/command/bench.h"
#include "clients/fmgen/fmgen.h"
#include "clients/fmgen/params.h"
#include "common/dsp/random.h"

constexpr int RATE = 48000;

typedef struct {
    int generators, block;
    BenchOptions bench;
} Options;

static const Param rows[] = {
    ROW_INT(Options, generators, START, 1000, 1, MAX_GENERATORS, nullptr, "Number of generators"),
    ROW_INT(Options, block, START, 256, 1, MAX_PERIOD, "samples", "The period"),
    BENCH_ROWS(Options),
};

static double uniform(Random *random, double low, double high) {
    return low + (high - low) * random_uniform(random);
}

static void generators_invent(FmgenParams *params, int count) {
    Random random = {1};
    params->generators.count = 0;
    Generator model = *(Generator *)list_add(&params->generators, &generator_table);
    params->generators =
        (List){memory_resize(params->generators.items, sizeof model * count), count};
    params->ramp = 0;
    model.fm_shape = params->fm_shape;
    for (int i = 0; i < count; i++) {
        model.frequency = uniform(&random, 100, 8000);
        model.fm_rate = uniform(&random, 0.2, 5);
        model.fm_depth = uniform(&random, 0, 0.3);
        model.amplitude = uniform(&random, 0, 1.0 / count);
        *generator_at(params, i) = model;
    }
}

// The last sample played, within a thousandth of the mix's usual size.
static bool sample_check(const Offline *offline, const FmgenParams *params, Error *error) {
    double time = (double)(offline->frame - 1) / RATE, sum = 0;
    for (int i = 0; i < params->generators.count; i++) {
        const Generator *tone = generator_at(params, i);
        double x = remainder(tone->fm_rate * time, 1), near = fmin(fabs(x), 0.5 - fabs(x));
        double area = fabs(x) < 0.25 ? 2 * near * near : 0.25 - 2 * near * near;
        double bend = area / tone->fm_rate + copysign(2 * near, x) / RATE;
        if (tone->fm_shape == FM_SINE)
            bend = (1 - cos(2 * M_PI * x)) / (2 * M_PI * tone->fm_rate);
        sum += tone->amplitude * sin(2 * M_PI * tone->frequency * (time + tone->fm_depth * bend));
    }
    double wrong = fabs(offline->out[0][offline->period - 1] - sum);
    return wrong < 1e-3 / sqrt(params->generators.count) ||
           fail_system(error, "sample %lld is off by %g", (long long)offline->frame - 1, wrong);
}

static bool bench_run(const Invocation *invocation, Error *error) {
    const Options *options = invocation->options;
    FmgenParams *params = invocation->settings->params;
    generators_invent(params, options->generators);
    Offline *offline =
        offline_open(invocation->settings, (OfflineFormat){RATE, options->block}, error);
    bool exact = params->accumulator == ACCUMULATOR_EXACT; // the others drift, as published
    Timing timing;
    bool done = offline && offline_step(offline, options->block, error) &&
                ((!exact && options->block > 256) || sample_check(offline, params, error)) &&
                bench_measure(offline, &options->bench, 1, &timing, error) &&
                (!exact || sample_check(offline, params, error));
    offline_close(offline);
    AUTO_FREE char *label = text_format("fmgen %d%s %s, B %d", options->generators,
                                        params->fm_shape == FM_SINE ? " sine-FM" : "",
                                        accumulator_names[params->accumulator], options->block);
    if (done)
        bench_print(&options->bench, label, &timing);
    return done;
}

const Command fmgen_bench = {
    .name = "fmgen",
    .summary = "Times a bank of FM generators; --accumulator and --fm-shape apply to all",
    .options = PARAM_TABLE(Options, rows),
    .run = bench_run,
};
