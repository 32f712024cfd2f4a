// A running client's OSC side. It knows the instance but not JACK, and one thread calls it.
#pragma once

#include "common/host/instance.h"
#include "common/live/listeners.h"
#include "common/live/timing.h"

constexpr int MAX_SCHEDULED = 4096;
constexpr int MAX_METERS = 48;

// The messages of one datagram that share a time tag, waiting for that time.
typedef struct {
    char *bytes;
    size_t size;
    Peer sender;
    double time;
    int64_t frame; // NO_FRAME until the time is near
} Scheduled;

typedef struct {
    const char *name;
    char *bytes; // its last message, encoded
    size_t size;
} Reading;

typedef struct {
    Report report; // first, so that the report leads back here
    Instance *instance;
    CallbackTimes *times;
    const char *name;
    Listeners listeners;
    double origin; // the wall-clock time of frame 0; its owner keeps this up to date

    Reading readings[MAX_METERS];
    int reading_count;
    Scheduled scheduled[MAX_SCHEDULED]; // in order of time
    int scheduled_count;
    size_t scheduled_bytes;
    double scheduled_origin; // held still, so that tags keep their spacing to the sample
    int64_t quiet_until;     // limits the refusals that are also printed
    char outgoing[MAX_DATAGRAM];
} Control;

// Binds the socket, so that a taken port is found before an engine is built.
Control *control_open(const Settings *, Error *);
void control_attach(Control *, Instance *, CallbackTimes *);
void control_close(Control *); // accepts nullptr

// Handles one datagram.
void control_receive(Control *, const char *bytes, size_t size, const Peer *sender);
// Runs the bundles that have come due, and serves the instance. False ends the client.
bool control_serve(Control *, Error *);
void control_panic(Control *);

// Between the files that make up the control.
void control_send(Control *, const Peer *to, const Message *);
void control_tell(void *control, const Message *); // every listener
void control_refuse(Control *, const Peer *sender, const char *reason);
// Runs the packet's requests for one time as one change.
void requests_run(Control *, const Packet *, double time, int64_t frame, const Peer *sender);
void schedule_run(Control *);
void schedule_clear(Control *);
