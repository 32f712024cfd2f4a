// What no input may do to any client: reach its outputs as NaN, infinity or denormals, or leave it
// in a state that it does not come out of.
#include "common/dsp/random.h"
#include "common/dsp/samples.h"
#include "tests/support/check.h"
#include "tools/suite/rig.h"

#include <math.h>

constexpr int RATE = 16000;
constexpr int PERIOD = 256;
constexpr int BLOCKS = 100;

// By its bits, since the audio thread's arithmetic takes a denormal for 0.
static bool sample_is_sound(float sample) {
    uint32_t bits;
    memcpy(&bits, &sample, sizeof bits);
    uint32_t exponent = bits >> 23 & 0xff;
    return exponent != 0xff && (exponent != 0 || bits << 1 == 0);
}

// Feeds noise in which every `spacing`-th sample is `odd`, and returns the last block's peak.
static float blocks_run(Offline *offline, float odd, int spacing) {
    static Random random = {1};
    float peak = 0;
    for (int block = 0; block < BLOCKS; block++) {
        for (int i = 0; i < offline->inputs; i++)
            for (int t = 0; t < PERIOD; t++)
                offline->in[i][t] = t % spacing ? 0.01F * (float)random_normal(&random) : odd;
        assert_ok(offline_step(offline, PERIOD, &error));
        peak = 0;
        for (int j = 0; j < offline->outputs; j++) {
            for (int t = 0; t < PERIOD; t++)
                assert_true(sample_is_sound(offline->out[j][t]));
            peak = fmaxf(peak, ISA_PICK(sample_loops)->peak(offline->out[j], PERIOD));
        }
    }
    return peak;
}

static void client_feed(const char *type, const char *json) {
    const float odd[] = {NAN, INFINITY, -1e30F, 1e-42F, 1, -1e4F};
    Offline *offline = test_open(client_type_find(type), RATE, PERIOD, "%s", json);
    assert_true(offline->inputs > 0 && offline->outputs > 0);
    for (int i = 0; i < COUNT(odd); i++) {
        blocks_run(offline, odd[i], 1);
        blocks_run(offline, odd[i], 7);
    }
    blocks_run(offline, 0, PERIOD);
    assert_at_most(blocks_run(offline, 0, PERIOD), 0.26);
    offline_close(offline);
}

static void test_the_room(void **) { client_feed("room", "{\"rt60\": 0.05}"); }

static void test_the_localizer(void **) { client_feed("localizer", "{\"beams\": 2}"); }

static void test_the_anc(void **) {
    const char *algorithms[] = {"solver", "nfxlms", "mfxlms", "fxlms"};
    for (int i = 0; i < COUNT(algorithms); i++)
        client_feed("anc", test_format("{\"paths\": \"%s\", \"path_delay\": %d, \"taps\": 512, "
                                       "\"algorithm\": \"%s\"}",
                                       test_source("tests/samples/room-1"), PERIOD, algorithms[i]));
}

TEST_MAIN(TEST(test_the_room), TEST(test_the_localizer), TEST(test_the_anc))
