// The demo rig gets back to work by itself, whatever JACK does to it.
#include "tests/support/rigs.h"

static void test_the_rig_recovers_from_period_changes(void **) {
    server_start(48000, 256);
    Demo demo = demo_start("", "");
    const int periods[] = {32, 4096, 100, 512};
    for (int i = 0; i < COUNT(periods); i++) {
        server_set_period(periods[i]);
        server_freewheel(true);
        // A period longer than the source's lead leaves only the tones to cancel.
        if (periods[i] < 1200)
            demo_await_working(&demo);
        else
            server_wait(2);
        server_freewheel(false);
    }
    assert_int_equal(program_stop(demo.program).status, 0);
}

static void test_the_rig_recovers_from_xruns_and_pulled_plugs(void **) {
    server_start(48000, 256);
    Demo demo = demo_start("", "");
    server_stall(0.2);
    server_freewheel(true);
    demo_await_working(&demo);
    static const char *const plugs[][2] = {{"room:mic_1", "anc:err_1"},
                                           {"room:ref_1", "anc:ref_1"},
                                           {"anc:out_2", "room:spk_2"},
                                           {"room:array_4", "localizer:in_4"}};
    for (int i = 0; i < COUNT(plugs); i++) {
        server_disconnect(plugs[i][0], plugs[i][1]);
        server_wait(2);
        server_connect(plugs[i][0], plugs[i][1]);
        demo_await_working(&demo);
    }
    assert_int_equal(program_stop(demo.program).status, 0);
}

TEST_MAIN(LIVE_TEST(test_the_rig_recovers_from_period_changes),
          LIVE_TEST(test_the_rig_recovers_from_xruns_and_pulled_plugs))
