// The wiring check, on simulated and measured rooms with every single fault.
#include "clients/localizer/measure/wiring.h"
#include "common/dsp/random.h"
#include "common/dsp/samples.h"
#include "common/io/csv.h"
#include "gpu/convolver.h"
#include "tests/measure/fixtures.h"

constexpr int RATE = 16000;
constexpr int BLOCK = 4000;
constexpr int SECONDS = 3;

// Claps, or steady noise.
static Audio sound_make(bool claps) {
    Audio sound = noise_make(RATE, 1, SECONDS, 0.05, 0, 0);
    for (int t = 0; claps && t < sound.frames; t++)
        sound.samples[t] *= 4 * expf(-(float)(t % (RATE / 2)) / (0.005f * RATE));
    return sound;
}

// Adds hiss 20 dB below the sound. Frees both of its arguments.
static Audio room_play(Responses *room, Audio sound) {
    Audio heard = {RATE, room->receivers, SECONDS * RATE};
    heard.samples = memory_new(sizeof(float) * heard.channels * heard.frames);
    Convolver *convolver = convolver_create(room, &(Setup){RATE, BLOCK, 1}, &(Error){});
    for (int at = 0; at < heard.frames; at += BLOCK) {
        float *out[MAX_CHANNELS];
        for (int c = 0; c < heard.channels; c++)
            out[c] = audio_channel(&heard, c) + at;
        convolver_process(convolver, (const float *[]){sound.samples + at}, out, NO_DEADLINE);
    }
    Audio hiss = noise_make(RATE, heard.channels, SECONDS,
                            pow(10, audio_level(&heard, 0, SECONDS) / 20 - 1), 0, 0);
    for (int i = 0; i < heard.channels * heard.frames; i++)
        heard.samples[i] += hiss.samples[i];
    convolver_destroy(convolver);
    responses_free(room);
    audio_free(&hiss);
    audio_free(&sound);
    return heard;
}

static Audio shoebox_play(double rt60, double azimuth, double elevation, Audio sound) {
    Responses room = {RATE, 1, 4, RATE / 2};
    assert_ok(responses_allocate(&room, &error));
    Point array = {2.6, 2.1, 1.3};
    shoebox_array_response(&(Shoebox){{6, 5, 3}, rt60, RATE, room.length},
                           point_towards(array, azimuth, elevation, 1), array, 0, room.taps);
    return room_play(&room, sound);
}

// A dead input hisses, 20 dB below the first.
static Audio wires_cross(const Audio *heard, const Wiring *wiring) {
    Audio wired = *heard;
    wired.samples = memory_new(sizeof(float) * heard->channels * heard->frames);
    double hiss = sqrtf(ISA_PICK(sample_loops)->energy(heard->samples, RATE) / RATE) / 10;
    for (int c = 0; c < heard->channels; c++) {
        const float *carried = audio_channel(heard, wiring->carries[c]);
        float *samples = audio_channel(&wired, c);
        Random random = {.seed = c};
        for (int t = 0; t < heard->frames; t++)
            samples[t] = wiring->sign[c] ? (float)wiring->sign[c] * carried[t]
                                         : (float)(hiss * random_normal(&random));
    }
    return wired;
}

static const Wiring RIGHT = {{0, 1, 2, 3, 4, 5}, {1, 1, 1, 1, 1, 1}};

typedef struct {
    Array array;
    float *response;
    double low, high;
} Judge;

static bool fault_found(const Judge *judge, const Audio *heard, Wiring wiring) {
    Audio wired = wires_cross(heard, &wiring);
    Verdict verdict;
    bool found = wiring_check(&wired, &judge->array, judge->response, judge->low, judge->high,
                              &verdict, &(Error){});
    audio_free(&wired);
    for (int c = 0; c < heard->channels; c++)
        found &= verdict.wiring.carries[c] == wiring.carries[c] &&
                 verdict.wiring.sign[c] == wiring.sign[c];
    return found;
}

// Tries the right wiring and every single fault that shows from there. Frees the recording.
static int faults_missed(Audio heard, const char *settings_json, double azimuth, double elevation) {
    Settings *settings = settings_new(&localizer_client);
    assert_ok(settings_parse(settings, settings_json, nullptr, &error));
    const LocalizerParams *params = settings->params;
    Judge judge = {.low = params->band_low, .high = params->band_high};
    assert_ok(array_open(&judge.array, params, RATE, &error));
    judge.response = ARENA_NEW(&judge.array.arena, float, 2 * heard.channels * judge.array.stride);
    array_steer(&judge.array, direction_from_angles(azimuth, elevation), judge.array.stride,
                judge.response);
    Verdict right;
    assert_ok(
        wiring_check(&heard, &judge.array, judge.response, judge.low, judge.high, &right, &error));
    assert_true(fault_found(&judge, &heard, RIGHT));
    int missed = 0;
    for (int a = 0; a < heard.channels; a++)
        for (int b = a; b <= heard.channels; b++) {
            Wiring wiring = RIGHT;
            bool dead = b == heard.channels;
            if (dead || a == b)
                wiring.sign[a] = dead ? 0 : -1;
            else
                wiring.carries[a] = b, wiring.carries[b] = a;
            if (right.unseen[a][dead ? a : b] || fault_found(&judge, &heard, wiring))
                continue;
            print_message("missed a fault of inputs %d and %d at azimuth %g\n", a + 1, b + 1,
                          azimuth);
            missed++;
        }
    array_close(&judge.array);
    settings_free(settings);
    audio_free(&heard);
    return missed;
}

