// What counts as a source and what does not, how tracks begin, move and end, and their beams.
#include "tests/localizer/scene.h"

#include <string.h>

constexpr double ONSET = 0.6; // seconds

// The signal starts at ONSET. Returns the seconds until it is first reported.
static double steady_check(Audio *signal, const Point *positions, const char *json,
                           Random *random) {
    Point truth = direction_random(random);
    Audio scene = audio_silence(RATE, positions ? 6 : 4, (double)signal->frames / RATE);
    if (positions)
        scene_add_spaced(&scene, signal, truth, positions);
    else
        scene_add_xyzo(&scene, signal, truth);
    scene_add_noise(&scene, 20 + 10 * log10(1 - ONSET * RATE / (double)signal->frames), random);
    Sightings seen = scene_locate(&scene, json);
    assert_int_equal(seen.ids, 1);
    double worst = 0;
    for (int64_t end = seen.items[0].frame; end <= scene.frames; end += HOP)
        worst = fmax(worst, sightings_error(&seen, end, truth));
    assert_at_most(worst, positions ? 10 : 5);
    double delay = (double)seen.items[0].frame / RATE - ONSET;
    sightings_free(&seen);
    audio_free(&scene), audio_free(signal);
    return delay;
}

static void test_tones_engine_and_noise_are_found_at_once(void **) {
    test_skip_if_emulated();
    static const double tones[] = {200, 234, 281.25, 440, 1000, 2500, 4000};
    Random random = {1};
    double slowest = 0;
    for (int i = 0; i < COUNT(tones) + 3; i++) {
        Audio signal =
            i == COUNT(tones) ? signal_noise(RATE, ONSET, 2, &random) : audio_silence(RATE, 1, 2);
        if (i < COUNT(tones))
            signal_add_tone(&signal, tones[i], ONSET, 0);
        for (int hertz = 100; i > COUNT(tones) && hertz <= 200; hertz += 20)
            signal_add_tone(&signal, hertz, ONSET, i % 2 * 7 * random_uniform(&random));
        slowest = fmax(slowest, steady_check(&signal, nullptr, "{}", &random));
    }
    assert_at_most(slowest, 0.13);
}

// A clean tone's map has the sharpest peak, which may lie anywhere between the grid's points.
static void test_tones_are_placed_between_grid_points(void **) {
    test_skip_if_emulated();
    Random random = {10};
    for (int i = 0; i < 40; i++) {
        Point truth = direction_random(&random);
        Audio signal = audio_silence(RATE, 1, 0.4), scene = audio_silence(RATE, 4, 0.4);
        signal_add_tone(&signal, 200 + 95 * i, 0, 0);
        scene_add_xyzo(&scene, &signal, truth);
        scene_add_noise(&scene, 20, &random);
        Sightings seen = scene_locate(&scene, "{}");
        assert_at_most(sightings_error(&seen, scene.frames, truth), 0.5);
        sightings_free(&seen);
        audio_free(&signal), audio_free(&scene);
    }
}

static void test_tones_at_spaced_microphones(void **) {
    test_skip_if_emulated();
    Random random = {2};
    const char *json =
        test_format("{\"positions\": \"%s\"}", positions_file("six.csv", six_omnis, 6));
    for (int hertz = 250; hertz <= 4000; hertz *= 4) {
        Audio signal = audio_silence(RATE, 1, 1.5);
        signal_add_tone(&signal, hertz, ONSET, 0);
        assert_at_most(steady_check(&signal, six_omnis, json, &random), 0.4);
    }
}

