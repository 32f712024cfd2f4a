// Assertions, scratch files, and ways to start engines and programs.
#include "tests/support/check.h"

#include "common/base/arena.h"
#include "common/io/path.h"
#include "common/io/text.h"
#include "gpu/gpu.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int EXIT_SKIPPED = 77;

static Arena texts;
static char scratch[] = "/tmp/tacet-test-XXXXXX";
static pid_t owner;

static const char *text_keep(const char *format, va_list arguments) {
    AUTO_FREE char *text = nullptr;
    size_t size = vasprintf(&text, format, arguments) + 1;
    return memcpy(arena_take(&texts, size), text, size);
}

#define KEPT(text, format)                                                                         \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    const char *text = text_keep(format, arguments);                                               \
    va_end(arguments)

const char *test_format(const char *format, ...) {
    KEPT(text, format);
    return text;
}

void check_fail(const char *file, int line, const char *format, ...) {
    KEPT(text, format);
    fprintf(stderr, "%s\n", text);
    _fail(file, line);
    abort();
}

void check_refusal(const char *file, int line, bool accepted, const Error *error,
                   const char *words) {
    if (accepted || error->kind != ERROR_INPUT)
        check_fail(file, line, "not refused as bad input: %s", accepted ? words : error->text);
    check_contains(file, line, error->text, words);
}

void check_within(const char *file, int line, const char *what, double value, double low,
                  double high) {
    if (!(value >= low && value <= high))
        check_fail(file, line, "%s is %.6g, outside %.6g to %.6g", what, value, low, high);
    static const char *last_file;
    static int last_line, repeats;
    repeats = file == last_file && line == last_line ? repeats + 1 : 0;
    last_file = file;
    last_line = line;
    if (repeats < 8)
        printf("    %s = %.6g\n", what, value);
}

void check_contains(const char *file, int line, const char *text, const char *words) {
    if (!text || !strstr(text, words))
        check_fail(file, line, "\"%s\" is not in: %s", words, text ? text : "(nothing)");
}

static int entry_remove(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

static void test_end() {
    if (getpid() == owner)
        nftw(scratch, entry_remove, 16, FTW_DEPTH | FTW_PHYS);
    arena_free(&texts);
}

static const char *backend_asked() {
    const char *asked = getenv("TACET_TEST_BACKEND");
    return asked ? asked : "cpu";
}

const char *test_backend() { return strcmp(backend_asked(), "cpu") == 0 ? "cpu" : "cuda"; }

void test_skip_if_emulated() {
    if (strcmp(backend_asked(), "emulated") == 0)
        skip();
}

// Tests put these folders into shell lines unquoted, so each gets a link with a plain name.
static void folder_link(const char *variable, const char *usual) {
    const char *given = getenv(variable), *link = test_scratch(test_format(".%s", variable));
    AUTO_FREE char *folder = path_resolve(nullptr, given ? given : usual);
    if (symlink(folder, link))
        abort();
    setenv(variable, link, true);
}

void test_begin(const char *pattern) {
    owner = getpid();
    setvbuf(stdout, nullptr, _IOLBF, 0);
    if (!mkdtemp(scratch) || atexit(test_end))
        abort();
    if (pattern)
        cmocka_set_test_filter(pattern);
    AUTO_FREE char *programs = path_beside_program("../tools");
    AUTO_FREE char *source = path_beside_program("../..");
    folder_link("TACET_PROGRAMS", programs);
    folder_link("TACET_SOURCE", source);
    folder_link("TACET_DATA", test_source("../shared/data"));
    setenv("PATH", test_format("%s:%s", getenv("TACET_PROGRAMS"), getenv("PATH")), true);
    setenv("XDG_CONFIG_HOME", test_scratch("config"), true);
    setenv("XDG_DATA_HOME", test_scratch("data"), true);
    unsetenv("NSM_URL");
    signal(SIGHUP, SIG_DFL); // under nohup the programs would inherit that it is ignored

    Error error = {};
    if (strcmp(backend_asked(), "cuda") == 0 && !gpu_open(0, &error)) {
        printf("skipped: %s\n", error.text);
        exit(EXIT_SKIPPED);
    }
}

const char *test_data(const char *relative) {
    const char *path = test_format("%s/%s", getenv("TACET_DATA"), relative);
    if (access(path, R_OK)) {
        printf("skipped: there is no %s; set TACET_DATA\n", path);
        skip();
    }
    return path;
}

const char *test_source(const char *relative) {
    return test_format("%s/%s", getenv("TACET_SOURCE"), relative);
}

const char *test_scratch(const char *relative) { return test_format("%s/%s", scratch, relative); }

FILE *test_fopen(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    if (!file)
        check_fail(__FILE__, __LINE__, "cannot open %s", path);
    return file;
}

const char *test_file(const char *relative, const char *text) {
    const char *path = test_scratch(relative);
    AUTO_FREE char *folder = path_folder(path);
    assert_ok(folder_create(folder, &error));
    FILE *file = test_fopen(path, "we");
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

const char *test_read(const char *path) {
    AUTO_FREE char *text = nullptr;
    assert_ok(text = file_read_text(path, SIZE_MAX, &error));
    return test_format("%s", text);
}

Offline *test_open(const Client *client, int rate, int period, const char *format, ...) {
    KEPT(json, format);
    Settings *settings = settings_new(client);
    Offline *offline;
    assert_ok(settings_set(settings, "backend", test_backend(), &error));
    assert_ok(settings_parse(settings, json, nullptr, &error));
    assert_ok(offline = offline_open(settings, (OfflineFormat){rate, period}, &error));
    settings_free(settings);
    return offline;
}

Outcome test_run(const char *format, ...) {
    KEPT(line, format);
    const char *out = test_scratch(".out"), *err = test_scratch(".err");
    // NOLINTNEXTLINE(bugprone-command-processor): tests type commands as users do
    int status = system(test_format("(%s\n) </dev/null >%s 2>%s", line, out, err));
    return (Outcome){WIFEXITED(status) ? WEXITSTATUS(status) : -1, test_read(out), test_read(err)};
}
