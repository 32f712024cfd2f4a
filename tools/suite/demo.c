// `tacet demo`: the shipped rig on a private server, shown in the terminal and in a browser.
#include "common/base/interrupt.h"
#include "common/io/path.h"
#include "tools/suite/commands.h"
#include "tools/suite/dashboard.h"
#include "tools/suite/dummy.h"
#include "tools/suite/ensemble.h"
#include "tools/suite/sandbox.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

constexpr int DEMO_RATE = 48000;
constexpr int DEMO_PERIOD = 256;
constexpr int DEMO_PORTS = 64;

typedef struct {
    double seconds;
    int backend;
    bool display;
} DemoOptions;

static const Param rows[] = {
    ROW_REAL(DemoOptions, seconds, START, NAN, 0.1, 1e7, "s", "Stop after this long"),
    ROW_CHOICE(DemoOptions, backend, START, BACKEND_CPU, backend_names, "Where to compute"),
    ROW_BOOL(DemoOptions, display, START, true, "Start tacet-display too"),
};

typedef struct {
    Rig rig;
    Dummy dummy;
    Ensemble ensemble;
    Child display;
    int meters; // the socket that the clients report to
    Dashboard board;
} Demo;

// Each client keeps its usual OSC port, unless a real one has that.
static bool clients_adapt(Demo *demo, const DemoOptions *options, Error *error) {
    Peer listener = udp_address(demo->meters);
    AUTO_FREE char *destination = text_format("127.0.0.1:%d", peer_port(&listener));
    for (int i = 0; i < demo->rig.client_count; i++) {
        Settings *settings = demo->rig.clients[i].settings;
        int trial = udp_listen(settings->host->osc_bind, settings->host->osc_port, &(Error){});
        if (trial < 0)
            settings->host->osc_port = 0;
        else
            close(trial);
        settings->host->backend = options->backend;
        if (!settings_set(settings, "osc_send", destination, error))
            return false;
    }
    return true;
}

static int client_port(const Demo *demo, const char *name) {
    return live_osc_port(demo->ensemble.clients[rig_find(&demo->rig, name, 0)]);
}

// Returns the first line that it prints, which is its address, or nullptr.
static char *display_start(Demo *demo, bool usual_port, Error *error) {
    constexpr int FIXED_WORDS = 4;
    char *words[FIXED_WORDS + RIG_MAX_CLIENTS + 1] = {
        path_beside_program("tacet-display"), text_format("--osc-port=0"),
        text_format("--discover=0"), text_format("--http-port=%d", usual_port ? 9310 : 0)};
    for (int i = 0; i < demo->ensemble.count; i++)
        words[FIXED_WORDS + i] =
            text_format("--client=127.0.0.1:%d", live_osc_port(demo->ensemble.clients[i]));
    int out = capture_open(), err = capture_open();
    bool started = child_start(&demo->display, (const char *const *)words, out, err, error);
    char *address = nullptr;
    while (started && !address && !child_wait(&demo->display, 0.01) && !interrupted())
        address = capture_line(out);
    AUTO_FREE char *complaint = capture_line(err);
    if (started && !address)
        error_set(error, ERROR_SYSTEM, "%s", complaint ? complaint : "it ended");
    close(out);
    close(err);
    for (char **word = words; *word; word++)
        free(*word);
    return address;
}

static void hints_print(Demo *demo, const DemoOptions *options) {
    Error error = {};
    AUTO_FREE char *address = options->display ? display_start(demo, true, &error) : nullptr;
    if (options->display && !address && !interrupted() &&
        !(address = display_start(demo, false, &error)))
        say("going on without the display: %s", error.text);
    dashboard_greet(&demo->board);
    if (address)
        dashboard_hint(&demo->board, "Open", address, "the live display");
    const char *hints[][3] = {{"anc", "mute i 1", "0 undoes this"},
                              {"anc", "step f 0.2", "adapt slowly"},
                              {"room", "source/1/azimuth f -60", "move the engine"}};
    for (int i = 0; i < COUNT(hints); i++) {
        AUTO_FREE char *line =
            text_format("oscsend localhost %d /%s/%s", client_port(demo, hints[i][0]), hints[i][0],
                        hints[i][1]);
        dashboard_hint(&demo->board, i ? "" : "Try", line, hints[i][2]);
    }
}

static void meters_read(Demo *demo) {
    static char bytes[MAX_DATAGRAM];
    Peer from;
    for (int size; (size = udp_receive(demo->meters, bytes, &from)) >= 0;) {
        Packet packet;
        if (!packet_decode(&packet, bytes, size, &(Error){}))
            continue;
        for (int i = 0; i < packet.count; i++)
            dashboard_hear(&demo->board, &packet.requests[i]);
        packet_free(&packet);
    }
}

static void demo_watch(Demo *demo, const DemoOptions *options) {
    int64_t start = clock_now();
    for (bool last = false; !last;) {
        clock_sleep(0.05);
        meters_read(demo);
        double seconds = (double)(clock_now() - start) * 1e-9;
        last = seconds >= options->seconds || interrupted() || ensemble_ended(&demo->ensemble) ||
               ferror(stdout);
        dashboard_draw(&demo->board, seconds, last);
    }
}

static bool demo_run(const Invocation *invocation, Error *error) {
    const DemoOptions *options = invocation->options;
    sandbox_enter(false);
    signal(SIGPIPE, SIG_IGN); // a reader that leaves ends the demo through ferror, in good order
    AUTO_FREE char *path = path_shipped("presets/rigs/demo.json");
    Demo demo = {.meters = udp_listen("127.0.0.1", 0, error)};
    bool done =
        demo.meters >= 0 && rig_load(&demo.rig, path, error) &&
        clients_adapt(&demo, options, error) &&
        dummy_start(&demo.dummy, (DummyFormat){DEMO_RATE, DEMO_PERIOD, DEMO_PORTS}, error) &&
        ensemble_start(&demo.ensemble, &demo.rig, error);
    if (done && !interrupted()) {
        hints_print(&demo, options);
        demo_watch(&demo, options);
    }
    child_stop(&demo.display);
    done &= ensemble_stop(&demo.ensemble, &demo.rig, error);
    dummy_stop(&demo.dummy);
    rig_free(&demo.rig);
    close(demo.meters);
    return done;
}

const Command demo_command = {
    .name = "demo",
    .summary = "Cancel and locate a noise in a simulated room; needs no sound card",
    .options = PARAM_TABLE(DemoOptions, rows),
    .run = demo_run,
};
