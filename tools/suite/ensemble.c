// Opens a rig's clients, checks and makes its connections, and only then lets them sound.
#include "tools/suite/ensemble.h"

#include "clients/anc/measure/paths.h"
#include "common/base/interrupt.h"
#include "common/command/command.h"
#include "common/live/libjack.h"
#include "tools/room/room.h"
#include "tools/suite/scratch.h"

typedef struct {
    Ensemble *ensemble;
    const Rig *rig;
    jack_client_t *observer;
    Error *error;
} Setting;

static bool responses_delay(Responses *responses, int delay, Error *error) {
    return !responses->senders ||
           responses_reframe(responses, delay, responses->length + delay, error);
}

// Stores the paths that a perfect `identify` would measure: the room's, one period late.
static bool paths_derive(const Setting *setting, const RigClient *client) {
    Error *error = setting->error;
    char **scratch = &setting->ensemble->scratch;
    if (!*scratch && !(*scratch = scratch_create(error)))
        return false;
    AUTO_FREE char *folder = text_format("%s/%d", *scratch, setting->ensemble->count);
    int rate = (int)jack_get_sample_rate(setting->observer);
    Paths paths = {.period = (int)jack_get_buffer_size(setting->observer), .loop_periods = 1};
    bool done = room_speaker_responses(client->paths_from->params, rate, &paths.control,
                                       &paths.feedback, error) &&
                responses_delay(&paths.control, paths.period, error) &&
                responses_delay(&paths.feedback, paths.period, error) &&
                paths_save(&paths, folder, error) &&
                settings_set(client->settings, "paths", folder, error);
    paths_free(&paths);
    return done;
}

// PipeWire tells other clients of new ports only after a while.
static void ports_await(const Setting *setting, const Live *live) {
    for (int i = 0, tries = 0; live_port(live, i); i++)
        while (!jack_port_by_name(setting->observer, live_port(live, i)) && tries++ < 5000)
            clock_sleep(1e-3);
}

static bool clients_open(const Setting *setting) {
    Ensemble *ensemble = setting->ensemble;
    for (int i = 0; i < setting->rig->client_count && !interrupted(); i++) {
        const RigClient *client = &setting->rig->clients[i];
        if (!client->paths_from || paths_derive(setting, client))
            ensemble->clients[i] = live_open(client->settings, setting->error);
        if (!ensemble->clients[i])
            return fail_within(setting->error, "%s", client->settings->host->name);
        ports_await(setting, ensemble->clients[i]);
        ensemble->count++;
    }
    return true;
}

static bool port_is_loudspeaker(const Rig *rig, const char *port) {
    int owner = rig_find(rig, port, ':');
    const Client *client = owner < 0 ? nullptr : rig->clients[owner].settings->client;
    for (int i = 0; client && i < client_group_count(client); i++) {
        const PortGroup *group = &client->groups[i];
        if (group->loudspeaker &&
            strncmp(strchr(port, ':') + 1, group->name, strlen(group->name)) == 0)
            return true;
    }
    return false;
}

// Another program's port may come later; one of the rig's own must be there.
static bool port_check(const Setting *setting, const char *name, int direction) {
    const jack_port_t *port = jack_port_by_name(setting->observer, name);
    if (port && !(jack_port_flags(port) & direction))
        return fail_input(setting->error,
                          "%s is an %s; a connection goes from an output to an input", name,
                          direction == JackPortIsInput ? "output" : "input");
    if (!port && rig_find(setting->rig, name, ':') >= 0)
        return fail_input(setting->error, "there is no port %s", name);
    if (!port)
        say("%s is not there; it will be connected when it comes", name);
    return true;
}

static bool pair_check(const Setting *setting, const char *from, const char *to) {
    return port_check(setting, from, JackPortIsOutput) && port_check(setting, to, JackPortIsInput);
}

