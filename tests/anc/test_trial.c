// `--backend auto` times a trial engine, which has to do the work that the real one will.
#include "clients/anc/params.h"
#include "common/dsp/random.h"
#include "common/host/instance.h"
#include "tests/support/check.h"

constexpr int RATE = 48000;
constexpr int PERIOD = 256;
constexpr int BLOCKS = 4;

static bool engine_learns(const char *json, bool trial) {
    float taps[2 * PERIOD] = {[PERIOD] = 1}, noise[PERIOD], played[PERIOD];
    Responses paths = {RATE, 1, 1, COUNT(taps), .taps = taps};
    Settings *settings = settings_new(&anc_client);
    assert_ok(settings_parse(settings, json, nullptr, &error));
    ((AncParams *)settings->params)->given_paths = &paths;
    Instance *instance;
    assert_ok(instance =
                  instance_create(settings, (Setup){RATE, PERIOD, 1, .trial = trial}, &error));
    Random random = {1};
    MidiOut midi;
    Block block = {.frames = PERIOD,
                   .deadline = NO_DEADLINE,
                   .in = (const float *[]){noise, noise},
                   .out = (float *[]){played},
                   .midi = &midi};
    for (; block.frame < BLOCKS * PERIOD; block.frame += PERIOD) {
        for (int t = 0; t < PERIOD; t++)
            noise[t] = (float)(0.1 * random_normal(&random));
        assert_true(instance_process(instance, &block));
    }
    instance_destroy(instance);
    settings_free(settings);
    return played[PERIOD - 1] != 0;
}

static void a_trial_learns_at_once_even_if_the_client_starts_idle(void **) {
    const char *idle = "{\"algorithm\": \"mfxlms\", \"step\": 0, \"mute\": true}";
    assert_true(engine_learns(idle, true));
    assert_false(engine_learns(idle, false));
}

TEST_MAIN(TEST(a_trial_learns_at_once_even_if_the_client_starts_idle))
