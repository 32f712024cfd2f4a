// `tacet run` on a live server. It also runs under PipeWire.
#include "tests/support/rigs.h"

#include <jack/jack.h>
#include <jack/metadata.h>
#include <math.h>
#include <string.h>

#define TONE(name)                                                                                 \
    "{'type': 'fmgen', 'name': '" name "', 'set': {'osc_port': 0, 'outputs': 2, 'generators': "    \
    "[{'count': 2, 'frequency': 100, 'amplitude': 0.5, 'output': {'from': 1, 'step': 1}}]}}"

static double largest_step(const Recording *heard, int channel) {
    const float *samples = audio_channel(&heard->audio, channel);
    double largest = 0;
    for (int64_t i = 1; i < heard->audio.frames; i++)
        largest = fmax(largest, fabsf(samples[i] - samples[i - 1]));
    return largest;
}

static int64_t last_sound(const Recording *heard, int channel) {
    int64_t frame = heard->audio.frames - 1;
    while (frame > 0 && audio_channel(&heard->audio, channel)[frame] == 0)
        frame--;
    return frame;
}

static void test_the_demo_rig_cancels_and_locates(void **) {
    server_start(48000, 256);
    Demo rig = demo_start("", "--set anc/step=0");
    Probe *microphone = microphone_open();
    server_freewheel(true);
    server_wait(1);
    double loud = microphone_level(microphone);
    assert_at_least(loud, -50);
    osc_send(rig.anc, "/anc/step f 0.5");
    assert_near(osc_number(rig.anc, "/anc/step"), 0.5, 0);
    await_true(loud - microphone_level(microphone) > 15);
    assert_near(osc_number(rig.localizer, "/localizer/azimuth"),
                osc_number(rig.room, "/room/source/1/azimuth"), 15);
    server_freewheel(false);
    assert_int_equal(program_stop(rig.program).status, 0);
    await_true(!server_has_port("anc:out_1"));
}

static void test_all_clients_fade_in_and_out_together(void **) {
    if (server_is_pipewire())
        skip(); // it drops blocks on a busy machine, which look like clicks
    server_start(48000, 256);
    Probe *probe = probe_open("probe", 2, 0);
    probe_record(probe, 120);
    Program *program = rig_start(rig_file("{'clients': [" TONE("a") ", " TONE(
        "b") "], "
             "'connections': [['a:out_1', 'probe:in_1'], ['b:out_1', 'probe:in_2']]}"));
    server_wait(0.3);
    assert_int_equal(program_stop(program).status, 0);
    server_wait(0.05);
    const Recording *heard = probe_cut(probe);
    // A 100 Hz tone of 0.5 moves by up to 0.0065 a sample.
    assert_near(largest_step(heard, 0), 0.0065, 0.001);
    assert_near(largest_step(heard, 1), 0.0065, 0.001);
    assert_near((double)(last_sound(heard, 0) - last_sound(heard, 1)) / 48000, 0, 0.1);
}

