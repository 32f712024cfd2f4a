// The localizer's offline commands.
#pragma once

#include "common/command/command.h"

extern const Command analyze_command, calibrate_command, localizer_bench_command;

constexpr double CALIBRATE_WINDOW = 0.004; // seconds of each response that are kept by default

// Makes a calibration from a CSV of responses or from a SOFA file, and prints how well it fits.
bool calibrate_file(const char *input, const char *output, double window, Error *);
