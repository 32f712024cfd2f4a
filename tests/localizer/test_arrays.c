// Plane waves in a free field: every method, format, kind of array, mounting and sample rate.
#include "tests/localizer/scene.h"

#include <string.h>

static const char *const methods[] = {"onset", "music", "mvdr"};

// The error of the last estimate, which must be of the only source there ever was.
static double last_error(const Audio *scene, Point truth, const char *json) {
    Sightings seen = scene_locate(scene, json);
    assert_int_equal(seen.ids, 1);
    assert_true(seen.count > 0);
    double error = direction_distance(seen.items[seen.count - 1].direction, truth);
    sightings_free(&seen);
    return error;
}

static Audio plane_wave(int rate, Point direction, const Point *positions, int count, double snr) {
    Random random = {rate};
    Audio signal = signal_noise(rate, 0, 0.41, &random), scene = audio_silence(rate, count, 0.41);
    if (positions)
        scene_add_spaced(&scene, &signal, direction, positions);
    else
        scene_add_xyzo(&scene, &signal, direction);
    scene_add_noise(&scene, snr, &random);
    audio_free(&signal);
    return scene;
}

static void test_every_method_and_both_poles(void **) {
    static const double angles[][2] = {{0, 90},        {0, -90},    {180, 0},
                                       {-179.6, 12.3}, {45, 35.26}, {-71.5, -88.7}};
    for (int method = 0; method < COUNT(methods); method++) {
        double worst = 0;
        for (int i = 0; i < COUNT(angles); i++) {
            Point truth = direction_from_angles(angles[i][0], angles[i][1]);
            Audio scene = plane_wave(RATE, truth, nullptr, 4, i % 2 ? 30 : 300);
            worst = fmax(
                worst,
                last_error(&scene, truth,
                           test_format("{\"method\": \"%s\", \"hop\": 19200, \"band_high\": 3000}",
                                       methods[method])));
            audio_free(&scene);
        }
        assert_at_most(worst, method == 2 ? 1 : 0.2);
    }
}

