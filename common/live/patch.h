// The connections that a client was asked for: made, and made again when their ports come back.
// Requests to the server can take several periods each, so a thread of its own makes them.
#pragma once

#include "common/live/graph.h"

Patch *patch_create(Graph *, Error *);
void patch_stop(Patch *);    // before JACK is left. Both accept nullptr
void patch_destroy(Patch *); // after

// See live_connect.
bool patch_add(Patch *, const char *from, const char *to, bool must_exist, Error *);
bool patch_add_options(Patch *, Error *); // those of the --connect options

// The graph has changed; `port` names one that has just appeared, or is nullptr.
void patch_notice(Patch *, const char *port);
// Sets its thread to work after a change, or to retry ports whose client was not ready.
void patch_serve(Patch *, bool retry);
void patch_settle(Patch *); // waits until what can be connected is
