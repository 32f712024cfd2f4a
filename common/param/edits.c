// Edits parameters in place with an undo log, so that a change costs only what it touches.
#include "common/param/edits.h"

#include <stdlib.h>
#include <string.h>

static void edits_append(Edits *edits, Edit edit) {
    if ((edits->count & (edits->count - 1)) == 0) // the room doubles at each power of two
        edits->items = memory_resize(edits->items, 2 * sizeof edit * MAX(edits->count, 1));
    edits->items[edits->count++] = edit;
}

static void *edit_owner(const Edits *edits, const Param *list, int index) {
    return list ? param_item(list, edits->values, index) : edits->values;
}

bool edits_touch(const Edits *edits, const char *name) {
    for (const Edit *edit = edits->items; edit && edit < edits->items + edits->count; edit++)
        if (strcmp((edit->list ? edit->list : edit->param)->name, name) == 0)
            return true;
    return false;
}

void edits_set(Edits *edits, const Param *list, int index, const Param *param, Value value) {
    Value old = value_swap(param, edit_owner(edits, list, index), value);
    edits_append(edits, (Edit){EDIT_SET, param, list, index, old});
}

void edits_set_number(Edits *edits, const char *name, double value) {
    const Param *param = params_find(edits->table, name);
    edits_set(edits, nullptr, 0, param, value_from_number(param, value));
}

void edits_add(Edits *edits, const Param *list) {
    List *items = param_list(list, edits->values);
    edits_append(edits, (Edit){EDIT_ADD, list, list, items->count});
    list_add(items, list->item);
}

void edits_remove(Edits *edits, const Param *list, int index) {
    size_t size = list->item->size;
    char *item = param_item(list, edits->values, index);
    edits_append(
        edits,
        (Edit){EDIT_REMOVE, list, list, index, {.item = memcpy(memory_new(size), item, size)}});
    memmove(item, item + size, (--param_list(list, edits->values)->count - index) * size);
}

static void edits_end(Edits *edits) {
    free(edits->items);
    edits->items = nullptr;
    edits->count = 0;
}

void edits_keep(Edits *edits) {
    for (int i = 0; i < edits->count; i++) {
        const Edit *edit = &edits->items[i];
        if (edit->kind == EDIT_SET)
            value_free(edit->param, edit->old);
        else if (edit->kind == EDIT_REMOVE)
            params_free(edit->list->item, edit->old.item);
    }
    edits_end(edits);
}

static void removal_undo(Edits *edits, const Edit *edit) {
    const ParamTable *table = edit->list->item;
    List *list = param_list(edit->list, edits->values);
    list->items = memory_resize(list->items, (list->count + 1) * table->size);
    char *item = param_item(edit->list, edits->values, edit->index);
    memmove(item + table->size, item, (list->count++ - edit->index) * table->size);
    memcpy(item, edit->old.item, table->size);
    free(edit->old.item);
}

void edits_undo(Edits *edits) {
    for (int i = edits->count - 1; i >= 0; i--) {
        const Edit *edit = &edits->items[i];
        if (edit->kind == EDIT_SET) {
            value_replace(edit->param, edit_owner(edits, edit->list, edit->index), edit->old);
        } else if (edit->kind == EDIT_ADD) {
            item_release(edit->list->item, edit_owner(edits, edit->list, edit->index));
            param_list(edit->list, edits->values)->count--;
        } else {
            removal_undo(edits, edit);
        }
    }
    edits_end(edits);
}