static void test_click_is_located_and_its_track_ends(void **) {
    test_skip_if_emulated();
    Random random = {3};
    Shoebox room = {{6, 5, 3}, 0.4, RATE, RATE / 4};
    Audio response = audio_silence(RATE, 4, 0.25);
    for (int i = 0; i < 6; i++) {
        double start = ONSET + 0.04 * random_uniform(&random);
        Point array = {3.1, 2.3, 1.5}, truth = direction_random(&random);
        Audio click = signal_noise(RATE, start, start + 0.005, &random),
              scene = audio_silence(RATE, 4, 2.4);
        shoebox_array_response(&room, point_add(array, truth, 1.2), array, 0, response.samples);
        scene_add_through(&scene, &click, &response);
        scene_add_noise(&scene, 10, &random);
        Sightings seen = scene_locate(&scene, "{}");
        assert_int_equal(seen.ids, 1);
        assert_at_most(direction_distance(seen.items[0].direction, truth), 15);
        assert_at_most((double)seen.items[0].frame / RATE - start, 0.13);
        assert_at_most((double)seen.items[seen.count - 1].frame / RATE - start, 0.65);
        assert_int_equal(seen.lost, 1);
        sightings_free(&seen);
        audio_free(&click), audio_free(&scene);
    }
    audio_free(&response);
}

// What rings on in a bare room comes from the walls that face each other.
static void test_reverberation_after_a_noise_starts_no_track(void **) {
    test_skip_if_emulated();
    Random random = {12};
    for (int i = 0; i < 4; i++) {
        double rt60 = 0.2 * (1 + i);
        Point array = {2.9, 1.9, 1.3};
        Audio noise = signal_noise(RATE, 0, 0.6, &random), response = audio_silence(RATE, 4, rt60),
              scene = audio_silence(RATE, 4, 0.8 + rt60);
        shoebox_array_response(&(Shoebox){{7, 5, 3}, rt60, RATE, (int)response.frames},
                               point_add(array, direction_random(&random), 1.2), array, 0,
                               response.samples);
        scene_add_through(&scene, &noise, &response);
        Sightings seen = scene_locate(&scene, "{}");
        assert_int_equal(seen.ids, 1);
        sightings_free(&seen);
        audio_free(&noise), audio_free(&response), audio_free(&scene);
    }
}

// 30 degrees a second: across the back, over the top, or still at first and then to and fro.
static Point path_at(int path, double time) {
    if (path == 0)
        return direction_from_angles(120 + 30 * time, 0);
    if (path == 1)
        return direction_from_angles(20, 30 + 30 * time);
    return direction_from_angles(30 * fabs(fmax(time, 1.5) - 3), -20);
}

static void test_moving_source_keeps_its_id(void **) {
    test_skip_if_emulated();
    Random random = {4};
    for (int i = 0; i < 5; i++) {
        Audio signal = i < 3 ? signal_noise(RATE, 0.3, 4.4, &random) : signal_speech(i);
        Audio scene = audio_silence(RATE, 4, 4.4);
        for (int t = 0; t < scene.frames; t += 48) {
            Audio piece = {RATE, 1, 48, signal.samples + t}, into = scene;
            into.samples += t;
            scene_add_xyzo(&into, &piece, path_at(i % 3, (double)t / RATE));
        }
        scene_add_noise(&scene, 20, &random);
        Sightings seen = scene_locate(&scene, "{}");
        assert_int_equal(seen.ids, 1);
        double worst = 0;
        for (int64_t end = seen.items[0].frame; end <= 4 * RATE; end += HOP)
            if (signal_is_active(&signal, end))
                worst =
                    fmax(worst, sightings_error(&seen, end, path_at(i % 3, (double)end / RATE)));
        assert_at_most(worst, 8);
        sightings_free(&seen);
        audio_free(&signal), audio_free(&scene);
    }
}

static void test_steady_sources_are_counted_up_to_the_limit(void **) {
    Random random = {5};
    Audio scene = audio_silence(RATE, 4, 0.6);
    for (int i = 0; i < 5; i++) {
        Audio signal = audio_silence(RATE, 1, 0.6);
        signal_add_tone(&signal, 400 + 700 * i, 0, 0);
        scene_add_xyzo(&scene, &signal, direction_of_many(i, 5));
        audio_free(&signal);
    }
    scene_add_noise(&scene, 20, &random);
    static const char *const settings[] = {"{\"sources\": 1}", "{}", "{\"sources\": 8}"};
    for (int i = 0; i < COUNT(settings); i++) {
        Sightings seen = scene_locate(&scene, settings[i]);
        int found = 0;
        for (int source = 0; source < 5; source++)
            found += sightings_error(&seen, scene.frames, direction_of_many(source, 5)) < 1;
        assert_int_equal(found, ((int[]){1, 4, 5})[i]);
        sightings_free(&seen);
    }
    audio_free(&scene);
}

