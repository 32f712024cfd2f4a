// The convolver against direct convolution in double precision.
#include "common/dsp/random.h"
#include "gpu/convolver.h"
#include "tests/gpu/fault.h"

#include <stdlib.h>
#include <string.h>

constexpr int MOST = 24;

typedef struct {
    Responses responses;
    Setup setup;
    Convolver *convolver;
    int blocks;
    float *input; // [sender][blocks * period]
    float *output[MOST];
} Case;

static void noise_fill(float *samples, size_t count, uint64_t seed) {
    Random random = {seed};
    for (size_t i = 0; i < count; i++)
        samples[i] = (float)(2 * random_uniform(&random) - 1);
}

// Cases with the same senders, period and blocks have the same input.
static Case case_open(int senders, int receivers, int length, int period, int blocks, int threads) {
    Case c = {{48000, senders, receivers, length}, {48000, period, threads}, .blocks = blocks};
    if (strcmp(test_backend(), "cuda") == 0)
        assert_ok(c.setup.gpu = gpu_open(0, &error));
    assert_ok(responses_allocate(&c.responses, &error));
    noise_fill(c.responses.taps, (size_t)senders * receivers * length, length);
    c.input = memory_new(sizeof(float) * senders * blocks * period);
    noise_fill(c.input, (size_t)senders * blocks * period, 1);
    for (int r = 0; r < receivers; r++)
        c.output[r] = memory_new(sizeof(float) * period);
    assert_ok(c.convolver = convolver_create(&c.responses, &c.setup, &error));
    return c;
}

static void case_close(Case *c) {
    convolver_destroy(c->convolver);
    for (int r = 0; r < c->responses.receivers; r++)
        free(c->output[r]);
    responses_free(&c->responses);
    free(c->input);
}

static BlockStatus case_step(Case *c, int block, int64_t deadline) {
    const float *in[MOST];
    for (int s = 0; s < c->responses.senders; s++)
        in[s] = c->input + (size_t)(s * c->blocks + block) * c->setup.period;
    return convolver_process(c->convolver, in, c->output, deadline);
}

// Runs a block, and returns the worst error at some of its samples, relative to the outputs' level.
// The input counts from block `first`.
static double case_error(Case *c, int block, int first) {
    assert_int_equal(case_step(c, block, NO_DEADLINE), BLOCK_DONE);
    const Responses *h = &c->responses;
    int period = c->setup.period;
    double worst = 0;
    for (int r = 0; r < h->receivers; r++)
        for (int t = period - 1; t >= 0; t -= MAX(1, (period - 1) / 3)) {
            double error = c->output[r][t];
            for (int s = 0; s < h->senders; s++) {
                const float *now = c->input + (size_t)(s * c->blocks + block) * period + t;
                for (int k = 0; k < h->length && k <= (block - first) * period + t; k++)
                    error -= (double)responses_at(h, s, r)[k] * now[-k];
            }
            worst = isnan(error) ? INFINITY : fmax(worst, fabs(error));
        }
    return worst / sqrt(h->senders * h->length / 9.0);
}

static double shape_error(int senders, int receivers, int length, int period, int threads) {
    Case c = case_open(senders, receivers, length, period, length / period + 10, threads);
    double worst = 0;
    for (int block = 0; block < c.blocks; block++)
        worst = fmax(worst, case_error(&c, block, 0));
    case_close(&c);
    return worst;
}

static void every_period_is_exact(void **) {
    const int periods[] = {1, 2, 7, 32, 100, 256, 1000, 4096, MAX_PERIOD};
    double worst = 0;
    for (int i = 0; i < COUNT(periods); i++)
        worst = fmax(worst, shape_error(2, 3, 9 * periods[i] + 3, periods[i], 1));
    assert_at_most(worst, 3e-6);
}

static void random_sizes_are_exact(void **) {
    double worst = shape_error(1, 1, 1, 64, 1);
    for (uint64_t run = 0; run < 30; run++) {
        int period = 1 + (int)(random_at(run, 0) % 200), most = run % 6 ? 6 : MOST;
        worst = fmax(worst, shape_error(1 + (int)(random_at(run, 1) % most),
                                        1 + (int)(random_at(run, 2) % most),
                                        1 + (int)(random_at(run, 3) % (20 * period)), period, 1));
    }
    assert_at_most(worst, 3e-6);
}

static void threads_are_exact(void **) { assert_at_most(shape_error(18, 13, 2000, 256, 3), 3e-6); }

