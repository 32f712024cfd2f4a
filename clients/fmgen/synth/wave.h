// What happens at every sample, in float32 and 32-bit phases, for C and for CUDA.
#pragma once

#include "clients/fmgen/synth/noise.h"

#ifdef __CUDACC__
SHARED IntLanes lanes_count(int first) { return first; }
SHARED void lanes_add_to(float *out, Lanes x, int) { *out += x; }
#else
// first, first + 1, ...
SHARED IntLanes lanes_count(int first) {
    IntLanes count = {};
    for (int i = 0; i < LANES; i++)
        count[i] = i;
    return count + first;
}

// Adds the first `count` lanes. It loads and stores all of them, so `out` is padded.
SHARED void lanes_add_to(float *out, Lanes x, int count) {
    lanes_store(out, lanes_load(out) + lanes_select(lanes_count(0) < count, x, lanes_all(0)));
}
#endif

// level x sin(pi x / 2) for |x| <= 1 is x times a polynomial in x^2: the minimax one of degree 4,
// good to 4e-9 before rounding.
typedef struct {
    Lanes terms[5];
} Sine;

SHARED Sine sine_at_level(Lanes level) {
    Sine sine = {{1.5707963F * level, -0.64596336F * level, 7.9688481e-2F * level,
                  -4.6722279e-3F * level, 1.5082056e-4F * level}};
    return sine;
}

SHARED Lanes sine_factor(Sine sine, Lanes x) {
    Lanes z = x * x, *terms = sine.terms;
    return (((terms[4] * z + terms[3]) * z + terms[2]) * z + terms[1]) * z + terms[0];
}

SHARED Lanes quarter_sine(Lanes x) { return sine_factor(sine_at_level(lanes_all(1)), x) * x; }

// Minus the cosine of a phase, as a triangle from -1 to 1.
SHARED Lanes phase_fold(UintLanes phase) {
    return lanes_abs(lanes_from_int((IntLanes)phase)) * 0x1p-30F - 1;
}

SHARED Lanes phase_triangle(UintLanes phase) { return phase_fold(phase + (1U << 30)); }
SHARED Lanes phase_sine(UintLanes phase) { return quarter_sine(phase_triangle(phase)); }

// From 0 at x <= -1 to 1 at x >= 1.
SHARED Lanes raised_cosine(Lanes x) {
    Lanes inside = lanes_min(lanes_max(x, lanes_all(-1)), lanes_all(1));
    Lanes wave = lanes_select(lanes_abs(x) < 1, quarter_sine(inside), inside);
    return 0.5F + 0.5F * wave;
}

// Walks down a column of a piece with two additions a row.
typedef struct {
    UintLanes phase, step;
    uint32_t bend;
    Sine sine;
} Column;

SHARED Column column_start(const Piece *piece, IntLanes column, int row) {
    UintLanes c = (UintLanes)(column - ROW / 2), step = piece->row_step + c * piece->cross;
    uint32_t rows = (uint32_t)row, bend = piece->bend;
    Column walk = {piece->phase + c * piece->step + c * c * piece->curve + rows * step +
                       rows * (rows - 1) / 2 * bend,
                   step + rows * bend, bend, sine_at_level(lanes_all(piece->level))};
    return walk;
}

// Adds this row to `sum` and moves on. With a `mask`, only that piece's samples of the cell count.
SHARED Lanes column_add(Column *walk, Lanes sum, const Piece *mask, IntLanes sample) {
    Lanes x = phase_fold(walk->phase);
    if (mask)
        x = lanes_select((UintLanes)(sample - mask->from) < (uint32_t)(mask->to - mask->from), x,
                         lanes_all(0));
    walk->phase += walk->step;
    walk->step += walk->bend;
    return sum + sine_factor(walk->sine, x) * x;
}

