// Protocols, markers, the log and render: everything lands on its sample, now and after a day.
#include "tests/fmgen/listen.h"

#include <glob.h>

// A constant, so that its every sample shows.
#define CONSTANT "'frequency': 0, 'phase': 90"

static int run_length(const float *samples, int first, bool sounding) {
    int count = 0;
    while ((samples[first + count] != 0) == sounding && first + count < RATE)
        count++;
    return count;
}

static void a_gap_is_4800_samples_now_and_after_a_day(void **) {
    for (int64_t first = 0; first <= DAY; first += DAY) {
        Offline *bank =
            bank_open(100, "'ramp': 0, 'markers': true, 'repeats': 0, 'generators':"
                           "[{" CONSTANT "}], 'protocol': [{'duration': 0.02, 'gap': 0.1}]");
        bank->frame = first;
        const Tape *tape = bank_record(bank, 7000);
        assert_int_equal(run_length(tape_at(tape, 0), 0, true), 960);
        assert_int_equal(run_length(tape_at(tape, 0), 960, false), 4800);
        assert_int_equal(run_length(tape_at(tape, 1), 0, true), 240);
        assert_int_equal(run_length(tape_at(tape, 1), 240, false), 5760 - 240);
        static const MidiEvent events[] = {
            {0, {0x90, 1, 127}}, {240, {0x80, 1, 0}}, {5760, {0x90, 1, 127}}, {6000, {0x80, 1, 0}}};
        assert_int_equal(tape->event_count, COUNT(events));
        for (int i = 0; i < COUNT(events); i++) {
            assert_int_equal(tape->events[i].offset, events[i].offset);
            assert_memory_equal(tape->events[i].bytes, events[i].bytes, 3);
        }
    }
}

static void each_step_starts_afresh_inside_its_ramps(void **) {
    Offline *bank =
        bank_open(256, "'repeats': 2, 'generators': [{'frequency': 500, 'amplitude': 0.4,"
                       "'fm_rate': 7, 'fm_depth': 0.2}], 'protocol': [{'duration':"
                       "0.05, 'gap': 0.01, 'gain': 6.0205999}]");
    Tape *tape = tape_new();
    tape_record(tape, bank, 2500);
    CHANGE(bank, "generator/1/frequency 997");
    tape_record(tape, bank, 4000);
    double worst = 0;
    for (int t = 0; t < tape->length; t++) {
        Generator tone = *generator_at(bank_params(bank), 0);
        tone.frequency = t < 2880 ? 500 : 997;
        int time = t < 2880 ? t : t - 2880;
        double edge = CLAMP(MIN(time, 2400 - time) / 480.0, 0, 1);
        worst =
            fmax(worst, fabs(tape_at(tape, 0)[t] - (1 - cos(M_PI * edge)) * tone_at(&tone, time)));
    }
    assert_at_most(decibels(worst), -125);
    assert_false(bank_params(bank)->playing);

    CHANGE(bank, "start");
    CHANGE(bank, "stop");
    CHANGE(bank, "start");
    const Tape *again = bank_record(bank, 2880);
    assert_at_most(difference(tape_at(again, 0), tape_at(tape, 0) + 2880, 2880), -135);
}

// Five steps of 48 samples, each with a level of its own.
static const char *order_of(int seed, int64_t first, int repeats) {
    Offline *bank =
        bank_open(256,
                  "'ramp': 0, 'repeats': 0, 'shuffle': true, 'seed': %d, 'generators': [{'count': "
                  "5, " CONSTANT
                  ", 'amplitude': {'from': 0.1, 'step': 0.1}, 'group': {'from': 1, 'step': 1}}],"
                  "'protocol': [{'count': 5, 'duration': 0.001, 'group': {'from': 1, 'step': 1}}]",
                  seed);
    bank->frame = first;
    const float *samples = tape_at(bank_record(bank, 240 * repeats), 0);
    char *order = (char *)test_format("%*s", 5 * repeats, "");
    for (int i = 0; i < 5 * repeats; i++)
        order[i] = (char)('0' + lroundf(10 * samples[48 * i]));
    return order;
}

static void shuffles_are_fair_and_follow_the_seed(void **) {
    const char *order = order_of(1, 0, 200);
    int firsts[5] = {};
    for (int repeat = 0; repeat < 200; repeat++) {
        for (int step = 0; step < 5; step++)
            assert_non_null(memchr(order + 5 * repeat, '1' + step, 5));
        firsts[order[5 * repeat] - '1']++;
    }
    for (int step = 0; step < 5; step++)
        assert_near(firsts[step], 40, 18);
    assert_string_equal(order_of(1, 240 * 190, 10), order + 5 * 190);
    assert_string_not_equal(order_of(2, 240 * 190, 10), order + 5 * 190);
    assert_memory_equal(order, "24531", 5); // stored protocols rely on this sequence
}

static void ticks_count_from_the_start(void **) {
    Offline *bank = bank_open(100, "'markers': true, 'marker_interval': 0.02, 'playing': false");
    Tape *tape = tape_new();
    tape_record(tape, bank, 1234);
    CHANGE(bank, "start");
    tape_record(tape, bank, 2500);
    CHANGE(bank, "stop");
    tape_record(tape, bank, 2000);
    for (int t = -1234; t < 4500; t++) {
        float pulse = t < 0 || t > 2500 || t % 960 >= 240 ? 0 : t < 960 ? 0.5F : -0.5F;
        assert_true(tape_at(tape, 1)[1234 + t] == pulse);
    }
    assert_int_equal(tape->event_count, 6);
    assert_int_equal(tape->events[4].offset, 1234 + 1920);
    assert_int_equal(tape->events[4].bytes[0], 0x91);
    offline_close(bank);
}

