// Levels in dBFS and dB SPL, and the refusal of whatever would clip, pass the cap or alias.
#include "clients/fmgen/plan/spl.h"
#include "tests/fmgen/listen.h"

static void bad_presets_are_refused_with_the_reason(void **) {
    static const char *const cases[][2] = {
        {"'generators': [{'count': 3, 'amplitude': 0.34}]", "output 1 would clip"},
        {"'generators': [{'amplitude': 0.6, 'am_rate': 40, 'am_depth': 1}]", "sum to 1.2"},
        {"'gain': 21, 'generators': [{}]", "would clip"},
        {"'generators': [{'waveform': 'pulse', 'amplitude': 0.9}]", "would clip"},
        {"'generators': [{'waveform': 'pink', 'level': -10}]", "would clip"},
        {"'generators': [{'group': 0, 'amplitude': 0.5}, {}], 'protocol': [{}, {'gain': 15}]",
         "would clip"},
        {"'limit': -21, 'generators': [{}]", "level cap"},
        {"'generators': [{}, {'frequency': 24000}]", "generator 2: would alias"},
        {"'generators': [{'frequency': 20000, 'fm_rate': 1, 'fm_depth': 0.3}]", "would alias"},
        {"'generators': [{'frequency': 20000, 'fm_rate': 500, 'fm_depth': 0.1}]", "would alias"},
        {"'generators': [{'frequency': 23990, 'am_rate': 40, 'am_depth': 0.1}]", "would alias"},
        {"'generators': [{'sweep_to': 30000}]", "would alias"},
        {"'generators': [{'waveform': 'white', 'band_high': 25000}]", "would alias"},
        {"'generators': [{'waveform': 'white', 'band_low': 900, 'band_high': 800}]", "band_high"},
        {"'generators': [{'waveform': 'pulse', 'pulse_width': 0.001}]", "pulse_width"},
        {"'generators': [{'waveform': 'pink', 'fm_rate': 1, 'fm_depth': 0.1}]", "only a sine"},
        {"'generators': [{'sweep_to': 0}]", "log sweep"},
        {"'generators': [{'output': 2}]", "no output 2"},
        {"'generators': [{'group': 7}], 'protocol': [{}]", "no step"},
        {"'generators': [{'group': 2}], 'protocol': [{'group': 3}]", "no step"},
        {"'generators': [{'spl': 60}]", "needs a calibration"},
        {"'generators': [{'amplitude': 0.001, 'level': -3}]", "only one of"},
        {"'generators': [{'count': 4000001}]", "4000000"},
    };
    for (int i = 0; i < COUNT(cases); i++)
        assert_refused(bank_opens(cases[i][0], &error), cases[i][1]);
}

static void what_just_fits_is_played(void **) {
    static const char *const cases[] = {
        "",
        "'generators': [{'count': 1000, 'amplitude': 0.001}]",
        "'outputs': 2, 'generators': [{'amplitude': 1}, {'amplitude': 1, 'output': 2}]",
        "'gain': -10, 'generators': [{'count': 3, 'amplitude': 1}]",
        "'generators': [{'level': 0}, {'level': 0, 'group': 2}], 'protocol': [{}, {'group': 2}]",
        "'limit': -20, 'generators': [{'level': -20}]",
        "'generators': [{'frequency': 23999}]",
        "'generators': [{'frequency': 17000, 'fm_rate': 5, 'fm_depth': 0.3}]",
    };
    for (int i = 0; i < COUNT(cases); i++)
        assert_ok(bank_opens(cases[i], &error));
}

