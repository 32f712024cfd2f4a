// The calibration file: a header, one byte per bin for its order, then each bin's series.
#include "clients/localizer/array/calibration.h"

#include "common/io/draft.h"

#include <errno.h>
#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file is little-endian");

constexpr int VERSION = 1;
static const char MAGIC[] = "TACETCAL";

typedef struct {
    char magic[8];
    uint32_t version, channels, bins, unused;
    double spacing;
    Region region;
    Point positions[MAX_CHANNELS];
} Header;

static_assert(sizeof(Header) == 480, "the layout is fixed");

bool calibration_allocate(Calibration *calibration, int order, Error *error) {
    calibration->room = harmonics_count(order);
    calibration->orders = ARENA_NEW(&calibration->arena, int, calibration->bins);
    calibration->series =
        ARENA_NEW(&calibration->arena, float,
                  calibration->bins * calibration->room * 2 * calibration->channels);
    return arena_check(&calibration->arena, error);
}

void calibration_free(Calibration *calibration) { arena_free(&calibration->arena); }

int calibration_order(const Calibration *calibration) {
    int order = 0;
    for (int bin = 0; bin < calibration->bins; bin++)
        order = MAX(order, calibration->orders[bin]);
    return order;
}

static size_t series_length(const Calibration *calibration, int bin) {
    return (size_t)harmonics_count(calibration->orders[bin]) * 2 * calibration->channels;
}

static bool is_unit(Point vector) { return fabs(point_length(vector) - 1) < 1e-6; }

// Written so that NaN fails every test.
static bool header_is_sound(const Header *header) {
    const Region *region = &header->region;
    bool sound = header->channels >= FEWEST_RECEIVERS && header->channels <= MAX_CHANNELS &&
                 header->bins >= 2 && header->bins <= MAX_BINS && header->spacing >= 1 &&
                 header->spacing <= 1e4 && is_unit(region->axis) &&
                 (is_unit(region->side) || point_length(region->side) == 0) && region->low >= -1 &&
                 region->low <= region->high && region->high <= 1;
    for (int m = 0; m < MAX_CHANNELS; m++)
        sound = sound && point_length(header->positions[m]) <= MAX_ARRAY_WIDTH;
    return sound;
}

static bool series_read(Calibration *calibration, FILE *file, Error *error) {
    uint8_t orders[MAX_BINS];
    if (fread(orders, calibration->bins, 1, file) != 1)
        return fail_input(error, "the calibration is cut short");
    int highest = 0;
    for (int bin = 0; bin < calibration->bins; bin++)
        highest = MAX(highest, orders[bin]);
    if (highest > MAX_ORDER)
        return fail_input(error, "the calibration is damaged: it claims order %d", highest);
    if (!calibration_allocate(calibration, highest, error))
        return false;
    for (int bin = 0; bin < calibration->bins; bin++) {
        calibration->orders[bin] = orders[bin];
        float *series = calibration_series(calibration, bin);
        size_t length = series_length(calibration, bin);
        if (fread(series, sizeof(float), length, file) != length)
            return fail_input(error, "the calibration is cut short");
        for (size_t i = 0; i < length; i++)
            if (!(fabsf(series[i]) <= LARGEST_COEFFICIENT))
                return fail_input(error, "the calibration is damaged in bin %d", bin);
    }
    return fgetc(file) == EOF || fail_input(error, "the calibration is damaged: it is too long");
}

static bool stream_read(Calibration *calibration, FILE *file, Error *error) {
    Header header = {};
    size_t bytes = fread(&header, 1, sizeof header, file);
    if (memcmp(header.magic, MAGIC, sizeof header.magic) != 0)
        return fail_input(error, "not a calibration; `tacet-localizer calibrate` makes one");
    if (header.version > VERSION)
        return fail_input(error, "a calibration of version %u needs a newer Tacet", header.version);
    if (bytes < sizeof header)
        return fail_input(error, "the calibration is cut short");
    if (!header_is_sound(&header))
        return fail_input(error, "the calibration's header is damaged");
    calibration->channels = (int)header.channels, calibration->bins = (int)header.bins;
    calibration->spacing = header.spacing, calibration->region = header.region;
    memcpy(calibration->positions, header.positions, sizeof header.positions);
    return series_read(calibration, file, error);
}

bool calibration_read(Calibration *calibration, const char *path, Error *error) {
    *calibration = (Calibration){};
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_input(error, "%s: %s", path, strerror(errno));
    bool done = stream_read(calibration, file, error) || fail_within(error, "%s", path);
    fclose(file);
    return done;
}

bool calibration_write(const Calibration *calibration, const char *path, Error *error) {
    Header header = {.version = VERSION,
                     .channels = calibration->channels,
                     .bins = calibration->bins,
                     .spacing = calibration->spacing,
                     .region = calibration->region};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    memcpy(header.positions, calibration->positions, sizeof header.positions);
    Draft draft;
    if (!draft_open(&draft, path, error))
        return false;
    fwrite(&header, sizeof header, 1, draft.stream);
    for (int bin = 0; bin < calibration->bins; bin++)
        fputc(calibration->orders[bin], draft.stream);
    for (int bin = 0; bin < calibration->bins; bin++)
        fwrite(calibration_series(calibration, bin), sizeof(float), series_length(calibration, bin),
               draft.stream);
    return draft_commit(&draft, error);
}
