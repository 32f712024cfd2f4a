// Settings that have no effect, and so are probably a slip. They are not refused, since a live
// change may set one thing at a time.
#pragma once

#include "clients/fmgen/params.h"

// What is wrong with the first such setting, or nullptr. The caller frees it.
char *idle_setting_find(const FmgenParams *);
