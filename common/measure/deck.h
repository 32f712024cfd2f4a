// Plays a signal on one output while it records every input: one take at a time.
#pragma once

#include "common/client.h"

constexpr float CLIP_LEVEL = 0.98f; // a recording that reaches this has probably clipped

typedef struct Deck Deck;

typedef struct {
    const float *signal; // nullptr records in silence
    int length, output;
    float gain;
} Take;

// Every take lasts `frames`.
Deck *deck_create(int rate, int inputs, int outputs, int frames, Error *);
void deck_destroy(Deck *); // accepts nullptr

// Fills every output. False once it has been stopped and is silent.
bool deck_process(Deck *, const Block *) REALTIME;
void deck_stop(Deck *) REALTIME; // fades out for good; any thread may call it

// The rest is for one other thread.
typedef enum { DECK_IDLE, DECK_BUSY, DECK_STOPPED } DeckState;
DeckState deck_state(const Deck *);
void deck_start(Deck *, Take); // while idle
double deck_progress(const Deck *);
// As of the latest block. The outputs are numbered after the inputs.
bool deck_connected(const Deck *, int port);

// Of the last take, while idle.
float *deck_recording(const Deck *); // [input][frame]
bool deck_spoilt(const Deck *);      // frames were lost during it
int deck_round_trip(const Deck *);   // as in Block
