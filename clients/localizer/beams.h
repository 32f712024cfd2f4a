// One output per track: a beam at its source, with nulls at the others.
#pragma once

#include "clients/localizer/array/array.h"
#include "clients/localizer/tracker.h"

typedef struct Beams Beams;

// Keeps the pointer to the array. The outputs are `array->block` frames late.
Beams *beams_create(const Array *, int count, Arena *, Error *);
void beams_destroy(Beams *); // accepts nullptr

// For the analysis thread: sources[MAX_SOURCES], in the room's axes.
void beams_aim(Beams *, const Source *sources, const Rotation *);

void beams_process(Beams *, const Block *, bool mute) REALTIME;
