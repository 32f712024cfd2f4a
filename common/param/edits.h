// What one live change did to a client's parameters, in order, so that it can be checked or undone.
#pragma once

#include "common/param/value.h"

typedef enum { EDIT_SET, EDIT_ADD, EDIT_REMOVE } EditKind;

typedef struct {
    EditKind kind;
    const Param *param; // what was set or triggered. A preset sets a list as a whole
    const Param *list;  // the list whose item was set, added or removed; otherwise nullptr
    int index; // of that item when the edit was made, from 0. Removal moves later ones down
    Value old;
} Edit;

typedef struct {
    const ParamTable *table;
    void *values;
    Edit *items;
    int count;
} Edits;

// Whether the change set this parameter, triggered this action, or edited this list.
bool edits_touch(const Edits *, const char *name);

// Adds a consequence to the change, as `panic` sets `mute`: for a bool, int, real or choice.
void edits_set_number(Edits *, const char *name, double value);

// The rest is for hosts. `list` is nullptr for a parameter outside any list.
void edits_set(Edits *, const Param *list, int index, const Param *, Value);
void edits_add(Edits *, const Param *list);
void edits_remove(Edits *, const Param *list, int index);
// Each ends the change.
void edits_keep(Edits *);
void edits_undo(Edits *);
