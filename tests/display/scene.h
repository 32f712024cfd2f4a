// Real clients under a private JACK server: noise, a shoebox room, and whichever listen to it.
#pragma once

#include "tests/support/jack.h"

typedef struct {
    int port; // of its OSC
    Osc *osc;
} Player;

// The server, a generator of noise, and the room that it sounds in.
void scene_start(Player *fmgen, Player *room);
Player scene_add_localizer();
Player scene_add_anc();

Player player_start(const char *name, const char *command); // waits until it answers
