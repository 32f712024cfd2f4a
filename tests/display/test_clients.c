// The page in a real browser, with the real clients behind it.
#include "tests/display/browser.h"
#include "tests/display/scene.h"
#include "tests/display/viewer.h"

#include <math.h>
#include <string.h>

#define ANC "[data-name=anc] "
#define BANK "[data-name=bank] "

// Where the dot is drawn on the screen, in degrees anticlockwise from the right of the head.
static double dot_angle(const char *dial) {
    return browser_number(
        "((dot, rim) => dot && Math.atan2(rim.f - dot.y - dot.height / 2, dot.x + dot.width / 2 - "
        "rim.e))($('%s .dot')?.getBoundingClientRect(), $('%s').getScreenCTM()) * 180 / Math.PI",
        dial, dial);
}

static void check_a_moved_source_moves_the_dot(Player room) {
    await_true(browser_has(".azimuth .dot"));
    osc_bundle(room.osc, 0, "/room/source/1/azimuth f 60; /room/source/1/elevation f 30");
    await_true(fabs(dot_angle(".azimuth") - (90 + 60)) < 4 &&
               fabs(dot_angle(".elevation") - 30) < 4);
    assert_true(browser_has(".azimuth .trail") && browser_has(".map:not(.stale)"));

    browser_click("[data-slider='source/1/azimuth']", 0.25);
    await_true(osc_number(room.osc, "/room/source/1/azimuth") < -80);
    double azimuth = osc_number(room.osc, "/room/source/1/azimuth");
    await_true(fabs(dot_angle(".azimuth") - (90 + azimuth)) < 4);
}

static void check_the_anc_controls(Player anc) {
    await_true(browser_number("$('" ANC "[data-meter=attenuation]').textContent") > 6);
    assert_int_equal(browser_number("$('" ANC ".bars').children.length"), 2);
    assert_string_equal(browser_text(ANC "[data-meter=backend_used]"), "CPU");

    browser_click(ANC "[data-slider=step]", 0.2);
    await_true(fabs(osc_number(anc.osc, "/anc/step") - 0.2) < 0.04);
    osc_send(anc.osc, "/anc/step f 0.75");
    await_true(strcmp(browser_text(ANC "[data-slider=step]"), "0.75") == 0);

    browser_type(ANC "[data-path=step]", "7");
    await_true(strstr(browser_text(ANC ".refusal:not([hidden])"), "step"));
    await_true(strcmp(browser_text(ANC "[data-path=step]"), "0.75") == 0);

    browser_click(".mute", 0.5);
    await_true(osc_number(anc.osc, "/anc/mute") == 1 && browser_has(".mute[aria-pressed=true]"));
    browser_click(".mute", 0.5);
    await_true(osc_number(anc.osc, "/anc/mute") == 0);
}

static void check_a_large_bank_is_paged(Player bank, Display display) {
    await_true(strstr(browser_text(BANK "[data-list=generators] .pager"), "of 500"));
    browser_type(BANK "[data-list=generators] .pager input", "400");
    await_true(strcmp(browser_text("[data-path='generator/401/frequency']"), "500") == 0);
    assert_int_equal(browser_number("$('" BANK "[data-list=generators] tbody').rows.length"), 6);
    browser_type("[data-path='generator/401/frequency']", "997.5");
    await_true(osc_number(bank.osc, "/bank/generator/401/frequency") == 997.5);
    await_true(
        strstr(http_body(display.query_port, "/bank/generator/300/frequency?VALUE"), "[399]"));
}

// Counts the pixels that have the colour of "after", in each chart's canvas.
static void check_the_charts_are_drawn(Display display) {
    if (http_get(display.page_port, "/uPlot.min.css", nullptr).status != 200) {
        assert_contains(browser_text(".chart"), "no charts");
        return;
    }
    for (int chart = 0; chart < 2; chart++)
        await_true(browser_number(
                       "((canvas) => canvas.getContext('2d').getImageData(0, 0, canvas.width, "
                       "canvas.height).data.filter((alpha, at, all) => at %% 4 == 3 && alpha > 200 "
                       "&& all[at - 3] < 90 && all[at - 2] > 210).length)"
                       "(document.querySelectorAll('.chart canvas')[%d])",
                       chart) > 20);
}

static void check_it_fits_a_phone() {
    browser_resize(360, 740);
    browser_number("document.querySelectorAll('details').forEach((one) => (one.open = true))");
    await_true(browser_number("document.documentElement.scrollWidth") <= 360);
    assert_at_least(browser_number("$('.mute').offsetHeight"), 60);
}

static void the_page_shows_and_controls_a_rig(void **) {
    Player fmgen, room;
    scene_start(&fmgen, &room);
    browser_start();
    Player localizer = scene_add_localizer(), anc = scene_add_anc();
    Display display = display_start(
        test_format("--client localhost:%d --client localhost:%d --client localhost:%d", room.port,
                    localizer.port, anc.port));
    const char *preset =
        test_file("bank.json", "{\"generators\": [{\"count\": 500, \"amplitude\": "
                               "1e-4, \"frequency\": {\"from\": 100, \"step\": 1}}]}");
    Player bank = player_start(
        "bank", test_format("tacet-fmgen '%s' --osc-send localhost:%d", preset, display.osc_port));
    browser_visit(display.page_port);
    await_true(browser_number("$('#cards').querySelectorAll('.card:not(.gone) .fields').length > 0 "
                              "&& $('#cards').children.length") == 4);

    check_the_anc_controls(anc);
    check_the_charts_are_drawn(display);
    check_a_large_bank_is_paged(bank, display);
    browser_click(".mute", 0.5); // the loudspeakers would be sources too
    check_a_moved_source_moves_the_dot(room);
    check_it_fits_a_phone();
    browser_assert_clean();
}

TEST_MAIN(LIVE_TEST(the_page_shows_and_controls_a_rig))
