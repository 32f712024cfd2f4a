// Keeps the room from getting louder than it is without control, whichever algorithm runs.
//
// It reads the history a hop at a time, away from the audio thread, and gives orders: when to play
// and to learn, how hard to penalise effort, and how to mend a slipped loop, a reversed
// loudspeaker or a raised gain. It also keeps the meters.
#pragma once

#include "clients/anc/plant.h"

typedef struct Supervisor Supervisor;

// What the audio thread knows. The counters only ever go up.
typedef struct {
    int64_t to;       // the history is written up to here
    const char *idle; // why the outputs are silent, or nullptr; "" if muted
    bool frozen;
    float limiter;    // the lowest gain that it has given the outputs since the last run
    unsigned rearms;  // something has changed that may cure what stopped it
    unsigned filters; // the filter was replaced from outside
    unsigned resets;
} Conditions;

typedef struct {
    bool play;
    float trust;          // 0 to 1: how much to learn from what is heard now
    float pace;           // 0 to 1: multiplies the step of an LMS algorithm
    bool foreign;         // the microphones hear more than the source could make
    bool held;            // learn nothing at all
    bool urgent;          // it wants the next hop as soon as that is whole
    bool steady;          // the error has a usual level
    float doubt, penalty; // the cost of output power, as in SolverTask
    bool anchored;        // likewise
    float probe;          // the RMS of the noise that each loudspeaker is to play
    int64_t valid_from;   // what the microphones heard before this no longer describes the room
    int64_t analysed;     // the orders rest on the history up to here
    unsigned restarts;    // each asks for a filter of zeros
    // Each mend changes these three, which are to be taken up while the outputs are silent.
    unsigned mends;
    int slip;   // frames by which the loop is longer than the paths say
    float gain; // of the outputs, at most 1: makes up for loudspeakers that have grown louder
    const bool *reversed; // per loudspeaker
} Orders;

typedef struct {
    bool guard;          // false leaves only the meters
    bool probe, explain; // whether it may mend after a probe, and straight from a jump
    // To start from: what an earlier supervisor had found, or nullptr.
    const Orders *inherited;
} SupervisorOptions;

// Keeps the plant's pointer.
Supervisor *supervisor_create(const Plant *, SupervisorOptions, Error *);
void supervisor_destroy(Supervisor *); // accepts nullptr

// The most frames before `to` that a run reads.
int supervisor_span(const Supervisor *);

// Analyses every whole hop that has come, and releases the history. False if the GPU is lost.
bool supervisor_run(Supervisor *, const Conditions *, Error *);
// Not during a run.
const Orders *supervisor_orders(const Supervisor *) REALTIME;

// The control thread may call this during a run.
void supervisor_report(Supervisor *, Report *);
