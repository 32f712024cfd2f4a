// A running tacet-display, and plain HTTP and WebSocket callers of it.
#pragma once

#include "common/osc/packet.h"
#include "tests/support/jack.h"

typedef struct {
    Program *program;
    int page_port, query_port, osc_port;
} Display;

// On free ports, and looking for no client that `options` do not name.
Display display_start(const char *options);

typedef struct {
    int status;
    const char *head, *body;
} Reply;

int tcp_open(int port);
// `headers` end with "\r\n". nullptr stands for the Host header that a browser would send.
Reply http_get(int port, const char *path, const char *headers);
const char *http_body(int port, const char *path);

// Gives the socket, or minus the status of the refusal.
int websocket_open(int port, const char *headers);
void websocket_send(int socket, bool binary, const void *bytes, size_t size);
// Only the start of a frame, which promises so many bytes. Its mask is zero.
void websocket_send_head(int socket, uint8_t first_byte, uint64_t size);
// Reads on until the display has closed the connection, and gives the reason that it sent.
int websocket_close_reason(int socket);
void websocket_command(int socket, const char *command, const char *data);
// The next frame of OSC, valid until the next call.
const Packet *websocket_receive(int socket);
// The first message to this address, or nullptr.
const Request *packet_find(const Packet *, const char *address);

// Sends any one message, which may hold spaces or many floats.
void osc_send_message(Osc *, Message);
