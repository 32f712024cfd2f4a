// The published generator: float32 recurrences with one accumulator or two, for C and for CUDA.
//
// Dąbrowski, Pawłowski, Stankiewicz and Misiorek, "Fast and accurate digital signal processing
// realized with GPGPU technology", 2012.
#pragma once

#include "clients/fmgen/synth/wave.h"

// The first accumulator takes the inputs. Once its exponent leads an input's by this much, it is
// emptied into the second.
constexpr int SUM_THRESHOLD = 7;

typedef struct {
    Lanes first, second;
} Sum;

SHARED IntLanes lanes_exponent(Lanes x) {
    IntLanes bits;
    __builtin_memcpy(&bits, &x, sizeof bits);
    return bits >> 23 & 0xff;
}

// Adds the product of a and b, with one rounding where the processor has FMA.
SHARED Sum sum_add(Sum sum, Lanes a, Lanes b, bool two) {
    if (two) {
        LaneMask full = lanes_exponent(sum.first) - lanes_exponent(a * b) >= (int)SUM_THRESHOLD;
        sum.second = lanes_select(full, sum.second + sum.first, sum.second);
        sum.first = lanes_select(full, lanes_all(0), sum.first);
    }
    sum.first = sum.first + a * b;
    return sum;
}

SHARED Lanes sum_total(Sum sum) { return sum.first + sum.second; }

// What one voice carries from block to block.
typedef struct __attribute__((aligned(16))) {
    float phase;         // radians, from -pi to pi
    float first, second; // the modulator's accumulators
    float direction;     // 1 while the triangle rises, then -1
} Recurrence;

// The modulator swings this far. Without depth it still runs, for a later change to find.
SHARED float recurrence_swing(const Voice *voice) {
    return voice->deviation > 0 ? (float)(voice->deviation / turns_signed(voice->step)) : 1;
}

SHARED Recurrence recurrence_at(const Voice *voice, Turns carrier, Turns fm) {
    double place = turns_signed((fm + QUARTER_TURN) & INT64_MAX) - 0.25;
    float direction = (fm + QUARTER_TURN) >> 63 ? -1 : 1;
    Recurrence state = {(float)(2 * M_PI * turns_signed(carrier)), 0,
                        (float)(4 * place * direction * recurrence_swing(voice)), direction};
    return state;
}

SHARED void recurrence_phases(const Voice *voice, Recurrence state, Phases *phases) {
    double place = (state.first + state.second) / (4.0 * recurrence_swing(voice));
    phases->carrier = turns_from(state.phase / (2 * M_PI));
    phases->fm = turns_from(state.direction > 0 ? place : 0.5 - place);
}

// One voice in each lane. The paper's Wg, Wm and g are `speed`, `slope` and `swing`.
typedef struct {
    Lanes speed, slope, swing, level;
    Lanes triangle, sine, scale; // M counts as triangle M + sine sin(scale M pi / 2)
    Lanes phase, direction;
    Sum modulator;
} Oscillators;

SHARED float *lane_at(Lanes *lanes, int lane) { return (float *)lanes + lane; }

SHARED void oscillators_load(Oscillators *all, int lane, const Voice *voice, Recurrence state) {
    float swing = recurrence_swing(voice), depth = voice->deviation > 0 ? 1 : 0;
    *lane_at(&all->speed, lane) = (float)(2 * M_PI * turns_signed(voice->step));
    *lane_at(&all->slope, lane) = (float)(4 * turns_signed(voice->fm_step) * swing);
    *lane_at(&all->swing, lane) = swing;
    *lane_at(&all->level, lane) = voice->level;
    *lane_at(&all->triangle, lane) = voice->fm_sine ? 0 : depth;
    *lane_at(&all->sine, lane) = voice->fm_sine ? depth * swing : 0;
    *lane_at(&all->scale, lane) = 1 / swing;
    *lane_at(&all->phase, lane) = state.phase;
    *lane_at(&all->direction, lane) = state.direction;
    *lane_at(&all->modulator.first, lane) = state.first;
    *lane_at(&all->modulator.second, lane) = state.second;
}

SHARED Recurrence oscillators_state(Oscillators *all, int lane) {
    Recurrence state = {*lane_at(&all->phase, lane), *lane_at(&all->modulator.first, lane),
                        *lane_at(&all->modulator.second, lane), *lane_at(&all->direction, lane)};
    return state;
}

// The Taylor series of order 9, after folding into -pi/2 to pi/2.
SHARED Lanes taylor_sine(Lanes phase) {
    Lanes x = lanes_max(lanes_min(phase, (float)M_PI - phase), -(float)M_PI - phase), z = x * x;
    return x + x * z * (-1.0F / 6 + z * (1.0F / 120 + z * (-1.0F / 5040 + z * (1.0F / 362880))));
}

// Returns this sample and moves on. At a corner the triangle is reflected.
SHARED Lanes oscillators_next(Oscillators *all, bool two) {
    Lanes sample = all->level * taylor_sine(all->phase);
    Sum sum = sum_add(all->modulator, all->direction, all->slope, two);
    Lanes total = sum_total(sum), peak = all->direction * all->swing;
    LaneMask corner = total * all->direction > all->swing;
    total = lanes_select(corner, 2 * peak - total, total);
    all->modulator.first = lanes_select(corner, two ? lanes_all(0) : total, sum.first);
    all->modulator.second = two ? lanes_select(corner, total, sum.second) : sum.second;
    all->direction = lanes_select(corner, -all->direction, all->direction);

    Lanes modulation = all->triangle * total + all->sine * quarter_sine(total * all->scale);
    Lanes phase = all->phase + all->speed * (modulation + 1);
    all->phase = lanes_select(phase > (float)M_PI, phase - 2 * (float)M_PI, phase);
    return sample;
}

// With one accumulator, everything is in the first.
SHARED Recurrence recurrence_for(Recurrence state, bool two) {
    if (!two) {
        state.first += state.second;
        state.second = 0;
    }
    return state;
}
