// Gathers a run's levels, and writes them as text, tables and a plot.
#include "clients/anc/measure/journal.h"

#include "common/acoustics/spectrum.h"
#include "common/base/arena.h"
#include "common/dsp/samples.h"
#include "common/io/csv.h"
#include "common/io/draft.h"
#include "common/io/plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int HOPS_PER_SECOND = 100;
constexpr int TRAILING_HOPS = 25;
constexpr int MOST_OTHERS = 6;
constexpr int MOST_MICS_LISTED = 32;
constexpr double SILENCE = 1e-30; // keeps the logarithms finite

static double decibels(double power) { return 10 * log10(power + SILENCE); }

bool journal_open(Journal *journal, int rate, int mics, int64_t frames, Error *error) {
    *journal = (Journal){frames, .hop = rate / HOPS_PER_SECOND};
    journal->points = (int)CEIL_DIV(frames, journal->hop);
    int64_t ending = MIN(CEIL_DIV(frames, 5), 2 * rate);
    for (int side = BEFORE; side <= AFTER; side++) {
        journal->energy[side] = memory_new(sizeof(double) * journal->points);
        float *samples = memory_take_large(sizeof(float) * mics * ending, error);
        journal->ending[side] = (Audio){rate, mics, ending, samples};
        if (!samples)
            return false;
    }
    return true;
}

void journal_close(Journal *journal) {
    for (int side = BEFORE; side <= AFTER; side++) {
        free(journal->energy[side]);
        audio_free(&journal->ending[side]);
    }
    *journal = (Journal){};
}

static void side_add(Journal *journal, int side, float *const *channels, int frames) {
    const SampleLoops *loops = ISA_PICK(sample_loops);
    const Audio *ending = &journal->ending[side];
    int64_t into = journal->seen - (journal->frames - ending->frames), skip = MAX(-into, 0);
    for (int mic = 0; mic < ending->channels; mic++) {
        for (int at = 0, count; at < frames; at += count) {
            int64_t frame = journal->seen + at;
            count = (int)MIN(frames - at, journal->hop - frame % journal->hop);
            journal->energy[side][frame / journal->hop] += loops->energy(channels[mic] + at, count);
        }
        if (skip < frames)
            memcpy(audio_channel(ending, mic) + into + skip, channels[mic] + skip,
                   sizeof(float) * (frames - skip));
    }
}

void journal_add(Journal *journal, float *const *before, float *const *after, int frames) {
    side_add(journal, BEFORE, before, frames);
    side_add(journal, AFTER, after, frames);
    journal->seen += frames;
}

static double ending_level(const Journal *journal, int side, int mic) {
    const Audio *ending = &journal->ending[side];
    int first = MAX(mic, 0), count = mic < 0 ? ending->channels : 1;
    double energy = 0;
    for (int c = first; c < first + count; c++)
        energy += ISA_PICK(sample_loops)->energy(audio_channel(ending, c), (int)ending->frames);
    return decibels(energy / (double)ending->frames / count);
}

double journal_attenuation(const Journal *journal, int mic) {
    return ending_level(journal, BEFORE, mic) - ending_level(journal, AFTER, mic);
}

static double point_time(const Journal *journal, int point) {
    return (double)MIN((point + INT64_C(1)) * journal->hop, journal->frames) /
           journal->ending->rate;
}

// With control over without, in dB, over the quarter of a second up to this point.
static double point_level(const Journal *journal, int point) {
    double sums[2] = {};
    for (int i = MAX(point + 1 - TRAILING_HOPS, 0); i <= point; i++)
        for (int side = BEFORE; side <= AFTER; side++)
            sums[side] += journal->energy[side][i];
    return decibels(sums[AFTER]) - decibels(sums[BEFORE]);
}

void journal_summarise(const Journal *journal, FILE *stream) {
    const Audio *ending = journal->ending;
    fprintf(stream, "Attenuation     %.1f dB over the last %.2g s (from %.1f to %.1f dBFS)\n",
            journal_attenuation(journal, -1), (double)ending->frames / ending->rate,
            ending_level(journal, BEFORE, -1), ending_level(journal, AFTER, -1));
    double least = INFINITY, most = -INFINITY;
    fputs("Per microphone ", stream);
    for (int mic = 0; mic < ending->channels; mic++) {
        double attenuation = journal_attenuation(journal, mic);
        least = fmin(least, attenuation);
        most = fmax(most, attenuation);
        if (ending->channels <= MOST_MICS_LISTED)
            fprintf(stream, " %.1f", attenuation);
    }
    if (ending->channels > MOST_MICS_LISTED)
        fprintf(stream, " %.1f to %.1f", least, most);
    fputs(" dB\n", stream);
    static const int marks[] = {10, 15, 20, 30, 40};
    for (int point = 0, mark = 0; point < journal->points && mark < COUNT(marks); point++)
        for (; mark < COUNT(marks) && point_level(journal, point) <= -marks[mark]; mark++)
            fprintf(stream, "%d dB down      after %.2f s\n", marks[mark],
                    point_time(journal, point));
}

// A line whose points are one allocation, x and then y, followed by its label.
static double *line_make(PlotLine *line, int count, const char *label, size_t letters) {
    double *points = memory_new(2 * sizeof *points * count + letters + 1);
    *line = (PlotLine){memcpy(points + 2 * (size_t)count, label, letters), points, points + count,
                       count};
    return points;
}

