// The paths that a client runs on, from wherever its parameters say, corrected for the period.
#pragma once

#include "clients/anc/measure/paths.h"
#include "clients/anc/params.h"

typedef struct {
    Paths paths; // only the parts that are in use
    Paths owned;
} PathSet;

// `first_period` is the period at launch.
bool path_set_load(PathSet *, const AncParams *, const Setup *, int first_period, Error *);
// Takes over `owned`, which is filled in.
bool path_set_adopt(PathSet *, const AncParams *, Error *);
void path_set_free(PathSet *); // accepts {}
