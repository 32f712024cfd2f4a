// A `paths` folder: what the loudspeakers do at the microphones, loop delay included.
#pragma once

#include "common/acoustics/responses.h"

typedef struct {
    int period; // that the loop delay belongs to
    // Periods in the loop delay: 1 inside the graph, more through a sound card, 0 if unknown.
    int loop_periods;
    Responses control;  // spkN.wav: [loudspeaker][microphone]
    Responses feedback; // spkN-ref.wav: [loudspeaker][reference]; no senders if there are none

    // Virtual microphones, or no senders. Applied to the noise alone at the real microphones,
    // `observer` gives the noise at the virtual ones, `observer_delay` samples late.
    Responses remote;   // spkN-virtual.wav: [loudspeaker][virtual microphone]
    Responses observer; // micN-virtual.wav: [microphone][virtual microphone]
    int observer_delay;
} Paths;

typedef struct {
    int rate, period; // of the run; a rate of 0 takes the paths as they were measured
    int delay;        // samples to add
    // After a period change, the period at launch, which a folder without paths.json is taken to
    // have been measured at. Otherwise 0.
    int first_period;
} PathsRequest;

// Corrects the paths for the run's rate and period where that is exact, and refuses them where it
// is not. The first period of `control`, `feedback` and `remote` is zero; their lengths may differ.
bool paths_load(Paths *, const char *folder, PathsRequest, Error *);

// Replaces the folder's paths all together, and leaves its other files alone.
bool paths_save(const Paths *, const char *folder, Error *);

void paths_free(Paths *); // accepts {}
