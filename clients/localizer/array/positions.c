// Arrays of spaced microphones: the file of positions, and which directions they tell apart.
#include "clients/localizer/array/array.h"
#include "common/io/csv.h"

constexpr int FEWEST_MICROPHONES = 4;

constexpr double CLOSEST = 0.001; // metres between two microphones
constexpr double THIN = 0.02;     // of its width: an array no thicker than this is flat

double positions_width(const Point *positions, int count) {
    double width = 0;
    for (int m = 0; m < count; m++)
        for (int n = 0; n < m; n++)
            width = fmax(width, point_length(point_add(positions[m], positions[n], -1)));
    return width;
}

// The longest of the offsets from the first position, with two axes (or zeros) taken out.
static Point longest_offset(const Point *positions, int count, Point first, Point second) {
    Point longest = {};
    for (int m = 1; m < count; m++) {
        Point offset = point_add(positions[m], positions[0], -1);
        offset = point_across(point_across(offset, first), second);
        if (point_length(offset) > point_length(longest))
            longest = offset;
    }
    return longest;
}

Region positions_region(const Point *positions, int count) {
    Region region = WHOLE_SPHERE;
    double thin = THIN * positions_width(positions, count);
    Point zero = {}, along = point_unit(longest_offset(positions, count, zero, zero));
    Point across = longest_offset(positions, count, along, zero);
    if (point_length(across) <= thin) { // a line hears one half circle, towards the front or left
        region.side = direction_beside(along);
        region.axis = point_cross(along, region.side);
        region.low = region.high = 0;
    } else if (point_length(longest_offset(positions, count, along, point_unit(across))) <= thin) {
        Point normal = point_cross(along, point_unit(across)); // up, or else front, or else left
        double sign = fabs(normal.z) > 0.1 ? normal.z : fabs(normal.x) > 0.1 ? normal.x : normal.y;
        region.side = point_scale(normal, copysign(1, sign));
    }
    return region;
}

static bool positions_take(Array *array, const Csv *csv, Error *error) {
    if (csv->rows < FEWEST_MICROPHONES || csv->rows > MAX_CHANNELS)
        return fail_input(error, "it lists %d microphones, but an array has %d to %d", csv->rows,
                          FEWEST_MICROPHONES, MAX_CHANNELS);
    array->channels = csv->rows;
    Point *positions = array->positions, centre = {};
    for (int m = 0; m < csv->rows; m++) {
        const CsvCell *row = csv_row(csv, m);
        positions[m] = (Point){row[0].number, row[1].number, row[2].number};
        centre = point_add(centre, positions[m], 1. / csv->rows);
        for (int n = 0; n < m; n++)
            if (point_length(point_add(positions[m], positions[n], -1)) < CLOSEST)
                return fail_input(error, "the microphones of lines %d and %d are in the same place",
                                  csv->lines[n], csv->lines[m]);
    }
    double width = positions_width(positions, csv->rows);
    if (width > MAX_ARRAY_WIDTH)
        return fail_input(error,
                          "the array is %g m wide, and the limit is %g m: positions are in "
                          "metres",
                          width, MAX_ARRAY_WIDTH);
    for (int m = 0; m < csv->rows; m++)
        positions[m] = point_add(positions[m], centre, -1);
    array->region = positions_region(positions, csv->rows);
    return true;
}

bool positions_read(Array *array, const char *path, Error *error) {
    static const CsvColumn columns[] = {{"x", true}, {"y", true}, {"z", true}};
    Csv csv = {};
    bool done = csv_read(&csv, path, columns, COUNT(columns), error) &&
                (positions_take(array, &csv, error) || fail_within(error, "%s", path));
    csv_free(&csv);
    return done;
}
