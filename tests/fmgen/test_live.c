// tacet-fmgen under a real JACK server, driven over OSC.
#include "tests/fmgen/listen.h"
#include "tests/support/jack.h"

#include <stdlib.h>

static Program *fmgen_start(const char *arguments, Osc **osc) {
    int port = osc_free_port();
    *osc = osc_open(port);
    return program_start("tacet-fmgen %s --backend %s --osc-port %d", arguments, test_backend(),
                         port);
}

static int first_sound(const Recording *heard, int channel, int from) {
    while (from < heard->audio.frames && audio_channel(&heard->audio, channel)[from] == 0)
        from++;
    return from;
}

// The rows that belong to the last run of the protocol, with their samples counted from its start.
static const char *log_steps(const char *path) {
    const char *steps = "";
    long start = 0;
    for (const char *row = test_read(path); *row; row = strchr(row, '\n') + 1) {
        char *end;
        long sample = strtol(row, &end, 10);
        const char *event = strchr(strchr(row, ',') + 1, ',') + 1;
        if (strncmp(event, "start", 5) == 0) {
            start = sample;
            steps = "";
        }
        if (strncmp(event, "onset", 5) == 0 || strncmp(event, "offset", 6) == 0)
            steps = test_format("%s%ld,%.*s\n", steps, sample - start, (int)strcspn(event, "\n"),
                                event);
    }
    return steps;
}

// Freewheel may run through a whole recording before the start arrives.
static const Recording *protocol_record(Probe *probe, Osc *osc, int64_t frames) {
    for (int attempt = 1;; attempt++) {
        probe_start(probe, nullptr, 10 * attempt);
        await_true(probe_position(probe) > 0);
        osc_send(osc, "/fmgen/start");
        const Recording *heard = probe_finish(probe);
        if (first_sound(heard, 2, 0) + frames < heard->audio.frames)
            return heard;
        assert_true(attempt < 10);
        await_true(osc_number(osc, "/fmgen/playing") == 0);
    }
}

// In freewheel no frame is lost, however busy the machine.
static void protocol_compare(int period) {
    const char *preset = test_source("tests/samples/fmgen-preset-1.json");
    const char *file = test_scratch("render.wav");
    const char *logs[] = {test_scratch(test_format("render-%d.csv", period)),
                          test_scratch(test_format("live-%d.csv", period))};
    assert_int_equal(
        test_run("tacet-fmgen render %s --output %s --log %s", preset, file, logs[0]).status, 0);
    Audio render;
    assert_ok(audio_read(&render, file, 0, 1 << 24, &error));

    server_start(RATE, period);
    Osc *osc;
    Program *fmgen = fmgen_start(test_format("%s --playing 0 --log %s", preset, logs[1]), &osc);
    Probe *probe = probe_open("probe", 3, 0);
    server_connect_all("fmgen:out_", "probe:in_", 2);
    server_connect("fmgen:marker", "probe:in_3");
    server_connect("fmgen:midi", "probe:midi_in");
    server_freewheel(true);
    const Recording *heard = protocol_record(probe, osc, render.frames);
    server_freewheel(false);
    assert_int_equal(program_stop(fmgen).status, 0);

    int start = first_sound(heard, 2, 0), frames = (int)render.frames, notes = 0;

    for (int channel = 0; channel < 2; channel++)
        assert_at_most(difference(audio_channel(&heard->audio, channel) + start,
                                  audio_channel(&render, channel), frames),
                       -125);
    const float *marker = audio_channel(&heard->audio, 2);
    assert_memory_equal(marker + start, audio_channel(&render, 2), sizeof(float) * frames);
    for (const MidiEvent *event = heard->events; event < heard->events + heard->event_count;
         event++)
        if (event->bytes[0] == 0x90) {
            assert_true(marker[event->offset] > 0 && marker[event->offset - 1] <= 0);
            notes++;
        }
    assert_int_equal(notes, 9);
    assert_contains(log_steps(logs[0]), "onset,3,");
    assert_string_equal(log_steps(logs[1]), log_steps(logs[0]));
    audio_free(&render);
    server_stop();
}

static void a_protocol_equals_its_render(void **) {
    protocol_compare(64);
    protocol_compare(100);
    protocol_compare(1024);
}

// Wall-clock time maps to frames only as steadily as the dummy driver runs, so this asks that most
// 10 ms bursts are 480 samples long, begin with their markers, and not at the edge of a period.
static void timed_messages_land_inside_the_period(void **) {
    server_start(RATE, 2048);
    Osc *osc;
    const char *preset =
        test_file("steady.json", preset_json("'ramp': 0, 'playing': false, 'markers': true,"
                                             "'generators': [{'phase': 90}]"));
    fmgen_start(preset, &osc);
    Probe *probe = probe_open("probe", 2, 0);
    server_connect("fmgen:out_1", "probe:in_1");
    server_connect("fmgen:marker", "probe:in_2");
    osc_query(osc, "/fmgen/playing");
    probe_start(probe, nullptr, 3);
    for (int i = 0; i < 5; i++) {
        double time = osc_now() + 1 + 0.3 * i;
        osc_bundle(osc, time, "/fmgen/start");
        osc_bundle(osc, time + 0.01, "/fmgen/stop");
    }
    const Recording *heard = probe_finish(probe);
    int exact = 0, inside = 0;
    for (int at = 0; (at = first_sound(heard, 1, at)) + 2400 < heard->audio.frames; at += 2400) {
        const float *tone = audio_channel(&heard->audio, 0) + at;
        int length = 2400;
        while (length > 0 && tone[length - 1] == 0)
            length--;
        assert_true(length == 0 || first_sound(heard, 0, at - 1) == at);
        exact += abs(length - 480) <= 1;
        inside += at % 2048 != 0;
    }
    assert_at_least(exact, 3);
    assert_at_least(inside, 3);
}

static void changes_and_the_exit_do_not_click(void **) {
    server_start(RATE, 1024);
    Osc *osc;
    const char *preset =
        test_file("tone.json", preset_json("'playing': false, 'generators': [{'amplitude': 0.5}]"));
    Program *fmgen = fmgen_start(preset, &osc);
    Probe *probe = probe_open("probe", 1, 0);
    server_connect("fmgen:out_1", "probe:in_1");
    osc_send(osc, "/fmgen/generator/1/amplitude f 1.5");
    assert_contains(osc_expect(osc, "/fmgen/error")->text, "amplitude");
    osc_send(osc, "/fmgen/gain f 12");
    assert_contains(osc_expect(osc, "/fmgen/error")->text, "would clip");
    probe_start(probe, nullptr, 2);
    await_true(probe_position(probe) > 0);
    osc_send(osc, "/fmgen/start");
    for (int i = 0; i < 300; i++, clock_sleep(0.001)) {
        osc_send(osc, "/fmgen/generator/1/frequency f %d", 800 + i * 37 % 400);
        osc_send(osc, "/fmgen/generator/1/amplitude f %g", 0.3 + i % 7 * 0.1);
    }
    assert_int_equal(program_stop(fmgen).status, 0);
    const Recording *heard = probe_finish(probe);
    if (heard->skipped)
        skip(); // lost frames are a click of the server's making
    assert_at_least(peak_of(heard->audio.samples, 2 * RATE), 0.3);
    assert_at_most(peak_above_4k(heard->audio.samples, 2 * RATE), -80);
}

TEST_MAIN(LIVE_TEST(a_protocol_equals_its_render), LIVE_TEST(timed_messages_land_inside_the_period),
          LIVE_TEST(changes_and_the_exit_do_not_click))
