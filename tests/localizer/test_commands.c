// `analyze`, the shipped presets, and what the program says of bad input.
#include "clients/localizer/array/array.h"
#include "tests/localizer/scene.h"

#include <stdlib.h>
#include <string.h>

static const char *recording_write(int channels, const Point *positions) {
    Random random = {1};
    Audio signal = signal_noise(44100, 0, 0.7, &random),
          scene = audio_silence(44100, channels, 0.7);
    if (positions)
        scene_add_spaced(&scene, &signal, direction_from_angles(-60, 25), positions);
    else
        scene_add_xyzo(&scene, &signal, direction_from_angles(-60, 25));
    const char *path = test_scratch("sound.wav");
    assert_ok(audio_write(&scene, path, &error));
    audio_free(&signal), audio_free(&scene);
    return path;
}

// Checks the header and every row, and returns the time of the last.
static double rows_check(Outcome outcome) {
    static const char header[] = "time_s,id,azimuth_deg,elevation_deg,confidence\n";
    assert_int_equal(outcome.status, 0);
    assert_memory_equal(outcome.out, header, strlen(header));
    double row[5] = {NAN};
    for (char *at = (char *)outcome.out + strlen(header); *at;) {
        for (int i = 0; i < 5; i++, at++)
            row[i] = strtod(at, &at);
        assert_true(row[1] == 1 && fabs(row[2] + 60) < 1 && fabs(row[3] - 25) < 1 && row[4] > 0.4);
    }
    return row[0];
}

static void test_analyze_prints_rows_and_writes_a_map_and_beams(void **) {
    const char *sound = recording_write(4, nullptr), *map = test_scratch("map.svg"),
               *beams = test_scratch("beams.wav");
    assert_near(rows_check(test_run("tacet-localizer analyze %s --map %s --output %s --sources 2",
                                    sound, map, beams)),
                16 * 1920 / 44100., 1e-6);
    assert_contains(test_run("cat %s", map).out, "<circle cx='60' cy='-2");
    Audio audio;
    assert_ok(audio_read(&audio, beams, 0, 1 << 20, &error));
    assert_int_equal(audio.channels, 2);
    assert_true(audio.samples[audio.frames - 1] != 0);
    audio_free(&audio);
    assert_near(rows_check(test_run("tacet-localizer analyze paper %s", sound)), 2 * 15360 / 44100.,
                1e-6);
}

static void test_higher_order_ambisonics_gives_its_first_order(void **) {
    Random random = {1};
    Point u = direction_from_angles(-60, 25);
    Audio signal = signal_noise(RATE, 0, 0.3, &random), scene = audio_silence(RATE, 9, 0.3);
    for (int c = 0; c < scene.channels; c++)
        for (int t = 0; t < scene.frames; t++)
            audio_channel(&scene, c)[t] =
                signal.samples[t] * (float)(double[]){1, u.y, u.z, u.x, 0.3}[MIN(c, 4)];
    const char *path = test_scratch("second-order.wav");
    assert_ok(audio_write(&scene, path, &error));
    assert_at_least(rows_check(test_run("tacet-localizer analyze %s --format ambix", path)), 0.2);
    assert_contains(test_run("tacet-localizer analyze %s", path).err, "has 9");
    audio_free(&signal), audio_free(&scene);
}

static void test_board_presets(void **) {
    static const char *const boards[] = {"respeaker-usb", "minidsp-uma8", "matrix-voice"};
    for (int i = 0; i < COUNT(boards); i++) {
        Array array = {};
        assert_ok(positions_read(
            &array, test_source(test_format("presets/localizer/%s.csv", boards[i])), &error));
        const char *sound = recording_write(array.channels, array.positions);
        assert_at_least(rows_check(test_run("tacet-localizer analyze %s %s", boards[i], sound)),
                        0.6);
    }
}

static void test_stored_samples_open(void **) {
    const char *sound = recording_write(6, six_omnis);
    assert_at_least(
        rows_check(test_run("tacet-localizer analyze %s %s",
                            test_source("tests/samples/localizer-preset-1.json"), sound)),
        0.6);
}

static void refusal_check(const char *options, const char *words) {
    Outcome outcome = test_run("tacet-localizer analyze %s %s", test_scratch("sound.wav"), options);
    assert_int_equal(outcome.status, 2);
    assert_contains(outcome.err, words);
    assert_string_equal(outcome.out, "");
}

static const char *positions_option(const char *text) {
    return test_format("--positions %s", test_file("positions.csv", text));
}

static void test_bad_input_is_named(void **) {
    const char *sound = recording_write(6, six_omnis);
    refusal_check("", "--positions");
    refusal_check("--frame 100", "3840 to 122880");
    refusal_check("--map picture.png", ".svg");
    refusal_check(test_format("--output %s", sound), "would replace");
    refusal_check("--calibration a --positions b", "not both");
    refusal_check(positions_option("0,0,0\n0.1,0,0\n0,0.1,0\n"), "3 microphones");
    refusal_check(positions_option("0,0,0\n50,0,0\n0,50,0\n0,0,50\n"), "metres");
    refusal_check(positions_option("0,0,0\n0.1,0,0\n0,0.1,0\n0.1,0,0\n"), "lines 2 and 4");
    refusal_check(positions_option("0,0,0\n0.1,0,0\n0,0.1,0\n0,0,up\n"), "line 4");
    refusal_check(
        test_format("--method mvdr %s", positions_option("0,0,0\n0.6,0,0\n0,0.6,0\n0,0,0.6\n")),
        "lower band_high");
}

TEST_MAIN(TEST(test_analyze_prints_rows_and_writes_a_map_and_beams),
          TEST(test_higher_order_ambisonics_gives_its_first_order), TEST(test_board_presets),
          TEST(test_stored_samples_open), TEST(test_bad_input_is_named))
