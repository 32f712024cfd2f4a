// One parameter's value: reading it from a struct, checking what a user gave, and storing it.
#pragma once

#include "common/param/param.h"

typedef union {
    bool flag;
    int integer;
    double real;
    char *text;
    List list;
    void *item; // one that was removed from a list
} Value;

// A word, a JSON scalar or an OSC argument.
typedef struct {
    const char *text; // nullptr for a number
    double number;
} Argument;

static inline bool param_is_text(const Param *param) {
    return param->type == PARAM_TEXT || param->type == PARAM_PATH || param->type == PARAM_JSON;
}

static inline List *param_list(const Param *list, const void *values) {
    return (List *)((char *)values + list->offset);
}

static inline void *param_item(const Param *list, const void *values, int index) {
    return (char *)param_list(list, values)->items + (size_t)index * list->item->size;
}

Value value_get(const Param *, const void *values);     // still the struct's
Value value_swap(const Param *, void *values, Value);   // returns the old one
void value_replace(const Param *, void *values, Value); // frees the old one
Value value_default(const Param *);
Value value_copy(const Param *, Value);
void value_free(const Param *, Value);
bool value_equal(const Param *, Value, Value);
bool value_given(const Param *, Value); // not NAN, nullptr or empty

// Required, and not given. An int is not given while its default lies below its range.
bool param_missing(const Param *, const void *values);

// For a bool, int, real or choice.
double value_number(const Param *, Value);
Value value_from_number(const Param *, double);

// For any type but PARAM_LIST. The error does not name the parameter. Paths start from `folder`.
bool value_from_arguments(const Param *, const Argument *, int count, const char *folder, Value *,
                          Error *);

// The same for a list's item, which is not allocated on its own.
void item_copy(const ParamTable *, void *to, const void *from);
void item_release(const ParamTable *, void *item);
