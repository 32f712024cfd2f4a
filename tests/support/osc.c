// OSC for tests: one UDP socket on loopback that sends, asks and listens.
#include "tests/support/osc.h"

#include "common/base/arena.h"

#include <arpa/inet.h>
#include <lo/lo.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

constexpr int MOST_BYTES = 65536;
constexpr int MOST_SOCKETS = 256;
constexpr int BUNDLE_HEAD = 16;
constexpr double seconds_before_1970 = 2208988800.0;

struct Osc {
    Arena arena;
    int socket, port, packets;
    struct sockaddr_in target;
    char packet[MOST_BYTES]; // the latest; bundles inside bundles are not expected
    size_t size, position;
    double time;
};

static Osc *sockets[MOST_SOCKETS];

static struct sockaddr_in loopback_at(int port) {
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
}

static int socket_bind(int *port) {
    int handle = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = loopback_at(0);
    socklen_t size = sizeof address;
    assert_int_equal(bind(handle, (struct sockaddr *)&address, size), 0);
    getsockname(handle, (struct sockaddr *)&address, &size);
    *port = ntohs(address.sin_port);
    return handle;
}

int osc_free_port() {
    static bool given[65536];
    int port = 0;
    do
        close(socket_bind(&port));
    while (given[port]);
    given[port] = true;
    return port;
}

Osc *osc_open(int port) {
    int slot = 0;
    while (slot < MOST_SOCKETS - 1 && sockets[slot])
        slot++;
    assert_null(sockets[slot]);
    Osc *osc = sockets[slot] = memory_new(sizeof *osc);
    osc->socket = socket_bind(&osc->port);
    osc->target = loopback_at(port);
    // As much room as may be had, since a test often listens only after the sound has played.
    int room = 64 << 20;
    if (setsockopt(osc->socket, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof room) != 0)
        setsockopt(osc->socket, SOL_SOCKET, SO_RCVBUF, &room, sizeof room);
    return osc;
}

void osc_close(Osc *osc) {
    for (int slot = 0; slot < MOST_SOCKETS; slot++)
        if (sockets[slot] == osc)
            sockets[slot] = nullptr;
    close(osc->socket);
    arena_free(&osc->arena);
    free(osc);
}

void osc_close_all() {
    for (int slot = 0; slot < MOST_SOCKETS; slot++)
        if (sockets[slot])
            osc_close(sockets[slot]);
}

int osc_port(const Osc *osc) { return osc->port; }

