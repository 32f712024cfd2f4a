// The ANC paper's experiments, run by the script that draws them for the manual.
#include "tests/measure/fixtures.h"
#include "tests/measure/optimum.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int BLOCK = 2048;
constexpr int TAPS = 4096;

typedef enum { ATTENUATION, TO_10_DB, TO_20_DB, TO_40_DB } Column;

static const char *table() {
    static Outcome outcome;
    if (!outcome.out) {
        outcome = test_run("%s %s", test_source("scripts/anc-experiments"), test_scratch(""));
        print_message("%s%s", outcome.out, outcome.status ? outcome.err : "");
    }
    assert_int_equal(outcome.status, 0);
    return outcome.out;
}

static double figure(const char *experiment, const char *scheme, int block, Column column) {
    const char *name = test_format("\n%s %s %d ", experiment, scheme, block);
    assert_contains(table(), name);
    char *at = strstr(table(), name) + strlen(name);
    for (Column skipped = ATTENUATION; skipped < column; skipped++)
        (void)strtod(at, &at);
    double value = strtod(at, &at);
    assert_true(value > 0);
    return value;
}

// What no filter can reach, a path that is pure delay, and hiss: all known in closed form.
static void test_the_optimum_is_right_where_it_is_known(void **) {
    Acoustics room = {{44100, 1, 2, 64}, {44100, 2, 2, 8}};
    assert_ok(responses_allocate(&room.sources, &error) &&
              responses_allocate(&room.speakers, &error));
    responses_at(&room.speakers, 0, 0)[1] = responses_at(&room.speakers, 1, 1)[2] = 1;
    responses_at(&room.speakers, 0, 1)[4] = 0.5f;
    responses_at(&room.sources, 0, 0)[30] = responses_at(&room.sources, 0, 1)[40] = 1;
    responses_at(&room.sources, 0, 0)[5] = 0.1f; // sooner than the loop delay
    Audio white = noise_make(44100, 1, 6, 1, 0, 0);
    assert_near(optimum_attenuation(&room, &white, 10, 64, 0.005), 10 * log10(2.02 / 0.02), 0.1);
    acoustics_free(&room);
    audio_free(&white);
}

static void assert_near_optimum(const char *experiment, const char *folder) {
    table();
    Acoustics room;
    assert_ok(acoustics_read(&room, test_scratch(folder), 0, &error));
    assert_true(room.speakers.rate == 44100 && room.speakers.length + BLOCK <= TAPS);
    assert_true(room.sources.length <= TAPS);
    assert_at_least(responses_onset(&room.sources, 0, 0, 0),
                    BLOCK + responses_onset(&room.speakers, 0, 0, 0));
    Audio source = audio_load(test_scratch(test_format("%s/source.wav", experiment)));
    double optimum = optimum_attenuation(&room, &source, BLOCK, TAPS, 0);
    assert_at_least(optimum, 20);
    assert_near(figure(experiment, "fxlms", BLOCK, ATTENUATION), optimum, 3);
    assert_near(figure(experiment, "mfxlms", BLOCK, ATTENUATION), optimum, 3);
    acoustics_free(&room);
    audio_free(&source);
}

static void test_band_noise_ends_near_the_room_s_optimum(void **) {
    assert_near_optimum("noise", "lively-room");
    assert_near_optimum("dry-noise", "dry-room");
}

static void test_six_harmonics_fall_by_45_decibels(void **) {
    assert_at_least(figure("harmonics", "fxlms", BLOCK, ATTENUATION), 45);
    assert_at_least(figure("harmonics", "mfxlms", BLOCK, ATTENUATION), 45);
}

static void test_the_modified_scheme_learns_sooner(void **) {
    assert_at_most(figure("noise", "mfxlms", BLOCK, TO_10_DB) /
                       figure("noise", "fxlms", BLOCK, TO_10_DB),
                   0.99);
    assert_at_most(figure("harmonics", "mfxlms", BLOCK, TO_40_DB) /
                       figure("harmonics", "fxlms", BLOCK, TO_40_DB),
                   0.99);
}

static void test_a_tone_falls_sooner_in_shorter_blocks(void **) {
    double longer = INFINITY;
    for (int block = 2048; block >= 256; block /= 2) {
        double time = figure("tone", "mfxlms", block, TO_40_DB);
        assert_at_least(figure("tone", "mfxlms", block, ATTENUATION), 45);
        assert_at_most(time, longer);
        longer = time;
    }
}

TEST_MAIN(TEST(test_the_optimum_is_right_where_it_is_known),
          TEST(test_band_noise_ends_near_the_room_s_optimum),
          TEST(test_six_harmonics_fall_by_45_decibels),
          TEST(test_the_modified_scheme_learns_sooner),
          TEST(test_a_tone_falls_sooner_in_shorter_blocks))
