// `tacet run`: plays a rig on the running JACK server until a signal comes.
#include "common/base/interrupt.h"
#include "tools/suite/commands.h"
#include "tools/suite/ensemble.h"

typedef struct {
    char *server;
    List set;
    int backend;
} RunOptions;

static const Param rows[] = {
    ROW_TEXT(RunOptions, server, START, "The JACK server's name, if not the default one"),
    ROW_CHOICE(RunOptions, backend, START, BACKEND_AUTO, backend_names,
               "Where every client computes; auto leaves that to the rig"),
    ROW_TEXTS(RunOptions, set, START,
              "CLIENT/PARAMETER=VALUE overrides the rig, as in anc/paths=lab; may be repeated"),
};

static bool rig_override(Rig *rig, const RunOptions *options, Error *error) {
    for (int i = 0; i < rig->client_count; i++) {
        Settings *settings = rig->clients[i].settings;
        if (options->backend != BACKEND_AUTO)
            settings->host->backend = options->backend;
        if (options->server && !settings_set(settings, "server", options->server, error))
            return false;
    }
    for (int i = 0; i < options->set.count; i++)
        if (!rig_set(rig, ((char **)options->set.items)[i], error))
            return fail_within(error, "--set");
    return true;
}

static bool rig_run(const Invocation *invocation, Error *error) {
    Rig rig;
    Ensemble ensemble = {};
    bool done = rig_load(&rig, invocation->operand, error) &&
                rig_override(&rig, invocation->options, error) &&
                ensemble_start(&ensemble, &rig, error);
    if (done && !interrupted())
        say("the rig is running; Ctrl-C fades it out");
    while (done && !interrupted() && !ensemble_ended(&ensemble))
        clock_sleep(0.02);
    done &= ensemble_stop(&ensemble, &rig, error);
    rig_free(&rig);
    return done;
}

const Command run_command = {
    .name = "run",
    .summary = "Run a rig: several clients and their connections in one process",
    .operand = "RIG",
    .options = PARAM_TABLE(RunOptions, rows),
    .run = rig_run,
};
