// New Session Manager support, against a mock manager that speaks API 1.1.
#include "common/osc/packet.h"
#include "tests/support/jack.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

static int manager;
static Peer client;
static char bytes[MAX_DATAGRAM];
static Packet packet;

static const Argument *manager_expect(const char *address, const char *types) {
    int size;
    await_true((size = udp_receive(manager, bytes, &client)) >= 0);
    packet_free(&packet);
    assert_ok(packet_decode(&packet, bytes, size, &error));
    assert_string_equal(packet.requests->address, address);
    assert_string_equal(packet.requests->types, types);
    return packet.requests->arguments;
}

static void manager_send(Message message) {
    static char sent[MAX_DATAGRAM];
    udp_send(manager, &client, sent, message_encode(sent, "", &message));
}

static Program *client_launch(const char *name, const char *options) {
    if (!manager)
        assert_ok((manager = udp_listen("127.0.0.1", 0, &error)) >= 0);
    Peer own = udp_address(manager);
    Program *program = program_start("env NSM_URL=osc.udp://127.0.0.1:%d/ tacet-%s %s",
                                     peer_port(&own), name, options);
    const Argument *announced = manager_expect("/nsm/server/announce", "sssiii");
    assert_string_equal(announced[2].text, test_format("tacet-%s", name));
    assert_true(announced[3].number == 1 && announced[5].number == program_id(program));
    return program;
}

static void session_open(const char *id) {
    manager_send(
        (Message){"/reply",
                  "ssss",
                  {{.s = "/nsm/server/announce"}, {.s = "Welcome"}, {.s = "mock"}, {.s = ":"}}});
    manager_send(
        (Message){"/nsm/client/open", "sss", {{.s = test_scratch(id)}, {.s = "shown"}, {.s = id}}});
}

static void test_a_session_is_opened_saved_and_reopened(void **) {
    server_start(48000, 256);
    int port = osc_free_port();
    Osc *osc = osc_open(port);
    Program *program = client_launch("fmgen", test_format("engine --osc-port %d", port));
    session_open("fmgen.nABCD");
    assert_string_equal(manager_expect("/reply", "ss")->text, "/nsm/client/open");
    assert_true(server_has_port("fmgen.nABCD:out_1"));
    osc_send(osc, "/fmgen.nABCD/generator/2/frequency f 333");
    assert_true(osc_number(osc, "/fmgen.nABCD/generator/2/frequency") == 333);
    manager_send((Message){"/nsm/client/save"});
    assert_string_equal(manager_expect("/reply", "ss")->text, "/nsm/client/save");
    assert_int_equal(program_stop(program).status, 0);

    client_launch("fmgen", "");
    session_open("fmgen.nABCD");
    manager_expect("/reply", "ss");
    assert_true(osc_number(osc, "/fmgen.nABCD/generator/2/frequency") == 333);
}

static void test_a_failed_open_is_answered_and_keeps_the_file(void **) {
    server_start(48000, 256);
    const char *path = test_file("room.nBAD.json", "{\"nonsense\": 1}");
    Program *program = client_launch("room", "--osc-port 0");
    session_open("room.nBAD");
    assert_contains(manager_expect("/error", "sis")[2].text, "nonsense");
    assert_int_equal(program_finish(program).status, 2);
    assert_string_equal(test_read(path), "{\"nonsense\": 1}");
}

static void test_a_refused_client_runs_on_its_own(void **) {
    server_start(48000, 256);
    Program *program = client_launch("localizer", "--osc-port 0");
    manager_send((Message){
        "/error", "sis", {{.s = "/nsm/server/announce"}, {.i = -2}, {.s = "Incompatible"}}});
    server_await_port("localizer:in_1");
    Outcome outcome = program_stop(program);
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.err, "Incompatible");
}

TEST_MAIN(LIVE_TEST(test_a_session_is_opened_saved_and_reopened),
          LIVE_TEST(test_a_failed_open_is_answered_and_keeps_the_file),
          LIVE_TEST(test_a_refused_client_runs_on_its_own))
