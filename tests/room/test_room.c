// The room client through the offline host: folders, the shoebox, live changes and faults.
#include "common/dsp/random.h"
#include "tests/gpu/fault.h"
#include "tools/room/room.h"

constexpr int RATE = 48000;
constexpr int PERIOD = 256;

static float *port(const Offline *room, int group, int index) {
    for (int before = group < GROUP_MIC ? GROUP_SRC : GROUP_MIC; before < group; before++)
        index += room->ports.count[before];
    return (group < GROUP_MIC ? room->in : room->out)[index];
}

// The first source and the first loudspeaker play steady values.
static void play(Offline *room, float source, float speaker, int blocks) {
    for (int block = 0; block < blocks; block++) {
        for (int t = 0; t < room->period; t++) {
            port(room, GROUP_SRC, 0)[t] = source;
            port(room, GROUP_SPK, 0)[t] = speaker;
        }
        assert_ok(offline_step(room, room->period, &error));
    }
}

// Each response is one tap: `gain` from the source, twice that from the loudspeakers, and a quarter
// of it back into the reference. Microphone 2 hears it all 300 samples later than microphone 1.
static const char *folder_make(const char *name, int rate, int speakers, float gain) {
    Acoustics room = {{rate, 1, 2, 1000}, {rate, speakers, 2, 800}, {rate, speakers, 1, 600}};
    assert_ok(responses_allocate(&room.sources, &error) &&
              responses_allocate(&room.speakers, &error) &&
              responses_allocate(&room.feedback, &error));
    for (int mic = 0; mic < 2; mic++) {
        responses_at(&room.sources, 0, mic)[200 + 300 * mic] = gain;
        responses_at(&room.speakers, 0, mic)[210 + 300 * mic] = 2 * gain;
    }
    room.feedback.taps[220] = gain / 4;
    assert_ok(acoustics_write(&room, test_scratch(name), &error));
    acoustics_free(&room);
    return test_scratch(name);
}

static Offline *folder_open(const char *folder, int period) {
    return test_open(&room_client, RATE, period, "{\"room\": \"%s\"}", folder);
}

static void a_folder_sounds_with_no_added_delay(void **) {
    Offline *room = folder_open(folder_make("plain", RATE, 3, 0.5F), 1000);
    assert_memory_equal(room->ports.count, ((int[]){1, 3, 2, 0, 1}), 5 * sizeof(int));
    port(room, GROUP_SRC, 0)[0] = 1;
    port(room, GROUP_SPK, 0)[1] = -1;
    assert_ok(offline_step(room, 1000, &error));
    double worst = 0;
    for (int t = 0; t < 1000; t++) {
        for (int mic = 0; mic < 2; mic++)
            worst = fmax(worst, fabs(port(room, GROUP_MIC, mic)[t] - 0.5 * (t == 200 + 300 * mic) +
                                     (t == 211 + 300 * mic)));
        worst = fmax(worst, fabs(port(room, GROUP_REF, 0)[t] - (t == 0) + 0.125 * (t == 221)));
    }
    assert_at_most(worst, 1e-6);
    offline_close(room);
}

static void another_rate_keeps_gain_and_timing(void **) {
    Offline *room = folder_open(folder_make("slow", RATE / 2, 1, 0.5F), 2048);
    play(room, 1, 0, 1);
    assert_near(port(room, GROUP_MIC, 0)[1800], 0.5, 1e-3);
    assert_true(port(room, GROUP_MIC, 0)[398] < 0.25 && port(room, GROUP_MIC, 0)[400] > 0.25);
    offline_close(room);
}

static void a_swap_fades_without_a_gap(void **) {
    Offline *room = folder_open(folder_make("before", RATE, 2, 0.25F), 100);
    play(room, 1, 1, 12);
    assert_refused(
        offline_change(room, test_format("room %s", folder_make("wide", RATE, 3, 1)), &error),
        "3 spk ports");
    assert_refused(offline_change(room, "room /nowhere", &error), "/nowhere");
    assert_refused(offline_change(room, "rt60 0.5", &error), "measured room");
    assert_ok(
        offline_change(room, test_format("room %s", folder_make("after", RATE, 2, 0.5F)), &error));
    double last = 0.75, steepest = 0;
    for (int block = 0; block < 30; block++) {
        play(room, 1, 1, 1);
        for (int t = 0; t < 100; t++) {
            steepest = fmax(steepest, fabs(port(room, GROUP_MIC, 1)[t] - last));
            last = port(room, GROUP_MIC, 1)[t];
        }
    }
    assert_at_most(steepest, 1.6 * 0.75 / (0.05 * RATE));
    assert_near(last, 1.5, 1e-5);
    offline_close(room);
}