static bool line_read(PlotLine *line, const char *path, Error *error) {
    static const CsvColumn columns[] = {{"time", .number = true}, {"level", .number = true}};
    Csv csv;
    if (!csv_read(&csv, path, columns, COUNT(columns), error))
        return false;
    const char *name = basename(path), *ending = strstr(name, "-curve.csv");
    double *points =
        line_make(line, csv.rows, name, ending ? (size_t)(ending - name) : strlen(name));
    for (int row = 0; row < csv.rows; row++) {
        points[row] = csv_row(&csv, row)[0].number;
        points[csv.rows + row] = csv_row(&csv, row)[1].number;
    }
    csv_free(&csv);
    return true;
}

static bool others_read(PlotLine *lines, const List *others, Error *error) {
    if (others->count > MOST_OTHERS)
        return fail_input(error, "a plot compares at most %d other curves", MOST_OTHERS);
    for (int i = 0; i < others->count; i++)
        if (!line_read(&lines[i], ((char **)others->items)[i], error))
            return false;
    return true;
}

static void lines_free(PlotLine *lines, int count) {
    for (int i = 0; i < count; i++)
        free((double *)lines[i].x);
}

bool journal_check_curves(const List *others, Error *error) {
    PlotLine lines[MOST_OTHERS] = {};
    bool done = others_read(lines, others, error);
    lines_free(lines, MOST_OTHERS);
    return done;
}

static void curve_make(PlotLine *line, const Journal *journal, const char *label) {
    double *points = line_make(line, journal->points, label, strlen(label));
    for (int point = 0; point < journal->points; point++) {
        points[point] = point_time(journal, point);
        points[journal->points + point] = point_level(journal, point);
    }
}

static void spectrum_make(PlotLine *line, const Audio *ending, const char *label) {
    Spectrum spectrum = spectrum_measure(ending, 0, ending->frames, 3);
    double *points = line_make(line, spectrum.bins, label, strlen(label));
    for (int bin = 0; bin < spectrum.bins; bin++) {
        points[bin] = bin * spectrum.spacing;
        points[spectrum.bins + bin] = decibels(spectrum.power[bin] / spectrum.spacing);
    }
    spectrum_free(&spectrum);
}

// The lines share their x.
static bool table_write(const char *stem, const char *name, const char *header,
                        const PlotLine *lines, int count, Error *error) {
    AUTO_FREE char *path = text_format("%s-%s.csv", stem, name);
    Draft draft;
    if (!draft_open(&draft, path, error))
        return false;
    fputs(header, draft.stream);
    for (int row = 0; row < lines->count; row++) {
        fprintf(draft.stream, "\n%.4f", lines->x[row]);
        for (int i = 0; i < count; i++)
            fprintf(draft.stream, ",%.2f", lines[i].y[row]);
    }
    fputc('\n', draft.stream);
    return draft_commit(&draft, error);
}

// From 20 Hz to half an octave above the last frequency within `span` dB of the strongest.
static void spectra_narrow(PlotLine *shown, const PlotLine *spectra, double span) {
    double top = -INFINITY;
    int first = 0, last = 0;
    for (int bin = 0; bin < spectra->count; bin++) {
        double level = fmax(spectra[BEFORE].y[bin], spectra[AFTER].y[bin]);
        top = fmax(top, level);
        first += spectra->x[bin] < 20;
        last = level > top - span ? bin : last;
    }
    int count = MAX(MIN(last + last / 2, spectra->count) - first, 0);
    for (int side = BEFORE; side <= AFTER; side++)
        shown[side] = (PlotLine){spectra[side].label, spectra[side].x + first,
                                 spectra[side].y + first, count};
}

bool journal_write(const Journal *journal, const char *stem, const List *others, Error *error) {
    constexpr int SPAN = 80;
    PlotLine curves[MOST_OTHERS + 1] = {}, spectra[2], shown[2];
    PlotLine *own = &curves[MIN(others->count, MOST_OTHERS)];
    curve_make(own, journal, basename(stem));
    spectrum_make(&spectra[BEFORE], &journal->ending[BEFORE], "without control");
    spectrum_make(&spectra[AFTER], &journal->ending[AFTER], "with control");
    spectra_narrow(shown, spectra, SPAN);
    const Plot plots[] = {
        {"Learning curve",
         {"Time (s)"},
         {"Level against no control (dB)", .span = 100},
         curves,
         others->count + 1},
        {"Spectrum at the microphones, at the end",
         {"Frequency (Hz)", .log = true},
         {"Power density (dBFS/Hz)", .span = SPAN + 25},
         shown,
         COUNT(shown)},
    };
    AUTO_FREE char *path = text_format("%s-plot.svg", stem);
    bool done = others_read(curves, others, error) &&
                table_write(stem, "curve", "time_s,level_db", own, 1, error) &&
                table_write(stem, "spectra", "frequency_hz,before_dbfs_per_hz,after_dbfs_per_hz",
                            spectra, COUNT(spectra), error) &&
                plot_write(path, plots, COUNT(plots), error);
    lines_free(curves, COUNT(curves));
    lines_free(spectra, COUNT(spectra));
    return done;
}
