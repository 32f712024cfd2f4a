// Starts the display, and speaks just enough HTTP and WebSocket to it, rudely if need be.
#include "tests/display/viewer.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int MAX_REPLY = 1 << 20;
constexpr int OPCODE_TEXT = 1;
constexpr int OPCODE_BINARY = 2;
constexpr int OPCODE_CLOSE = 8;
constexpr int OPCODE_PING = 9;
constexpr int OPCODE_PONG = 10;

static int number_after(const char *text, const char *words) {
    assert_contains(text, words);
    return (int)strtol(strstr(text, words) + strlen(words), nullptr, 10);
}

Display display_start(const char *options) {
    Program *program =
        program_start("tacet-display --http-port 0 --osc-port 0 --discover 0 %s", options);
    program_await(program, "http://");
    Outcome said = program_outcome(program);
    return (Display){program, number_after(strrchr(said.out, ':'), ":"),
                     number_after(said.err, "OSCQuery is on port "),
                     number_after(said.err, "OSC on port ")};
}

int tcp_open(int port) {
    Peer peer;
    assert_ok(peer_resolve(&peer, "127.0.0.1", port, &error));
    int opened = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(opened, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){60, 0}, sizeof(struct timeval));
    assert_int_equal(connect(opened, &peer.any, sizeof peer.v4), 0);
    return opened;
}

static void tcp_read(int socket, void *bytes, size_t size) {
    if (size > 0)
        assert_int_equal(recv(socket, bytes, size, MSG_WAITALL), size);
}

static int request_send(int port, const char *path, const char *headers, const char *more) {
    int opened = tcp_open(port);
    dprintf(opened, "GET %s HTTP/1.1\r\n%s%s\r\n", path,
            headers ? headers : test_format("Host: 127.0.0.1:%d\r\n", port), more);
    return opened;
}

static Reply head_read(int socket) {
    char head[4096] = "";
    for (size_t size = 0; size < sizeof head - 1 && !strstr(head, "\r\n\r\n"); size++)
        tcp_read(socket, head + size, 1);
    return (Reply){number_after(head, "HTTP/1.1 "), test_format("%s", head), ""};
}

Reply http_get(int port, const char *path, const char *headers) {
    int opened = request_send(port, path, headers, "");
    Reply reply = head_read(opened);
    int size = number_after(reply.head, "Content-Length: ");
    AUTO_FREE char *body = memory_new(size + 1);
    tcp_read(opened, body, size);
    close(opened);
    reply.body = test_format("%s", body);
    return reply;
}

const char *http_body(int port, const char *path) { return http_get(port, path, nullptr).body; }

int websocket_open(int port, const char *headers) {
    int opened = request_send(port, "/", headers,
                              "Upgrade: websocket\r\nConnection: Upgrade\r\n"
                              "Sec-WebSocket-Version: 13\r\n"
                              "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n");
    int status = head_read(opened).status;
    if (status == 101)
        return opened;
    close(opened);
    return -status;
}

// The mask is zero, which leaves the bytes as they are.
static void frame_send(int socket, int opcode, const void *bytes, size_t size) {
    assert_true(size <= 125);
    uint8_t frame[6 + 125] = {0x80 | opcode, 0x80 | size};
    memcpy(frame + 6, bytes, size);
    send(socket, frame, 6 + size, MSG_NOSIGNAL);
}

void websocket_send(int socket, bool binary, const void *bytes, size_t size) {
    frame_send(socket, binary ? OPCODE_BINARY : OPCODE_TEXT, bytes, size);
}

void websocket_send_head(int socket, uint8_t first_byte, uint64_t size) {
    uint8_t head[14] = {first_byte, 0x80 | 127};
    memcpy(head + 2, &(uint64_t){htobe64(size)}, 8);
    send(socket, head, sizeof head, MSG_NOSIGNAL);
}

void websocket_command(int socket, const char *command, const char *data) {
    AUTO_FREE char *json = text_format("{\"COMMAND\":\"%s\",\"DATA\":\"%s\"}", command, data);
    websocket_send(socket, false, json, strlen(json));
}

static size_t frame_read(int socket, int *opcode, char bytes[MAX_REPLY]) {
    uint8_t head[10];
    tcp_read(socket, head, 2);
    int extra = head[1] == 127 ? 8 : head[1] == 126 ? 2 : 0;
    tcp_read(socket, head + 2, extra);
    size_t size = extra ? 0 : head[1];
    for (int i = 0; i < extra; i++)
        size = size << 8 | head[2 + i];
    assert_true(size <= MAX_REPLY);
    tcp_read(socket, bytes, size);
    *opcode = head[0] & 0x0f;
    return size;
}

int websocket_close_reason(int socket) {
    static char bytes[MAX_REPLY];
    for (int opcode = 0; opcode != OPCODE_CLOSE;)
        frame_read(socket, &opcode, bytes);
    assert_true(recv(socket, bytes + 2, 1, 0) <= 0);
    return (uint8_t)bytes[0] << 8 | (uint8_t)bytes[1];
}

const Packet *websocket_receive(int socket) {
    static char bytes[MAX_REPLY];
    static Packet packet;
    int opcode;
    size_t size;
    while (size = frame_read(socket, &opcode, bytes), opcode == OPCODE_PING)
        frame_send(socket, OPCODE_PONG, "", 0);
    assert_int_equal(opcode, OPCODE_BINARY);
    packet_free(&packet);
    assert_ok(packet_decode(&packet, bytes, size, &error));
    return &packet;
}

const Request *packet_find(const Packet *packet, const char *address) {
    for (int i = 0; i < packet->count; i++)
        if (strcmp(packet->requests[i].address, address) == 0)
            return &packet->requests[i];
    return nullptr;
}

void osc_send_message(Osc *osc, Message message) {
    static char bytes[MAX_DATAGRAM];
    osc_send_bytes(osc, bytes, message_encode(bytes, nullptr, &message));
}