// In a free field, steady pressure gives the source's place relative to the array.
static void assert_source_at(Offline *room, double x, double y, double z) {
    play(room, 1, 0, 30);
    double pressure = port(room, GROUP_ARRAY, 3)[0], wanted[] = {x, y, z};
    for (int c = 0; c < 3; c++)
        assert_near(port(room, GROUP_ARRAY, c)[0] / pressure / pressure, wanted[c], 0.005);
}

static void a_source_moves_by_angles_and_by_coordinates(void **) {
    Offline *room = test_open(&room_client, RATE, PERIOD, "{\"rt60\": 0}");
    assert_ok(offline_change(room, "source/1/azimuth 90; source/1/elevation 0", &error));
    assert_source_at(room, 0, 1.2, 0);
    assert_ok(offline_change(room, "source/1/z 2.4", &error));
    assert_source_at(room, 0, 1.2, 0.9);
    assert_refused(offline_change(room, "source/1/distance 9", &error), "source 1, at");
    assert_refused(offline_change(room, "source/1/x 8", &error), "outside the room");
    assert_refused(offline_change(room, "source/add", &error), "2 src ports");
    for (int azimuth = 0; azimuth <= 180; azimuth += 10) { // faster than the fades
        assert_ok(offline_change(room, test_format("source/1/azimuth %d", azimuth), &error));
        play(room, 1, 0, 1);
    }
    assert_source_at(room, -1.2, 0, 0.9);
    offline_close(room);
}

static void hiss_has_its_level_and_repeats_at_any_period(void **) {
    const char *json = "{\"noise\": -40, \"rt60\": 0}";
    Offline *whole = test_open(&room_client, RATE, 8000, "%s", json);
    Offline *parts = test_open(&room_client, RATE, 2000, "%s", json);
    play(whole, 0, 0, 1);
    play(parts, 0, 0, 4);
    const float *one = port(whole, GROUP_MIC, 0), *other = port(whole, GROUP_ARRAY, 2);
    double power = 0, shared = 0;
    for (int t = 0; t < 8000; t++) {
        power += one[t] * one[t] / 8000;
        shared += one[t] * other[t] / 8000;
    }
    assert_near(10 * log10(power), -40, 0.2);
    assert_near(shared / power, 0, 0.04);
    assert_memory_equal(one + 6000, port(parts, GROUP_MIC, 0), 2000 * sizeof *one);
    offline_close(whole);
    offline_close(parts);
}

static void panic_silences_until_unmuted(void **) {
    Offline *room = folder_open(folder_make("plain", RATE, 1, 0.5F), PERIOD);
    play(room, 1, 0, 5);
    assert_ok(offline_change(room, "panic", &error));
    play(room, 1, 0, 1);
    assert_near(port(room, GROUP_MIC, 0)[0], 0.5, 1e-3);
    play(room, 1, 0, 5);
    assert_ok(offline_set_period(room, 128, &error));
    play(room, 1, 0, 1);
    assert_true(port(room, GROUP_MIC, 0)[127] == 0 && port(room, GROUP_REF, 0)[0] == 0);
    assert_ok(offline_change(room, "mute 0", &error));
    play(room, 1, 0, 10);
    assert_near(port(room, GROUP_MIC, 0)[0], 0.5, 1e-5);
    offline_close(room);
}

static void it_survives_periods_gaps_and_extreme_input(void **) {
    Offline *room = folder_open(folder_make("plain", RATE, 1, 0.5F), PERIOD);
    const int periods[] = {32, 4096, 100};
    for (int i = 0; i < COUNT(periods); i++) {
        assert_ok(offline_set_period(room, periods[i], &error));
        play(room, NAN, 1e-40F, 2);
        room->frame += 777;
        play(room, 1, -1, 2 + 1000 / periods[i]);
        assert_near(port(room, GROUP_MIC, 1)[0], -0.5, 1e-5);
    }
    offline_close(room);
}

static void a_late_or_lost_gpu_is_survived(void **) {
    gpu_fault("");
    Offline *room = folder_open(folder_make("plain", RATE, 1, 0.5F), PERIOD);
    play(room, 0, 1, 5);
    gpu_fault("stall=300");
    room->patience = 1000000;
    play(room, 0, 1, 3);
    assert_int_equal(room->late, 3);
    assert_true(port(room, GROUP_MIC, 0)[0] == 0);
    room->patience = 0;
    play(room, 0, 1, 5);
    assert_near(port(room, GROUP_MIC, 0)[0], 1, 1e-5);

    gpu_fault("lose");
    play(room, 0, -1, 8);
    gpu_fault("");
    assert_int_equal(offline_backend(room), BACKEND_CPU);
    assert_near(port(room, GROUP_MIC, 0)[0], -1, 1e-5);
    offline_close(room);
}

