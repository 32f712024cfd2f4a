// The sketch client. It refuses gain + offset above 2, and reports its input's last sample.
#include "tests/host/sketch.h"

#include <math.h>
#include <stdlib.h>

static const Param note_rows[] = {
    ROW_REAL(Note, pitch, LIVE, 440, 1, 20000, "Hz", "Its pitch"),
    ROW_INT(Note, voice, LIVE, 1, 1, 8, "", "Its voice"),
};
static const ParamTable note_table = PARAM_TABLE(Note, note_rows);
static const char *const shapes[] = {"round", "square", nullptr};

static const Param rows[] = {
    ROW_INT(SketchParams, taps, START, 64, 16, 65536, "samples", "A length"),
    ROW_REAL(SketchParams, limit, FIXED, -12, -60, 0, "dBFS", "A safety limit"),
    ROW_REAL(SketchParams, gain, LIVE, 1, 0.01, 2, "", "Multiplies the input"),
    ROW_REAL(SketchParams, offset, LIVE, 0, 0, 1, "", "Is added to it"),
    ROW_REAL(SketchParams, spare, LIVE, NAN, 0, 1, "", "Need not be given"),
    ROW_BOOL(SketchParams, mute, LIVE, false, "Silences the output", .kept = true),
    ROW_CHOICE(SketchParams, shape, LIVE, 0, shapes, "A choice"),
    ROW_PATH(SketchParams, table, LIVE, "A file", .folder = "tables", .suffix = ".csv"),
    ROW_REALS(SketchParams, weights, LIVE, 0, 10, "", "Some numbers", .text = "1"),
    ROW_LIST(SketchParams, notes, LIVE, "note", &note_table, 20000, "A list"),
    ROW_ACTION("panic", "Mutes"),
};

typedef struct {
    float gain, offset;
} Line;

typedef struct {
    Line line;
    _Atomic float heard;
} Sketch;

static Line line_of(const SketchParams *params) {
    return params->mute ? (Line){} : (Line){(float)params->gain, (float)params->offset};
}

static Engine *sketch_create(const Setup *setup, const void *params, Ports *ports, Error *error) {
    if (setup->period == 77) {
        error_set(error, ERROR_INPUT, "not at 77");
        return nullptr;
    }
    Sketch *sketch = memory_new(sizeof *sketch);
    sketch->line = setup->previous ? ((Sketch *)setup->previous)->line : line_of(params);
    *ports = (Ports){.count = {1, 1}};
    return (Engine *)sketch;
}

static void sketch_destroy(Engine *engine) { free(engine); }

static BlockStatus sketch_process(Engine *engine, const Block *block) {
    Sketch *sketch = (Sketch *)engine;
    sketch->heard = block->in[0][block->frames - 1];
    for (int t = 0; t < block->frames; t++) // an input of 7 makes NaN, for the host to catch
        block->out[0][t] =
            block->in[0][t] == 7 ? NAN : sketch->line.gain * block->in[0][t] + sketch->line.offset;
    return sketch->heard == 9 ? BLOCK_LATE : BLOCK_DONE;
}

static Change *sketch_prepare(Engine *, const void *values, Edits *edits, Error *error) {
    const SketchParams *params = values;
    if (edits_touch(edits, "panic"))
        edits_set_number(edits, "mute", 1);
    if (params->gain + params->offset > 2) {
        error_set(error, ERROR_INPUT, "too loud");
        return nullptr;
    }
    Line *line = memory_new(sizeof *line);
    *line = line_of(params);
    return (Change *)line;
}

static void sketch_apply(Engine *engine, Change *change) {
    ((Sketch *)engine)->line = *(Line *)change;
}

static void sketch_discard(Change *change) { free(change); }

static void sketch_report(Engine *engine, Report *report) {
    if (report->meters_due)
        report_float(report, "heard", ((Sketch *)engine)->heard);
}

const Client sketch_client = {
    .name = "sketch",
    .summary = "A client for tests",
    .params = PARAM_TABLE(SketchParams, rows),
    .meters = (const Meter[]){{"heard", "f", "", "The last input sample"}, {}},
    .groups = {{"in", PORT_IN, "Input"}, {"out", PORT_OUT, "Output"}},
    .any_length = true,
    .create = sketch_create,
    .destroy = sketch_destroy,
    .process = sketch_process,
    .prepare = sketch_prepare,
    .apply = sketch_apply,
    .discard = sketch_discard,
    .report = sketch_report,
};
