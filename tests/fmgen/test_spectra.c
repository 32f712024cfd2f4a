// Each modulation has the lines that theory gives it, and each noise its band.
#include "clients/fmgen/plan/alias.h"
#include "clients/fmgen/plan/tables.h"
#include "clients/fmgen/synth/noise.h"
#include "tests/fmgen/listen.h"

#include <stdlib.h>

// One second, well after the start.
static const float *second_of(const char *generator) {
    Offline *bank = bank_open(2048, "'generators': [{%s}]", generator);
    bank->frame = DAY;
    return tape_at(bank_record(bank, RATE), 0);
}

typedef double Theory(int order);

// The largest error in dB of the lines that are within 60 dB of full scale.
static double lines_error(const char *generator, int centre, int spacing, int most,
                          Theory *theory) {
    const double *lines = lines_of(second_of(generator));
    double worst = 0;
    int compared = 0;
    for (int k = centre ? -most : 1; k <= most; k++)
        if (fabs(theory(k)) > 1e-3) {
            worst = fmax(worst, fabs(decibels(lines[centre + k * spacing] / fabs(theory(k)))));
            compared++;
        }
    assert_true(compared >= 3);
    return worst;
}

static void a_pure_tone_has_no_spur(void **) {
    static const int frequencies[] = {997, 1000, 6000, 19997};
    double worst = 0;
    for (int i = 0; i < COUNT(frequencies); i++) {
        const double *lines =
            lines_of(second_of(test_format("'amplitude': 1, 'frequency': %d", frequencies[i])));
        for (int hertz = 0; hertz <= RATE / 2; hertz++)
            worst = fmax(worst, hertz == frequencies[i] ? 0 : lines[hertz]);
    }
    assert_at_most(decibels(worst), -130);
}

static double bessel(int k) { return 0.5 * jn(k, 5); }
static double sine_am(int k) { return k == 0 ? 0.5 : abs(k) == 1 ? 0.5 * 0.7 / 2 : 0; }

// The phase is 5 (1 - cos u), and the envelope 1 + sin(u + 60 degrees).
static double mixed(int k) {
    double complex lead = cexp(I * M_PI / 3) / (2 * I);
    return 0.5 * cabs(jn(k, 5) + lead * I * jn(k - 1, 5) - conj(lead) * I * jn(k + 1, 5));
}

// The Fourier integral over one cycle of the continuous triangle's phase, of index 5.
static double triangle(int k) {
    constexpr int POINTS = 4096;
    double complex sum = 0;
    for (int i = 0; i < POINTS; i++) {
        double u = (double)i / POINTS - 0.25;
        double area = u < 0.25 ? 2 * u * u : 0.25 - 2 * (u - 0.5) * (u - 0.5);
        sum += cexp(2 * M_PI * I * (5 * area - k * u));
    }
    return 0.5 * cabs(sum) / POINTS;
}

static double rectangle(int k, double duty) { return k ? sin(M_PI * k * duty) / (M_PI * k) : duty; }
static double pulses(int k) { return 0.5 * 2 * rectangle(k, 40 * 0.0031); }
static double bursts(int k) {
    return 0.5 * rectangle(k, 0.3) * cos(M_PI * k * 0.11) / (1 - pow(2 * k * 0.11, 2));
}

static void modulations_have_their_lines(void **) {
    const char *tone = "'frequency': 4000, 'amplitude': 0.5";
    const char *fm = test_format("%s, 'fm_rate': 40, 'fm_depth': 0.05", tone);
    const char *sine = test_format("%s, 'fm_shape': 'sine'", fm);
    const char *both = test_format("%s, 'am_depth': 1, 'am_phase': 60", sine);
    const char *am = test_format("%s, 'am_rate': 40, 'am_depth': 0.7", tone);
    const char *gated = test_format(
        "%s, 'am_rate': 40, 'am_depth': 1, 'am_shape': 'pulse', 'am_duty': 0.3, 'am_edge': 0.11",
        tone);
    const char *train =
        "'waveform': 'pulse', 'frequency': 40, 'pulse_width': 0.0031, 'amplitude': 0.5";
    assert_at_most(lines_error(fm, 4000, 40, 30, triangle), 0.01);
    assert_at_most(lines_error(sine, 4000, 40, 30, bessel), 0.01);
    assert_at_most(lines_error(am, 4000, 40, 30, sine_am), 0.01);
    assert_at_most(lines_error(both, 4000, 40, 30, mixed), 0.01);
    assert_at_most(lines_error(gated, 4000, 40, 30, bursts), 0.01);
    assert_at_most(lines_error(train, 0, 40, 18000 / 40, pulses), 0.01);
}

