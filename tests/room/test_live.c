// tacet-room under a JACK server, moved over OSC.
#include "tests/support/jack.h"

#include <math.h>

// The azimuth of the sound intensity at the array.
static double azimuth_of(const Audio *heard) {
    double x = 0, y = 0;
    for (int t = 0; t < heard->frames; t++) {
        x += audio_channel(heard, 0)[t] * audio_channel(heard, 3)[t];
        y += audio_channel(heard, 1)[t] * audio_channel(heard, 3)[t];
    }
    return atan2(y, x) * 180 / M_PI;
}

static double azimuth_awaited(Probe *probe, double wanted) {
    double azimuth = NAN;
    for (int tries = 0; tries < 200 && !(fabs(azimuth - wanted) < 0.01); tries++) {
        probe_record(probe, 0.1);
        azimuth = azimuth_of(&probe_finish(probe)->audio);
    }
    return azimuth;
}

static void osc_moves_the_source(void **) {
    server_start(48000, 256);
    int port = osc_free_port();
    Program *room =
        program_start("tacet-room --rt60 0 --backend %s --osc-port %d", test_backend(), port);
    Probe *probe = probe_open("probe", 4, 1);
    server_connect("probe:out_1", "room:src_1");
    server_connect_all("room:array_", "probe:in_", 4);
    float tone[48];
    for (int t = 0; t < COUNT(tone); t++)
        tone[t] = 0.1F * sinf(2 * (float)M_PI * (float)t / 48);
    probe_loop(probe, &(Audio){48000, 1, COUNT(tone), tone});
    assert_near(azimuth_awaited(probe, 30), 30, 0.01);

    Osc *osc = osc_open(port);
    osc_send(osc, "/room/source/1/distance f 20");
    assert_contains(osc_expect(osc, "/room/error")->text, "outside the room");
    for (int azimuth = 30; azimuth >= -120; azimuth -= 3)
        osc_send(osc, "/room/source/1/azimuth f %d", azimuth);
    assert_near(azimuth_awaited(probe, -120), -120, 0.01);
    server_set_period(100);
    server_wait(0.2);
    assert_near(azimuth_awaited(probe, -120), -120, 0.01);
    assert_int_equal(program_stop(room).status, 0);
}

TEST_MAIN(LIVE_TEST(osc_moves_the_source))
