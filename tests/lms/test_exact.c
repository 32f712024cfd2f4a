// The signal path against filtered-x LMS as the textbook has it: in time, in double precision, and
// with the filtered references formed. Only the size of each step is read from the engine.
#include "tests/lms/rig.h"

typedef struct {
    int refs, speakers, mics, period, taps, length;
    float limit, penalty;
    bool weighted, delayed;
    int threads;
} Case;

typedef struct {
    Case size;
    const Responses *paths;
    int now, span;       // the block's first sample, and the length of a signal
    double *x, *unheard; // [I] and [J] signals; the second is subtracted from the errors
    double *v;           // [J][I][K] signals
    double *w, *gradient, *y, *e;
} Truth;

static double convolve(const float *taps, int count, const double *newest) {
    double sum = 0;
    for (int tap = 0; tap < count; tap++)
        sum += taps[tap] * newest[-tap];
    return sum;
}

static double filter_at(const double *taps, int count, const double *newest) {
    double sum = 0;
    for (int tap = 0; tap < count; tap++)
        sum += taps[tap] * newest[-tap];
    return sum;
}

static double *filtered_reference(const Truth *truth, int filter, int mic) {
    return truth->v + ((size_t)filter * truth->size.mics + mic) * truth->span + truth->now;
}

static void truth_play(Truth *truth, const Rig *rig, bool modified) {
    Case size = truth->size;
    for (int t = 0; t < size.period; t++) {
        for (int ref = 0; ref < size.refs; ref++)
            truth->x[ref * truth->span + truth->now + t] = rig->refs[ref][t];
        for (int speaker = 0; speaker < size.speakers; speaker++) {
            double y = 0;
            for (int ref = 0; ref < size.refs; ref++) {
                int filter = speaker * size.refs + ref;
                const double *x = truth->x + ref * truth->span + truth->now + t;
                y += filter_at(truth->w + filter * size.taps, size.taps, x);
                for (int mic = 0; mic < size.mics; mic++)
                    filtered_reference(truth, filter, mic)[t] =
                        convolve(responses_at(truth->paths, speaker, mic), size.length, x);
            }
            truth->y[speaker * size.period + t] = y;
            double played = size.limit ? rig->out[speaker][t] : y;
            truth->unheard[speaker * truth->span + truth->now + t] = modified ? played : played - y;
        }
    }
}

static void truth_find_errors(Truth *truth, const Rig *rig, bool modified) {
    Case size = truth->size;
    for (int mic = 0; mic < size.mics; mic++)
        for (int t = 0; t < size.period; t++) {
            double e = rig->errors[mic][t];
            for (int speaker = 0; speaker < size.speakers; speaker++)
                e -= convolve(responses_at(truth->paths, speaker, mic), size.length,
                              truth->unheard + speaker * truth->span + truth->now + t);
            for (int filter = 0; modified && filter < size.speakers * size.refs; filter++)
                e += filter_at(truth->w + filter * size.taps, size.taps,
                               filtered_reference(truth, filter, mic) + t);
            truth->e[mic * size.period + t] = size.weighted ? e / (mic + 1) : e;
        }
}

static void truth_find_gradient(Truth *truth) {
    Case size = truth->size;
    double gain = 0;
    for (int i = 0; i < size.speakers * size.mics * size.length; i++)
        gain += (double)truth->paths->taps[i] * truth->paths->taps[i] / size.speakers;
    for (int filter = 0; filter < size.speakers * size.refs; filter++) {
        const double *x = truth->x + filter % size.refs * truth->span + truth->now;
        const double *y = truth->y + filter / size.refs * size.period;
        for (int tap = 0; tap < size.taps; tap++) {
            double sum = 0;
            for (int t = 0; t < size.period; t++)
                sum += size.penalty * gain * y[t] * x[t - tap];
            for (int mic = 0; mic < size.mics; mic++) {
                const double *v = filtered_reference(truth, filter, mic) - tap;
                for (int t = 0; t < size.period; t++)
                    sum += truth->e[mic * size.period + t] * v[t];
            }
            truth->gradient[filter * size.taps + tap] = sum;
        }
    }
}

// Moves along the true gradient, as far as the engine moved in that direction.
static void truth_follow(Truth *truth, const float *before, const float *after, size_t count) {
    double along = 0, length = 0;
    for (size_t i = 0; i < count; i++) {
        along += ((double)before[i] - after[i]) * truth->gradient[i];
        length += truth->gradient[i] * truth->gradient[i];
    }
    if (length == 0) // nothing has come through the paths yet
        return;
    assert_true(along > 0);
    for (size_t i = 0; i < count; i++)
        truth->w[i] -= along / length * truth->gradient[i];
}

static double relative_error(const float *values, const double *truth, size_t count) {
    double error = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        error += (values[i] - truth[i]) * (values[i] - truth[i]);
        size += truth[i] * truth[i];
    }
    return sqrt(error / size);
}

static double *doubles_new(Rig *rig, size_t count) { return ARENA_NEW(&rig->arena, double, count); }

static Truth truth_new(Rig *rig, Case size, int blocks) {
    int past = size.taps + size.length, span = past + blocks * size.period;
    size_t filters = (size_t)size.speakers * size.refs;
    return (Truth){size,
                   rig->setup.paths,
                   past,
                   span,
                   doubles_new(rig, size.refs * span),
                   doubles_new(rig, size.speakers * span),
                   doubles_new(rig, filters * size.mics * span),
                   doubles_new(rig, filters * size.taps),
                   doubles_new(rig, filters * size.taps),
                   doubles_new(rig, size.speakers * size.period),
                   doubles_new(rig, size.mics * size.period)};
}

