// Turns the parameters into sizes, and makes the tables that every method needs.
#include "clients/localizer/analysis/plan.h"

#include "clients/localizer/analysis/loops.h"

constexpr int MEAN_DIRECTIONS = 512;

constexpr double HOLD_DECAY = 100; // dB a second: no faster than most rooms die away

// Added to a covariance's diagonal, relative to its mean. A whole frame needs less than a few
// onsets, and can then part two steady sources. The published method takes only what
// float32 needs, which is more where the map is a longer series.
constexpr float LOADING = 0.04F;
constexpr float FRAME_LOADING = 0.005F;
constexpr float IDEAL_MVDR_LOADING = 1e-5F;
constexpr float MVDR_LOADING = 1e-4F;

// 40 ms, in whole steps of a quarter block; at 44.1 kHz the same count as at 48.
static int part_length(int rate) {
    int step = array_block(rate) / 4;
    double nominal = rate % 44100 ? rate : rate / 44100. * 48000;
    return step * (int)lround(0.04 * nominal / step);
}

int plan_frame(const LocalizerParams *params, int rate) {
    return params->frame ? params->frame : 8 * part_length(rate);
}

int plan_hop(const LocalizerParams *params, int rate) {
    return params->hop ? params->hop : part_length(rate);
}

static bool band_choose(Plan *plan, const LocalizerParams *params, Error *error) {
    const Array *array = plan->array;
    Observation *o = &plan->observation;
    double spacing = (double)array->rate / array->block;
    if (params->band_low >= params->band_high)
        return fail_input(error, "band_low (%g Hz) must lie below band_high (%g Hz)",
                          params->band_low, params->band_high);
    // A Hann window keeps DC out of all bins but the first two.
    int lowest = plan->method == METHOD_MVDR ? 0 : 2;
    o->first = MAX((int)ceil(params->band_low / spacing), lowest);
    o->last = MIN((int)(params->band_high / spacing), array->bins - 1);
    if (o->first > o->last)
        return fail_input(error,
                          "band_low to band_high (%g to %g Hz) holds no usable bin: those "
                          "are %g Hz apart, from %g to %g Hz",
                          params->band_low, params->band_high, spacing, lowest * spacing,
                          (array->bins - 1) * spacing);
    o->used = MIN(ROUND_UP(o->last + 1 + GUARD_BINS, MAX_LANES), array->stride);
    return true;
}

static bool frame_divide(Plan *plan, int frame, Error *error) {
    const Array *array = plan->array;
    Observation *o = &plan->observation;
    int part = part_length(array->rate);
    if (frame < 2 * part || frame > MAX_PARTS * part)
        return fail_input(error, "frame is %d samples, but at %d Hz it must be %d to %d", frame,
                          array->rate, 2 * part, MAX_PARTS * part);
    if (plan->method == METHOD_MVDR) {
        o->step = o->block, o->blocks = frame / o->block, o->parts = 1;
        o->frame_loading = array->ideal ? IDEAL_MVDR_LOADING : MVDR_LOADING;
    } else {
        plan->part = part;
        o->step = o->block / 4, o->blocks = part / o->step, o->parts = (frame + part / 2) / part;
        o->loading = LOADING, o->frame_loading = FRAME_LOADING;
        o->decay = (float)pow(10, -HOLD_DECAY / 10 * o->step / array->rate);
    }
    plan->span = (o->blocks - 1) * o->step + o->block;
    return true;
}

static bool tables_fill(Plan *plan, Error *error) {
    const Array *array = plan->array;
    const ArrayLoops *loops = ISA_PICK(array_loops);
    Observation *o = &plan->observation;
    float *window = ARENA_NEW(&plan->arena, float, o->block);
    float *mean = ARENA_NEW(&plan->arena, float, o->channels * o->channels * o->stride);
    float *response = ARENA_NEW(&plan->arena, float, 2 * o->channels * o->stride);
    if (!arena_check(&plan->arena, error))
        return false;
    for (int i = 0; i < o->block; i++) // Hamming as published; Hann leaks less into far bins
        window[i] =
            (float)(plan->method == METHOD_MVDR ? 0.54 - 0.46 * cos(2 * M_PI * i / (o->block - 1))
                                                : 0.5 - 0.5 * cos(2 * M_PI * i / o->block));
    for (int i = 0; i < MEAN_DIRECTIONS; i++) {
        Point direction = region_nearest(&array->region, direction_of_many(i, MEAN_DIRECTIONS));
        loops->steer(array, direction, o->used, response);
        loops->whiten(array, o->used, true, response);
        loops->add_outer(array, o->used, response, 1.F / MEAN_DIRECTIONS, mean);
    }
    for (int i = 0; i < 2 * o->channels * o->stride; i++)
        response[i] = i / o->stride % 2 ? 0 : 1;
    loops->whiten(array, o->used, true, response);
    o->window = window, o->mean = mean, plan->common = response;
    return true;
}

