// An output's peak is the gain times the sum of its generators' peaks in its loudest step.
#include "clients/fmgen/plan/headroom.h"

#include <math.h>
#include <stdlib.h>

constexpr double ROUNDING = 1e-6; // OSC's floats make ten times 0.1 a little more than 1

void headroom_init(Headroom *headroom, const FmgenParams *params) {
    const Step *steps = params->protocol.items;
    int groups = 1;
    for (int i = 0; i < params->protocol.count; i++)
        groups = MAX(groups, steps[i].group + 1);
    *headroom = (Headroom){.groups = groups,
                           .outputs = params->outputs,
                           .limit = pow(10, params->limit / 20),
                           .step_gains = memory_new(sizeof(double) * groups),
                           .sums = memory_new(sizeof(double) * groups * params->outputs),
                           .levels = memory_new(sizeof(Held) * params->outputs)};
    headroom->step_gains[0] = 1;
    for (const Step *step = steps; step && step < steps + params->protocol.count; step++)
        headroom->step_gains[step->group] =
            fmax(headroom->step_gains[step->group], pow(10, step->gain / 20));
}

void headroom_free(Headroom *headroom) {
    free(headroom->step_gains);
    free(headroom->sums);
    free(headroom->levels);
}

static double *sum_at(const Headroom *headroom, int output, int group) {
    return headroom->sums + (size_t)output * headroom->groups + group;
}

void headroom_add(Headroom *headroom, Load load) {
    *sum_at(headroom, load.output, load.group) += load.peak;
}

static double output_level(const Headroom *headroom, int output) {
    const double *sums = sum_at(headroom, output, 0);
    double loudest = 0;
    for (int group = 1; group < headroom->groups; group++)
        loudest = fmax(loudest, sums[group] * headroom->step_gains[group]);
    return sums[0] + loudest;
}

static bool peak_check(const Headroom *headroom, int output, double peak, const char *when,
                       Error *error) {
    if (peak <= headroom->limit * (1 + ROUNDING))
        return true;
    if (headroom->limit < 1)
        return fail_input(error,
                          "output %d would peak at %.2f dBFS%s, above the level cap (\"limit\") of "
                          "%g dBFS",
                          output + 1, 20 * log10(peak), when, 20 * log10(headroom->limit));
    return fail_input(error, "output %d would clip%s: its peak amplitudes sum to %.6g, above 1",
                      output + 1, when, peak);
}

bool headroom_begin(Headroom *headroom, double gain, Error *error) {
    headroom->gain.value = gain;
    for (int output = 0; output < headroom->outputs; output++) {
        headroom->levels[output].value = output_level(headroom, output);
        if (!peak_check(headroom, output, gain * headroom->levels[output].value, "", error))
            return false;
    }
    return true;
}

static double held_most(Held held, int64_t now) {
    return now < held.until ? fmax(held.held, held.value) : held.value;
}

static void held_set(Held *held, double value, int64_t now, int64_t end) {
    if (value < held->value)
        *held = (Held){value, held_most(*held, now), end};
    held->value = value;
}

// The highest product of one factor that rises while the other falls. It is highest when their
// ramps run together, as the fall never starts later.
static double product_peak(double low, double high, double from, double to) {
    double rise = high - low, fall = from - to;
    if (rise <= 0 || fall <= 0)
        return high * to;
    double x = CLAMP((from / fall - low / rise) / 2, 0, 1);
    return x > 0 ? (low + rise * x) * (from - fall * x) : high * to;
}

static bool output_check(const Headroom *headroom, int output, double gain, int64_t now,
                         Error *error) {
    Held old = headroom->levels[output];
    double level = output_level(headroom, output);
    double passing = fmax(product_peak(headroom->gain.value, gain, held_most(old, now), level),
                          product_peak(old.value, level, held_most(headroom->gain, now), gain));
    return peak_check(headroom, output, gain * level, "", error) &&
           peak_check(headroom, output, passing, " while gain and levels ramp together", error);
}

bool headroom_change(Headroom *headroom, const Load *loads, int count, double gain, int64_t now,
                     int64_t end, Error *error) {
    AUTO_FREE double *before = memory_new(sizeof(double) * count);
    for (int i = 0; i < count; i++) {
        before[i] = *sum_at(headroom, loads[i].output, loads[i].group);
        headroom_add(headroom, loads[i]);
    }
    bool fits = true;
    for (int i = 0; fits && i < count; i++)
        fits = output_check(headroom, loads[i].output, gain, now, error);
    for (int output = 0; fits && gain > headroom->gain.value && output < headroom->outputs;
         output++)
        fits = output_check(headroom, output, gain, now, error);

    for (int i = count - 1; i >= 0; i--)
        if (fits)
            held_set(&headroom->levels[loads[i].output], output_level(headroom, loads[i].output),
                     now, end);
        else
            *sum_at(headroom, loads[i].output, loads[i].group) = before[i];
    if (fits)
        held_set(&headroom->gain, gain, now, end);
    return fits;
}
