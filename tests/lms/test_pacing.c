// A GPU launches a block ahead when it expects one, which must never change the result.
#include "tests/lms/rig.h"

#include <string.h>

constexpr int PERIOD = 256;
constexpr int TAPS = 100;
constexpr int BLOCKS = 400;

// Returns every block's outputs, and then the filter. Blocks come `lateness` seconds late at most,
// or back to back if that is negative.
static float *rig_play(Rig *rig, double lateness) {
    size_t floats = (size_t)rig->speakers * PERIOD;
    float *played = rig_floats(rig, BLOCKS * floats + rig->filter_floats);
    float *filter = rig_floats(rig, rig->filter_floats);
    Random timing = {3};
    int64_t start = clock_now();
    for (int block = 0; block < BLOCKS; block++) {
        rig_randomise(rig, rig->refs[0], PERIOD, 0.1);
        rig_randomise(rig, rig->errors[0], (size_t)rig->mics * PERIOD, 0.1);
        rig->block.controls.step = block % 50 < 45 ? 0.5F : 0;
        rig->block.controls.gain = block % 70 < 60 ? 1 : 0.5F;
        if (block % 37 == 36) {
            rig_randomise(rig, filter, rig->filter_floats, 0.01);
            assert_ok(lms_offer_filter(rig->lms, filter, &error));
        }
        double due = (double)block * PERIOD / RATE + lateness * random_uniform(&timing);
        if (lateness >= 0)
            clock_sleep(fmax(due - (double)(clock_now() - start) * 1e-9, 0));
        rig_step(rig);
        memcpy(played + block * floats, rig->out[0], floats * sizeof *played);
    }
    lms_copy_filter(rig->lms, played + BLOCKS * floats, true);
    return played;
}

static void pacing_check(int speakers, int mics, LmsScheme scheme, double lateness) {
    Responses paths = paths_random(speakers, mics, TAPS, 0, 1);
    Rig hurried, paced;
    LmsSetup setup = {.period = PERIOD, .scheme = scheme, .refs = 1, .taps = TAPS, .paths = &paths};
    rig_open(&hurried, setup);
    rig_open(&paced, setup);
    const float *expected = rig_play(&hurried, -1), *played = rig_play(&paced, lateness);
    size_t floats = (size_t)BLOCKS * speakers * PERIOD + paced.filter_floats;
    assert_true(expected[floats - 1] != 0);
    assert_true(memcmp((const void *)played, (const void *)expected, floats * sizeof *played) == 0);
    rig_close(&hurried);
    rig_close(&paced);
    responses_free(&paths);
}

static void punctual_blocks_give_the_same_result(void **) {
    pacing_check(2, 3, LMS_FXLMS, 0);
    pacing_check(2, 9, LMS_MFXLMS, 0);
}

static void so_do_blocks_that_often_miss_the_gate(void **) {
    pacing_check(2, 3, LMS_NFXLMS, 0.5e-3);
    pacing_check(2, 9, LMS_FXLMS, 0.5e-3);
    pacing_check(2, 1, LMS_FIXED, 0.5e-3);
}

TEST_MAIN(TEST(punctual_blocks_give_the_same_result), TEST(so_do_blocks_that_often_miss_the_gate))
