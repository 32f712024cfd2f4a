// Reads an atlas from a SOFA file (AES69) of impulse responses, through libmysofa.
#include "clients/localizer/calibrate/atlas.h"

#include <mysofa.h>
#include <string.h>

typedef struct MYSOFA_HRTF Sofa;
typedef struct MYSOFA_ARRAY SofaArray;

// A variable has one entry for all measurements, or one for each.
static Point point_of(const SofaArray *array, unsigned measurement, Point otherwise) {
    size_t at = array->elements >= 3 * (measurement + 1) ? 3 * measurement : 0;
    if (!array->values || array->elements < 3)
        return otherwise;
    return (Point){array->values[at], array->values[at + 1], array->values[at + 2]};
}

// Towards the source, in the listener's own axes.
static Point direction_of(const Sofa *sofa, unsigned measurement) {
    Point front = point_unit(point_of(&sofa->ListenerView, measurement, (Point){1, 0, 0}));
    Point up =
        point_unit(point_across(point_of(&sofa->ListenerUp, measurement, (Point){0, 0, 1}), front));
    Rotation listener = {front, point_cross(up, front), up};
    Point offset = point_add(point_of(&sofa->SourcePosition, measurement, (Point){}),
                             point_of(&sofa->ListenerPosition, measurement, (Point){}), -1);
    return rotation_undo(&listener, point_unit(offset));
}

// Puts back the delays that the file keeps apart from the taps.
static bool delays_apply(Atlas *atlas, const Sofa *sofa, unsigned measurement, Error *error) {
    const SofaArray *delays = &sofa->DataDelay;
    if (!delays->values || delays->elements < sofa->R)
        return true;
    size_t at = delays->elements >= sofa->R * (measurement + 1) ? sofa->R * measurement : 0;
    for (int m = 0; m < atlas->channels; m++) {
        if (!isfinite(delays->values[at + m]))
            return fail_input(error, "a delay is not a number");
        ISA_PICK(array_loops)
            ->advance(-2 * M_PI * delays->values[at + m] / atlas->block, atlas->stride,
                      atlas->stride, atlas_spectrum(atlas, (int)measurement, m));
    }
    return true;
}

static bool measurement_take(Atlas *atlas, const Sofa *sofa, unsigned index, Error *error) {
    Point direction = direction_of(sofa, index);
    if (!(point_length(direction) > 0.5))
        return fail_input(error, "its positions give no direction");
    const float *taps = sofa->DataIR.values + (size_t)index * sofa->R * sofa->N;
    return atlas_add(atlas, direction, taps, sofa->N, error) &&
           delays_apply(atlas, sofa, index, error);
}

static bool sofa_take(Atlas *atlas, Sofa *sofa, Error *error) {
    if (!sofa->DataIR.values || !sofa->DataSamplingRate.values ||
        !sofa->DataSamplingRate.elements ||
        sofa->DataIR.elements != (double)sofa->M * sofa->R * sofa->N)
        return fail_input(error,
                          "it does not hold one impulse response per direction and receiver");
    if (!atlas_allocate(atlas, (int)sofa->M, (int)sofa->R, sofa->DataSamplingRate.values[0], error))
        return false;
    mysofa_tocartesian(sofa);
    for (unsigned index = 0; index < sofa->M; index++)
        if (!measurement_take(atlas, sofa, index, error))
            return fail_within(error, "measurement %u", index + 1);
    return true;
}

bool atlas_read_sofa(Atlas *atlas, const char *path, Error *error) {
    int status = 0;
    Sofa *sofa = mysofa_load(path, &status);
    bool done =
        sofa && status == MYSOFA_OK ? sofa_take(atlas, sofa, error)
        : status > 0 && status < MYSOFA_INVALID_FORMAT
            ? fail_input(error, "%s", strerror(status))
            : fail_input(error, "not a SOFA file that libmysofa reads (its error %d)", status);
    if (sofa)
        mysofa_free(sofa);
    return done;
}
