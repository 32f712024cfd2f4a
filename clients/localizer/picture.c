// Draws the spatial map as seen from the array: the front in the middle, the left to the left.
#include "clients/localizer/picture.h"

#include "clients/localizer/localizer.h"
#include "common/io/draft.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

constexpr int DOT_COLUMNS = 181;
constexpr int DOT_ROWS = 91;
constexpr int DOT_STEP = 2; // degrees under one dot of a track

struct Picture {
    Draft draft;
    double sum[MAP_CELLS];
    int dots[DOT_ROWS][DOT_COLUMNS]; // the last track that passed, or 0
};

Picture *picture_open(const char *path, Error *error) {
    const char *ending = strrchr(path, '.');
    if (!ending || strcasecmp(ending, ".svg") != 0) {
        error_set(error, ERROR_INPUT, "%s: the map is an SVG image, so its name ends in .svg",
                  path);
        return nullptr;
    }
    Picture *picture = memory_new(sizeof *picture);
    if (draft_open(&picture->draft, path, error))
        return picture;
    free(picture);
    return nullptr;
}

void picture_add_map(Picture *picture, const float *map) {
    for (int cell = 0; cell < MAP_CELLS; cell++)
        picture->sum[cell] += map[cell];
}

void picture_add_source(Picture *picture, int id, double azimuth, double elevation) {
    picture->dots[lround((90 - elevation) / DOT_STEP)][lround((azimuth + 180) / DOT_STEP)] = id;
}

// The drawing's x is minus the azimuth, and its y minus the elevation.
static void cells_draw(const Picture *picture, FILE *svg) {
    double top = 1;
    for (int cell = 0; cell < MAP_CELLS; cell++)
        top = fmax(top, picture->sum[cell]);
    fputs("<rect x='-180' y='-90' width='360' height='180' fill='#10142b'/>\n"
          "<g fill='#ffb347' shape-rendering='crispEdges'>\n",
          svg);
    for (int cell = 0; cell < MAP_CELLS; cell++) {
        double opacity = sqrt(picture->sum[cell] / top);
        if (opacity >= 0.01)
            fprintf(svg, "<rect x='%d' y='%d' width='%d' height='%d' opacity='%.2f'/>\n",
                    180 - (cell % MAP_COLUMNS + 1) * MAP_STEP, cell / MAP_COLUMNS * MAP_STEP - 90,
                    MAP_STEP, MAP_STEP, opacity);
    }
    fputs("</g>\n", svg);
}

static void axes_draw(FILE *svg) {
    for (int x = -180; x <= 180; x += 30)
        fprintf(svg,
                "<path d='M%d -90v180' stroke='#fff' stroke-opacity='.2' stroke-width='.3'/>"
                "<text x='%d' y='98'>%d</text>\n",
                x, x, -x);
    for (int y = -90; y <= 90; y += 30)
        fprintf(svg,
                "<path d='M-180 %dh360' stroke='#fff' stroke-opacity='.2' stroke-width='.3'/>"
                "<text x='-183' y='%d' text-anchor='end'>%d</text>\n",
                y, y + 2, -y);
    fputs("<text y='107'>Azimuth (degrees, positive to the left)</text>\n"
          "<text transform='translate(-198) rotate(-90)'>Elevation (degrees)</text>\n"
          "<text y='-95'>Mean spatial map, and tracks in a colour each</text>\n",
          svg);
}

static void dots_draw(const Picture *picture, FILE *svg) {
    for (int row = 0; row < DOT_ROWS; row++)
        for (int column = 0; column < DOT_COLUMNS; column++) {
            int id = picture->dots[row][column];
            if (id)
                fprintf(svg,
                        "<circle cx='%d' cy='%d' r='.9' fill='hsl(%d,90%%,60%%)' "
                        "stroke='#10142b' stroke-width='.2'><title>Track %d</title></circle>\n",
                        180 - column * DOT_STEP, row * DOT_STEP - 90, 100 + id % 260 * 97 % 260,
                        id);
        }
}

bool picture_commit(Picture *picture, Error *error) {
    FILE *svg = picture->draft.stream;
    fputs("<svg xmlns='http://www.w3.org/2000/svg' width='1000' height='545' "
          "viewBox='-208 -106 400 218' font-family='sans-serif' font-size='5.5' "
          "text-anchor='middle'>\n<rect x='-208' y='-106' width='400' height='218' fill='#fff'/>\n",
          svg);
    cells_draw(picture, svg);
    axes_draw(svg);
    dots_draw(picture, svg);
    fputs("</svg>\n", svg);
    return draft_commit(&picture->draft, error);
}

void picture_close(Picture *picture) {
    if (picture)
        draft_abandon(&picture->draft);
    free(picture);
}
