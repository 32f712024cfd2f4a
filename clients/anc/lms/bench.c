// `tacet bench anc`: opens the client on random paths in memory, and times it.
#include "clients/anc/lms/bench.h"

#include "clients/anc/controller.h"
#include "common/command/bench.h"
#include "common/dsp/random.h"
#include "common/dsp/samples.h"

#include <stdio.h>
#include <stdlib.h>

constexpr int NOISE_TAPS = 1 << 16;

typedef struct {
    BenchOptions bench;
    char *ijk;
    int block, rate, path_taps;
} Options;

static const Param options[] = {
    ROW_TEXT(Options, ijk, START,
             "References, loudspeakers and microphones, as I:J:K; 1:4:4 if not given"),
    ROW_INT(Options, block, START, 256, 16, MAX_PERIOD, "frames", "The period"),
    ROW_INT(Options, rate, START, 48000, 8000, 384000, "Hz", "The sample rate"),
    ROW_INT(Options, path_taps, START, 0, 0, ANC_MAX_TAPS, "samples",
            "Length of each path, loop delay included; 0 for as long as the filters"),
    BENCH_ROWS(Options),
};

static bool shape_parse(const char *text, int *refs, Responses *paths, Error *error) {
    char parts[3][5];
    int end = 0;
    int *counts[] = {refs, &paths->senders, &paths->receivers};
    if (sscanf(text, "%4[0-9]:%4[0-9]:%4[0-9]%n", parts[0], parts[1], parts[2], &end) != 3 ||
        text[end])
        return fail_input(error, "--ijk: \"%.40s\" is not three counts, such as 1:4:4", text);
    for (int i = 0; i < COUNT(counts); i++) {
        *counts[i] = (int)strtol(parts[i], nullptr, 10);
        if (*counts[i] < 1 || *counts[i] > (i ? ANC_MAX_CHANNELS : ANC_MAX_REFS))
            return fail_input(error,
                              "--ijk %s: it takes 1 to %d references, and 1 to %d loudspeakers "
                              "and microphones",
                              text, ANC_MAX_REFS, ANC_MAX_CHANNELS);
    }
    return true;
}

// Each path is the loop delay, and then some stretch of one noise, dying away.
static void paths_fill(Responses *paths, int delay) {
    int length = paths->length - delay;
    AUTO_FREE float *noise = memory_new(sizeof(float) * (NOISE_TAPS + length));
    AUTO_FREE float *envelope = memory_new(sizeof(float) * length);
    Random random = {1};
    for (int tap = 0; tap < NOISE_TAPS + length; tap++)
        noise[tap] = 2 * random_uniform(&random) - 1;
    for (int tap = 0; tap < length; tap++)
        envelope[tap] = sqrt(18.0 / length) * exp(-3.0 * tap / length);
    for (size_t path = 0; path < (size_t)paths->senders * paths->receivers; path++) {
        const float *stretch = noise + (int)(NOISE_TAPS * random_uniform(&random));
        float *taps = paths->taps + path * paths->length + delay;
        for (int tap = 0; tap < length; tap++)
            taps[tap] = stretch[tap] * envelope[tap];
    }
}

static bool outputs_sound(const Offline *offline) {
    for (int output = 0; output < offline->outputs; output++)
        if (!(ISA_PICK(sample_loops)->peak(offline->out[output], offline->period) > 0))
            return false;
    return true;
}

// The solver works once a hop, so a timing of it spans one. On unrelated inputs its candidates
// never win, but an LMS filter moves, and silence would mean that the update had not been timed.
static bool client_time(Settings *settings, const Options *given, Error *error) {
    const AncParams *params = settings->params;
    bool solver = params->algorithm == ALGORITHM_SOLVER;
    int hop =
        controller_plant(&(Setup){given->rate, given->block}, params, params->given_paths).hop;
    int blocks = solver ? CEIL_DIV(hop, given->block) : 1;
    Offline *offline = offline_open(settings, (OfflineFormat){given->rate, given->block}, error);
    Timing timing;
    bool timed = offline && bench_measure(offline, &given->bench, blocks, &timing, error) &&
                 (solver || !params->step || params->mute || outputs_sound(offline) ||
                  fail_system(error, "the filter did not learn, so the timing is void"));
    offline_close(offline);
    if (!timed)
        return false;
    AUTO_FREE char *span = text_format(" x%d", blocks);
    AUTO_FREE char *label =
        text_format("anc %s %d:%d:%d, B %d%s, L %d", algorithm_names[params->algorithm],
                    params->refs, params->given_paths->senders, params->given_paths->receivers,
                    given->block, blocks > 1 ? span : "", params->taps);
    bench_print(&given->bench, label, &timing);
    return true;
}

static bool bench_run(const Invocation *invocation, Error *error) {
    const Options *given = invocation->options;
    AncParams *params = invocation->settings->params;
    Responses paths = {.rate = given->rate, .senders = 4, .receivers = 4};
    paths.length = MAX(given->path_taps ? given->path_taps : params->taps, 2 * given->block);
    if ((given->ijk && !shape_parse(given->ijk, &params->refs, &paths, error)) ||
        !responses_allocate(&paths, error))
        return false;
    paths_fill(&paths, given->block);
    params->given_paths = &paths;
    // The microphones do not hear the outputs here, so a guard would rightly stop the learning. The
    // supervisor still measures, as it does for the meters.
    params->supervise = false;
    bool done = client_time(invocation->settings, given, error);
    params->given_paths = nullptr;
    responses_free(&paths);
    return done;
}

const Command anc_bench = {
    .name = "anc",
    .summary = "Time noise control on random paths and signals",
    .options = PARAM_TABLE(Options, options),
    .run = bench_run,
};
