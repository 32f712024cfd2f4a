// The client's side of the New Session Manager protocol, API 1.1: announce, open and save.
#pragma once

#include "common/host/settings.h"
#include "common/osc/udp.h"

typedef struct {
    int socket; // -1 without a manager; then the functions below do nothing
    Peer manager;
    char *path; // the preset that the session keeps for this client
} Session;

// Announces itself to the manager in NSM_URL, if one answers, and takes the name and the preset
// that it is given.
bool session_join(Session *, Settings *, Error *);
void session_leave(Session *);

// Waits for so long, and is true if the manager has asked.
bool session_asks_to_save(Session *, double seconds);

// These answer the manager. The error is nullptr for success.
void session_opened(Session *, const Error *);
void session_saved(Session *, const Error *);
