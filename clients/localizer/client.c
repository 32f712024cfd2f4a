// The localizer's table of parameters, its meters and its ports.
#include "clients/localizer/commands.h"
#include "clients/localizer/engine.h"
#include "clients/localizer/measure/commands.h"
#include "gpu/gpu.h"

#define P LocalizerParams

static const char *const formats[] = {"xyzo", "ambix", "fuma", "a-format", nullptr};
static const char *const methods[] = {"onset", "mvdr", "music", nullptr};

static const Param rows[] = {
    ROW_CHOICE(P, format, START, FORMAT_XYZO, formats,
               "Channels of a coincident array: xyzo is X Y Z O with equal gains on axis, ambix "
               "W Y Z X, fuma W X Y Z, a-format the cardioids FLU FRD BLD BRU"),
    ROW_PATH(P, calibration, START, "A measured array, from `calibrate`, in place of a format"),
    ROW_PATH(P, positions, START,
             "A CSV of x,y,z in metres for 4 to 16 omnidirectional microphones, in place of a "
             "format"),
    ROW_REAL(P, yaw, LIVE, 0, -360, 360, "degrees", "Mounting: the array's front turned left"),
    ROW_REAL(P, pitch, LIVE, 0, -180, 180, "degrees", "Mounting: then its front raised"),
    ROW_REAL(P, roll, LIVE, 0, -180, 180, "degrees", "Mounting: then its left side raised"),
    ROW_CHOICE(P, method, LIVE, METHOD_ONSET, methods,
               "onset is the most accurate in rooms; mvdr is the published method, one source on "
               "the full 1 degree grid; music is the subspace method"),
    ROW_REAL(P, band_low, LIVE, 100, 0, 192000, "Hz", "Lowest frequency listened to"),
    ROW_REAL(P, band_high, LIVE, 8000, 1, 192000, "Hz", "Highest frequency listened to"),
    ROW_INT(P, frame, START, 0, 0, 1 << 20, "samples",
            "Sound behind each estimate; 0 gives 15360 at 44.1 and 48 kHz, and about 0.32 s at "
            "other rates"),
    ROW_INT(P, hop, LIVE, 0, 0, 1 << 20, "samples",
            "Time between estimates, at least 64; 0 gives about 25 a second"),
    ROW_INT(P, sources, LIVE, 4, 1, MAX_SOURCES, nullptr, "Most sources reported at once"),
    ROW_REAL(P, sensitivity, LIVE, 0, -20, 10, "dB",
             "Raise it to find fainter sources, lower it if echoes are taken for sources"),
    ROW_REAL(P, floor, LIVE, -160, -200, 0, "dBFS",
             "Frequency bins quieter than this are ignored, such as those of a distant fan"),
    ROW_REAL(P, hold, LIVE, 1, 0, 60, "s", "How long a silent source keeps its track id"),
    ROW_INT(P, beams, START, 0, 0, MAX_SOURCES, nullptr,
            "Output ports, each with the beamformed signal of one track"),
    ROW_BOOL(P, mute, LIVE, false, "Silences the beams", .kept = true),
    ROW_ACTION("panic", "Sets mute"),
};

static const Meter meters[] = {
    {"doa", "ifff", "degrees",
     "Track id, azimuth (positive left), elevation (positive up) and confidence from 0 to 1, for "
     "each sounding source, strongest first"},
    {"lost", "i", nullptr, "The id of a track that has ended"},
    {"azimuth", "f", "degrees", "Of the strongest source"},
    {"elevation", "f", "degrees", "Of the strongest source"},
    {"slot", "ii", nullptr,
     "A new track's id, and the number of its output port and dialect object"},
    {"tracks", "i", nullptr, "How many sources are sounding"},
    {"map", "iif*", nullptr,
     "The spatial map: columns (60), rows (30), then 0 to 1 for each 6 degree cell, row by row "
     "from elevation 90 down, each row from azimuth -180 up"},
    {},
};

static const Command *const commands[] = {&analyze_command, &calibrate_command, &measure_command,
                                          &check_command, nullptr};

const Client localizer_client = {
    .name = "localizer",
    .summary = "Finds and tracks sound sources with a small microphone array",
    .osc_port = 9302,
    .params = PARAM_TABLE(P, rows),
    .meters = meters,
    .dialects = dialect_names,
    .groups = {{"in", PORT_IN, "The array's channels"},
               {"out", PORT_OUT, "The beamformed signal of each track"}},
    .commands = commands,
    .bench = &localizer_bench_command,
    .any_length = true,
    .gpu_open = gpu_open,
    .gpu_other_processes = gpu_other_processes,
    .cost = localizer_cost,
    .create = localizer_create,
    .destroy = localizer_destroy,
    .process = localizer_process,
    .settle = localizer_settle,
    .prepare = localizer_prepare,
    .apply = localizer_apply,
    .discard = localizer_discard,
    .report = localizer_report,
};
