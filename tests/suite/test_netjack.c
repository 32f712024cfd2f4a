// The recipe of docs/netjack.md, with both machines on a private loopback network.
#include "common/acoustics/responses.h"
#include "tests/support/rigs.h"

#include <math.h>
#include <signal.h>

constexpr int PERIOD = 256;
constexpr int NETWORK_PERIODS = 2;
#define ON_THE_BOX                                                                                 \
    "--server box --osc-port 0 --connect-ref system:capture_1 --connect-err system:capture_2 "     \
    "--connect-out system:playback_"

// The noise takes 1500 samples to the microphone, and the loudspeaker none.
static void room_write() {
    Audio far = {48000, 1, 1501, (float[1501]){[1500] = 1}}, near = {48000, 1, 1, (float[]){1}};
    test_file("room/.made", "");
    assert_ok(audio_write(&far, test_scratch("room/src1.wav"), &error));
    assert_ok(audio_write(&near, test_scratch("room/spk1.wav"), &error));
}

static int measured_delay(const char *folder) {
    Responses paths;
    assert_ok(responses_read(&paths, folder, "spk", "", &error));
    int peak = 0;
    for (int i = 0; i < paths.length; i++)
        if (fabsf(paths.taps[i]) > fabsf(paths.taps[peak]))
            peak = i;
    responses_free(&paths);
    return peak;
}

static void test_a_remote_box_measures_and_cancels(void **) {
    if (!server_is_isolated())
        skip(); // NetJACK2 listens on every interface
    server_start(48000, PERIOD);
    room_write();
    assert_int_equal(test_run("jack_load netmanager -i '-a 127.0.0.1'").status, 0);
    Program *box = program_start("jackd -n box -r -S -d net -a 127.0.0.1 -n gpu -C 2 -P 1 -l %d",
                                 NETWORK_PERIODS);
    server_await_port("gpu:from_slave_1");
    await_true(test_run("jack_lsp --server box | grep playback_1").status == 0);
    program_start("tacet-room --room %s", test_scratch("room"));
    server_connect("room:mic_1", "gpu:to_slave_2");
    server_connect("gpu:from_slave_1", "room:spk_1");

    const char *paths = test_scratch("paths");
    Outcome measured = program_finish(
        program_start("tacet-anc identify --speakers 1 --mics 1 --output %s " ON_THE_BOX, paths));
    assert_int_equal(measured.status, 0);
    assert_int_equal(measured_delay(paths), (1 + NETWORK_PERIODS) * PERIOD);

    program_start("tacet-fmgen --generators '[{\"waveform\": \"white\", \"band_low\": 100, "
                  "\"band_high\": 1000}]'");
    server_connect("fmgen:out_1", "room:src_1");
    server_connect("fmgen:out_1", "gpu:to_slave_1");
    Probe *microphone = microphone_open();
    server_wait(0.2);
    double loud = microphone_level(microphone);
    Program *anc = program_start("tacet-anc --paths %s --taps 2048 " ON_THE_BOX, paths);
    await_true(loud - microphone_level(microphone) > 15);
    assert_int_equal(program_stop(anc).status, 0);
    program_signal(box, SIGKILL); // each side would wait many seconds for the other
    server_kill();
}

TEST_MAIN(LIVE_TEST(test_a_remote_box_measures_and_cancels))
