// The OSC side of a client, over loopback, with the test playing both of its threads.
#include "common/host/backend.h"
#include "common/live/control.h"
#include "common/param/json.h"
#include "tests/host/sketch.h"
#include "tests/support/osc.h"

#include <stdlib.h>
#include <unistd.h>

constexpr int RATE = 48000;
constexpr int PERIOD = 256;

static Control *control;
static Instance *instance;
static SketchParams *params;
static CallbackTimes times;
static Osc *osc;
static float output[PERIOD];

static int client_open(void **) {
    Settings *settings = settings_new(&sketch_client);
    assert_ok(settings_parse(
        settings, "{\"notes\": [{\"count\": 12, \"pitch\": {\"from\": 1, \"step\": 1}}]}", nullptr,
        &error));
    assert_ok(control = control_open(settings, &error));
    assert_ok(instance = backend_start(settings, RATE, PERIOD, 0, &error));
    settings_free(settings);
    control_attach(control, instance, &times);
    params = instance->settings->params;
    Peer own = udp_address(control->listeners.socket);
    assert_true(peer_is_loopback(&own));
    osc = osc_open(peer_port(&own));
    return 0;
}

static int client_close(void **) {
    osc_close_all();
    control_close(control);
    instance_destroy(instance);
    return 0;
}

// Takes what has been sent, and runs one block on silence.
static void client_step() {
    static char bytes[MAX_DATAGRAM];
    static const float silence[PERIOD];
    static MidiOut midi;
    Peer sender;
    for (int size; (size = udp_receive(control->listeners.socket, bytes, &sender)) >= 0;)
        control_receive(control, bytes, size, &sender);
    assert_ok(control_serve(control, &error));
    instance_process(instance, &(Block){.frames = PERIOD,
                                        .frame = instance->frame,
                                        .in = (const float *[]){silence},
                                        .out = (float *[]){output},
                                        .midi = &midi});
}

static const OscMessage *answer(const char *address) {
    client_step();
    const OscMessage *message = osc_receive(osc, address, 1);
    assert_non_null(message);
    return message;
}

static void tell(const char *messages) {
    osc_bundle(osc, 0, "%s", messages);
    client_step();
    const OscMessage *refusal = osc_receive(osc, "/sketch/error", 0);
    assert_string_equal(refusal ? refusal->text : "", "");
}

static const OscMessage *ask(const char *address) {
    osc_send(osc, "%s", address);
    return answer(address);
}

static double pitch(int index) { return ((Note *)params->notes.items)[index].pitch; }

static void test_values_are_set_and_answered(void **) {
    tell("/sketch/gain f 0.01; /sketch/offset d 0.25; /sketch/shape s square");
    assert_true(params->gain == 0.01 && output[0] == 0.25F);
    tell("/sketch/gain h 1; /sketch/mute T; /sketch/weights fi 0.5 2; /sketch/table s mine");
    assert_true(params->gain == 1 && params->mute);
    assert_string_equal(params->table, test_scratch("data/tacet/tables/mine.csv"));
    assert_string_equal(ask("/sketch/mute")->types, "i");
    assert_string_equal(ask("/sketch/shape")->text, "square");
    assert_true(ask("/sketch/weights")->numbers[1] == 2);
    assert_true(ask("/sketch/notes")->numbers[0] == 12 &&
                ask("/sketch/note/3/pitch")->numbers[0] == 3);
    assert_int_equal(ask("/sketch/spare")->count, 0);
    assert_string_equal(ask("/sketch/backend_used")->text, "cpu");
    assert_string_equal(ask("/sketch/osc_bind")->text, "127.0.0.1");
}

static void test_lists_and_patterns(void **) {
    tell("/sketch/note/1/remove; /sketch/note/add; /sketch/note/12/pitch i 99");
    assert_true(params->notes.count == 12 && pitch(0) == 2 && pitch(11) == 99);
    tell("/*/note/{2,1?}/pit* i 50");
    assert_true(pitch(0) == 2 && pitch(1) == 50 && pitch(8) == 10 && pitch(9) == 50);
    tell("/sketch/panic i 0");
    assert_false(params->mute);
    tell("/*/panic");
    assert_true(params->mute);
}

