// The published accumulators: the paper's table of errors, and what two gain over one.
#include "clients/fmgen/synth/recurrence.h"
#include "tests/fmgen/listen.h"

constexpr double INPUT = 1.25e-5;
constexpr int ADDITIONS = 24000;

// The paper's processor. Numbers are integers of 2^-80, which holds all of them exactly.
typedef __int128 Exact;
typedef struct {
    int bits; // of the mantissa
    bool truncates;
} Arithmetic;

static int exponent_of(Exact x) {
    return x >> 64 ? 128 - __builtin_clzll((uint64_t)(x >> 64))
           : x     ? 64 - __builtin_clzll((uint64_t)x)
                   : 0;
}

// To the last place of a number with that exponent; ties go away from zero.
static Exact align(Arithmetic arithmetic, Exact x, int exponent) {
    Exact unit = (Exact)1 << MAX(exponent - arithmetic.bits, 0);
    return (x + (arithmetic.truncates ? 0 : unit / 2)) / unit * unit;
}

static Exact add(Arithmetic arithmetic, Exact a, Exact b) {
    int exponent = exponent_of(MAX(a, b));
    Exact sum = align(arithmetic, a, exponent) + align(arithmetic, b, exponent);
    return align(arithmetic, sum, exponent_of(sum));
}

// A threshold of 0 means one accumulator.
static double paper_error(Arithmetic arithmetic, int threshold) {
    Exact exact = (Exact)ldexp(INPUT, 80), first = 0, second = 0;
    Exact input = align(arithmetic, exact, exponent_of(exact));
    for (int i = 0; i < ADDITIONS; i++) {
        bool full = threshold && exponent_of(first) - exponent_of(input) >= threshold;
        second = full ? add(arithmetic, second, first) : second;
        first = full ? input : add(arithmetic, first, input);
    }
    return fabs(ldexp((double)add(arithmetic, first, second), -80) - ADDITIONS * INPUT);
}

static void the_twelve_errors_reproduce(void **) {
    static const int bits[] = {24, 32, 53}, thresholds[2][3] = {{8, 7, 6}, {9, 9, 9}};
    static const double published[2][6] = {
        {2.39e-5, 2.73e-7, 8.00e-14, 1.19e-8, 5.36e-10, 2.78e-16},
        {2.13e-4, 4.31e-7, 1.43e-13, 6.74e-7, 8.57e-9, 3.00e-15},
    };
    for (int row = 0; row < 2; row++)
        for (int i = 0; i < 6; i++) {
            double error =
                paper_error((Arithmetic){bits[i % 3], row}, i < 3 ? 0 : thresholds[row][i % 3]);
            assert_string_equal(test_format("%.2e", error), test_format("%.2e", published[row][i]));
        }
}

static double float_error(bool two) {
    Sum sum = {};
    double worst = 0;
    for (int i = 1; i <= ADDITIONS; i++) {
        sum = sum_add(sum, lanes_all(1), lanes_all((float)INPUT), two);
        worst = fmax(worst, fabs(sum_total(sum)[0] - i * INPUT));
    }
    return worst;
}

static void two_accumulators_keep_a_small_input(void **) {
    assert_near(float_error(false), 2.7e-5, 0.1e-5);
    assert_at_most(float_error(true), 7e-8);
}

// A low-pass of 65536 taps on a signal with an offset; the RMS error in units of the last place.
static double fir_error(bool two) {
    constexpr int TAPS = 65536;
    constexpr int TRIALS = 16;
    double squares = 0;
    Random random = {1};
    for (int trial = 0; trial < TRIALS; trial++) {
        Sum sum = {};
        double exact = 0;
        for (int i = 0; i < TAPS; i++) {
            float tap = (float)((1.08 - 0.92 * cos(2 * M_PI * i / TAPS)) / TAPS);
            float sample = (float)(0.7 + 0.2 * (random_uniform(&random) - 0.5));
            sum = sum_add(sum, lanes_all(tap), lanes_all(sample), two);
            exact += (double)tap * sample;
        }
        squares += pow((sum_total(sum)[0] - exact) * 0x1p24, 2);
    }
    return sqrt(squares / TRIALS);
}

static void two_accumulators_sharpen_a_long_inner_product(void **) {
    double one = fir_error(false), two = fir_error(true);
    assert_at_least(one, 30);
    assert_at_most(two, one / 8);
}

static Offline *published_open(int period, const char *accumulator, const char *generator) {
    return bank_open(period, "'ramp': 0, 'accumulator': '%s', 'outputs': 3, 'generators': [%s]",
                     accumulator, generator);
}

static double engine_error(const char *accumulator, const char *generator, int frames) {
    Offline *bank = published_open(500, accumulator, generator);
    Tape *tape = tape_new();
    tape_record(tape, bank, frames);
    double error = tape_error(tape, bank_params(bank), 0);
    offline_close(bank);
    return error;
}

static void the_engine_is_closer_with_two(void **) {
    const char *paper = "{'frequency': 997, 'amplitude': 1, 'fm_rate': 0.5, 'fm_depth': 0.3}";
    double two = engine_error("two", paper, RATE), one = engine_error("one", paper, RATE);
    assert_at_most(two, -55);
    assert_near(one, -25, 15);
    assert_at_most(two - one, -20);
}

static const char *const many =
    "{'count': 70, 'frequency': {'from': 100, 'step': 33}, 'amplitude': 0.01, 'fm_rate': 40,"
    "'fm_depth': 0.2, 'phase': 30}, {'output': 2, 'fm_rate': 33, 'fm_depth': 0.2, 'fm_shape':"
    "'sine'}, {'output': 3}, {'output': 3, 'am_rate': 9, 'am_depth': 1}";

static void recurrences_play_any_routing_at_any_period(void **) {
    assert_at_most(engine_error("two", many, 2000), -50);
    assert_at_most(engine_error("one", many, 2000), -50);
    const Tape *a = bank_record(published_open(33, "two", many), 2000);
    const Tape *b = bank_record(published_open(1024, "two", many), 2000);
    for (int output = 0; output < 3; output++)
        assert_memory_equal(tape_at(a, output), tape_at(b, output), 2000 * sizeof(float));
}

// By then one accumulator has drifted far from the closed form.
static void a_live_change_carries_on_from_the_drifted_phase(void **) {
    Offline *bank = bank_open(2048, "'accumulator': 'one', 'generators': [{'amplitude': 1,"
                                    "'fm_rate': 0.2, 'fm_depth': 0.3}]");
    for (int block = 0; block < 50; block++)
        assert_ok(offline_step(bank, 2048, &error));
    assert_ok(offline_change(bank, "gain -200", &error));
    assert_ok(offline_step(bank, 2048, &error));
    assert_ok(offline_change(bank, "gain 0", &error));
    Tape *tape = tape_new();
    tape_record(tape, bank, 1000);
    assert_ok(offline_change(bank, "generator/1/frequency 1300; generator/1/fm_depth 0.1", &error));
    for (int i = 0; i < 4; i++) {
        tape_record(tape, bank, 500);
        assert_ok(offline_set_period(bank, 500 + i, &error));
    }
    assert_at_most(peak_above_4k(tape_at(tape, 0), tape->length), -80);
    offline_close(bank);
}

TEST_MAIN(TEST(the_twelve_errors_reproduce), TEST(two_accumulators_keep_a_small_input),
          TEST(two_accumulators_sharpen_a_long_inner_product), TEST(the_engine_is_closer_with_two),
          TEST(recurrences_play_any_routing_at_any_period),
          TEST(a_live_change_carries_on_from_the_drifted_phase))
