// Any value of any parameter, in any order: it is refused, or played within its stated peak.
#include "clients/fmgen/plan/design.h"
#include "common/dsp/random.h"
#include "tests/fmgen/listen.h"

static int below(Random *random, int count) { return (int)(random_uniform(random) * count); }

// Either end of its range, or anything between, evenly or over the decades.
static const char *value_invent(Random *random, const Param *param) {
    if (param->choices) {
        int count = 1;
        while (param->choices[count])
            count++;
        return param->choices[below(random, count)];
    }
    double x = random_uniform(random), span = param->max - param->min;
    double values[] = {
        0, span, span * x, span * pow(1e-3, x), span * pow(1e-9, x), span * pow(1e-5, x)};
    double value = param->min + values[below(random, COUNT(values))];
    return test_format("%.9g", param->type == PARAM_REAL ? value : floor(value));
}

static const char *field_invent(Random *random, int generator) {
    const Param *param = &generator_table.rows[below(random, generator_table.count)];
    bool place = strcmp(param->name, "output") == 0 || strcmp(param->name, "group") == 0;
    return test_format("generator/%d/%s %s", generator, param->name,
                       place ? test_format("%d", below(random, 3)) : value_invent(random, param));
}

static double stated_peak(const Offline *bank) {
    Tables tables;
    tables_init(&tables);
    Voice voice;
    double peak;
    assert_ok(voice_design(&(Designer){bank_params(bank), RATE, &(SplTable){}, &tables}, 0, &voice,
                           &peak, &error));
    tables_free(&tables);
    return peak;
}

// The gain keeps it clear of the limit, which would hide an excess.
static void one_generator_stays_within_its_peak(void **) {
    Random random = {1};
    int played = 0;
    for (int trial = 0; trial < 40; trial++) {
        Offline *bank = bank_open(300, "'ramp': 0, 'gain': -20, 'generators': [{}]");
        for (int i = 0; i < 60; i++) {
            if (!offline_change(bank, field_invent(&random, 1), &(Error){}))
                continue;
            bank->frame += below(&random, 100000);
            assert_ok(offline_step(bank, 300, &error));
            if (i % 4 == 0)
                assert_true(peak_of(bank->out[0], 300) <=
                            0.1 * stated_peak(bank) * (1 + 1e-5) + 1e-12);
            played++;
        }
        offline_close(bank);
    }
    assert_at_least(played, 1000);
}

static const char *change_invent(Random *random, int count) {
    static const char *const others[] = {"start",
                                         "start",
                                         "start",
                                         "stop",
                                         "panic",
                                         "generator/add",
                                         "generator/1/remove",
                                         "step/add",
                                         "step/1/remove",
                                         "step/1/duration 0.003",
                                         "step/1/group 2",
                                         "step/1/gap 0.001",
                                         "repeats 0",
                                         "repeats 2",
                                         "shuffle 1",
                                         "ramp 0",
                                         "ramp 0.004",
                                         "ramp 0.05",
                                         "gain -9",
                                         "gain 0",
                                         "fm_rate 30",
                                         "fm_depth 0.1",
                                         "fm_shape sine",
                                         "accumulator two",
                                         "accumulator exact",
                                         "marker_interval 0.01",
                                         "marker_interval 0"};
    return below(random, 2) && count ? field_invent(random, 1 + below(random, count))
                                     : others[below(random, COUNT(others))];
}

// However it went, every note that began has ended once it is silent.
static void any_history_ends_in_silence(void **) {
    for (uint64_t seed = 1; seed <= 12; seed++) {
        Random random = {seed};
        Offline *bank = bank_open(200,
                                  "'outputs': 2, 'markers': true, 'limit': -3, 'log': '%s',"
                                  "'threads': 2, 'generators': [{'count': 4}]",
                                  test_scratch(test_format("random-%d.csv", (int)seed)));
        Tape *tape = tape_new();
        for (int i = 0; i < 400; i++) {
            int count = bank_params(bank)->generators.count;
            const char *first = change_invent(&random, count);
            offline_change(bank,
                           test_format("%s; %s", first, i % 3 ? "" : change_invent(&random, count)),
                           &(Error){});
            tape_record(tape, bank, below(&random, 3) * below(&random, 100));
            bank->frame += below(&random, 50) ? 0 : below(&random, 5000);
            if (i % 97 == 0)
                assert_ok(offline_set_period(bank, 1 + below(&random, 300), &error));
        }
        CHANGE(bank, "panic");
        tape_record(tape, bank, 3000);
        for (int channel = 0; channel < 3; channel++)
            assert_true(peak_of(tape_at(tape, channel) + tape->length - 500, 500) == 0);
        assert_true(peak_of(tape_at(tape, 0), tape->length) > 0);
        int held = 0;
        for (int i = 0; i < tape->event_count; i++)
            held += tape->events[i].bytes[0] & 0x10 ? 1 : -1;
        assert_int_equal(held, 0);
        offline_close(bank);
    }
}

TEST_MAIN(TEST(one_generator_stays_within_its_peak), TEST(any_history_ends_in_silence))
