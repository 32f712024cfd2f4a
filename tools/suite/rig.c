// Reads a rig file, and refuses whatever can be found wrong without a server.
#include "tools/suite/rig.h"

#include "common/io/path.h"
#include "common/io/presets.h"
#include "common/param/json.h"

#include <stdlib.h>
#include <string.h>

constexpr int RIG_VERSION = 1;
constexpr int FIRST_SPARE_PORT = 9320;

// The build lists the clients, as CLIENT(anc) CLIENT(localizer) ...
#define CLIENT(name) extern const Client name##_client;
CLIENTS
#undef CLIENT
#define CLIENT(name) &name##_client,
const Client *const client_types[] = {CLIENTS nullptr};

typedef struct {
    char *type, *preset, *name, *set, *paths_from;
} Entry;

typedef struct {
    List clients;
    char *connections;
} RigFile;

static const Param entry_rows[] = {
    ROW_TEXT(Entry, type, START, "anc, localizer, fmgen or room", .required = true),
    ROW_TEXT(Entry, preset, START, "A preset's name, or its file relative to the rig"),
    ROW_TEXT(Entry, name, START, "The JACK client's name"),
    ROW_JSON(Entry, set, START, "Parameters that override the preset"),
    ROW_TEXT(Entry, paths_from, START, "For anc: the room client whose exact paths it takes"),
};
static const ParamTable entry_table = PARAM_TABLE(Entry, entry_rows);

static const Param rig_rows[] = {
    ROW_LIST(RigFile, clients, START, "client", &entry_table, RIG_MAX_CLIENTS, "The clients"),
    ROW_JSON(RigFile, connections, START, "Pairs of ports, each from an output to an input"),
};
const ParamTable rig_table = PARAM_TABLE(RigFile, rig_rows);

const Client *client_type_find(const char *name) {
    const Client *const *type = client_types;
    while (*type && strcmp((*type)->name, name) != 0)
        type++;
    return *type;
}

int rig_find(const Rig *rig, const char *text, char separator) {
    size_t length = strchrnul(text, separator) - text;
    for (int i = 0; i < rig->client_count; i++) {
        const char *name = rig->clients[i].settings->host->name;
        if (strlen(name) == length && strncmp(name, text, length) == 0)
            return i;
    }
    return -1;
}

// A further client of one type is NAME-2, NAME-3, ... on a spare OSC port, unless told otherwise.
static bool identity_default(const Rig *rig, Settings *settings, Error *error) {
    int rank = 1, repeats = 0;
    for (int i = 0; i < rig->client_count - 1; i++) {
        const Settings *earlier = rig->clients[i].settings;
        rank += earlier->client == settings->client;
        if (earlier->host->osc_port == settings->client->osc_port)
            settings->host->osc_port = FIRST_SPARE_PORT + rig->client_count;
        repeats += strcmp(earlier->host->name, settings->client->name) == 0;
    }
    AUTO_FREE char *name = text_format("%s-%d", settings->client->name, rank);
    return !repeats || settings_set(settings, "name", name, error);
}

static bool client_add(Rig *rig, const Entry *entry, const char *folder, Error *error) {
    const Client *type = client_type_find(entry->type);
    if (!type)
        return fail_input(error, "there is no type \"%.80s\": use anc, localizer, fmgen or room",
                          entry->type);
    Settings *settings = rig->clients[rig->client_count++].settings = settings_new(type);
    return identity_default(rig, settings, error) &&
           (!entry->preset || settings_load(settings, entry->preset, folder, error)) &&
           (!entry->set || settings_parse(settings, entry->set, folder, error) ||
            fail_within(error, "set")) &&
           (!entry->name || settings_set(settings, "name", entry->name, error));
}

static bool client_check(Rig *rig, int index, const Entry *entry, Error *error) {
    RigClient *client = &rig->clients[index];
    const char *name = client->settings->host->name;
    if (rig_find(rig, name, 0) != index)
        return fail_input(error, "an earlier client is named \"%s\" too", name);
    if (!entry->paths_from)
        return true;
    int room = rig_find(rig, entry->paths_from, 0);
    if (client->settings->client != client_type_find("anc"))
        return fail_input(error, "only an anc client takes \"paths_from\"");
    if (room < 0 || rig->clients[room].settings->client != client_type_find("room"))
        return fail_input(error, "paths_from: the rig has no room named \"%.80s\"",
                          entry->paths_from);
    client->paths_from = rig->clients[room].settings;
    return true;
}

