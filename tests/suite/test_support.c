// The live tests' own tools, against a bare server.
#include "tests/support/jack.h"

static void test_probe_loop_takes_one_period(void **) {
    server_start(44100, 128);
    Probe *probe = probe_open("probe", 1, 1), *wire = probe_open("wire", 1, 0);
    server_connect("probe:out_1", "probe:in_1");
    server_connect("probe:out_1", "wire:in_1");
    Audio click = {44100, 1, 1, (float[]){0.5f}};
    const Recording *heard = probe_run(probe, &click, 0.1);
    assert_int_equal(heard->audio.frames, 4410);
    assert_near(heard->audio.samples[128], 0.5, 0);

    server_set_period(100);
    server_freewheel(true);
    probe_loop(probe, &click);
    server_wait(1);
    assert_near(recording_level(probe_run(wire, nullptr, 1), 0, 1), -6.02, 0.01);
    server_freewheel(false);
    server_disconnect("probe:out_1", "wire:in_1");
    assert_at_most(recording_level(probe_run(wire, nullptr, 0.1), 0, 0.1), -200);
}

static void test_a_killed_server_frees_its_slot(void **) {
    for (int i = 0; i < 10; i++) {
        server_start(48000, 256);
        server_kill();
    }
    server_start(48000, 256);
    server_wait(0.1);
    assert_at_least(server_time(), 0.1);
}

static void test_a_bundle_keeps_its_time(void **) {
    Osc *listener = osc_open(0), *sender = osc_open(osc_port(listener));
    double time = osc_now() + 1;
    osc_bundle(sender, time, "/first is 3 word; /second f 0.5");
    const OscMessage *first = osc_expect(listener, nullptr),
                     *second = osc_expect(listener, "/second");
    assert_string_equal(first->text, "word");
    assert_near(first->numbers[0] + second->numbers[0], 3.5, 0);
    assert_near(second->time - time, 0, 1e-6);
    assert_null(osc_receive(listener, nullptr, 0.01));
}

TEST_MAIN(LIVE_TEST(test_probe_loop_takes_one_period),
          LIVE_TEST(test_a_killed_server_frees_its_slot), LIVE_TEST(test_a_bundle_keeps_its_time))
