// Impulse responses of a rectangular room, by image sources with fractional delays.
//
// Positions are metres from a corner of the floor: x to the front, y to the left, z up.
#pragma once

#include "common/base/base.h"

constexpr double SPEED_OF_SOUND = 343.0; // m/s

typedef struct {
    double x, y, z;
} Point;

typedef struct {
    Point size;
    double rt60; // seconds for the reverberation to fall by 60 dB; 0 gives a free field
    int rate, length;
} Shoebox;

// Each call overwrites `length` taps per response. The direct sound has a gain of 1 at 1 m, and
// comes `delay` samples later than its distance says. Any thread may call these.

// To an omnidirectional microphone.
void shoebox_response(const Shoebox *, Point source, Point microphone, double delay, float *taps);

// To an ideal XYZO array, with equal gains on axis: taps[4][length] in the order X Y Z O.
void shoebox_array_response(const Shoebox *, Point source, Point array, double delay, float *taps);

// About how many image sources one response sums, at some nanoseconds each.
double shoebox_images(const Shoebox *, double delay);

// The point at an azimuth (degrees from +x towards +y), elevation (degrees up) and distance.
Point point_towards(Point from, double azimuth, double elevation, double distance);
