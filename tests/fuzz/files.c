// Targets for files, folders and command lines.
#include "clients/anc/filter_file.h"
#include "clients/anc/measure/paths.h"
#include "clients/fmgen/plan/spl.h"
#include "clients/localizer/array/array.h"
#include "clients/localizer/calibrate/atlas.h"
#include "common/acoustics/acoustics.h"
#include "common/command/command.h"
#include "common/io/audio.h"
#include "common/io/csv.h"
#include "common/param/json.h"
#include "tests/fuzz/fuzz.h"
#include "tools/suite/rig.h"

#include <ftw.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int MOST_ITEMS = 6;
constexpr int MOST_ROWS = 128;
constexpr int MOST_FILES = 12;

static const char input[] = "input";

static void file_put(const char *path, const char *bytes, size_t size) {
    FILE *file = fopen(path, "we");
    assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

// A preset that loads must also save, and come back the same.
static void preset_check(const Client *client) {
    Settings *first = settings_new(client);
    if (settings_load(first, "./input", nullptr, &(Error){})) {
        Settings *second = settings_new(client);
        assert(settings_save(first, "saved", false, &(Error){}));
        assert(settings_load(second, "./saved", nullptr, &(Error){}));
        const ParamTable *table = &client->params;
        for (const Param *row = table->rows; row < table->rows + table->count; row++)
            assert(value_equal(row, value_get(row, first->params), value_get(row, second->params)));
        settings_free(second);
    }
    settings_free(first);
}

// The first byte picks the client. Its lists are kept short, since a "count" of millions is slow.
void fuzz_preset(char *bytes, size_t size) {
    int types = 0;
    while (client_types[types])
        types++;
    if (!size || !types)
        return;
    Client client = *client_types[(unsigned char)bytes[0] % types];
    Param rows[MOST_ROWS];
    assert(client.params.count <= MOST_ROWS);
    for (int i = 0; i < client.params.count; i++) {
        rows[i] = client.params.rows[i];
        rows[i].max = rows[i].item ? MIN(rows[i].max, MOST_ITEMS) : rows[i].max;
    }
    client.params.rows = rows;
    file_put(input, bytes + 1, size - 1);
    preset_check(&client);
}

void fuzz_rig(char *bytes, size_t size) {
    file_put(input, bytes, size);
    Rig rig = {};
    rig_load(&rig, input, &(Error){});
    rig_free(&rig);
}

static bool nothing_run(const Invocation *invocation, Error *error) { return true; }

void fuzz_options(char *bytes, size_t size) {
    char *words[32];
    int count = 0;
    for (char *rest = bytes; rest && count < COUNT(words);)
        words[count++] = strsep(&rest, " ");
    for (const Client *const *client = client_types; *client; client++)
        command_run(&(Command){"try", "", "FILE", .run = nothing_run}, *client, "", count, words,
                    &(Error){});
}

void fuzz_csv(char *bytes, size_t size) {
    file_put(input, bytes, size);
    static const CsvColumn columns[] = {{"file"}, {"azimuth|az", true}, {"elevation", true, true}};
    Csv csv = {};
    if (csv_read(&csv, input, columns, COUNT(columns), &(Error){}))
        for (int row = 0; row < csv.rows; row++)
            assert(csv_row(&csv, row)[0].text[0] && isfinite(csv_row(&csv, row)[1].number));
    csv_free(&csv);
}

void fuzz_calibration(char *bytes, size_t size) {
    file_put(input, bytes, size);
    Calibration calibration = {};
    calibration_read(&calibration, input, &(Error){});
    calibration_free(&calibration);
}

void fuzz_filter(char *bytes, size_t size) {
    file_put(input, bytes, size);
    Plant plant = {.rate = RATE, .period = PERIOD, .refs = 1, .speakers = 2, .taps = 16};
    free(filter_load(&plant, 1, input, &(Error){}));
}

static void levels_check() {
    SplTable table = {};
    if (!spl_table_read(&table, input, &(Error){}))
        return;
    const SplPoint *first = table.points, *middle = first + table.count / 2;
    for (Spread spread = SPREAD_LOUDEST; spread <= SPREAD_PINK; spread++) {
        double spl;
        if (spl_table_look_up(&table, first->output, first->frequency,
                              fmax(first->frequency, middle->frequency), spread, &spl, &(Error){}))
            assert(spl > -1e-6 && spl < 200 + 1e-6);
    }
    spl_table_free(&table);
}

static void positions_check() {
    Array array = {};
    if (positions_read(&array, input, &(Error){}))
        for (int m = 0; m < array.channels; m++)
            assert(point_length(array.positions[m]) <= MAX_ARRAY_WIDTH &&
                   isfinite(point_length(array.region.side) + point_length(array.region.axis)));
}

// A few taps of sound, which come later in each channel.
static void response_put(const char *path, int rate, int channels, int delay) {
    constexpr int TAPS = 96;
    constexpr int MOST_CHANNELS = 4;
    float taps[MOST_CHANNELS * TAPS] = {};
    for (int c = 0; c < channels; c++)
        taps[c * TAPS + delay + c] = 0.5F;
    assert(audio_write(&(Audio){rate, channels, TAPS, taps}, path, &(Error){}));
}

// The responses that a table or a folder can name.
static void responses_put() {
    static bool there;
    if (there)
        return;
    response_put("a.wav", RATE, 4, 70);
    response_put("b.wav", RATE, 2, 70);
    response_put("c.wav", RATE / 2, 4, 70);
    response_put("d.wav", RATE, 4, 0);
    there = true;
}

// The first byte picks the table: the generators' levels, microphones' positions, or the responses
// for a calibration, which may name no file outside the working folder.
void fuzz_table(char *bytes, size_t size) {
    if (!size)
        return;
    responses_put();
    file_put(input, bytes + 1, size - 1);
    if (bytes[0] == 'L') {
        levels_check();
    } else if (bytes[0] == 'P') {
        positions_check();
    } else if (!memchr(bytes, '/', size)) {
        Atlas atlas;
        atlas_read(&atlas, input, 0.002, &(Error){});
        atlas_free(&atlas);
    }
}

static int entry_remove(const char *path, const struct stat *status, int kind, struct FTW *place) {
    return remove(path);
}

// A line is paths.json, or the letter of a response and then the name that it has in the folder.
static void folder_put(char *bytes, size_t size) {
    responses_put();
    nftw("folder", entry_remove, 4, FTW_DEPTH | FTW_PHYS);
    assert(mkdir("folder", 0700) == 0);
    size_t length;
    char *line;
    for (int i = 0; i < MOST_FILES && (line = line_take(&bytes, &size, &length)); i++) {
        if (line[0] == '{') {
            unlink("folder/paths.json"); // it may be a link to a response
            file_put("folder/paths.json", line, length);
        } else if (line[0] && !strchr(line, '/')) {
            AUTO_FREE char *response = text_format("%c.wav", line[0]);
            AUTO_FREE char *path = text_format("folder/%s", line + 1);
            link(response, path);
        }
    }
}

// The first byte picks the folder's kind, and the rate and period that it is read for.
void fuzz_folder(char *bytes, size_t size) {
    if (!size)
        return;
    folder_put(bytes + 1, size - 1);
    int rate = bytes[0] & 2 ? RATE / 2 : RATE, period = bytes[0] & 4 ? PERIOD / 2 : PERIOD;
    if (bytes[0] & 1) {
        Acoustics room;
        if (acoustics_read(&room, "folder", rate, &(Error){}))
            assert(room.sources.rate == rate || room.speakers.rate == rate);
        acoustics_free(&room);
        return;
    }
    Paths paths;
    if (paths_load(&paths, "folder", (PathsRequest){rate, period, bytes[0] & 8}, &(Error){}))
        for (int t = 0; t < MIN(period, paths.control.length); t++)
            assert(paths.control.rate == rate && paths.control.taps[t] == 0);
    paths_free(&paths);
}
