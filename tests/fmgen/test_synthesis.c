// Every tone equals its closed form, at any time, period, routing and number of threads.
#include "common/dsp/random.h"
#include "tests/fmgen/listen.h"

#include <stdlib.h>

static double error_from(Offline *bank, int64_t first, int frames) {
    Tape *tape = tape_new();
    bank->frame = first;
    tape_record(tape, bank, frames);
    double error = tape_error(tape, bank_params(bank), first);
    offline_close(bank);
    return error;
}

static const char *const tones[] = {
    "'frequency': 997, 'amplitude': 1",
    "'frequency': 997, 'amplitude': 1, 'fm_rate': 0.5, 'fm_depth': 0.3",
    "'frequency': 7992.1, 'amplitude': 1, 'fm_rate': 19.9805, 'fm_depth': 0.3, 'phase': -77",
    "'frequency': 11000.3, 'amplitude': 1, 'fm_rate': 93.1, 'fm_depth': 0.4",
    "'frequency': 15000.1, 'amplitude': 1, 'fm_rate': 0.0013, 'fm_depth': 0.5",
    "'frequency': 3000.7, 'amplitude': 1, 'fm_rate': 733.3, 'fm_depth': 0.2",
    "'frequency': 997, 'amplitude': 1, 'fm_rate': 0.37, 'fm_depth': 0.3, 'fm_shape': 'sine'",
    "'frequency': 9001.1, 'amplitude': 1, 'fm_rate': 1999.9, 'fm_depth': 0.3, 'fm_shape': 'sine'",
    ("'frequency': 4000, 'amplitude': 0.5, 'fm_rate': 101.3, 'fm_depth': 0.1, 'fm_shape': 'sine',"
     "'am_depth': 1, 'am_phase': 50"),
    "'frequency': 997, 'amplitude': 1, 'am_rate': 40.1, 'am_depth': 1, 'am_shape': 'pulse'",
    "'frequency': 20, 'amplitude': 1, 'sweep_to': 20000.1, 'sweep_time': 0.1001",
    ("'frequency': 9000, 'amplitude': 1, 'sweep_to': 50.3, 'sweep_time': 0.07, 'sweep_shape':"
     "'linear', 'fm_rate': 31, 'fm_depth': 0.01"),
};

static void tones_are_exact_now_and_after_a_day(void **) {
    double worst = -400;
    for (int i = 0; i < COUNT(tones); i++)
        for (int64_t first = 0; first <= DAY; first += DAY) {
            Offline *bank = bank_open(1000, "'ramp': 0, 'generators': [{%s}]", tones[i]);
            double error = error_from(bank, first, 8000);
            worst = error > worst ? error : worst;
        }
    assert_at_most(worst, -125);
}

static void a_long_sweep_and_a_year_old_tone_are_exact(void **) {
    const char *format = "'ramp': 0, 'generators': [{%s}]";
    const char *sweep = "'frequency': 20, 'amplitude': 1, 'sweep_to': 20000, 'sweep_time': 3600";
    assert_at_most(error_from(bank_open(256, format, sweep), 3600 * RATE - 2000, 4000), -125);
    assert_at_most(error_from(bank_open(256, format, tones[2]), 365 * DAY, 4000), -120);
}

static void the_period_changes_no_bit(void **) {
    const char *members =
        "'outputs': 5, 'generators': [{'count': 40, 'frequency': {'from': 997, 'step': 31.7},"
        "'amplitude': 0.02, 'fm_rate': {'from': 0.5, 'step': 2}, 'fm_depth': 0.3},"
        "{'output': 2, 'fm_rate': 170, 'fm_depth': 0.2, 'am_depth': 0.5},"
        "{'output': 3, 'waveform': 'pulse', 'frequency': 97},"
        "{'output': 4, 'waveform': 'white'},"
        "{'output': 5, 'waveform': 'pink', 'band_low': 3000, 'am_rate': 7, 'am_depth': 1}]";
    const Tape *model = bank_record(bank_open(256, "%s", members), 4500);
    static const int periods[] = {32, 100, 1024, 4096};
    for (int i = 0; i < COUNT(periods); i++) {
        const Tape *tape = bank_record(bank_open(periods[i], "%s", members), 4500);
        // The GPU shares voices out by the size of the block, which rounds their sum differently.
        bool gpu = strcmp(test_backend(), "cuda") == 0;
        assert_at_most(difference(tape_at(tape, 0), tape_at(model, 0), 4500), gpu ? -135 : -399);
        for (int output = 1; output < 5; output++) {
            assert_at_least(peak_of(tape_at(tape, output), 4500), 0.01);
            assert_memory_equal(tape_at(tape, output), tape_at(model, output),
                                4500 * sizeof(float));
        }
    }
}

