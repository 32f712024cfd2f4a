// tacet-anc identify and report through a JACK server, with tacet-room for a room.
#include "clients/anc/measure/paths.h"
#include "common/acoustics/acoustics.h"
#include "tests/measure/fixtures.h"
#include "tests/support/jack.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

constexpr int RATE = 48000;
constexpr int PERIOD = 256;

static void room_start(const char *folder) {
    server_start(RATE, PERIOD);
    program_start("tacet-room --backend cpu --osc-port 0 --room %s", folder);
    server_connect("system:capture_1", "room:src_1");
}

static const char *room_make() {
    Responses parts[] = {responses_make(RATE, 1, 3, 960, 2000, 3),
                         responses_make(RATE, 2, 3, 100, 3000, 1),
                         responses_make(RATE, 2, 1, 200, 1000, 2)};
    for (int i = 0; i < COUNT(parts); i++) {
        responses_store(&parts[i], "room", i ? "spk" : "src", i == 2 ? "-ref" : "");
        responses_free(&parts[i]);
    }
    return test_scratch("room");
}

static Program *identify_start(const char *output, const char *options) {
    return program_start("tacet-anc identify --output %s %s", test_scratch(output), options);
}

// JACK2 hangs if it leaves freewheel after a connected client has gone, so this ends the server.
static Outcome freewheel_finish(Program *program) {
    server_freewheel(true);
    Outcome outcome = program_finish(program);
    server_kill();
    return outcome;
}

#define WIRED "--connect-ref room:ref_ --connect-err room:mic_ --connect-out room:spk_ "

static void test_it_measures_the_room_with_its_loop_delay(void **) {
    room_start(room_make());
    Program *identify = identify_start("paths", "--speakers 2 --mics 3 --osc-port 0");
    server_connect("room:ref_1", "anc:ref_1");
    server_connect_all("room:mic_", "anc:err_", 3);
    server_connect_all("anc:out_", "room:spk_", 2);
    Outcome outcome = freewheel_finish(identify);
    assert_int_equal(outcome.status, 0);
    assert_int_equal(number_after(outcome.out, "out_2    err_1"), PERIOD + 103);
    Paths paths;
    Acoustics room;
    assert_ok(acoustics_read(&room, test_scratch("room"), 0, &error));
    assert_ok(paths_load(&paths, test_scratch("paths"), (PathsRequest){}, &error));
    assert_true(paths.period == PERIOD && paths.loop_periods == 1 && paths.control.rate == RATE);
    assert_at_most(responses_error(&paths.control, &room.speakers, PERIOD), -45);
    assert_at_most(responses_error(&paths.feedback, &room.feedback, PERIOD), -45);
    paths_free(&paths);
    acoustics_free(&room);
}

static void test_it_names_faulty_channels_and_saves_nothing(void **) {
    room_start(room_make());
    Program *identify = identify_start("faulty", "--speakers 2 --mics 3 --osc-port 0 "
                                                 "--connect-out room:spk_ "
                                                 "--connect-err room:mic_1,system:capture_2");
    server_await_connection("anc:out_2", "room:spk_2");
    Outcome outcome = freewheel_finish(identify);
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "err_3 is unconnected; err_2 is dead");
    assert_int_not_equal(access(test_scratch("faulty"), F_OK), 0);
}

static void test_every_way_of_stopping_it_saves_nothing(void **) {
    room_start(room_make());
    enum { SIGNAL, PANIC, NEW_PERIOD, DEAD_SERVER };
    for (int way = SIGNAL; way <= DEAD_SERVER; way++) {
        int port = osc_free_port();
        Program *identify = identify_start(
            "stopped", test_format(WIRED "--speakers 2 --mics 3 --repeats 99 --osc-port %d", port));
        server_await_connection("anc:out_2", "room:spk_2");
        server_wait(0.2);
        if (way == SIGNAL)
            program_signal(identify, SIGINT);
        else if (way == PANIC)
            osc_send(osc_open(port), "/anc/panic");
        else if (way == NEW_PERIOD)
            server_set_period(2 * PERIOD);
        else
            server_kill();
        Outcome outcome = program_finish(identify);
        assert_int_equal(outcome.status, way >= NEW_PERIOD);
        assert_contains(outcome.err, way == NEW_PERIOD  ? "period"
                                     : way < NEW_PERIOD ? "stopped"
                                                        : "JACK");
        assert_int_not_equal(access(test_scratch("stopped"), F_OK), 0);
    }
}

// The hiss is 34 dB below the sweeps, which leaves the paths about 40 dB clean.
static void test_measured_paths_cancel_as_well_as_exact_ones(void **) {
    const char *lab = test_data("rooms/lab");
    server_start(RATE, PERIOD);
    program_start("tacet-room --backend cpu --osc-port 0 --room %s --noise -67", lab);
    server_connect("system:capture_1", "room:src_1");
    Program *identify = identify_start("lab", WIRED "--speakers 4 --mics 7 --osc-port 0");
    server_await_connection("anc:out_4", "room:spk_4");
    Outcome outcome = freewheel_finish(identify);
    assert_int_equal(outcome.status, 0);
    assert_at_most(number_after(strstr(outcome.out, "out_1    err_1") + 56, ""), 40);
    server_stop();

    Audio noise = noise_make(RATE, 1, 10, 0.02, 100, 1000);
    const char *command = test_format(
        "tacet-anc simulate --backend cpu --taps 8192 --room %s --source %s --output %s", lab,
        audio_store(&noise, "noise.wav"), test_scratch("heard.wav"));
    double exact = number_after(test_run("%s", command).out, "Attenuation");
    double measured =
        number_after(test_run("%s --paths %s", command, test_scratch("lab")).out, "Attenuation");
    assert_at_least(exact, 13);
    assert_near(measured, exact, 1);
    audio_free(&noise);
}

static void test_report_records_for_itself(void **) {
    room_start(room_make());
    Audio noise = noise_make(RATE, 1, 10, 0.05, 0, 0);
    probe_loop(probe_open("noise", 0, 1), &noise);
    server_connect("noise:out_1", "room:src_1");
    Outcome outcome = program_finish(
        program_start("tacet-anc report --mics 3 --seconds 4 --osc-port 0 --connect-ref room:ref_ "
                      "--connect-err room:mic_"));
    assert_near(number_after(outcome.out, "is early enough: it leads by"), 20, 0.1);
    assert_at_least(number_after(outcome.out, "At best"), 30);
    audio_free(&noise);
}

TEST_MAIN(LIVE_TEST(test_it_measures_the_room_with_its_loop_delay),
          LIVE_TEST(test_it_names_faulty_channels_and_saves_nothing),
          LIVE_TEST(test_every_way_of_stopping_it_saves_nothing),
          LIVE_TEST(test_measured_paths_cancel_as_well_as_exact_ones),
          LIVE_TEST(test_report_records_for_itself))
