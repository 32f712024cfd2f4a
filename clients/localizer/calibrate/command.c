// `calibrate`: from measured responses to a calibration file, and a table of how well it fits.
#include "clients/localizer/calibrate/fit.h"
#include "clients/localizer/commands.h"
#include "common/base/interrupt.h"
#include "common/io/path.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    char *output;
    double window;
} Options;

constexpr double POOR_FIT = -10; // dB

static void octave_print(const Calibration *calibration, const FitErrors *errors, int from,
                         int to) {
    double fitted = 1e-12, predicted = 1e-12;
    int order = 0;
    for (int bin = from; bin < to; bin++) {
        fitted += errors->fitted[bin] / (double)(to - from);
        predicted += errors->predicted[bin] / (double)(to - from);
        order = MAX(order, calibration->orders[bin]);
    }
    printf("%6.0f - %6.0f  %5d  %11.1f  %13.1f%s\n", from * calibration->spacing,
           (to - 1) * calibration->spacing, order, 10 * log10(fitted), 10 * log10(predicted),
           10 * log10(predicted) > POOR_FIT ? "  poor: leave this band out" : "");
}

static void fit_print(const Atlas *atlas, const Calibration *calibration, const FitErrors *errors) {
    printf("%d directions, %d channels, %d Hz\n", atlas->count, atlas->channels, atlas->rate);
    printf("      band (Hz)  order  fit error (dB)  left out (dB)\n");
    for (int from = 2; from < calibration->bins - 1; from *= 2)
        octave_print(calibration, errors, from, MIN(2 * from, calibration->bins));
    const Region *region = &calibration->region;
    if (region->low > -1 || region->high < 1)
        printf(
            "Sources will be placed at the elevations that were measured, %.0f to %.0f degrees\n",
            asin(region->low) / DEGREE, asin(region->high) / DEGREE);
}

bool calibrate_file(const char *input, const char *output, double window, Error *error) {
    if (!path_check_apart(input, output, error))
        return false;
    Atlas atlas;
    Calibration calibration = {};
    AUTO_FREE FitErrors *errors = memory_new(sizeof *errors);
    bool done = atlas_read(&atlas, input, window, error) &&
                (interrupted() || calibration_fit(&calibration, errors, &atlas, error));
    if (done && !interrupted() && (done = calibration_write(&calibration, output, error)))
        fit_print(&atlas, &calibration, errors);
    calibration_free(&calibration);
    atlas_free(&atlas);
    return done;
}

static bool calibrate_run(const Invocation *call, Error *error) {
    const Options *options = call->options;
    return calibrate_file(call->operand, options->output, options->window, error);
}

static const Param rows[] = {
    ROW_PATH(Options, output, START, "The calibration to write", .required = true),
    ROW_REAL(
        Options, window, START, CALIBRATE_WINDOW, 0.0005, 0.009, "s",
        "How much of each response is kept after the direct sound: end it before the first echo"),
};

const Command calibrate_command = {
    .name = "calibrate",
    .summary = "Makes a calibration from impulse responses: a CSV of file, azimuth and elevation, "
               "or a SOFA file",
    .operand = "CSV|SOFA",
    .options = PARAM_TABLE(Options, rows),
    .run = calibrate_run,
};
