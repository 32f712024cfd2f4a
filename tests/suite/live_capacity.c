// A benchmark: large rigs live on the GPU through jackd, for TACET_LIVE_SECONDS each.
#include "common/acoustics/responses.h"
#include "common/dsp/random.h"
#include "common/io/path.h"
#include "tests/support/rigs.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int RATE = 48000;
constexpr int PERIOD = 256;
constexpr int TAPS = 4096;
constexpr int LEAD = 1024;

static double live_seconds() {
    const char *asked = getenv("TACET_LIVE_SECONDS");
    return asked ? strtod(asked, nullptr) : 60;
}

// Random decaying paths of unit energy. The noise sounds like all the loudspeakers at once, but
// later, so that it can be cancelled.
static const char *room_write(int size) {
    const char *folder = test_scratch(test_format("room%d", size));
    Responses speakers = {RATE, size, size, TAPS - PERIOD};
    Responses source = {RATE, 1, size, TAPS};
    assert_ok(responses_allocate(&speakers, &error) && responses_allocate(&source, &error));
    float envelope[TAPS];
    for (int n = 0; n < TAPS; n++)
        envelope[n] = expf((float)-n / 600) * sqrtf(3.0f / 300);
    Random random = {1};
    for (int path = 0; path < size * size; path++) {
        float *taps = responses_at(&speakers, path / size, path % size);
        float *noise = responses_at(&source, 0, path % size) + LEAD;
        for (int n = 0; n < speakers.length; n++)
            taps[n] = envelope[n] * (float)(2 * random_uniform(&random) - 1);
        for (int n = 0; n < TAPS - LEAD; n++)
            noise[n] += taps[n] / sqrtf((float)size);
    }
    assert_ok(folder_create(folder, &error) &&
              responses_write(&speakers, folder, "spk", "", &error) &&
              responses_write(&source, folder, "src", "", &error));
    responses_free(&speakers);
    responses_free(&source);
    return folder;
}

// Runs 1:size:size through the room beside `others`, and returns the ANC callback's p99.
static double rig_measure(int size, const char *algorithm, const char *others, const char *wires) {
    server_start_large(RATE, PERIOD, 4 * size + 64);
    const char *folder = room_write(size);
    int port = osc_free_port(), room_port = osc_free_port();
    const char *rig = rig_file(test_format(
        "{'clients': [{'type': 'fmgen', 'name': 'noise', 'set': {'osc_port': 0, 'backend': 'cpu', "
        "'generators': [{'waveform': 'white', 'band_low': 100, 'band_high': 1000}]}}, "
        "{'type': 'room', 'set': {'osc_port': %d, 'backend': 'cuda', 'room': '%s'}}, "
        "{'type': 'anc', 'set': {'osc_port': %d, 'backend': 'cuda', 'paths': '%s', 'mute': true, "
        "'path_delay': %d, 'taps': %d, 'algorithm': '%s'}}%s], "
        "'connections': [['noise:out_1', 'room:src_1'], ['noise:out_1', 'anc:ref_1'], "
        "['room:mic_', 'anc:err_'], ['anc:out_', 'room:spk_']%s]}",
        room_port, folder, port, folder, PERIOD, TAPS, algorithm, others, wires));
    int64_t launch = clock_now();
    Program *program = rig_start(rig);
    printf("    1:%d:%d %s started in %.1f s\n", size, size, algorithm,
           (double)(clock_now() - launch) * 1e-9);
    Osc *anc = osc_open(port), *room = osc_open(room_port);
    Probe *microphone = microphone_open();
    server_wait(0.2);
    double loud = microphone_level(microphone);
    osc_bundle(anc, 0, "/anc/mute i 0; /anc/timing/reset");
    int64_t start = clock_now();
    server_wait(live_seconds());
    double wall = (double)(clock_now() - start) * 1e-9;

    const double *times = osc_query(anc, "/anc/timing")->numbers;
    printf("    callback p50 %.0f, p99 %.0f, p99.9 %.0f, max %.0f us; %.2f s of audio in %.2f s\n",
           times[0], times[1], times[2], times[3], live_seconds(), wall);
    printf("    %.1f dB on its meter, %s\n", osc_number(anc, "/anc/attenuation"),
           osc_query(anc, "/anc/state")->text);
    if (strcmp(algorithm, "solver") == 0)
        assert_at_most(osc_number(anc, "/anc/solver_load"), 1);
    assert_at_least(loud - microphone_level(microphone), 3);
    assert_at_most(osc_number(anc, "/anc/late"), 0);
    assert_at_most(osc_number(room, "/room/late"), 0);
    int64_t stop = clock_now();
    program_signal(program, SIGTERM);
    assert_int_equal(program_finish(program).status, 0);
    printf("    stopped in %.1f s\n", (double)(clock_now() - stop) * 1e-9);
    return times[1];
}

static void mfxlms_with_65536_channels(void **) { rig_measure(256, "mfxlms", "", ""); }

static void solver_with_4096_channels(void **) { rig_measure(64, "solver", "", ""); }

static void solver_with_16384_channels(void **) { rig_measure(128, "solver", "", ""); }

static void neighbours_on_the_same_gpu(void **) {
    double alone = rig_measure(4, "mfxlms", "", "");
    double beside = rig_measure(
        4, "mfxlms",
        ", {'type': 'localizer', 'set': {'osc_port': 0, 'backend': 'cuda', 'method': 'mvdr'}}, "
        "{'type': 'fmgen', 'name': 'bank', 'set': {'osc_port': 0, 'backend': 'cuda', 'generators': "
        "[{'count': 100000, 'frequency': {'from': 100, 'step': 0.079}, 'amplitude': 5e-6, "
        "'fm_rate': {'from': 0.5, 'step': 0.000195}, 'fm_depth': 0.3}]}}",
        ", ['room:mic_', 'localizer:in_']");
    assert_at_most(beside - alone, 100);
}

TEST_MAIN(LIVE_TEST(mfxlms_with_65536_channels), LIVE_TEST(solver_with_4096_channels),
          LIVE_TEST(solver_with_16384_channels), LIVE_TEST(neighbours_on_the_same_gpu))
