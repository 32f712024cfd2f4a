// Presets and options: what is read, what is refused, and what saving keeps.
#include "common/command/command.h"
#include "common/dsp/random.h"
#include "common/param/json.h"
#include "tests/host/sketch.h"
#include "tests/support/check.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static Settings *settings;
static SketchParams *params;

static void settings_renew() {
    settings_free(settings);
    settings = settings_new(&sketch_client);
    params = settings->params;
}

static bool text_load(const char *text, Error *error) {
    settings_renew();
    return settings_load(settings, test_file("presets/a.json", text), nullptr, error);
}

static void test_every_type_is_read(void **) {
    assert_ok(
        text_load("{\"taps\": 128.0, \"gain\": \"0.5\", \"mute\": true, \"shape\": \"Square\","
                  "\"table\": \"t.csv\", \"weights\": [1, 2.5], \"osc_port\": 9400,"
                  "\"osc_send\": \"localhost:1\", \"comment\": \"hello\", \"notes\": [{},"
                  "{\"count\": 3, \"pitch\": {\"from\": 100, \"step\": 7.5}, \"voice\": 2}]}",
                  &error));
    assert_true(params->taps == 128 && params->gain == 0.5 && params->mute && params->shape == 1);
    assert_string_equal(params->table, test_scratch("presets/t.csv"));
    assert_true(params->weights.count == 2 && ((double *)params->weights.items)[1] == 2.5);
    assert_true(settings->host->osc_port == 9400 && settings->host->osc_send.count == 1);
    const Note *notes = params->notes.items;
    assert_int_equal(params->notes.count, 4);
    assert_true(notes[0].pitch == 440 && notes[3].pitch == 115 && notes[3].voice == 2);
}

static void test_bad_presets_name_the_cause(void **) {
    static const char *const cases[][2] = {
        {"{\"gian\": 1}", "unknown key \"gian\"; did you mean \"gain\"?"},
        {"{\"osc-port\": 1}", "did you mean \"osc_port\"?"},
        {"{\r\n \"gain\": 1,\r\n \"taps\" 5}", "line 3, column 9"},
        {"{\"gain\": 1} x", "line 1, column 13"},
        {"", "line 1, column 1"},
        {"[1]", "must be a JSON object"},
        {"{\"gain\": 1, \"gain\": 2}", "\"gain\" is given twice"},
        {"{\"gain\": 1e999}", "gain: must be a number from 0.01 to 2, not inf"},
        {"{\"gain\": \"0,5\"}", "not \"0,5\""},
        {"{\"gain\": [1]}", "gain: must be a number"},
        {"{\"taps\": 64.5}", "whole number"},
        {"{\"taps\": 1e12}", "from 16 to 65536"},
        {"{\"shape\": \"oval\"}", "one of round, square"},
        {"{\"panic\": 1}", "an action"},
        {"{\"version\": 2}", "newer Tacet"},
        {"{\"notes\": [{}, {\"pich\": 1}]}", "notes: entry 2: unknown key \"pich\""},
        {"{\"notes\": [{\"count\": 1e9}]}", "count: must be a whole number from 1 to 20000"},
        {"{\"notes\": [{\"count\": 20000}, {}]}", "at most 20000"},
        {"{\"notes\": [{\"count\": 9, \"voice\": {\"from\": 1, \"step\": 1}}]}",
         "voice: number 9 of 9"},
        {"{\"notes\": [{\"pitch\": {\"step\": 1}}]}", "\"from\" is missing"},
        {"{\"table\": \"caf\xe9\"}", "not UTF-8"},
    };
    for (int i = 0; i < COUNT(cases); i++)
        assert_refused(text_load(cases[i][0], &error), cases[i][1]);
    assert_refused(settings_load(settings, "nothing", nullptr, &error), "no file or preset");
    assert_refused(settings_load(settings, "/dev/zero", nullptr, &error), "larger than the limit");
}

static void test_encodings_read_alike(void **) {
    const char *path = test_file("plain.json", "{\"table\": \"/caf\xc3\xa9\"}\r\n\r\n");
    static const char *const savers[] = {"printf '\\357\\273\\277'; cat", "iconv -f utf8 -t utf16",
                                         "printf '\\376\\377'; iconv -f utf8 -t utf16be"};
    for (int i = 0; i < COUNT(savers); i++) {
        assert_int_equal(test_run("(%s) <%s >%s.2", savers[i], path, path).status, 0);
        settings_renew();
        assert_ok(settings_load(settings, test_format("%s.2", path), nullptr, &error));
        assert_string_equal(params->table, "/caf\xc3\xa9");
    }
}

static void test_saving_keeps_every_bit(void **) {
    assert_ok(text_load(
        "{\"table\": \"a \\\"b\\\"\\n\", \"weights\": [0.1], \"notes\": [{\"count\": 500}]}",
        &error));
    Random random = {1};
    for (int i = 0; i < params->notes.count; i++)
        ((Note *)params->notes.items)[i].pitch = 1 + 19999 * random_uniform(&random);
    Settings *again = settings_new(&sketch_client);
    assert_ok(settings_save(settings, test_scratch("saved.json"), false, &error));
    assert_ok(settings_load(again, test_scratch("saved.json"), nullptr, &error));
    for (int i = 0; i < sketch_client.params.count; i++) {
        const Param *row = &sketch_client.params.rows[i];
        assert_true(value_equal(row, value_get(row, params), value_get(row, again->params)));
    }
    settings_free(again);
}

