// Builds the model of an array from a format, from positions or from a calibration.
#include "clients/localizer/array/array.h"

#include "clients/localizer/array/calibration.h"

#include <string.h>

constexpr int DIFFUSE_DIRECTIONS = 512;
constexpr int LOWEST_RATE = 4000;
constexpr int HIGHEST_RATE = 768000;

// Relative to diffuse sound. It bounds how far whitening raises noise and errors of the model.
constexpr float SENSOR_NOISE = 0.02F;
constexpr float UNKNOWN_SOUND = 0.15F;

constexpr double CAPSULE = 0.28867513; // half of a tetrahedron's unit vector, along one axis

// Per channel: the gain for pressure, and along x, y and z.
static const double format_gains[][4][4] = {
    [FORMAT_XYZO] = {{0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 0}},
    [FORMAT_AMBIX] = {{1, 0, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}, {0, 1, 0, 0}},
    [FORMAT_FUMA] = {{M_SQRT1_2, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}},
    [FORMAT_A] = {{0.5, CAPSULE, CAPSULE, CAPSULE},
                  {0.5, CAPSULE, -CAPSULE, -CAPSULE},
                  {0.5, -CAPSULE, CAPSULE, -CAPSULE},
                  {0.5, -CAPSULE, -CAPSULE, CAPSULE}},
};

int array_block(int rate) {
    int block = 64;
    while (block * 100 < rate)
        block *= 2;
    return block;
}

bool array_check_rate(double rate, Error *error) {
    return (rate >= LOWEST_RATE && rate <= HIGHEST_RATE) ||
           fail_input(error, "a sample rate of %g Hz is outside %d to %d", rate, LOWEST_RATE,
                      HIGHEST_RATE);
}

static float *series_row(const Array *array, int harmonic, int row) {
    return array->series + ((size_t)harmonic * 2 * array->channels + row) * array->stride;
}

static bool array_allocate(Array *array, Error *error) {
    size_t matrix = (size_t)array->channels * array->channels * array->stride;
    array->series = ARENA_NEW(&array->arena, float,
                              harmonics_count(array->order) * 2 * array->channels * array->stride);
    array->diffuse = ARENA_NEW(&array->arena, float, matrix);
    array->whitener = ARENA_NEW(&array->arena, float, matrix);
    return arena_check(&array->arena, error);
}

static void series_set_flat(Array *array, int harmonic, int channel, double gain) {
    for (int bin = 0; bin < array->stride; bin++)
        series_row(array, harmonic, 2 * channel)[bin] = (float)gain;
}

static bool array_from_format(Array *array, Format format, Error *error) {
    array->channels = 4, array->order = 1, array->ideal = true;
    if (!array_allocate(array, error))
        return false;
    static const int harmonic_of[] = {0, 3, 1, 2};
    for (int m = 0; m < 4; m++)
        for (int i = 0; i < 4; i++)
            series_set_flat(array, harmonic_of[i], m, format_gains[format][m][i] / sqrt(i ? 3 : 1));
    return true;
}

static bool array_from_positions(Array *array, const char *path, Error *error) {
    if (!positions_read(array, path, error) || !array_allocate(array, error))
        return false;
    for (int m = 0; m < array->channels; m++)
        series_set_flat(array, 0, m, 1);
    return true;
}

// Interpolates between the calibration's bins, which may be those of another sample rate.
static void series_resample(Array *array, const Calibration *calibration) {
    double ratio = (double)array->rate / array->block / calibration->spacing;
    array->bins = (int)fmin(array->bins, (calibration->bins - 1) / ratio + 1.001);
    int rows = 2 * array->channels;
    for (int bin = 0; bin < array->bins; bin++) {
        int below = MIN((int)(bin * ratio), calibration->bins - 2);
        float share = (float)(bin * ratio - below);
        for (int side = 0; side < 2; side++) {
            const float *series = calibration_series(calibration, below + side);
            for (int i = 0; i < harmonics_count(calibration->orders[below + side]) * rows; i++)
                series_row(array, 0, i)[bin] += (side ? share : 1 - share) * series[i];
        }
    }
}

static bool array_from_calibration(Array *array, const char *path, Error *error) {
    Calibration calibration;
    bool done = calibration_read(&calibration, path, error);
    if (done) {
        array->channels = calibration.channels;
        array->order = calibration_order(&calibration);
        array->region = calibration.region;
        memcpy(array->positions, calibration.positions, sizeof array->positions);
        done = array_allocate(array, error);
    }
    if (done)
        series_resample(array, &calibration);
    calibration_free(&calibration);
    return done;
}

static bool array_model_noise(Array *array, Error *error) {
    const ArrayLoops *loops = array->loops;
    float *response = ARENA_NEW(&array->arena, float, 2 * array->channels * array->stride);
    if (!arena_check(&array->arena, error))
        return false;
    // Opposite pairs, so that what is odd in the direction sums to exactly nothing.
    for (int i = 0; i < DIFFUSE_DIRECTIONS; i++) {
        Point direction = point_scale(direction_of_many(i / 2, DIFFUSE_DIRECTIONS), i % 2 ? -1 : 1);
        loops->steer(array, direction, array->stride, response);
        loops->add_outer(array, array->stride, response, 1.F / DIFFUSE_DIRECTIONS, array->diffuse);
    }
    // Where only some elevations were measured, the model lacks much of the diffuse sound.
    bool partial = array->order > 0 && array->region.high - array->region.low < 1;
    loops->factor(array, partial ? UNKNOWN_SOUND : SENSOR_NOISE);
    return true;
}

bool array_open(Array *array, const LocalizerParams *params, int rate, Error *error) {
    *array = (Array){.loops = ISA_PICK(array_loops), .rate = rate, .region = WHOLE_SPHERE};
    if (!array_check_rate(rate, error))
        return false;
    if (params->calibration && params->positions)
        return fail_input(error, "give either calibration or positions, not both");
    array->block = array_block(rate);
    array->bins = array->block / 2 + 1;
    array->stride = ROUND_UP(array->bins, MAX_LANES);
    bool done = params->calibration ? array_from_calibration(array, params->calibration, error)
                : params->positions ? array_from_positions(array, params->positions, error)
                                    : array_from_format(array, params->format, error);
    array->width = positions_width(array->positions, array->channels);
    return done && array_model_noise(array, error);
}

void array_close(Array *array) { arena_free(&array->arena); }

void array_steer(const Array *array, Point direction, int bins, float *response) {
    array->loops->steer(array, direction, bins, response);
}
