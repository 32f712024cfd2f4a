// Those who hear a client's meters and changes: --osc-send destinations and subscribers.
#pragma once

#include "common/host/settings.h"
#include "common/osc/packet.h"

constexpr int MAX_DESTINATIONS = 32;
constexpr int MAX_SUBSCRIBERS = 16;

typedef struct {
    Peer peer;
    int socket, dialect;
    int64_t refused_since, refused_last; // its port has been closed between these times
} Listener;

typedef struct {
    int socket;                                         // the client's own
    Listener items[MAX_DESTINATIONS + MAX_SUBSCRIBERS]; // the destinations come first
    int destinations, count;
} Listeners;

bool listeners_open(Listeners *, const Settings *, Error *); // binds the client's socket too
void listeners_close(Listeners *);

bool listeners_have_room(const Listeners *, const Peer *, Error *);
void listeners_add(Listeners *, const Peer *);
void listeners_remove(Listeners *, const Peer *);
bool listeners_hold(const Listeners *, const Peer *);
// Drops subscribers whose port has stayed closed.
void listeners_prune(Listeners *);

unsigned listeners_dialects(const Listeners *); // as Report.dialects
void listeners_send(const Listeners *, int dialect, const char *bytes, size_t size);
