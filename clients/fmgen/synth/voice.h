// A voice is a generator in the units of synthesis. This is its closed form, for C and for CUDA.
//
// Nothing accumulates from sample to sample. Time is cut into cells, at fixed places on the voice's
// clock. Within a cell the phase is a short polynomial, whose terms come from exact 64-bit phases
// and a few doubles; so a sample does not depend on how it was reached, or on the period.
#pragma once

#include "common/dsp/lanes.h"

typedef uint64_t Turns; // a phase, in 2^-64 of a cycle

// Which loop plays it.
typedef enum {
    KIND_PLAIN,      // a sine, with slow triangle FM or none
    KIND_RICH,       // any other tone, pulses, and unfiltered noise
    KIND_FILTERED,   // noise through a filter
    KIND_RECURRENCE, // a tone made by the published accumulators
    KIND_SILENT,
} Kind;
constexpr int KINDS = KIND_SILENT;

typedef enum { SOURCE_TONE, SOURCE_PULSE, SOURCE_NOISE } Source;

// Frequencies are in cycles per sample, and phases are those at sample 0. A plain voice needs only
// the first 64 bytes.
typedef struct __attribute__((aligned(32))) {
    Turns step, phase; // a sweep's step is its final one
    Turns fm_step, fm_phase;
    double deviation;
    double fm_period; // samples; NO_FM_PERIOD without FM
    float fm_fine;    // what fm_step leaves over. Deep, slow FM magnifies it a million times
    float level;
    uint16_t output;
    uint8_t kind, source, cell_bits;
    bool fm_sine, am_bursts, sweep_linear;

    Turns am_step, am_phase; // the envelope is level + swing times the AM's shape
    float swing, am_duty, am_edge;
    float width;                // of a pulse, in samples
    Turns home, am_home;        // the starting phases, which live changes leave behind
    double sweep_from;          // frequency
    double sweep_growth;        // of the frequency, or of its logarithm, per sample
    int64_t sweep_start;        // sample
    uint32_t sweep_length;      // 0 without a sweep
    int32_t filter, filter_end; // where a noise's is among the bank's tables
    int32_t taps, seed;         // `taps` is the filter's multiplications per sample
} Voice;

constexpr int CELL = 256; // samples in a plain voice's cell: 16 rows of 16
constexpr int ROW = 16;
constexpr int ROWS = CELL / ROW;
constexpr int CENTRE = ROWS / 2 * ROW + ROW / 2;
constexpr int ARC_TERMS = 8;

constexpr double NO_FM_PERIOD = 1e30; // its corners never come
constexpr uint64_t QUARTER_TURN = UINT64_C(1) << 62;

SHARED double turns_signed(Turns turns) { return (double)(int64_t)turns * 0x1p-64; }
SHARED Turns turns_from(double cycles) {
    return (Turns)(int64_t)((cycles - rint(cycles)) * 0x1p63) << 1;
}
SHARED uint32_t turns_rounded(Turns turns) { return (uint32_t)((turns + (1U << 31)) >> 32); }

SHARED Turns voice_fm_phase(const Voice *voice, int64_t sample) {
    return voice->fm_phase + voice->fm_step * (Turns)sample +
           (Turns)(int64_t)(voice->fm_fine * (float)sample);
}

SHARED Turns voice_am_phase(const Voice *voice, int64_t sample) {
    return voice->am_phase + voice->am_step * (Turns)sample;
}

// One straight side of the triangle, seen from the start of a cell. There is no branch in this or
// in piece_make, so that a loop over voices vectorises.
typedef struct {
    double place;   // modulator cycles past the side's zero crossing
    double falling; // 1 or 0
    int end;        // the first sample of the next side, or CELL
} Side;

SHARED Side side_first(const Voice *voice, int64_t start) {
    Turns phase = voice_fm_phase(voice, start) + QUARTER_TURN;
    double place = turns_signed(phase & INT64_MAX) - 0.25, left = (0.25 - place) * voice->fm_period;
    Side side = {place, (double)(int64_t)(phase >> 63),
                 (int)(left < CELL - 1 ? left : CELL - 1) + 1};
    return side;
}

// No cell holds more than one corner.
SHARED Side side_second(Side first) {
    Side side = {first.place - 0.5, 1 - first.falling, CELL};
    return side;
}

// The cycles that triangle FM adds, as a parabola around `centre`. This is the sum of the published
// recurrence: the triangle's area, and half of its latest sample.
SHARED void side_terms(const Voice *voice, Side side, int centre, double *terms) {
    double rate = turns_signed(voice->fm_step), x = side.place + centre * rate;
    double twice = (2 - 4 * side.falling) * voice->deviation;
    terms[0] = twice * (voice->fm_period * (x * x - 0.125 * side.falling) + x);
    terms[1] = twice * (2 * x + rate);
    terms[2] = twice * rate;
}

// A plain voice along one side within one cell, in 2^-32 of a cycle. With c counted from the middle
// column, minus the cosine of phase + c (step + c curve) is its first row. From there to the next
// row the phase moves by row_step + c cross, and that grows by `bend` with each row.
typedef struct __attribute__((aligned(16))) {
    uint32_t phase, step, curve, row_step, cross, bend;
    float level;
    int16_t from, to;
} Piece;

