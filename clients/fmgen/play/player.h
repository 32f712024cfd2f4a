// The player is all that the audio thread runs: the transport, the takes and the markers.
#pragma once

#include "clients/fmgen/play/markers.h"
#include "clients/fmgen/play/take.h"
#include "common/base/ring.h"
#include "common/dsp/samples.h"

// What happened, for the control thread.
typedef enum {
    EVENT_SET,
    EVENT_START,
    EVENT_STOP,
    EVENT_PANIC,
    EVENT_DONE, // the protocol has run out
    EVENT_ONSET,
    EVENT_OFFSET,
    EVENT_TICK,
    EVENT_XRUN,
    EVENT_LATE,
    EVENT_LOST, // events that found no room
    EVENT_END,
} EventKind;

typedef struct {
    EventKind kind;
    int64_t frame;
    int64_t count; // the repeat, from 1; or how many frames or events were lost
    int step, code;
    const char *label; // lives as long as its take
    char *notes;       // for EVENT_SET: texts, one after another, until an empty one. To be freed
} Event;

// One live change, ready for the audio thread.
struct Change {
    int64_t serial;
    bool playing, sets_playing, panics;
    float gain;
    int ramp;
    int64_t tick_interval;
    Take *take;       // a new one, or nullptr
    bool keeps_clock; // it carries on from the old one's time
    VoiceEdit *edits;
    int edit_count;
    char *notes; // or nullptr
};

typedef struct {
    int rate, outputs;
    float limit;
    const SampleLoops *sample_loops;
    Markers markers;

    Take *takes; // the current one, then those that are fading out
    bool playing, started;
    float gain;
    int ramp;
    int64_t serial, tick_interval, next_tick;
    When hush;         // a panic's fade, if it has a length
    int64_t announced; // the frame of the latest onset
    Event offset;      // is due, if it has a step

    // Shared with the control thread.
    _Atomic int64_t now, ramps_end; // frames
    _Atomic(Take *) retired;
    _Atomic float *peaks; // [output]
    Ring events;
    atomic_int lost_events;
    _Atomic int64_t finished; // the latest change when the protocol ran out; otherwise 0
    Workshop workshop;
} Player;

// Takes what it uses out of the change.
void player_apply(Player *, Change *) REALTIME;
BlockStatus player_process(Player *, const Block *) REALTIME;

// Tells what ends with the last block.
void transport_close(Player *);

// Between the two files of the player.
void player_tell(Player *, Event) REALTIME;
// Does what is due at this frame, and returns the frame at which something next is.
int64_t transport_advance(Player *, int64_t frame) REALTIME;
