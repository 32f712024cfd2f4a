// tacet-display's server against a mock client: who may ask, what is kept, and what is passed on.
#include "common/dsp/random.h"
#include "tests/display/viewer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char description[] =
    "{\"name\":\"lamp\",\"type\":\"light\",\"summary\":\"A mock\",\"params\":["
    "{\"name\":\"glow\",\"type\":\"real\",\"when\":\"live\",\"help\":\"How bright\","
    "\"min\":0,\"max\":2,\"unit\":\"Hz\"},"
    "{\"name\":\"tint\",\"type\":\"choice\",\"when\":\"start\",\"choices\":[\"red\",\"blue\"]},"
    "{\"name\":\"bulb/change\",\"type\":\"none\",\"when\":\"action\"}],"
    "\"meters\":[{\"name\":\"heat\",\"types\":\"f*\",\"help\":\"Per bulb\"}]}";

static void describe(Osc *mock) {
    osc_send_message(mock, (Message){"/lamp/description", "s", {{.s = description}}});
}

// A mock that the display has found from its first packet.
static Osc *mock_join(Display display) {
    Osc *mock = osc_open(display.osc_port);
    osc_send(mock, "/lamp/load f 0.1");
    osc_expect(mock, "/describe");
    describe(mock);
    osc_expect(mock, "/lamp/subscribe");
    return mock;
}

static const Packet *changes(int socket) {
    websocket_command(socket, "CHANGES", "");
    return websocket_receive(socket);
}

// Returns once the display has handled all that the mock sent before.
static void mock_settle(Display display, Osc *mock) {
    static int mark;
    const char *expected = test_format("[%d]", ++mark);
    await_true((osc_send(mock, "/lamp/heat i %d", mark),
                strstr(http_body(display.query_port, "/lamp/heat?VALUE"), expected)));
}

static void serves_the_page_from_inside_the_program(void **) {
    Display display = display_start("");
    Reply page = http_get(display.page_port, "/", nullptr);
    assert_int_equal(page.status, 200);
    assert_contains(page.body, "<title>Tacet</title>");
    assert_contains(page.head, "default-src 'self'; frame-ancestors 'none'");
    assert_contains(http_get(display.page_port, "/main.js", nullptr).head, "javascript");
    assert_int_equal(http_get(display.page_port, "/../meson.build", nullptr).status, 404);
    assert_int_equal(program_stop(display.program).status, 0);
}

static void listens_on_loopback_only(void **) {
    Display display = display_start("");
    int ports[] = {display.page_port, display.query_port, display.osc_port};
    for (int i = 0; i < COUNT(ports); i++)
        assert_int_equal(
            test_run("grep -q ': 0100007F:%04X ' /proc/net/%s", ports[i], i < 2 ? "tcp" : "udp")
                .status,
            0);
}

static void refuses_foreign_hosts_and_origins(void **) {
    static const struct {
        const char *host, *origin;
        bool allowed;
    } cases[] = {
        {"127.0.0.1:9310", nullptr, true},
        {"LocalHost:8000", "http://localhost:8000", true},
        {"[::1]:9310", "http://[::1]:9310", true},
        {"studio.test", "https://studio.test", true},
        {"other.test", nullptr, false},
        {"other.test:9310", "http://other.test:9310", false},
        {"localhost.other.test", nullptr, false},
        {"127.0.0.1.other.test", nullptr, false},
        {"localhost:9310@other.test", nullptr, false},
        {"192.0.2.7:9310", nullptr, false},
        {"[::1", nullptr, false},
        {"127.0.0.1:9310", "http://other.test", false},
        {"127.0.0.1:9310", "http://127.0.0.1:8000", false},
        {"127.0.0.1:9310", "http://127.0.0.1:9310.other.test", false},
        {"127.0.0.1:9310", "null", false},
    };
    Display display = display_start("--allow-host studio.test");
    for (int i = 0; i < 2 * COUNT(cases); i++) {
        const char *origin = cases[i / 2].origin;
        const char *headers = test_format("Host: %s\r\n%s", cases[i / 2].host,
                                          origin ? test_format("Origin: %s\r\n", origin) : "");
        int port = i % 2 ? display.query_port : display.page_port;
        assert_int_equal(http_get(port, "/", headers).status, cases[i / 2].allowed ? 200 : 403);
        int socket = websocket_open(port, headers);
        assert_true(cases[i / 2].allowed ? socket >= 0 : socket == -403);
        close(socket);
    }
}

