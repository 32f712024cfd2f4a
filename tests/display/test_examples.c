// The Python and Pure Data examples, against the real clients.
#include "tests/display/scene.h"

#include <math.h>

static void require_program(const char *name) {
    if (test_run("command -v %s", name).status != 0)
        skip();
}

static void python_turns_direction_into_pitch(void **) {
    require_program("python3");
    Player noise, room;
    scene_start(&noise, &room);
    Player localizer = scene_add_localizer();
    osc_send(room.osc, "/room/source/1/azimuth f 90");
    Program *script = program_start("python3 '%s' --localizer %d --fmgen %d",
                                    test_source("examples/follow.py"), localizer.port, noise.port);
    program_await(script, "method: onset");
    await_true(fabs(osc_number(noise.osc, "/fmgen/generator/1/frequency") - 880) < 20);
}

// This patch plays the user: once the meter shows 6 dB, it moves the slider and ticks the box.
static const char hands[] = "#N canvas 0 0 400 300 12;\n"
                            "#X obj 0 0 receive anc-attenuation;\n"
                            "#X obj 0 30 moses 6;\n"
                            "#X msg 0 60 \\; anc-step 0.25 \\; anc-mute 1;\n"
                            "#X connect 0 0 1 0;\n"
                            "#X connect 1 1 2 0;\n";

static void pure_data_reads_and_controls_anc(void **) {
    require_program("pd");
    Player noise, room;
    scene_start(&noise, &room);
    Player anc = scene_add_anc();
    Program *pd =
        program_start("pd -nogui -noprefs -nosound -nomidi -nrt -stderr -noloadbang -send "
                      "'anc-port %d' '%s' '%s'",
                      anc.port, test_source("examples/remote.pd"), test_file("hands.pd", hands));
    await_true(osc_number(anc.osc, "/anc/mute") == 1);
    assert_near(osc_number(anc.osc, "/anc/step"), 0.25, 1e-6);
    osc_send(anc.osc, "/anc/step f 7");
    program_await(pd, "anc: ");
}

TEST_MAIN(LIVE_TEST(python_turns_direction_into_pitch), LIVE_TEST(pure_data_reads_and_controls_anc))
