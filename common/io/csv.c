// Splits CSV text, finds the wanted columns in it, and reads their numbers.
#include "common/io/csv.h"

#include "common/io/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int MOST_BYTES = 16 << 20;
constexpr int MOST_FIELDS = 256;
constexpr int MOST_TITLES = 100;
constexpr int MOST_COLUMNS = 16;

// Cuts its text into fields in place, one record after another.
typedef struct {
    char *at, separator;
    int next_line, line, count;
    bool comment;
    const char *fields[MOST_FIELDS];
} Scanner;

// Where the wanted columns stand.
typedef struct {
    char separator;
    int skip, width; // records before the first row; fields of the header, or 0
    int field[MOST_COLUMNS];
} Layout;

static char *text_trim(char *start, char *end) {
    static const char hard_space[] = "\u00a0";
    while (start < end && (isspace((unsigned char)*start) || !strncmp(start, hard_space, 2)))
        start += *start == *hard_space ? 2 : 1;
    while (start < end && (isspace((unsigned char)end[-1]) ||
                           (end - start > 1 && !strncmp(end - 2, hard_space, 2))))
        end -= end[-1] == hard_space[1] ? 2 : 1;
    *end = '\0';
    return start;
}

// Returns the character that ended the field.
static char field_scan(Scanner *scanner, const char **field) {
    char *at = scanner->at + strspn(scanner->at, " "), *start = at, *end = at;
    bool quoted = *at == '"';
    for (at += quoted; *at && (quoted || (*at != scanner->separator && !strchr("\r\n", *at)));) {
        if (quoted && *at == '"' && *++at != '"') {
            quoted = false;
            continue;
        }
        scanner->next_line += *at == '\n';
        *end++ = *at++;
    }
    char last = *at;
    scanner->at = at + (last != '\0') + (last == '\r' && at[1] == '\n');
    *field = text_trim(start, end);
    return last;
}

