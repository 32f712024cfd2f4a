// The signal path's state, shared by its audio side and by what other threads call.
#pragma once

#include "clients/anc/lms/model.h"

#include <pthread.h>

// Hands the newest of three slots from one thread to another, without either waiting.
typedef struct {
    int writing, reading;
    atomic_int between; // with RELAY_FRESH until the reader has taken it
} Relay;

constexpr int RELAY_SLOTS = 3;
constexpr int RELAY_FRESH = 4;
#define RELAY_EMPTY ((Relay){0, 1, 2})

static inline void relay_publish(Relay *relay) {
    relay->writing = atomic_exchange(&relay->between, relay->writing | RELAY_FRESH) & ~RELAY_FRESH;
}

static inline bool relay_waiting(const Relay *relay) { return relay->between & RELAY_FRESH; }

// True if `reading` is now a newer slot.
static inline bool relay_take(Relay *relay) {
    if (!relay_waiting(relay))
        return false;
    relay->reading = atomic_exchange(&relay->between, relay->reading) & ~RELAY_FRESH;
    return true;
}

typedef struct {
    float *taps;   // like Plan.filters
    int64_t offer; // the number of the last offer that it has taken account of
} FilterSlot;

struct Lms {
    Plan plan;
    Gpu *gpu;
    int rate, threads, path_length;

    // The audio thread's.
    Device *device;
    Program programs[PROGRAM_COUNT];
    uint32_t serial;
    int head;
    int64_t gap; // samples lost since the last block that went in
    int unsound; // samples until the histories can be learnt from
    int altered; // samples until gain and limiter have left no trace at the microphones
    float gain, blend, limiting;
    bool resetting;
    bool moving; // the last block found a move, which the next one makes
    int64_t offer_taken;
    bool changed, copying; // since the last snapshot began; one is on its way
    int snapshot_wait;     // samples

    // Between threads.
    Relay offer_relay, snapshot_relay, model_relay;
    FilterSlot offers[RELAY_SLOTS], snapshots[RELAY_SLOTS];
    Model models[RELAY_SLOTS];
    _Atomic int64_t offers_made;

    // The other threads', under the locks.
    pthread_mutex_t filter_lock, model_lock;
    Device *courier;
    float *offered; // the last offer, in host memory
};

// Takes what the handing over needs, and offers the filter to start from.
bool handover_open(Lms *, const float *filter, Error *);
