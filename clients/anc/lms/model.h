// Builds the signal path's model of the paths, away from the audio thread.
#pragma once

#include "clients/anc/lms/device.h"

typedef struct {
    PathModel paths;
    Device *owner; // of its memory; nullptr if there is no model
} Model;

// For a plan that has its tables. Takes at most `length` taps of each path.
bool model_build(Model *, const Plan *, const Responses *, int length, Gpu *, int threads, Error *);
void model_free(Model *);
