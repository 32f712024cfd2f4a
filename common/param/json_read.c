// Reads JSON, and an option's text, into described structs.
#include "common/io/path.h"
#include "common/io/text.h"
#include "common/param/describe.h"
#include "common/param/guess.h"
#include "common/param/json.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

constexpr double MAX_LIST_BYTES = 1e9; // over all the lists of one file, once "count" is expanded

typedef struct {
    const char *folder;
    double list_bytes;
} Reader;

cJSON *json_parse(const char *text, Error *error) {
    static pthread_mutex_t parser = PTHREAD_MUTEX_INITIALIZER; // cJSON writes a global
    const char *end = text;
    pthread_mutex_lock(&parser);
    cJSON *json = cJSON_ParseWithOpts(text, &end, true);
    pthread_mutex_unlock(&parser);
    if (json)
        return json;
    int line = 1, column = 1;
    for (const char *c = text; c < end; c++) {
        bool breaks = *c == '\n' || (*c == '\r' && c[1] != '\n');
        line += breaks;
        column = breaks ? 1 : column + ((*c & 0xc0) != 0x80);
    }
    const char *start = end - MIN(end - text, 1);
    if (*end)
        error_set(error, ERROR_INPUT,
                  "line %d, column %d: not valid JSON near \"%.*s\" (it needs double "
                  "quotes, and has no comments and no comma before a bracket)",
                  line, column, (int)MIN(strcspn(start, "\r\n"), 30), start);
    else
        error_set(error, ERROR_INPUT, "line %d, column %d: the JSON ends too early", line, column);
    return nullptr;
}

static bool argument_read(const cJSON *json, Argument *argument) {
    *argument = (Argument){json->valuestring, cJSON_IsTrue(json) ? 1 : json->valuedouble};
    return cJSON_IsString(json) || cJSON_IsNumber(json) || cJSON_IsBool(json);
}

static bool shape_refuse(const Param *param, Error *error) {
    AUTO_FREE char *wanted = param_wording(param);
    return fail_input(error, "must be %s", wanted);
}

static bool plain_read(Reader *reader, const Param *param, const cJSON *json, Value *value,
                       Error *error) {
    bool many = cJSON_IsArray(json) && (param->type == PARAM_REALS || param->type == PARAM_TEXTS);
    int count = many ? cJSON_GetArraySize(json) : 1;
    AUTO_FREE Argument *arguments = memory_new(count * sizeof *arguments);
    const cJSON *next = many ? json->child : json;
    for (int i = 0; i < count; i++, next = next->next)
        if (!argument_read(next, &arguments[i]))
            return shape_refuse(param, error);
    return value_from_arguments(param, arguments, count, reader->folder, value, error);
}

static bool object_read(Reader *, const ParamSet *, int count, const cJSON *, bool in_list,
                        Error *);

typedef struct {
    double from, step;
} Series;

static const Param series_rows[] = {
    ROW_REAL(Series, from, START, NAN, -1e18, 1e18, "", "The first value", .required = true),
    ROW_REAL(Series, step, START, 0, -1e18, 1e18, "", "Added from one to the next"),
};
static const ParamTable series_table = PARAM_TABLE(Series, series_rows);

static bool json_is_series(const Param *param, const cJSON *json) {
    return cJSON_IsObject(json) && (param->type == PARAM_REAL || param->type == PARAM_INT);
}

// Fills one field of `count` items from {"from", "step"}.
static bool series_read(Reader *reader, const Param *param, const cJSON *json, char *items,
                        size_t size, int count, Error *error) {
    Series series = {NAN, 0};
    if (!object_read(reader, &(ParamSet){&series_table, &series}, 1, json, false, error) ||
        !params_check(&series_table, &series, error))
        return false;
    for (int i = 0; i < count; i++) {
        Value value;
        Argument argument = {.number = series.from + series.step * i};
        if (!value_from_arguments(param, &argument, 1, nullptr, &value, error))
            return fail_within(error, "number %d of %d", i + 1, count);
        value_swap(param, items + i * size, value);
    }
    return true;
}

// Appends the one or many items that an object stands for.
static bool entry_read(Reader *reader, const Param *param, const cJSON *json, List *list,
                       Error *error) {
    const ParamTable *table = param->item;
    const cJSON *given = cJSON_GetObjectItemCaseSensitive(json, "count");
    Value count = {.integer = 1};
    if (given && !params_find(table, "count") &&
        !plain_read(reader, &(Param){.type = PARAM_INT, .min = 1, .max = param->max}, given, &count,
                    error))
        return fail_within(error, "count");
    if (list->count + count.integer > param->max)
        return fail_input(error, "the list may hold at most %.0f", param->max);

    double before = reader->list_bytes;
    int first = list->count;
    if (!object_read(reader, &(ParamSet){table, list_add(list, table)}, 1, json, true, error))
        return false;
    reader->list_bytes = before + (reader->list_bytes - before + table->size) * count.integer;
    if (reader->list_bytes > MAX_LIST_BYTES)
        return fail_input(error, "the lists would take more than the limit of 1 GB");
    list->items = memory_resize(list->items, (size_t)(first + count.integer) * table->size);
    char *items = (char *)list->items + first * table->size;
    for (int i = 1; i < count.integer; i++, list->count++)
        item_copy(table, items + i * table->size, items);

    for (const cJSON *field = json->child; field; field = field->next) {
        const Param *row = params_find(table, field->string);
        if (row && json_is_series(row, field) &&
            !series_read(reader, row, field, items, table->size, count.integer, error))
            return fail_within(error, "%s", row->name);
    }
    return params_check(table, items, error);
}

