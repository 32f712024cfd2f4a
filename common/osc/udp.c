// Opens, reads and writes UDP sockets.
#include "common/osc/udp.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool peer_is_v4(const Peer *peer) { return peer->any.sa_family == AF_INET; }

static socklen_t peer_size(const Peer *peer) {
    return peer_is_v4(peer) ? sizeof peer->v4 : sizeof peer->v6;
}

// The port lies at the same place in both families.
int peer_port(const Peer *peer) { return ntohs(peer->v4.sin_port); }

void peer_set_port(Peer *peer, int port) { peer->v4.sin_port = htons(port); }

bool peer_equal(const Peer *a, const Peer *b) {
    return a->any.sa_family == b->any.sa_family && peer_port(a) == peer_port(b) &&
           (peer_is_v4(a) ? a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr
                          : IN6_ARE_ADDR_EQUAL(&a->v6.sin6_addr, &b->v6.sin6_addr));
}

bool peer_is_loopback(const Peer *peer) {
    return peer_is_v4(peer) ? ntohl(peer->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                            : IN6_IS_ADDR_LOOPBACK(&peer->v6.sin6_addr);
}

bool peer_resolve(Peer *peer, const char *host, int port, Error *error) {
    struct addrinfo *found;
    int status = getaddrinfo(host, nullptr, &(struct addrinfo){.ai_socktype = SOCK_DGRAM}, &found);
    if (status)
        return fail_input(error, "cannot find the host \"%s\": %s", host, gai_strerror(status));
    const struct addrinfo *best = found;
    while (best->ai_family != AF_INET && best->ai_next)
        best = best->ai_next;
    *peer = (Peer){};
    memcpy(peer, best->ai_addr, MIN(best->ai_addrlen, sizeof *peer));
    peer_set_port(peer, port);
    freeaddrinfo(found);
    return true;
}

bool peer_parse(Peer *peer, const char *host_and_port, Error *error) {
    const char *colon = strrchr(host_and_port, ':');
    char *end = nullptr;
    long port = colon ? strtol(colon + 1, &end, 10) : 0;
    if (port < 1 || port > 65535 || *end || colon == host_and_port)
        return fail_input(error, "\"%s\" is not HOST:PORT with a port from 1 to 65535",
                          host_and_port);
    int bracket = host_and_port[0] == '[' && colon[-1] == ']';
    AUTO_FREE char *host =
        text_format("%.*s", (int)(colon - host_and_port) - 2 * bracket, host_and_port + bracket);
    return peer_resolve(peer, host, (int)port, error);
}

static int socket_open(const Peer *peer) {
    return socket(peer->any.sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

int udp_listen(const char *address, int port, Error *error) {
    Peer own;
    if (!peer_resolve(&own, address, port, error))
        return -1;
    int opened = socket_open(&own);
    if (opened < 0 || bind(opened, &own.any, peer_size(&own))) {
        error_set(error, ERROR_SYSTEM, "cannot listen for OSC on %s port %d: %s", address, port,
                  strerror(errno));
        close(opened);
        return -1;
    }
    setsockopt(opened, SOL_SOCKET, SO_RCVBUF, &(int){4 << 20}, sizeof(int));
    setsockopt(opened, peer_is_v4(&own) ? SOL_IP : SOL_IPV6,
               peer_is_v4(&own) ? IP_RECVERR : IPV6_RECVERR, &(int){1}, sizeof(int));
    return opened;
}

int udp_connect(const Peer *peer, Error *error) {
    int opened = socket_open(peer);
    if (opened >= 0 && connect(opened, &peer->any, peer_size(peer)) == 0)
        return opened;
    error_set(error, ERROR_SYSTEM, "cannot send there: %s", strerror(errno));
    close(opened);
    return -1;
}

Peer udp_address(int socket) {
    Peer own = {};
    getsockname(socket, &own.any, &(socklen_t){sizeof own});
    return own;
}

// An earlier datagram's refusal fails the next call on the socket, once; hence the second tries.
int udp_receive(int socket, char bytes[MAX_DATAGRAM], Peer *from) {
    ssize_t size;
    do
        size = recvfrom(socket, bytes, MAX_DATAGRAM, 0, &from->any, &(socklen_t){sizeof *from});
    while (size < 0 && errno == ECONNREFUSED);
    return (int)size;
}

void udp_send(int socket, const Peer *peer, const void *bytes, size_t size) {
    for (int tries = 0; tries < 2; tries++)
        if (sendto(socket, bytes, size, 0, &peer->any, peer_size(peer)) >= 0)
            return;
}

bool udp_refusal(int socket, Peer *peer) {
    struct msghdr header = {.msg_name = peer, .msg_namelen = sizeof *peer};
    return recvmsg(socket, &header, MSG_ERRQUEUE) >= 0;
}
