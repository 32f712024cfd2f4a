// The offline host: runs an engine block by block on buffers, as fast as it goes.
#pragma once

#include "common/host/settings.h"

typedef struct {
    int rate, period;
    double seconds; // the audio to come, if known: `auto` starts no GPU for a short job
} OfflineFormat;

typedef struct Offline Offline;

// Receives what the engine sends in the native dialect.
typedef void OfflineListener(void *context, int64_t frame, const Message *);

struct Offline {
    int rate, period;
    int inputs, outputs;
    Ports ports;
    float **in, **out; // a period each, every group in order; the pointers may be redirected
    MidiOut midi;      // of the last step
    int64_t frame;     // of the next step; advance it to skip frames
    int64_t patience;  // nanoseconds that a step may take; 0 for no deadline
    int late;          // steps that missed it
    bool finished;     // the engine has ended the run
    OfflineListener *listener;
    void *listener_context;
    struct Instance *instance;
};

// Copies the settings. Says which back end `auto` took.
Offline *offline_open(const Settings *, OfflineFormat, Error *);
void offline_close(Offline *); // accepts nullptr

// Runs one block and then the engine's report. `frames` is the period, or less with `any_length`.
bool offline_step(Offline *, int frames, Error *);
// The two halves of a step, for benchmarks: what the audio thread does, and the control thread.
void offline_process(Offline *, int frames) REALTIME;
bool offline_serve(Offline *, Error *);
void offline_settle(Offline *); // waits for the engine's background work

// One live change before the next step, written as OSC addresses without the client's name, each
// with its arguments: "step 0.2; generator/3/frequency 440; reset". Paths may lie anywhere.
bool offline_change(Offline *, const char *messages, Error *);
// Replaces the engine as a JACK period change would. `in` and `out` move.
bool offline_set_period(Offline *, int period, Error *);

Engine *offline_engine(const Offline *);
Backend offline_backend(const Offline *);
