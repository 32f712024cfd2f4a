// Talks to a session manager.
#include "common/live/session.h"

#include "common/base/interrupt.h"
#include "common/osc/packet.h"

#include <errno.h>
#include <lo/lo.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ANNOUNCE "/nsm/server/announce"
#define OPEN "/nsm/client/open"
#define SAVE "/nsm/client/save"
constexpr int NSM_GENERAL_ERROR = -1;
constexpr int ANSWER_SECONDS = 5;

static void session_send(const Session *session, Message message) {
    AUTO_FREE char *bytes = memory_new(MAX_DATAGRAM);
    if (session->socket >= 0)
        udp_send(session->socket, &session->manager, bytes, message_encode(bytes, "", &message));
}

static void session_answer(const Session *session, const char *address, const Error *error) {
    session_send(session,
                 error ? (Message){"/error",
                                   "sis",
                                   {{.s = address}, {.i = NSM_GENERAL_ERROR}, {.s = error->text}}}
                       : (Message){"/reply", "ss", {{.s = address}, {.s = "done"}}});
}

void session_opened(Session *session, const Error *error) { session_answer(session, OPEN, error); }

void session_saved(Session *session, const Error *error) { session_answer(session, SAVE, error); }

// The manager's next message, or nullptr. Free the packet either way.
static const Request *session_receive(const Session *session, char *bytes, Packet *packet,
                                      double seconds) {
    Peer sender;
    *packet = (Packet){};
    if (poll(&(struct pollfd){session->socket, POLLIN}, 1, (int)(1000 * seconds)) <= 0)
        return nullptr;
    udp_refusal(session->socket, &sender);
    int size = udp_receive(session->socket, bytes, &sender);
    return size >= 0 && packet_decode(packet, bytes, size, &(Error){}) ? packet->requests : nullptr;
}

static bool request_is(const Request *request, const char *address, const char *types) {
    return request && strcmp(request->address, address) == 0 && strcmp(request->types, types) == 0;
}

bool session_asks_to_save(Session *session, double seconds) {
    char bytes[MAX_DATAGRAM];
    Packet packet;
    bool asks = request_is(session_receive(session, bytes, &packet, seconds), SAVE, "");
    packet_free(&packet);
    return asks;
}

static bool manager_reach(Session *session, const char *url, Error *error) {
    AUTO_FREE char *host = lo_url_get_hostname(url);
    AUTO_FREE char *port = lo_url_get_port(url);
    AUTO_FREE char *both = text_format("%s:%s", host ? host : "", port ? port : "");
    if (!peer_parse(&session->manager, both, error))
        return false;
    // A manager at the host's own name, 127.0.1.1, answers from 127.0.0.1.
    session->socket =
        session->manager.any.sa_family == AF_INET && peer_is_loopback(&session->manager)
            ? udp_listen("127.0.0.1", 0, error)
            : udp_connect(&session->manager, error);
    return session->socket >= 0;
}

// Gives the name for the JACK client, or nullptr if the manager does not open a session.
static char *open_await(Session *session, Error *error) {
    char bytes[MAX_DATAGRAM], *name = nullptr;
    for (int64_t limit = clock_now() + ANSWER_SECONDS * INT64_C(1000000000);
         !name && !error->kind;) {
        Packet packet;
        const Request *request = session_receive(session, bytes, &packet, 0.05);
        if (request_is(request, OPEN, "sss")) {
            session->path = text_format("%s.json", request->arguments[0].text);
            name = text_format("%s", request->arguments[2].text);
        } else if (request_is(request, "/error", "sis")) {
            error_set(error, ERROR_SYSTEM, "it refused: %s", request->arguments[2].text);
        } else if (request_is(request, "/reply", "ssss")) {
            limit = NO_DEADLINE; // accepted, so "open" will come
        } else if (clock_now() > limit || interrupted()) {
            error_set(error, ERROR_SYSTEM, "it does not answer");
        }
        packet_free(&packet);
    }
    return name;
}

bool session_join(Session *session, Settings *settings, Error *error) {
    *session = (Session){.socket = -1};
    const char *url = getenv("NSM_URL");
    if (!url || !url[0])
        return true;
    Error absence = {};
    AUTO_FREE char *name = nullptr;
    if (manager_reach(session, url, &absence)) {
        session_send(session, (Message){ANNOUNCE,
                                        "sssiii",
                                        {{.s = settings->host->name},
                                         {.s = ":"},
                                         {.s = program_invocation_name},
                                         {.i = 1},
                                         {.i = 1},
                                         {.i = getpid()}}});
        name = open_await(session, &absence);
    }
    if (!name) {
        say("going on without the session manager: %s", absence.text);
        session_leave(session);
        return true;
    }
    // A new session gets its preset at once, for the user to fill in if the client cannot start.
    return (access(session->path, F_OK) ? settings_save(settings, session->path, true, error)
                                        : settings_load(settings, session->path, nullptr, error)) &&
           settings_set(settings, "name", name, error);
}

void session_leave(Session *session) {
    if (session->socket >= 0)
        close(session->socket);
    free(session->path);
    *session = (Session){.socket = -1};
}
