// The engine of tacet-anc: a controller with its paths, which `identify` can replace while it runs.
#pragma once

#include "clients/anc/controller.h"
#include "clients/anc/measure/identifier.h"
#include "clients/anc/path_set.h"

typedef struct {
    PathSet set;
    Controller *controller;
} Installation;

// The steps of `identify`. The thread that is named moves it on to the next.
typedef enum {
    STAGE_CONTROLLING, // control: takes the request
    STAGE_ASKED,       // audio: the change arrives
    STAGE_FADING,      // audio: the controller falls silent
    STAGE_MEASURING,   // audio: plays and records
    STAGE_MEASURED,    // control: builds a controller for the new paths
    STAGE_BUILT,       // audio: takes it up
    STAGE_TAKEN,       // control: frees the old one
} Stage;

typedef struct {
    AncParams *params; // as at launch, but for the paths once they have been measured again
    Setup setup;
    int first_period;
    Plant shape;
    Installation *newest, *retired; // the control thread's
    Identifier *identifier;
    _Atomic Stage stage;

    Controller *playing; // the audio thread's
    Knobs knobs;
} Anc;

double engine_cost(const Setup *, const void *params);
Engine *engine_create(const Setup *, const void *params, Ports *, Error *);
void engine_destroy(Engine *);
BlockStatus engine_process(Engine *, const Block *) REALTIME;
void engine_settle(Engine *);
Change *engine_prepare(Engine *, const void *params, Edits *, Error *);
void engine_apply(Engine *, Change *) REALTIME;
void engine_discard(Change *);
void engine_report(Engine *, Report *);

// Saves the filter of an engine that may be running.
bool engine_save_filter(Engine *, const char *path, Error *);

void installation_destroy(Installation *); // accepts nullptr

// remeasure.c: the control thread's side of `identify`, and the audio thread's.
bool remeasure_ask(Anc *, Error *);
void remeasure_serve(Anc *, Report *);
BlockStatus remeasure_process(Anc *, const Block *) REALTIME;
