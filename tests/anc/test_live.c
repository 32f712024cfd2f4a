// The client through a real JACK server, with tacet-room playing the measured room.
#include "tests/anc/rooms.h"
#include "tests/measure/fixtures.h"
#include "tests/support/jack.h"

#include <stdlib.h>
#include <string.h>

constexpr int RATE = 48000;
constexpr int PERIOD = 256;
constexpr int SPEAKERS = 4;
constexpr int MICS = 7;
constexpr int STEPS_PER_SECOND = 20;

constexpr int HISS = -65; // dBFS: 40 dB below the noise at the microphones

typedef struct {
    Program *program;
    Osc *anc, *room;
    Probe *probe;
} Lab;

static const char *room_store(const Acoustics *room, const char *name) {
    const char *folder = test_format("%s/tacet/rooms/%s", getenv("XDG_DATA_HOME"), name);
    assert_ok(acoustics_write(room, folder, &error));
    return folder;
}

// The room's own folder serves as the paths, with the period added as their loop delay.
static Lab lab_start(const char *folder, double hiss, const char *options) {
    int port = osc_free_port(), room_port = osc_free_port();
    server_start(RATE, PERIOD);
    program_start("tacet-room --room %s --backend cpu --noise %g --fade 0 --osc-port %d", folder,
                  hiss, room_port);
    Lab lab = {program_start("tacet-anc --paths %s --path-delay %d --taps 8192 --backend %s "
                             "--osc-port %d %s",
                             folder, PERIOD, test_backend(), port, options),
               osc_open(port), osc_open(room_port), probe_open("probe", MICS, 1)};
    // The probe's loop closes before the loudspeakers', and so takes a delay of its own.
    server_connect("probe:out_1", "room:src_1");
    server_connect("room:ref_1", "anc:ref_1");
    server_connect_all("room:mic_", "anc:err_", MICS);
    server_connect_all("room:mic_", "probe:in_", MICS);
    for (int j = 1; server_has_port(test_format("anc:out_%d", j)); j++)
        server_connect(test_format("anc:out_%d", j), test_format("room:spk_%d", j));
    return lab;
}

static void lab_stop(const Lab *lab) {
    server_freewheel(false);
    assert_int_equal(program_stop(lab->program).status, 0);
}

static void lab_set(const Lab *lab, const char *message) {
    osc_send(lab->anc, "%s", message);
    osc_query(lab->anc, "/anc/step");
}

// The level in dB against the same sound without control, over the 0.25 s that end at a step.
static double level_at(const Recording *with, const Recording *without, int step) {
    double end = (double)step / STEPS_PER_SECOND, start = MAX(end - 0.25, 0);
    return recording_level(with, start, end) - recording_level(without, start, end);
}

// The seconds between two times for which the level was above `level`.
static double seconds_above(const Recording *with, const Recording *without, double level,
                            double from, double to) {
    int steps = 0;
    for (int step = from * STEPS_PER_SECOND + 1; step <= to * STEPS_PER_SECOND; step++)
        steps += level_at(with, without, step) > level;
    return (double)steps / STEPS_PER_SECOND;
}

static Audio band_noise(double rms) { return noise_make(RATE, 1, 10, rms, 100, 1000); }

// In freewheel, plays a sound of 10 s without control, lets the client forget it, and starts it
// again with control. Frees the sound.
static const Recording *lab_play_twice(const Lab *lab, Audio sound) {
    server_freewheel(true);
    const Recording *without = probe_run(lab->probe, &sound, 13);
    lab_set(lab, "/anc/mute i 0");
    probe_start(lab->probe, &sound, 10);
    audio_free(&sound);
    return without;
}

// In real time, as a user would run it.
static void assert_step_over_osc(const char *options) {
    Lab lab = lab_start(test_data("rooms/lab"), HISS, test_format("--step 0 %s", options));
    Audio noise = band_noise(0.01);
    probe_loop(lab.probe, &noise);
    audio_free(&noise);
    server_wait(0.5);
    probe_record(lab.probe, 2);
    const Recording *before = probe_finish(lab.probe);
    assert_near(recording_level(before, 1, 2) - recording_level(before, 0, 1), 0, 1);
    assert_near(osc_number(lab.anc, "/anc/attenuation"), 0, 0.1);
    lab_set(&lab, "/anc/step f 0.5");
    probe_record(lab.probe, 10);
    const Recording *after = probe_finish(lab.probe);
    assert_at_least(recording_level(before, 0, 2) - recording_level(after, 8, 10), 13);
    assert_at_least(osc_number(lab.anc, "/anc/attenuation"), 12);
    assert_int_equal(program_stop(lab.program).status, 0);
}

static void a_step_over_osc_starts_the_solver(void **) { assert_step_over_osc(""); }

static void a_step_over_osc_starts_mfxlms(void **) { assert_step_over_osc("--algorithm mfxlms"); }

static double final_level(const Recording *with, const Recording *without) {
    return recording_level(with, 8, 10) - recording_level(without, 8, 10);
}

