// Described structs to and from JSON.
#pragma once

#include "common/param/value.h"

#include <cJSON.h>

constexpr int MAX_JSON_BYTES = 256 << 20;

// Strict JSON; an error gives the line and column.
cJSON *json_parse(const char *text, Error *);

// Each key of the object goes to the first set that has it. Paths start from `folder`.
bool param_sets_parse(const ParamSet *, int count, const char *json, const char *folder, Error *);
bool param_sets_load(const ParamSet *, int count, const char *path, int version, Error *);
// Only the first set's defaults are written out.
bool param_sets_save(const ParamSet *, int count, const char *path, int version, Error *);

char *json_print(const cJSON *); // on one line, with every number as it was read
cJSON *value_to_json(const Param *, Value);

// Sets a value from an option's text. The error does not name the parameter.
bool param_set_text(const Param *, void *values, const char *text, Error *);