// The CPU takes these in two, three and four stages. A GPU sums all the partitions in one, so its
// rounding grows as the root of their number.
static void long_responses_are_exact(void **) {
    bool staged = strcmp(test_backend(), "cpu") == 0;
    assert_at_most(shape_error(7, 9, 3000, 50, 2), 3e-6);
    assert_at_most(shape_error(4, 5, 4000, 4, 1), staged ? 3e-6 : 1.5e-7 * sqrt(1000));
    assert_at_most(shape_error(2, 2, 6000, 1, 1), staged ? 3e-6 : 1.5e-7 * sqrt(6000));
}

static void an_heir_with_other_senders_starts_from_silence(void **) {
    Case c = case_open(2, 5, 700, 64, 30, 1), other = case_open(1, 5, 700, 64, 30, 1);
    double worst = 0;
    for (int block = 0; block < c.blocks; block++) {
        if (block == 13)
            convolver_inherit(c.convolver, other.convolver);
        worst = fmax(worst, case_error(&c, block, block < 13 ? 0 : 13));
    }
    assert_at_most(worst, 3e-6);
    case_close(&c);
    case_close(&other);
}

static double heir_error(int old_length, int length, int period, int handover, int blocks) {
    Case old = case_open(3, 2, old_length, period, blocks, 1);
    Case heir = case_open(3, 6, length, period, blocks, 1);
    double worst = 0;
    for (int block = 0; block < blocks; block++) {
        if (block == handover)
            convolver_inherit(heir.convolver, old.convolver);
        worst = fmax(worst, case_error(&old, block, 0));
        if (block >= handover)
            worst = fmax(worst, case_error(&heir, block, 0));
    }
    case_close(&old);
    case_close(&heir);
    return worst;
}

static void an_heir_goes_on_as_if_it_had_always_run(void **) {
    assert_at_most(heir_error(600, 100, 64, 17, 30), 3e-6);
    assert_at_most(heir_error(600, 500, 64, 17, 30), 3e-6);
    // A longer heir lacks nothing either, while the input is younger than the old responses.
    assert_at_most(heir_error(600, 900, 64, 7, 30), 3e-6);
}

static void an_heir_of_long_responses_does_too(void **) {
    test_skip_if_emulated();
    assert_at_most(heir_error(2500, 2500, 4, 701, 900), 3e-6);
    assert_at_most(heir_error(2500, 90, 4, 701, 750), 3e-6);
}

// With a deadline that has passed, a block is late whenever another thread is still at work.
static void late_threads_catch_up(void **) {
    test_skip_if_emulated();
    Case c = case_open(12, 12, 2500, 64, 150, 3);
    double worst = 0;
    for (int block = 0; block < c.blocks; block++)
        if (block < 100)
            case_step(&c, block, block % 25 < 20 ? 1 : NO_DEADLINE);
        else if (block < 140) // until the gaps have left the responses
            case_step(&c, block, NO_DEADLINE);
        else
            worst = fmax(worst, case_error(&c, block, 0));
    assert_at_most(worst, 3e-6);
    case_close(&c);
}

static void a_late_gpu_gives_silence_and_then_catches_up(void **) {
    gpu_fault("");
    Case c = case_open(2, 2, 300, 32, 40, 1);
    for (int block = 0; block < 5; block++)
        case_step(&c, block, NO_DEADLINE);
    gpu_fault("stall=300");
    for (int block = 5; block < 8; block++) {
        assert_int_equal(case_step(&c, block, clock_now() + 1000000), BLOCK_LATE);
        assert_true(c.output[0][0] == 0 && c.output[1][31] == 0);
    }
    double worst = 0;
    for (int block = 8; block < c.blocks; block++) {
        double error = case_error(&c, block, 0);
        worst = block < 19 ? 0 : fmax(worst, error); // once the gap has left the responses
    }
    assert_at_most(worst, 3e-6);

    gpu_fault("lose");
    assert_int_equal(case_step(&c, 0, NO_DEADLINE), BLOCK_FAILED);
    assert_true(c.output[0][0] == 0);
    case_close(&c);
    gpu_fault("");
}

TEST_MAIN(TEST(every_period_is_exact), TEST(random_sizes_are_exact), TEST(threads_are_exact),
          TEST(long_responses_are_exact), TEST(an_heir_with_other_senders_starts_from_silence),
          TEST(an_heir_goes_on_as_if_it_had_always_run), TEST(an_heir_of_long_responses_does_too),
          TEST(late_threads_catch_up), TEST(a_late_gpu_gives_silence_and_then_catches_up))
