// What the generator bank's tests share: playing it, its closed form, and spectra.
#pragma once

#include "clients/fmgen/fmgen.h"
#include "clients/fmgen/params.h"
#include "common/io/audio.h"
#include "tests/support/check.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

constexpr int RATE = 48000;
constexpr int64_t DAY = INT64_C(86400) * RATE;

// The members of a preset, without braces and with ' for ".
const char *preset_json(const char *members);
Offline *bank_open(int period, const char *format, ...) PRINTF_LIKE(2);
bool bank_opens(const char *members, Error *);
const FmgenParams *bank_params(const Offline *);
#define CHANGE(bank, ...) assert_ok(offline_change(bank, test_format(__VA_ARGS__), &error))

// Appends so many frames to a recording, which starts as {} and holds at most two seconds.
// Recordings live until the program ends. Their `frames` is their room; `length` is what they hold.
typedef struct {
    Audio audio;
    int length;
    MidiEvent events[1024];
    int event_count;
} Tape;
Tape *tape_new();
void tape_record(Tape *, Offline *, int frames);
Tape *bank_record(Offline *, int frames); // on a new tape; closes the bank
static inline float *tape_at(const Tape *tape, int channel) {
    return audio_channel(&tape->audio, channel);
}

// A tone's closed form in extended precision, sharing nothing with the product.
double tone_at(const Generator *, int64_t sample);
// dBFS of the largest difference from the sum of those, for a tape that began at `first`.
double tape_error(const Tape *, const FmgenParams *, int64_t first);

double decibels(double amplitude);
double peak_of(const float *samples, int count);
double difference(const float *a, const float *b, int count); // dBFS of the largest
// The phasor of a line in one second: A sin(wt + p) gives A exp(ip).
double complex line_at(const float *samples, int hertz);
// Amplitudes in one second at each whole hertz, in an array that the next call overwrites.
const double *lines_of(const float *samples);
// dBFS of the largest sample of what lies above 4 kHz, with silence before the start.
double peak_above_4k(const float *samples, int count);
