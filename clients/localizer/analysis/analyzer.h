// One method at work: from the tape to the sources of a frame, and its spatial map.
#pragma once

#include "clients/localizer/analysis/detect.h"
#include "clients/localizer/analysis/scanner.h"
#include "common/base/pool.h"

// What an analyzer runs on. All of it outlives the analyzer.
typedef struct {
    Array array;
    Tape tape;
    Gpu *gpu; // or else the pool
    Pool *pool;
    int threads;
} Workshop;

typedef struct {
    Plan plan;
    Scanner *scanner;
    Evidence evidence;
    Votes votes;
    int top;   // the highest peak, or grid point
    int users; // for its owner to count
    Arena arena;
} Analyzer;

typedef struct {
    int most;     // sources
    double least; // score
    double floor; // dBFS
} Wanted;

Analyzer *analyzer_create(const Workshop *, const LocalizerParams *, Error *);
void analyzer_destroy(Analyzer *); // accepts nullptr

// Reads the plan's span of the tape up to the frame `end`, which for a method with parts is
// the end of one. False if the GPU is lost.
bool analyzer_step(Analyzer *, const Tape *, int64_t end, Wanted, Detections *);

// Where the analyzer keeps the value of a cell in the array's own axes.
int analyzer_map_index(const Analyzer *, int cell);
// The last step's values at those indices, from 0 to 1; MAP_CELLS of each.
void analyzer_map(Analyzer *, const int *indices, float *map);
