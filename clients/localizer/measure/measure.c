// tacet-localizer measure: sweeps from one direction after another, and then calibrates.
#include "clients/localizer/calibrate/atlas.h"
#include "clients/localizer/commands.h"
#include "clients/localizer/measure/commands.h"
#include "common/io/batch.h"
#include "common/io/csv.h"
#include "common/io/draft.h"
#include "common/io/path.h"
#include "common/measure/studio.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char *output, *directions;
    int channels, repeats;
    double level, limit, window;
    bool resume;
} Options;

static const Param rows[] = {
    ROW_PATH(Options, output, START, "The calibration; the responses go into OUTPUT-responses/",
             .required = true),
    ROW_PATH(Options, directions, START,
             "A CSV of azimuth and elevation to go through; otherwise type each direction"),
    ROW_INT(Options, channels, START, 4, 4, MAX_CHANNELS, "", "Channels of the array"),
    ROW_REAL(Options, level, START, -30, -120, 0, "dBFS", "Peak level of the sweeps"),
    ROW_REAL(Options, limit, START, -12, -120, 0, "dBFS", "A level above this is refused"),
    ROW_INT(Options, repeats, START, 2, 2, 1000, "", "Sweeps averaged per direction"),
    ROW_REAL(Options, window, START, CALIBRATE_WINDOW, 0.0005, 0.009, "s", "As for `calibrate`"),
    ROW_BOOL(Options, resume, START, false, "Add to the responses of an earlier run"),
};

typedef struct {
    double azimuth, elevation;
} Angles;

typedef struct {
    const Options *options;
    Studio *studio;
    char *folder, *table;
    Angles *measured;
    int count;
} Session;

static const CsvColumn angle_columns[] = {{AZIMUTH_HEADINGS, true}, {ELEVATION_HEADINGS, true}};

static Angles angles_in(const Csv *csv, int row) {
    return (Angles){csv_row(csv, row)[0].number, csv_row(csv, row)[1].number};
}

static bool angles_check(Angles angles, Error *error) {
    return direction_check_angles(angles.azimuth, angles.elevation, error);
}

static char *file_name(Angles angles) {
    return text_format("az%+07.2f_el%+06.2f.wav", angles.azimuth + 0., angles.elevation + 0.);
}

static bool session_has(const Session *session, Angles angles) {
    for (int i = 0; i < session->count; i++)
        if (session->measured[i].azimuth == angles.azimuth &&
            session->measured[i].elevation == angles.elevation)
            return true;
    return false;
}

static void session_add(Session *session, Angles angles) {
    if (session_has(session, angles))
        return;
    session->measured = memory_resize(session->measured, sizeof angles * (session->count + 1));
    session->measured[session->count++] = angles;
}

static bool table_read(Session *session, Error *error) {
    if (access(session->table, F_OK))
        return batch_check(session->folder, error);
    if (!session->options->resume)
        return fail_input(error, "%s holds an earlier run: remove it, or add to it with --resume",
                          session->folder);
    Csv csv;
    if (!csv_read(&csv, session->table, angle_columns, COUNT(angle_columns), error))
        return false;
    for (int row = 0; row < csv.rows; row++)
        session_add(session, angles_in(&csv, row));
    csv_free(&csv);
    return true;
}

static bool table_write(const Session *session, Error *error) {
    Draft draft;
    if (!draft_open(&draft, session->table, error))
        return false;
    fputs("file,azimuth,elevation\n", draft.stream);
    for (const Angles *angles = session->measured; angles < session->measured + session->count;
         angles++) {
        AUTO_FREE char *name = file_name(*angles);
        fprintf(draft.stream, "%s,%.15g,%.15g\n", name, angles->azimuth, angles->elevation);
    }
    return draft_commit(&draft, error);
}

// A gradient microphone hears nothing from its side, so one clear channel is enough.
static bool findings_judge(const Findings *findings, int length, double *snr, Error *error) {
    int channels = findings->responses.receivers;
    *snr = -INFINITY;
    for (int c = 0; c < channels; c++) {
        if (findings->unconnected[c] || findings->clipped[c])
            return fail_system(error, "in_%d is %s", c + 1,
                               findings->clipped[c] ? "clipping" : "unconnected");
        *snr = fmax(*snr, findings_snr(findings, 0, c, length));
    }
    if (findings->unconnected[channels])
        return fail_system(error, "out_1 is unconnected");
    return *snr >= SOUNDER_LEAST_SNR ||
           fail_system(error, "the array did not hear the loudspeaker above the noise");
}

