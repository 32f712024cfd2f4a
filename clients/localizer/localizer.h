// The localizer client and its parameters.
#pragma once

#include "common/client.h"

typedef enum { FORMAT_XYZO, FORMAT_AMBIX, FORMAT_FUMA, FORMAT_A } Format;
typedef enum { METHOD_ONSET, METHOD_MVDR, METHOD_MUSIC } Method;

constexpr int MAX_SOURCES = 8;

// The spatial map has square cells of MAP_STEP degrees: rows from the top, columns from -180.
constexpr int MAP_STEP = 6;
constexpr int MAP_COLUMNS = 60;
constexpr int MAP_ROWS = 30;
constexpr int MAP_CELLS = MAP_COLUMNS * MAP_ROWS;

typedef struct {
    int format;
    char *calibration, *positions;
    double yaw, pitch, roll;
    int method;
    double band_low, band_high;
    int frame, hop, sources;
    double sensitivity, floor, hold;
    int beams;
    bool mute;
} LocalizerParams;

extern const Client localizer_client;
