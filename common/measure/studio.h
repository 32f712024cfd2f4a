// A live client for commands that measure: it has another client's name, ports and connections, and
// plays silence until it is given a deck. SIGINT, SIGTERM and `panic` stop it.
#pragma once

#include "common/host/settings.h"
#include "common/io/audio.h"
#include "common/measure/sounder.h"

typedef struct Studio Studio;

Studio *studio_open(const Settings *like, const Ports *, Error *);
// Returns what the command should: `done`, or true if the user stopped it. Accepts nullptr.
bool studio_close(Studio *, bool done, Error *);

int studio_rate(const Studio *);
int studio_period(const Studio *);
bool studio_running(const Studio *); // false once stopped, or once JACK has gone or changed

// Both show their progress, and fail once the studio is no longer running.
bool studio_sound(Studio *, Sounder *, const char *label, Error *);
// Records every input. All of them must be connected, within a few seconds.
bool studio_record(Studio *, double seconds, Audio *, Error *);