// Each term is rounded at the cell's centre, so that no rounding is multiplied by more than 64.
SHARED Piece piece_make(const Voice *voice, int64_t start, Side side, int from) {
    double terms[3];
    side_terms(voice, side, CENTRE, terms);
    Turns phase = voice->phase + QUARTER_TURN + voice->step * (Turns)(start + CENTRE) +
                  ((Turns)(int64_t)(terms[0] * 0x1p36) << 28);
    Turns step = voice->step + ((Turns)(int64_t)(terms[1] * 0x1p62) << 2);
    Turns curve = (Turns)(int64_t)(terms[2] * 0x1p64);
    uint32_t back = ROWS / 2, row_step = turns_rounded(step * ROW);
    uint32_t cross = turns_rounded(curve * 2 * ROW), row_curve = turns_rounded(curve * ROW * ROW);
    Piece piece = {turns_rounded(phase) - back * (row_step - back * row_curve),
                   turns_rounded(step) - back * cross,
                   turns_rounded(curve),
                   row_step - (2 * back - 1) * row_curve,
                   cross,
                   2 * row_curve,
                   voice->level,
                   (int16_t)from,
                   (int16_t)side.end};
    return piece;
}

// Any voice's phase, as a Taylor series around `centre` that holds until sample `end`.
typedef struct {
    int64_t centre, end;
    Turns phase, step;
    float terms[ARC_TERMS]; // cycles; those from the second power up
} Arc;

SHARED void sine_fm_add(const Voice *voice, int64_t centre, double *terms) {
    double angle = 2 * M_PI * turns_signed(voice_fm_phase(voice, centre));
    double speed = 2 * M_PI * turns_signed(voice->fm_step), sine = sin(angle), cosine = cos(angle);
    terms[0] += voice->deviation * voice->fm_period * (0.5 / M_PI) * (1 - cosine);
    double size = voice->deviation;
    for (int power = 1; power < ARC_TERMS; power++) {
        terms[power] += (power & 1 ? sine : cosine) * ((power - 1) & 2 ? -size : size);
        size *= speed * (1.0 / (power + 1));
    }
}

// The cycles by which a sweep leads a tone at its final frequency, `time` samples in.
SHARED void sweep_add(const Voice *voice, double time, bool running, double *terms) {
    double last = turns_signed(voice->step), from = voice->sweep_from, growth = voice->sweep_growth;
    double rise = voice->sweep_linear ? 0 : expm1(growth * time);
    terms[0] += voice->sweep_linear ? (from - last + growth * time / 2) * time
                                    : from * rise / growth - last * time;
    if (running && voice->sweep_linear) {
        terms[1] += from - last + growth * time;
        terms[2] += growth / 2;
    } else if (running) {
        double size = from * (1 + rise);
        terms[1] -= last;
        for (int power = 1; power < ARC_TERMS; power++) {
            terms[power] += size;
            size *= growth * (1.0 / (power + 1));
        }
    }
}

// The arc through `sample`, in cells of 2^cell_bits samples.
SHARED Arc arc_make(const Voice *voice, int64_t sample, int cell_bits) {
    int size = 1 << cell_bits;
    int64_t start = sample & -(int64_t)size;
    Arc arc = {start + size / 2, start + size, 0, 0, {}};
    double terms[ARC_TERMS] = {};
    if (voice->deviation > 0 && voice->fm_sine) {
        sine_fm_add(voice, arc.centre, terms);
    } else if (voice->deviation > 0) {
        Side side = side_first(voice, start);
        if (sample >= start + side.end)
            side = side_second(side);
        if (side.end < size)
            arc.end = start + side.end;
        side_terms(voice, side, size / 2, terms);
    }
    if (voice->sweep_length) {
        int64_t stop = voice->sweep_start + voice->sweep_length;
        bool running = sample < stop;
        sweep_add(voice, (double)((running ? arc.centre : stop) - voice->sweep_start), running,
                  terms);
        if (running && stop < arc.end)
            arc.end = stop;
    }
    arc.phase = voice->phase + voice->step * (Turns)arc.centre + turns_from(terms[0]);
    arc.step = voice->step + turns_from(terms[1]);
    for (int power = 2; power < ARC_TERMS; power++)
        arc.terms[power] = (float)terms[power];
    return arc;
}

// The three phases at one sample.
typedef struct {
    Turns carrier, fm, am;
} Phases;

SHARED Phases voice_phases(const Voice *voice, int64_t sample) {
    Phases phases = {arc_make(voice, sample, 0).phase, voice_fm_phase(voice, sample),
                     voice_am_phase(voice, sample)};
    return phases;
}

// Shifts the voice so that it passes through these phases at that sample.
SHARED void voice_fit(Voice *voice, int64_t sample, Phases phases) {
    voice->fm_phase += phases.fm - voice_fm_phase(voice, sample);
    voice->am_phase += phases.am - voice_am_phase(voice, sample);
    voice->phase += phases.carrier - arc_make(voice, sample, 0).phase;
}