static bool pair_connect(const Setting *setting, const char *from, const char *to) {
    const Rig *rig = setting->rig;
    int sender = rig_find(rig, from, ':'), receiver = rig_find(rig, to, ':');
    int keeper = port_is_loudspeaker(rig, from) || receiver < 0 ? MAX(sender, 0) : receiver;
    return live_connect(setting->ensemble->clients[keeper], from, to, false, setting->error);
}

static bool port_is_own(const Setting *setting, const char *port) {
    return rig_find(setting->rig, port, ':') >= 0 && jack_port_by_name(setting->observer, port);
}

typedef bool PairVisit(const Setting *, const char *from, const char *to);

// Two prefixes stand for as many pairs as either of them has ports in the rig.
static bool pairs_visit(const Setting *setting, const Connection *connection, PairVisit *visit) {
    if (!port_is_prefix(connection->from))
        return visit(setting, connection->from, connection->to);
    for (int number = 1;; number++) {
        AUTO_FREE char *from = text_format("%s%d", connection->from, number);
        AUTO_FREE char *to = text_format("%s%d", connection->to, number);
        if (number > 1 && !port_is_own(setting, from) && !port_is_own(setting, to))
            return true;
        if (!visit(setting, from, to))
            return false;
    }
}

// Those to or from loudspeakers, or else all the others; then waits for what that has begun.
static bool connections_visit(const Setting *setting, bool loudspeakers, PairVisit *visit) {
    const Rig *rig = setting->rig;
    for (int i = 0; i < rig->connection_count; i++) {
        const Connection *connection = &rig->connections[i];
        bool last =
            port_is_loudspeaker(rig, connection->from) || port_is_loudspeaker(rig, connection->to);
        if (last == loudspeakers && !pairs_visit(setting, connection, visit))
            return fail_within(setting->error, "connection %d", i + 1);
    }
    for (int i = 0; i < setting->ensemble->count; i++)
        live_settle(setting->ensemble->clients[i]);
    return true;
}

// The connection that closes a loop carries its period of delay, so loudspeakers come last.
static bool connections_make(const Setting *setting) {
    return connections_visit(setting, false, pair_check) &&
           connections_visit(setting, true, pair_check) &&
           connections_visit(setting, false, pair_connect) &&
           connections_visit(setting, true, pair_connect);
}

bool ensemble_start(Ensemble *ensemble, const Rig *rig, Error *error) {
    *ensemble = (Ensemble){};
    const char *server = rig->clients[0].settings->host->server;
    for (int i = 1; i < rig->client_count; i++) {
        const char *other = rig->clients[i].settings->host->server;
        if (strcmp(server ? server : "", other ? other : "") != 0)
            return fail_input(error, "the clients name different JACK servers; use --server");
    }
    Setting setting = {ensemble, rig, libjack_join("tacet-rig", server, nullptr), error};
    if (!setting.observer)
        return fail_system(error,
                           "no JACK server is running; 'tacet doctor' says how to start one");
    bool done = clients_open(&setting) && (interrupted() || connections_make(&setting));
    libjack_leave(setting.observer, nullptr, 0);
    // Last to first: a rig lists its sources before those that listen, which should be ready.
    for (int i = ensemble->count - 1; i >= 0 && done && !interrupted(); i--)
        live_start(ensemble->clients[i]);
    return done;
}

bool ensemble_ended(const Ensemble *ensemble) {
    for (int i = 0; i < ensemble->count; i++)
        if (live_ended(ensemble->clients[i]))
            return true;
    return false;
}

bool ensemble_stop(Ensemble *ensemble, const Rig *rig, Error *error) {
    for (int i = 0; i < ensemble->count; i++)
        live_fade(ensemble->clients[i]);
    bool done = true;
    for (int i = 0; i < ensemble->count; i++) {
        Error failure = {};
        if (!live_close(ensemble->clients[i], &failure))
            done = fail_within(&failure, "%s", rig->clients[i].settings->host->name);
        if (!error->kind)
            *error = failure;
    }
    scratch_remove(ensemble->scratch);
    *ensemble = (Ensemble){};
    return done;
}
