// What reaches the loudspeakers: filtering, the limiter, fades, new filters, and bad input.
#include "common/base/worker.h"
#include "tests/gpu/fault.h"
#include "tests/lms/rig.h"

#include <float.h>
#include <string.h>

constexpr int TAPS = 40;

// One reference, and a loudspeaker whose filter is a plain gain.
static void wire_open(Rig *rig, int period, float gain, float limit) {
    static const Responses shape = {.senders = 1};
    float filter[TAPS] = {gain};
    rig_open(rig, (LmsSetup){.period = period,
                             .refs = 1,
                             .taps = TAPS,
                             .paths = &shape,
                             .limit = limit,
                             .filter = filter});
}

typedef struct {
    int64_t frame;
    float last[2];
    double peak, bend; // of the last run; `bend` is the largest second difference
} Tone;

constexpr double TONE_STEP = 2 * M_PI * 200 / RATE;

static void tone_run(Rig *rig, Tone *tone, double amplitude, double seconds) {
    int period = rig->setup.period;
    tone->peak = tone->bend = 0;
    for (int done = 0; done < seconds * RATE; done += period) {
        for (int i = 0; i < period; i++)
            rig->refs[0][i] = amplitude * sin(TONE_STEP * (double)tone->frame++);
        rig_step(rig);
        for (int i = 0; i < period; i++) {
            float sample = rig->out[0][i];
            tone->peak = fmax(tone->peak, fabsf(sample));
            tone->bend = fmax(tone->bend, fabsf(sample - 2 * tone->last[0] + tone->last[1]));
            tone->last[1] = tone->last[0];
            tone->last[0] = sample;
        }
    }
}

// The largest difference of the block's output from direct convolution; `past` is [I][count].
static double output_error(const Rig *rig, const float *filter, const float *past, int count,
                           int now) {
    const LmsSetup *setup = &rig->setup;
    double worst = 0;
    for (int speaker = 0; speaker < rig->speakers; speaker++)
        for (int t = 0; t < setup->period; t++) {
            double sum = 0;
            for (int ref = 0; ref < setup->refs; ref++)
                for (int tap = 0; tap < setup->taps && tap <= now + t; tap++)
                    sum += (double)filter[(speaker * setup->refs + ref) * setup->taps + tap] *
                           past[ref * count + now + t - tap];
            worst = fmax(worst, fabs(sum - rig->out[speaker][t]));
        }
    return worst;
}

// Skipped frames count as silence, so what came before them keeps its place in time.
static void a_fixed_filter_is_a_convolution(void **) {
    constexpr int REFS = 2;
    constexpr int SPEAKERS = 3;
    constexpr int LENGTH = 700;
    constexpr int FRAMES = 14000;
    const int periods[] = {32, 100, 4096}, skips[] = {0, 0, 0, 77, 0, 0, 3000, 0};
    Responses filter = paths_random(SPEAKERS, REFS, LENGTH, 0, 1);
    for (int i = 0; i < COUNT(periods); i++) {
        int period = periods[i];
        Rig rig;
        rig_open(&rig, (LmsSetup){.period = period,
                                  .refs = REFS,
                                  .taps = LENGTH,
                                  .paths = &filter,
                                  .filter = filter.taps});
        float *past = rig_floats(&rig, REFS * FRAMES);
        double worst = 0;
        for (int block = 0, now = 0;; block++, now += period) {
            now += rig.block.skipped = skips[block % COUNT(skips)];
            if (now + period > FRAMES)
                break;
            rig_randomise(&rig, rig.refs[0], REFS * period, 0.1);
            for (int ref = 0; ref < REFS; ref++)
                memcpy(past + ref * FRAMES + now, rig.refs[ref], sizeof(float) * period);
            rig_step(&rig);
            worst = fmax(worst, output_error(&rig, filter.taps, past, FRAMES, now));
        }
        assert_at_most(worst, 1e-6);
        rig_close(&rig);
    }
    responses_free(&filter);
}

static void the_limiter_holds_the_peak_without_distortion(void **) {
    const int periods[] = {32, 100, 1200};
    for (int i = 0; i < COUNT(periods); i++) {
        Rig rig;
        Tone tone = {};
        wire_open(&rig, periods[i], 1, 0.25F);
        tone_run(&rig, &tone, 0.249, 0.05);
        assert_near(tone.peak, 0.249, 1e-5);
        assert_true(lms_limiting(rig.lms) == 1);
        tone_run(&rig, &tone, 1, 0.05); // the jump falls on a zero crossing
        assert_at_most(tone.peak, 0.25);
        assert_at_most(tone.bend, 1.2 * TONE_STEP); // corners, but no steps
        tone_run(&rig, &tone, 1, 0.2);
        assert_near(tone.peak, 0.25, 1e-3);
        assert_at_most(tone.bend, 1.02 * 0.25 * TONE_STEP * TONE_STEP);
        assert_near(lms_limiting(rig.lms), 0.25, 1e-3);
        tone_run(&rig, &tone, 0.1, 0.4);
        assert_true(lms_limiting(rig.lms) == 1);
        rig_close(&rig);
    }
}

