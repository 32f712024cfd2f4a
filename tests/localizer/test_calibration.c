// Calibrations: fitted from responses, interpolated over the sphere, stored, and refused.
#include "clients/localizer/array/calibration.h"
#include "clients/localizer/commands.h"
#include "tests/localizer/scene.h"

#include <stdlib.h>
#include <string.h>

// What an ideal model cannot serve: an XYZO array whose capsules are 7 mm apart, in another order,
// with uneven gains, and whose gradient microphones are not equalised.
static Audio rough_array(const Audio *signal, Point u) {
    static const Point capsules[] = {{0, 0, 0}, {0.007, 0, 0}, {0, 0.007, 0}, {0, 0, 0.007}};
    Audio scene = audio_silence(signal->rate, 4, (double)signal->frames / signal->rate);
    scene_add_spaced(&scene, signal, u, capsules);
    double gains[] = {3 * u.y, 1, -4 * u.x, 2.5 * u.z}, scale = signal->rate / 48000.;
    for (int m = 0; m < 4; m++) {
        float *samples = audio_channel(&scene, m);
        for (int64_t t = scene.frames - 1; t > 1; t--)
            samples[t] = (float)(gains[m] * (m == 1 ? samples[t - 1]
                                                    : scale * (samples[t] - samples[t - 2]) / 2));
    }
    return scene;
}

static Audio spaced_array(const Audio *signal, Point u) {
    Audio scene = audio_silence(signal->rate, 6, (double)signal->frames / signal->rate);
    scene_add_spaced(&scene, signal, u, six_omnis);
    return scene;
}

typedef Audio Hearing(const Audio *signal, Point direction);

// Each response has a latency and a gain of its own, and an echo, as measured ones do.
static const char *table_write(Hearing *hear, int count) {
    Random random = {count};
    const char *table = "file,azimuth,elevation\n";
    for (int i = 0; i < count; i++) {
        Point u = direction_of_many(i, count);
        Audio pulse = audio_silence(RATE, 1, 0.02);
        int latency = 100 + (int)(200 * random_uniform(&random));
        pulse.samples[latency] = (float)(0.1 + 0.1 * random_uniform(&random));
        pulse.samples[latency + 300 + i] = 0.05F;
        Audio response = hear(&pulse, u);
        assert_ok(audio_write(&response, test_scratch(test_format("%d.wav", i)), &error));
        table = test_format("%s%d.wav,%.4f,%.4f\n", table, i, direction_azimuth(u),
                            direction_elevation(u));
        audio_free(&pulse), audio_free(&response);
    }
    return test_file("directions.csv", table);
}

static double worst_error(Hearing *hear, const char *calibration, int rate, const char *method) {
    Random random = {rate};
    double worst = 0;
    for (int i = 0; i < 3; i++) {
        Point truth = i ? direction_random(&random) : (Point){0, 0, -1};
        Audio signal = signal_noise(rate, 0, 0.41, &random), scene = hear(&signal, truth);
        scene_add_noise(&scene, 30, &random);
        Sightings seen = scene_locate(
            &scene,
            test_format(
                "{\"calibration\": \"%s\", \"method\": \"%s\", \"hop\": %d, \"band_high\": 4000}",
                calibration, method, rate * 2 / 5));
        assert_int_equal(seen.count, 1);
        worst = fmax(worst, direction_distance(seen.items[0].direction, truth));
        sightings_free(&seen);
        audio_free(&signal), audio_free(&scene);
    }
    return worst;
}

static void test_a_rough_array_between_its_measured_directions(void **) {
    const char *path = test_scratch("rough.cal");
    Outcome outcome =
        test_run("tacet-localizer calibrate %s --output %s", table_write(rough_array, 60), path);
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.out, "60 directions, 4 channels");
    assert_contains(outcome.out, "fit error");
    assert_at_most(strtod(test_run("stat -c %%s %s", path).out, nullptr), 205e3);
    assert_at_most(worst_error(rough_array, path, RATE, "onset"), 1);
    assert_at_most(worst_error(rough_array, path, RATE, "mvdr"), 1);
    assert_at_most(worst_error(rough_array, path, 44100, "music"), 1);
}

static void test_spaced_microphones_from_a_few_directions(void **) {
    const char *path = test_scratch("spaced.cal");
    assert_ok(calibrate_file(table_write(spaced_array, 14), path, CALIBRATE_WINDOW, &error));
    Calibration calibration;
    assert_ok(calibration_read(&calibration, path, &error));
    for (int m = 0; m < 6; m++)
        assert_at_most(point_length(point_add(calibration.positions[m], six_omnis[m], -1)), 0.001);
    calibration_free(&calibration);
    assert_at_most(worst_error(spaced_array, path, RATE, "onset"), 1);
    assert_at_most(worst_error(spaced_array, path, 16000, "mvdr"), 1);
}