static void names_the_cause_of_a_bad_start(void **) {
    static const char *const cases[][2] = {
        {"--http-port 70000", "65534"},
        {"--client nowhere", "HOST:PORT"},
        {"--client '[::1]:9'", "--osc-bind"},
        {"--htp-port 1", "http-port"},
    };
    const char *start = "tacet-display --discover 0 --osc-port 0";
    for (int i = 0; i < COUNT(cases); i++) {
        Outcome outcome = test_run("%s %s", start, cases[i][0]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, cases[i][1]);
    }
    Outcome second = test_run("%s --http-port %d", start, display_start("").page_port);
    assert_int_equal(second.status, 1);
    assert_contains(second.err, "in use");
}

static void finds_a_given_client_and_leaves_politely(void **) {
    Osc *ear = osc_open(0);
    Display display = display_start(test_format("--client 127.0.0.1:%d", osc_port(ear)));
    osc_expect(ear, "/describe");
    Osc *mock = mock_join(display);
    osc_expect(mock, "/lamp/glow");
    assert_null(osc_receive(mock, "/lamp/bulb/change", 0.2)); // a query would trigger it
    program_stop(display.program);
    osc_expect(mock, "/lamp/unsubscribe");
}

static void serves_oscquery(void **) {
    Display display = display_start("");
    Osc *mock = mock_join(display);
    osc_send(mock, "/lamp/glow f 0.2");
    mock_settle(display, mock);
    int port = display.query_port;
    assert_contains(http_body(port, "/"), "{\"FULL_PATH\":\"/lamp/bulb/change\"");
    assert_contains(http_body(port, "/?HTML"), "<title>");
    assert_string_equal(http_body(port, "/lamp/glow"),
                        "{\"FULL_PATH\":\"/lamp/glow\",\"ACCESS\":3,\"DESCRIPTION\":\"How bright\","
                        "\"TYPE\":\"f\",\"VALUE\":[0.2],\"RANGE\":[{\"MIN\":0,\"MAX\":2}],"
                        "\"UNIT\":[\"time.hz\"]}");
    assert_string_equal(http_body(display.page_port, "/lamp/glow?VALUE"), "{\"VALUE\":[0.2]}");
    assert_contains(http_body(port, "/lamp/tint?RANGE"), "[{\"VALS\":[\"red\",\"blue\"]}]");
    assert_string_equal(http_body(port, "/lamp/tint?ACCESS"), "{\"ACCESS\":1}");
    assert_int_equal(http_get(port, "/lamp/bulb/change?VALUE", nullptr).status, 204);
    assert_int_equal(http_get(port, "/lamp/glow?COLOUR", nullptr).status, 400);
    assert_int_equal(http_get(port, "/lamp/Glow", nullptr).status, 404);
}

static void passes_commands_on_and_streams_values(void **) {
    Display display = display_start("");
    Osc *mock = mock_join(display);
    const char *info = http_body(display.page_port, "/?HOST_INFO");
    assert_contains(info, "\"OSC_PORT\":");
    Osc *controller = osc_open((int)strtol(strstr(info, "\"OSC_PORT\":") + 11, nullptr, 10));
    osc_send(controller, "/lamp/lit f 1.5");
    assert_near(osc_expect(mock, "/lamp/lit")->numbers[0], 1.5, 0);
    osc_send(controller, "/*/panic");
    osc_expect(mock, "/*/panic");

    int socket = websocket_open(display.query_port, nullptr);
    static char bytes[MAX_DATAGRAM];
    websocket_command(socket, "LISTEN", "/lamp/glow");
    websocket_send(socket, true, bytes, message_encode(bytes, "lamp", &(Message){"bulb/change"}));
    osc_expect(mock, "/lamp/bulb/change");
    osc_send(mock, "/lamp/heat f 3");
    osc_send(mock, "/lamp/glow d 0.75");
    const Request *heard = websocket_receive(socket)->requests;
    assert_string_equal(heard->address, "/lamp/glow");
    assert_near(heard->arguments[0].number, 0.75, 0);
    close(socket);
}

// Hearing a remote client must not let the network command the local ones.
static void another_sender_neither_commands_nor_replaces_a_live_client(void **) {
    Display display = display_start("");
    Osc *mock = mock_join(display), *other = osc_open(display.osc_port);
    await_true((describe(mock), describe(other),
                strstr(program_outcome(display.program).err, "second client named \"lamp\"")));
    osc_send(other, "/lamp/lit f 2");
    mock_settle(display, mock);
    assert_null(osc_receive(mock, "/lamp/lit", 0.1));
    await_true((describe(other), osc_receive(other, "/lamp/subscribe", 0.2)));
}