static void the_log_says_what_was_played(void **) {
    const char *path = test_scratch("played.csv");
    const char *members =
        test_format("'log': '%s', 'generators': [{'frequency': 997}], 'repeats': 2, 'protocol':"
                    "[{'duration': 0.02, 'gap': 0.01, 'code': 9, 'label': '=1, twice'}]",
                    path);
    assert_ok(bank_opens(members, &error)); // played nothing, so the name is still free
    Offline *bank = bank_open(256, "%s", members);
    tape_record(tape_new(), bank, 500);
    CHANGE(bank, "generator/1/level -30; gain -1");
    tape_record(tape_new(), bank, 600);
    bank->frame += 64;
    assert_ok(offline_set_period(bank, 100, &error));
    bank_record(bank, 2000);
    const char *log = test_read(path);
    assert_contains(log,
                    "sample,time_s,event,repeat,step,code,detail\n0,0.000000,log,,,,version=1");
    assert_contains(log, "0,0.000000,set,,,,generator/1 frequency=997\n");
    assert_contains(log, "0,0.000000,start,,,,\n"
                         "0,0.000000,onset,1,1,9,\"'=1, twice\"\n"
                         "500,0.010417,set,,,,generator/1 level=-30\n"
                         "500,0.010417,set,,,,gain=-1\n"
                         "960,0.020000,offset,1,1,9,\"'=1, twice\"\n"
                         "1100,0.022917,xrun,,,,64\n"
                         "1440,0.030000,onset,2,1,9,\"'=1, twice\"\n"
                         "2400,0.050000,offset,2,1,9,\"'=1, twice\"\n"
                         "2880,0.060000,done,,,,\n"
                         "3164,0.065917,end,,,,\n");
    assert_refused(bank_opens(members, &error), "never overwritten");
    assert_string_equal(test_read(path), log);
}

static Audio rendered(const char *arguments) {
    const char *path = test_scratch("rendered.wav");
    Outcome outcome =
        test_run("tacet-fmgen render %s --backend %s --output %s", arguments, test_backend(), path);
    assert_string_equal(outcome.err, "");
    Audio audio;
    assert_ok(audio_read(&audio, path, 0, 1 << 24, &error));
    return audio;
}

static void render_starts_anywhere(void **) {
    const char *preset = test_source("tests/samples/fmgen-preset-1.json");
    static const char *const accumulators[] = {"exact", "two"};
    for (int i = 0; i < COUNT(accumulators); i++) {
        const char *command = test_format("%s --accumulator %s", preset, accumulators[i]);
        Audio whole = rendered(command);
        Audio part = rendered(test_format("%s --from 0.3105 --seconds 0.3", command));
        assert_int_equal(whole.frames, 36000);
        assert_int_equal(whole.channels, 3);
        assert_int_equal(part.frames, 14400);
        for (int channel = 0; channel < 3; channel++) {
            assert_at_least(peak_of(audio_channel(&part, channel), 14400), 0.03);
            assert_at_most(difference(audio_channel(&whole, channel) + 14904,
                                      audio_channel(&part, channel), 14400),
                           -135);
        }
        audio_free(&whole);
        audio_free(&part);
    }
}

static void a_failed_render_leaves_the_old_file(void **) {
    const char *path = test_file("kept.wav", "kept");
    Outcome outcome = test_run("tacet-fmgen render engine --output %s", path);
    assert_int_equal(outcome.status, 2);
    assert_contains(outcome.err, "--seconds");
    outcome = test_run("tacet-fmgen render paper --rate 16000 --seconds 1 --output %s", path);
    assert_int_equal(outcome.status, 2);
    assert_contains(outcome.err, "would alias");
    outcome = test_run("tacet-fmgen render engine --seconds 1 --log /dev/full --output %s", path);
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "No space left");
    outcome = test_run("tacet-fmgen render engine --seconds 1 --log %s --output %s", path, path);
    assert_contains(outcome.err, "the same file");
    assert_string_equal(test_read(path), "kept");
    const char *log = test_scratch("failed.csv");
    outcome = test_run("tacet-fmgen render engine --seconds 1 --log %s --output /dev/full", log);
    assert_int_equal(outcome.status, 1);
    assert_string_equal(test_read(log), "");
}

static void every_shipped_preset_sounds(void **) {
    test_skip_if_emulated();
    glob_t found;
    assert_int_equal(glob(test_source("presets/fmgen/*.json"), 0, nullptr, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        Audio audio =
            rendered(test_format("%s --playing 1 --seconds 0.4 --rate 44100", found.gl_pathv[i]));
        assert_near(decibels(peak_of(audio.samples, (int)audio.frames)), -25, 19);
        audio_free(&audio);
    }
    globfree(&found);
}

TEST_MAIN(TEST(a_gap_is_4800_samples_now_and_after_a_day),
          TEST(each_step_starts_afresh_inside_its_ramps),
          TEST(shuffles_are_fair_and_follow_the_seed), TEST(ticks_count_from_the_start),
          TEST(the_log_says_what_was_played), TEST(render_starts_anywhere),
          TEST(a_failed_render_leaves_the_old_file), TEST(every_shipped_preset_sounds))
