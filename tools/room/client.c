// The room's parameters, meters and ports.
#include "gpu/gpu.h"
#include "tools/room/commands.h"
#include "tools/room/engine.h"
#include "tools/room/geometry.h"

#include <math.h>

constexpr int LONGEST_WALL = 1000; // metres

#define COORDINATE_ROWS(Struct, ...)                                                               \
    ROW_REAL(Struct, x, LIVE, NAN, 0, LONGEST_WALL, "m", "From the back wall", __VA_ARGS__),       \
        ROW_REAL(Struct, y, LIVE, NAN, 0, LONGEST_WALL, "m", "From the right wall", __VA_ARGS__),  \
        ROW_REAL(Struct, z, LIVE, NAN, 0, LONGEST_WALL, "m", "From the floor", __VA_ARGS__)

static const Param point_rows[] = {COORDINATE_ROWS(Point, .required = true)};
static const ParamTable point_table = PARAM_TABLE(Point, point_rows);

static const Param source_rows[] = {
    COORDINATE_ROWS(SourceParams, .required = false),
    ROW_REAL(SourceParams, azimuth, LIVE, NAN, -360, 360, "degrees",
             "As the array sees it: 0 to the front, positive to the left"),
    ROW_REAL(SourceParams, elevation, LIVE, NAN, -90, 90, "degrees",
             "As the array sees it: positive up"),
    ROW_REAL(SourceParams, distance, LIVE, NAN, 0, 2 * LONGEST_WALL, "m", "From the array"),
};
static const ParamTable source_table = PARAM_TABLE(SourceParams, source_rows);

static const Param rows[] = {
    ROW_PATH(RoomParams, room, LIVE, "Folder of measured responses, in place of the shoebox",
             .folder = "rooms", .suffix = ""),
    ROW_REALS(RoomParams, size, LIVE, 0.5, LONGEST_WALL, "m", "The shoebox along x, y and z",
              .text = "7,5,3"),
    ROW_REAL(RoomParams, rt60, LIVE, 0.2, 0, 10, "s", "Reverberation time; 0 for a free field"),
    ROW_INT(RoomParams, taps, LIVE, 0, 0, MAX_RESPONSE_LENGTH, "samples",
            "Length of the shoebox's responses, without the lead; 0 follows rt60"),
    ROW_REAL(RoomParams, lead, LIVE, 0.025, 0, 1, "s",
             "How much sooner a source reaches its ref port than it sounds in the shoebox"),
    ROW_LIST(RoomParams, sources, LIVE, "source", &source_table, ROOM_MAX_SOURCES,
             "Noise sources, placed by x, y and z or as the array sees them",
             .text = "[{\"azimuth\": 30, \"elevation\": 10, \"distance\": 1.2}]"),
    ROW_LIST(RoomParams, speakers, LIVE, "speaker", &point_table, ROOM_MAX_CHANNELS, "Loudspeakers",
             .text =
                 "[{\"x\": 5.7, \"y\": 2.0, \"z\": 1.3}, {\"x\": 5.8, \"y\": 3.0, \"z\": 1.1},"
                 " {\"x\": 6.4, \"y\": 2.1, \"z\": 1.0}, {\"x\": 6.3, \"y\": 2.9, \"z\": 1.4}]"),
    ROW_LIST(RoomParams, mics, LIVE, "mic", &point_table, ROOM_MAX_CHANNELS, "Microphones",
             .text =
                 "[{\"x\": 6.0, \"y\": 2.35, \"z\": 1.2}, {\"x\": 6.0, \"y\": 2.6, \"z\": 1.2}]"),
    ROW_BOOL(RoomParams, array, LIVE, true, "Whether the shoebox holds an XYZO array"),
    ROW_REALS(RoomParams, array_position, LIVE, 0, LONGEST_WALL, "m",
              "The array's x, y and z; the middle of the shoebox if not given"),
    ROW_REAL(RoomParams, noise, LIVE, NOISE_OFF, NOISE_OFF, 0, "dBFS",
             "RMS of the hiss of each microphone and of the array; -200 for none"),
    ROW_INT(RoomParams, seed, LIVE, 1, 0, INT32_MAX, "", "Chooses that hiss"),
    ROW_REAL(RoomParams, fade, LIVE, 0.05, 0, 10, "s", "Crossfade to a moved source or a new room"),
    ROW_BOOL(RoomParams, mute, LIVE, false, "Silences every output", .kept = true),
    ROW_ACTION("panic", "Sets mute"),
};

static const Meter meters[] = {
    {"level", "f", "dBFS", "Mean RMS at the microphones, or at the array if there are none"},
    {},
};

const Client room_client = {
    .name = "room",
    .summary = "A virtual room, measured or simulated, to run the other clients without hardware",
    .osc_port = 9304,
    .params = PARAM_TABLE(RoomParams, rows),
    .meters = meters,
    .groups =
        {
            [GROUP_SRC] = {"src", PORT_IN, "What each noise source plays"},
            [GROUP_SPK] = {"spk", PORT_IN, "What each loudspeaker plays", .loudspeaker = true},
            [GROUP_MIC] = {"mic", PORT_OUT, "What each microphone hears"},
            [GROUP_ARRAY] = {"array", PORT_OUT, "The array's X, Y, Z and O"},
            [GROUP_REF] = {"ref", PORT_OUT, "Each source, with any feedback from the loudspeakers"},
        },
    .commands = (const Command *const[]){&room_export_command, nullptr},
    .bench = &room_bench_command,
    .gpu_open = gpu_open,
    .gpu_other_processes = gpu_other_processes,
    .cost = room_cost,
    .create = room_create,
    .destroy = room_destroy,
    .process = room_process,
    .prepare = room_prepare,
    .apply = room_apply,
    .discard = room_discard,
    .report = room_report,
};