static bool findings_store(Session *session, const Findings *findings, Angles angles,
                           Error *error) {
    int length = findings_length(findings, 0, findings->responses.receivers);
    double snr = 0;
    Responses kept = {};
    AUTO_FREE char *name = file_name(angles);
    AUTO_FREE char *path = text_format("%s/%s", session->folder, name);
    bool done = findings_judge(findings, length, &snr, error) &&
                responses_copy(&kept, &findings->responses, error) &&
                responses_reframe(&kept, 0, length, error) &&
                folder_create(session->folder, error) &&
                audio_write(&(Audio){kept.rate, kept.receivers, length, kept.taps}, path, error);
    responses_free(&kept);
    if (!done)
        return false;
    session_add(session, angles);
    if (!table_write(session, error))
        return false;
    printf("azimuth %g, elevation %g: measured, %.0f dB above the noise\n", angles.azimuth,
           angles.elevation, snr);
    fflush(stdout);
    return true;
}

static bool direction_measure(Session *session, Angles angles, Error *error) {
    const Options *options = session->options;
    SounderPlan plan = {
        .rate = studio_rate(session->studio),
        .period = studio_period(session->studio),
        .inputs = options->channels,
        .outputs = 1,
        .level = options->level,
        .seconds = SOUNDER_SECONDS,
        .repeats = options->repeats,
    };
    Sounder *sounder = sounder_create(&plan, error);
    const Findings *findings = sounder && studio_sound(session->studio, sounder, "Measuring", error)
                                   ? sounder_findings(sounder, error)
                                   : nullptr;
    bool done = findings && findings_store(session, findings, angles, error);
    sounder_destroy(sounder);
    return done;
}

// False at the end of the input, or once the studio has stopped.
static bool line_await(const Session *session, char *line, int size) {
    struct pollfd input = {STDIN_FILENO, POLLIN};
    while (studio_running(session->studio))
        if (poll(&input, 1, 50) > 0)
            return fgets(line, size, stdin) != nullptr;
    return false;
}

static Angles angles_parse(const char *line) {
    char *middle = nullptr, *end = nullptr;
    double azimuth = strtod(line, &middle);
    const char *second = middle + strspn(middle, ",; \t");
    double elevation = strtod(second, &end);
    bool whole = middle > line && end > second && !end[strspn(end, " \t\r\n")];
    return (Angles){whole ? azimuth : NAN, elevation};
}

// Someone at a terminal can mend a fault and try again; a script had better stop.
static bool directions_measure(Session *session, const Csv *list, Error *error) {
    char line[256];
    setvbuf(stdin, nullptr, _IONBF, 0); // so that poll sees every line
    for (int row = 0;;) {
        while (row < list->rows && session_has(session, angles_in(list, row)))
            row++;
        if (list->rows && row == list->rows)
            return true;
        if (list->rows)
            say("%d of %d: put the loudspeaker at azimuth %g, elevation %g, and press Enter",
                row + 1, list->rows, angles_in(list, row).azimuth, angles_in(list, row).elevation);
        else
            say("type the loudspeaker's azimuth and elevation, or an empty line to finish");
        if (!line_await(session, line, sizeof line))
            return (!list->rows && studio_running(session->studio)) ||
                   fail_system(error, "stopped before the last direction; go on with --resume");
        if (!list->rows && !line[strspn(line, " \t\r\n")])
            return true;
        Angles angles = list->rows ? angles_in(list, row) : angles_parse(line);
        if (angles_check(angles, error) && direction_measure(session, angles, error))
            continue;
        if (!isatty(STDIN_FILENO) || !studio_running(session->studio))
            return false;
        say("%s", error->text);
        *error = (Error){};
    }
}

static bool list_read(Csv *list, const char *path, Error *error) {
    if (path && !csv_read(list, path, angle_columns, COUNT(angle_columns), error))
        return false;
    for (int row = 0; row < list->rows; row++)
        if (!angles_check(angles_in(list, row), error))
            return fail_within(error, "%s, line %d", path, list->lines[row]);
    return true;
}

static bool measure_run(const Invocation *invocation, Error *error) {
    const Options *options = invocation->options;
    AUTO_FREE char *folder = text_format("%s-responses", options->output);
    AUTO_FREE char *table = text_format("%s/directions.csv", folder);
    Session session = {options, nullptr, folder, table};
    Ports ports = {.count = {[LOCALIZER_IN] = options->channels, [LOCALIZER_OUT] = 1}};
    Csv list = {};
    bool complete = sounder_level_check(options->level, options->limit, error) &&
                    list_read(&list, options->directions, error) && table_read(&session, error) &&
                    (session.studio = studio_open(invocation->settings, &ports, error)) &&
                    directions_measure(&session, &list, error) &&
                    (session.count || fail_input(error, "no direction was measured"));
    bool done = studio_close(session.studio, complete, error);
    csv_free(&list);
    free(session.measured);
    return done && (!complete || calibrate_file(table, options->output, options->window, error));
}

const Command measure_command = {
    .name = "measure",
    .summary = "Makes a calibration by playing sweeps on out_1, from one direction after another",
    .options = PARAM_TABLE(Options, rows),
    .run = measure_run,
};