static void assert_converges(const char *folder, double level) {
    Lab lab = lab_start(folder, HISS + level, "--mute 1");
    const Recording *without = lab_play_twice(&lab, band_noise(0.01 * pow(10, level / 20)));
    const Recording *with = probe_finish(lab.probe);
    assert_at_most(seconds_above(with, without, -10, 0, 10), 0.75);
    assert_at_most(seconds_above(with, without, -15, 0, 10), 1.2);
    assert_at_most(final_level(with, without), -16);
    lab_stop(&lab);
}

static void converges_on_a_quiet_source(void **) { assert_converges(test_data("rooms/lab"), -40); }

static void converges_through_feedback(void **) {
    assert_converges(room_store(room_with_feedback(room_lab("lab"), 1.5), "feedback"), 0);
}

static void assert_cancels(Audio sound, double hiss, double level) {
    Lab lab = lab_start(test_data("rooms/lab"), hiss, "--mute 1");
    const Recording *without = lab_play_twice(&lab, sound), *with = probe_finish(lab.probe);
    assert_at_most(final_level(with, without), level);
    lab_stop(&lab);
}

static void cancels_a_helicopter(void **) {
    Audio sound = sound_helicopter(RATE);
    sound.frames = 10 * RATE;
    for (int t = 0; t < sound.frames; t++)
        sound.samples[t] *= 0.01f;
    assert_cancels(sound, HISS, -18);
}

// The recording holds the hiss, so that has to lie below the level that is looked for.
static void cancels_six_harmonics(void **) {
    Audio sound = band_noise(0);
    for (int t = 0; t < sound.frames; t++)
        sound.samples[t] = 0.01 * sound_harmonics((double)t / RATE);
    assert_cancels(sound, HISS - 20, -43);
}

static void is_never_loud_on_wrong_paths(void **) {
    const char *wrong = room_store(room_shoebox(RATE, 1, SPEAKERS, MICS, 0.3, 4096, 1), "wrong");
    Lab lab = lab_start(test_data("rooms/lab"), HISS, test_format("--mute 1 --paths %s", wrong));
    const Recording *without = lab_play_twice(&lab, band_noise(0.01));
    const Recording *with = probe_finish(lab.probe);
    for (int second = 0; second < 10; second++)
        assert_at_most(seconds_above(with, without, 3, second, second + 1), 0.25);
    lab_stop(&lab);
}

// The room is swapped for one in which every loudspeaker is later, or the first is reversed.
static void assert_mends(int slip, const char *state) {
    const Acoustics *faulty = room_lab("lab");
    Responses *speakers = (Responses *)&faulty->speakers;
    assert_ok(responses_reframe(speakers, slip, speakers->length, &error));
    for (int t = 0; !slip && t < MICS * speakers->length; t++)
        speakers->taps[t] *= -1;
    room_store(faulty, "faulty");
    Lab lab = lab_start(test_data("rooms/lab"), HISS, "--mute 1");
    const Recording *without = lab_play_twice(&lab, band_noise(0.01));
    osc_send(lab.anc, "/anc/subscribe");
    await_true(probe_position(lab.probe) > 3 * RATE);
    osc_send(lab.room, "/room/room s faulty");
    await_true(strstr(osc_expect(lab.anc, "/anc/state")->text, state));
    const Recording *with = probe_finish(lab.probe);
    assert_near(seconds_above(with, without, -10, 2, 10), 0.525, 0.475);
    assert_at_most(seconds_above(with, without, 3, 0, 10), 0.25);
    lab_stop(&lab);
}

static void mends_a_slip_of_half_a_millisecond(void **) { assert_mends(24, "slipped by +2"); }

static void mends_a_slip_of_a_period(void **) { assert_mends(PERIOD, "slipped by +25"); }

static void mends_a_reversed_loudspeaker(void **) { assert_mends(0, "loudspeaker 1 is"); }

// The worst 0.25 s from `from` on, against the last second before the fault at 4 s.
static double cost_after(const Recording *with, const Recording *without, double from) {
    double worst = -INFINITY;
    for (int step = from * STEPS_PER_SECOND; step <= 10 * STEPS_PER_SECOND; step++)
        worst = fmax(worst, level_at(with, without, step));
    return worst - (recording_level(with, 3, 4) - recording_level(without, 3, 4));
}

static void holds_still_in_a_pause(void **) {
    Lab lab = lab_start(test_data("rooms/lab"), HISS, "--mute 1");
    Audio sound = band_noise(0.01);
    memset(sound.samples + 4 * RATE, 0, 3 * RATE * sizeof(float));
    const Recording *without = lab_play_twice(&lab, sound), *with = probe_finish(lab.probe);
    assert_at_most(cost_after(with, without, 7.3), 2);
    lab_stop(&lab);
}

