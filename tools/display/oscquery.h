// The clients' parameters, actions and meters as an OSCQuery tree.
#pragma once

#include "tools/display/hub.h"

bool oscquery_has_attribute(const char *name); // such as VALUE or HOST_INFO

// The HTTP status for a node, or for one attribute of it. `attribute` may be nullptr. With status
// 200 it sets `*json`, which the caller frees.
int oscquery_answer(Hub *, const char *path, const char *attribute, char **json);
