// Matches addresses against a parameter table, and turns requests into edits.
#include "common/host/address.h"

#include "common/io/path.h"
#include "common/param/guess.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int MAX_WILDCARDS = 6;
constexpr int MAX_ALTERNATIVES = 64;
constexpr int MAX_PATTERN_ITEMS = 10000;
constexpr int MAX_EDITS = 200000;

static bool is_pattern(const char *address) { return strpbrk(address, "*?[{") != nullptr; }

bool pattern_check(const char *pattern, Error *error) {
    int wildcards = 0, alternatives = 1, commas = 0;
    for (const char *c = pattern; *c && alternatives <= MAX_ALTERNATIVES; c++) {
        wildcards += *c == '*' || *c == '{';
        commas += *c == ',';
        if (*c == '}') {
            alternatives *= commas + 1;
            commas = 0;
        }
    }
    return (wildcards <= MAX_WILDCARDS && alternatives <= MAX_ALTERNATIVES) ||
           fail_input(error, "a pattern has at most %d of * and {}, and %d alternatives",
                      MAX_WILDCARDS, MAX_ALTERNATIVES);
}

bool pattern_match(const char *pattern, const char *text) {
    const char *open = strchr(pattern, '{'), *close = open ? strchr(open, '}') : nullptr;
    if (!close)
        return fnmatch(pattern, text, FNM_PATHNAME | FNM_NOESCAPE) == 0;
    for (const char *choice = open + 1; choice <= close; choice += strcspn(choice, ",}") + 1) {
        AUTO_FREE char *expanded = text_format("%.*s%.*s%s", (int)(open - pattern), pattern,
                                               (int)strcspn(choice, ",}"), choice, close + 1);
        if (pattern_match(expanded, text))
            return true;
    }
    return false;
}

static void places_match(const ParamTable *table, const char *pattern, Place within,
                         Places *places) {
    bool many = is_pattern(pattern);
    for (const Param *row = table->rows; row < table->rows + table->count; row++) {
        if (many ? row->when == ACTION || !pattern_match(pattern, row->name)
                 : strcmp(pattern, row->name) != 0)
            continue;
        within.param = row;
        places->items = memory_resize(places->items, (places->count + 1) * sizeof within);
        places->items[places->count++] = within;
    }
}

// The list that "SINGULAR/..." names, with `rest` just after the slash.
static const Param *list_find(const ParamTable *table, const char *address, const char **rest) {
    size_t length = strcspn(address, "/");
    for (const Param *row = table->rows; address[length] && row < table->rows + table->count; row++)
        if (row->singular && strlen(row->singular) == length &&
            strncmp(row->singular, address, length) == 0) {
            *rest = address + length + 1;
            return row;
        }
    return nullptr;
}

// The indices that the address's next part names, from 0.
static bool indices_find(const Param *list, int count, const char *rest, Places *found,
                         Error *error) {
    AUTO_FREE char *part = text_format("%.*s", (int)strcspn(rest, "/"), rest);
    bool many = is_pattern(part);
    char *end = part;
    long first = many ? 1 : strtol(part, &end, 10), last = many ? count : first;
    if (many && count > MAX_PATTERN_ITEMS)
        return fail_input(error, "a pattern can range over at most %d %s", MAX_PATTERN_ITEMS,
                          list->name);
    if (!many && (*end || first < 1 || first > count))
        return fail_input(error, "there is no %s %s: they count from 1, and there are %d",
                          list->singular, part, count);
    found->items = memory_new((last - first + 1) * sizeof(Place));
    for (long number = first; number <= last; number++) {
        char text[24];
        if (!many || (snprintf(text, sizeof text, "%ld", number) && pattern_match(part, text)))
            found->items[found->count++] = (Place){.list = list, .index = (int)number - 1};
    }
    return true;
}

static bool name_refuse(const ParamTable *table, const char *name, Error *error) {
    Guess guess = {.typed = name};
    guess_offer_table(&guess, table);
    return guess.best ? fail_input(error, "unknown address; did you mean \"%s\"?", guess.best)
                      : fail_input(error, "unknown address");
}

bool address_find(ParamSet set, const char *address, Places *places, Error *error) {
    const char *rest = nullptr;
    const Param *list = list_find(set.table, address, &rest);
    const char *field = list ? strchr(rest, '/') : nullptr;
    int before = places->count;
    if (!field) {
        places_match(set.table, address, (Place){}, places);
        return places->count > before || name_refuse(set.table, address, error);
    }
    Places items = {}, fields = {};
    bool done = indices_find(list, param_list(list, set.values)->count, rest, &items, error);
    places_match(list->item, field + 1, (Place){}, &fields);
    places->items =
        memory_resize(places->items, (before + items.count * fields.count) * sizeof(Place));
    for (int i = 0; i < items.count; i++)
        for (int f = 0; f < fields.count; f++)
            places->items[places->count++] =
                (Place){fields.items[f].param, list, items.items[i].index};
    free(items.items);
    free(fields.items);
    return done && (places->count > before || name_refuse(list->item, field + 1, error));
}

