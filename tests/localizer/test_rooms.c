// Accuracy on speech in measured and simulated rooms, and ten minutes of noise without a track.
#include "clients/localizer/commands.h"
#include "common/io/csv.h"
#include "tests/localizer/scene.h"

#include <stdio.h>

static void score_print(const char *label, Score *score) {
    printf("%-32s median %5.2f degrees, %5.1f%% within 15, %4.1f%% ghosts\n", label,
           score_median(score), 100 * score_within(score, 15),
           100. * score->ghosts / MAX(score->reports, 1));
}

static void scene_score(Score *score, Audio *scene, double snr, Audio *signals, const Point *truths,
                        int sources, const char *json) {
    Random random = {score->count};
    scene_add_noise(scene, snr, &random);
    Sightings seen = scene_locate(scene, json);
    score_add(score, &seen, signals, truths, sources);
    sightings_free(&seen);
    audio_free(scene);
    for (int s = 0; s < sources; s++)
        audio_free(&signals[s]);
}

static Csv truth_read() {
    static const CsvColumn columns[] = {{"file"}, {"azimuth", true}, {"elevation", true}};
    Csv csv;
    assert_ok(csv_read(&csv, test_data("directions/truth.csv"), columns, 3, &error));
    return csv;
}

// Every `step`th response of a folder, starting with the last of the first `step`.
static Score *measured_score(const char *folder, int step, const char *json) {
    static Score score;
    score = (Score){};
    Csv csv = truth_read();
    for (int i = step - 1; i < csv.rows; i += step) {
        const CsvCell *row = csv_row(&csv, i);
        Audio response, speech = signal_speech(i / step);
        assert_ok(audio_read(&response,
                             test_data(test_format("directions/%s/%s", folder, row[0].text)), 0,
                             1 << 20, &error));
        Audio scene = audio_silence(RATE, response.channels, 4.4);
        scene_add_through(&scene, &speech, &response);
        Point truth = direction_from_angles(row[1].number, row[2].number);
        scene_score(&score, &scene, 20, &speech, &truth, 1, json);
        audio_free(&response);
    }
    csv_free(&csv);
    return &score;
}

#define LOW_BAND "\"band_low\": 250, \"band_high\": 2000"

static void one_talker_check(const char *label, Score *score, double median) {
    score_print(label, score);
    assert_at_most(score_median(score), median);
    assert_at_least(score_within(score, 15), 0.95);
    assert_at_most(score->ghosts, 0.05 * score->reports);
}

static void test_measured_ambix(void **) {
    one_talker_check("measured, ambix",
                     measured_score("ambix", 1, "{\"format\": \"ambix\", " LOW_BAND "}"), 4.5);
    Score *music =
        measured_score("ambix", 2, "{\"format\": \"ambix\", \"method\": \"music\", " LOW_BAND "}");
    score_print("measured, ambix, music", music);
    assert_at_most(score_median(music), 7);
    assert_at_least(score_within(music, 15), 0.9);
}

static void test_measured_six_omnis(void **) {
    const char *file = positions_file("six.csv", six_omnis, 6);
    one_talker_check("measured, six omnis",
                     measured_score("six-omnis", 1, test_format("{\"positions\": \"%s\"}", file)),
                     2.9);
    one_talker_check(
        "measured, six omnis, low band",
        measured_score("six-omnis", 1, test_format("{\"positions\": \"%s\", " LOW_BAND "}", file)),
        2.9);
}

static void test_half_the_directions_calibrate_the_other_half(void **) {
    static const char *const folders[] = {"ambix", "six-omnis"};
    Csv csv = truth_read();
    for (int f = 0; f < COUNT(folders); f++) {
        const char *table = "file,azimuth,elevation\n", *path = test_scratch("half.cal");
        for (int i = 0; i < csv.rows; i += 2)
            table = test_format(
                "%s%s,%s,0\n", table,
                test_data(test_format("directions/%s/%s", folders[f], csv_row(&csv, i)[0].text)),
                csv_row(&csv, i)[1].text);
        assert_ok(calibrate_file(test_file("half.csv", table), path, CALIBRATE_WINDOW, &error));
        const char *json = test_format("{\"calibration\": \"%s\"%s}", path, f ? "" : ", " LOW_BAND);
        one_talker_check(test_format("measured, %s, calibrated", folders[f]),
                         measured_score(folders[f], 2, json), 4.5);
    }
    csv_free(&csv);
}

