// Rigs under `tacet run`, for live tests.
#pragma once

#include "tests/support/jack.h"

// Writes a rig from JSON in which ' stands for ", and returns its path.
const char *rig_file(const char *json);
// `tacet run` with these words, once it says that it is running.
Program *rig_start(const char *words);

// The demo rig on the back end under test, with an OSC socket to each client.
typedef struct {
    Program *program;
    Osc *fmgen, *room, *anc, *localizer;
} Demo;

Demo demo_start(const char *environment, const char *options); // the first goes before the command
// Waits, in audio time, until the noise is down and the localizer finds the source.
void demo_await_working(const Demo *);

// Records the room's first microphone: its level in dB over half a second.
Probe *microphone_open();
double microphone_level(Probe *);