static bool clients_read(Rig *rig, const List *entries, const char *folder, Error *error) {
    const Entry *entry = entries->items;
    if (entries->count == 0)
        return fail_input(error, "the rig has no \"clients\"");
    for (int i = 0; i < entries->count; i++)
        if (!client_add(rig, &entry[i], folder, error))
            return fail_within(error, "client %d", i + 1);
    for (int i = 0; i < entries->count; i++)
        if (!client_check(rig, i, &entry[i], error))
            return fail_within(error, "client %d", i + 1);
    return true;
}

static bool connection_add(Rig *rig, const cJSON *pair, Error *error) {
    const char *from = cJSON_GetStringValue(cJSON_GetArrayItem(pair, 0));
    const char *to = cJSON_GetStringValue(cJSON_GetArrayItem(pair, 1));
    if (!cJSON_IsArray(pair) || cJSON_GetArraySize(pair) != 2 || !from || !to ||
        !strchr(from, ':') || !strchr(to, ':'))
        return fail_input(error, "must be two ports, like [\"fmgen:out_1\", \"room:src_1\"]");
    if (port_is_prefix(from) != port_is_prefix(to))
        return fail_input(error, "%s and %s must both end in \"_\", or neither", from, to);
    if (port_is_prefix(from) && rig_find(rig, from, ':') < 0 && rig_find(rig, to, ':') < 0)
        return fail_input(error, "neither %s nor %s belongs to a client of the rig", from, to);
    rig->connections[rig->connection_count++] =
        (Connection){text_format("%s", from), text_format("%s", to)};
    return true;
}

static bool connections_read(Rig *rig, const char *text, Error *error) {
    cJSON *pairs = json_parse(text ? text : "[]", error);
    int count = cJSON_GetArraySize(pairs);
    bool done = (cJSON_IsArray(pairs) && count <= RIG_MAX_CONNECTIONS) ||
                fail_input(error, "connections: must be a list of at most %d pairs of ports",
                           RIG_MAX_CONNECTIONS);
    if (done)
        rig->connections = memory_new(count * sizeof(Connection));
    for (const cJSON *pair = done ? pairs->child : nullptr; pair && done; pair = pair->next)
        done = connection_add(rig, pair, error) ||
               fail_within(error, "connection %d", rig->connection_count + 1);
    cJSON_Delete(pairs);
    return done;
}

bool rig_load(Rig *rig, const char *name, Error *error) {
    *rig = (Rig){};
    AUTO_FREE char *path = preset_find("rigs", name, nullptr, error);
    if (!path)
        return false;
    AUTO_FREE char *folder = path_folder(path);
    RigFile *file = params_new(&rig_table);
    bool done = params_load(&rig_table, file, path, RIG_VERSION, error) &&
                ((clients_read(rig, &file->clients, folder, error) &&
                  connections_read(rig, file->connections, error)) ||
                 fail_within(error, "%s", path));
    params_free(&rig_table, file);
    return done;
}

void rig_free(Rig *rig) {
    for (int i = 0; i < rig->client_count; i++)
        settings_free(rig->clients[i].settings);
    for (int i = 0; i < rig->connection_count; i++) {
        free(rig->connections[i].from);
        free(rig->connections[i].to);
    }
    free(rig->connections);
    *rig = (Rig){};
}

bool rig_set(Rig *rig, const char *assignment, Error *error) {
    AUTO_FREE char *copy = text_format("%s", assignment);
    char *value = copy, *client = strsep(&value, "/"), *parameter = strsep(&value, "=");
    if (!value)
        return fail_input(error, "\"%s\" is not CLIENT/PARAMETER=VALUE", assignment);
    int index = rig_find(rig, client, 0);
    if (index < 0)
        return fail_input(error, "the rig has no client named \"%s\"", client);
    if (strcmp(parameter, "name") == 0)
        return fail_input(error, "the rig's connections go by name, so set that in its file");
    return settings_set(rig->clients[index].settings, parameter, value, error) ||
           fail_within(error, "%s", client);
}
