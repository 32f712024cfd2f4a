// The localizer's engine. The audio thread only records; a worker analyses and tracks; the control
// thread sends what the worker found.
#pragma once

#include "clients/localizer/analysis/analyzer.h"
#include "clients/localizer/beams.h"
#include "common/base/ring.h"
#include "common/base/worker.h"
#include "gpu/gpu.h"

// The live parameters. One is never changed, only replaced.
typedef struct {
    Analyzer *analyzer;
    int hop;
    Wanted wanted;
    double gain; // of scores
    TrackerRules rules;
    Rotation rotation;
    int map_indices[MAP_CELLS]; // the analyzer's, for each cell in the room's axes
    bool mute;
} Tuning;

typedef struct {
    int64_t frame; // its end
    Source sources[MAX_SOURCES];
} Estimate;

typedef struct {
    Workshop shop;
    int frame;       // samples; no step reads more
    GpuQueue *queue; // owns the tape, on a GPU
    Worker *worker;
    Beams *beams;
    Arena arena;

    // The audio thread writes these.
    _Atomic(Tuning *) tuning;
    _Atomic int64_t recorded, unbroken; // the tape's end, and the end of its last gap
    atomic_bool hurried;                // blocks have deadlines

    // The analysis writes these.
    _Atomic(Tuning *) in_use;
    _Atomic int64_t needed, due; // the first frame that it may still read, and when it has work
    atomic_bool gpu_lost;
    int64_t analysed, stepped, mapped;
    Tracker tracker;
    Ring estimates, maps; // of Estimate, and of float[MAP_CELLS]

    // The control thread's.
    Analyzer *newest;
    LocalizerParams planned; // the numbers that it was made for
    int chosen_hop; // where the parameters leave the frame or hop open, until the host is told
    Rotation turned_by;
    int turned[MAP_CELLS]; // for each cell in the room's axes, the one in the array's
    Source sent[MAX_SOURCES];
} Localizer;

double localizer_cost(const Setup *, const void *params);
Engine *localizer_create(const Setup *, const void *params, Ports *, Error *);
void localizer_destroy(Engine *);
BlockStatus localizer_process(Engine *, const Block *) REALTIME;
void localizer_settle(Engine *);

// The worker's job: analyses what has been recorded.
void localizer_listen(void *localizer);

Tuning *tuning_create(Localizer *, const LocalizerParams *, Error *);
void tuning_destroy(Tuning *);     // accepts nullptr
void analyzer_release(Analyzer *); // likewise
Change *localizer_prepare(Engine *, const void *params, Edits *, Error *);
void localizer_apply(Engine *, Change *) REALTIME;
void localizer_discard(Change *);

extern const char *const dialect_names[];
void localizer_report(Engine *, Report *);
