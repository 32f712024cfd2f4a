// The full MVDR map against the published method, for each kind of array and at random sizes.
#include "clients/localizer/array/calibration.h"
#include "tests/localizer/published.h"

#include <stdlib.h>

static void xyzo_steer(const void *, Point u, int, double complex *response) {
    response[0] = u.x, response[1] = u.y, response[2] = u.z, response[3] = 1;
}

static void ambix_steer(const void *, Point u, int, double complex *response) {
    response[0] = 1, response[1] = u.y, response[2] = u.z, response[3] = u.x;
}

typedef struct {
    int count;
    Point positions[16];
} Spaced;

static void spaced_steer(const void *array, Point u, int bin, double complex *response) {
    const Spaced *spaced = array;
    for (int m = 0; m < spaced->count; m++)
        response[m] = cexp(2 * M_PI * I * bin * RATE / BLOCK * point_dot(spaced->positions[m], u) /
                           SPEED_OF_SOUND);
}

static void calibrated_steer(const void *array, Point u, int bin, double complex *response) {
    const Calibration *calibration = array;
    float harmonics[MAX_HARMONICS];
    harmonics_at(u, calibration->orders[bin], harmonics);
    const float *series = calibration_series(calibration, bin);
    response[0] = response[1] = response[2] = response[3] = 0;
    for (int i = 0; i < harmonics_count(calibration->orders[bin]); i++)
        for (int m = 0; m < 4; m++, series += 2)
            response[m] += harmonics[i] * (series[0] + I * series[1]);
}

// The highest of the 1 degree points under a cell of the map.
static double cell_power(const Published *published, Steering *steer, const void *array, int cell) {
    int row = cell / MAP_COLUMNS * MAP_STEP, column = cell % MAP_COLUMNS * MAP_STEP;
    double power = 0;
    for (int down = 0; down < MAP_STEP + (row == 180 - MAP_STEP); down++)
        for (int along = 0; along < MAP_STEP; along++)
            power =
                fmax(power,
                     published_power(published, steer, array,
                                     direction_from_angles(column + along - 180, 90 - row - down)));
    return power;
}

// Compares the first, the last, the highest and some random cells, within 0.1 dB.
static void map_check(const Audio *scene, int first, int last, Steering *steer, const void *array,
                      const char *settings) {
    Sightings seen =
        scene_locate(scene, test_format("{%s, \"method\": \"mvdr\", \"frame\": %d, \"hop\": %d, "
                                        "\"band_low\": %g, \"band_high\": %g}",
                                        settings, (int)scene->frames, (int)scene->frames,
                                        first * 93.75, last * 93.75));
    Published *published =
        published_create(scene, scene->frames, (int)scene->frames / BLOCK, first, last);
    int top = 0;
    for (int cell = 0; cell < MAP_CELLS; cell++)
        top = seen.map[cell] > seen.map[top] ? cell : top;
    double scale = cell_power(published, steer, array, top), worst = 0;
    Random random = {scene->frames};
    for (int i = 0; i < 14; i++) {
        int cell = i < 2 ? i * (MAP_CELLS - 1) : (int)(random_uniform(&random) * MAP_CELLS);
        double ratio = seen.map[cell] * scale / cell_power(published, steer, array, cell);
        worst = fmax(worst, fabs(10 * log10(ratio)));
    }
    assert_at_most(worst, 0.1);
    free(published);
    sightings_free(&seen);
}

static Audio two_sources(int frames, const Spaced *spaced, Random *random) {
    Audio scene = audio_silence(RATE, spaced ? spaced->count : 4, (double)frames / RATE);
    for (int i = 0; i < 2; i++) {
        Audio signal = signal_noise(RATE, 0, (double)frames / RATE, random);
        if (spaced)
            scene_add_spaced(&scene, &signal, direction_random(random), spaced->positions);
        else
            scene_add_xyzo(&scene, &signal, direction_random(random));
        audio_free(&signal);
    }
    scene_add_noise(&scene, 8, random);
    return scene;
}

