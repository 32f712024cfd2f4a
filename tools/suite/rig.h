// A rig file: several clients and the connections between their ports.
#pragma once

#include "common/host/settings.h"

#include <string.h>

constexpr int RIG_MAX_CLIENTS = 64;
constexpr int RIG_MAX_CONNECTIONS = 16384;

extern const Client *const client_types[]; // nullptr-ended
const Client *client_type_find(const char *name);

typedef struct {
    Settings *settings;
    const Settings *paths_from; // the room whose responses this ANC client takes, or nullptr
} RigClient;

// Full port names; or two prefixes that end in "_", for the ports 1, 2, ... of each.
typedef struct {
    char *from, *to;
} Connection;

static inline bool port_is_prefix(const char *port) { return port[strlen(port) - 1] == '_'; }

typedef struct {
    RigClient clients[RIG_MAX_CLIENTS]; // no two have the same name
    int client_count;
    Connection *connections;
    int connection_count;
} Rig;

extern const ParamTable rig_table; // the keys of the file

// `name` is a file, or the name of a user's or a shipped rig. Call rig_free either way.
bool rig_load(Rig *, const char *name, Error *);
void rig_free(Rig *);

// Overrides one value, given as "CLIENT/PARAMETER=VALUE".
bool rig_set(Rig *, const char *assignment, Error *);

// The index of the client whose name comes before the first `separator` in `text`, or -1.
int rig_find(const Rig *, const char *text, char separator);
