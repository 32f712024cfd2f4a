// Times an engine through the offline host, for `tacet bench`.
#pragma once

#include "common/command/command.h"
#include "common/host/offline.h"
#include "common/host/percentiles.h"

// Embed this as `bench` in a bench command's options, and put BENCH_ROWS in their table.
typedef struct {
    bool json, paced;
    double seconds;
} BenchOptions;

#define BENCH_ROW_(Struct, field, kind, ...)                                                       \
    {.name = #field, .type = kind, .offset = offsetof(Struct, bench.field), __VA_ARGS__}
#define BENCH_ROWS(Struct)                                                                         \
    BENCH_ROW_(Struct, json, PARAM_BOOL, .max = 1, .help = "Print one line of JSON"),              \
        BENCH_ROW_(Struct, paced, PARAM_BOOL, .max = 1,                                            \
                   .help = "Start the blocks a period apart, as audio does"),                      \
        BENCH_ROW_(Struct, seconds, PARAM_REAL, .initial = 1, .min = 0.01, .max = 3600,            \
                   .unit = "s", .help = "How long to measure")

typedef struct {
    Percentiles done;   // from input in host memory until all the work it causes is done
    Percentiles output; // until the output is in host memory
    double budget;      // microseconds of audio in one timing
    Backend backend;
} Timing;

// Feeds random input, and times `blocks` blocks at a time. Fails if the outputs are not finite.
bool bench_measure(Offline *, const BenchOptions *, int blocks, Timing *, Error *);
// One row of the table, or one line of JSON.
void bench_print(const BenchOptions *, const char *label, const Timing *);
