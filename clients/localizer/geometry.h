// Directions as unit vectors (x to the front, y to the left, z up), rotations, and map cells.
#pragma once

#include "common/acoustics/shoebox.h"

#include <math.h>

constexpr double DEGREE = M_PI / 180;

static inline double point_dot(Point a, Point b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline double point_length(Point a) { return sqrt(point_dot(a, a)); }
static inline Point point_scale(Point a, double by) {
    return (Point){a.x * by, a.y * by, a.z * by};
}
// a + scale b
static inline Point point_add(Point a, Point b, double scale) {
    return (Point){a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z};
}
static inline Point point_cross(Point a, Point b) {
    return (Point){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
static inline Point point_unit(Point a) { return point_scale(a, 1 / point_length(a)); }
// The part of `a` at right angles to the unit vector `axis`.
static inline Point point_across(Point a, Point axis) {
    return point_add(a, axis, -point_dot(a, axis));
}

// All angles are degrees.
Point direction_from_angles(double azimuth, double elevation);
bool direction_check_angles(double azimuth, double elevation, Error *); // as a user gave them
double direction_azimuth(Point);
double direction_elevation(Point);
double direction_distance(Point, Point);
Point direction_beside(Point);                 // some direction at right angles
Point direction_of_many(int index, int count); // spread evenly over the sphere

// Where the array's own axes point in the room.
typedef struct {
    Point front, left, up;
} Rotation;

Rotation rotation_from_angles(double yaw, double pitch, double roll);
Point rotation_apply(const Rotation *, Point); // from the array's axes to the room's
Point rotation_undo(const Rotation *, Point);

// The directions that an array can tell apart: those whose component along `axis` lies between
// `low` and `high`, and that are not behind `side`, which may be zero.
typedef struct {
    Point axis, side;
    double low, high;
} Region;

#define WHOLE_SPHERE ((Region){.axis = {0, 0, 1}, .low = -1, .high = 1})

Point region_nearest(const Region *, Point);

Point map_cell_direction(int cell);
int map_cell_at(Point);
