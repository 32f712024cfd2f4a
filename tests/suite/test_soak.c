// The demo rig in freewheel for TACET_SOAK_SECONDS of audio: memory stays flat, attenuation holds.
#include "tests/support/rigs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

constexpr int CHECKPOINTS = 12;
constexpr int SETTLING_SECONDS = 20;

static void test_a_long_run_loses_nothing(void **) {
    const char *asked = getenv("TACET_SOAK_SECONDS");
    double seconds = asked ? strtod(asked, nullptr) : 60;
    server_start(48000, 256);
    Demo rig = demo_start("", "--set anc/mute=1");
    Probe *microphone = microphone_open();
    server_freewheel(true);
    server_wait(1);
    double loud = microphone_level(microphone);
    osc_send(rig.anc, "/anc/mute i 0");
    assert_near(osc_number(rig.anc, "/anc/mute"), 0, 0);
    server_wait(SETTLING_SECONDS);

    double first = loud - microphone_level(microphone), least = first, start = server_time();
    long memory = program_memory(rig.program);
    for (int i = 1; i <= CHECKPOINTS; i++) {
        server_wait(start + seconds * i / CHECKPOINTS - server_time());
        double attenuation = loud - microphone_level(microphone);
        least = fmin(least, attenuation);
        printf("    %6.0f s: %.1f dB, %ld kB\n", server_time() - start, attenuation,
               program_memory(rig.program));
    }
    assert_at_least(first, 20);
    assert_at_least(least, first - 3);
    assert_at_most(program_memory(rig.program) - memory, 512);
    server_freewheel(false);
    assert_int_equal(program_stop(rig.program).status, 0);
}

TEST_MAIN(LIVE_TEST(test_a_long_run_loses_nothing))
