// Reads a calibration table, and interpolates its decibels over the logarithm of frequency.
#include "clients/fmgen/plan/spl.h"

#include "clients/fmgen/params.h"
#include "common/io/csv.h"

#include <math.h>
#include <stdlib.h>

constexpr int CALIBRATION_VERSION = 1;
constexpr int BAND_POINTS = 512;

static const CsvColumn columns[] = {
    {"output|channel", .number = true},
    {"frequency|freq|hz", .number = true},
    {"spl|db_spl|level", .number = true},
    {"version", .number = true, .optional = true},
};

static int points_compare(const void *first, const void *second) {
    const SplPoint *a = first, *b = second;
    return a->output != b->output ? a->output - b->output
                                  : (a->frequency > b->frequency) - (a->frequency < b->frequency);
}

static bool point_read(const CsvCell *row, SplPoint *point, Error *error) {
    double output = row[0].number;
    if (row[3].number > CALIBRATION_VERSION)
        return fail_input(error, "format version %g is from a newer Tacet", row[3].number);
    if (output < 1 || output > MAX_OUTPUTS || output != floor(output))
        return fail_input(error, "the output must be a whole number from 1 to %d", MAX_OUTPUTS);
    if (row[1].number < 0.001 || row[1].number > 1e6)
        return fail_input(error, "the frequency must be from 0.001 to 1000000 Hz");
    if (row[2].number < 0 || row[2].number > 200)
        return fail_input(error, "the level must be from 0 to 200 dB SPL");
    *point = (SplPoint){(int)output, row[1].number, row[2].number};
    return true;
}

bool spl_table_read(SplTable *calibration, const char *path, Error *error) {
    Csv csv = {};
    if (!csv_read(&csv, path, columns, COUNT(columns), error))
        return false;
    SplPoint *points = memory_new(sizeof *points * csv.rows);
    *calibration = (SplTable){points, csv.rows};
    bool done = true;
    for (int i = 0; done && i < csv.rows; i++)
        done = point_read(csv_row(&csv, i), &points[i], error) ||
               fail_within(error, "%s, line %d", path, csv.lines[i]);
    qsort(points, csv.rows, sizeof *points, points_compare);
    for (int i = 1; done && i < csv.rows; i++)
        if (points_compare(&points[i - 1], &points[i]) == 0)
            done = fail_input(error, "%s: output %d has %g Hz twice", path, points[i].output,
                              points[i].frequency);
    csv_free(&csv);
    if (!done)
        spl_table_free(calibration);
    return done;
}

void spl_table_free(SplTable *calibration) {
    free(calibration->points);
    *calibration = (SplTable){};
}

// The first point that does not come before this one.
static const SplPoint *point_find(const SplTable *calibration, int output, double frequency) {
    int low = 0;
    for (int high = calibration->count; low < high;) {
        int middle = (low + high) / 2;
        if (points_compare(&calibration->points[middle], &(SplPoint){output, frequency}) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return calibration->points + low;
}

static double level_at(const SplTable *calibration, int output, double frequency) {
    const SplPoint *above = point_find(calibration, output, frequency);
    if (above->frequency == frequency)
        return above->spl;
    const SplPoint *below = above - 1;
    return below->spl + (above->spl - below->spl) * log(frequency / below->frequency) /
                            log(above->frequency / below->frequency);
}

static double band_level(const SplTable *calibration, int output, double low, double high,
                         Spread spread) {
    double power = 0;
    for (int i = 0; i < BAND_POINTS; i++) {
        double x = (i + 0.5) / BAND_POINTS;
        double frequency =
            spread == SPREAD_PINK ? low * pow(high / low, x) : low + (high - low) * x;
        power += pow(10, level_at(calibration, output, CLAMP(frequency, low, high)) / 10);
    }
    return 10 * log10(power / BAND_POINTS);
}

bool spl_table_look_up(const SplTable *calibration, int output, double low, double high,
                       Spread spread, double *spl, Error *error) {
    if (!calibration->count)
        return fail_input(error, "\"spl\" needs a calibration");
    const SplPoint *first = point_find(calibration, output, 0);
    const SplPoint *end = point_find(calibration, output + 1, 0);
    if (first == end)
        return fail_input(error, "the calibration has no rows for output %d", output);
    if (low < first->frequency || high > end[-1].frequency)
        return fail_input(error, "the calibration of output %d covers %g to %g Hz, not %g Hz",
                          output, first->frequency, end[-1].frequency,
                          low < first->frequency ? low : high);
    if (spread != SPREAD_LOUDEST) {
        *spl = band_level(calibration, output, low, high, spread);
        return true;
    }
    *spl = fmax(level_at(calibration, output, low), level_at(calibration, output, high));
    for (first = point_find(calibration, output, low); first->frequency < high; first++)
        *spl = fmax(*spl, first->spl);
    return true;
}
