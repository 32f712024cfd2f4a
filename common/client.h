// The contract between a client and the hosts that run it. Read this first.
//
// A client is a table of parameters and an engine. The engine sees buffers and parameters, never
// JACK, OSC or JSON, so live use, offline commands, tests and benchmarks all run the same code.
//
// Two threads enter an engine. The audio thread calls the functions marked REALTIME. The control
// thread calls the rest, one at a time; `prepare`, `discard` and `report` overlap the audio thread.
#pragma once

#include "common/base/base.h"
#include "common/param/edits.h"
#include "common/report.h"

#include <stdatomic.h>

typedef struct Engine Engine;   // cast to the client's own type
typedef struct Change Change;   // likewise
typedef struct Command Command; // common/command/command.h
typedef struct Gpu Gpu;         // gpu/gpu.h

constexpr int MAX_PORT_GROUPS = 6;
constexpr int MAX_MIDI_EVENTS = 256;
constexpr int MAX_PERIOD = 8192;

typedef enum { PORT_IN, PORT_OUT, PORT_MIDI_OUT } PortKind;

// "err" makes the ports err_1, err_2, ... and the option --connect-err.
typedef struct {
    const char *name;
    PortKind kind;
    const char *help;
    bool single;      // at most one port, named without a number
    bool loudspeaker; // closes an acoustic loop, so its connections are made last
} PortGroup;

typedef struct {
    int count[MAX_PORT_GROUPS]; // in the order of Client.groups
    int latency;                // frames from an input to the outputs that it feeds
} Ports;

typedef struct {
    int rate, period;
    int threads; // for the CPU back end; at least 1
    Gpu *gpu;    // nullptr selects the CPU back end
    bool trial;  // only timed and thrown away: it does its full work, and writes and prints nothing
    // The engine that this one replaces after a period change or a device error, or nullptr. It is
    // no longer processing and its GPU may be dead: take over its state from host memory.
    Engine *previous;
} Setup;

typedef struct {
    int offset; // frames into the block
    uint8_t bytes[3];
} MidiEvent;

typedef struct {
    int count;
    MidiEvent events[MAX_MIDI_EVENTS];
} MidiOut;

typedef struct {
    int frames;       // the period; 1 to the period for a client with `any_length`
    int64_t frame;    // the first one's index since launch; lost frames count too
    int64_t skipped;  // frames lost just before this block
    int64_t deadline; // on clock_now(). NO_DEADLINE offline and in freewheel: there the engine
                      // waits for its background work, so that results repeat
    int round_trip;   // frames of latency in the sound card that it is wired to, out and in
    const float *const *in; // every input group in order; finite, of any alignment
    float *const *out;      // every output group in order; the engine fills them
    const atomic_bool *in_connected, *out_connected;
    MidiOut *midi; // the engine appends, in time order
} Block;

typedef enum {
    BLOCK_DONE,
    BLOCK_LATE,   // no output in time: the host fades to silence, and back in with the next block
    BLOCK_FAILED, // the GPU is lost: the host builds a CPU engine from this one
} BlockStatus;

typedef struct {
    const char *name; // the default JACK name; the program is tacet-NAME
    const char *summary;
    int osc_port;
    ParamTable params;           // holds an action "panic" that silences the outputs within 0.1 s
    const Meter *meters;         // ends with {}
    const char *const *dialects; // OSC dialects besides "native", numbered from 1; nullptr-ended
    PortGroup groups[MAX_PORT_GROUPS];
    const Command *const *commands; // nullptr-ended
    const Command *bench;           // `tacet bench NAME`
    bool any_length; // the host may split a period, and does so to land a change on its sample

    // The functions of these names in gpu/gpu.h, where there is a CUDA back end.
    Gpu *(*gpu_open)(int index, Error *);
    int (*gpu_other_processes)(const Gpu *);
    // Roughly the seconds that one CPU core spends per second of audio. `auto` times both back
    // ends only where this leaves the choice in doubt.
    double (*cost)(const Setup *, const void *params);

    // Takes all it will need and fills in the ports. It keeps no pointer into `params`.
    Engine *(*create)(const Setup *, const void *params, Ports *, Error *);
    void (*destroy)(Engine *);
    BlockStatus (*process)(Engine *, const Block *) REALTIME;
    // Optional: waits until the work that the blocks so far have caused is done.
    void (*settle)(Engine *);

    // A live change is one message, bundle or preset. `params` already holds the new values.
    // `prepare` checks them and builds whatever `apply` will swap in; if it returns nullptr, the
    // host undoes the edits. Prepared changes are applied in order, between blocks, and then come
    // back to `discard` with whatever was swapped out.
    Change *(*prepare)(Engine *, const void *params, Edits *, Error *);
    void (*apply)(Engine *, Change *) REALTIME;
    void (*discard)(Change *);

    // Optional. Called every few milliseconds, after each offline block, and before `destroy`.
    void (*report)(Engine *, Report *);
} Client;

static inline int client_group_count(const Client *client) {
    int count = 0;
    while (count < MAX_PORT_GROUPS && client->groups[count].name)
        count++;
    return count;
}
