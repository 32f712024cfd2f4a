// UDP sockets for OSC. liblo's own servers always listen on every interface, so they are not used.
#pragma once

#include "common/base/base.h"

#include <netinet/in.h>
#include <sys/socket.h>

constexpr int MAX_DATAGRAM = 65507;

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Peer;

// A name or a numeric address; IPv4 is preferred.
bool peer_resolve(Peer *, const char *host, int port, Error *);
bool peer_parse(Peer *, const char *host_and_port, Error *); // "HOST:PORT" or "[::1]:PORT"
bool peer_equal(const Peer *, const Peer *);
bool peer_is_loopback(const Peer *);
int peer_port(const Peer *);
void peer_set_port(Peer *, int port);

// Both give a non-blocking socket, or -1. Port 0 takes any free one.
int udp_listen(const char *address, int port, Error *);
int udp_connect(const Peer *, Error *); // hears only that peer
Peer udp_address(int socket);

// The datagram's size, or -1 when there is none.
int udp_receive(int socket, char bytes[MAX_DATAGRAM], Peer *from);
void udp_send(int socket, const Peer *, const void *bytes, size_t size);
// The next peer that turned a datagram away. Drain these, or poll() keeps returning POLLERR.
bool udp_refusal(int socket, Peer *);