static void test_two_steady_noises_in_one_band(void **) {
    test_skip_if_emulated();
    Random random = {9};
    for (int i = 0; i < 6; i++) {
        Point truths[] = {direction_from_angles(40 * i, 10),
                          direction_from_angles(40 * i + 70 + 20 * i, -10)};
        Audio scene = audio_silence(RATE, i < 4 ? 4 : 6, 1);
        for (int s = 0; s < 2; s++) {
            Audio signal = signal_noise(RATE, 0, 1, &random);
            for (int t = 0; s && i % 2 && t < signal.frames; t++)
                signal.samples[t] /= 2;
            if (i < 4)
                scene_add_xyzo(&scene, &signal, truths[s]);
            else
                scene_add_spaced(&scene, &signal, truths[s], six_omnis);
            audio_free(&signal);
        }
        scene_add_noise(&scene, 25, &random);
        Sightings seen =
            scene_locate(&scene, i < 4 ? "{}"
                                       : test_format("{\"positions\": \"%s\"}",
                                                     positions_file("six.csv", six_omnis, 6)));
        assert_at_most(
            fmax(sightings_error(&seen, RATE, truths[0]), sightings_error(&seen, RATE, truths[1])),
            8);
        assert_true(seen.items[seen.count - 3].frame < RATE); // and no third
        sightings_free(&seen);
        audio_free(&scene);
    }
}

static void nothing_check(Audio *scene, const char *array) {
    static const char *const methods[] = {"\"onset\"", "\"music\"", "\"mvdr\", \"hop\": 7680"};
    for (int i = 0; i < COUNT(methods); i++) {
        Sightings seen = scene_locate(scene, test_format("{%s\"method\": %s}", array, methods[i]));
        if (seen.count)
            fail_msg("%s reports a source at frame %d", methods[i], (int)seen.items[0].frame);
    }
    audio_free(scene);
}

static void test_silence_dc_and_hum_are_no_sources(void **) {
    test_skip_if_emulated();
    Random random = {6};
    const char *spaced =
        test_format("\"positions\": \"%s\", ", positions_file("six.csv", six_omnis, 6));
    for (int i = 0; i < 14; i++) {
        int kind = i / 2; // silence; then DC, 50 Hz and a buzz of 60 Hz, each clean and in noise
        Audio scene = audio_silence(RATE, i % 2 ? 6 : 4, 1), hum = audio_silence(RATE, 1, 1);
        for (int harmonic = 1; kind >= 3 && harmonic <= (kind >= 5 ? 30 : 1); harmonic++)
            signal_add_tone(&hum, (kind >= 5 ? 60 : 50) * harmonic, 0.1, harmonic);
        for (int m = 0; kind && m < scene.channels; m++)
            for (int t = 0; t < scene.frames; t++)
                audio_channel(&scene, m)[t] = kind < 3 ? (m % 3 ? 0 : 0.5F) : hum.samples[t];
        if (kind % 2 == 0)
            scene_add_noise(&scene, 40, &random);
        nothing_check(&scene, i % 2 ? spaced : "");
        audio_free(&hum);
    }
}

static void test_noise_at_flat_and_straight_arrays_is_no_source(void **) {
    test_skip_if_emulated();
    Random random = {8};
    Point ring[8] = {}, line[4];
    for (int m = 1; m < COUNT(ring); m++)
        ring[m] = point_scale(direction_from_angles(m * 360. / 7, 0), 0.04);
    for (int m = 0; m < COUNT(line); m++)
        line[m] = (Point){0, 0.02 * m, 0};
    for (int i = 0; i < 4; i++) {
        const Point *positions = i % 2 ? line : ring;
        Audio scene = audio_silence(16000, i % 2 ? COUNT(line) : COUNT(ring), 2);
        for (int wave = 0; i >= 2 && wave < 100; wave++) {
            Audio signal = signal_noise(scene.rate, 0, 2, &random);
            scene_add_spaced(&scene, &signal, direction_of_many(wave, 100), positions);
            audio_free(&signal);
        }
        scene.samples[0] = 1; // sets the level of the sensor noise where there is nothing else
        scene_add_noise(&scene, i < 2 ? -40 : 40, &random);
        nothing_check(&scene, test_format("\"positions\": \"%s\", ",
                                          positions_file("array.csv", positions, scene.channels)));
    }
}