// Two ears tell only left from right; the head's shadow shows in the fitted responses.
static void test_sofa_dummy_head(void **) {
    test_skip_if_emulated();
    LocalizerParams params = {.calibration = (char *)test_scratch("head.cal")};
    assert_ok(calibrate_file(test_data("sofa/FHK_HRIR_L2354.sofa"), params.calibration,
                             CALIBRATE_WINDOW, &error));
    Array array;
    assert_ok(array_open(&array, &params, RATE, &error));
    assert_int_equal(array.channels, 2);
    assert_near(array.positions[0].y - array.positions[1].y, 0.21, 0.05);
    alignas(64) float response[4][272];
    array_steer(&array, (Point){0, 1, 0}, array.stride, response[0]);
    int bin = 60;
    assert_at_least(hypotf(response[0][bin], response[1][bin]),
                    3 * hypotf(response[2][bin], response[3][bin]));
    array_close(&array);
}

static Audio xyzo_array(const Audio *signal, Point u) {
    Audio scene = audio_silence(signal->rate, 4, (double)signal->frames / signal->rate);
    scene_add_xyzo(&scene, signal, u);
    return scene;
}

static void test_the_stored_sample_opens(void **) {
    assert_at_most(
        worst_error(xyzo_array, test_source("tests/samples/localizer-1.cal"), RATE, "onset"), 0.5);
}

static bool damaged_opens(const char *damage, Error *error) {
    const char *path = test_scratch("damaged.cal");
    assert_int_equal(
        test_run("f=%s; cp %s $f && %s", path, test_source("tests/samples/localizer-1.cal"), damage)
            .status,
        0);
    Calibration calibration;
    bool done = calibration_read(&calibration, path, error);
    calibration_free(&calibration);
    return done;
}

#define PATCH(at, bytes) "printf '" bytes "' | dd of=$f bs=1 conv=notrunc seek=" #at

static void test_damaged_files_are_refused(void **) {
    assert_refused(damaged_opens("echo x,y,z > $f", &error), "not a calibration");
    assert_refused(damaged_opens("truncate -s 100 $f", &error), "cut short");
    assert_refused(damaged_opens("truncate -s -1 $f", &error), "cut short");
    assert_refused(damaged_opens("echo >> $f", &error), "too long");
    assert_refused(damaged_opens(PATCH(8, "\\002"), &error), "needs a newer");
    assert_refused(damaged_opens(PATCH(19, "\\177"), &error), "header is damaged");
    assert_refused(damaged_opens(PATCH(480, "\\177"), &error), "order 127");
    assert_refused(damaged_opens(PATCH(1000, "\\377\\377\\377\\377\\377\\377\\377\\377"), &error),
                   "damaged in bin");
}

static bool table_calibrates(const char *last_row, Error *error) {
    const char *table = test_file(
        "bad.csv",
        test_format("file,azimuth,elevation\n0.wav,0,0\n1.wav,90,0\n2.wav,180,0\n%s", last_row));
    return calibrate_file(table, test_scratch("kept.cal"), CALIBRATE_WINDOW, error);
}

static void test_bad_measurements_are_refused_and_change_nothing(void **) {
    const char *table = table_write(xyzo_array, 4), *kept = test_file("kept.cal", "old");
    Audio silent = audio_silence(RATE, 4, 0.01), stereo = {RATE, 2, 100, silent.samples};
    assert_ok(audio_write(&silent, test_scratch("silent.wav"), &error));
    assert_ok(audio_write(&stereo, test_scratch("stereo.wav"), &error));
    assert_refused(table_calibrates("", &error), "3 directions");
    assert_refused(table_calibrates("none.wav,0,0", &error), "none.wav");
    assert_refused(table_calibrates("3.wav,0,120", &error), "line 5");
    assert_refused(table_calibrates("silent.wav,0,0", &error),
                   "silent.wav: the response is silent");
    assert_refused(table_calibrates("stereo.wav,0,0", &error), "2 channels");
    assert_refused(calibrate_file(test_file("x.sofa", "text"), kept, CALIBRATE_WINDOW, &error),
                   "not a SOFA file");
    assert_refused(calibrate_file(table, table, CALIBRATE_WINDOW, &error), "would replace");
    assert_string_equal(test_run("cat %s", kept).out, "old");
    audio_free(&silent);
}

TEST_MAIN(TEST(test_a_rough_array_between_its_measured_directions),
          TEST(test_spaced_microphones_from_a_few_directions), TEST(test_sofa_dummy_head),
          TEST(test_the_stored_sample_opens), TEST(test_damaged_files_are_refused),
          TEST(test_bad_measurements_are_refused_and_change_nothing))
