// Directions, rotations and map cells.
#include "clients/localizer/geometry.h"

#include "clients/localizer/localizer.h"

Point direction_from_angles(double azimuth, double elevation) {
    return point_towards((Point){}, azimuth, elevation, 1);
}

bool direction_check_angles(double azimuth, double elevation, Error *error) {
    return (fabs(azimuth) <= 360 && fabs(elevation) <= 90) ||
           fail_input(error,
                      "a direction is an azimuth up to 360 and an elevation up to 90 degrees "
                      "either way, such as -30 and 15");
}

double direction_azimuth(Point u) { return atan2(u.y, u.x) / DEGREE; }

double direction_elevation(Point u) { return atan2(u.z, hypot(u.x, u.y)) / DEGREE; }

double direction_distance(Point a, Point b) {
    return atan2(point_length(point_cross(a, b)), point_dot(a, b)) / DEGREE;
}

Point direction_beside(Point u) {
    return point_unit(point_across(fabs(u.x) < 0.8 ? (Point){1, 0, 0} : (Point){0, 1, 0}, u));
}

Point direction_of_many(int index, int count) {
    double golden_angle = 180 * (3 - sqrt(5));
    return direction_from_angles(index * golden_angle, asin(1 - (2. * index + 1) / count) / DEGREE);
}

Rotation rotation_from_angles(double yaw, double pitch, double roll) {
    Point front = direction_from_angles(yaw, pitch), level = direction_from_angles(yaw + 90, 0);
    Point left = point_add(point_scale(level, cos(roll * DEGREE)), point_cross(front, level),
                           sin(roll * DEGREE));
    return (Rotation){front, left, point_cross(front, left)};
}

Point rotation_apply(const Rotation *rotation, Point u) {
    return point_add(point_add(point_scale(rotation->front, u.x), rotation->left, u.y),
                     rotation->up, u.z);
}

Point rotation_undo(const Rotation *rotation, Point u) {
    return (Point){point_dot(rotation->front, u), point_dot(rotation->left, u),
                   point_dot(rotation->up, u)};
}

Point region_nearest(const Region *region, Point u) {
    u = point_add(u, region->side, -2 * fmin(point_dot(u, region->side), 0));
    double height = point_dot(u, region->axis), allowed = CLAMP(height, region->low, region->high);
    if (allowed == height)
        return u;
    Point outward = point_across(u, region->axis);
    outward = point_length(outward) > 1e-9 ? point_unit(outward) : direction_beside(region->axis);
    return point_add(point_scale(outward, sqrt(1 - allowed * allowed)), region->axis, allowed);
}

Point map_cell_direction(int cell) {
    int row = cell / MAP_COLUMNS, column = cell % MAP_COLUMNS;
    return direction_from_angles((column + 0.5) * MAP_STEP - 180, 90 - (row + 0.5) * MAP_STEP);
}

int map_cell_at(Point u) {
    int row = (int)((90 - direction_elevation(u)) / MAP_STEP);
    int column = (int)((direction_azimuth(u) + 180) / MAP_STEP);
    return MIN(row, MAP_ROWS - 1) * MAP_COLUMNS + column % MAP_COLUMNS;
}
