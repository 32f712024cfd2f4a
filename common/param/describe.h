// A parameter in words, for errors, --help, man pages and the reference. The caller frees each.
#pragma once

#include "common/param/param.h"

extern const char *const param_type_names[]; // by ParamType
extern const char *const param_when_names[]; // by ParamWhen

char *param_option(const Param *);  // "--band-high"
char *param_wording(const Param *); // "a number from 0 to 24000 Hz", "one of auto, cpu, cuda"
char *param_default(const Param *); // "0.5", "auto"; nullptr if there is none
char *param_explain(const Param *); // its help, then its wording and default

// The shortest text that reads back as exactly this number.
char *number_format(double);