// The list that "SINGULAR/add" or "SINGULAR/N/remove" changes.
static const Param *list_resized(const ParamTable *table, const char *address, const char **rest) {
    const Param *list = list_find(table, address, rest);
    return list && (strcmp(*rest, "add") == 0 || strcmp(strchrnul(*rest, '/'), "/remove") == 0)
               ? list
               : nullptr;
}

bool request_changes(const ParamTable *table, const Request *request) {
    const Param *param = params_find(table, request->address);
    return request->count > 0 || (param && param->when == ACTION) ||
           list_resized(table, request->address, &(const char *){nullptr});
}

bool request_triggers(const Request *request, bool *triggers, Error *error) {
    const Argument *first = request->arguments;
    if (request->count > 1 || (request->count && (first->text || !isfinite(first->number))))
        return fail_input(error, "takes no value, or one number");
    *triggers = !request->count || first->number != 0;
    return true;
}

static bool list_resize(Edits *edits, const Param *list, const char *rest, Error *error) {
    int count = param_list(list, edits->values)->count;
    if (list->when != LIVE)
        return fail_input(error, "%s are set at start only", list->name);
    if (strcmp(rest, "add") == 0) {
        if (count >= list->max)
            return fail_input(error, "there may be at most %.0f %s", list->max, list->name);
        edits_add(edits, list);
        return true;
    }
    Places found = {};
    bool done = indices_find(list, count, rest, &found, error);
    while (found.count > 0)
        edits_remove(edits, list, found.items[--found.count].index);
    free(found.items);
    return done;
}

static bool place_is_live(Place place) {
    return (place.param->when == LIVE || place.param->when == ACTION) &&
           (!place.list || place.list->when == LIVE);
}

static bool path_confine(const Param *param, Value *value, const char *name, Error *error) {
    free(value->text);
    if (!param->folder)
        return fail_input(error, "can be changed by a preset, but not by a message");
    if (!name_check_bare(name, error))
        return false;
    AUTO_FREE char *folder = path_user_data(param->folder);
    if (param->when == ACTION && !folder_create(folder, error)) // it may be about to save there
        return false;
    value->text = path_named(folder, name, param->suffix ? param->suffix : "");
    return true;
}

static bool place_edit(Edits *edits, Place place, const Request *request, bool confined,
                       Error *error) {
    const Param *param = place.param;
    Value value = {};
    bool triggers = true;
    if (!place_is_live(place))
        return fail_input(error, "is set at start only");
    if (param->type == PARAM_LIST || param->type == PARAM_JSON)
        return fail_input(error, "cannot be set as a whole by a message; load a preset");
    if (edits->count >= MAX_EDITS)
        return fail_input(error, "one change sets at most %d values", MAX_EDITS);
    if (param->type == PARAM_NONE ? !request_triggers(request, &triggers, error)
                                  : !value_from_arguments(param, request->arguments, request->count,
                                                          nullptr, &value, error))
        return false;
    if (param->type == PARAM_PATH && confined &&
        !path_confine(param, &value, request->arguments->text, error))
        return false;
    if (triggers)
        edits_set(edits, place.list, place.index, param, value);
    return true;
}

bool request_edit(Edits *edits, const Request *request, bool confined, Error *error) {
    const char *rest = nullptr;
    const Param *list = list_resized(edits->table, request->address, &rest);
    bool triggers = false;
    if (list)
        return request_triggers(request, &triggers, error) &&
               (!triggers || list_resize(edits, list, rest, error));
    Places places = {};
    bool done =
        address_find((ParamSet){edits->table, edits->values}, request->address, &places, error);
    for (int i = 0; done && i < places.count; i++)
        done = place_edit(edits, places.items[i], request, confined, error);
    free(places.items);
    return done;
}

void place_report(ParamSet set, Place place, void (*send)(void *, const Message *), void *context) {
    const Param *param = place.param;
    AUTO_FREE char *address =
        place.list ? text_format("%s/%d/%s", place.list->singular, place.index + 1, param->name)
                   : text_format("%s", param->name);
    Value value =
        value_get(param, place.list ? param_item(place.list, set.values, place.index) : set.values);
    AUTO_FREE float *floats = nullptr;
    Message message = {.address = address};
    if (param->type == PARAM_LIST) {
        message = (Message){address, "i", {{.i = value.list.count}}};
    } else if (param->type == PARAM_REALS) {
        message.floats = floats = memory_new(value.list.count * sizeof *floats);
        for (; message.float_count < value.list.count; message.float_count++)
            floats[message.float_count] = (float)((double *)value.list.items)[message.float_count];
    } else if (param->type == PARAM_TEXTS) {
        int count = MIN(value.list.count, MAX_MESSAGE_FIELDS);
        message.types = &"ssssssss"[MAX_MESSAGE_FIELDS - count];
        for (int i = 0; i < count; i++)
            message.fields[i].s = ((char **)value.list.items)[i];
    } else if (!value_given(param, value)) {
        message.types = nullptr;
    } else if (param->type == PARAM_CHOICE || param_is_text(param)) {
        message = (Message){
            address, "s", {{.s = param->choices ? param->choices[value.integer] : value.text}}};
    } else {
        message = param->type == PARAM_REAL
                      ? (Message){address, "f", {{.f = (float)value.real}}}
                      : (Message){address, "i", {{.i = (int)value_number(param, value)}}};
    }
    send(context, &message);
}
