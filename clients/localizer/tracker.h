// Follows sources from frame to frame. Directions stay vectors, so nothing happens at +-180
// degrees or at the poles.
#pragma once

#include "clients/localizer/analysis/detect.h"

constexpr double KEEP_SCORE = 0.4; // carries a track on; a new one needs 1

typedef struct {
    int id;                    // 0 in a free slot
    Point direction, velocity; // radians a second, at right angles to the direction
    double variance[3];        // along either axis: of the angle, of both, of its rate
    Point resting; // the mean of the recent detections, which is better while it stands still
    double weight; // of that mean
    double score;
    double heard;  // when it was last detected
    double lasted; // for how long in all
} Track;

typedef struct {
    Track tracks[MAX_SOURCES];
    Detections before; // of the last update
    int last_id;
    double time; // seconds
} Tracker;

typedef struct {
    int sources;
    double hold; // seconds
    bool smooth; // otherwise a track is just where it was detected
} TrackerRules;

typedef struct {
    int id; // 0 in a free slot
    bool sounding;
    Point direction;
    float confidence;
} Source;

// Takes the detections of the frame that ends at `time`.
void tracker_update(Tracker *, const TrackerRules *, double time, const Detections *);

// sources[MAX_SOURCES], slot by slot, as of a time no earlier than the last update.
void tracker_read(const Tracker *, const TrackerRules *, double time, Source *sources);