// JACK adds the burst, 10 dB above the noise, to what the err ports get from the room.
static void rides_out_a_burst(void **) {
    Lab lab = lab_start(test_data("rooms/lab"), HISS, "--mute 1");
    Probe *intruder = probe_open("intruder", 0, MICS);
    server_connect_all("intruder:out_", "anc:err_", MICS);
    Audio burst = noise_make(RATE, MICS, 2, pow(10, (HISS + 50) / 20.0), 100, 1000);
    const Recording *without = lab_play_twice(&lab, band_noise(0.01));
    await_true(probe_position(lab.probe) > 4 * RATE);
    probe_start(intruder, &burst, 0.01);
    audio_free(&burst);
    assert_at_most(cost_after(probe_finish(lab.probe), without, 4), 2);
    lab_stop(&lab);
}

static void is_never_loud_without_a_microphone(void **) {
    Lab lab = lab_start(test_data("rooms/lab"), HISS, "--mute 1");
    const Recording *without = lab_play_twice(&lab, band_noise(0.01));
    await_true(probe_position(lab.probe) > 4 * RATE);
    server_disconnect("room:mic_3", "anc:err_3");
    const Recording *with = probe_finish(lab.probe);
    assert_at_most(seconds_above(with, without, 3, 0, 10), 0.25);
    assert_at_most(final_level(with, without), -10);
    lab_stop(&lab);
}

// The level of the next `seconds`, without disturbing what plays.
static double level_next(const Lab *lab, double seconds) {
    probe_record(lab->probe, seconds);
    return recording_level(probe_finish(lab->probe), 0, seconds);
}

static double level_without_control(const Lab *lab) {
    lab_set(lab, "/anc/mute i 1");
    server_wait(0.5);
    return level_next(lab, 10);
}

static void holds_in_a_changed_room(void **) {
    room_store(room_lab("lab-changed"), "changed");
    Lab lab = lab_start(test_data("rooms/lab"), HISS, "");
    Audio noise = band_noise(0.01);
    server_freewheel(true);
    probe_loop(lab.probe, &noise);
    audio_free(&noise);
    server_wait(4);
    osc_send(lab.room, "/room/room s changed");
    osc_query(lab.room, "/room/room");
    server_wait(2);
    double worst = -INFINITY;
    for (int i = 0; i < 24; i++)
        worst = fmax(worst, level_next(&lab, 5));
    assert_at_most(worst - level_without_control(&lab), -12);
    lab_stop(&lab);
}

static void two_sources_come_near_the_optimum(void **) {
    const Acoustics *room = room_with_second_source(room_lab("lab"), 1024);
    Lab lab = lab_start(room_store(room, "two"), HISS, "--refs 2");
    Probe *second = probe_open("second", 0, 1);
    server_connect("second:out_1", "room:src_2");
    server_connect("room:ref_2", "anc:ref_2");
    Audio noise = noise_make(RATE, 2, 20, 0.01, 100, 1000);
    server_freewheel(true);
    probe_loop(lab.probe, &(Audio){RATE, 1, noise.frames, audio_channel(&noise, 0)});
    probe_loop(second, &(Audio){RATE, 1, noise.frames, audio_channel(&noise, 1)});
    audio_free(&noise);
    server_wait(8);
    double with = level_next(&lab, 2);
    assert_at_most(with - level_without_control(&lab) - room_optimum(room, PERIOD, 8192), 3);
    lab_stop(&lab);
}

static void recovers_from_unplugging_a_stall_and_a_period_change(void **) {
    Lab lab = lab_start(test_data("rooms/lab"), HISS, "--band-high 1500");
    Audio noise = band_noise(0.01);
    probe_loop(lab.probe, &noise);
    audio_free(&noise);
    for (int fault = 0; fault < 4; fault++) {
        for (int port = 1; fault == 1 && port <= SPEAKERS; port++)
            server_disconnect(test_format("anc:out_%d", port), test_format("room:spk_%d", port));
        if (fault == 1) {
            await_true(strstr(osc_query(lab.anc, "/anc/state")->text, "no output is connected"));
            server_connect_all("anc:out_", "room:spk_", SPEAKERS);
        }
        if (fault == 2)
            server_stall(0.1);
        if (fault == 3)
            server_set_period(128);
        server_wait(1);
        await_true(osc_number(lab.anc, "/anc/attenuation") > 14);
    }
    assert_int_equal(program_stop(lab.program).status, 0);
}

TEST_MAIN(LIVE_TEST(a_step_over_osc_starts_the_solver), LIVE_TEST(a_step_over_osc_starts_mfxlms),
          LIVE_TEST(converges_on_a_quiet_source), LIVE_TEST(converges_through_feedback),
          LIVE_TEST(cancels_a_helicopter), LIVE_TEST(cancels_six_harmonics),
          LIVE_TEST(is_never_loud_on_wrong_paths), LIVE_TEST(mends_a_slip_of_half_a_millisecond),
          LIVE_TEST(mends_a_slip_of_a_period), LIVE_TEST(mends_a_reversed_loudspeaker),
          LIVE_TEST(holds_still_in_a_pause), LIVE_TEST(rides_out_a_burst),
          LIVE_TEST(is_never_loud_without_a_microphone), LIVE_TEST(holds_in_a_changed_room),
          LIVE_TEST(two_sources_come_near_the_optimum),
          LIVE_TEST(recovers_from_unplugging_a_stall_and_a_period_change))
