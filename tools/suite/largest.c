// `tacet bench largest`: searches for the largest systems that keep up with a given period.
#include "common/base/interrupt.h"
#include "common/command/bench.h"
#include "tools/suite/child.h"
#include "tools/suite/commands.h"

#include <cJSON.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    int block, taps, backend, threads;
    char *algorithm;
    bool json;
} LargestOptions;

static const Param rows[] = {
    ROW_INT(LargestOptions, block, START, 256, 16, MAX_PERIOD, "frames", "The JACK period"),
    ROW_INT(LargestOptions, taps, START, 4096, 16, 65536, "samples",
            "Length of the ANC's filters and paths"),
    ROW_TEXT(LargestOptions, algorithm, START, "The ANC's algorithm", .text = "mfxlms"),
    ROW_CHOICE(LargestOptions, backend, START, BACKEND_AUTO, backend_names, "Where to compute"),
    ROW_INT(LargestOptions, threads, START, 1, 1, 64, "", "Threads of the CPU back end"),
    ROW_BOOL(LargestOptions, json, START, false, "Print one line of JSON per client"),
};

typedef struct {
    const char *client;
    const char *option, *shown; // formats that take the size twice
    int first, most;
    double exponent; // the time grows about as this power of the size
} Family;

static const Family families[] = {
    {"anc", "--ijk=1:%d:%d", "1:%d:%d", 4, 2048, 2},
    {"fmgen", "--generators=%d", "%d generators", 1000, 1 << 22, 1},
};

static double json_number(const cJSON *object, const char *name) {
    return cJSON_GetNumberValue(cJSON_GetObjectItem(object, name));
}

// The share of the period that the output takes at p99, or that all the work takes on average if
// that is more. NaN, with the reason, if that size does not run. A child does the work, so that a
// size beyond this machine's memory ends nothing but the child.
static double load_measure(const Family *family, const LargestOptions *options, int size,
                           Error *error) {
    AUTO_FREE char *sized = text_format(family->option, size, size);
    AUTO_FREE char *block = text_format("--block=%d", options->block);
    AUTO_FREE char *threads = text_format("--threads=%d", options->threads);
    AUTO_FREE char *taps = text_format("--taps=%d", options->taps);
    bool anc = strcmp(family->client, "anc") == 0;
    const char *words[] = {"/proc/self/exe",
                           "bench",
                           family->client,
                           sized,
                           block,
                           threads,
                           "--json",
                           "--seconds=0.5",
                           "--backend",
                           backend_names[options->backend],
                           anc ? taps : nullptr,
                           "--algorithm",
                           options->algorithm,
                           nullptr};
    int out = capture_open(), err = capture_open();
    Child child = {};
    if (child_start(&child, words, out, err, error))
        while (!child_wait(&child, 0.05) && !interrupted())
            continue;
    child_stop(&child);
    AUTO_FREE char *line = capture_read(out);
    AUTO_FREE char *complaint = capture_line(err);
    close(out);
    close(err);
    cJSON *result = cJSON_Parse(line);
    double load = fmax(json_number(result, "output_p99_us"), json_number(result, "mean_us")) /
                  json_number(result, "budget_us");
    cJSON_Delete(result);
    if (child.status != 0)
        error_set(error, child.status == ERROR_INPUT ? ERROR_INPUT : ERROR_SYSTEM, "%s",
                  complaint ? complaint : "it was killed");
    return load;
}

static void answer_print(const Family *family, const LargestOptions *options, int size,
                         double load) {
    AUTO_FREE char *shown = text_format(family->shown, size, size);
    if (options->json)
        printf("{\"client\": \"%s\", \"block\": %d, \"size\": %d, \"load\": %.3f}\n",
               family->client, options->block, size, load);
    else if (size == 0)
        printf("%s: no size keeps up with a period of %d\n", family->client, options->block);
    else
        printf("%s: %s, using %.0f%% of a period of %d\n", family->client, shown, 100 * load,
               options->block);
    fflush(stdout);
}

// Closes in to a twentieth, between the largest size that fitted and the smallest that did not.
static bool family_search(const Family *family, const LargestOptions *options, Error *error) {
    int fits = 0, fails = family->most + 1;
    double fitting_load = 0;
    for (int size = family->first; fails - fits > MAX(1, fits / 20);) {
        Error refusal = {};
        double load = load_measure(family, options, size, &refusal);
        if (interrupted())
            return true;
        if (isnan(load) && size == family->first)
            return *error = refusal, false;
        AUTO_FREE char *shown = text_format(family->shown, size, size);
        if (isnan(load))
            say("%s %s: %s", family->client, shown, refusal.text);
        else
            say("%s %s: %.0f%%", family->client, shown, 100 * load);
        if (load <= 1) {
            fits = size;
            fitting_load = load;
        } else {
            fails = size;
        }
        double growth = CLAMP(pow(load, -1 / family->exponent), 1.2, 16);
        size = fails <= family->most ? (fits + fails) / 2
                                     : (int)MIN(ceil(size * growth), family->most);
    }
    answer_print(family, options, fits, fitting_load);
    return true;
}

static bool largest_run(const Invocation *invocation, Error *error) {
    for (int i = 0; i < COUNT(families) && !interrupted(); i++)
        if (!family_search(&families[i], invocation->options, error))
            return false;
    return true;
}

const Command largest_command = {
    .name = "largest",
    .summary = "Find the largest ANC system and generator bank that keep up with a period",
    .options = PARAM_TABLE(LargestOptions, rows),
    .run = largest_run,
};