static void a_reader_gets_the_latest_of_each_value_and_of_each_track(void **) {
    Display display = display_start("");
    Osc *mock = mock_join(display);
    int socket = websocket_open(display.page_port, nullptr);
    assert_non_null(packet_find(changes(socket), "/description"));
    for (int i = 1; i <= 20; i++)
        osc_bundle(mock, 0, "/lamp/glow i %d; /lamp/doa ifff %d 0 0 1", i, i % 2);
    mock_settle(display, mock);
    const Packet *news = changes(socket);
    int tracks = 0;
    double glow = 0;
    for (const Request *one = news->requests; one < news->requests + news->count; one++) {
        tracks += strcmp(one->address, "/lamp/doa") == 0;
        glow += strcmp(one->address, "/lamp/glow") == 0 ? one->arguments[0].number : 0;
    }
    assert_int_equal(tracks, 2);
    assert_near(glow, 20, 0);
    assert_int_equal(changes(socket)->count, 1); // only /client
    close(socket);
}

static void flood(Display display, Osc *mock, int first) {
    static const float values[500];
    for (int i = first; i < first + 20000; i++) {
        AUTO_FREE char *address = text_format(i % 4 ? "/lamp/n%d" : "/n%d/load", i);
        osc_send_message(mock, (Message){address, .floats = values, .float_count = i % 500});
        if (i % 100 == 0)
            clock_sleep(1e-3);
    }
    mock_settle(display, mock);
}

static void memory_stays_flat_under_a_flood_with_a_browser_that_never_reads(void **) {
    Display display = display_start("");
    Osc *mock = mock_join(display);
    int stuck = websocket_open(display.page_port, nullptr), idle = tcp_open(display.page_port);
    long memory[6];
    for (int round = 0; round < COUNT(memory); round++) {
        for (int i = 0; i < 20; i++)
            websocket_command(stuck, "CHANGES", "");
        flood(display, mock, round * 20000);
        memory[round] = program_memory(display.program);
    }
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) // they keep freed memory
    assert_at_most(memory[COUNT(memory) - 1] - memory[1], 4000);    // kB; 80 MB were sent
#endif
    int fresh = websocket_open(display.page_port, nullptr);
    assert_non_null(packet_find(changes(fresh), "/description"));
    assert_int_equal(program_stop(display.program).status, 0);
    close(fresh);
    close(stuck);
    close(idle);
}

static void survives_damaged_packets_and_descriptions(void **) {
    Display display = display_start("");
    Osc *mock = mock_join(display);
    int socket = websocket_open(display.page_port, nullptr);
    static char bytes[MAX_DATAGRAM];
    Random random = {.seed = 7};
    for (int i = 0; i < 1500; i++) {
        size_t size = message_encode(bytes, nullptr,
                                     &(Message){"/lamp/description", "s", {{.s = description}}});
        for (int damage = 0; damage <= i % 3; damage++)
            bytes[(int)(random_uniform(&random) * size)] = (char)(random_uniform(&random) * 128);
        osc_send_bytes(mock, bytes, i % 7 ? size : (size_t)(random_uniform(&random) * size));
        websocket_send(socket, i % 2, bytes, i % 125);
        if (i % 10 == 0)
            assert_int_equal(http_get(display.query_port, "/", nullptr).status, 200);
    }
    assert_non_null(packet_find(changes(socket), "/client"));
    close(socket);
    assert_int_equal(program_stop(display.program).status, 0);
}

// Of WebSocket frames.
constexpr int BINARY = 0x02;
constexpr int FINAL = 0x80;
constexpr int TOO_LARGE = 1009;
constexpr int MALFORMED = 1002;

