// A wait-free queue of equal items from one thread to one other.
#pragma once

#include "common/base/arena.h"

#include <stdatomic.h>
#include <string.h>

typedef struct {
    char *items;
    size_t item_size, capacity;
    atomic_size_t written, read;
} Ring;

static inline void ring_init(Ring *ring, Arena *arena, size_t item_size, size_t capacity) {
    *ring = (Ring){arena_take(arena, item_size * capacity), item_size, capacity, 0, 0};
}

static inline size_t ring_count(const Ring *ring) { return ring->written - ring->read; }

// Writer: the slot to fill, or nullptr when full; then ring_commit.
static inline void *ring_claim(Ring *ring) {
    return ring_count(ring) < ring->capacity
               ? ring->items + ring->written % ring->capacity * ring->item_size
               : nullptr;
}

static inline void ring_commit(Ring *ring) { ring->written++; }

// Reader: the oldest item, or nullptr when empty; then ring_release.
static inline void *ring_peek(Ring *ring) {
    return ring_count(ring) ? ring->items + ring->read % ring->capacity * ring->item_size : nullptr;
}

static inline void ring_release(Ring *ring) { ring->read++; }

static inline bool ring_push(Ring *ring, const void *item) {
    void *slot = ring_claim(ring);
    if (slot) {
        memcpy(slot, item, ring->item_size);
        ring_commit(ring);
    }
    return slot != nullptr;
}

static inline bool ring_pop(Ring *ring, void *item) {
    const void *slot = ring_peek(ring);
    if (slot) {
        memcpy(item, slot, ring->item_size);
        ring_release(ring);
    }
    return slot != nullptr;
}
