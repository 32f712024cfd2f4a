// tacet-localizer measure and check through a JACK server, with tacet-room's array.
#include "common/acoustics/shoebox.h"
#include "tests/measure/fixtures.h"
#include "tests/support/jack.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int RATE = 16000;

// The array's X and Y arrive swapped.
#define CROSSED "--osc-port 0 --connect-in room:array_2,room:array_1,room:array_3,room:array_4"

static Osc *room_start() {
    int port = osc_free_port();
    server_start(RATE, 256);
    program_start("tacet-room --backend cpu --rt60 0 --noise -90 --osc-port %d", port);
    server_connect("system:capture_1", "room:src_1");
    return osc_open(port);
}

static void source_move(Osc *room, int azimuth, int elevation) {
    osc_bundle(room, 0, "/room/source/1/azimuth i %d; /room/source/1/elevation i %d", azimuth,
               elevation);
    await_true(fabs(osc_number(room, "/room/source/1/elevation") - elevation) < 0.01);
    server_wait(0.5);
}

static void test_a_measured_calibration_locates_a_sound(void **) {
    Osc *room = room_start();
    const char *typed = test_scratch("typed"), *output = test_scratch("array.json");
    assert_int_equal(mkfifo(typed, 0600), 0);
    int keyboard = open(typed, O_RDWR | O_CLOEXEC);
    const char *command = test_format(
        "tacet-localizer measure --output %s " CROSSED " --connect-out room:src_1", output);
    Program *measure = program_start("%s < %s", command, typed);
    server_await_connection("localizer:out_1", "room:src_1");
    server_freewheel(true);
    static const int directions[][2] = {{0, 0},   {90, 0},    {180, 0},   {-90, 0},
                                        {45, 45}, {135, -45}, {-135, 45}, {-45, -45},
                                        {10, 85}, {10, -85},  {120, 30},  {-120, -30}};
    for (int i = 0; i < COUNT(directions); i++) {
        source_move(room, directions[i][0], directions[i][1]);
        dprintf(keyboard, "%d %d\n", directions[i][0], directions[i][1]);
        program_await(measure, test_format("azimuth %d, elevation %d: measured", directions[i][0],
                                           directions[i][1]));
    }
    close(keyboard);
    assert_int_equal(program_finish(measure).status, 0);
    server_kill(); // JACK2 hangs if it leaves freewheel after a connected client has gone
    assert_contains(test_run("%s", command).err, "--resume");

    Point at = point_towards((Point){}, 70, -20, 1);
    const double gains[] = {at.y, at.x, at.z, 1};
    Audio sound = noise_make(RATE, 1, 1, 0.1, 0, 0), heard = noise_make(RATE, 4, 1, 1e-3, 0, 0);
    for (int c = 0; c < 4; c++)
        for (int t = 0; t < RATE; t++)
            audio_channel(&heard, c)[t] += (float)gains[c] * sound.samples[t];
    Outcome outcome =
        test_run("tacet-localizer analyze %s --calibration %s | tail -n 1 | tr , ' ' | "
                 "{ read -r _ _ a e _; echo azimuth $a elevation $e; }",
                 audio_store(&heard, "heard.wav"), output);
    assert_near(number_after(outcome.out, "azimuth"), 70, 1);
    assert_near(number_after(outcome.out, "elevation"), -20, 1);
    audio_free(&sound);
    audio_free(&heard);
}

static void test_a_list_can_be_resumed(void **) {
    room_start();
    const char *command = test_format(
        "tacet-localizer measure --output %s --directions %s " CROSSED " --connect-out room:src_1",
        test_scratch("listed.json"), test_file("list.csv", "azimuth,elevation\n30,10\n60,0\n"));
    Outcome outcome = test_run("echo | %s", command);
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "go on with --resume");
    outcome = test_run("%s --resume 1 < /dev/null", command);
    assert_true(strstr(outcome.err, "2 of 2") && !strstr(outcome.err, "1 of 2"));
    assert_string_equal(test_read(test_scratch("listed.json-responses/directions.csv")),
                        "file,azimuth,elevation\naz+030.00_el+10.00.wav,30,10\n");
    assert_contains(test_run("%s --level -3", command).err, "above the limit");
}

static void test_check_listens_for_itself(void **) {
    source_move(room_start(), 35, 15);
    Audio noise = noise_make(RATE, 1, 2, 0.05, 0, 0);
    probe_loop(probe_open("noise", 0, 1), &noise);
    server_connect("noise:out_1", "room:src_1");
    assert_string_equal(test_run("tacet-localizer check --seconds 1 " CROSSED).out,
                        "in_1 and in_2 are swapped\n");
    audio_free(&noise);
}

TEST_MAIN(LIVE_TEST(test_a_measured_calibration_locates_a_sound),
          LIVE_TEST(test_a_list_can_be_resumed), LIVE_TEST(test_check_listens_for_itself))
