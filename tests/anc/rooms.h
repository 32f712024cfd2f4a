// The rooms and the sounds that the tests of noise control play.
#pragma once

#include "common/acoustics/acoustics.h"
#include "common/dsp/butterworth.h"
#include "common/io/audio.h"
#include "tests/support/check.h"

#include <math.h>

constexpr int SCENE_CHANNELS = 128;

// These live until the test program ends.
const Acoustics *room_lab(const char *name);
// The loudspeakers and microphones whose bits are set.
const Acoustics *room_subset(const Acoustics *, unsigned speakers, unsigned mics);
// A shoebox with the microphones around a listener, and the sources far enough for the loop delay.
const Acoustics *room_shoebox(int rate, int sources, int speakers, int mics, double rt60,
                              int length, uint64_t seed);
// Adds feedback into the reference, with this peak gain around a filter that cancels the noise.
const Acoustics *room_with_feedback(const Acoustics *, double gain);

// The last loudspeaker becomes a second source, with the first one's lead.
const Acoustics *room_with_second_source(const Acoustics *, int lead);
// Random short responses at 8 kHz, whose noise a short filter can cancel exactly.
const Acoustics *room_exact(int sources, int speakers, int mics, uint64_t seed);
// In dB, what the best filter of this length leaves of independent sources of 100 to 1000 Hz.
double room_optimum(const Acoustics *, int loop_delay, int taps);

// A fourth-order band-pass, between two frequencies in Hz.
Butterworth sound_band(int rate, double low, double high);
// These two have unit power. The helicopter has been through the band of 100 to 1000 Hz.
Audio sound_helicopter(int rate);
double sound_harmonics(double seconds); // 100 to 200 Hz, 20 Hz apart
