// The tables of parameters and meters.
#include "clients/fmgen/params.h"

#include <math.h>

const char *const accumulator_names[] = {"exact", "two", "one", nullptr};
static const char *const waveforms[] = {"sine", "pulse", "white", "pink", nullptr};
static const char *const fm_shapes[] = {"triangle", "sine", nullptr};
static const char *const am_shapes[] = {"sine", "pulse", nullptr};
static const char *const sweep_shapes[] = {"log", "linear", nullptr};
static const char *const modulators[] = {"own", "shared", nullptr};

static const Param generator_rows[] = {
    ROW_CHOICE(Generator, waveform, LIVE, WAVE_SINE, waveforms,
               "A tone, a train of band-limited rectangular pulses, or noise"),
    ROW_REAL(Generator, frequency, LIVE, 1000, 0, 384000, "Hz",
             "Of the tone or of the pulses; where a sweep begins"),
    ROW_REAL(Generator, amplitude, LIVE, NAN, 0, 1, nullptr,
             "Peak of the unmodulated wave; 1 is full scale. 0.1 if no level of any kind is given"),
    ROW_REAL(Generator, level, LIVE, NAN, -200, 0, "dBFS",
             "In place of amplitude; for noise, its RMS against that of a full-scale sine"),
    ROW_REAL(Generator, spl, LIVE, NAN, -50, 150, "dB SPL",
             "In place of amplitude, through the calibration"),
    ROW_INT(Generator, output, LIVE, 1, 1, MAX_OUTPUTS, nullptr,
            "The output that it is mixed into"),
    ROW_REAL(Generator, phase, LIVE, 0, -360, 360, "degrees", "Starting phase; 0 is a rising sine"),
    ROW_BOOL(Generator, invert, LIVE, false, "Reverses the polarity"),
    ROW_REAL(Generator, fm_rate, LIVE, 0, 0, 20000, "Hz", "Rate of FM; 0 for none"),
    ROW_REAL(Generator, fm_depth, LIVE, 0, 0, 1, nullptr,
             "Peak deviation over the frequency: 0.1 swings 10% each way"),
    ROW_CHOICE(Generator, fm_shape, LIVE, FM_TRIANGLE, fm_shapes, "How the frequency moves"),
    ROW_CHOICE(Generator, modulator, LIVE, MODULATOR_OWN, modulators,
               "Whose fm_rate, fm_depth and fm_shape apply: its own, or the bank's"),
    ROW_REAL(Generator, am_rate, LIVE, NAN, 0, 20000, "Hz",
             "Rate of AM; that of the FM if not given"),
    ROW_REAL(Generator, am_depth, LIVE, 0, 0, 1, nullptr,
             "Depth of AM; a sine raises the peak to amplitude times (1 + am_depth)"),
    ROW_REAL(Generator, am_phase, LIVE, 0, -360, 360, "degrees",
             "Lead of AM over FM; at 0 the loudest moment has the highest frequency"),
    ROW_CHOICE(Generator, am_shape, LIVE, AM_SINE, am_shapes,
               "Sinusoidal AM, or bursts with raised-cosine edges"),
    ROW_REAL(Generator, am_duty, LIVE, 0.5, 0.001, 0.999, nullptr,
             "Length of a burst at half height, as a share of the AM cycle"),
    ROW_REAL(Generator, am_edge, LIVE, 0.1, 0.001, 0.5, nullptr,
             "Rise and fall of a burst, as a share of the AM cycle"),
    ROW_REAL(Generator, sweep_to, LIVE, NAN, 0, 384000, "Hz", "Where a sweep ends, and stays"),
    ROW_REAL(Generator, sweep_time, LIVE, 1, 0.001, 3600, "s", "Length of the sweep"),
    ROW_CHOICE(Generator, sweep_shape, LIVE, SWEEP_LOG, sweep_shapes,
               "Equal time per octave, or per hertz"),
    ROW_REAL(Generator, pulse_width, LIVE, 0.0001, 0.000001, 100, "s", "Length of each pulse"),
    ROW_REAL(Generator, band_low, LIVE, NAN, 0, 384000, "Hz",
             "Lower edge of noise; 20 for pink if not given"),
    ROW_REAL(Generator, band_high, LIVE, NAN, 1, 384000, "Hz", "Upper edge of noise"),
    ROW_INT(Generator, seed, LIVE, 0, 0, INT32_MAX, nullptr,
            "Equal seeds give equal noise; 0 takes the generator's number"),
    ROW_INT(Generator, group, LIVE, 1, 0, MAX_GROUPS, nullptr,
            "In a protocol it sounds during the steps of this group; group 0 sounds throughout"),
};
const ParamTable generator_table = PARAM_TABLE(Generator, generator_rows);

