// Live changes: they ramp, keep the phase, arrive where they should, and never click.
#include "common/dsp/random.h"
#include "tests/fmgen/listen.h"

#include <stdlib.h>

static double rise(double time) { return (1 - cos(M_PI * CLAMP(time / 480, 0, 1))) / 2; }

static void levels_follow_raised_cosines(void **) {
    Offline *bank = bank_open(100, "'generators': [{'frequency': 997, 'amplitude': 0.5}]");
    Tape *tape = tape_new();
    static const char *const changes[] = {"generator/1/amplitude 0.9", "generator/1/level -20",
                                          "generator/1/amplitude 0.25", "gain 6.0205999", "stop"};
    static const int waits[] = {700, 130, 600, 600, 600};
    for (int i = 0; i < COUNT(changes); i++) {
        tape_record(tape, bank, waits[i]);
        CHANGE(bank, "%s", changes[i]);
    }
    tape_record(tape, bank, 600);
    double worst = 0;
    for (int t = 0; t < tape->length; t++) {
        double level = 0.5 + 0.4 * rise(t - 700) - 0.8 * rise(t - 830) + 0.15 * rise(t - 1430);
        double gain = rise(t) + rise(t - 2030) - 2 * rise(t - 2630);
        worst =
            fmax(worst, fabs(tape_at(tape, 0)[t] - gain * level * sin(2 * M_PI * 997 * t / RATE)));
    }
    assert_at_most(decibels(worst), -125);
    assert_true(peak_of(tape_at(tape, 0) + 3110, 120) == 0);
    offline_close(bank);
}

static void a_frequency_glides_with_its_phase_kept(void **) {
    Offline *bank = bank_open(256, "'generators': [{'frequency': 997, 'amplitude': 1}]");
    Tape *tape = tape_new();
    tape_record(tape, bank, 1000);
    CHANGE(bank, "generator/1/frequency 1500");
    tape_record(tape, bank, 200);
    CHANGE(bank, "generator/1/frequency 700; generator/1/phase 90");
    tape_record(tape, bank, 2000);
    double phase = 0, worst = 0;
    for (int t = 0; t < tape->length; t++) {
        double expected = rise(t) * sin(phase + M_PI / 2 * rise(t - 1200));
        worst = fmax(worst, fabs(tape_at(tape, 0)[t] - expected));
        phase += 2 * M_PI * (997 + 503 * rise(t - 1000) - 800 * rise(t - 1200)) / RATE;
    }
    assert_at_most(decibels(worst), -100);
    offline_close(bank);
}

static const char *change_invent(Random *random, bool reshapes) {
    double x = random_uniform(random);
    switch ((int)(random_uniform(random) * (reshapes ? 14 : 10))) {
    case 0:
        return test_format("generator/1/frequency %g", 700 + 600 * x);
    case 1:
        return test_format("generator/1/amplitude %g", 0.5 * x);
    case 2:
        return test_format("generator/1/fm_rate %g", 1 + 20 * x);
    case 3:
        return test_format("generator/1/fm_depth %g", 0.3 * x);
    case 4:
        return test_format("generator/1/am_rate %g", 80 * x);
    case 5:
        return test_format("generator/1/am_depth %g", x);
    case 6:
        return test_format("generator/1/phase %g", 360 * x);
    case 7:
        return test_format("generator/1/am_phase %g", 360 * x);
    case 8:
        return test_format("gain %g", -12 * x * x);
    case 9:
        return x < 0.2 ? "stop" : "start";
    case 10:
        return x < 0.5 ? "generator/1/fm_shape sine" : "generator/1/fm_shape triangle";
    case 11:
        return x < 0.7 ? "generator/1/output 1" : "generator/1/output 2";
    case 12:
        return "generator/add; generator/2/amplitude 0.5; generator/1/remove";
    default:
        return test_format("generator/1/sweep_to %g; generator/1/sweep_time 0.1", 700 + 600 * x);
    }
}

// `spacing` is the most samples between changes.
static const Tape *storm_play(int period, int spacing, int frames, bool reshapes) {
    Offline *bank = bank_open(period, "'outputs': 2, 'generators': [{'amplitude': 0.5}]");
    Tape *tape = tape_new();
    Random random = {(uint64_t)spacing};
    while (tape->length < frames) {
        tape_record(tape, bank, 1 + (int)(random_uniform(&random) * spacing));
        CHANGE(bank, "%s", change_invent(&random, reshapes));
    }
    CHANGE(bank, "stop");
    tape_record(tape, bank, 1500);
    offline_close(bank);
    return tape;
}

static void a_storm_leaves_nothing_above_4_khz(void **) {
    double worst = -400;
    for (int spacing = 4; spacing <= 400; spacing *= 10)
        for (int reshapes = 0; reshapes < 2; reshapes++) {
            const Tape *tape = storm_play(256, spacing, MIN(500 * spacing, 30000), reshapes);
            assert_at_least(peak_of(tape_at(tape, 0), tape->length), 0.1);
            assert_true(peak_of(tape_at(tape, 0) + tape->length - 400, 400) == 0);
            worst = fmax(worst, peak_above_4k(tape_at(tape, 0), tape->length));
        }
    assert_at_most(worst, -80);
}

