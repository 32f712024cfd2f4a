// One table describes a struct, and drives options, presets, OSC, --help and the reference.
#pragma once

#include "common/base/base.h"

typedef enum {
    PARAM_NONE,   // an action without an argument
    PARAM_BOOL,   // bool
    PARAM_INT,    // int
    PARAM_REAL,   // double; a default of NAN means "not given"
    PARAM_CHOICE, // int, an index into `choices`
    PARAM_TEXT,   // char *, nullptr when not given
    PARAM_PATH,   // char *, likewise; made absolute against the preset or working folder
    PARAM_JSON,   // char *, likewise: any JSON value, as text
    PARAM_TEXTS,  // List of char *; its option repeats
    PARAM_REALS,  // List of double; its option is comma-separated
    PARAM_LIST,   // List of structs described by `item`
} ParamType;

typedef enum {
    START,  // at launch; a preset loaded later must agree with it
    FIXED,  // at launch; a preset loaded later cannot touch it (safety limits, sockets)
    LIVE,   // at any time
    ACTION, // over OSC only, and never stored
} ParamWhen;

typedef struct {
    void *items;
    int count;
} List;

typedef struct Param Param;

typedef struct {
    const Param *rows;
    int count;
    size_t size; // of the struct
} ParamTable;

struct Param {
    const char *name;
    ParamType type;
    ParamWhen when;
    size_t offset;
    double initial, min, max; // for a PARAM_LIST, `max` is the most items
    const char *unit, *help;
    const char *const *choices; // nullptr-ended
    const char *text;           // the default of a text or a list, as an option gives it
    bool required;
    bool kept; // a LIVE value that a loaded preset leaves alone unless it names it
    // Over OSC a path is a bare name, and means FOLDER/NAME SUFFIX in the user's Tacet data folder.
    const char *folder, *suffix;
    // In a preset, an item of a list may have "count", and its numbers may be {"from", "step"}.
    // Over OSC there are SINGULAR/N/FIELD, SINGULAR/N/remove and SINGULAR/add.
    const ParamTable *item;
    const char *singular;
};

#define PARAM_TABLE(Struct, rows) {rows, COUNT(rows), sizeof(Struct)}

// After the help text, a row may set further fields: ROW_REAL(..., "Help", .kept = true).
#define ROW_(Struct, field, kind, time, ...)                                                       \
    {.name = #field, .type = kind, .when = time, .offset = offsetof(Struct, field), __VA_ARGS__}
#define ROW_NUMBER_(Struct, field, kind, time, first, low, high, units, ...)                       \
    ROW_(Struct, field, kind, time, .initial = (first), .min = (low), .max = (high),               \
         .unit = (units), .help = __VA_ARGS__)

// Struct, field, when, default, min, max, unit, help
#define ROW_INT(Struct, field, ...) ROW_NUMBER_(Struct, field, PARAM_INT, __VA_ARGS__)
#define ROW_REAL(Struct, field, ...) ROW_NUMBER_(Struct, field, PARAM_REAL, __VA_ARGS__)
// Struct, field, when, min, max, unit, help
#define ROW_REALS(Struct, field, time, ...)                                                        \
    ROW_NUMBER_(Struct, field, PARAM_REALS, time, 0, __VA_ARGS__)
// Struct, field, when, default, help
#define ROW_BOOL(Struct, field, time, first, ...)                                                  \
    ROW_NUMBER_(Struct, field, PARAM_BOOL, time, first, 0, 1, nullptr, __VA_ARGS__)
// Struct, field, when, default, names, help
#define ROW_CHOICE(Struct, field, time, first, names, ...)                                         \
    ROW_(Struct, field, PARAM_CHOICE, time, .initial = (first), .choices = (names),                \
         .help = __VA_ARGS__)
// Struct, field, when, help
#define ROW_TEXT(Struct, field, time, ...)                                                         \
    ROW_(Struct, field, PARAM_TEXT, time, .help = __VA_ARGS__)
#define ROW_PATH(Struct, field, time, ...)                                                         \
    ROW_(Struct, field, PARAM_PATH, time, .help = __VA_ARGS__)
#define ROW_JSON(Struct, field, time, ...)                                                         \
    ROW_(Struct, field, PARAM_JSON, time, .help = __VA_ARGS__)
#define ROW_TEXTS(Struct, field, time, ...)                                                        \
    ROW_(Struct, field, PARAM_TEXTS, time, .help = __VA_ARGS__)
// Struct, field, when, singular, &item table, most items, help
#define ROW_LIST(Struct, field, time, one, table, most, ...)                                       \
    ROW_(Struct, field, PARAM_LIST, time, .singular = (one), .item = (table), .max = (most),       \
         .help = __VA_ARGS__)
#define ROW_ACTION(address, text)                                                                  \
    {.name = (address), .type = PARAM_NONE, .when = ACTION, .help = (text)}
// An action whose argument arrives in `field`: Struct, field, "filter/save", PARAM_PATH, help
#define ROW_ACTION_WITH(Struct, field, address, kind, ...)                                         \
    {.name = (address),                                                                            \
     .type = (kind),                                                                               \
     .when = ACTION,                                                                               \
     .offset = offsetof(Struct, field),                                                            \
     .help = __VA_ARGS__}

// A struct with its table.
typedef struct {
    const ParamTable *table;
    void *values;
} ParamSet;

// A struct that owns its texts and lists.
void *params_new(const ParamTable *); // with the defaults
void *params_copy(const ParamTable *, const void *values);
void params_free(const ParamTable *, void *values); // accepts nullptr

const Param *params_find(const ParamTable *, const char *name);

// Refuses a struct that lacks a required value.
bool params_check(const ParamTable *, const void *values, Error *);

// Sets one value as an option would; a PARAM_LIST takes JSON.
bool params_set(const ParamTable *, void *values, const char *name, const char *text, Error *);

// A JSON file with a "version", read into or written from a struct. Loading refuses a version
// newer than `version`; saving leaves the old file whole if it fails.
bool params_load(const ParamTable *, void *values, const char *path, int version, Error *);
bool params_save(const ParamTable *, const void *values, const char *path, int version, Error *);

// Appends an item with its defaults, and returns it.
void *list_add(List *, const ParamTable *item);
