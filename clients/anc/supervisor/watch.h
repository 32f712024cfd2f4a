// What the levels say about the room: how loud it would be without control, whether the source has
// paused, whether the error has jumped, and whether control is making things worse.
#pragma once

#include "clients/anc/supervisor/monitor.h"

typedef struct {
    double hop; // seconds
    Levels recent;
    double slow_reference;
    double source; // the reference's level, allowing for the room's lag

    double remembered; // the reference's level while the source plays
    double age, awake; // seconds since the source began, and since it last paused
    bool paused;

    double known_noise, known_reference; // their ratio is the room without control
    Levels alone;                        // the loudest that the source has lately been known to be
    double lifetime;
    double usual; // error per reference of late; 0 if unknown

    bool useful; // the usual error is well below the noise
    bool proven; // it was when last known

    bool wary; // a probe has shown the paths to be wrong

    double excess, strain; // seconds by which the error, and the antinoise, have been too high
    double loud_for;       // seconds
    Levels since_loud;
} Watch;

typedef enum {
    ALARM_NONE,
    ALARM_LOUD, // louder than without control
    ALARM_HOWL, // likewise, and the reference has risen with it
    ALARM_DEAF, // much antinoise, and no effect
} Alarm;

// `uncontrolled` says that the loudspeakers are silent. True if a source has just begun.
bool watch_listen(Watch *, Levels, bool uncontrolled);

// Takes levels that were heard with the loudspeakers silent as the truth.
void watch_learn_silence(Watch *, Levels);

// The source has not yet filled the room.
bool watch_too_new(const Watch *);

// The level that the microphones would hear now without control, whatever the model says.
double watch_uncontrolled(const Watch *);

// The error against its usual level; 1 while that is unknown. Call it once a hop.
double watch_surprise(Watch *, Levels);

// The error is more than the source could make.
bool watch_hears_foreign(const Watch *);

// Call it once a hop while the filter plays.
Alarm watch_alarm(Watch *, Levels);
// Forgets the usual level and any alarm, after a change of filter or room.
void watch_restart(Watch *);

// What to scale the model's estimate of the noise by, so that it stays credible.
double watch_honesty(const Watch *);

// From -1 to 1, between the error and the antinoise.
double levels_correlation(Levels);
// sum = keep sum + share levels
void levels_add(Levels *sum, double keep, Levels, double share);

constexpr double WATCH_JUMP = 3.0; // a surprise this large is no chance