static const Param step_rows[] = {
    ROW_INT(Step, group, LIVE, 1, 1, MAX_GROUPS, nullptr,
            "The generators that it plays, from their starting phases"),
    ROW_REAL(Step, duration, LIVE, 1, 0.001, 86400, "s", "Its length, both ramps included"),
    ROW_REAL(Step, gap, LIVE, 0, 0, 86400, "s", "The pause after it"),
    ROW_REAL(Step, gain, LIVE, 0, -200, 120, "dB", "Added to the levels of its generators"),
    ROW_INT(Step, code, LIVE, 0, 0, 127, nullptr,
            "Its MIDI note, and its code in the log; 0 takes the group's number"),
    ROW_TEXT(Step, label, LIVE, "Its name in the log"),
};
static const ParamTable step_table = PARAM_TABLE(Step, step_rows);

const Param fmgen_params[FMGEN_PARAM_COUNT] = {
    ROW_INT(FmgenParams, outputs, START, 1, 1, MAX_OUTPUTS, nullptr, "Number of outputs"),
    ROW_LIST(FmgenParams, generators, LIVE, "generator", &generator_table, MAX_GENERATORS,
             "The generators; one that is added live is silent until it is given a level"),
    ROW_BOOL(FmgenParams, playing, LIVE, true, "Whether it sounds", .kept = true),
    ROW_REAL(FmgenParams, gain, LIVE, 0, -200, 60, "dB", "Gain of every output", .kept = true),
    ROW_REAL(FmgenParams, ramp, LIVE, 0.01, 0, 10, "s",
             "Rise, fall and glide time of every start, stop and change; 0 for none"),
    ROW_REAL(FmgenParams, limit, FIXED, 0, -200, 0, "dBFS",
             "Level cap: whatever could peak above it on an output is refused"),
    ROW_CHOICE(FmgenParams, accumulator, LIVE, ACCUMULATOR_EXACT, accumulator_names,
               "The drift-free closed form, or the published float32 recurrences"),
    ROW_REAL(FmgenParams, fm_rate, LIVE, 0, 0, 20000, "Hz", "Rate of the shared modulator"),
    ROW_REAL(FmgenParams, fm_depth, LIVE, 0, 0, 1, nullptr, "Depth of the shared modulator"),
    ROW_CHOICE(FmgenParams, fm_shape, LIVE, FM_TRIANGLE, fm_shapes,
               "Shape of the shared modulator"),
    ROW_LIST(FmgenParams, protocol, LIVE, "step", &step_table, MAX_STEPS,
             "Steps to play in turn; without any, every generator sounds until stopped"),
    ROW_INT(FmgenParams, repeats, LIVE, 1, 0, INT32_MAX, nullptr,
            "How often the protocol runs; 0 for ever"),
    ROW_BOOL(FmgenParams, shuffle, LIVE, false, "Plays each repeat in a new random order"),
    ROW_INT(FmgenParams, seed, LIVE, 1, 0, INT32_MAX, nullptr, "Equal seeds give equal shuffles"),
    ROW_BOOL(FmgenParams, markers, FIXED, false,
             "Adds the ports marker and midi, which mark every onset"),
    ROW_REAL(FmgenParams, marker_level, FIXED, 0.5, 0.001, 1, nullptr,
             "Height of an onset's marker"),
    ROW_REAL(FmgenParams, marker_width, FIXED, 0.005, 0.00001, 1, "s", "Length of a marker"),
    ROW_REAL(FmgenParams, marker_interval, LIVE, 0, 0, 86400, "s",
             "Time between the negative markers that tie a recorder's clock to this one; 0 for "
             "none"),
    ROW_PATH(FmgenParams, calibration, START,
             "CSV of output, frequency and the dB SPL that a full-scale sine gives"),
    ROW_PATH(FmgenParams, log, FIXED, "A new CSV file for what is played, by sample"),
    ROW_ACTION("start", "Plays from the beginning, unless it is still sounding"),
    ROW_ACTION("stop", "Fades to silence over the ramp"),
    ROW_ACTION("panic", "Fades to silence within 0.1 s, whatever the ramp"),
};

const Meter fmgen_meters[] = {
    {"levels", "f*", "dBFS", "Peak of each output since the last report"},
    {"bank", "if*", nullptr,
     "Number of generators, then frequency (Hz), peak (dBFS) and output of each of the first 64"},
    {"onset", "iiis", nullptr, "A step begins: its repeat, number, code and label"},
    {},
};
