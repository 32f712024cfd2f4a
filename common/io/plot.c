// Chooses the axes of a plot and draws it.
#include "common/io/plot.h"

#include "common/io/draft.h"

#include <math.h>
#include <string.h>

constexpr int WIDTH = 760;
constexpr int HEIGHT = 340;
constexpr int LEFT = 68;
constexpr int RIGHT = WIDTH - 28;
constexpr int TOP = 66;
constexpr int BOTTOM = HEIGHT - 52;

// These stay apart for colour-blind readers.
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#5d6675"};

// A log axis holds the logarithms of its values.
typedef struct {
    bool log, upright;
    double low, high, step;
} Scale;

static double scale_value(const Scale *scale, double value) {
    return scale->log ? log10(value) : value;
}

static double scale_pixel(const Scale *scale, double value) {
    double share = CLAMP((value - scale->low) / (scale->high - scale->low), 0, 1);
    return scale->upright ? BOTTOM - share * (BOTTOM - TOP) : LEFT + share * (RIGHT - LEFT);
}

static Scale scale_choose(const Plot *plot, bool upright) {
    const PlotAxis *axis = upright ? &plot->y : &plot->x;
    Scale scale = {axis->log, upright, INFINITY, -INFINITY, 1};
    for (const PlotLine *line = plot->lines; line < plot->lines + plot->count; line++)
        for (int i = 0; i < line->count; i++) {
            double value = scale_value(&scale, upright ? line->y[i] : line->x[i]);
            scale.low = isfinite(value) ? fmin(scale.low, value) : scale.low;
            scale.high = isfinite(value) ? fmax(scale.high, value) : scale.high;
        }
    if (!(scale.high - scale.low > 1e-6 * fabs(scale.high) + 1e-30)) {
        scale.low = isfinite(scale.low) ? scale.low - 1 : 0;
        scale.high = scale.low + 2;
    }
    if (axis->span > 0)
        scale.low = fmax(scale.low, scale.high - axis->span);
    if (!scale.log) {
        double rough = (scale.high - scale.low) / (upright ? 7 : 10.5);
        double decade = pow(10, floor(log10(rough)));
        scale.step = decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : 2);
    }
    if (upright || !scale.log) {
        scale.low = scale.step * floor(scale.low / scale.step + 0.02);
        scale.high =
            fmax(scale.step * ceil(scale.high / scale.step - 0.02), scale.low + scale.step);
    }
    return scale;
}