static void a_setting_without_effect_is_pointed_out(void **) {
    static const char *const cases[][2] = {
        {"'generators': [{}, {'am_rate': 40}]", "generator 2: am_rate has no effect"},
        {"'generators': [{'am_depth': 1}]", "am_depth has no effect"},
        {"'generators': [{'fm_depth': 0.1}]", "without fm_rate"},
        {"'generators': [{'band_high': 900}]", "white or pink"},
        {"'generators': [{'modulator': 'shared', 'fm_rate': 3}]", "its own fm_rate"},
        {"'generators': [{}], 'fm_rate': 3, 'fm_depth': 0.1", "no generator's modulator"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        Outcome outcome =
            test_run("tacet-fmgen render %s --seconds 0.001 --output %s",
                     test_file("idle.json", preset_json(cases[i][0])), test_scratch("idle.wav"));
        assert_int_equal(outcome.status, 0);
        assert_contains(outcome.err, cases[i][1]);
    }
}

static void a_refused_change_changes_nothing(void **) {
    Offline *bank =
        bank_open(256, "'ramp': 0, 'limit': -6, 'generators': [{'count': 2, 'amplitude':"
                       "0.24, 'frequency': {'from': 997, 'step': 100}}]");
    const char *loud =
        test_file("loud.json", preset_json("'limit': 0, 'generators': [{'level': -3}]"));
    const char *const cases[][2] = {
        {"generator/1/amplitude 0.3", "level cap"},
        {"gain 1", "level cap"},
        {"generator/add; generator/3/level -20", "level cap"},
        {"generator/1/remove; generator/1/level -5; stop", "level cap"},
        {"generator/1/frequency 500; generator/2/frequency 24001", "would alias"},
        {"generator/2/output 2", "no output"},
        {"limit 0", "limit"},
        {test_format("preset/load %s", loud), "level cap"},
    };
    Tape *tape = tape_new();
    for (int i = 0; i < COUNT(cases); i++) {
        assert_refused(offline_change(bank, cases[i][0], &error), cases[i][1]);
        tape_record(tape, bank, 100);
    }
    assert_at_most(tape_error(tape, bank_params(bank), 0), -125);
    CHANGE(bank, "generator/2/remove; generator/1/amplitude 0.5; generator/add");
    assert_true(generator_at(bank_params(bank), 1)->amplitude == 0);
    offline_close(bank);
}

// Half way, a gain rising tenfold and a level falling tenfold would be three times too loud.
static void ramps_that_would_clip_together_are_refused(void **) {
    Offline *bank = bank_open(256, "'generators': [{'amplitude': 0.9}]");
    const char *words = "while gain and levels ramp together";
    assert_refused(offline_change(bank, "gain 20; generator/1/amplitude 0.09", &error), words);
    CHANGE(bank, "generator/1/amplitude 0.09");
    assert_refused(offline_change(bank, "gain 20", &error), words);
    CHANGE(bank, "gain 3");
    Tape *tape = tape_new();
    tape_record(tape, bank, 1000);
    CHANGE(bank, "gain 20");
    tape_record(tape, bank, 1000);
    assert_near(peak_of(tape_at(tape, 0), 2000), 0.9, 1e-6);
    offline_close(bank);
}

static Offline *calibrated_open(const char *generator) {
    return bank_open(2048, "'ramp': 0, 'outputs': 2, 'calibration': '%s', 'generators': [{%s}]",
                     test_source("tests/samples/fmgen-calibration-1.csv"), generator);
}

static double level_of(Offline *bank, int output) {
    Tape *tape = tape_new();
    double power = 0;
    tape_record(tape, bank, RATE);
    for (int t = 0; t < RATE; t++)
        power += pow(tape_at(tape, output)[t], 2);
    return 10 * log10(2 * power / RATE);
}

static void levels_in_spl_go_through_the_table(void **) {
    Offline *bank = calibrated_open("'spl': 70");
    assert_near(level_of(bank, 0), 70 - 105, 0.001);
    CHANGE(bank, "generator/1/frequency 250"); // a third of the way up, in octaves
    assert_near(level_of(bank, 0), 70 - 99, 0.001);
    CHANGE(bank, "generator/1/output 2");
    assert_near(level_of(bank, 1), 70 - 90, 0.001);
    assert_refused(offline_change(bank, "generator/1/frequency 9000", &error), "125 to 8000 Hz");
    assert_refused(offline_change(bank, "generator/1/spl 91", &error), "would clip");
    CHANGE(bank, "generator/1/amplitude 0.5");
    assert_near(level_of(bank, 1), decibels(0.5), 0.001);
    CHANGE(bank, "generator/1/level -12");
    assert_near(level_of(bank, 1), -12, 0.001);
    CHANGE(bank,
           "generator/1/waveform white; generator/1/band_low 2000; generator/1/band_high 8000;"
           "generator/1/spl 60");
    assert_near(level_of(bank, 1), 60 - 90, 0.2);
    offline_close(bank);

    bank = calibrated_open("'spl': 70, 'frequency': 200, 'sweep_to': 5000");
    assert_near(level_of(bank, 0), 70 - 105, 0.01);
    offline_close(bank);
}

static void calibrations_are_read_as_saved_or_refused(void **) {
    SplTable table;
    const char *saved = "\xef\xbb\xbf"
                        "Frequency (Hz);Output;dB SPL\r\n4000;1;90,5\r\n1000;1;100,5\r\n";
    double spl;
    assert_ok(spl_table_read(&table, test_file("saved.csv", saved), &error));
    assert_ok(spl_table_look_up(&table, 1, 2000, 2000, SPREAD_LOUDEST, &spl, &error));
    assert_near(spl, 95.5, 1e-9);
    assert_refused(spl_table_look_up(&table, 2, 2000, 2000, SPREAD_LOUDEST, &spl, &error),
                   "no rows for output 2");
    spl_table_free(&table);
    static const char *const cases[][2] = {
        {"1,1000,100\n1,1000,101\n", "twice"}, {"1,1000,100\n0,500,100\n", "line 2"},
        {"1,-5,100\n", "frequency"},           {"1,1000,-20\n", "dB SPL"},
        {"1,1000,100,2\n", "newer Tacet"},
    };
    for (int i = 0; i < COUNT(cases); i++)
        assert_refused(spl_table_read(&table, test_file("bad.csv", cases[i][0]), &error),
                       cases[i][1]);
}

TEST_MAIN(TEST(bad_presets_are_refused_with_the_reason), TEST(what_just_fits_is_played),
          TEST(a_setting_without_effect_is_pointed_out), TEST(a_refused_change_changes_nothing),
          TEST(ramps_that_would_clip_together_are_refused),
          TEST(levels_in_spl_go_through_the_table), TEST(calibrations_are_read_as_saved_or_refused))