static void test_formats(void **) {
    const double c = 0.5 / sqrt(3);
    const struct {
        const char *name;
        double from_xyzo[4][4];
    } formats[] = {
        {"ambix", {{0, 0, 0, 1}, {0, 1, 0, 0}, {0, 0, 1, 0}, {1, 0, 0, 0}}},
        {"fuma", {{0, 0, 0, sqrt(0.5)}, {1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
        {"a-format", {{c, c, c, 0.5}, {c, -c, -c, 0.5}, {-c, c, -c, 0.5}, {-c, -c, c, 0.5}}},
    };
    Point truth = direction_from_angles(-123, 27);
    Audio xyzo = plane_wave(RATE, truth, nullptr, 4, 30);
    for (int i = 0; i < COUNT(formats); i++) {
        Audio scene = audio_silence(RATE, 4, 0.41);
        for (int entry = 0; entry < 16; entry++)
            for (int t = 0; t < scene.frames; t++)
                audio_channel(&scene, entry / 4)[t] +=
                    (float)formats[i].from_xyzo[entry / 4][entry % 4] *
                    audio_channel(&xyzo, entry % 4)[t];
        assert_at_most(
            last_error(&scene, truth, test_format("{\"format\": \"%s\"}", formats[i].name)), 0.2);
        audio_free(&scene);
    }
    audio_free(&xyzo);
}

static void test_sample_rates(void **) {
    static const int rates[] = {8000, 16000, 22050, 44100, 96000, 192000};
    Point truth = direction_from_angles(100, -40);
    for (int i = 0; i < COUNT(rates); i++) {
        Audio scene = plane_wave(rates[i], truth, nullptr, 4, 30);
        Sightings seen = scene_locate(&scene, "{}");
        assert_true(seen.count > 2);
        const Sighting *last = &seen.items[seen.count - 1];
        assert_at_most(direction_distance(last->direction, truth), 0.2);
        assert_at_least((double)rates[i] / (double)(last->frame - last[-1].frame), 20);
        assert_at_most(
            last_error(&scene, truth,
                       test_format("{\"method\": \"mvdr\", \"band_high\": 1000, \"hop\": %d}",
                                   rates[i] * 2 / 5)),
            1);
        sightings_free(&seen);
        audio_free(&scene);
    }
}

static void test_random_positions(void **) {
    for (int seed = 0; seed < 4; seed++) {
        Random random = {seed + 10};
        Point positions[16], truth = direction_random(&random);
        int count = seed ? 4 + (int)(random_uniform(&random) * 6) : 16;
        for (int m = 0; m < count; m++)
            positions[m] = point_scale(direction_random(&random), seed == 1 ? 0.2 : 0.05);
        Audio scene = plane_wave(RATE, truth, positions, count, 30);
        const char *json = test_format(
            "{\"method\": \"%s\", \"positions\": \"%s\", \"band_high\": %d, \"threads\": 2}",
            methods[seed / 2], positions_file("array.csv", positions, count),
            seed == 1 ? 4000 : 2500);
        assert_at_most(last_error(&scene, truth, json), 0.5);
        audio_free(&scene);
    }
}

// A flat array cannot tell its two sides apart, nor a line the directions around it.
static void test_flat_and_straight_arrays(void **) {
    static const Point flat[] = {{0.04, 0, 0}, {0, 0.04, 0}, {-0.04, 0, 0}, {0, -0.04, 0}};
    static const Point line[] = {{0, -0.03, 0}, {0, -0.01, 0}, {0, 0.01, 0}, {0, 0.03, 0}};
    const struct {
        const Point *positions;
        double from[2], reported[2];
    } cases[] = {{flat, {70, -30}, {70, 30}}, {flat, {0, 90}, {0, 90}}, {line, {140, 0}, {40, 0}}};
    for (int i = 0; i < 2 * COUNT(cases); i++) {
        const double *from = cases[i / 2].from, *reported = cases[i / 2].reported;
        Audio scene = plane_wave(RATE, direction_from_angles(from[0], from[1]),
                                 cases[i / 2].positions, 4, 30);
        const char *json = test_format(
            "{\"method\": \"%s\", \"hop\": 19200, \"band_high\": 3000, \"positions\": \"%s\"}",
            i % 2 ? "mvdr" : "onset", positions_file("array.csv", cases[i / 2].positions, 4));
        assert_at_most(last_error(&scene, direction_from_angles(reported[0], reported[1]), json),
                       1);
        audio_free(&scene);
    }
}

static void test_mounting_turns_directions_and_the_map(void **) {
    const struct {
        const char *json;
        Point heard, reported;
    } cases[] = {{"{\"yaw\": 90}", {1, 0, 0}, {0, 1, 0}},
                 {"{\"pitch\": 90}", {1, 0, 0}, {0, 0, 1}},
                 {"{\"roll\": 90}", {0, 1, 0}, {0, 0, 1}},
                 {"{\"yaw\": 90, \"pitch\": 90}", {0, 0, 1}, {0, -1, 0}}};
    for (int i = 0; i < COUNT(cases); i++) {
        Audio scene = plane_wave(RATE, cases[i].heard, nullptr, 4, 30);
        Sightings seen = scene_locate(&scene, cases[i].json);
        assert_at_most(sightings_error(&seen, 10 * HOP, cases[i].reported), 0.2);
        int top = 0;
        for (int cell = 0; cell < MAP_CELLS; cell++)
            top = seen.map[cell] > seen.map[top] ? cell : top;
        assert_at_most(direction_distance(map_cell_direction(top), cases[i].reported), 12);
        sightings_free(&seen);
        audio_free(&scene);
    }
}

TEST_MAIN(TEST(test_every_method_and_both_poles), TEST(test_formats), TEST(test_sample_rates),
          TEST(test_random_positions), TEST(test_flat_and_straight_arrays),
          TEST(test_mounting_turns_directions_and_the_map))
