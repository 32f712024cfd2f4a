// Turns the room's parameters into positions, and those into a shoebox's responses.
#pragma once

#include "common/acoustics/shoebox.h"
#include "tools/room/room.h"

typedef enum { PART_SOURCES, PART_SPEAKERS, PART_FEEDBACK, PART_COUNT } Part;
constexpr int ALL_PARTS = (1 << PART_COUNT) - 1;

static inline Responses *acoustics_part(Acoustics *acoustics, Part part) {
    return (Responses *[]){&acoustics->sources, &acoustics->speakers, &acoustics->feedback}[part];
}

// Checks the shoebox, and gives the shapes of its responses without their taps. The receivers are
// the microphones and then the array.
bool geometry_shape(const RoomParams *, int rate, Acoustics *, Error *);
// The same, with the taps of the parts whose bits are set in `parts`. It stops short once the
// program has been interrupted.
bool geometry_build(const RoomParams *, int rate, unsigned parts, Acoustics *, Error *);

// Makes a change of a source's x, y or z take effect even if it was placed by angles.
void geometry_follow_edits(Edits *);
