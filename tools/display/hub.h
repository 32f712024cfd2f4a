// The display's OSC side: it finds clients, keeps what they say, and passes commands on to them.
//
// One thread calls hub_serve. Any thread may call the functions below that.
#pragma once

#include "common/osc/packet.h"
#include "tools/display/display.h"

#include <cjson/cJSON.h>
#include <stdio.h>

typedef struct Hub Hub;

Hub *hub_open(const DisplayOptions *, Error *);
void hub_close(Hub *); // accepts nullptr

// Handles what arrives within a tenth of a second.
void hub_serve(Hub *);
void hub_hear(Hub *, const char *bytes, size_t size, const Peer *from); // one client's datagram
void hub_unsubscribe(Hub *);                                            // from every client

int hub_report_port(const Hub *);  // where clients send to
int hub_control_port(const Hub *); // where OSCQuery controllers send to

// Sends a packet, unchanged, to the client that its first message names; to all for a pattern.
void hub_relay(Hub *, const char *bytes, size_t size);
// The answer arrives like any other message. False if none is to be expected.
bool hub_query(Hub *, const char *address);

cJSON *hub_descriptions(Hub *); // an array; the caller deletes it

// The latest message to an address, as a packet that points into `*bytes`. The caller frees both.
bool hub_latest(Hub *, const char *address, Packet *, char **bytes);
uint64_t hub_serial(Hub *, const char *address); // changes whenever a message to it arrives

// These write elements of a bundle, each after its size, and advance the reader's `*seen`, which
// starts at 0. First: `/description s` for each new description, and `/client ssf` for every
// client: its name, its address, and the seconds since it was last heard.
void hub_write_roster(Hub *, uint64_t *seen, FILE *);
// The clients' messages, only the latest of each, and no more than a browser can take at once.
void hub_write_news(Hub *, uint64_t *seen, FILE *);
