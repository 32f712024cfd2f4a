// OSC datagrams to and from plain structs, through liblo.
#pragma once

#include "common/osc/udp.h"
#include "common/param/value.h"
#include "common/report.h"

constexpr int MAX_BUNDLE_DEPTH = 8;
constexpr int MAX_ADDRESS = 255;

// One received message. Times are seconds since 1970, and 0 means at once.
typedef struct {
    const char *address;
    const Argument *arguments; // i h f d T F are numbers, s and S are text
    int count;
    double time;
    const char *types;
    void *message; // liblo's, which holds the texts
} Request;

typedef struct {
    Request *requests; // in order, with nested bundles flattened
    int count;
} Packet;

// All or nothing. The addresses point into `bytes`.
bool packet_decode(Packet *, const char *bytes, size_t size, Error *);
void packet_free(Packet *);

// These return the size, or 0 if it would not fit. A relative address goes under /`name`/.
size_t message_encode(char bytes[MAX_DATAGRAM], const char *name, const Message *);
size_t bundle_encode(char bytes[MAX_DATAGRAM], const char *name, double time, const Message *,
                     int count);

double wall_clock_now(); // seconds since 1970