static void test_an_emptied_list_stays_empty(void **) {
    assert_ok(text_load("{\"weights\": []}", &error));
    assert_ok(settings_save(settings, test_scratch("saved.json"), false, &error));
    settings_renew();
    assert_int_equal(params->weights.count, 1);
    assert_ok(settings_load(settings, test_scratch("saved.json"), nullptr, &error));
    assert_int_equal(params->weights.count, 0);
}

// The child's files may not pass 4 kB. It either sees the write fail, or is killed in the middle.
static void save_cut_short(const char *path, bool killed) {
    pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, killed ? SIG_DFL : SIG_IGN);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096});
        _exit(settings_save(settings, path, false, &(Error){}) ? 0 : 1);
    }
    int status;
    waitpid(child, &status, 0);
    assert_true(killed ? WIFSIGNALED(status) : WEXITSTATUS(status) == 1);
}

static void test_a_failed_save_leaves_the_old_file(void **) {
    const char *path = test_file("kept/old.json", "{\"gain\": 2}");
    assert_ok(text_load("{\"notes\": [{\"count\": 5000, \"voice\": 2}]}", &error));
    save_cut_short(path, false);
    assert_string_equal(test_run("ls %s", test_scratch("kept")).out, "old.json\n");
    save_cut_short(path, true);
    assert_string_equal(test_read(path), "{\"gain\": 2}");
}

// Root may write anything, so a child tries it as nobody.
static void test_a_write_protected_file_is_not_replaced(void **) {
    const char *path = test_file("open/old.json", "{\"gain\": 2}");
    assert_int_equal(test_run("chmod 777 %s; chmod 444 %s", test_scratch("open"), path).status, 0);
    settings_renew();
    pid_t child = fork();
    if (child == 0) {
        Error error = {};
        if (chdir(test_scratch("open")) || (getuid() == 0 && setuid(65534)))
            _exit(2);
        _exit(!settings_save(settings, "new.json", false, &error) ||
              settings_save(settings, "old.json", false, &error) ||
              !strstr(error.text, "Permission denied"));
    }
    int status;
    waitpid(child, &status, 0);
    if (WEXITSTATUS(status) == 2)
        skip();
    assert_int_equal(status, 0);
    assert_string_equal(test_read(path), "{\"gain\": 2}");
}

typedef struct {
    double seconds;
    bool json;
} ProbeOptions;

static const Param probe_rows[] = {
    ROW_REAL(ProbeOptions, seconds, START, NAN, 0, 10, "s", "How long", .required = true),
    ROW_BOOL(ProbeOptions, json, START, false, "A switch"),
};
static const char *seen;

static bool probe_run(const Invocation *invocation, Error *) {
    const SketchParams *given = invocation->settings->params;
    seen = test_format("%s %g %d %g %d %d %d", invocation->operand, given->gain, given->taps,
                       given->limit, given->mute, ((ProbeOptions *)invocation->options)->json,
                       invocation->settings->host->osc_send.count);
    return true;
}

static bool line_run(const char *line, Error *error) {
    static const Command probe = {"probe", "Tries", "FILE", PARAM_TABLE(ProbeOptions, probe_rows),
                                  probe_run};
    char *words[32], *rest = (char *)test_format("%s", line);
    int count = 0;
    while (rest)
        words[count++] = strsep(&rest, " ");
    return command_run(&probe, &sketch_client, "sketch probe", count, words, error);
}

static void test_options_override_the_preset(void **) {
    test_file("config/tacet/presets/sketch/mine.json", "{\"gain\": 2, \"taps\": 32}");
    assert_ok(line_run("--gain=0.5 --json mine in.wav --limit -20dBFS --mute on --seconds 1s "
                       "--osc-send a:1 --osc-send b:2",
                       &error));
    assert_string_equal(seen, "in.wav 0.5 32 -20 1 1 2");
}

static void test_bad_options_name_the_cause(void **) {
    static const char *const cases[][2] = {
        {"f --gian 1", "unknown option --gian; did you mean --gain?"},
        {"f -gain 1", "did you mean --gain?"},
        {"f -x 1", "unknown option -x; see --help"},
        {"f --seconds 5ms", "must be a number from 0 to 10 s, not \"5ms\""},
        {"f --gain", "--gain needs a value"},
        {"f --gain --json", "--gain needs a value"},
        {"f --gain nan", "--gain: must be a number from 0.01 to 2, not \"nan\""},
        {"f --mute 2", "--mute: must be 0 or 1"},
        {"f --osc-port 99999", "from 0 to 65535"},
        {"f --weights 1,,2", "--weights: must be numbers"},
        {"f", "--seconds is missing"},
        {"--seconds 1", "FILE is missing"},
        {"/bin/sh f --seconds 1", "preset: /bin/sh: not a text file"},
        {"a b c", "unexpected argument \"c\""},
    };
    for (int i = 0; i < COUNT(cases); i++)
        assert_refused(line_run(cases[i][0], &error), cases[i][1]);
}

TEST_MAIN(TEST(test_every_type_is_read), TEST(test_bad_presets_name_the_cause),
          TEST(test_encodings_read_alike), TEST(test_saving_keeps_every_bit),
          TEST(test_an_emptied_list_stays_empty), TEST(test_a_failed_save_leaves_the_old_file),
          TEST(test_a_write_protected_file_is_not_replaced), TEST(test_options_override_the_preset),
          TEST(test_bad_options_name_the_cause))
