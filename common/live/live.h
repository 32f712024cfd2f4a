// The live host: one client under JACK, with its OSC port and its control thread.
#pragma once

#include "common/host/settings.h"

typedef struct Live Live;

// Copies the settings, joins JACK and makes the --connect connections. It is silent until
// live_start, so that no connection cuts into a sound.
Live *live_open(const Settings *, Error *);
void live_settle(Live *); // waits for its connections: do so for all before starting any
void live_start(Live *);
int live_osc_port(const Live *);
const char *live_port(const Live *, int index); // an audio port's full name; nullptr after the last
// Starts the fade to silence without waiting, so that several clients can fade together.
void live_fade(Live *);
// Fades out and leaves JACK. False if the client had ended with an error. Accepts nullptr.
bool live_close(Live *, Error *);
// True once the engine has finished, or the server has gone.
bool live_ended(const Live *);

// Connects two ports by full name now, and again whenever one of them comes back. Connections to
// and from loudspeaker groups are kept last. With `must_exist`, a missing port is an error.
// Call it on the client whose loudspeaker port this is, or else on the one that receives.
bool live_connect(Live *, const char *from, const char *to, bool must_exist, Error *);

// Opens, runs until the client ends or a signal comes, and closes.
bool live_run(const Settings *, Error *);