double osc_now() {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void osc_send_bytes(Osc *osc, const void *bytes, size_t size) {
    assert_int_equal(
        sendto(osc->socket, bytes, size, 0, (struct sockaddr *)&osc->target, sizeof osc->target),
        size);
}

// Cuts `text` into words, of which the first is the address.
static lo_message message_parse(char *text, const char **address) {
    char *rest = nullptr;
    *address = strtok_r(text, " ", &rest);
    lo_message message = lo_message_new();
    for (const char *type = strtok_r(nullptr, " ", &rest); type && *type; type++) {
        const char *word = strchr("TF", *type) ? "" : strtok_r(nullptr, " ", &rest);
        if (!word || !strchr("ihfdsTF", *type))
            check_fail(__FILE__, __LINE__, "%s: no value of type %c", *address, *type);
        double number = strtod(word, nullptr);
        *type == 'i'   ? lo_message_add_int32(message, (int32_t)number)
        : *type == 'h' ? lo_message_add_int64(message, strtoll(word, nullptr, 10))
        : *type == 'f' ? lo_message_add_float(message, (float)number)
        : *type == 'd' ? lo_message_add_double(message, number)
        : *type == 's' ? lo_message_add_string(message, word)
        : *type == 'T' ? lo_message_add_true(message)
                       : lo_message_add_false(message);
    }
    return message;
}

#define FORMAT_INTO(text, format)                                                                  \
    static char text[MOST_BYTES];                                                                  \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(text, sizeof text, format, arguments);                                               \
    va_end(arguments)

void osc_send(Osc *osc, const char *format, ...) {
    FORMAT_INTO(text, format);
    const char *address = nullptr;
    lo_message message = message_parse(text, &address);
    size_t size = 0;
    AUTO_FREE void *bytes = lo_message_serialise(message, address, nullptr, &size);
    lo_message_free(message);
    osc_send_bytes(osc, bytes, size);
}

void osc_bundle(Osc *osc, double time, const char *format, ...) {
    FORMAT_INTO(text, format);
    lo_timetag tag = {(uint32_t)(int64_t)(floor(time) + seconds_before_1970),
                      (uint32_t)((time - floor(time)) * 0x1p32)};
    lo_bundle bundle = lo_bundle_new(time != 0 ? tag : LO_TT_IMMEDIATE);
    char *rest = nullptr;
    for (char *part = strtok_r(text, ";", &rest); part; part = strtok_r(nullptr, ";", &rest)) {
        const char *address = nullptr;
        lo_message message = message_parse(part, &address);
        lo_bundle_add_message(bundle, address, message);
    }
    size_t size = 0;
    AUTO_FREE void *bytes = lo_bundle_serialise(bundle, nullptr, &size);
    lo_bundle_free_recursive(bundle);
    osc_send_bytes(osc, bytes, size);
}

static uint32_t word_at(const Osc *osc, size_t position) {
    uint32_t word = 0;
    memcpy(&word, osc->packet + position, sizeof word);
    return ntohl(word);
}

static bool packet_receive(Osc *osc, int64_t limit) {
    int wait = (int)MAX(0, CEIL_DIV(limit - clock_now(), 1000000));
    if (poll(&(struct pollfd){osc->socket, POLLIN}, 1, wait) <= 0)
        return false;
    ssize_t size = recv(osc->socket, osc->packet, sizeof osc->packet, 0);
    assert_true(size > 0);
    bool bundle = size >= BUNDLE_HEAD && strcmp(osc->packet, "#bundle") == 0;
    osc->size = size;
    osc->position = bundle ? BUNDLE_HEAD : 0;
    osc->time = bundle && word_at(osc, 8)
                    ? word_at(osc, 8) - seconds_before_1970 + word_at(osc, 12) * 0x1p-32
                    : 0;
    osc->packets++;
    return true;
}

static const char *text_keep(Osc *osc, const char *text) {
    return memcpy(arena_take(&osc->arena, strlen(text) + 1), text, strlen(text) + 1);
}

static const OscMessage *message_keep(Osc *osc, char *bytes, size_t size) {
    lo_message message = lo_message_deserialise(bytes, size, nullptr);
    assert_non_null(message);
    int count = lo_message_get_argc(message);
    double *numbers = ARENA_NEW(&osc->arena, double, count + 1);
    OscMessage *kept = ARENA_NEW(&osc->arena, OscMessage, 1);
    *kept = (OscMessage){text_keep(osc, bytes),
                         text_keep(osc, lo_message_get_types(message)),
                         count,
                         numbers,
                         "",
                         osc->time,
                         osc->packets};
    for (int i = count - 1; i >= 0; i--) {
        void *value = lo_message_get_argv(message)[i];
        char type = kept->types[i];
        numbers[i] = type == 'i' ? *(int32_t *)value : type == 'f' ? (double)*(float *)value : NAN;
        if (type == 's')
            kept->text = text_keep(osc, value);
    }
    lo_message_free(message);
    return kept;
}

const OscMessage *osc_receive(Osc *osc, const char *address, double seconds) {
    int64_t limit = clock_now() + (int64_t)(seconds * 1e9);
    // What has arrived is still read after the limit, though not without end.
    while (clock_now() < limit + 5000000000) {
        while (osc->position < osc->size) {
            size_t size = osc->position ? word_at(osc, osc->position) : osc->size;
            char *bytes = osc->packet + (osc->position ? osc->position + 4 : 0);
            osc->position = bytes + size - osc->packet;
            assert_true(osc->position <= osc->size);
            if (!address || strcmp(bytes, address) == 0)
                return message_keep(osc, bytes, size);
        }
        if (!packet_receive(osc, limit))
            break;
    }
    return nullptr;
}

const OscMessage *osc_expect(Osc *osc, const char *address) {
    const OscMessage *message = osc_receive(osc, address, 60);
    if (!message)
        check_fail(__FILE__, __LINE__, "waited in vain for %s", address ? address : "a message");
    return message;
}

void osc_drain(Osc *osc) { osc_receive(osc, "", 0); }

const OscMessage *osc_query(Osc *osc, const char *address) {
    osc_drain(osc);
    for (int tries = 0; tries < 240; tries++) {
        osc_send(osc, "%s", address);
        const OscMessage *answer = osc_receive(osc, address, 0.25);
        if (answer)
            return answer;
    }
    check_fail(__FILE__, __LINE__, "no answer to %s", address);
}

double osc_number(Osc *osc, const char *address) { return osc_query(osc, address)->numbers[0]; }
