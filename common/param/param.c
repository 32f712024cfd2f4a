// Owns the values in a described struct: defaults, copies, comparison and freeing.
#include "common/param/json.h"
#include "common/param/value.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t field_size(const Param *param) {
    switch (param->type) {
    case PARAM_NONE:
        return 0;
    case PARAM_BOOL:
        return sizeof(bool);
    case PARAM_INT:
    case PARAM_CHOICE:
        return sizeof(int);
    case PARAM_REAL:
        return sizeof(double);
    default:
        return param_is_text(param) ? sizeof(char *) : sizeof(List);
    }
}

// Texts and reals are lists of structs with one field, so one piece of code serves every list.
static const ParamTable *item_table(const Param *param) {
    static const Param text = {.type = PARAM_TEXT}, real = {.type = PARAM_REAL};
    static const ParamTable texts = {&text, 1, sizeof(char *)}, reals = {&real, 1, sizeof(double)};
    return param->type == PARAM_TEXTS ? &texts : param->type == PARAM_REALS ? &reals : param->item;
}

static void *item_at(List list, const ParamTable *table, int index) {
    return (char *)list.items + (size_t)index * table->size;
}

Value value_get(const Param *param, const void *values) {
    Value value = {};
    memcpy(&value, (const char *)values + param->offset, field_size(param));
    return value;
}

Value value_swap(const Param *param, void *values, Value value) {
    Value old = value_get(param, values);
    memcpy((char *)values + param->offset, &value, field_size(param));
    return old;
}

void value_replace(const Param *param, void *values, Value value) {
    value_free(param, value_swap(param, values, value));
}

double value_number(const Param *param, Value value) {
    return param->type == PARAM_REAL   ? value.real
           : param->type == PARAM_BOOL ? value.flag
                                       : value.integer;
}

Value value_from_number(const Param *param, double number) {
    return param->type == PARAM_REAL   ? (Value){.real = number}
           : param->type == PARAM_BOOL ? (Value){.flag = number != 0}
                                       : (Value){.integer = (int)number};
}

static Value list_default(Param param) {
    Value value = {};
    param.offset = 0;
    if (param.text)
        param_set_text(&param, &value, param.text, &(Error){});
    return value;
}

Value value_default(const Param *param) {
    if (item_table(param))
        return list_default(*param);
    return param_is_text(param) ? value_copy(param, (Value){.text = (char *)param->text})
                                : value_from_number(param, param->initial);
}

Value value_copy(const Param *param, Value value) {
    const ParamTable *table = item_table(param);
    if (table) {
        List from = value.list;
        value.list.items = memory_new((size_t)from.count * table->size);
        for (int i = 0; i < from.count; i++)
            item_copy(table, item_at(value.list, table, i), item_at(from, table, i));
    } else if (param_is_text(param) && value.text) {
        value.text = text_format("%s", value.text);
    }
    return value;
}

void value_free(const Param *param, Value value) {
    const ParamTable *table = item_table(param);
    if (table) {
        for (int i = 0; i < value.list.count; i++)
            item_release(table, item_at(value.list, table, i));
        free(value.list.items);
    } else if (param_is_text(param)) {
        free(value.text);
    }
}

static bool lists_equal(const ParamTable *table, List a, List b) {
    bool equal = a.count == b.count;
    for (int i = 0; equal && i < a.count; i++)
        for (const Param *row = table->rows; equal && row < table->rows + table->count; row++)
            equal = value_equal(row, value_get(row, item_at(a, table, i)),
                                value_get(row, item_at(b, table, i)));
    return equal;
}

bool value_equal(const Param *param, Value a, Value b) {
    if (!value_given(param, a) || !value_given(param, b))
        return value_given(param, a) == value_given(param, b);
    if (item_table(param))
        return lists_equal(item_table(param), a.list, b.list);
    return param_is_text(param) ? strcmp(a.text, b.text) == 0
                                : value_number(param, a) == value_number(param, b);
}

bool value_given(const Param *param, Value value) {
    if (item_table(param))
        return value.list.count > 0;
    return param_is_text(param) ? value.text != nullptr
                                : param->type != PARAM_NONE && !isnan(value_number(param, value));
}

static bool param_owns_memory(const Param *param) { return param->type >= PARAM_TEXT; }

static void *item_init(const ParamTable *table, void *item) {
    memset(item, 0, table->size);
    for (const Param *row = table->rows; row && row < table->rows + table->count; row++)
        value_swap(row, item, value_default(row));
    return item;
}

void item_copy(const ParamTable *table, void *to, const void *from) {
    memcpy(to, from, table->size);
    for (const Param *row = table->rows; row && row < table->rows + table->count; row++)
        if (param_owns_memory(row))
            value_swap(row, to, value_copy(row, value_get(row, from)));
}

void item_release(const ParamTable *table, void *item) {
    for (const Param *row = table->rows; row && row < table->rows + table->count; row++)
        if (param_owns_memory(row))
            value_free(row, value_get(row, item));
}

void *list_add(List *list, const ParamTable *item) {
    list->items = memory_resize(list->items, (size_t)(list->count + 1) * item->size);
    return item_init(item, item_at(*list, item, list->count++));
}

void *params_new(const ParamTable *table) { return item_init(table, memory_new(table->size)); }

void *params_copy(const ParamTable *table, const void *values) {
    void *copy = memory_new(table->size);
    item_copy(table, copy, values);
    return copy;
}

void params_free(const ParamTable *table, void *values) {
    if (values)
        item_release(table, values);
    free(values);
}

const Param *params_find(const ParamTable *table, const char *name) {
    for (int i = 0; i < table->count; i++)
        if (strcmp(table->rows[i].name, name) == 0)
            return &table->rows[i];
    return nullptr;
}

bool param_missing(const Param *param, const void *values) {
    if (!param->required)
        return false;
    Value value = value_get(param, values);
    return !value_given(param, value) || (param->type == PARAM_INT && value.integer < param->min);
}

bool params_check(const ParamTable *table, const void *values, Error *error) {
    for (int i = 0; i < table->count; i++)
        if (param_missing(&table->rows[i], values))
            return fail_input(error, "\"%s\" is missing (%s)", table->rows[i].name,
                              table->rows[i].help);
    return true;
}