static void the_closed_form_is_the_published_recurrence(void **) {
    const Tape *tape = bank_record(bank_open(256, "'ramp': 0, 'generators': [{%s}]",
                                             "'frequency': 997, 'amplitude': 1, 'fm_rate': 20,"
                                             "'fm_depth': 0.3"),
                                   5000);
    double phase = 0, modulator = 0, worst = 0;
    for (int t = 0; t < tape->length; t++) {
        worst = fmax(worst, fabs(tape_at(tape, 0)[t] - sin(phase)));
        modulator += ((t + 600) / 1200 % 2 ? -4 : 4) * 0.3 * 20 / RATE;
        phase += 2 * M_PI * 997 / RATE * (modulator + 1);
    }
    assert_at_most(decibels(worst), -125);
}

static void a_shared_modulator_is_everyones_own(void **) {
    const char *format =
        "%s 'generators': [{'count': 9, 'frequency': {'from': 500, 'step': 99}, %s}]";
    const Tape *shared = bank_record(
        bank_open(256, format, "'fm_rate': 7, 'fm_depth': 0.2,", "'modulator': 'shared'"), 4000);
    const Tape *own =
        bank_record(bank_open(256, format, "", "'fm_rate': 7, 'fm_depth': 0.2"), 4000);
    assert_memory_equal(tape_at(shared, 0), tape_at(own, 0), 4000 * sizeof(float));
}

static double pick(Random *random, double low, double high) {
    return low * pow(high / low, random_uniform(random));
}

static void generator_invent(FILE *json, Random *random, int outputs, int count) {
    bool plain = random_uniform(random) < 0.7;
    fprintf(json,
            "{'frequency': %.17g, 'amplitude': %.17g, 'output': %d, 'phase': %g, 'fm_rate': %.17g,"
            "'fm_depth': %.17g, 'fm_shape': '%s', 'am_depth': %g}",
            pick(random, 20, 7000), 0.5 / count, 1 + (int)(random_uniform(random) * outputs),
            360 * random_uniform(random), pick(random, 0.01, plain ? 90 : 250),
            pick(random, 0.001, 0.6), plain || random_uniform(random) < 0.5 ? "triangle" : "sine",
            plain ? 0 : random_uniform(random));
}

static void random_banks_are_exact(void **) {
    double worst = -400;
    for (uint64_t seed = 1; seed <= 24; seed++) {
        Random random = {seed};
        int count = (int)pick(&random, 1, 400), outputs = (int)pick(&random, 1, 14);
        AUTO_FREE char *generators = nullptr;
        size_t size;
        FILE *json = open_memstream(&generators, &size);
        for (int i = 0; i < count; i++) {
            fputs(i ? "," : "", json);
            generator_invent(json, &random, outputs, count);
        }
        fclose(json);
        Offline *bank = bank_open((int)pick(&random, 9, 3000),
                                  "'ramp': 0, 'outputs': %d, 'threads': %d, 'generators': [%s]",
                                  outputs, 1 + (int)(seed % 3), generators);
        worst = fmax(worst, error_from(bank, (int64_t)pick(&random, 1, 1e10), 700));
    }
    assert_at_most(worst, -130);
}

static void large_banks_are_exact(void **) {
    const char *format =
        "'ramp': 0, 'threads': 3, 'outputs': %d, 'generators': [{'count': %d, 'amplitude': %g,"
        "'output': {'from': 1, 'step': %d}, 'frequency': {'from': 100, 'step': 0.79},"
        "'fm_rate': {'from': 0.5, 'step': 0.0039}, 'fm_depth': 0.3}]";
    assert_at_most(error_from(bank_open(256, format, 1, 9001, 1e-4, 0), DAY + 100, 200), -130);
    assert_at_most(error_from(bank_open(256, format, 70, 70, 1.0, 1), DAY, 600), -125);
}

TEST_MAIN(TEST(tones_are_exact_now_and_after_a_day),
          TEST(a_long_sweep_and_a_year_old_tone_are_exact), TEST(the_period_changes_no_bit),
          TEST(the_closed_form_is_the_published_recurrence),
          TEST(a_shared_modulator_is_everyones_own), TEST(random_banks_are_exact),
          TEST(large_banks_are_exact))
