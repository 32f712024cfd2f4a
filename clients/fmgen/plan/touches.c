// Numbers every generator as if nothing were removed, so that one number means one generator.
#include "clients/fmgen/plan/touches.h"

#include <stdlib.h>
#include <string.h>

const char *const level_fields[] = {"amplitude", "level", "spl", nullptr};

typedef struct {
    Touch *touches; // with the lasting number in `before`, and their order in `after`
    int count;
    int *removed, removed_count; // ascending
} Finder;

static bool name_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != nullptr;
}

static void touch_add(Finder *finder, int number, const char *field) {
    static const char *const tunings[] = {"frequency", "phase", "fm_rate", "fm_depth", nullptr};
    static const char *const envelopes[] = {"invert", "am_rate", "am_depth", "am_phase", nullptr};
    Touch touch = {number, finder->count, .retuned = name_among(field, tunings),
                   .level = name_among(field, level_fields) ? field : nullptr};
    touch.reshaped = !touch.retuned && !touch.level && !name_among(field, envelopes);
    if ((finder->count & (finder->count - 1)) == 0)
        finder->touches = memory_resize(finder->touches, 2 * sizeof touch * MAX(finder->count, 1));
    finder->touches[finder->count++] = touch;
}

static void edit_follow(Finder *finder, const Edit *edit) {
    int number = edit->index, place = 0;
    for (; place < finder->removed_count && finder->removed[place] <= number; place++)
        number++;
    touch_add(finder, number, edit->param->name);
    if (edit->kind == EDIT_REMOVE) {
        int *at = finder->removed + place;
        memmove(at + 1, at, sizeof *at * (finder->removed_count++ - place));
        *at = number;
    }
}

static void shared_follow(Finder *finder, const FmgenParams *params, const char *field) {
    for (int i = 0, number = 0, place = 0; i < params->generators.count; i++, number++) {
        for (; place < finder->removed_count && finder->removed[place] == number; place++)
            number++;
        if (generator_at(params, i)->modulator == MODULATOR_SHARED)
            touch_add(finder, number, field);
    }
}

static int touches_compare(const void *first, const void *second) {
    const Touch *a = first, *b = second;
    return a->before != b->before ? a->before - b->before : a->after - b->after;
}

// Leaves one touch per generator, with its true indices.
static int touches_merge(Finder *finder, int count_before) {
    int count = 0, place = 0;
    for (int i = 0; i < finder->count;) {
        Touch merged = finder->touches[i];
        int number = merged.before;
        for (; i < finder->count && finder->touches[i].before == number; i++) {
            merged.reshaped |= finder->touches[i].reshaped;
            merged.retuned |= finder->touches[i].retuned;
            merged.level = finder->touches[i].level ? finder->touches[i].level : merged.level;
        }
        bool removed = place < finder->removed_count && finder->removed[place] == number;
        place += removed;
        merged.before = number < count_before ? number : -1;
        merged.after = removed ? -1 : number - place;
        if (merged.before >= 0 || merged.after >= 0)
            finder->touches[count++] = merged;
    }
    return count;
}

Touch *touches_find(const Edits *edits, int count_before, int *count) {
    AUTO_FREE int *removed = memory_new(sizeof(int) * edits->count);
    Finder finder = {.removed = removed};
    const char *shared = nullptr;
    for (const Edit *edit = edits->items; edit && edit < edits->items + edits->count; edit++)
        if (edit->list && edit->list->item == &generator_table)
            edit_follow(&finder, edit);
        else if (!edit->list && strncmp(edit->param->name, "fm_", 3) == 0 &&
                 (!shared || strcmp(shared, "fm_shape") != 0))
            shared = edit->param->name;
    if (shared)
        shared_follow(&finder, edits->values, shared);
    if (finder.count)
        qsort(finder.touches, finder.count, sizeof(Touch), touches_compare);
    *count = touches_merge(&finder, count_before);
    return finder.touches;
}
