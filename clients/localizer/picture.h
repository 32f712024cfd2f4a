// An SVG image of a whole recording's spatial map, with its tracks on top.
#pragma once

#include "common/base/base.h"

typedef struct Picture Picture;

Picture *picture_open(const char *path, Error *);
void picture_add_map(Picture *, const float *map); // [MAP_CELLS]
void picture_add_source(Picture *, int id, double azimuth, double elevation);
bool picture_commit(Picture *, Error *); // the file takes its name only here
void picture_close(Picture *);           // accepts nullptr