static void test_a_bad_rig_makes_no_sound(void **) {
    server_start(48000, 256);
    Probe *probe = probe_open("probe", 1, 0);
    probe_record(probe, 120);
    const char *cases[][3] = {
        {"", ", ['a:out_3', 'probe:in_1']", "connection 2: there is no port a:out_3"},
        {"", ", ['probe:in_1', 'a:out_1']", "probe:in_1 is an input"},
        {", {'type': 'anc', 'set': {'osc_port': 0, 'paths': 'absent'}}", "", "absent"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        const char *rig = test_format("{'clients': [" TONE("a") "%s], 'connections': "
                                                                "[['a:out_1', 'probe:in_1']%s]}",
                                      cases[i][0], cases[i][1]);
        Outcome outcome = program_finish(program_start("tacet run %s", rig_file(rig)));
        assert_contains(outcome.err, cases[i][2]);
        assert_int_equal(outcome.status, 2);
    }
    assert_near(largest_step(probe_cut(probe), 0), 0, 0);
}

static void test_connections_return_with_their_ports(void **) {
    server_start(48000, 256);
    Program *program = rig_start(
        rig_file("{'clients': [" TONE("a") "], 'connections': [['a:out_', 'card:in_']]}"));
    assert_contains(program_outcome(program).err, "card:in_2 is not there");
    for (int round = 0; round < 3; round++) {
        Probe *card = probe_open("card", 2, 0);
        server_await_connection("a:out_1", "card:in_1");
        server_await_connection("a:out_2", "card:in_2");
        server_wait(0.1);
        assert_near(recording_level(probe_run(card, nullptr, 0.2), 0, 0.2), -9, 1);
        probe_close(card);
        await_true(!server_has_port("card:in_1"));
    }
}

// If the loop's delay lay on the microphones' side, the room would hear the ANC's output in the
// very cycle that it is made.
static void test_loudspeakers_carry_the_loop_delay(void **) {
    if (server_is_pipewire())
        skip(); // needs every block
    server_start(48000, 256);
    Audio wire = {48000, 1, 2, (float[]){1, 0}};
    test_file("wire/.made", "");
    assert_ok(audio_write(&wire, test_scratch("wire/src1.wav"), &error));
    assert_ok(audio_write(&wire, test_scratch("wire/spk1.wav"), &error));
    rig_start(rig_file(
        "{'clients': [{'type': 'anc', 'paths_from': 'room', 'set': {'osc_port': 0, 'taps': 1024}}, "
        "{'type': 'room', 'set': {'osc_port': 0, 'room': 'wire'}}, " TONE(
            "a") "], 'connections': "
                 "[['anc:out_', 'room:spk_'], ['room:mic_', 'anc:err_'], ['a:out_1', 'anc:ref_1'], "
                 "['a:out_1', 'room:src_1']]}"));
    Probe *probe = probe_open("probe", 3, 0);
    server_connect("a:out_1", "probe:in_1");
    server_connect("anc:out_1", "probe:in_2");
    server_connect("room:mic_1", "probe:in_3");
    server_freewheel(true);
    server_wait(2);
    const Audio *heard = &probe_run(probe, nullptr, 0.1)->audio;
    const float *noise = audio_channel(heard, 0), *speaker = audio_channel(heard, 1);
    double miss = 0, played = 0;
    for (int i = 256; i < heard->frames; i++) {
        miss = fmax(miss, fabsf(noise[i] + speaker[i - 256] - audio_channel(heard, 2)[i]));
        played = fmax(played, speaker[i]);
    }
    assert_at_least(played, 0.05);
    assert_at_most(miss, 1e-4);
}

static void port_metadata_check(const jack_port_t *port) {
    const char *keys[] = {JACK_METADATA_PORT_GROUP, JACK_METADATA_ORDER};
    for (int i = 0; i < COUNT(keys); i++) {
        char *value = nullptr, *type = nullptr;
        if (jack_get_property(jack_port_uuid(port), keys[i], &value, &type) != 0)
            check_fail(__FILE__, __LINE__, "%s lacks %s", jack_port_name(port), keys[i]);
        jack_free(value);
        jack_free(type);
    }
}

static jack_nframes_t latency_of(const char *port, jack_latency_callback_mode_t mode) {
    jack_latency_range_t range;
    jack_port_get_latency_range(jack_port_by_name(server_client(), port), mode, &range);
    return range.max;
}

static void test_ports_have_metadata_and_bounded_latencies(void **) {
    server_start(48000, 256);
    demo_start("", "");
    for (int i = 0; i < 5; i++) {
        server_disconnect("room:mic_1", "anc:err_1");
        server_connect("room:mic_1", "anc:err_1");
    }
    const char **ports =
        jack_get_ports(server_client(), "^(anc|room|fmgen|localizer):", nullptr, 0);
    assert_non_null(ports);
    for (const char **port = ports; *port; port++) {
        assert_int_equal(latency_of(*port, JackCaptureLatency), 0);
        assert_int_equal(latency_of(*port, JackPlaybackLatency), 0);
        if (!server_is_pipewire())
            port_metadata_check(jack_port_by_name(server_client(), *port));
    }
    jack_free(ports);
    if (server_is_pipewire())
        return; // it has no system ports
    // A client inside the loop would add to its own latency without end, so it states only its own.
    server_connect("system:capture_1", "anc:ref_1");
    await_true(latency_of("anc:ref_1", JackCaptureLatency) == 256);
    assert_int_equal(latency_of("anc:out_1", JackCaptureLatency), 0);
}

static void test_each_program_runs_alone(void **) {
    server_start(48000, 256);
    Audio path = {48000, 1, 300, (float[300]){[299] = 1}};
    test_file("paths/.made", "");
    assert_ok(audio_write(&path, test_scratch("paths/spk1.wav"), &error));
    const char *clients[][3] = {{"fmgen", "engine", "out_1"},
                                {"room", "", "mic_1"},
                                {"localizer", "", "in_4"},
                                {"anc", test_format("--paths %s", test_scratch("paths")), "err_1"}};
    Program *programs[COUNT(clients)];
    for (int i = 0; i < COUNT(clients); i++) {
        int port = osc_free_port();
        programs[i] =
            program_start("tacet-%s %s --osc-port %d", clients[i][0], clients[i][1], port);
        server_await_port(test_format("%s:%s", clients[i][0], clients[i][2]));
        await_true(osc_number(osc_open(port), test_format("/%s/load", clients[i][0])) > 0 ||
                   (server_wait(0.2), false));
    }
    server_set_period(512);
    server_connect("fmgen:out_1", "room:src_1");
    Probe *microphone = microphone_open();
    await_true(microphone_level(microphone) > -50);
    server_kill();
    for (int i = 0; i < COUNT(clients); i++)
        assert_int_equal(program_finish(programs[i]).status, 1);
}

static void test_hundreds_of_ports_close_cleanly(void **) {
    server_start(48000, 256);
    Program *program = rig_start(
        rig_file("{'clients': [{'type': 'fmgen', 'set': {'osc_port': 0, 'outputs': 400}}]}"));
    assert_int_equal(program_stop(program).status, 0);
}

static void test_a_rig_ends_with_its_server(void **) {
    server_start(48000, 256);
    const char *rig = rig_file("{'clients': [" TONE("a") ", " TONE("b") "]}");
    Program *program = rig_start(rig);
    server_kill();
    Outcome outcome = program_finish(program);
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "server");
    outcome = test_run("tacet run %s", rig);
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "no JACK server");
}

TEST_MAIN(LIVE_TEST(test_the_demo_rig_cancels_and_locates),
          LIVE_TEST(test_all_clients_fade_in_and_out_together),
          LIVE_TEST(test_a_bad_rig_makes_no_sound),
          LIVE_TEST(test_connections_return_with_their_ports),
          LIVE_TEST(test_loudspeakers_carry_the_loop_delay),
          LIVE_TEST(test_ports_have_metadata_and_bounded_latencies),
          LIVE_TEST(test_each_program_runs_alone), LIVE_TEST(test_hundreds_of_ports_close_cleanly),
          LIVE_TEST(test_a_rig_ends_with_its_server))