static void pulses_neither_alias_nor_pass_their_bound(void **) {
    static const struct {
        int frequency;
        double width;
    } trains[] = {{41, 1e-5}, {997, 0.0001}, {7001, 0.00005}, {13001, 0.0000513}};
    for (int i = 0; i < COUNT(trains); i++) {
        const float *samples = second_of(
            test_format("'waveform': 'pulse', 'amplitude': 0.5, 'frequency': %d, 'pulse_width': %g",
                        trains[i].frequency, trains[i].width));
        const double *lines = lines_of(samples);
        double stray = 0;
        for (int hertz = 0; hertz <= RATE / 2; hertz++)
            stray += hertz % trains[i].frequency ? lines[hertz] * lines[hertz] : 0;
        assert_at_most(decibels(sqrt(stray) / lines[trains[i].frequency]), -80);
        assert_at_most(peak_of(samples, RATE), 0.5 * 1.25);
    }
}

static double band_power(const double *lines, int low, int high) {
    double power = 0;
    for (int hertz = low; hertz < high; hertz++)
        power += lines[hertz] * lines[hertz];
    return 10 * log10(power);
}

static void noises_have_their_level_and_colour(void **) {
    const float *white = second_of("'waveform': 'white', 'level': -10");
    const double *lines = lines_of(white);
    assert_near(band_power(lines, 1, RATE / 2), -10, 0.1);
    assert_near(band_power(lines, 8000, 16000) - band_power(lines, 1000, 2000), 9.03, 0.5);
    assert_at_most(peak_of(white, RATE), pow(10, -10 / 20.0) * sqrt(1.5) + 1e-7);

    lines = lines_of(second_of("'waveform': 'pink', 'band_low': 100, 'level': -20"));
    assert_near(band_power(lines, 1, RATE / 2), -20, 0.4);
    assert_near(band_power(lines, 8000, 16000) - band_power(lines, 1000, 2000), 0, 0.5);
}

// The layers' filters together, in dB at one frequency, over what the colour asks for.
static double layers_gain(const Tables *tables, Filter filter, double frequency) {
    const Voice voice = {.filter = filter.offset};
    double power = 0;
    for (int layer = 0; layer < LAYERS; layer++) {
        Impulses heard = impulses_heard(&voice, tables->values, layer, 0, 1);
        const float *taps = heard.taps + heard.first * heard.stride;
        double complex sum = 0, turn = cexp(2 * M_PI * I * frequency), phasor = 1;
        for (int i = 0; heard.count && i < (int)tables->values[filter.offset + layer];
             i++, phasor *= turn)
            sum += taps[i] * phasor;
        power += pow(cabs(sum), 2) / heard.stride;
    }
    return 10 * log10(power * (filter.band.pink ? frequency : 1));
}

static void noise_filters_are_flat_across_their_layers(void **) {
    static const double bands[][3] = {
        {20, 24000, 1}, {20, 20000, 0}, {100, 1000, 0}, {5, 300, 1}, {7000, 7500, 0}};
    Tables tables;
    tables_init(&tables);
    for (int i = 0; i < COUNT(bands); i++) {
        Band band = {bands[i][0] / RATE, bands[i][1] / RATE, bands[i][2] != 0};
        Filter filter;
        assert_ok(tables_filter(&tables, band, &filter, &error));
        double eighth = (band.high - band.low) / 8, least = 1e9, most = -1e9;
        double low = band.low + fmin(band.low, eighth),
               high = band.high - fmin(band.high / 16, eighth);
        for (int point = 0; point <= 200; point++) {
            double gain = layers_gain(&tables, filter, low * pow(high / low, point / 200.0));
            least = fmin(least, gain);
            most = fmax(most, gain);
        }
        assert_at_most(most - least, 0.25);
    }
    tables_free(&tables);
}

