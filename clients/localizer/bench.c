// `tacet bench localizer`: one whole fresh frame per timing, over every bin.
#include "common/command/bench.h"

#include "clients/localizer/array/calibration.h"
#include "clients/localizer/commands.h"
#include "common/dsp/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

constexpr int RATE = 48000;
constexpr int FRAME = 15360;
constexpr int BLOCKS = 2;
constexpr int ORDER = 8;
typedef enum { ARRAY_IDEAL, ARRAY_CALIBRATED } ArrayKind;

typedef struct {
    int array;
    BenchOptions bench;
} Options;

static const char *const array_names[] = {"ideal", "calibrated", nullptr};

// Random responses, in every bin of the order that a real XYZO array needs only at 24 kHz.
static bool calibration_invent(const char *path, Error *error) {
    int block = array_block(RATE);
    Calibration calibration = {.channels = 4,
                               .bins = block / 2 + 1,
                               .spacing = (double)RATE / block,
                               .region = WHOLE_SPHERE};
    Random random = {1};
    bool done = calibration_allocate(&calibration, ORDER, error);
    for (int bin = 0; done && bin < calibration.bins; bin++) {
        calibration.orders[bin] = ORDER;
        for (int i = 0; i < calibration.room * 2 * calibration.channels; i++)
            calibration_series(&calibration, bin)[i] = (float)(random_normal(&random) / ORDER);
    }
    done = done && calibration_write(&calibration, path, error);
    calibration_free(&calibration);
    return done;
}

static Offline *engine_open(Settings *settings, ArrayKind array, Error *error) {
    LocalizerParams *params = settings->params;
    params->frame = params->hop = FRAME;
    params->band_low = 0, params->band_high = RATE / 2.;
    OfflineFormat format = {RATE, FRAME / BLOCKS};
    if (array == ARRAY_IDEAL)
        return offline_open(settings, format, error);
    char folder[] = P_tmpdir "/tacet-XXXXXX";
    if (!mkdtemp(folder)) {
        error_set(error, ERROR_SYSTEM, "cannot make a folder in " P_tmpdir ": %m");
        return nullptr;
    }
    AUTO_FREE char *path = text_format("%s/random.cal", folder);
    bool ready =
        calibration_invent(path, error) && settings_set(settings, "calibration", path, error);
    Offline *offline = ready ? offline_open(settings, format, error) : nullptr;
    unlink(path);
    rmdir(folder);
    return offline;
}

static bool bench_run(const Invocation *call, Error *error) {
    const Options *options = call->options;
    const LocalizerParams *params = call->settings->params;
    Offline *offline = engine_open(call->settings, options->array, error);
    Timing timing;
    bool done = offline && bench_measure(offline, &options->bench, BLOCKS, &timing, error);
    if (done) {
        AUTO_FREE char *label =
            text_format("localizer %s, %s array",
                        params_find(&localizer_client.params, "method")->choices[params->method],
                        array_names[options->array]);
        bench_print(&options->bench, label, &timing);
    }
    offline_close(offline);
    return done;
}

static const Param rows[] = {
    ROW_CHOICE(Options, array, START, ARRAY_IDEAL, array_names,
               "An ideal XYZO array, or a calibrated one with random responses"),
    BENCH_ROWS(Options),
};

const Command localizer_bench_command = {
    .name = "localizer",
    .summary = "Times one fresh frame of 15360 samples at 48 kHz, over all 257 bins",
    .options = PARAM_TABLE(Options, rows),
    .run = bench_run,
};
