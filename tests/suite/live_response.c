// A benchmark: the time from sending an OSC message to the first output sample that it changes.
#include "common/dsp/random.h"
#include "common/host/percentiles.h"
#include "common/live/libjack.h"
#include "tests/support/rigs.h"

#include <stdio.h>

constexpr int RATE = 48000;
constexpr int PERIOD = 256;
constexpr int TRIALS = 60;

// The port is silent after `hush`, and sounds after `sound`.
static void response_measure(const char *label, Osc *osc, const char *port, const char *hush,
                             const char *sound) {
    Probe *probe = probe_open("probe", 1, 0);
    server_connect(port, "probe:in_1");
    Random random = {1};
    float times[TRIALS];
    for (int i = 0; i < TRIALS; i++) {
        osc_send(osc, "%s", hush);
        server_wait(0.2);
        probe_record(probe, 0.2);
        clock_sleep(random_uniform(&random) * PERIOD / RATE);
        uint32_t sent = jack_frame_time(server_client());
        osc_send(osc, "%s", sound);
        const Recording *heard = probe_finish(probe);
        int first = 0;
        while (first < heard->audio.frames && heard->audio.samples[first] == 0)
            first++;
        assert_in_range(first, 1, heard->audio.frames - 1);
        times[i] = 1e6F * (float)(int32_t)(heard->start + first - sent) / RATE;
    }
    Percentiles response = percentiles_of(times, TRIALS);
    printf("    %-44s median %.1f ms, longest %.1f ms\n", label, response.p50 / 1e3,
           response.max / 1e3);
    probe_close(probe);
}

static void bank_measure(int count) {
    server_start(RATE, PERIOD);
    const char *preset = test_file(
        "config/tacet/presets/fmgen/bank.json",
        test_format("{\"generators\": [{\"count\": %d, \"frequency\": {\"from\": 100, \"step\": "
                    "%g}, \"amplitude\": %g, \"fm_rate\": 2, \"fm_depth\": 0.3}]}",
                    count, 7900.0 / count, 0.25 / count));
    test_file("config/tacet/presets/fmgen/quiet.json",
              test_format("{\"generators\": [{\"count\": %d, \"amplitude\": 0}]}", count));
    int port = osc_free_port();
    program_await(
        program_start("tacet-fmgen %s --backend %s --osc-port %d", preset, test_backend(), port),
        "is running");
    Osc *osc = osc_open(port);
    response_measure(test_format("%d generators: start", count), osc, "fmgen:out_1", "/fmgen/stop",
                     "/fmgen/start");
    osc_send(osc, "/fmgen/preset/load s quiet");
    response_measure(test_format("%d generators: one amplitude", count), osc, "fmgen:out_1",
                     "/fmgen/generator/1/amplitude f 0", "/fmgen/generator/1/amplitude f 0.1");
    response_measure(test_format("%d generators: a preset that changes all", count), osc,
                     "fmgen:out_1", "/fmgen/preset/load s quiet", "/fmgen/preset/load s bank");
}

static void generators(void **) { bank_measure(1000); }

static void tenfold_generators(void **) { bank_measure(10000); }

static void anc(void **) {
    server_start(RATE, PERIOD);
    Demo demo = demo_start("", "");
    demo_await_working(&demo);
    response_measure("the demo's ANC: unmute", demo.anc, "anc:out_1", "/anc/mute i 1",
                     "/anc/mute i 0");
}

TEST_MAIN(LIVE_TEST(generators), LIVE_TEST(tenfold_generators), LIVE_TEST(anc))
