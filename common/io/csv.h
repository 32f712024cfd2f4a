// Tables in CSV: read as people and spreadsheets save them, and written so that text stays text.
#pragma once

#include "common/base/base.h"

#include <stdio.h>

typedef struct {
    // Its headings, such as "azimuth|az"; the first is the one in messages. Case, spaces, and a
    // unit after the name ("Azimuth (deg)", "azimuth_deg") do not matter.
    const char *names;
    bool number;   // every cell that is not empty must be a finite number
    bool optional; // the column may be absent, and its cells empty
} CsvColumn;

typedef struct {
    const char *text; // trimmed; "" if empty or absent
    double number;    // in a column of numbers; NAN if empty or absent
} CsvCell;

typedef struct {
    int rows, columns;
    CsvCell *cells; // [row][column], in the order of the columns asked for
    int *lines;     // [row]: where it stands in the file, from 1
    char *storage;
} Csv;

static inline const CsvCell *csv_row(const Csv *csv, int row) {
    return csv->cells + (size_t)row * csv->columns;
}

// Takes commas, semicolons or tabs, quotes, decimal commas, comments, empty rows, titles above the
// header and further columns. Without a header the columns stand in the order given. Refuses a
// table with no rows, or of more than 16 MB. Errors name the file and the line.
bool csv_read(Csv *, const char *path, const CsvColumn *, int columns, Error *);
void csv_free(Csv *); // accepts {}

// One field of text, quoted if need be, that no spreadsheet takes for a formula.
void csv_write_text(FILE *, const char *text);