SHARED Lanes arc_sine(const Arc *arc, int64_t sample) {
    IntLanes offset = lanes_count((int)(sample - arc->centre));
    Lanes x = lanes_from_int(offset), sum = lanes_all(arc->terms[ARC_TERMS - 1]);
    for (int power = ARC_TERMS - 2; power >= 2; power--)
        sum = sum * x + arc->terms[power];
    return phase_sine(turns_rounded(arc->phase) + (UintLanes)offset * turns_rounded(arc->step) +
                      (UintLanes)lanes_to_int(sum * (x * x * 0x1p32F)));
}

// A sine, or bursts that are centred on its crest.
SHARED Lanes am_shape(const Voice *voice, UintLanes phase) {
    if (!voice->am_bursts)
        return phase_sine(phase);
    Lanes away = lanes_abs(lanes_from_int((IntLanes)(phase - (1U << 30)))) * 0x1p-31F;
    return raised_cosine((voice->am_duty - away) / voice->am_edge);
}

// The lanes lie within one row.
SHARED Lanes voice_envelope(const Voice *voice, int64_t sample) {
    if (voice->swing == 0)
        return lanes_all(voice->level);
    int column = (int)(sample & (ROW - 1));
    UintLanes phase = turns_rounded(voice_am_phase(voice, sample - column)) +
                      (UintLanes)lanes_count(column) * turns_rounded(voice->am_step);
    return voice->level + voice->swing * am_shape(voice, phase);
}

// A band-limited edge reaches EDGE_REACH samples each way. The bank's tables begin with it.
constexpr int EDGE_REACH = 32;
constexpr int EDGE_DETAIL = 64;
constexpr int EDGE_POINTS = 2 * EDGE_REACH * EDGE_DETAIL + 4;

SHARED float edge_at(const float *table, float time) {
    if (fabsf(time) >= (float)EDGE_REACH)
        return time > 0 ? 1 : 0;
    float place = time * (float)EDGE_DETAIL, whole = floorf(place), x = place - whole;
    const float *p = table + (int)whole + EDGE_REACH * EDGE_DETAIL; // from one point before
    float outer = (p[3] - p[1]) * (x + 1) - (p[0] - p[1]) * (x - 2);
    return p[1] + x * ((x - 1) * outer * (1.0F / 6) - (x + 1) * (x - 2) * (p[2] - p[1]) / 2);
}

// A train of pulses that rise at phase 0, `period` samples apart.
SHARED float pulse_at(const float *table, Turns phase, float period, float width) {
    float since = (float)(int64_t)phase * 0x1p-64F * period, sum = 0;
    int first = (int)ceilf((-since - (float)EDGE_REACH) / period);
    for (int i = first; since + (float)i * period < width + (float)EDGE_REACH; i++) {
        float time = since + (float)i * period;
        sum += edge_at(table, time) - edge_at(table, time - width);
    }
    return sum;
}

SHARED Lanes voice_pulse_or_noise(const Voice *voice, const float *tables, int64_t sample) {
    Lanes wave = lanes_all(0);
    float *lane = (float *)&wave;
    if (voice->source == SOURCE_NOISE)
        for (int i = 0; i < LANES; i++)
            lane[i] = noise_at(voice, 0, sample + i);
    else
        for (int i = 0; i < LANES; i++)
            lane[i] = pulse_at(tables, voice->phase + voice->step * (Turns)(sample + i),
                               0x1p64F / (float)voice->step, voice->width);
    return wave;
}

// Adds whole rows of any voice without a filter. `out` is padded by a row.
SHARED void voice_add(const Voice *voice, const float *tables, int64_t first, int count,
                      float *out) {
    Arc arc = {0, first, 0, 0, {}};
    for (int i = 0; i < count;) {
        int64_t sample = first + i;
        int taken = LANES - (i & (LANES - 1));
        Lanes wave;
        if (voice->source == SOURCE_TONE) {
            if (sample >= arc.end)
                arc = arc_make(voice, sample, voice->cell_bits);
            if (arc.end - sample < taken)
                taken = (int)(arc.end - sample);
            wave = arc_sine(&arc, sample);
        } else {
            wave = voice_pulse_or_noise(voice, tables, sample);
        }
        lanes_add_to(out + i, wave * voice_envelope(voice, sample), taken);
        i += taken;
    }
}