static void test_ideal_map_over_all_bins(void **) {
    Random random = {1};
    Audio scene = two_sources(FRAME, nullptr, &random);
    map_check(&scene, 0, BINS - 1, xyzo_steer, nullptr, "\"format\": \"xyzo\"");
    audio_free(&scene);
}

static void test_spaced_maps_at_random_sizes(void **) {
    for (int seed = 0; seed < 4; seed++) {
        Random random = {seed};
        Spaced spaced = {seed ? 4 + (int)(random_uniform(&random) * 12) : 16};
        for (int m = 0; m < spaced.count; m++)
            spaced.positions[m] = point_scale(direction_random(&random), 0.06);
        int first = (int)(random_uniform(&random) * 80),
            last = first + 1 + (int)(random_uniform(&random) * 9);
        Audio scene = two_sources(FRAME + (int)(random_uniform(&random) * FRAME), &spaced, &random);
        map_check(&scene, first, last, spaced_steer, &spaced,
                  test_format("\"threads\": %d, \"positions\": \"%s\"", 1 + seed % 3,
                              positions_file("array.csv", spaced.positions, spaced.count)));
        audio_free(&scene);
    }
}

static void test_calibrated_map(void **) {
    Random random = {2};
    Calibration calibration = {
        .channels = 4, .bins = BINS, .spacing = 93.75, .region = WHOLE_SPHERE};
    assert_ok(calibration_allocate(&calibration, 8, &error));
    for (int bin = 0; bin < BINS; bin++) {
        calibration.orders[bin] = bin % 9;
        for (int i = 0; i < harmonics_count(bin % 9) * 8; i++)
            calibration_series(&calibration, bin)[i] =
                (float)random_normal(&random) / (float)(1 + bin % 9);
    }
    assert_ok(calibration_write(&calibration, test_scratch("random.cal"), &error));
    Audio scene = two_sources(FRAME, nullptr, &random);
    map_check(&scene, 190, BINS - 1, calibrated_steer, &calibration,
              test_format("\"calibration\": \"%s\"", test_scratch("random.cal")));
    audio_free(&scene);
    calibration_free(&calibration);
}

// The best of an even spread, and then of ever smaller steps around it.
static Point published_peak(const Published *published) {
    Point best = {1, 0, 0};
    double top = 0;
    for (int i = 0; i < 600 + 20 * 8; i++) {
        Point next = direction_of_many(i, 600);
        if (i >= 600)
            next = point_unit(
                point_add(best, direction_of_many(i % 20, 20), 0.1 * pow(0.6, (i - 600) / 20.)));
        double power = published_power(published, ambix_steer, nullptr, next);
        if (power > top)
            top = power, best = next;
    }
    return best;
}

static void test_peak_in_measured_rooms(void **) {
    test_skip_if_emulated();
    double worst = 0;
    for (int i = 0; i < 4; i++) {
        Audio response, speech = signal_speech(i), scene = audio_silence(RATE, 4, 1.6);
        const char *name = test_format("directions/ambix/abs%s_S%03d_%dcm.flac",
                                       i % 2 ? "100" : "000", 90 * i + 30, i % 2 ? 150 : 200);
        assert_ok(audio_read(&response, test_data(name), 0, 1 << 20, &error));
        scene_add_through(&scene, &speech, &response);
        Sightings seen =
            scene_locate(&scene, "{\"format\": \"ambix\", \"method\": \"mvdr\", \"hop\": 15360, "
                                 "\"band_low\": 0, \"band_high\": 24000}");
        for (int end = 3 * FRAME; end <= 4 * FRAME; end += FRAME) {
            Published *published = published_create(&scene, end, FRAME / BLOCK, 0, BINS - 1);
            worst = fmax(worst, sightings_error(&seen, end, published_peak(published)));
            free(published);
        }
        sightings_free(&seen);
        audio_free(&response), audio_free(&speech), audio_free(&scene);
    }
    assert_at_most(worst, 1.5);
}

TEST_MAIN(TEST(test_ideal_map_over_all_bins), TEST(test_spaced_maps_at_random_sizes),
          TEST(test_calibrated_map), TEST(test_peak_in_measured_rooms))
