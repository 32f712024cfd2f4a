// Reading rig files.
#include "clients/anc/params.h"
#include "tests/support/rigs.h"
#include "tools/suite/rig.h"

#include <glob.h>

static void test_the_first_format_opens(void **) {
    Rig rig;
    assert_ok(rig_load(&rig, test_source("tests/samples/rig-1.json"), &error));
    assert_int_equal(rig.client_count, 3);
    assert_string_equal(rig.clients[0].settings->host->name, "noise");
    assert_int_equal(rig.clients[0].settings->host->osc_port, 9400);
    assert_int_equal(rig.clients[1].settings->host->osc_port, 9304);
    assert_ptr_equal(rig.clients[2].paths_from, rig.clients[1].settings);
    assert_near(((AncParams *)rig.clients[2].settings->params)->step, 0.25, 0);
    assert_int_equal(rig.connection_count, 2);
    assert_string_equal(rig.connections[1].to, "room:spk_");

    assert_ok(rig_set(&rig, "anc/step=0.5", &error));
    assert_near(((AncParams *)rig.clients[2].settings->params)->step, 0.5, 0);
    assert_refused(rig_set(&rig, "anc/step=7", &error), "step");
    assert_refused(rig_set(&rig, "nobody/step=0", &error), "no client named \"nobody\"");
    assert_refused(rig_set(&rig, "step=0", &error), "CLIENT/PARAMETER=VALUE");
    rig_free(&rig);
}

static void test_every_shipped_rig_opens_by_name(void **) {
    glob_t found;
    assert_int_equal(glob(test_source("presets/rigs/*.json"), 0, nullptr, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = strrchr(found.gl_pathv[i], '/') + 1;
        Rig rig;
        assert_ok(rig_load(&rig, test_format("%.*s", (int)strcspn(name, "."), name), &error));
        rig_free(&rig);
    }
    globfree(&found);
}

static void test_paths_start_from_the_rig(void **) {
    test_file("lab/own.json", "{\"taps\": 123}");
    const char *path = test_file("lab/rig.json", "{\"clients\": [{\"type\": \"anc\", \"preset\": "
                                                 "\"own.json\", \"set\": {\"paths\": \"here\"}}]}");
    Rig rig;
    assert_ok(rig_load(&rig, path, &error));
    const AncParams *params = rig.clients[0].settings->params;
    assert_int_equal(params->taps, 123);
    assert_string_equal(params->paths, test_scratch("lab/here"));
    rig_free(&rig);
}

static void test_clients_of_one_type_get_their_own_names_and_ports(void **) {
    Rig rig;
    const char *text = "{\"clients\": [{\"type\": \"fmgen\", \"count\": 3}]}";
    assert_ok(rig_load(&rig, test_file("three.json", text), &error));
    const char *names[] = {"fmgen", "fmgen-2", "fmgen-3"};
    const int ports[] = {9303, 9322, 9323};
    for (int i = 0; i < 3; i++) {
        assert_string_equal(rig.clients[i].settings->host->name, names[i]);
        assert_int_equal(rig.clients[i].settings->host->osc_port, ports[i]);
    }
    rig_free(&rig);
}

static void test_bad_rigs_are_refused_with_the_cause(void **) {
#define ROOM "{'clients': [{'type': 'room'}], "
    const char *cases[][2] = {
        {"{}", "no \"clients\""},
        {"{'clients': [\n{'type' 'anc'}]}", "line 2"},
        {"{'version': 2, 'clients': []}", "newer"},
        {"{'client': []}", "did you mean \"clients\""},
        {"{'clients': [{}]}", "type"},
        {"{'clients': [{'type': 'reverb'}]}", "no type \"reverb\""},
        {"{'clients': [{'type': 'anc', 'preset': 'absent'}]}", "absent"},
        {"{'clients': [{'type': 'anc', 'set': {'stepp': 1}}]}", "did you mean \"step\""},
        {"{'clients': [{'type': 'anc', 'set': 3}]}", "client 1: set"},
        {"{'clients': [{'type': 'anc', 'name': 'room'}, {'type': 'anc', 'name': 'room'}]}", "too"},
        {"{'clients': [{'type': 'anc', 'paths_from': 'anc'}]}", "no room named"},
        {"{'clients': [{'type': 'room', 'paths_from': 'room'}]}", "only an anc"},
        {"{'clients': [{'type': 'room', 'count': 65}]}", "64"},
        {ROOM "'connections': {}}", "list of"},
        {ROOM "'connections': [['a:b', 'c:d'], ['a:b']]}", "connection 2"},
        {ROOM "'connections': [['', 'room:src_1']]}", "two ports"},
        {ROOM "'connections': [['room:mic_', 'system:playback_1']]}", "both end in"},
        {ROOM "'connections': [['system:capture_', 'system:playback_']]}", "neither"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        Rig rig;
        assert_refused(rig_load(&rig, rig_file(cases[i][0]), &error), cases[i][1]);
        rig_free(&rig);
    }
}

TEST_MAIN(TEST(test_the_first_format_opens), TEST(test_every_shipped_rig_opens_by_name),
          TEST(test_paths_start_from_the_rig),
          TEST(test_clients_of_one_type_get_their_own_names_and_ports),
          TEST(test_bad_rigs_are_refused_with_the_cause))