static void test_a_refused_bundle_changes_nothing(void **) {
    static const char *const cases[][2] = {
        {"/sketch/gain f 3", "/sketch/gain: must be a number from 0.01 to 2, not 3"},
        {"/sketch/gain f nan", "not nan"},
        {"/sketch/gain s loud", "not \"loud\""},
        {"/sketch/gain ff 1 1", "takes one value"},
        {"/sketch/gian f 1", "did you mean \"gain\"?"},
        {"/sketch/gain f 2", "too loud"},
        {"/sketch/taps i 32", "at start only"},
        {"/sketch/limit f 0", "at start only"},
        {"/sketch/osc_bind s 0.0.0.0", "at start only"},
        {"/sketch/load f 1", "is a meter"},
        {"/sketch/note/0/pitch f 5", "count from 1"},
        {"/sketch/note/13/pitch f 5", "there are 12"},
        {"/sketch/note/99999999999999999999/remove", "there is no note"},
        {"/sketch/*?*?*?*?*?*?*?*?*?*? f 1", "a pattern has at most"},
        {"/sketch/table s ../../secret", "not a bare name"},
        {"/sketch/preset/load s /etc/passwd", "not a bare name"},
        {"/sketch/preset/save s ../out", "not a bare name"},
        {"/sketch/preset/load s missing", "No such file"},
        {"/sketch/subscribe i 70000", "from 1 to 65535"},
        {"/other/gain f 1", "begin with /sketch/"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        osc_bundle(osc, 0,
                   "/sketch/offset f 0.5; /sketch/note/2/remove; /sketch/note/add; "
                   "/sketch/note/1/pitch f 8; /sketch/preset/save s no; %s",
                   cases[i][0]);
        assert_contains(answer("/sketch/error")->text, cases[i][1]);
        assert_true(params->offset == 0 && params->gain == 1 && output[0] == 0);
        assert_true(params->notes.count == 12 && pitch(0) == 1 && pitch(1) == 2 && pitch(11) == 12);
    }
    assert_int_not_equal(access(test_scratch("config/tacet/presets/sketch/no.json"), F_OK), 0);
}

#define BYTES(text) text, sizeof(text) - 1

static void test_malformed_packets_are_refused(void **) {
    static const struct {
        const char *bytes;
        size_t size;
        const char *reason;
    } cases[] = {
        {BYTES("hello"), "no address"},
        {BYTES("/sketch/gain\0\0\0\0,f\0\0"), "malformed OSC message"},
        {BYTES("/sketch/gain\0\0\0\0,b\0\0\xff\xff\xff\xff"), "type 'b'"},
        {BYTES("#bundle\0\0\0\0\0\0\0\0\1\xff\xff\xff\xfc"), "wrong size"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        osc_send_bytes(osc, cases[i].bytes, cases[i].size);
        assert_contains(answer("/sketch/error")->text, cases[i].reason);
    }
    char deep[20 * 12 - 4];
    for (size_t at = 0; at < sizeof deep; at += 20) {
        uint32_t rest = htonl(sizeof deep - at);
        memcpy(deep + at, (char[16]){"#bundle"}, 16);
        if (at)
            memcpy(deep + at - 4, &rest, 4);
    }
    osc_send_bytes(osc, deep, sizeof deep);
    assert_contains(answer("/sketch/error")->text, "nest at most");
}

static void test_a_time_tag_lands_on_its_sample(void **) {
    control->origin = osc_now() + 3;
    osc_bundle(osc, control->origin + 9001.0 / RATE, "/sketch/offset f 0.5");
    osc_bundle(osc, control->origin + 9000.0 / RATE, "/sketch/offset f 0.25");
    while (instance->frame < 9000)
        client_step();
    const float *at = output + 9000 % PERIOD;
    assert_true(at[-1] == 0 && at[0] == 0.25F && at[1] == 0.5F);
}

static void test_the_schedule_is_bounded_and_panic_clears_it(void **) {
    osc_bundle(osc, osc_now() + 1e6, "/sketch/mute F");
    assert_contains(answer("/sketch/error")->text, "ahead");
    for (int i = 0; i <= MAX_SCHEDULED; i++) {
        osc_bundle(osc, osc_now() + 1000, "/sketch/mute F");
        client_step();
    }
    assert_contains(answer("/sketch/error")->text, "can wait");
    tell("/sketch/panic");
    assert_int_equal(control->scheduled_count, 0);
}

static void test_a_preset_loads_as_one_change(void **) {
    tell("/sketch/gain f 0.5; /sketch/preset/save s first");
    test_file("config/tacet/presets/sketch/bare.json",
              "{\"offset\": 0.5, \"limit\": 0, \"osc_bind\": \"::\"}");
    test_file("config/tacet/presets/sketch/long.json", "{\"offset\": 1, \"taps\": 128}");
    tell("/sketch/mute T; /sketch/preset/load s bare");
    assert_true(params->gain == 1 && params->offset == 0.5 && params->notes.count == 0);
    assert_true(params->mute && params->limit == -12);
    osc_send(osc, "/sketch/preset/load s long");
    assert_contains(answer("/sketch/error")->text, "\"taps\", which is set at start only");
    assert_true(params->offset == 0.5);
    tell("/sketch/preset/load s first");
    assert_true(params->gain == 0.5 && params->offset == 0 && pitch(11) == 12);
}

static void test_subscribers_hear_changes_and_meters(void **) {
    Osc *other = osc_open(0);
    tell(test_format("/sketch/subscribe f %d", osc_port(other)));
    tell("/sketch/panic");
    assert_true(osc_expect(other, "/sketch/mute")->numbers[0] == 1);
    while (instance->frame < RATE / 5)
        client_step();
    osc_expect(other, "/sketch/heard");
    osc_expect(other, "/sketch/load");
    tell(test_format("/sketch/unsubscribe i %d", osc_port(other)));
    osc_drain(other);
    tell("/sketch/gain f 0.5");
    assert_null(osc_receive(other, nullptr, 0.05));
}

static void test_subscribers_are_bounded_and_a_gone_one_gives_way(void **) {
    Osc *last = nullptr;
    for (int i = 0; i < MAX_SUBSCRIBERS; i++)
        tell(test_format("/sketch/subscribe i %d", osc_port(last = osc_open(0))));
    osc_send(osc, "/sketch/subscribe");
    assert_contains(answer("/sketch/error")->text, "already 16 subscribers");
    osc_close(last);
    tell("/sketch/gain f 0.5");
    tell("/sketch/subscribe");
    osc_send(osc, "/sketch/gain f 0.25");
    assert_true(answer("/sketch/gain")->numbers[0] == 0.25);
}

static void test_the_description_lists_the_table(void **) {
    osc_send(osc, "/describe");
    cJSON *json = nullptr;
    assert_ok(json = json_parse(answer("/sketch/description")->text, &error));
    const cJSON *rows = cJSON_GetObjectItem(json, "params");
    assert_int_equal(cJSON_GetArraySize(rows), sketch_client.params.count + 2);
    assert_true(cJSON_GetObjectItem(rows->child, "max")->valuedouble == 65536);
    cJSON_Delete(json);
}

#define CLIENT_TEST(function) cmocka_unit_test_setup_teardown(function, client_open, client_close)
TEST_MAIN(CLIENT_TEST(test_values_are_set_and_answered), CLIENT_TEST(test_lists_and_patterns),
          CLIENT_TEST(test_a_refused_bundle_changes_nothing),
          CLIENT_TEST(test_malformed_packets_are_refused),
          CLIENT_TEST(test_a_time_tag_lands_on_its_sample),
          CLIENT_TEST(test_the_schedule_is_bounded_and_panic_clears_it),
          CLIENT_TEST(test_a_preset_loads_as_one_change),
          CLIENT_TEST(test_subscribers_hear_changes_and_meters),
          CLIENT_TEST(test_subscribers_are_bounded_and_a_gone_one_gives_way),
          CLIENT_TEST(test_the_description_lists_the_table))
