// The host's parameter table, and presets.
#include "common/host/settings.h"

#include "common/io/presets.h"
#include "common/param/json.h"

#include <stdlib.h>
#include <string.h>

constexpr int PRESET_VERSION = 1;

const char *const backend_names[] = {"auto", "cpu", "cuda", nullptr};

static const Param host_rows[] = {
    ROW_TEXT(HostParams, name, FIXED,
             "The JACK client's name, which also begins its OSC addresses"),
    ROW_INT(HostParams, osc_port, FIXED, 0, 0, 65535, "",
            "The UDP port for OSC; 0 takes a free one"),
    ROW_TEXT(HostParams, osc_bind, FIXED,
             "The address that OSC listens on; 0.0.0.0 opens it to the network",
             .text = "127.0.0.1"),
    ROW_TEXTS(HostParams, osc_send, FIXED,
              "HOST:PORT or HOST:PORT/DIALECT to send meters and changes to; may be repeated"),
    ROW_TEXT(HostParams, server, FIXED, "The JACK server's name, if not the default one"),
    ROW_CHOICE(HostParams, backend, FIXED, BACKEND_AUTO, backend_names,
               "Where to compute; auto takes the faster for this size"),
    ROW_INT(HostParams, gpu, FIXED, 0, 0, 63, "", "Which GPU, as CUDA numbers them"),
    ROW_INT(HostParams, threads, FIXED, 1, 1, 256, "", "Threads of the CPU back end"),
};

// The common rows with this client's defaults, and a row for each of its port groups.
static ParamTable host_table_new(const Client *client) {
    Param *rows = memory_new(sizeof host_rows + MAX_PORT_GROUPS * sizeof(Param));
    memcpy(rows, host_rows, sizeof host_rows);
    rows[0].text = client->name;
    rows[1].initial = client->osc_port;
    int count = COUNT(host_rows);
    for (int i = 0; i < client_group_count(client); i++)
        rows[count++] = (Param){
            .name = text_format("connect_%s", client->groups[i].name),
            .type = PARAM_TEXT,
            .when = FIXED,
            .offset = offsetof(HostParams, connect) + i * sizeof(char *),
            .help = text_format("What to connect the %s ports to: a list between commas, or a "
                                "prefix to be followed by 1, 2, ...",
                                client->groups[i].name),
        };
    return (ParamTable){rows, count, sizeof(HostParams)};
}

static Settings *settings_make(const Client *client, const Settings *model) {
    Settings *settings = memory_new(sizeof *settings);
    settings->client = client;
    settings->host_table = host_table_new(client);
    settings->params =
        model ? params_copy(&client->params, model->params) : params_new(&client->params);
    settings->host =
        model ? params_copy(&settings->host_table, model->host) : params_new(&settings->host_table);
    return settings;
}

Settings *settings_new(const Client *client) { return settings_make(client, nullptr); }

Settings *settings_copy(const Settings *settings) {
    return settings_make(settings->client, settings);
}

void settings_free(Settings *settings) {
    if (!settings)
        return;
    params_free(&settings->client->params, settings->params);
    params_free(&settings->host_table, settings->host);
    for (int i = COUNT(host_rows); i < settings->host_table.count; i++) {
        free((char *)settings->host_table.rows[i].name);
        free((char *)settings->host_table.rows[i].help);
    }
    free((Param *)settings->host_table.rows);
    free(settings);
}

bool settings_set(Settings *settings, const char *name, const char *text, Error *error) {
    return params_find(&settings->host_table, name)
               ? params_set(&settings->host_table, settings->host, name, text, error)
               : params_set(&settings->client->params, settings->params, name, text, error);
}

bool settings_parse(Settings *settings, const char *json, const char *folder, Error *error) {
    return param_sets_parse(SETTINGS_SETS(settings), 2, json, folder, error);
}

bool settings_load(Settings *settings, const char *preset, const char *folder, Error *error) {
    AUTO_FREE char *path = preset_find(settings->client->name, preset, folder, error);
    return path && param_sets_load(SETTINGS_SETS(settings), 2, path, PRESET_VERSION, error);
}

bool settings_save(const Settings *settings, const char *path, bool with_host, Error *error) {
    return param_sets_save(SETTINGS_SETS(settings), 1 + with_host, path, PRESET_VERSION, error);
}

static bool preset_edit(const Settings *loaded, Edits *edits, Error *error) {
    for (int i = 0; i < edits->table->count; i++) {
        const Param *param = &edits->table->rows[i];
        Value value = value_get(param, loaded->params);
        if (value_equal(param, value, value_get(param, edits->values)))
            continue;
        if (param->when == START)
            return fail_input(error, "it changes \"%s\", which is set at start only", param->name);
        if (param->when == LIVE)
            edits_set(edits, nullptr, 0, param,
                      value_swap(param, loaded->params, value_default(param)));
    }
    return true;
}

bool settings_edit(const Settings *settings, const char *path, Edits *edits, Error *error) {
    Settings *loaded = settings_new(settings->client);
    for (int i = 0; i < edits->table->count; i++) {
        const Param *param = &edits->table->rows[i];
        if (param->when != LIVE || param->kept)
            value_replace(param, loaded->params,
                          value_copy(param, value_get(param, edits->values)));
    }
    bool done = settings_load(loaded, path, nullptr, error) &&
                (preset_edit(loaded, edits, error) || fail_within(error, "%s", path));
    settings_free(loaded);
    return done;
}