static void text_draw(FILE *svg, double x, double y, const char *attributes, const char *text) {
    fprintf(svg, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    for (; text && *text; text++)
        if (strchr("<>&", *text))
            fprintf(svg, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, svg);
    fputs("</text>\n", svg);
}

static void tick_draw(FILE *svg, const Scale *scale, double value) {
    double place = scale_value(scale, value), at = scale_pixel(scale, place);
    if (place < scale->low - 1e-9 || place > scale->high + 1e-9)
        return;
    double size = fabs(value), unit = size >= 1e6 ? 1e6 : size >= 1e3 ? 1e3 : 1;
    AUTO_FREE char *label = text_format("%s%g%s", value < 0 ? "\u2212" : "", size / unit,
                                        unit == 1e6   ? "M"
                                        : unit == 1e3 ? "k"
                                                      : "");
    if (scale->upright) {
        fprintf(svg, "<path d=\"M%d %.1fH%d\" stroke=\"#e3e7ed\"/>", LEFT, at, RIGHT);
        text_draw(svg, LEFT - 8, at + 4, "text-anchor=\"end\"", label);
    } else {
        fprintf(svg, "<path d=\"M%.1f %dV%d\" stroke=\"#e3e7ed\"/>", at, TOP, BOTTOM);
        text_draw(svg, at, BOTTOM + 18, "text-anchor=\"middle\"", label);
    }
}

static void ticks_draw(FILE *svg, const Scale *scale) {
    int first = (int)floor(scale->low / scale->step), last = (int)ceil(scale->high / scale->step);
    for (int i = first; i <= last; i++) {
        tick_draw(svg, scale, scale->log ? pow(10, i) : i * scale->step);
        if (scale->log && scale->high - scale->low < (scale->upright ? 2.5 : 4.5)) {
            tick_draw(svg, scale, 2 * pow(10, i));
            tick_draw(svg, scale, 5 * pow(10, i));
        }
    }
}

static void stroke_print(FILE *svg, const PlotLine *line, const char *colour) {
    fprintf(svg, "\" fill=\"none\" stroke=\"%s\" stroke-width=\"1.8\"%s/>\n", colour,
            line->dashed ? " stroke-dasharray=\"6 5\"" : "");
}

// Of the points within one pixel column it draws the first, and the one farthest from that.
static void line_draw(FILE *svg, const PlotLine *line, const Scale *across, const Scale *up,
                      const char *colour) {
    double column = NAN, first = 0, far = 0;
    fputs("<polyline points=\"", svg);
    for (int i = 0; i < line->count; i++) {
        double x = scale_value(across, line->x[i]), y = scale_value(up, line->y[i]);
        if (!isfinite(x) || !isfinite(y))
            continue;
        x = scale_pixel(across, x);
        y = scale_pixel(up, y);
        if (fabs(x - column) < 1) {
            far = fabs(y - first) > fabs(far - first) ? y : far;
            continue;
        }
        if (fabs(far - first) > 1)
            fprintf(svg, "%.1f,%.1f ", column + 0.5, far);
        fprintf(svg, "%.1f,%.1f ", column = x, first = far = y);
    }
    stroke_print(svg, line, colour);
    for (int i = 0; line->dots && i < line->count; i++) {
        double x = scale_value(across, line->x[i]), y = scale_value(up, line->y[i]);
        if (isfinite(x) && isfinite(y))
            fprintf(svg, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\" fill=\"%s\"/>\n",
                    scale_pixel(across, x), scale_pixel(up, y), colour);
    }
}

static void plot_draw(FILE *svg, const Plot *plot) {
    Scale across = scale_choose(plot, false), up = scale_choose(plot, true);
    text_draw(svg, LEFT, 28, "font-size=\"16\" font-weight=\"600\" fill=\"#1b2330\"", plot->title);
    ticks_draw(svg, &across);
    ticks_draw(svg, &up);
    fprintf(svg, "<path d=\"M%d %dV%dH%d\" fill=\"none\" stroke=\"#9aa3b0\"/>\n", LEFT, TOP, BOTTOM,
            RIGHT);
    text_draw(svg, (LEFT + RIGHT) / 2.0, HEIGHT - 14, "text-anchor=\"middle\"", plot->x.label);
    text_draw(svg, -(TOP + BOTTOM) / 2.0, 20, "text-anchor=\"middle\" transform=\"rotate(-90)\"",
              plot->y.label);
    double legend = LEFT;
    for (int i = 0; i < plot->count; i++) {
        const PlotLine *line = &plot->lines[i];
        const char *colour = colours[i % COUNT(colours)];
        line_draw(svg, line, &across, &up, colour);
        if (!line->label)
            continue;
        fprintf(svg, "<path d=\"M%.1f 46h18", legend);
        stroke_print(svg, line, colour);
        text_draw(svg, legend + 24, 50, "", line->label);
        legend += 42 + 6.6 * (double)strlen(line->label);
    }
}

bool plot_write(const char *path, const Plot *plots, int count, Error *error) {
    Draft draft;
    if (!draft_open(&draft, path, error))
        return false;
    fprintf(draft.stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\" "
            "fill=\"#4a5463\" stroke-linejoin=\"round\">\n"
            "<rect width=\"100%%\" height=\"100%%\" rx=\"8\" fill=\"#fff\"/>\n",
            WIDTH, count * HEIGHT, WIDTH, count * HEIGHT);
    for (int i = 0; i < count; i++) {
        fprintf(draft.stream, "<g transform=\"translate(0 %d)\">\n", i * HEIGHT);
        plot_draw(draft.stream, &plots[i]);
        fputs("</g>\n", draft.stream);
    }
    fputs("</svg>\n", draft.stream);
    return draft_commit(&draft, error);
}
