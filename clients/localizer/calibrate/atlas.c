// Reads a table of measured responses, and windows each one.
#include "clients/localizer/calibrate/atlas.h"

#include "common/base/interrupt.h"
#include "common/command/command.h"
#include "common/io/audio.h"
#include "common/io/csv.h"
#include "common/io/path.h"
#include "common/io/progress.h"

#include <string.h>
#include <strings.h>

constexpr int LONGEST_RESPONSE = 1 << 26; // samples, of all channels

constexpr double LEAD = 0.001;  // seconds kept before the arrival
constexpr double ARRIVAL = 0.1; // of the peak energy: the first sample above it

bool atlas_allocate(Atlas *atlas, int count, int channels, double rate, Error *error) {
    if (count < FEWEST_DIRECTIONS || count > MAX_DIRECTIONS)
        return fail_input(error, "it has %d directions, but a calibration takes %d to %d", count,
                          FEWEST_DIRECTIONS, MAX_DIRECTIONS);
    if (channels < FEWEST_RECEIVERS || channels > MAX_CHANNELS)
        return fail_input(error, "it has %d channels, but a calibration takes %d to %d", channels,
                          FEWEST_RECEIVERS, MAX_CHANNELS);
    if (!array_check_rate(rate, error))
        return false;
    atlas->channels = channels, atlas->rate = (int)lround(rate);
    atlas->block = array_block(atlas->rate), atlas->bins = atlas->block / 2 + 1;
    atlas->stride = ROUND_UP(atlas->bins, MAX_LANES);
    atlas->directions = ARENA_NEW(&atlas->arena, Point, count);
    atlas->spectra = ARENA_NEW(&atlas->arena, float, (size_t)count * channels * 2 * atlas->stride);
    atlas->scratch = ARENA_NEW(&atlas->arena, float, atlas->block + 2 * atlas->stride);
    atlas->fft = fft_create(atlas->block);
    return arena_check(&atlas->arena, error);
}

void atlas_free(Atlas *atlas) {
    fft_destroy(atlas->fft);
    arena_free(&atlas->arena);
}

static double energy_at(const float *taps, int channels, int64_t length, int64_t tap) {
    double energy = 0;
    for (int m = 0; m < channels; m++)
        energy += (double)taps[m * length + tap] * taps[m * length + tap];
    return energy;
}

// 0 to 1, smoothly, as `share` goes from 0 to 1.
static double fade(double share) { return share >= 1 ? 1 : 0.5 - 0.5 * cos(M_PI * share); }

bool atlas_add(Atlas *atlas, Point direction, const float *taps, int64_t length, Error *error) {
    double peak = 0;
    for (int64_t tap = 0; tap < length; tap++) {
        double energy = energy_at(taps, atlas->channels, length, tap);
        if (!isfinite(energy))
            return fail_input(error, "the response holds a value that is not a number");
        peak = fmax(peak, energy);
    }
    if (peak < 1e-40)
        return fail_input(error, "the response is silent");
    int64_t arrival = 0;
    while (energy_at(taps, atlas->channels, length, arrival) < ARRIVAL * peak)
        arrival++;
    int lead = (int)ceil(LEAD * atlas->rate);
    int kept = MIN(lead + (int)ceil(atlas->window * atlas->rate), atlas->block);
    Complex *bins = (Complex *)(atlas->scratch + atlas->block);
    for (int m = 0; m < atlas->channels; m++) {
        memset(atlas->scratch, 0, atlas->block * sizeof(float));
        for (int i = (int)MAX(lead - arrival, 0); i < kept && arrival - lead + i < length; i++)
            atlas->scratch[i] =
                (float)(taps[m * length + arrival - lead + i] / sqrt(peak) * fade(2. * i / lead) *
                        fade(2. * (kept - i) / (kept - lead)));
        fft_forward(atlas->fft, atlas->scratch, bins);
        float *spectrum = atlas_spectrum(atlas, atlas->count, m);
        for (int bin = 0; bin < atlas->bins; bin++)
            spectrum[bin] = bins[bin].re, spectrum[atlas->stride + bin] = bins[bin].im;
    }
    atlas->directions[atlas->count++] = direction;
    return true;
}

static bool response_take(Atlas *atlas, const Audio *audio, int count, Point direction,
                          Error *error) {
    if (!atlas->count && !atlas_allocate(atlas, count, audio->channels, audio->rate, error))
        return false;
    if (audio->channels != atlas->channels)
        return fail_input(error, "it has %d channels, but the first response has %d",
                          audio->channels, atlas->channels);
    return atlas_add(atlas, direction, audio->samples, audio->frames, error);
}

static bool row_read(Atlas *atlas, const Csv *csv, int index, const char *folder, Error *error) {
    const CsvCell *row = csv_row(csv, index);
    double azimuth = row[1].number, elevation = row[2].number;
    if (!direction_check_angles(azimuth, elevation, error))
        return false;
    AUTO_FREE char *path = path_resolve(folder, row[0].text);
    Audio audio = {};
    bool done = audio_read(&audio, path, atlas->rate, LONGEST_RESPONSE, error) &&
                (response_take(atlas, &audio, csv->rows, direction_from_angles(azimuth, elevation),
                               error) ||
                 fail_within(error, "%s", row[0].text));
    audio_free(&audio);
    return done;
}

static bool atlas_read_table(Atlas *atlas, const char *path, Error *error) {
    static const CsvColumn columns[] = {
        {"file|filename|path|response"}, {AZIMUTH_HEADINGS, true}, {ELEVATION_HEADINGS, true}};
    Csv csv = {};
    bool done = csv_read(&csv, path, columns, COUNT(columns), error);
    if (done && (csv.rows < FEWEST_DIRECTIONS || csv.rows > MAX_DIRECTIONS))
        done = atlas_allocate(atlas, csv.rows, 0, 0, error) || fail_within(error, "%s", path);
    AUTO_FREE char *folder = path_folder(path);
    Progress progress = progress_begin("Reading");
    for (int row = 0; done && row < csv.rows && !interrupted(); row++) {
        done = row_read(atlas, &csv, row, folder, error) ||
               fail_within(error, "%s, line %d", path, csv.lines[row]);
        progress_show(&progress, (double)row / csv.rows);
    }
    progress_clear(&progress);
    csv_free(&csv);
    return done;
}

bool atlas_read(Atlas *atlas, const char *path, double window, Error *error) {
    *atlas = (Atlas){.window = window};
    const char *ending = strrchr(path, '.');
    if (ending && strcasecmp(ending, ".sofa") == 0)
        return atlas_read_sofa(atlas, path, error) || fail_within(error, "%s", path);
    return atlas_read_table(atlas, path, error);
}
