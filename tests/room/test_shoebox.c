// The shoebox's responses against geometry and the definition of the reverberation time.
#include "common/acoustics/shoebox.h"
#include "tests/support/check.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

constexpr int RATE = 48000;

static double complex spectrum_at(const float *taps, int length, double hertz) {
    double complex sum = 0;
    for (int t = 0; t < length; t++)
        sum += taps[t] * cexp(-2 * I * M_PI * hertz * t / RATE);
    return sum;
}

static double complex wave_at(double metres, double delay, double hertz) {
    return cexp(-2 * I * M_PI * hertz * (metres / SPEED_OF_SOUND + delay / RATE)) / metres;
}

static void a_free_field_is_a_delay_and_a_gain(void **) {
    Shoebox room = {{9, 9, 9}, 0, RATE, 1024};
    float taps[1024];
    double worst = 0;
    for (int i = 0; i < 20; i++) {
        double metres = 0.3 + 0.1937 * i, delay = 0.37 * i;
        shoebox_response(&room, (Point){4, 1, 4}, (Point){4, 1 + metres, 4}, delay, taps);
        for (int hertz = 20; hertz < 20000; hertz *= 3)
            worst = fmax(worst, metres * cabs(spectrum_at(taps, 1024, hertz) -
                                              wave_at(metres, delay, hertz)));
    }
    assert_at_most(worst, 3e-3);
}

static void the_array_points_at_the_source(void **) {
    Shoebox room = {{9, 9, 9}, 0, RATE, 512};
    Point array = {4, 5, 4};
    float taps[4][512];
    const double cases[][5] = {
        {0, 0, 1, 0, 0}, {90, 0, 0, 1, 0}, {0, -90, 0, 0, -1}, {-135, 45, -0.5, -0.5, M_SQRT1_2}};
    double worst = 0;
    for (int i = 0; i < COUNT(cases); i++) {
        shoebox_array_response(&room, point_towards(array, cases[i][0], cases[i][1], 2), array, 0,
                               taps[0]);
        for (int c = 0; c < 4; c++)
            worst = fmax(worst, cabs(spectrum_at(taps[c], 512, 1000) / wave_at(2, 0, 1000) -
                                     (c < 3 ? cases[i][2 + c] : 1)));
    }
    assert_at_most(worst, 1e-3);
}

// Only the floor is near enough to answer within these taps.
static void the_floor_answers_from_below_and_on_time(void **) {
    Shoebox room = {{30, 30, 30}, 2, RATE, 1500};
    float taps[4][1500];
    shoebox_array_response(&room, (Point){19, 15, 1}, (Point){15, 15, 2}, 0, taps[0]);
    double direct = hypot(4, 1), hertz = 5000; // the image is 4 m ahead and 3 m down
    double complex echo = spectrum_at(taps[3], 1500, hertz) - wave_at(direct, 0, hertz);
    double complex up = spectrum_at(taps[2], 1500, hertz) + wave_at(direct, 0, hertz) / direct;
    assert_near(carg(echo / wave_at(5, 0, hertz)), 0, 0.02);
    assert_near(cabs(echo / wave_at(5, 0, hertz)), 0.7, 0.25);
    assert_near(creal(up / echo), -0.6, 0.005);
}

// Twice the time that the backward integral takes from -5 to -35 dB.
static double decay_time(Shoebox room) {
    room.length = (int)(1.3 * room.rt60 * RATE);
    AUTO_FREE float *taps = memory_new(sizeof(float) * room.length);
    Point size = room.size;
    shoebox_response(&room, (Point){0.21 * size.x, 0.33 * size.y, 0.45 * size.z},
                     (Point){0.74 * size.x, 0.62 * size.y, 0.36 * size.z}, 0, taps);
    double total = 0, left = 0;
    for (int t = 0; t < room.length; t++)
        total += taps[t] * taps[t];
    int between = 0;
    for (int t = room.length - 1; t >= 0; t--) {
        left += taps[t] * taps[t];
        between += left > total * pow(10, -3.5) && left < total * pow(10, -0.5);
    }
    return 2.0 * between / RATE;
}

static void the_reverberation_lasts_as_asked(void **) {
    assert_near(decay_time((Shoebox){{7, 5, 3}, 0.2, RATE}) / 0.2, 1, 0.12);
    assert_near(decay_time((Shoebox){{6, 5, 3}, 0.6, RATE}) / 0.6, 1, 0.12);
    assert_near(decay_time((Shoebox){{4, 3.3, 2.5}, 0.3, RATE}) / 0.3, 1, 0.12);
    assert_near(decay_time((Shoebox){{20, 12, 6}, 1.5, RATE}) / 1.5, 1, 0.12);
}

static void extreme_places_stay_finite_and_in_bounds(void **) {
    for (int length = 1; length < 200; length += 33)
        for (int delay = 0; delay < 300; delay += 100) {
            Shoebox room = {{0.5, 0.5, 0.5}, 10, RATE, length};
            AUTO_FREE float *taps = memory_new(sizeof(float) * 4 * length);
            shoebox_array_response(&room, (Point){0, 0, 0.5}, (Point){0, 0, 0.5}, delay, taps);
            for (int t = 0; t < 4 * length; t++)
                assert_true(fabsf(taps[t]) < 1000);
        }
}

TEST_MAIN(TEST(a_free_field_is_a_delay_and_a_gain), TEST(the_array_points_at_the_source),
          TEST(the_floor_answers_from_below_and_on_time), TEST(the_reverberation_lasts_as_asked),
          TEST(extreme_places_stay_finite_and_in_bounds))
