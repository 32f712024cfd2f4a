// The page in a real browser, fed by a mock: what it makes of any client, however odd.
#include "tests/display/browser.h"
#include "tests/display/viewer.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#define MARKUP "<img src=x onerror=alert(1)>"

static const char description[] =
    "{\"name\":\"<b>lamp\",\"type\":\"light\",\"params\":["
    "{\"name\":\"glow\",\"type\":\"real\",\"when\":\"live\",\"min\":0,\"max\":2,"
    "\"unit\":\"" MARKUP "\",\"help\":\"\\\">" MARKUP "\"},"
    "{\"name\":\"lit\",\"type\":\"bool\",\"when\":\"live\"},"
    "{\"name\":\"label\",\"type\":\"text\",\"when\":\"start\"},"
    "{\"name\":\"panic\",\"type\":\"none\",\"when\":\"action\"}],"
    "\"meters\":[{\"name\":\"heat\",\"types\":\"f\"}]}";

static void lamp_report(Osc *lamp) {
    osc_send_message(lamp, (Message){"/<b>lamp/description", "s", {{.s = description}}});
    osc_send_message(lamp, (Message){"/<b>lamp/label", "s", {{.s = MARKUP "é"}}});
    osc_send(lamp, "/<b>lamp/glow f 0.3");
    osc_send(lamp, "/<b>lamp/heat f 41.5");
}

// The display's own queries go to the same address, without a value.
static void await_number(Osc *lamp, const char *address) {
    await_true(strcmp(osc_expect(lamp, address)->types, "d") == 0);
}

static void check_controls_come_from_the_description(Osc *lamp) {
    await_true((lamp_report(lamp), strcmp(browser_text("[data-path=glow]"), "0.3") == 0));
    assert_string_equal(browser_text("[data-slider=glow]"), "0.3");
    await_true(strcmp(browser_text("[data-meter=heat]"), "41.50") == 0);
    browser_type("[data-path=glow]", "1.5");
    await_number(lamp, "/<b>lamp/glow");
    browser_click("[data-path=lit]", 0.5);
    await_number(lamp, "/<b>lamp/lit");
    browser_click("#panic", 0.5);
    osc_expect(lamp, "/<b>lamp/panic");
}

static void check_text_stays_text(Osc *lamp) {
    await_true((osc_send_message(lamp, (Message){"/<b>lamp/error", "s", {{.s = MARKUP}}}),
                strstr(browser_text(".refusal:not([hidden])"), MARKUP)));
    assert_string_equal(browser_text(".card h2"), "<b>lamp");
    assert_string_equal(browser_text("[data-path=label]"), MARKUP "é");
    assert_false(browser_has(".card img, .card h2 b"));
}

static void check_stale_data_looks_stale(Osc *lamp) {
    await_true(
        (osc_send(lamp, "/<b>lamp/load f 0.5"), browser_has(".card:not(.gone) output.stale")));
    await_true(browser_has(".card.gone"));
    assert_contains(browser_text(".silence"), "No data for");
    await_true((lamp_report(lamp), browser_has(".card:not(.gone) [data-meter=heat]:not(.stale)")));
}

// Plain OSC from a sender that describes nothing, with values that no client should send.
static void check_tracks_come_and_go(Osc *sender) {
    const float cells[] = {NAN, INFINITY, -1, 2};
    osc_send_message(sender, (Message){"/localizer/map", "ii", {{2}, {2}}, cells, COUNT(cells)});
    osc_send_message(sender, (Message){"/localizer/map", "ii", {{1 << 30}, {-1}}, cells, 1});
    osc_send(sender, "/localizer/doa ifff 3 nan 0 1");
    osc_send(sender, "/anc/attenuation f nan");
    osc_send(sender, "/anc/mic_attenuation sf loud inf");
    await_true((osc_bundle(sender, 0, "/localizer/doa ifff 1 90 0 1; /localizer/doa ifff 2 0 90 1"),
                browser_number("$('.azimuth')?.querySelectorAll('.dot').length") == 2));
    await_true((osc_bundle(sender, 0, "/localizer/doa ifff 1 90 0 1; /localizer/lost i 2"),
                browser_number("$('.azimuth').querySelectorAll('.dot').length") == 1));
    await_true((osc_send(sender, "/localizer/doa ifff 1 90 0 1"), // left is on the left
                browser_number("$('.azimuth .dot')?.cx.baseVal.value") == -100));
    await_true(!browser_has(".dot"));
}

static void the_page_shows_any_client_and_outlasts_the_display(void **) {
    browser_start();
    // Below the ports that the system hands out, so that it is still free for the second start.
    const char *port = test_format("--http-port %d", 20000 + 2 * (getpid() % 5000));
    Display display = display_start(port);
    browser_visit(display.page_port);
    await_true(browser_has("#empty:not([hidden])"));
    Osc *lamp = osc_open(display.osc_port);
    check_controls_come_from_the_description(lamp);
    check_text_stays_text(lamp);
    check_stale_data_looks_stale(lamp);

    program_stop(display.program);
    await_true(strcmp(browser_text("#link"), "Reconnecting") == 0 && browser_has(".card.gone"));
    display = display_start(port);
    await_true(strcmp(browser_text("#link"), "Live") == 0);
    check_tracks_come_and_go(osc_open(display.osc_port));
    browser_assert_clean();
}

TEST_MAIN(LIVE_TEST(the_page_shows_any_client_and_outlasts_the_display))