static void changes_sound_the_same_at_any_period(void **) {
    const Tape *a = storm_play(37, 700, 20000, true), *b = storm_play(1024, 700, 20000, true);
    assert_at_most(difference(tape_at(a, 0), tape_at(b, 0), a->length), -125);
}

// A constant shows the level itself. Ramps of different lengths overlap here.
static void levels_stay_between_their_targets(void **) {
    Offline *bank =
        bank_open(64, "'generators': [{'frequency': 0, 'phase': 90, 'amplitude': 0.2}]");
    Tape *tape = tape_new();
    Random random = {3};
    tape_record(tape, bank, 480);
    while (tape->length < 8000) {
        CHANGE(bank, "generator/1/amplitude %g; ramp %g", random_uniform(&random) < 0.5 ? 0.2 : 0.6,
               0.02 * pow(random_uniform(&random), 8));
        tape_record(tape, bank, 1 + (int)(60 * pow(random_uniform(&random), 4)));
    }
    double furthest = 0;
    for (int t = 480; t < tape->length; t++)
        furthest = fmax(furthest, fabs(tape_at(tape, 0)[t] - 0.4));
    assert_at_most(furthest, 0.2 + 1e-6);
    offline_close(bank);
}

// Whatever was added, changed and removed on the way, a restart plays the parameters as they are.
static void edits_arrive_at_the_generators_they_name(void **) {
    Offline *bank = bank_open(128, "'ramp': 0.002, 'outputs': 3, 'generators': [{'count': 9,"
                                   "'frequency': {'from': 100, 'step': 50}, 'amplitude': 0.01}]");
    Random random = {5};
    for (int round = 0, count = 9; round < 150; round++) {
        const char *bundle = "";
        for (int i = 0; i < 1 + round % 6; i++) {
            double x = random_uniform(&random);
            int n = 1 + (int)(random_uniform(&random) * count);
            if (x < 0.25 && count > 2)
                bundle = test_format("%s generator/%d/remove;", bundle, n), count--;
            else if (x < 0.5)
                bundle =
                    test_format("%s generator/add; generator/%d/amplitude 0.01;", bundle, ++count);
            else if (x < 0.7)
                bundle = test_format("%s generator/%d/output %d;", bundle, n, 1 + round % 3);
            else
                bundle = test_format("%s generator/%d/frequency %d; generator/%d/fm_rate %d;"
                                     "generator/%d/fm_depth 0.1;",
                                     bundle, n, 100 + round, n, round, n);
        }
        CHANGE(bank, "%s", bundle);
        if (round % 3)
            assert_ok(offline_step(bank, 1 + round % 128, &error));
    }
    Tape *tape = tape_new();
    CHANGE(bank, "stop");
    tape_record(tape_new(), bank, 300);
    CHANGE(bank, "ramp 0; start");
    tape_record(tape, bank, 1000);
    assert_at_most(tape_error(tape, bank_params(bank), 0), -130);
    offline_close(bank);
}

static void a_new_preset_crossfades_and_starts_from_its_beginning(void **) {
    Offline *bank = bank_open(256, "'generators': [{'amplitude': 1, 'frequency': 997}]");
    const char *next = test_file("next.json", preset_json("'gain': 20, 'generators': [{}]"));
    Tape *tape = tape_new();
    tape_record(tape, bank, 1001);
    CHANGE(bank, "preset/load %s", next);
    tape_record(tape, bank, 1000);
    double worst = 0;
    for (int t = 0; t < tape->length; t++) {
        double old = sin(2 * M_PI * 997 * t / RATE), new = sin(2 * M_PI * 1000 * (t - 1001) / RATE);
        double expected = (rise(t) - rise(t - 1001)) * old + rise(t - 1001) * new;
        worst = fmax(worst, fabs(tape_at(tape, 0)[t] - expected));
    }
    assert_at_most(decibels(worst), -125);
    offline_close(bank);
}

// The added generator has the first one's modulator, even in mid-glide, so their frequencies stay
// equal.
static void a_generator_joins_the_shared_modulator(void **) {
    Offline *bank = bank_open(256, "'outputs': 2, 'fm_rate': 9, 'fm_depth': 0.3,"
                                   "'generators': [{'modulator': 'shared'}]");
    tape_record(tape_new(), bank, 1234);
    CHANGE(bank, "fm_rate 23");
    tape_record(tape_new(), bank, 100);
    CHANGE(bank, "generator/add; generator/2/modulator shared; generator/2/output 2;"
                 "generator/2/level -20");
    tape_record(tape_new(), bank, 1000);
    CHANGE(bank, "fm_depth 0.2");
    const Tape *tape = bank_record(bank, 8000);
    int lead = 0, most = 0;
    for (int t = 1; t < tape->length; t++) {
        lead += (tape_at(tape, 0)[t - 1] * tape_at(tape, 0)[t] < 0) -
                (tape_at(tape, 1)[t - 1] * tape_at(tape, 1)[t] < 0);
        most = MAX(most, abs(lead));
    }
    assert_at_most(most, 1);
}