static void band_noise_stays_in_its_band(void **) {
    float *samples = (float *)second_of(
        "'waveform': 'white', 'band_low': 2000, 'band_high': 5000, 'amplitude': 0.6");
    assert_near(band_power(lines_of(samples), 1, RATE / 2), decibels(0.1 * M_SQRT2), 0.3);
    assert_at_most(peak_of(samples, RATE), 0.6);
    for (int t = 0; t < RATE; t++)
        samples[t] *= (float)pow(sin(M_PI * t / RATE), 2);
    const double *lines = lines_of(samples);
    double inside = band_power(lines, 2000, 5000);
    assert_near(band_power(lines, 2300, 3500) - band_power(lines, 3500, 4700), 0, 0.8);
    assert_at_most(band_power(lines, 0, 1625) - inside, -90);
    assert_at_most(band_power(lines, 5375, RATE / 2) - inside, -90);
}

static void seeds_repeat_and_differ(void **) {
    const Tape *tape = bank_record(
        bank_open(256, "'outputs': 4, 'ramp': 0, 'generators': [{'count': 2, 'waveform': 'white',"
                       "'seed': 9, 'output': {'from': 1, 'step': 1}}, {'count': 2, 'waveform':"
                       "'white', 'output': {'from': 3, 'step': 1}}]"),
        10000);
    assert_memory_equal(tape_at(tape, 0), tape_at(tape, 1), 10000 * sizeof(float));
    double both = 0, one = 0;
    for (int t = 0; t < 10000; t++) {
        both += tape_at(tape, 2)[t] * tape_at(tape, 3)[t];
        one += tape_at(tape, 2)[t] * tape_at(tape, 2)[t];
    }
    assert_near(both / one, 0, 0.04);
}

// Where the check puts -80 dBc, the played spectrum has no more, and not much less.
static void the_alias_check_matches_the_spectrum(void **) {
    static const struct {
        int rate, deviation;
        bool sine;
    } cases[] = {{100, 2000, true},  {900, 400, true},  {7, 1500, true},
                 {100, 2000, false}, {300, 200, false}, {7, 1500, false}};
    for (int i = 0; i < COUNT(cases); i++) {
        int distance = cases[i].deviation;
        while (fm_power_beyond(1.0 * distance / RATE, 1.0 * cases[i].deviation / RATE,
                               1.0 * cases[i].rate / RATE, cases[i].sine) > ALIAS_LIMIT)
            distance++;
        const double *lines = lines_of(second_of(test_format(
            "'amplitude': 1, 'frequency': 10000, 'fm_rate': %d, 'fm_depth': %g, 'fm_shape': '%s'",
            cases[i].rate, cases[i].deviation / 1e4, cases[i].sine ? "sine" : "triangle")));
        assert_at_most(band_power(lines, 10000 + distance, RATE / 2), -80);
        assert_at_least(band_power(lines, 10000 + distance - cases[i].rate, RATE / 2), -88);
    }
    const double *lines = lines_of(second_of("'amplitude': 1, 'frequency': 10000, 'am_rate': 40,"
                                             "'am_depth': 1, 'am_shape': 'pulse'"));
    assert_near(band_power(lines, 10000 + (int)bursts_reach(40, 0.1), RATE / 2), -85, 5);
}

TEST_MAIN(TEST(a_pure_tone_has_no_spur), TEST(modulations_have_their_lines),
          TEST(pulses_neither_alias_nor_pass_their_bound), TEST(noises_have_their_level_and_colour),
          TEST(noise_filters_are_flat_across_their_layers), TEST(band_noise_stays_in_its_band),
          TEST(seeds_repeat_and_differ), TEST(the_alias_check_matches_the_spectrum))
