// Fits the rack to the client contract.
#include "clients/fmgen/fmgen.h"
#include "clients/fmgen/rack.h"
#include "gpu/gpu.h"

#include <stdlib.h>

enum { GROUP_OUT, GROUP_MARKER, GROUP_MIDI };

typedef struct {
    Rack *rack; // nullptr once a later engine has taken it
} Fmgen;

static Rack *rack_of(Engine *engine) { return ((Fmgen *)engine)->rack; }

// Nanoseconds per sample with AVX-512; for a filtered voice, per tap.
static double fmgen_cost(const Setup *setup, const void *values) {
    static const double costs[KINDS] = {
        [KIND_PLAIN] = 0.17, [KIND_RICH] = 1.2, [KIND_FILTERED] = 0.04, [KIND_RECURRENCE] = 0.8};
    static const double slowdowns[] = {[ISA_BASELINE] = 4, [ISA_AVX2] = 2, [ISA_AVX512] = 1};
    const FmgenParams *params = values;
    double groups[MAX_GROUPS + 1] = {}, busiest = 0;
    for (int i = 0; i < params->generators.count; i++) {
        const Generator *generator = generator_at(params, i);
        Kind kind = generator_kind(params, generator, setup->rate);
        int taps = kind == KIND_FILTERED ? band_taps(generator_band(generator, setup->rate)) : 1;
        groups[generator_group(params, generator)] += costs[kind] * taps;
    }
    for (int group = 1; group <= MAX_GROUPS; group++)
        busiest = fmax(busiest, groups[group]);
    return (groups[0] + busiest) * slowdowns[isa_best()] * 1e-9 * setup->rate;
}

static Engine *fmgen_create(const Setup *setup, const void *values, Ports *ports, Error *error) {
    const FmgenParams *params = values;
    Fmgen *previous = (Fmgen *)setup->previous;
    Rack *rack = previous ? previous->rack : rack_create(setup, params, error);
    if (!rack || (previous && !rack_move(rack, setup, error)))
        return nullptr;
    if (previous)
        previous->rack = nullptr;
    ports->count[GROUP_OUT] = params->outputs;
    ports->count[GROUP_MARKER] = ports->count[GROUP_MIDI] = params->markers;
    Fmgen *fmgen = memory_new(sizeof *fmgen);
    fmgen->rack = rack;
    return (Engine *)fmgen;
}

static void fmgen_destroy(Engine *engine) {
    rack_destroy(rack_of(engine));
    free(engine);
}

static BlockStatus fmgen_process(Engine *engine, const Block *block) {
    return player_process(rack_of(engine)->player, block);
}

static Change *fmgen_prepare(Engine *engine, const void *params, Edits *edits, Error *error) {
    return rack_prepare(rack_of(engine), params, edits, error);
}

static void fmgen_apply(Engine *engine, Change *change) {
    player_apply(rack_of(engine)->player, change);
}

static void fmgen_report(Engine *engine, Report *report) { rack_report(rack_of(engine), report); }

const Client fmgen_client = {
    .name = "fmgen",
    .summary = "A bank of drift-free stimulus generators: FM, AM, sweeps, pulses and noise",
    .osc_port = 9303,
    .params = PARAM_TABLE(FmgenParams, fmgen_params),
    .meters = fmgen_meters,
    .groups = {[GROUP_OUT] = {"out", PORT_OUT, "The generators, mixed"},
               [GROUP_MARKER] = {"marker", PORT_OUT, "With markers: a pulse at each onset",
                                 .single = true},
               [GROUP_MIDI] = {"midi", PORT_MIDI_OUT, "With markers: a note at each onset",
                               .single = true}},
    .commands = (const Command *const[]){&fmgen_render, nullptr},
    .bench = &fmgen_bench,
    .any_length = true,
    .gpu_open = gpu_open,
    .gpu_other_processes = gpu_other_processes,
    .cost = fmgen_cost,
    .create = fmgen_create,
    .destroy = fmgen_destroy,
    .process = fmgen_process,
    .prepare = fmgen_prepare,
    .apply = fmgen_apply,
    .discard = change_free,
    .report = fmgen_report,
};