static void the_gain_ramps(void **) {
    Rig rig;
    wire_open(&rig, 100, 1, 0);
    for (int i = 0; i < 100; i++)
        rig.refs[0][i] = 1;
    rig.block.controls.fade = 250.0F / RATE;
    double worst = 0;
    for (int frame = 0; frame < 800; frame += 100) {
        rig.block.controls.gain = frame < 400;
        rig_step(&rig);
        for (int t = frame + 1; t <= frame + 100; t++) {
            double expected = t <= 400 ? MIN(t / 250.0, 1) : MAX(1 - (t - 400) / 250.0, 0);
            worst = fmax(worst, fabs(rig.out[0][t - frame - 1] - expected));
        }
    }
    assert_at_most(worst, 1e-5);
    assert_true(rig.out[0][99] == 0);
    rig_close(&rig);
}

static void new_filters_and_resets_fade_in(void **) {
    const int periods[] = {32, 100, 1024};
    for (int i = 0; i < COUNT(periods); i++) {
        Rig rig;
        Tone tone = {.frame = 60};
        wire_open(&rig, periods[i], 1, 0);
        tone_run(&rig, &tone, 1, 0.01);
        assert_ok(lms_offer_filter(rig.lms, (float[TAPS]){9}, &error));
        assert_ok(lms_offer_filter(rig.lms, (float[TAPS]){-0.5F}, &error));
        assert_true(rig_filter(&rig)[0] == -0.5F);
        tone_run(&rig, &tone, 1, 0.03);
        assert_at_most(tone.bend, 2 * TONE_STEP * TONE_STEP);
        tone_run(&rig, &tone, 1, 0.01);
        assert_near(tone.peak, 0.5, 1e-4);

        assert_ok(lms_offer_filter(rig.lms, (float[TAPS]){9}, &error));
        lms_reset(rig.lms);
        assert_true(rig_filter(&rig)[0] == 0);
        tone_run(&rig, &tone, 1, 0.03);
        assert_at_most(tone.bend, 2 * TONE_STEP * TONE_STEP);
        tone_run(&rig, &tone, 1, 0.01);
        assert_true(tone.peak == 0);
        rig_close(&rig);
    }
}

static void noise_step(Rig *rig, double level) {
    rig_randomise(rig, rig->refs[0], rig->setup.refs * rig->setup.period, level);
    rig_randomise(rig, rig->errors[0], rig->mics * rig->setup.period, level);
}

static void learner_open(Rig *rig, LmsScheme scheme, const Responses *paths) {
    rig_open(rig, (LmsSetup){.period = 64,
                             .threads = 2,
                             .scheme = scheme,
                             .refs = 2,
                             .taps = TAPS,
                             .paths = paths,
                             .limit = 0.25F});
    rig->block.controls.step = 1;
}

static void no_input_passes_the_limit_or_poisons_the_filter(void **) {
    const double levels[] = {0, 1e-42, 1e-20, 1, -1, 1e15, FLT_MAX / 2, 0, 0.1}; // -1 is DC
    Responses paths = paths_random(2, 3, 150, 64, 1);
    for (LmsScheme scheme = LMS_FXLMS; scheme <= LMS_NFXLMS; scheme++) {
        Rig rig;
        learner_open(&rig, scheme, &paths);
        for (int block = 0; block < 12 * COUNT(levels); block++) {
            noise_step(&rig, levels[block / 12]);
            for (int i = 0; levels[block / 12] < 0 && i < 64; i++)
                rig.refs[0][i] = rig.errors[0][i] = 1;
            rig_step(&rig);
            for (int i = 0; i < 2 * 64; i++)
                assert_true(fabsf(rig.out[0][i]) <= 0.25F);
        }
        const float *filter = rig_filter(&rig);
        for (size_t i = 0; i < rig.filter_floats; i++)
            assert_true(isfinite(filter[i]));
        // And it is learning again.
        for (int block = 0; block < 220; block++) {
            noise_step(&rig, 0.1);
            rig_step(&rig);
        }
        assert_at_least(fabsf(rig_filter(&rig)[0] - filter[0]), 1e-9);
        rig_close(&rig);
    }
    responses_free(&paths);
}

