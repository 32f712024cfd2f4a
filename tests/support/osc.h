// OSC for tests: one UDP socket on loopback that sends, asks and listens.
//
// A message is written as `oscsend` takes it: "/anc/step f 0.2", "/fmgen/start",
// "/fmgen/preset/load s engine". The types are i h f d s T F; a text holds no space or semicolon.
#pragma once

#include "tests/support/check.h"

typedef struct Osc Osc;

// Lives until the Osc closes.
typedef struct {
    const char *address, *types;
    int count;
    const double *numbers; // per argument; NAN for a text
    const char *text;      // the first text among them, or ""
    double time;           // its bundle's tag, like osc_now; 0 without one
    int packet;            // the same for the messages of one bundle
} OscMessage;

int osc_free_port(); // not in use now, and never given out twice

// Sends to `port`, which may be 0 for only listening.
Osc *osc_open(int port);
void osc_close(Osc *);
void osc_close_all();      // server_stop does this
int osc_port(const Osc *); // where it listens, for --osc-send 127.0.0.1:PORT

void osc_send(Osc *, const char *format, ...) PRINTF_LIKE(2);
// Messages separated by ";" as one bundle, for `time` (osc_now() + 0.5), or at once for 0.
void osc_bundle(Osc *, double time, const char *format, ...) PRINTF_LIKE(3);
void osc_send_bytes(Osc *, const void *bytes, size_t size);
double osc_now(); // wall-clock seconds since 1970

// The next message to this address (nullptr for any), dropping others; nullptr if none comes in
// time.
const OscMessage *osc_receive(Osc *, const char *address, double seconds);
// The same, but fails the test after a minute.
const OscMessage *osc_expect(Osc *, const char *address);
// Drops whatever has arrived.
void osc_drain(Osc *);

// Drops whatever has arrived, then asks until the answer comes. So it also waits for a client to
// start, and for earlier messages to be handled.
const OscMessage *osc_query(Osc *, const char *address);
double osc_number(Osc *, const char *address); // the answer's first argument
