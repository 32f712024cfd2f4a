// Everything that one client is started with: its own parameters, and the host's.
#pragma once

#include "common/client.h"

typedef enum { BACKEND_AUTO, BACKEND_CPU, BACKEND_CUDA } Backend;
extern const char *const backend_names[];

typedef struct {
    char *name, *server;
    int backend, gpu, threads;
    int osc_port; // 0 takes a free one
    char *osc_bind;
    List osc_send;
    char *connect[MAX_PORT_GROUPS];
} HostParams;

typedef struct {
    const Client *client;
    void *params;
    HostParams *host;
    ParamTable host_table; // differs by client, in its defaults and --connect options
} Settings;

// The client's set and the host's.
#define SETTINGS_SETS(settings)                                                                    \
    ((ParamSet[]){{&(settings)->client->params, (settings)->params},                               \
                  {&(settings)->host_table, (settings)->host}})

Settings *settings_new(const Client *); // with the defaults
Settings *settings_copy(const Settings *);
void settings_free(Settings *); // accepts nullptr

// One value of the client's or the host's, as an option would set it.
bool settings_set(Settings *, const char *name, const char *text, Error *);
// Values from a JSON object. Paths in it are relative to `folder`, or to the working folder if
// nullptr.
bool settings_parse(Settings *, const char *json, const char *folder, Error *);
// A preset: a file (relative to `folder` likewise), or the name of a user's or a shipped one.
bool settings_load(Settings *, const char *preset, const char *folder, Error *);
bool settings_save(const Settings *, const char *path, bool with_host, Error *);
// Loads a preset into a running client, as edits. LIVE values that it does not name go back to
// their defaults, unless they are `kept`.
bool settings_edit(const Settings *, const char *path, Edits *, Error *);
