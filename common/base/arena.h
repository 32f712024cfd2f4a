// All the memory of one object: taken piece by piece, checked once, freed together.
#pragma once

#include "common/base/base.h"

typedef struct {
    struct ArenaPiece *pieces;
    size_t bytes, refused;
} Arena; // {} is empty

// Zeroed, aligned to 64 bytes, and touched, so that the audio thread meets no page fault.
// nullptr, from then on, once the machine's free memory would not hold a piece.
void *arena_take(Arena *, size_t bytes);
#define ARENA_NEW(arena, Type, count) ((Type *)arena_take(arena, sizeof(Type) * (size_t)(count)))

bool arena_check(const Arena *, Error *); // false if any piece was refused
void arena_free(Arena *);

// For one large array outside an arena. Both fail if the machine's free memory would not hold it.
bool memory_check(size_t bytes, Error *);
void *memory_take_large(size_t bytes, Error *); // zeroed but not touched; the caller frees it
