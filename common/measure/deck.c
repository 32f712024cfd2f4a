// The take belongs to the audio thread while the deck is busy, and to its owner otherwise.
#include "common/measure/deck.h"

#include "common/base/arena.h"

#include <math.h>
#include <string.h>

constexpr double FADE_SECONDS = 0.015;

struct Deck {
    Arena arena;
    int inputs, outputs, frames;
    int fade, faded; // frames that a stop takes, and has taken
    Take take;
    float *recording;
    bool spoilt;
    int round_trip;
    atomic_int position;
    atomic_bool busy, stopped, *connected;
};

Deck *deck_create(int rate, int inputs, int outputs, int frames, Error *error) {
    Arena arena = {};
    Deck *deck = ARENA_NEW(&arena, Deck, 1);
    float *recording = ARENA_NEW(&arena, float, (size_t)inputs *frames);
    atomic_bool *connected = ARENA_NEW(&arena, atomic_bool, inputs + outputs);
    if (!arena_check(&arena, error)) {
        arena_free(&arena);
        return nullptr;
    }
    *deck = (Deck){arena,
                   inputs,
                   outputs,
                   frames,
                   (int)(FADE_SECONDS * rate),
                   .recording = recording,
                   .connected = connected};
    return deck;
}

void deck_destroy(Deck *deck) {
    if (deck)
        arena_free(&deck->arena);
}

static void take_advance(Deck *deck, const Block *block, bool stopped) REALTIME {
    const Take *take = &deck->take;
    int at = deck->position, frames = MIN(block->frames, deck->frames - at);
    deck->spoilt |= at && block->skipped;
    deck->round_trip = block->round_trip;
    for (int i = 0; i < deck->inputs; i++)
        memcpy(deck->recording + (size_t)i * deck->frames + at, block->in[i],
               sizeof(float) * frames);
    for (int t = 0; take->signal && t < MIN(frames, take->length - at); t++) {
        float gain = take->gain;
        if (stopped)
            gain *= 0.5f + 0.5f * cosf(M_PI * MIN(deck->faded + t, deck->fade) / deck->fade);
        block->out[take->output][t] = gain * take->signal[at + t];
    }
    deck->position = at + frames;
    if (at + frames == deck->frames)
        deck->busy = false;
}

bool deck_process(Deck *deck, const Block *block) {
    for (int i = 0; i < deck->inputs + deck->outputs; i++)
        atomic_store_explicit(&deck->connected[i],
                              i < deck->inputs ? block->in_connected[i]
                                               : block->out_connected[i - deck->inputs],
                              memory_order_relaxed);
    for (int i = 0; i < deck->outputs; i++)
        memset(block->out[i], 0, sizeof(float) * block->frames);
    if (deck->faded >= deck->fade)
        return false;
    bool stopped = deck->stopped;
    if (deck->busy)
        take_advance(deck, block, stopped);
    deck->faded += stopped ? block->frames : 0;
    return true;
}

void deck_stop(Deck *deck) { deck->stopped = true; }

DeckState deck_state(const Deck *deck) {
    bool busy = deck->busy; // first, so that a take that ended in a fade never counts as whole
    return deck->stopped ? DECK_STOPPED : busy ? DECK_BUSY : DECK_IDLE;
}

void deck_start(Deck *deck, Take take) {
    deck->take = take;
    deck->spoilt = false;
    deck->position = 0;
    deck->busy = true;
}

double deck_progress(const Deck *deck) { return (double)deck->position / deck->frames; }

bool deck_connected(const Deck *deck, int port) { return deck->connected[port]; }

float *deck_recording(const Deck *deck) { return deck->recording; }

bool deck_spoilt(const Deck *deck) { return deck->spoilt; }

int deck_round_trip(const Deck *deck) { return deck->round_trip; }
