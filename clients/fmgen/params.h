// The parameters of the generator bank, as presets, options and OSC see them.
#pragma once

#include "common/param/param.h"
#include "common/report.h"

constexpr int MAX_GENERATORS = 4000000;
constexpr int MAX_OUTPUTS = 2048;
constexpr int MAX_GROUPS = 1000;
constexpr int MAX_STEPS = 10000;
constexpr int SHOWN_GENERATORS = 64; // in the `bank` meter

typedef enum { WAVE_SINE, WAVE_PULSE, WAVE_WHITE, WAVE_PINK } Waveform;
typedef enum { FM_TRIANGLE, FM_SINE } FmShape;
typedef enum { AM_SINE, AM_PULSE } AmShape;
typedef enum { SWEEP_LOG, SWEEP_LINEAR } SweepShape;
typedef enum { MODULATOR_OWN, MODULATOR_SHARED } Modulator;
typedef enum { ACCUMULATOR_EXACT, ACCUMULATOR_TWO, ACCUMULATOR_ONE } Accumulator;

extern const char *const accumulator_names[];

// NAN means "not given".
typedef struct {
    double frequency, amplitude, level, spl, phase;
    double fm_rate, fm_depth;
    double am_rate, am_depth, am_phase, am_duty, am_edge;
    double sweep_to, sweep_time;
    double pulse_width, band_low, band_high;
    int waveform, output, group, modulator, fm_shape, am_shape, sweep_shape, seed;
    bool invert;
} Generator;

typedef struct {
    double duration, gap, gain;
    int group, code;
    char *label;
} Step;

typedef struct {
    int outputs, accumulator;
    double ramp, gain, limit;
    bool playing;
    List generators;
    double fm_rate, fm_depth; // of the shared modulator
    int fm_shape;
    List protocol;
    int repeats, seed;
    bool shuffle, markers;
    double marker_level, marker_width, marker_interval;
    char *calibration, *log;
} FmgenParams;

constexpr int FMGEN_PARAM_COUNT = 23;
extern const Param fmgen_params[FMGEN_PARAM_COUNT];
extern const ParamTable generator_table;
extern const Meter fmgen_meters[];

static inline Generator *generator_at(const FmgenParams *params, int index) {
    return (Generator *)params->generators.items + index;
}