static void an_exported_folder_sounds_like_its_shoebox(void **) {
    const char *folder = folder_make("exported", RATE, 5, 1); // none of its files may stay
    assert_int_equal(test_run("tacet-room export paper --rate 44100 --output %s", folder).status,
                     0);
    Offline *stored = test_open(&room_client, 44100, 2048, "{\"room\": \"%s\"}", folder);
    Settings *settings = settings_new(&room_client);
    Offline *built;
    assert_ok(settings_load(settings, test_source("presets/room/paper.json"), nullptr, &error) &&
              settings_set(settings, "backend", "cpu", &error));
    assert_ok(built = offline_open(settings, (OfflineFormat){44100, 2048}, &error));
    assert_memory_equal(&stored->ports, &built->ports, sizeof(Ports));
    Random random = {1};
    for (int block = 0; block < 3; block++) {
        for (int i = 0; i < built->inputs * 2048; i++)
            stored->in[i / 2048][i % 2048] = built->in[i / 2048][i % 2048] =
                (float)random_normal(&random);
        assert_ok(offline_step(stored, 2048, &error) && offline_step(built, 2048, &error));
    }
    double worst = 0, peak = 0;
    for (int t = 0; t < 2048; t++) {
        worst = fmax(worst, fabsf(stored->out[1][t] - built->out[1][t]));
        peak = fmax(peak, built->out[1][t]);
    }
    assert_at_most(worst / peak, 1e-5);
    offline_close(stored);
    offline_close(built);
    settings_free(settings);
}

static void bad_rooms_are_refused_by_name(void **) {
    const char *cases[][2] = {
        {"--size 4,4", "three numbers"},
        {"--size 5,5,3", "speaker 1, at (5.7, 2, 1.3), is outside"},
        {"--array-position 1,1,4", "the array"},
        {"--sources [] --speakers []", "needs a source"},
        {"--mics '[{\"x\": 1, \"y\": 1}]'", "\"z\" is missing"},
        {"--rt60 10 --rate 768000", "limit"},
        {"--rt60 10 --mics '[{\"count\": 99, \"x\": 1, \"y\": 1, \"z\": 1}]'", "image sources"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        Outcome outcome =
            test_run("tacet-room export --output %s %s", test_scratch("no"), cases[i][0]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, cases[i][1]);
    }
    Acoustics room;
    test_file("empty/notes.txt", "");
    assert_refused(acoustics_read(&room, test_scratch("empty"), 0, &error), "no src1.wav");
}

static void a_saved_preset_keeps_an_empty_list_empty(void **) {
    Settings *saved = settings_new(&room_client), *loaded = settings_new(&room_client);
    assert_ok(settings_load(saved, test_source("presets/room/talkers.json"), nullptr, &error) &&
              settings_save(saved, test_scratch("saved.json"), false, &error) &&
              settings_load(loaded, test_scratch("saved.json"), nullptr, &error));
    assert_int_equal(((RoomParams *)loaded->params)->sources.count, 3);
    assert_int_equal(((RoomParams *)loaded->params)->speakers.count, 0);
    settings_free(saved);
    settings_free(loaded);
}

static void the_first_release_s_files_open(void **) {
    Outcome outcome =
        test_run("tacet-room export %s --output %s",
                 test_source("tests/samples/room-preset-1.json"), test_scratch("sample"));
    assert_contains(outcome.out, "sources 2, loudspeakers 2, microphones 3, 96 taps");
    Offline *room = folder_open(test_source("tests/samples/room-1"), PERIOD);
    assert_memory_equal(room->ports.count, ((int[]){2, 2, 3, 0, 2}), 5 * sizeof(int));
    offline_close(room);
}

TEST_MAIN(TEST(a_folder_sounds_with_no_added_delay), TEST(another_rate_keeps_gain_and_timing),
          TEST(a_swap_fades_without_a_gap), TEST(a_source_moves_by_angles_and_by_coordinates),
          TEST(hiss_has_its_level_and_repeats_at_any_period), TEST(panic_silences_until_unmuted),
          TEST(it_survives_periods_gaps_and_extreme_input), TEST(a_late_or_lost_gpu_is_survived),
          TEST(an_exported_folder_sounds_like_its_shoebox), TEST(bad_rooms_are_refused_by_name),
          TEST(a_saved_preset_keeps_an_empty_list_empty), TEST(the_first_release_s_files_open))
