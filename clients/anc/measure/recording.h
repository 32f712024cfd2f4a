// A few seconds of the noise alone, from a file or through the client's ports.
#pragma once

#include "common/host/settings.h"
#include "common/io/audio.h"

constexpr double LEAST_RECORDING = 2.0;  // seconds
constexpr double MOST_RECORDING = 120.0; // likewise

typedef struct {
    const char *file; // nullptr records through JACK
    double seconds;   // to record, or the most to read
    int refs, mics;   // the channels, in this order; for a file, 0 microphones means the rest
    int rate;         // to convert to, or 0
} RecordingPlan;

typedef struct {
    Audio audio; // without DC; no channels if the user stopped it
    int period;  // JACK's, or 0 for a file
} NoiseRecording;

bool recording_take(NoiseRecording *, const Settings *, RecordingPlan, Error *);

// Some of its channels, without a copy.
Audio recording_channels(const NoiseRecording *, int first, int count);

// Filters are fitted to the frames before this one, and judged on the rest.
int64_t recording_split(const NoiseRecording *);
