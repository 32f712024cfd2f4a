// A list of aligned allocations.
#include "common/base/arena.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr int ALIGNMENT = 64;
constexpr int HUGE_PAGE = 2 << 20;

struct ArenaPiece {
    struct ArenaPiece *next;
};

// Linux grants more than it has and kills the process that touches it, so ask first.
static size_t memory_available() {
    size_t kibibytes = SIZE_MAX / 1024;
    FILE *file = fopen("/proc/meminfo", "re");
    for (char line[128]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, "MemAvailable:", 13) == 0)
            kibibytes = strtoull(line + 13, nullptr, 10);
    if (file)
        fclose(file);
    return kibibytes * 1024;
}

void *arena_take(Arena *arena, size_t bytes) {
    bool large = bytes >= HUGE_PAGE;
    size_t size = ALIGNMENT + ROUND_UP(bytes, ALIGNMENT);
    void *memory = nullptr;
    if (arena->refused || (large && bytes > memory_available()) ||
        posix_memalign(&memory, large ? HUGE_PAGE : ALIGNMENT, size)) {
        arena->refused += MAX(bytes, 1);
        return nullptr;
    }
    if (large)
        madvise(memory, size, MADV_HUGEPAGE);
    struct ArenaPiece *piece = memset(memory, 0, size);
    piece->next = arena->pieces;
    arena->pieces = piece;
    arena->bytes += size;
    return (char *)memory + ALIGNMENT;
}

bool arena_check(const Arena *arena, Error *error) {
    return !arena->refused ||
           fail_system(error, "this size needs at least %.1f GB of memory, more than is free",
                       (double)(arena->bytes + arena->refused) / 1e9);
}

void arena_free(Arena *arena) {
    struct ArenaPiece *piece = arena->pieces;
    *arena = (Arena){}; // first, since an arena may live in one of its own pieces
    while (piece) {
        struct ArenaPiece *next = piece->next;
        free(piece);
        piece = next;
    }
}

bool memory_check(size_t bytes, Error *error) {
    bool fits = bytes < HUGE_PAGE || bytes <= memory_available();
    return arena_check(&(Arena){.refused = fits ? 0 : bytes}, error);
}

void *memory_take_large(size_t bytes, Error *error) {
    if (!memory_check(bytes, error))
        return nullptr;
    char *memory = memory_new(bytes);
    size_t lead = (uintptr_t)memory % getpagesize();
    if (bytes >= HUGE_PAGE) // all of its pages, since realloc must copy a mapping that is split
        madvise(memory - lead, lead + malloc_usable_size(memory), MADV_HUGEPAGE);
    return memory;
}