static bool value_read(Reader *reader, const Param *param, const cJSON *json, Value *value,
                       Error *error) {
    *value = (Value){};
    if (cJSON_IsNull(json)) {
        *value = value_default(param);
    } else if (param->type == PARAM_JSON) {
        value->text = json_print(json);
    } else if (param->type != PARAM_LIST) {
        return plain_read(reader, param, json, value, error);
    } else if (!cJSON_IsArray(json)) {
        return shape_refuse(param, error);
    } else {
        int number = 1;
        for (const cJSON *entry = json->child; entry; entry = entry->next, number++)
            if (!entry_read(reader, param, entry, &value->list, error)) {
                value_free(param, *value);
                return fail_within(error, "entry %d", number);
            }
    }
    return true;
}

static bool key_refuse(const ParamSet *sets, int count, const char *key, Error *error) {
    Guess guess = {.typed = key};
    for (int i = 0; i < count; i++)
        guess_offer_table(&guess, sets[i].table);
    return guess.best
               ? fail_input(error, "unknown key \"%.80s\"; did you mean \"%s\"?", key, guess.best)
               : fail_input(error, "unknown key \"%.80s\"", key);
}

static bool field_read(Reader *reader, const ParamSet *sets, int count, const cJSON *field,
                       bool in_list, Error *error) {
    for (int i = 0; i < count; i++) {
        const Param *param = params_find(sets[i].table, field->string);
        Value value;
        if (!param)
            continue;
        if (param->when == ACTION)
            return fail_input(error, "\"%s\" is an action, for OSC only", param->name);
        if (in_list && json_is_series(param, field))
            return true;
        if (!value_read(reader, param, field, &value, error))
            return fail_within(error, "%s", param->name);
        value_replace(param, sets[i].values, value);
        return true;
    }
    const char *key = field->string;
    return strcmp(key, in_list ? "count" : "version") == 0 || strcmp(key, "comment") == 0 ||
           strcmp(key, "description") == 0 || key_refuse(sets, count, key, error);
}

static bool object_read(Reader *reader, const ParamSet *sets, int count, const cJSON *json,
                        bool in_list, Error *error) {
    if (!cJSON_IsObject(json))
        return fail_input(error, "must be a JSON object, in { }");
    for (const cJSON *field = json->child; field; field = field->next) {
        if (cJSON_GetObjectItemCaseSensitive(json, field->string) != field)
            return fail_input(error, "the key \"%.80s\" is given twice", field->string);
        if (!field_read(reader, sets, count, field, in_list, error))
            return false;
    }
    return true;
}

static bool document_read(const ParamSet *sets, int count, const char *text, const char *folder,
                          int version, Error *error) {
    Reader reader = {.folder = folder};
    cJSON *json = json_parse(text, error);
    const cJSON *stated = cJSON_GetObjectItemCaseSensitive(json, "version");
    Value found = {.integer = 1};
    bool done = json != nullptr;
    if (stated && !plain_read(&reader, &(Param){.type = PARAM_INT, .min = 1, .max = 1e6}, stated,
                              &found, error))
        done = fail_within(error, "version");
    if (done && found.integer > version)
        done = fail_input(error, "format version %d is from a newer Tacet; this one reads up to %d",
                          found.integer, version);
    done = done && object_read(&reader, sets, count, json, false, error);
    cJSON_Delete(json);
    return done;
}

bool param_sets_parse(const ParamSet *sets, int count, const char *json, const char *folder,
                      Error *error) {
    return document_read(sets, count, json, folder, 1, error);
}

bool param_sets_load(const ParamSet *sets, int count, const char *path, int version, Error *error) {
    AUTO_FREE char *text = file_read_text(path, MAX_JSON_BYTES, error);
    AUTO_FREE char *folder = path_folder(path);
    return text && (document_read(sets, count, text, folder, version, error) ||
                    fail_within(error, "%s", path));
}

bool params_load(const ParamTable *table, void *values, const char *path, int version,
                 Error *error) {
    return param_sets_load(&(ParamSet){table, values}, 1, path, version, error) &&
           (params_check(table, values, error) || fail_within(error, "%s", path));
}

// A PARAM_TEXTS keeps what it had; a PARAM_REALS is cut at its commas.
static bool words_read(const Param *param, const void *values, const char *text, Value *value,
                       Error *error) {
    List old = param->type == PARAM_TEXTS ? *param_list(param, values) : (List){};
    AUTO_FREE char *copy = text_format("%s", text);
    AUTO_FREE Argument *arguments = memory_new((old.count + strlen(text) + 1) * sizeof *arguments);
    int count = 0;
    for (; count < old.count; count++)
        arguments[count].text = ((char **)old.items)[count];
    for (char *rest = copy; rest;)
        arguments[count++].text = strsep(&rest, param->type == PARAM_REALS ? "," : "");
    return value_from_arguments(param, arguments, count, nullptr, value, error);
}

bool param_set_text(const Param *param, void *values, const char *text, Error *error) {
    Value value;
    bool done;
    if (param->type == PARAM_LIST || param->type == PARAM_JSON) {
        cJSON *json = json_parse(text, error);
        done = json && value_read(&(Reader){}, param, json, &value, error);
        cJSON_Delete(json);
    } else {
        done = words_read(param, values, text, &value, error);
    }
    if (done)
        value_replace(param, values, value);
    return done;
}

bool params_set(const ParamTable *table, void *values, const char *name, const char *text,
                Error *error) {
    const Param *param = params_find(table, name);
    if (!param)
        return key_refuse(&(ParamSet){table, values}, 1, name, error);
    return param_set_text(param, values, text, error) || fail_within(error, "%s", name);
}