static void test_every_fault_is_named_in_simulated_rooms(void **) {
    int missed = faults_missed(shoebox_play(0, 35, 15, sound_make(false)), "{}", 35, 15);
    missed += faults_missed(shoebox_play(0.3, 35, 15, sound_make(false)), "{}", 35, 15);
    missed += faults_missed(shoebox_play(0.6, 35, 15, sound_make(true)), "{}", 35, 15);
    missed += faults_missed(shoebox_play(0.3, -120, -40, sound_make(true)), "{}", -120, -40);
    // The user is some degrees out.
    missed += faults_missed(shoebox_play(0.3, 30, 18, sound_make(true)), "{}", 35, 15);
    assert_int_equal(missed, 0);
}

static Audio measured_play(const char *array, const char *name) {
    Audio taps, speech;
    assert_ok(audio_read(&taps, test_data(test_format("directions/%s/%s", array, name)), RATE,
                         INT32_MAX, &error));
    assert_ok(audio_read(&speech, test_data("speech/aew_a0001.wav"), RATE, INT32_MAX, &error));
    assert_true(speech.frames >= SECONDS * RATE);
    return room_play(&(Responses){RATE, 1, taps.channels, (int)taps.frames, taps.samples}, speech);
}

static void test_faults_are_named_from_speech_in_a_measured_room(void **) {
    const char *omnis = test_format(
        "{\"positions\": \"%s\"}",
        test_file("omnis.csv", "0.05,0,0\n-0.05,0,0\n0,-0.0354,0.0354\n0,0.0354,0.0354\n"
                               "0,-0.0354,-0.0354\n0,0.0354,-0.0354\n"));
    const char *ambix = "{\"format\": \"ambix\", \"band_low\": 250, \"band_high\": 2000}";
    const CsvColumn columns[] = {{"file"}, {"azimuth", true}, {"elevation", true}};
    Csv truth;
    assert_ok(csv_read(&truth, test_data("directions/truth.csv"), columns, 3, &error));
    int missed = 0;
    for (int i = 1; i < truth.rows; i += 3) {
        const CsvCell *row = csv_row(&truth, i);
        for (int spaced = 0; spaced <= 1; spaced++)
            missed += faults_missed(measured_play(spaced ? "six-omnis" : "ambix", row[0].text),
                                    spaced ? omnis : ambix, row[1].number, row[2].number);
    }
    csv_free(&truth);
    assert_int_equal(missed, 0);
}

static Outcome check(const Audio *heard, Wiring wiring, const char *options) {
    Audio wired = wires_cross(heard, &wiring);
    Outcome outcome =
        test_run("tacet-localizer check %s %s", audio_store(&wired, "wired.wav"), options);
    audio_free(&wired);
    return outcome;
}

static void test_the_command_says_what_to_mend(void **) {
    Audio heard = shoebox_play(0.3, 35, 15, sound_make(true));
    Outcome outcome = check(&heard, RIGHT, "--azimuth 125 --yaw 90");
    assert_string_equal(outcome.err, "");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.out, "No fault found");
    outcome = check(&heard, (Wiring){{1, 0, 2, 3}, {1, 1, -1, 1}}, "");
    assert_int_equal(outcome.status, 1);
    assert_string_equal(outcome.out, "in_1 and in_2 are swapped\nin_3 is inverted\n");
    assert_string_equal(check(&heard, (Wiring){{0, 1, 2, 3}, {1, 0, 1, 1}}, "").out,
                        "in_2 is dead\n");
    assert_contains(check(&heard, (Wiring){{3, 0, 1, 2}, {1, 1, 1, 1}}, "").out,
                    "in_1 is swapped: it carries what belongs on in_4");
    assert_contains(check(&heard, (Wiring){{}}, "").err, "no wiring explains");
    audio_free(&heard);
    heard = shoebox_play(0, 0, 0, sound_make(true));
    assert_contains(check(&heard, RIGHT, "--azimuth 0 --elevation 0").err,
                    "input 3 hears too little");
    assert_string_equal(
        check(&heard, (Wiring){{0, 1, 2, 3}, {1, 1, 1, -1}}, "--azimuth 0 --elevation 0").out,
        "in_1 or in_4 is inverted\n");
    audio_free(&heard);
}

TEST_MAIN(TEST(test_every_fault_is_named_in_simulated_rooms),
          TEST(test_faults_are_named_from_speech_in_a_measured_room),
          TEST(test_the_command_says_what_to_mend))
