// Speaks the DevTools protocol: JSON texts, each ended by a zero byte, on descriptors 3 and 4.
#include "tests/display/browser.h"

#include <cjson/cJSON.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int PATIENCE_MS = 120000;

static struct {
    int to, from, calls;
    const char *session; // as a JSON member, or ""
    const char *fault;   // the page's first
    cJSON *answer;
} browser = {.to = -1, .from = -1};

static cJSON *browser_read() {
    AUTO_FREE char *text = nullptr;
    size_t size = 0;
    do {
        text = memory_resize(text, ROUND_UP(size + 1, 4096));
        assert_int_equal(poll(&(struct pollfd){browser.from, POLLIN}, 1, PATIENCE_MS), 1);
        assert_int_equal(read(browser.from, text + size, 1), 1);
    } while (text[size++]);
    if (!browser.fault && (strstr(text, "Runtime.exceptionThrown") || strstr(text, "\"security\"")))
        browser.fault = test_format("%s", text);
    return cJSON_Parse(text);
}

// The result lives until the next call.
static const cJSON *browser_call(const char *method, const char *params) {
    dprintf(browser.to, "{%s\"id\":%d,\"method\":\"%s\",\"params\":{%s}}%c", browser.session,
            ++browser.calls, method, params, 0);
    do {
        cJSON_Delete(browser.answer);
        browser.answer = browser_read();
    } while (cJSON_GetNumberValue(cJSON_GetObjectItem(browser.answer, "id")) != browser.calls);
    const cJSON *result = cJSON_GetObjectItem(browser.answer, "result");
    if (!result || cJSON_HasObjectItem(result, "exceptionDetails"))
        check_fail(__FILE__, __LINE__, "%s: %s", params, cJSON_Print(browser.answer));
    return result;
}

static const char *json_quote(const char *text) {
    cJSON *string = cJSON_CreateString(text);
    AUTO_FREE char *quoted = cJSON_PrintUnformatted(string);
    cJSON_Delete(string);
    return test_format("%s", quoted);
}

static const char *json_member(const cJSON *object, const char *name) {
    return test_format("\"%s\":\"%s\",", name,
                       cJSON_GetStringValue(cJSON_GetObjectItem(object, name)));
}

static int pipe_open(int old, const char *path) {
    close(old);
    unlink(path);
    assert_int_equal(mkfifo(path, 0600), 0);
    return open(path, O_RDWR | O_CLOEXEC);
}

void browser_start() {
    Outcome found = test_run("command -v chromium || command -v chromium-browser");
    if (found.status != 0)
        skip();
    const char *to = test_scratch("to-browser"), *from = test_scratch("from-browser");
    browser.to = pipe_open(browser.to, to);
    browser.from = pipe_open(browser.from, from);
    browser.session = "";
    browser.fault = nullptr;
    program_start("%.*s --headless --remote-debugging-pipe %s --disable-gpu --disable-quic "
                  "--no-first-run --disable-background-networking --disable-component-update "
                  "--disable-sync --disable-dev-shm-usage --no-proxy-server "
                  "--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' "
                  "--user-data-dir='%s%d' about:blank 3<'%s' 4>'%s' 2>/dev/null",
                  (int)strcspn(found.out, "\n"), found.out, geteuid() == 0 ? "--no-sandbox" : "",
                  test_scratch("profile"), browser.calls, to, from);
    const char *tab =
        json_member(browser_call("Target.createTarget", "\"url\":\"about:blank\""), "targetId");
    browser.session = json_member(
        browser_call("Target.attachToTarget", test_format("%s\"flatten\":true", tab)), "sessionId");
    browser_call("Runtime.enable", "");
    browser_call("Log.enable", "");
    browser_resize(1400, 1000);
}

void browser_resize(int width, int height) {
    browser_call("Emulation.setDeviceMetricsOverride",
                 test_format("\"width\":%d,\"height\":%d,\"deviceScaleFactor\":1,\"mobile\":false",
                             width, height));
}

void browser_visit(int port) {
    browser_call("Page.navigate", test_format("\"url\":\"http://127.0.0.1:%d/\"", port));
    await_true(strcmp(browser_text("#link"), "Live") == 0);
}

static const cJSON *browser_evaluate(const char *expression) {
    clock_sleep(0.02); // callers poll, and the page needs time of its own
    const char *script =
        json_quote(test_format("(($) => %s)(document.querySelector.bind(document))", expression));
    const cJSON *result =
        browser_call("Runtime.evaluate", test_format("\"expression\":%s", script));
    return cJSON_GetObjectItem(cJSON_GetObjectItem(result, "result"), "value");
}

double browser_number(const char *format, ...) {
    AUTO_FREE char *expression = nullptr;
    va_list arguments;
    va_start(arguments, format);
    assert_true(vasprintf(&expression, format, arguments) > 0);
    va_end(arguments);
    return cJSON_GetNumberValue(browser_evaluate(test_format("Number(%s)", expression)));
}

const char *browser_text(const char *selector) {
    const char *expression =
        test_format("$(`%s`)?.value ?? $(`%s`)?.textContent ?? ''", selector, selector);
    return test_format("%s", cJSON_GetStringValue(browser_evaluate(expression)));
}

bool browser_has(const char *selector) { return browser_number("!!$(`%s`)", selector) == 1; }

void browser_click(const char *selector, double along) {
    await_true(browser_has(selector));
    browser_number("$(`%s`).scrollIntoView({block: 'center', inline: 'center'})", selector);
    const char *box = test_format("$(`%s`).getBoundingClientRect()", selector);
    double x = browser_number("%s.left + %g * %s.width", box, along, box);
    double y = browser_number("%s.top + %s.height / 2", box, box);
    for (int pressed = 1; pressed >= 0; pressed--)
        browser_call("Input.dispatchMouseEvent",
                     test_format("\"type\":\"%s\",\"x\":%g,\"y\":%g,\"button\":\"left\","
                                 "\"clickCount\":1",
                                 pressed ? "mousePressed" : "mouseReleased", x, y));
}

void browser_type(const char *selector, const char *text) {
    await_true(browser_has(selector));
    await_true(*browser_text(selector)); // its value would otherwise undo the selection
    browser_click(selector, 0.5);
    browser_number("$(`%s`).select()", selector);
    browser_call("Input.insertText", test_format("\"text\":%s", json_quote(text)));
    browser_call("Input.dispatchKeyEvent",
                 "\"type\":\"keyDown\",\"windowsVirtualKeyCode\":13,\"text\":\"\\r\"");
}

void browser_assert_clean() {
    browser_number("0");
    if (browser.fault)
        check_fail(__FILE__, __LINE__, "%s", browser.fault);
}
