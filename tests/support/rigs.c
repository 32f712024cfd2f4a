// Starts rigs, and listens to them.
#include "tests/support/rigs.h"

#include <math.h>
#include <string.h>

const char *rig_file(const char *json) {
    AUTO_FREE char *text = text_format("%s", json);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return test_file("rig.json", text);
}

static Program *rig_start_under(const char *environment, const char *words) {
    Program *program = program_start("env %s tacet run %s", environment, words);
    program_await(program, "the rig is running");
    return program;
}

Program *rig_start(const char *words) { return rig_start_under("", words); }

static Osc *port_give(const char **words, const char *client) {
    int port = osc_free_port();
    *words = test_format("%s --set %s/osc_port=%d", *words, client, port);
    return osc_open(port);
}

Demo demo_start(const char *environment, const char *options) {
    const char *words = test_format("demo --backend %s %s", test_backend(), options);
    Demo rig = {};
    rig.fmgen = port_give(&words, "fmgen");
    rig.room = port_give(&words, "room");
    rig.anc = port_give(&words, "anc");
    rig.localizer = port_give(&words, "localizer");
    rig.program = rig_start_under(environment, words);
    return rig;
}

void demo_await_working(const Demo *demo) {
    double limit = server_time() + 30;
    server_wait(1); // for the meter to leave the past behind
    while (!(osc_query(demo->anc, "/anc/attenuation")->count &&
             osc_number(demo->anc, "/anc/attenuation") > 10)) {
        assert_true(server_time() < limit);
        server_wait(0.2);
    }
    osc_send(demo->localizer, "/localizer/subscribe");
    osc_drain(demo->localizer);
    await_true(fabs(osc_expect(demo->localizer, "/localizer/azimuth")->numbers[0] - 30) < 15);
    osc_send(demo->localizer, "/localizer/unsubscribe");
}

Probe *microphone_open() {
    Probe *probe = probe_open("microphone", 1, 0);
    server_connect("room:mic_1", "microphone:in_1");
    return probe;
}

double microphone_level(Probe *probe) {
    return recording_level(probe_run(probe, nullptr, 0.5), 0, 0.5);
}
