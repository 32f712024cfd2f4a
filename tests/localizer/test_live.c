// Through a real JACK server to OSC listeners, in every dialect.
#include "tests/localizer/scene.h"
#include "tests/support/jack.h"

#include <string.h>

static void plane_wave_loop(Probe *probe, Point direction) {
    Random random = {1};
    Audio signal = signal_noise(RATE, 0, 1, &random), scene = audio_silence(RATE, 4, 1);
    scene_add_xyzo(&scene, &signal, direction);
    probe_loop(probe, &scene);
    audio_free(&signal), audio_free(&scene);
}

static double doa_error(Osc *listener, Point truth) {
    const OscMessage *doa = osc_expect(listener, "/localizer/doa");
    assert_string_equal(doa->types, "ifff");
    return direction_distance(direction_from_angles(doa->numbers[1], doa->numbers[2]), truth);
}

static Probe *localizer_start(const char *options, Program **program) {
    server_start(RATE, 256);
    *program = program_start("tacet-localizer --backend %s %s", test_backend(), options);
    Probe *probe = probe_open("probe", 0, 4);
    server_connect_all("probe:out_", "localizer:in_", 4);
    return probe;
}

static void test_plane_waves_arrive_within_a_degree(void **) {
    static const double angles[][2] = {{0, 90}, {-135.4, 20.3}, {0, -90}};
    int port = osc_free_port();
    Osc *osc = osc_open(port);
    Program *program;
    Probe *probe = localizer_start(
        test_format("--osc-port %d --osc-send 127.0.0.1:%d", port, osc_port(osc)), &program);
    await_true(osc_number(osc, "/localizer/frame") == FRAME);
    for (int i = 0; i < 2 * COUNT(angles); i++) {
        if (i == COUNT(angles))
            osc_send(osc, "/localizer/method s mvdr");
        Point truth = direction_from_angles(angles[i % 3][0], angles[i % 3][1]);
        plane_wave_loop(probe, truth);
        await_true(doa_error(osc, truth) < 1);
    }
    const OscMessage *doa = osc_expect(osc, "/localizer/doa");
    const OscMessage *elevation = osc_expect(osc, "/localizer/elevation");
    assert_int_equal(doa->packet, elevation->packet);
    assert_near(doa->time, osc_now(), 30);
    const OscMessage *map = osc_expect(osc, "/localizer/map");
    assert_int_equal(map->count, 2 + MAP_CELLS);
    assert_int_equal(program_stop(program).status, 0);
}

static void test_dialects_have_their_own_axes(void **) {
    Osc *adm = osc_open(0), *iem = osc_open(0), *spat = osc_open(0);
    Program *program;
    Probe *probe =
        localizer_start(test_format("--osc-port 0 --osc-send 127.0.0.1:%d/adm --osc-send "
                                    "127.0.0.1:%d/iem --osc-send 127.0.0.1:%d/spat",
                                    osc_port(adm), osc_port(iem), osc_port(spat)),
                        &program);
    plane_wave_loop(probe, direction_from_angles(50, 20));
    const OscMessage *message = osc_expect(adm, nullptr);
    assert_string_equal(message->address, "/adm/obj/1/aed");
    assert_string_equal(message->types, "fff");
    assert_near(message->numbers[0], 50, 1);
    assert_near(message->numbers[1], 20, 1);
    assert_near(message->numbers[2], 1, 0);
    assert_near(osc_expect(iem, "/MultiEncoder/azimuth0")->numbers[0], 50, 1);
    assert_near(osc_expect(iem, "/MultiEncoder/elevation0")->numbers[0], 20, 1);
    assert_near(osc_expect(iem, "/MultiEncoder/mute0")->numbers[0], 0, 0);
    assert_near(osc_expect(spat, "/source/1/aed")->numbers[0], -50, 1);

    plane_wave_loop(probe, direction_from_angles(-100, 0)); // the first track ends
    await_true(osc_expect(adm, "/adm/obj/1/mute")->numbers[0] == 1);
    await_true(osc_expect(iem, "/MultiEncoder/mute0")->numbers[0] == 1);
    await_true(osc_expect(spat, "/source/1/mute")->numbers[0] == 1);
    assert_near(osc_expect(spat, "/source/2/aed")->numbers[0], 100, 1);
    assert_int_equal(program_stop(program).status, 0);
}

TEST_MAIN(LIVE_TEST(test_plane_waves_arrive_within_a_degree),
          LIVE_TEST(test_dialects_have_their_own_axes))