static void case_open(Rig *rig, Case size, LmsScheme scheme, const Responses *paths) {
    rig_open(rig, (LmsSetup){.period = size.period,
                             .threads = size.threads,
                             .scheme = scheme,
                             .refs = size.refs,
                             .taps = size.taps,
                             .paths = paths,
                             .limit = size.limit});
    float *weights = rig_floats(rig, size.mics);
    for (int mic = 0; mic < size.mics; mic++)
        weights[mic] = 1.0F / (mic + 1);
    rig->block.controls.weights = size.weighted ? weights : nullptr;
    rig->block.controls.penalty = size.penalty;
    rig->block.controls.step = 0.5F;
}

// Reading the filter makes its move early, so that is done on a twin of the rig that is judged.
static void case_check(Case size, LmsScheme scheme, int blocks) {
    int delay = size.limit || size.delayed ? size.period : 0;
    Responses paths = paths_random(size.speakers, size.mics, size.length, delay, size.taps);
    Rig rig, twin;
    case_open(&rig, size, scheme, &paths);
    case_open(&twin, size, scheme, &paths);
    twin.block.refs = rig.block.refs;
    twin.block.errors = rig.block.errors;
    Truth truth = truth_new(&rig, size, blocks);
    const float *filter = rig_filter(&twin);
    float limiting = 1;
    for (int block = 0; block < blocks; block++, truth.now += size.period) {
        rig_randomise(&rig, rig.refs[0], size.refs * size.period, 0.1);
        rig_randomise(&rig, rig.errors[0], size.mics * size.period, block || !delay ? 0.1 : 0);
        rig_step(&rig);
        rig_step(&twin);
        limiting = MIN(limiting, lms_limiting(rig.lms));
        truth_play(&truth, &rig, scheme == LMS_MFXLMS);
        truth_find_errors(&truth, &rig, scheme == LMS_MFXLMS);
        truth_find_gradient(&truth);
        const float *before = filter;
        filter = rig_filter(&twin);
        truth_follow(&truth, before, filter, rig.filter_floats);
    }
    if (size.limit)
        assert_at_most(limiting, 0.7);
    else
        assert_at_most(relative_error(rig.out[0], truth.y, size.speakers * size.period), 1e-4);
    assert_at_most(relative_error(rig_filter(&rig), truth.w, rig.filter_floats), 1e-4);
    rig_close(&rig);
    rig_close(&twin);
    responses_free(&paths);
}

static void schemes_check(Case size, int blocks) {
    case_check(size, LMS_FXLMS, blocks);
    case_check(size, LMS_MFXLMS, blocks);
}

static void both_schemes_match(void **) {
    schemes_check((Case){2, 3, 4, 100, 333, 450}, 40);
    schemes_check((Case){3, 9, 5, 64, 150, 90, .threads = 3}, 20);
}

static void the_extremes_of_shape_match(void **) {
    schemes_check((Case){1, 1, 1, 1, 1, 1}, 20);
    schemes_check((Case){1, 2, 1, 4096, 17, 30}, 3);
    schemes_check((Case){1, 1, 2, 256, 257, 2}, 9); // fills its transform to the last sample
    schemes_check((Case){1, 1, 1, 256, 1, 257}, 9);
    schemes_check((Case){1, 2, 2, 256, 300, 513, .delayed = true}, 9);
    schemes_check((Case){1, 19, 37, 32, 20, 40}, 5);
    schemes_check((Case){2, 70, 67, 16, 16, 16}, 3); // more tasks than a GPU has multiprocessors
}

// Between them these use every radix, and a work area too large for any GPU's shared memory.
static void long_filters_and_paths_match(void **) {
    case_check((Case){1, 2, 1, 2048, 4096, 4096, .delayed = true}, LMS_MFXLMS, 6);
    case_check((Case){1, 1, 2, 256, 4096, 4096}, LMS_MFXLMS, 40);
    case_check((Case){1, 1, 1, 500, 6000, 7000}, LMS_MFXLMS, 4);
    case_check((Case){2, 1, 1, 128, 60000, 20000}, LMS_MFXLMS, 4);
}

static void weights_and_penalty_match(void **) {
    schemes_check((Case){2, 3, 5, 48, 100, 120, .penalty = 0.3F, .weighted = true, .delayed = true},
                  20);
}

static void the_update_knows_what_the_limiter_took(void **) {
    schemes_check((Case){2, 3, 4, 50, 120, 170, .limit = 0.005F}, 30);
}

static void random_sizes_match(void **) {
    Random random = {2024};
    for (int trial = 0; trial < 12; trial++) {
        int most[] = {3, 6, 6, 300, 900, 900}, pick[COUNT(most)];
        for (int i = 0; i < COUNT(most); i++)
            pick[i] = 1 + (int)(most[i] * random_uniform(&random));
        case_check((Case){pick[0], pick[1], pick[2], pick[3], pick[4], pick[5]},
                   trial % 2 ? LMS_FXLMS : LMS_MFXLMS, 12);
    }
}

TEST_MAIN(TEST(both_schemes_match), TEST(the_extremes_of_shape_match),
          TEST(long_filters_and_paths_match), TEST(weights_and_penalty_match),
          TEST(the_update_knows_what_the_limiter_took), TEST(random_sizes_match))
