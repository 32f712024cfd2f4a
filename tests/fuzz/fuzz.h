// libFuzzer targets for Tacet's own parsers. TACET_FUZZ names the one to run; see `run`.
#pragma once

#include "common/base/base.h"

#undef NDEBUG
#include <assert.h>

constexpr int RATE = 48000;
constexpr int PERIOD = 64;

// `bytes` is followed by a zero. The working folder is a scratch one.
typedef void Target(char *bytes, size_t size);

Target fuzz_preset, fuzz_rig, fuzz_options, fuzz_csv, fuzz_table, fuzz_calibration, fuzz_filter,
    fuzz_folder;
Target fuzz_osc;
Target fuzz_client, fuzz_browser;

// Takes the next line off the front of an input, in place; nullptr after the last. It may hold
// zeros.
char *line_take(char **bytes, size_t *size, size_t *length);