static double between(Random *random, double low, double high) {
    return low + (high - low) * random_uniform(random);
}

// 1.2 to 2 m away in any direction, clear of the walls, and 45 degrees from those before it.
static Point talker_place(Point size, Point array, Point *truths, int index, Random *random) {
    for (;;) {
        truths[index] = direction_random(random);
        Point at = point_add(array, truths[index], between(random, 1.2, 2));
        bool fits = fmin(fmin(at.x, at.y), at.z) > 0.3 && at.x < size.x - 0.3 &&
                    at.y < size.y - 0.3 && at.z < size.z - 0.3;
        for (int s = 0; s < index; s++)
            fits &= direction_distance(truths[s], truths[index]) > 45;
        if (fits)
            return at;
    }
}

static Score *simulated_score(int talkers, double rt60, double snr) {
    static Score score;
    score = (Score){};
    Random random = {talkers};
    for (int i = 0; i < 8; i++) {
        Point size = {between(&random, 5, 8), 4 + i / 4., 2.8 + i % 4 / 4.}, truths[3];
        Point array = point_scale(size, between(&random, 0.38, 0.62));
        Audio signals[3], scene = audio_silence(RATE, 4, 4.4),
                          response = audio_silence(RATE, 4, 0.8 * rt60 + 0.02);
        for (int s = 0; s < talkers; s++) {
            Shoebox room = {size, rt60, RATE, (int)response.frames};
            shoebox_array_response(&room, talker_place(size, array, truths, s, &random), array, 0,
                                   response.samples);
            signals[s] = signal_speech(i + s);
            scene_add_through(&scene, &signals[s], &response);
        }
        scene_score(&score, &scene, snr, signals, truths, talkers, "{}");
        audio_free(&response);
    }
    return &score;
}

static void test_simulated_one_talker(void **) {
    one_talker_check("free field, 20 dB", simulated_score(1, 0, 20), 0.2);
    one_talker_check("RT60 0.3 s, 20 dB", simulated_score(1, 0.3, 20), 2);
    one_talker_check("RT60 0.6 s, 10 dB", simulated_score(1, 0.6, 10), 5);
}

static void test_simulated_several_talkers(void **) {
    for (int talkers = 2; talkers <= 3; talkers++) {
        Score *score = simulated_score(talkers, 0.3, 20);
        score_print(test_format("RT60 0.3 s, 20 dB, %d talkers", talkers), score);
        assert_at_least(score_within(score, 15), talkers == 2 ? 0.9 : 0.75);
    }
}

// The level steps by 20 dB every ten seconds, between -120 and 0 dBFS, and every other step is red.
static void test_ten_minutes_of_noise_start_no_track(void **) {
    Random random = {1};
    for (int diffuse = 0; diffuse < 2; diffuse++) {
        Sightings seen;
        Offline *offline = test_open(&localizer_client, RATE, 4096, "{}");
        sightings_listen(&seen, offline);
        for (int step = 0; step < 60; step++) {
            Audio scene = scene_diffuse(10, &random);
            float level = powf(10, (float)(step % 7 - 6)), pole = step % 2 ? 0.99F : 0, sum = 0;
            for (int64_t i = 0; i < 4 * scene.frames; i++) {
                sum = (i % scene.frames ? pole * sum : 0) + scene.samples[i];
                scene.samples[i] = sum * level * (diffuse || i < 3 * scene.frames ? 1 : 0.57735F);
            }
            scene_play(offline, &scene, 0, scene.frames, nullptr);
            audio_free(&scene);
        }
        assert_int_equal(seen.ids, 0);
        offline_close(offline);
    }
}

TEST_MAIN(TEST(test_measured_ambix), TEST(test_measured_six_omnis),
          TEST(test_half_the_directions_calibrate_the_other_half), TEST(test_simulated_one_talker),
          TEST(test_simulated_several_talkers), TEST(test_ten_minutes_of_noise_start_no_track))
