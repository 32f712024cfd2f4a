// Which generators a change has touched, whatever it added and removed on the way.
#pragma once

#include "clients/fmgen/params.h"
#include "common/param/edits.h"

extern const char *const level_fields[]; // the ways to give a level; nullptr-ended

typedef struct {
    int before, after; // its index; -1 if it was added, or has been removed
    bool reshaped;     // in something that cannot glide
    bool retuned;      // in frequency, phase or FM
    const char *level; // the last of those to be set, or nullptr
} Touch;

// In the order of `before`, with the added ones last. The caller frees them.
Touch *touches_find(const Edits *, int count_before, int *count);
