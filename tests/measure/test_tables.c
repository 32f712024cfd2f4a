// CSV as people save it, and text in CSV and SVG.
#include "common/io/csv.h"
#include "common/io/plot.h"
#include "common/io/text.h"
#include "tests/support/check.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const CsvColumn columns[] = {
    {"file"}, {"azimuth|az", .number = true}, {"elevation|el", .number = true, .optional = true}};

static bool table_read(Csv *csv, const char *text, Error *error) {
    return csv_read(csv, test_file("table.csv", text), columns, COUNT(columns), error);
}

static void test_every_spelling_gives_the_same_table(void **) {
    const char *const spellings[] = {
        "file,azimuth,elevation\na b.wav,-30.5,10\nc.wav,90\n",
        "\ufeffFile;Azimuth (deg);Elevation [\u00b0]\r\na b.wav;-30,5;10\r\nc.wav;90;\r\n;;\r\n",
        "Our array, 3 May\n\nel\tnote\tAZ\tfile\n10\tx\t\u221230.5\u00b0\ta b.wav\n\t\t+90\tc.wav",
        "# made by hand\r\"a b.wav\", \"-30,5\" ,1e1\r\r c.wav\u00a0,90\r",
        "# elevation,azimuth,file\n10,-30.5,a b.wav\n#0,0,old.wav\n,90,c.wav\n",
        "sep=;\nfile size;file;azimuth_deg;elevation_deg\n\"1\n\"\"2\";a b.wav;-30.5;10\n;c.wav;90",
    };
    for (int i = 0; i < COUNT(spellings); i++) {
        Csv csv;
        assert_ok(table_read(&csv, spellings[i], &error));
        assert_int_equal(csv.rows, 2);
        const CsvCell *first = csv_row(&csv, 0), *second = csv_row(&csv, 1);
        assert_string_equal(first[0].text, "a b.wav");
        assert_string_equal(second[0].text, "c.wav");
        assert_true(first[1].number == -30.5 && first[2].number == 10);
        assert_true(second[1].number == 90 && isnan(second[2].number));
        csv_free(&csv);
    }
}

static void test_doubtful_tables_are_refused(void **) {
    const char *const cases[][2] = {
        {"\n \n", "empty"},
        {"file,azimuth\n", "no rows"},
        {"file,angle\na,1\n", "no column headed \"azimuth\""},
        {"file,azimuth (rad)\na,1\n", "no column headed \"azimuth\""},
        {"file,az,azimuth\na,1,2\n", "more than one column"},
        {"file,az\n\na,1\nb,left\n", "line 4: azimuth must be a number, not \"left\""},
        {"az,file\n1,a\n#DIV/0!,b\n", "line 3: azimuth must be a number"},
        {"file,az\na,nan\n", "line 2: azimuth must be a number"},
        {"file,az\na,\n", "line 2: azimuth is missing"},
        {"file,az\na,30,5\n", "line 2: 3 fields stand under 2 columns"},
        {"file,az\na,\"1,250\"\n", "fraction or thousands"},
        {"file;az\na;1.250\nb;2,5\n", "fraction or thousands"},
    };
    Csv csv;
    for (int i = 0; i < COUNT(cases); i++)
        assert_refused(table_read(&csv, cases[i][0], &error), cases[i][1]);
}

static void test_text_stays_text_in_a_table(void **) {
    const char *const cases[][2] = {
        {"plain", "plain"}, {"a,\"b\"\nc", "a,\"b\"\nc"}, {"=1+1", "'=1+1"}, {"#1", "#1"}};
    char text[256] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    for (int i = 0; i < COUNT(cases); i++) {
        csv_write_text(stream, cases[i][0]);
        fputs(",0\n", stream);
    }
    fclose(stream);
    Csv csv;
    assert_ok(table_read(&csv, text, &error));
    for (int i = 0; i < COUNT(cases); i++)
        assert_string_equal(csv_row(&csv, i)->text, cases[i][1]);
    csv_free(&csv);
}

static void test_a_plot_survives_odd_data_and_labels(void **) {
    const double x[] = {0, 1, 10, 100}, y[] = {NAN, -INFINITY, 3, 3};
    const PlotLine line = {"<script>&", x, y, COUNT(x), .dots = true};
    const Plot plots[] = {{"flat", {"x", .log = true}, {"y"}, &line, 1}, {"empty"}};
    assert_ok(plot_write(test_scratch("plot.svg"), plots, COUNT(plots), &error));
    AUTO_FREE char *svg = file_read_text(test_scratch("plot.svg"), 1 << 20, &(Error){});
    assert_contains(svg, "&#60;script&#62;&#38;");
    assert_contains(svg, "points=\"400.0,177.0 732.0,177.0 \"");
    assert_true(!strstr(svg, "nan") && !strstr(svg, "inf"));
}

TEST_MAIN(TEST(test_every_spelling_gives_the_same_table), TEST(test_doubtful_tables_are_refused),
          TEST(test_text_stays_text_in_a_table), TEST(test_a_plot_survives_odd_data_and_labels))