// Spreadsheets write their errors as #REF!, #NAME? or #N/A.
static bool comment_begins(const char *line) {
    size_t word = strspn(line, "#/0ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return *line == '#' && line[word] != '!' && line[word] != '?' && strncmp(line, "#N/A", 4) != 0;
}

// The next record that is not empty, without its trailing empty fields.
static bool record_scan(Scanner *scanner) {
    while (*scanner->at) {
        scanner->line = ++scanner->next_line;
        scanner->count = 0;
        scanner->comment = comment_begins(scanner->at);
        scanner->at += scanner->comment;
        char last = scanner->separator;
        for (int i = 0; last == scanner->separator; i++) {
            const char *field = nullptr;
            last = field_scan(scanner, &field);
            if (i < MOST_FIELDS) {
                scanner->fields[i] = field;
                scanner->count = *field ? i + 1 : scanner->count;
            }
        }
        if (scanner->count)
            return true;
    }
    return false;
}

// 2 if the heading is one of the names, 1 if a unit follows, otherwise 0.
static int heading_match(const char *heading, const char *names) {
    int best = 0;
    for (const char *name = names; *name; name += *name == '|') {
        const char *rest = heading;
        bool same = true;
        for (; *name && *name != '|'; name++) {
            if (!same || strchr(" _-", *name))
                continue;
            rest += strspn(rest, " _-");
            same = tolower((unsigned char)*rest++) == tolower((unsigned char)*name);
        }
        if (same && !*rest)
            return 2;
        // A column in radians or kilohertz would be misread.
        if (same && !isalnum((unsigned char)*rest) && !strcasestr(rest, "rad") &&
            !strcasestr(rest, "khz"))
            best = 1;
    }
    return best;
}

// Takes a decimal comma, a typographic minus and a degree sign.
static double number_parse(const char *text) {
    char plain[64], *end = plain;
    if (strlen(text) >= sizeof plain)
        return NAN;
    if (!strncmp(text, "\u2212", 3) || !strncmp(text, "\u2013", 3)) {
        *end++ = '-';
        text += 3;
    }
    for (; *text && strcmp(text, "\u00b0") != 0; text++)
        *end++ = *text == ',' ? '.' : *text;
    *end = '\0';
    double number = strtod(plain, &end);
    return end > plain && !*end && isfinite(number) ? number : NAN;
}

// Whether the one `mark` in a number could as well group thousands, as in 1,250.
static bool mark_ambiguous(const char *text, char mark) {
    text += strcspn(text, "0123456789");
    size_t before = strspn(text, "0123456789");
    return *text != '0' && before <= 3 && text[before] == mark &&
           strspn(text + before + 1, "0123456789") == 3 &&
           !isalpha((unsigned char)text[before + 4]);
}

// Counts the required columns that the record names. A field is -1 if absent, -2 if named twice.
static int header_match(const Scanner *scanner, const CsvColumn *columns, int count, int *field) {
    int found = 0;
    for (int c = 0; c < count; c++) {
        int best = 0, ties = 0;
        field[c] = -1;
        for (int i = 0; i < scanner->count; i++) {
            int match = heading_match(scanner->fields[i], columns[c].names);
            ties = match > best ? 0 : ties + (match && match == best);
            field[c] = match > best ? i : field[c];
            best = MAX(best, match);
        }
        if (ties)
            field[c] = -2;
        found += best && !columns[c].optional;
    }
    return found;
}

static bool row_fits(const Scanner *scanner, const CsvColumn *columns, int count) {
    for (int c = 0; c < count; c++) {
        const char *text = c < scanner->count ? scanner->fields[c] : "";
        if (*text ? columns[c].number && isnan(number_parse(text)) : !columns[c].optional)
            return false;
    }
    return scanner->count <= count;
}

// The header is the first record that names the most columns, under any separator; it may be a
// comment if no other record does as well. Failing that, the first record must be a row.
static bool layout_find(Layout *layout, const char *text, const CsvColumn *columns, int count,
                        Error *error) {
    int best = 0, required = 0;
    Layout bare = {};
    for (int c = 0; c < count; c++) {
        required += !columns[c].optional;
        bare.field[c] = c;
        layout->field[c] = -1;
    }
    for (const char *separator = "\t;,|"; *separator; separator++) {
        AUTO_FREE char *copy = text_format("%s", text);
        Scanner scanner = {copy, *separator};
        for (int record = 0, plain = 0; record < MOST_TITLES && record_scan(&scanner); record++) {
            Layout trial = {*separator, record + 1, scanner.count};
            int rank = 2 * header_match(&scanner, columns, count, trial.field) - scanner.comment;
            if (rank > best)
                *layout = trial;
            best = MAX(best, rank);
            if (!scanner.comment && !plain++ && !bare.separator &&
                row_fits(&scanner, columns, count))
                bare.separator = *separator;
        }
    }
    if (best < 2 * required - 1 && bare.separator)
        *layout = bare;
    for (int c = 0; c < count; c++) {
        const char *name = columns[c].names;
        if (layout->field[c] < -columns[c].optional)
            return fail_input(error, "it has %s column headed \"%.*s\"",
                              layout->field[c] == -1 ? "no" : "more than one",
                              (int)strcspn(name, "|"), name);
    }
    return layout->separator || fail_input(error, "it has no header");
}

static bool row_take(Csv *csv, const Scanner *scanner, const Layout *layout,
                     const CsvColumn *columns, Error *error) {
    int width = layout->width ? layout->width : csv->columns;
    if (scanner->count > width)
        return fail_input(error,
                          "%d fields stand under %d columns; put quotes around any with '%c'",
                          scanner->count, width, layout->separator);
    if (!(csv->rows & (csv->rows - 1))) {
        size_t room = MAX(2 * csv->rows, 1);
        csv->cells = memory_resize(csv->cells, sizeof *csv->cells * room * csv->columns);
        csv->lines = memory_resize(csv->lines, sizeof *csv->lines * room);
    }
    for (int c = 0; c < csv->columns; c++) {
        int field = layout->field[c], letters = (int)strcspn(columns[c].names, "|");
        const char *text = field >= 0 && field < scanner->count ? scanner->fields[field] : "";
        double number = columns[c].number ? number_parse(text) : NAN;
        if (!*text && !columns[c].optional)
            return fail_input(error, "%.*s is missing", letters, columns[c].names);
        if (*text && columns[c].number && isnan(number))
            return fail_input(error, "%.*s must be a number, not \"%.80s\"", letters,
                              columns[c].names, text);
        csv->cells[(size_t)csv->rows * csv->columns + c] = (CsvCell){text, number};
    }
    csv->lines[csv->rows++] = scanner->line;
    return true;
}

// 1,250 is a fraction only among decimal commas, and 1.250 only where there are none.
static bool marks_check(const Csv *csv, char separator, Error *error) {
    bool commas = false, points = false;
    for (int i = 0; i < csv->rows * csv->columns; i++) {
        const char *text = isnan(csv->cells[i].number) ? "" : csv->cells[i].text;
        commas |= strchr(text, ',') && !mark_ambiguous(text, ',');
        points |= strchr(text, '.') && !mark_ambiguous(text, '.');
    }
    for (int i = 0; i < csv->rows * csv->columns; i++) {
        const char *text = isnan(csv->cells[i].number) ? "" : csv->cells[i].text;
        if ((mark_ambiguous(text, ',') && (points || !(commas || separator == ';'))) ||
            (mark_ambiguous(text, '.') && commas))
            return fail_input(error,
                              "line %d: %s could be a fraction or thousands; write numbers without "
                              "a thousands separator, and with a decimal point",
                              csv->lines[i / csv->columns], text);
    }
    return true;
}

static bool csv_parse(Csv *csv, const CsvColumn *columns, Error *error) {
    Layout layout = {};
    if (!csv->storage[strspn(csv->storage, " \t\r\n")])
        return fail_input(error, "it is empty");
    if (!layout_find(&layout, csv->storage, columns, csv->columns, error))
        return false;
    Scanner scanner = {csv->storage, layout.separator};
    for (int record = 0; record_scan(&scanner); record++)
        if (record >= layout.skip && !scanner.comment &&
            !row_take(csv, &scanner, &layout, columns, error))
            return fail_within(error, "line %d", scanner.line);
    return csv->rows ? marks_check(csv, layout.separator, error)
                     : fail_input(error, "it has no rows under its header");
}

bool csv_read(Csv *csv, const char *path, const CsvColumn *columns, int count, Error *error) {
    *csv = (Csv){.columns = MIN(count, MOST_COLUMNS)};
    csv->storage = file_read_text(path, MOST_BYTES, error);
    if (!csv->storage)
        return false;
    if (csv_parse(csv, columns, error))
        return true;
    csv_free(csv);
    return fail_within(error, "%s", path);
}

void csv_free(Csv *csv) {
    free(csv->cells);
    free(csv->lines);
    free(csv->storage);
    *csv = (Csv){};
}

void csv_write_text(FILE *stream, const char *text) {
    bool formula = *text && strchr("=+-@\t\r", *text);
    if (!formula && !strpbrk(text, "\",;#\t\r\n")) {
        fputs(text, stream);
        return;
    }
    fputs(formula ? "\"'" : "\"", stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputc('"', stream);
}
