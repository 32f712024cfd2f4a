// The documents that are generated from the parameter tables.
#include "tests/support/check.h"

static void test_the_reference_is_current(void **) {
    Outcome outcome =
        test_run("tacet-manual reference | diff %s -", test_source("docs/reference.md"));
    if (outcome.status != 0)
        check_fail(__FILE__, __LINE__, "run `ninja -C build reference`:\n%s", outcome.out);
}

static void test_man_pages_render_without_warnings(void **) {
    if (test_run("man --version | grep ^man").status != 0) // minimal images have a stub
        skip();
    Outcome pages = test_run("for page in $TACET_PROGRAMS/manual/*.1; do "
                             "MANWIDTH=200 man --warnings -l $page; done");
    assert_string_equal(pages.err, "");
    const char *wanted[] = {"--connect-err", "/anc/attenuation", "fm_depth", "--http-port",
                            "bench largest", "array_N",          "analyze"};
    for (int i = 0; i < COUNT(wanted); i++)
        assert_contains(pages.out, wanted[i]);
}

// What bash offers for the last of these words.
static const char *offered(const char *words) {
    return test_run("bash -c '. $TACET_PROGRAMS/manual/tacet; COMP_WORDS=(%s); "
                    "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _tacet; echo ${COMPREPLY[*]}'",
                    words)
        .out;
}

static void test_completion_knows_commands_options_and_values(void **) {
    assert_string_equal(offered("tacet d"), "demo doctor\n");
    assert_string_equal(offered("tacet run de"), "demo\n");
    assert_string_equal(offered("tacet bench l"), "localizer largest\n");
    assert_string_equal(offered("tacet bench anc --ij"), "--ijk\n");
    assert_string_equal(offered("bin/tacet-anc --algorithm m"), "mfxlms\n");
    assert_string_equal(offered("tacet-anc simulate --roo"), "--room\n");
    assert_string_equal(offered("tacet-anc --paths s"), "\n");
    assert_contains(offered("tacet-fmgen render eng"), "engine");
}

TEST_MAIN(TEST(test_the_reference_is_current), TEST(test_man_pages_render_without_warnings),
          TEST(test_completion_knows_commands_options_and_values))
