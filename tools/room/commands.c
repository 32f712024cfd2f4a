// tacet-room export, and tacet bench room.
#include "tools/room/commands.h"

#include "common/base/interrupt.h"
#include "common/command/bench.h"
#include "common/io/batch.h"
#include "tools/room/geometry.h"

#include <stdio.h>

typedef struct {
    char *output;
    int rate;
} ExportOptions;

static const Param export_rows[] = {
    ROW_PATH(ExportOptions, output, START, "Folder for srcN.wav and spkN.wav", .required = true),
    ROW_INT(ExportOptions, rate, START, 48000, 1000, 768000, "Hz", "Sample rate"),
};

static bool export_run(const Invocation *invocation, Error *error) {
    const ExportOptions *options = invocation->options;
    RoomParams params = *(const RoomParams *)invocation->settings->params;
    params.array = false;
    if (params.room)
        return fail_input(error, "only the shoebox is exported, and %s is already a folder",
                          params.room);
    if (!params.mics.count)
        return fail_input(error, "a room folder holds what the mics hear, and this room has none");
    Acoustics room = {};
    bool done = batch_check(options->output, error) &&
                geometry_build(&params, options->rate, ALL_PARTS, &room, error) &&
                (interrupted() || acoustics_write(&room, options->output, error));
    if (done && interrupted())
        say("stopped");
    else if (done)
        printf("%s: sources %d, loudspeakers %d, microphones %d, %d taps at %d Hz\n",
               options->output, room.sources.senders, room.speakers.senders, params.mics.count,
               room.speakers.length, options->rate);
    acoustics_free(&room);
    return done;
}

const Command room_export_command = {
    .name = "export",
    .summary = "Write the shoebox's responses as a room folder",
    .options = PARAM_TABLE(ExportOptions, export_rows),
    .run = export_run,
};

typedef struct {
    BenchOptions bench;
    int speakers, mics, taps, block;
} RoomBench;

static const Param bench_rows[] = {
    ROW_INT(RoomBench, speakers, START, 16, 1, ROOM_MAX_CHANNELS, "", "Loudspeakers"),
    ROW_INT(RoomBench, mics, START, 16, 1, ROOM_MAX_CHANNELS, "", "Microphones"),
    ROW_INT(RoomBench, taps, START, 4096, 1, MAX_RESPONSE_LENGTH, "samples", "Length of each path"),
    ROW_INT(RoomBench, block, START, 256, 1, MAX_PERIOD, "samples", "Period"),
    BENCH_ROWS(RoomBench),
};

// A row of loudspeakers faces a row of microphones, and the reverberation fills every tap.
static bool bench_run(const Invocation *invocation, Error *error) {
    const RoomBench *options = invocation->options;
    AUTO_FREE char *json = text_format(
        "{\"room\": null, \"size\": [20, 15, 8], \"rt60\": 10, \"taps\": %d, \"array\": false, "
        "\"sources\": [],"
        "\"speakers\": [{\"count\": %d, \"x\": 4, \"y\": {\"from\": 2, \"step\": 0.005}, \"z\": "
        "2}],"
        "\"mics\": [{\"count\": %d, \"x\": 5, \"y\": {\"from\": 2, \"step\": 0.006}, \"z\": 1}]}",
        options->taps, options->speakers, options->mics);
    Offline *offline =
        settings_parse(invocation->settings, json, nullptr, error)
            ? offline_open(invocation->settings, (OfflineFormat){48000, options->block}, error)
            : nullptr;
    Timing timing;
    bool done = offline && bench_measure(offline, &options->bench, 1, &timing, error);
    AUTO_FREE char *label = text_format("room %d x %d, %d taps, B %d", options->speakers,
                                        options->mics, options->taps, options->block);
    if (done)
        bench_print(&options->bench, label, &timing);
    offline_close(offline);
    return done;
}

const Command room_bench_command = {
    .name = "bench",
    .summary = "Time the room's matrix of paths",
    .options = PARAM_TABLE(RoomBench, bench_rows),
    .run = bench_run,
};