static void am_takes_its_phase_from_fm_once_their_rates_agree(void **) {
    Offline *bank = bank_open(256, "'generators': [{'frequency': 4000, 'fm_rate': 40, 'fm_depth':"
                                   "0.01, 'fm_shape': 'sine', 'am_rate': 33, 'am_depth': 1}]");
    tape_record(tape_new(), bank, 3333);
    CHANGE(bank, "generator/1/am_rate 40");
    tape_record(tape_new(), bank, 1000);
    const double *lines = lines_of(tape_at(bank_record(bank, RATE), 0));
    assert_near(lines[4040], 0.1 * (jn(1, 1) + (jn(0, 1) + jn(2, 1)) / 2), 1e-6);
    assert_near(lines[3960], 0, 1e-6);
}

static void changes_too_large_for_glides_do_not_click(void **) {
    Offline *bank = bank_open(256, "'fm_rate': 9, 'generators': [{'count': 1050, 'amplitude':"
                                   "0.0008, 'modulator': 'shared'}]");
    Tape *tape = tape_new();
    tape_record(tape, bank, 700);
    CHANGE(bank, "fm_depth 0.1");
    tape_record(tape, bank, 500);
    Tape *after = tape_new();
    tape_record(after, bank, 300);
    Generator tone = *generator_at(bank_params(bank), 0);
    tone.fm_rate = 9, tone.fm_depth = 0.1, tone.amplitude = 0.84;
    assert_at_most(tape_error(after, &(FmgenParams){1, .generators = {&tone, 1}}, 1200), -110);
    assert_at_most(peak_above_4k(tape_at(tape, 0), tape->length), -80);
    offline_close(bank);
}

static void noise_and_pulses_change_live(void **) {
    const char *format = "'outputs': 2, 'generators': [{'waveform': 'white', 'band_low': %d,"
                         "'amplitude': %g}, {'waveform': 'pulse', 'output': 2, 'frequency': %d}]";
    Offline *bank = bank_open(256, format, 3000, 0.1, 100);
    Tape *tape = tape_new();
    for (int i = 0; i < 10; i++) {
        CHANGE(bank, "generator/1/band_low %d; generator/2/frequency %d", 3100 + 100 * i, 150 + i);
        tape_record(tape, bank, 48);
    }
    CHANGE(bank, "generator/1/amplitude 0.3; generator/2/frequency 200");
    tape_record(tape, bank, 2000);
    offline_close(bank);
    const Tape *model = bank_record(bank_open(256, format, 4000, 0.3, 200), tape->length);
    assert_at_most(difference(tape_at(tape, 0) + 1200, tape_at(model, 0) + 1200, 1200), -135);
    assert_at_most(difference(tape_at(tape, 1) + 1200, tape_at(tape, 1) + 1440, 960), -125);
    assert_near(peak_of(tape_at(tape, 1), tape->length), 0.11, 0.015);
}

static void panic_is_quick_whatever_the_ramp(void **) {
    Offline *bank = bank_open(256, "'generators': [{'amplitude': 1}]");
    Tape *tape = tape_new();
    tape_record(tape, bank, 1000);
    CHANGE(bank, "ramp 10; gain -3");
    tape_record(tape, bank, 1000);
    CHANGE(bank, "panic");
    tape_record(tape, bank, 6000);
    assert_true(peak_of(tape_at(tape, 0) + 6800, 1200) == 0);
    assert_false(bank_params(bank)->playing);
    CHANGE(bank, "ramp 0.01; start");
    tape_record(tape, bank, 1000);
    assert_near(decibels(peak_of(tape_at(tape, 0) + 8500, 500)), -3, 0.01);
    CHANGE(bank, "panic; start");
    tape_record(tape, bank, 1500);
    assert_near(decibels(peak_of(tape_at(tape, 0) + 10000, 500)), -3, 0.01);
    assert_at_most(peak_above_4k(tape_at(tape, 0), tape->length), -80);
    offline_close(bank);
}

TEST_MAIN(TEST(levels_follow_raised_cosines), TEST(a_frequency_glides_with_its_phase_kept),
          TEST(a_storm_leaves_nothing_above_4_khz), TEST(changes_sound_the_same_at_any_period),
          TEST(levels_stay_between_their_targets), TEST(edits_arrive_at_the_generators_they_name),
          TEST(a_new_preset_crossfades_and_starts_from_its_beginning),
          TEST(a_generator_joins_the_shared_modulator),
          TEST(am_takes_its_phase_from_fm_once_their_rates_agree),
          TEST(changes_too_large_for_glides_do_not_click), TEST(noise_and_pulses_change_live),
          TEST(panic_is_quick_whatever_the_ramp))