// Whitening cannot make both kinds of noise even. A flat array's sensor noise, for one, seems to
// come from above.
static bool noises_model(Plan *plan, Error *error) {
    const Array *array = plan->array;
    const Observation *o = &plan->observation;
    float *response = ARENA_NEW(&plan->arena, float, 2 * o->channels * o->stride);
    for (int kind = 0; kind < NOISE_COUNT; kind++) {
        float *cells = plan->noises[kind] = ARENA_NEW(&plan->arena, float, observation_set(o));
        if (!arena_check(&plan->arena, error))
            return false;
        for (int i = 0; i < (kind == NOISE_SENSOR ? o->channels : MEAN_DIRECTIONS); i++) {
            if (kind == NOISE_SENSOR)
                for (int at = 0; at < 2 * o->channels * o->stride; at++)
                    response[at] = at / o->stride == 2 * i ? 1 : 0;
            else
                array_steer(array, direction_of_many(i, MEAN_DIRECTIONS), o->used, response);
            array->loops->whiten(array, o->used, false, response);
            array->loops->add_outer(array, o->used, response, 1, cells + CELL_FORM * o->stride);
        }
        ISA_PICK(analysis_loops)->finish(o, cells);
    }
    return true;
}

bool plan_create(Plan *plan, const Array *array, const LocalizerParams *params, Error *error) {
    *plan = (Plan){.array = array,
                   .method = params->method,
                   .observation = {.channels = array->channels,
                                   .stride = array->stride,
                                   .block = array->block,
                                   .ideal = array->ideal,
                                   .music = params->method == METHOD_MUSIC,
                                   .whitener = array->whitener}};
    return band_choose(plan, params, error) &&
           frame_divide(plan, plan_frame(params, array->rate), error) && tables_fill(plan, error) &&
           (array->ideal || noises_model(plan, error)) &&
           (plan->method == METHOD_MVDR ? plan_add_sweep(plan, error) : plan_add_grid(plan, error));
}

void plan_free(Plan *plan) { arena_free(&plan->arena); }

int plan_degree(const Plan *plan) {
    const Array *array = plan->array;
    double hertz = (double)plan->observation.last * array->rate / array->block;
    double phase = 2 * M_PI * hertz * array->width / SPEED_OF_SOUND;
    // A delay's harmonics are Bessel functions of the phase, below 1e-6 from this one on.
    int delays = array->width > 0 ? (int)ceil(phase + 5 * cbrt(phase) + 2) : 0;
    return MAX(ROUND_UP(2 * array->order + delays, 2), 2);
}

float *plan_responses(Plan *plan, const Point *directions, int count, int stride, int bins,
                      bool unit) {
    const ArrayLoops *loops = ISA_PICK(array_loops);
    const Observation *o = &plan->observation;
    int rows = 2 * o->channels, size = rows * o->stride;
    float *table = ARENA_NEW(&plan->arena, float, (size_t)bins * rows * stride);
    float *batch = ARENA_NEW(&plan->arena, float, MAX_LANES *size);
    for (int from = 0; batch && from < count; from += MAX_LANES) { // a cache line at a time
        int taken = MIN(MAX_LANES, count - from);
        for (int i = 0; i < taken; i++) {
            loops->steer(plan->array, directions[from + i], o->first + bins, batch + i * size);
            loops->whiten(plan->array, o->first + bins, unit, batch + i * size);
        }
        for (int row = 0; row < rows; row++)
            for (int bin = 0; bin < bins; bin++)
                for (int i = 0; i < taken; i++)
                    table[((size_t)bin * rows + row) * stride + from + i] =
                        batch[i * size + row * o->stride + o->first + bin];
    }
    return table;
}
