// Sound scenes with known truth for the localizer's tests, and what the engine reports of them.
#pragma once

#include "clients/localizer/geometry.h"
#include "clients/localizer/localizer.h"
#include "common/dsp/random.h"
#include "common/io/audio.h"
#include "tests/support/check.h"

constexpr int RATE = 48000;
constexpr int HOP = 1920;
constexpr int FRAME = 15360;

// The positions of the measured data set, and any positions as a scratch file.
extern const Point six_omnis[6];
const char *positions_file(const char *name, const Point *positions, int count);

// Signals have one channel. Everything here that returns an Audio leaves it to be freed.
Audio audio_silence(int rate, int channels, double seconds);
Audio signal_noise(int rate, double from, double seconds, Random *); // silent until `from`
void signal_add_tone(Audio *, double hertz, double from, double phase);
// One of four dry recordings with a mean square of 1, between two silences.
Audio signal_speech(int index);
// Whether the frame that ends at `end` holds a tenth of that mean square.
bool signal_is_active(const Audio *, int64_t end);

// Each adds a source to a scene.
void scene_add_xyzo(Audio *, const Audio *signal, Point direction);
void scene_add_spaced(Audio *, const Audio *signal, Point direction, const Point *positions);
void scene_add_through(Audio *, const Audio *signal, const Audio *response);
// Independent noise on each channel, so many decibels below the scene.
void scene_add_noise(Audio *, double snr, Random *);
// Diffuse noise at an XYZO array.
Audio scene_diffuse(double seconds, Random *);

typedef struct {
    int64_t frame;
    int id;
    Point direction;
} Sighting;

typedef struct {
    Sighting *items;
    int count;
    int ids, lost;      // tracks begun and ended
    int64_t lost_frame; // of the last that ended
    float map[MAP_CELLS];
} Sightings;

void sightings_listen(Sightings *, Offline *);
void sightings_free(Sightings *);
// Plays the frames from `from` to `to`, and appends the outputs to `heard` unless that is nullptr.
void scene_play(Offline *, const Audio *, int64_t from, int64_t to, Audio *heard);
// The whole scene through a new engine with these settings.
Sightings scene_locate(const Audio *, const char *json);

// Degrees to the nearest source reported at that frame; 180 if there is none.
double sightings_error(const Sightings *, int64_t frame, Point truth);

// Errors of the estimates during active sound, over many scenes.
typedef struct {
    double errors[8192];
    int count, reports, ghosts;
} Score;

void score_add(Score *, const Sightings *, const Audio *signals, const Point *truths, int sources);
double score_median(Score *);
double score_within(const Score *, double degrees); // a share

Point direction_random(Random *);