static void test_bursts_of_diffuse_noise_are_no_sources(void **) {
    test_skip_if_emulated();
    Random random = {7};
    Audio scene = scene_diffuse(10, &random);
    for (int m = 0; m < 4; m++)
        for (int t = 0; t < scene.frames; t++)
            audio_channel(&scene, m)[t] *= t % 24100 > 17000;
    Sightings seen = scene_locate(&scene, "{}");
    assert_int_equal(seen.count, 0);
    audio_free(&scene);
}

// As between a carpet and an absorbent ceiling.
static void test_diffuse_noise_that_is_weaker_from_above_is_no_source(void **) {
    test_skip_if_emulated();
    Random random = {11};
    Audio scene = scene_diffuse(5, &random);
    for (int t = 0; t < scene.frames; t++)
        audio_channel(&scene, 2)[t] /= 2;
    Sightings seen = scene_locate(&scene, "{}");
    assert_int_equal(seen.count, 0);
    audio_free(&scene);
}

// The share of `heard` that is not `signal`, one FFT block later, in dB over the last 0.2 s.
static double beam_error(const float *heard, const Audio *signal) {
    double error = 0, energy = 0;
    for (int64_t t = signal->frames - RATE / 5; t < signal->frames; t++) {
        error += pow(heard[t] - signal->samples[t - 512], 2);
        energy += pow(signal->samples[t - 512], 2);
    }
    return 10 * log10(error / energy);
}

static void test_beams_separate_sources_until_panic(void **) {
    Audio signals[2], scene = audio_silence(RATE, 4, 0.8), heard = audio_silence(RATE, 3, 0.8);
    for (int i = 0; i < 2; i++) {
        signals[i] = audio_silence(RATE, 1, 0.8);
        signal_add_tone(&signals[i], i ? 1700 : 600, 0.2 * i, 0);
        for (int t = 0; t < scene.frames; t++)
            signals[i].samples[t] *= 0.3F;
        scene_add_xyzo(&scene, &signals[i], direction_from_angles(70 * i, 10));
    }
    Offline *offline = test_open(&localizer_client, RATE, 100, "{\"beams\": 3}");
    scene_play(offline, &scene, 0, scene.frames, &heard);
    assert_at_most(beam_error(audio_channel(&heard, 0), &signals[0]), -20);
    assert_at_most(beam_error(audio_channel(&heard, 1), &signals[1]), -20);
    assert_true(audio_channel(&heard, 2)[scene.frames - 1] == 0);
    assert_ok(offline_change(offline, "panic", &error));
    scene_play(offline, &scene, 0, RATE / 10, &heard);
    for (int t = RATE / 20; t < RATE / 10; t++)
        assert_true(heard.samples[t] == 0);
    offline_close(offline);
    audio_free(&signals[0]), audio_free(&signals[1]), audio_free(&scene), audio_free(&heard);
}

TEST_MAIN(TEST(test_tones_engine_and_noise_are_found_at_once),
          TEST(test_tones_are_placed_between_grid_points), TEST(test_tones_at_spaced_microphones),
          TEST(test_click_is_located_and_its_track_ends),
          TEST(test_reverberation_after_a_noise_starts_no_track),
          TEST(test_moving_source_keeps_its_id),
          TEST(test_steady_sources_are_counted_up_to_the_limit),
          TEST(test_two_steady_noises_in_one_band), TEST(test_silence_dc_and_hum_are_no_sources),
          TEST(test_noise_at_flat_and_straight_arrays_is_no_source),
          TEST(test_bursts_of_diffuse_noise_are_no_sources),
          TEST(test_diffuse_noise_that_is_weaker_from_above_is_no_source),
          TEST(test_beams_separate_sources_until_panic))
