// A JACK client for tests that plays buffers and records audio and MIDI.
#pragma once

#include "common/io/audio.h"
#include "tests/support/check.h"

typedef struct Probe Probe;

typedef struct {
    Audio audio;       // one channel per input; frames that the server skipped are left out
    uint32_t start;    // JACK's frame time of the first frame
    int64_t skipped;   // frames by which JACK's time jumped meanwhile
    MidiEvent *events; // each offset counts from the first frame
    int event_count;
} Recording;

// Has the ports NAME:in_1.., NAME:out_1.. and NAME:midi_in. A probe that both feeds a client and
// records it closes a loop, which costs one period.
Probe *probe_open(const char *name, int inputs, int outputs);
void probe_close(Probe *); // frees its recordings
void probe_close_all();

// From the same frame on, plays `sound` (one channel per output, or nullptr for silence) and
// records for `seconds`. The sound is copied. It plays to its end, even after the recording has
// ended.
void probe_start(Probe *, const Audio *sound, double seconds);
const Recording *probe_finish(Probe *);                                  // waits for the recording
const Recording *probe_run(Probe *, const Audio *sound, double seconds); // both of those

// Plays over and over, until the next sound.
void probe_loop(Probe *, const Audio *sound);
// Records without disturbing what is playing; probe_finish waits for it.
void probe_record(Probe *, double seconds);
// Ends the recording now, and returns what there is of it.
const Recording *probe_cut(Probe *);
// Frames recorded so far.
int64_t probe_position(const Probe *);

// Mean power in dB of all channels, between two times in seconds.
double recording_level(const Recording *, double from, double to);