typedef struct {
    Rig *rig;
    const Responses *paths;
    bool failed;
} Meddler;

static void meddle(void *context) {
    Meddler *meddler = context;
    float filter[2 * 2 * TAPS];
    lms_copy_filter(meddler->rig->lms, filter, false);
    meddler->failed |= !lms_offer_filter(meddler->rig->lms, filter, &(Error){}) ||
                       !lms_offer_paths(meddler->rig->lms, meddler->paths, &(Error){});
}

static void other_threads_hand_things_over_while_it_runs(void **) {
    Responses paths = paths_random(2, 3, 150, 64, 1);
    Rig rig;
    learner_open(&rig, LMS_MFXLMS, &paths);
    Meddler meddler = {&rig, &paths};
    Worker *worker;
    assert_ok(worker = worker_create(meddle, &meddler, &error));
    for (int block = 0; block < 300; block++) {
        if (block % 10 == 0 && worker_wait(worker, NO_DEADLINE))
            worker_kick(worker);
        if (block % 70 == 0)
            lms_reset(rig.lms);
        noise_step(&rig, 0.1);
        rig_step(&rig);
    }
    worker_wait(worker, NO_DEADLINE);
    worker_destroy(worker);
    assert_false(meddler.failed);

    // Once the filter has rested for a while, the host's copy is the same.
    for (int block = 0; block < 220; block++) {
        rig.block.controls.step = block < 10;
        rig_step(&rig);
    }
    float *copy = rig_floats(&rig, rig.filter_floats);
    lms_copy_filter(rig.lms, copy, false);
    assert_true(copy[0] != 0);
    assert_memory_equal(copy, rig_filter(&rig), sizeof(float) * rig.filter_floats);
    rig_close(&rig);
    responses_free(&paths);
}

static void a_late_gpu_gives_silence_and_then_carries_on(void **) {
    gpu_fault("");
    Rig rig;
    wire_open(&rig, 100, 1, 0);
    gpu_fault("stall=1000");
    int late = 0;
    for (BlockStatus status = BLOCK_LATE; status == BLOCK_LATE; late += status == BLOCK_LATE) {
        rig_randomise(&rig, rig.refs[0], 100, 0.1);
        rig.out[0][50] = 1;
        rig.block.deadline = clock_now() + 10000000;
        status = rig_try(&rig);
        assert_int_not_equal(status, BLOCK_FAILED);
        assert_float_equal(rig.out[0][50], status == BLOCK_DONE ? rig.refs[0][50] : 0, 1e-6);
    }
    assert_at_least(late, 1);
    gpu_fault("");
    rig_close(&rig);
}

static void a_lost_gpu_leaves_a_recent_filter(void **) {
    gpu_fault("");
    Responses paths = paths_random(2, 3, 150, 64, 1);
    Rig rig;
    learner_open(&rig, LMS_MFXLMS, &paths);
    for (int block = 0; block < 220; block++) {
        noise_step(&rig, 0.1);
        rig_step(&rig);
    }
    float *before = rig_floats(&rig, rig.filter_floats);
    lms_copy_filter(rig.lms, before, false);
    gpu_fault("lose");
    assert_int_equal(rig_try(&rig), BLOCK_FAILED);
    assert_true(rig.out[0][9] == 0 && before[0] != 0);
    assert_memory_equal(before, rig_filter(&rig), sizeof(float) * rig.filter_floats);
    rig_close(&rig);
    gpu_fault("memory=10000");
    assert_null(lms_create(&rig.setup, &(Error){}));
    gpu_fault("");
    responses_free(&paths);
}

static void sizes_past_the_limits_are_refused(void **) {
    Responses paths = {RATE, 5000, 1, 100};
    LmsSetup setup = {RATE, 64, 1, nullptr, LMS_MFXLMS, 1, 100, &paths, 1};
    assert_refused(lms_create(&setup, &error), "5000 loudspeakers");
    paths = (Responses){RATE, 4000, 1, 1 << 20};
    assert_refused(lms_create(&setup, &error), "fewer loudspeakers");
}

TEST_MAIN(TEST(a_fixed_filter_is_a_convolution),
          TEST(the_limiter_holds_the_peak_without_distortion), TEST(the_gain_ramps),
          TEST(new_filters_and_resets_fade_in),
          TEST(no_input_passes_the_limit_or_poisons_the_filter),
          TEST(other_threads_hand_things_over_while_it_runs),
          TEST(a_late_gpu_gives_silence_and_then_carries_on),
          TEST(a_lost_gpu_leaves_a_recent_filter), TEST(sizes_past_the_limits_are_refused))
