// Least squares over a sliding window: the filter that would have made the last second quietest.
//
// Each step rebuilds the noise as it would be without control, moves a candidate filter a few
// conjugate-gradient steps, and lets the candidate play only once it has won on samples that it had
// not seen. One thread, never the audio thread, uses a solver at a time.
#pragma once

#include "clients/anc/plant.h"

typedef struct Solver Solver;

typedef struct {
    int64_t to;         // the history is written up to here
    int64_t valid_from; // what the microphones heard before this no longer describes the room
    int lag;            // frames by which the loop is longer than the path model says
    float trust;   // as in Orders: at 0 no new filter plays, and below a half only a clear winner
    float limiter; // the lowest gain that it gave the outputs
    float weight;  // 0 to 1: the weight of the samples since the last step
    float step;    // 0 to 1: the share of the move that is kept
    // Output power costs a share of what it would make at the microphones: at each frequency,
    // `doubt` times the share of the noise that is left there, plus `penalty`.
    float doubt, penalty;
    // From the step that first has this set, only the output's departure from that of the filter
    // then playing costs anything.
    bool anchored;
} SolverTask;

// Roughly the seconds of one CPU core per second of audio. It reads only the paths' shape.
double solver_cost(const Plant *);

// Keeps the pointer.
Solver *solver_create(const Plant *, Error *);
void solver_destroy(Solver *); // accepts nullptr

// The most frames before `to` that a step reads.
int solver_span(const Solver *);

// Releases the history once it has read it. Sets `won` if it wrote a new filter to play. False
// only if the GPU is lost.
bool solver_step(Solver *, const SolverTask *, float *filter, bool *won, Error *);

// Goes on from this filter, which is now playing.
void solver_adopt(Solver *, const float *filter);