static void a_message_past_the_limit_is_refused_before_it_arrives(void **) {
    Display display = display_start("");
    static const char zeros[MAX_DATAGRAM];
    static const uint64_t sizes[] = {MAX_DATAGRAM + 1, 1 << 30, UINT64_MAX};
    for (int i = 0; i < COUNT(sizes); i++) {
        int socket = websocket_open(display.page_port, nullptr);
        websocket_send_head(socket, FINAL | BINARY, sizes[i]);
        assert_int_equal(websocket_close_reason(socket), TOO_LARGE);
        int sent = 0;
        while (sent < 1000 && send(socket, zeros, sizeof zeros, MSG_NOSIGNAL) > 0)
            sent++;
        assert_true(sent < 1000);
        close(socket);
    }
    int socket = websocket_open(display.page_port, nullptr);
    websocket_send_head(socket, BINARY, sizeof zeros); // a first fragment that just fits
    send(socket, zeros, sizeof zeros, MSG_NOSIGNAL);
    websocket_send_head(socket, FINAL, 1);
    assert_int_equal(websocket_close_reason(socket), TOO_LARGE);
    close(socket);
}

static void fragments_make_one_message(void **) {
    Display display = display_start("");
    Osc *mock = mock_join(display);
    static char bytes[MAX_DATAGRAM];
    size_t size = message_encode(bytes, "lamp", &(Message){"lit", "f", {{.f = 1.5F}}});
    int socket = websocket_open(display.page_port, nullptr);
    websocket_send_head(socket, BINARY, 5);
    send(socket, bytes, 5, MSG_NOSIGNAL);
    websocket_send_head(socket, FINAL, size - 5);
    send(socket, bytes + 5, size - 5, MSG_NOSIGNAL);
    assert_near(osc_expect(mock, "/lamp/lit")->numbers[0], 1.5, 0);
    websocket_send_head(socket, FINAL, 0); // of no message
    assert_int_equal(websocket_close_reason(socket), MALFORMED);
    close(socket);
}

static const char *repeated(const char *text, int times) {
    size_t length = strlen(text);
    AUTO_FREE char *all = memory_new(length * times + 1);
    for (int i = 0; i < times; i++)
        memcpy(all + i * length, text, length + 1);
    return test_format("%s", all);
}

// Each would make a tree that is too deep for a thread's stack, or too large for the memory.
static void an_outsize_description_is_ignored(void **) {
    const char *const rows[] = {
        test_format("\"name\":\"%s\"", repeated("a/", 20000)),
        test_format("\"name\":\"a\",\"when\":\"live\",\"singular\":\"%s\"", repeated("a/", 20000)),
        test_format("\"name\":\"a\",\"types\":\"%s\",\"choices\":[%s0]", repeated("i", 20000),
                    repeated("0,", 10000)),
        test_format("\"name\":\"a\",\"min\":%s%s", repeated("[", 990), repeated("]", 990)),
    };
    Display display = display_start("");
    Osc *mock = mock_join(display);
    for (int i = 0; i < COUNT(rows); i++) {
        const char *json =
            test_format("{\"name\":\"odd\",\"meters\":[],\"params\":[{%s}]}", rows[i]);
        osc_send_message(mock, (Message){"/odd/description", "s", {{.s = json}}});
        mock_settle(display, mock);
        assert_int_equal(http_get(display.query_port, "/odd", nullptr).status, 404);
    }
}

static void a_nil_is_no_value(void **) {
    Display display = display_start("");
    Osc *mock = mock_join(display);
    static const char bytes[] = "/lamp/glow\0\0,iNif\0\0\0"
                                "\0\0\0\1"
                                "\0\0\0\2"
                                "\x3f\0\0\0";
    osc_send_bytes(mock, bytes, sizeof bytes - 1);
    mock_settle(display, mock);
    assert_string_equal(http_body(display.query_port, "/lamp/glow?VALUE"), "{\"VALUE\":[1,2,0.5]}");
}

TEST_MAIN(LIVE_TEST(serves_the_page_from_inside_the_program), LIVE_TEST(listens_on_loopback_only),
          LIVE_TEST(refuses_foreign_hosts_and_origins), LIVE_TEST(names_the_cause_of_a_bad_start),
          LIVE_TEST(finds_a_given_client_and_leaves_politely), LIVE_TEST(serves_oscquery),
          LIVE_TEST(passes_commands_on_and_streams_values),
          LIVE_TEST(another_sender_neither_commands_nor_replaces_a_live_client),
          LIVE_TEST(a_reader_gets_the_latest_of_each_value_and_of_each_track),
          LIVE_TEST(memory_stays_flat_under_a_flood_with_a_browser_that_never_reads),
          LIVE_TEST(survives_damaged_packets_and_descriptions),
          LIVE_TEST(a_message_past_the_limit_is_refused_before_it_arrives),
          LIVE_TEST(fragments_make_one_message), LIVE_TEST(an_outsize_description_is_ignored),
          LIVE_TEST(a_nil_is_no_value))
