// The taps are little-endian 32-bit floats, [loudspeaker][reference][tap].
#include "clients/anc/filter_file.h"
#include "common/dsp/samples.h"
#include "common/io/draft.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "taps are stored as they lie in memory");

constexpr int FILTER_VERSION = 1;
constexpr float LARGEST_TAP = 1e9f;

typedef struct {
    long version, rate, period, speakers, refs, taps;
} Header;

bool filter_save(const Plant *plant, const float *filter, const char *path, Error *error) {
    Draft draft;
    if (!draft_open(&draft, path, error))
        return false;
    fprintf(draft.stream, "tacet-filter %d rate %d period %d speakers %d refs %d taps %d\n",
            FILTER_VERSION, plant->rate, plant->period, plant->speakers, plant->refs, plant->taps);
    fwrite(filter, sizeof *filter, plant_filter_size(plant), draft.stream);
    return draft_commit(&draft, error);
}

// Reads "NAME NUMBER" and moves on; 0 if that is not what comes next.
static long header_field(char **text, const char *name) {
    size_t length = strlen(name);
    return strncmp(*text, name, length) == 0 ? strtol(*text + length, text, 10) : 0;
}

static bool header_read(Header *header, FILE *file, const Plant *plant, Error *error) {
    char line[128] = "", *text = fgets(line, sizeof line, file) ? line : "";
    if ((header->version = header_field(&text, "tacet-filter ")) < 1)
        return fail_input(error, "this is not a filter that tacet-anc saved");
    if (header->version > FILTER_VERSION)
        return fail_input(error, "its version is %ld, and this release reads up to %d",
                          header->version, FILTER_VERSION);
    header->rate = header_field(&text, " rate ");
    header->period = header_field(&text, " period ");
    header->speakers = header_field(&text, " speakers ");
    header->refs = header_field(&text, " refs ");
    header->taps = header_field(&text, " taps ");
    if (*text != '\n' || header->taps < 1 || header->period < 1 || header->period > MAX_PERIOD)
        return fail_input(error, "its first line is damaged");
    if (header->rate != plant->rate)
        return fail_input(error, "it is for a rate of %ld Hz, not %d Hz", header->rate,
                          plant->rate);
    if (header->speakers != plant->speakers || header->refs != plant->refs)
        return fail_input(error,
                          "it is for %ld references and %ld loudspeakers, but there are %d and %d",
                          header->refs, header->speakers, plant->refs, plant->speakers);
    return header->taps <= plant->taps ||
           fail_input(error, "it has %ld taps, so it needs --taps %ld", header->taps, header->taps);
}

static bool taps_read(float *filter, size_t taps, FILE *file, const Plant *plant, Error *error) {
    for (size_t row = 0; row < (size_t)plant->speakers * plant->refs; row++) {
        float *to = filter + row * plant->taps;
        if (fread(to, sizeof *to, taps, file) != taps)
            return fail_input(error, "it is truncated");
        if (!(ISA_PICK(sample_loops)->peak(to, taps) < LARGEST_TAP))
            return fail_input(error, "it has a tap that is not a sensible number");
    }
    return fgetc(file) == EOF || fail_input(error, "it is longer than its first line says");
}

float *filter_load(const Plant *plant, int loop_periods, const char *path, Error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        error_set(error, ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
        return nullptr;
    }
    Header header;
    float *filter = nullptr;
    bool done = header_read(&header, file, plant, error) &&
                (filter = memory_take_large(plant_filter_size(plant) * sizeof *filter, error)) &&
                taps_read(filter, header.taps, file, plant, error);
    fclose(file);
    if (!done) {
        error_prepend(error, "%s", path);
        free(filter);
        return nullptr;
    }
    plant_shift_filter(plant, filter, loop_periods * (int)(header.period - plant->period));
    return filter;
}
