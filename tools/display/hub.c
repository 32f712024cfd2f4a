// Talks OSC with the clients.
//
// Once a second the hub asks every known address to describe itself, and it answers each
// description by subscribing and asking for every value. That one round finds new clients, and
// mends whatever a restart or a lost datagram has left out of date.
#include "tools/display/hub.h"

#include "tools/display/roster.h"
#include "tools/display/store.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int FIRST_STANDARD_PORT = 9301;
constexpr int STANDARD_PORTS = 4;
constexpr int MAX_GIVEN = STANDARD_PORTS + MAX_MEMBERS;
constexpr int MAX_ASKED = MAX_GIVEN + 2 * MAX_MEMBERS;
constexpr int DATAGRAMS_PER_TURN = 256; // so that a flood of reports cannot hold up commands
constexpr int MAX_NEWS_BYTES = 512 << 10;
#define ROUND INT64_C(1000000000) // nanoseconds

struct Hub {
    int reports, control; // sockets
    Peer given[MAX_GIVEN];
    int given_count;
    char incoming[MAX_DATAGRAM];

    pthread_mutex_t lock; // of all that follows
    Roster roster;
    Store store;
    Peer asked[MAX_ASKED]; // in this round
    int asked_count;
    int64_t next_round;
    char outgoing[MAX_DATAGRAM];
};

static void hub_send(Hub *hub, const Peer *peer, const char *name, const char *address) {
    size_t size = message_encode(hub->outgoing, name, &(Message){.address = address});
    udp_send(hub->reports, peer, hub->outgoing, size);
}

static void hub_ask_description(Hub *hub, const Peer *peer) {
    for (int i = 0; i < hub->asked_count; i++)
        if (peer_equal(&hub->asked[i], peer))
            return;
    if (hub->asked_count < MAX_ASKED) {
        hub->asked[hub->asked_count++] = *peer;
        hub_send(hub, peer, nullptr, "/describe");
    }
}

static void hub_begin_round(Hub *hub) {
    hub->next_round = clock_now() + ROUND;
    hub->asked_count = 0;
    roster_prune(&hub->roster);
    for (int i = 0; i < hub->given_count; i++)
        hub_ask_description(hub, &hub->given[i]);
    for (int i = 0; i < hub->roster.count; i++)
        hub_ask_description(hub, &hub->roster.members[i].peer);
}

static void hub_ask_values(Hub *hub, const Member *member) {
    hub_send(hub, &member->peer, member->name, "subscribe");
    const cJSON *param;
    cJSON_ArrayForEach(param, cJSON_GetObjectItem(member->description, "params")) {
        if (strcmp(row_text(param, "when"), "action") != 0)
            hub_send(hub, &member->peer, member->name, row_text(param, "name"));
    }
}

static void hub_take(Hub *hub, const Request *request, const Peer *from) {
    const char *path = strchr(request->address + 1, '/');
    if (!path)
        return;
    if (strcmp(path, "/description") == 0) {
        const char *json = request->count > 0 ? request->arguments[0].text : nullptr;
        const Member *member = json ? roster_describe(&hub->roster, json, from) : nullptr;
        if (member)
            hub_ask_values(hub, member);
        return;
    }
    if (roster_hear(&hub->roster, request->address, from))
        store_put(&hub->store, request);
    hub_ask_description(hub, from);
}

void hub_hear(Hub *hub, const char *bytes, size_t size, const Peer *from) {
    Packet packet;
    if (!packet_decode(&packet, bytes, size, &(Error){}))
        return;
    pthread_mutex_lock(&hub->lock);
    for (int i = 0; i < packet.count; i++)
        hub_take(hub, &packet.requests[i], from);
    pthread_mutex_unlock(&hub->lock);
    packet_free(&packet);
}

static void hub_drain(Hub *hub, int socket) {
    Peer from;
    while (udp_refusal(socket, &from))
        continue;
    for (int i = 0, size; i < DATAGRAMS_PER_TURN; i++) {
        if ((size = udp_receive(socket, hub->incoming, &from)) < 0)
            return;
        if (socket == hub->control)
            hub_relay(hub, hub->incoming, size);
        else
            hub_hear(hub, hub->incoming, size, &from);
    }
}

void hub_serve(Hub *hub) {
    pthread_mutex_lock(&hub->lock);
    if (clock_now() >= hub->next_round)
        hub_begin_round(hub);
    pthread_mutex_unlock(&hub->lock);
    struct pollfd sockets[] = {{hub->control, POLLIN}, {hub->reports, POLLIN}};
    poll(sockets, COUNT(sockets), 100);
    for (int i = 0; i < COUNT(sockets); i++)
        if (sockets[i].revents)
            hub_drain(hub, sockets[i].fd);
}

void hub_unsubscribe(Hub *hub) {
    pthread_mutex_lock(&hub->lock);
    for (int i = 0; i < hub->roster.count; i++)
        hub_send(hub, &hub->roster.members[i].peer, hub->roster.members[i].name, "unsubscribe");
    pthread_mutex_unlock(&hub->lock);
}

static bool hub_give_clients(Hub *hub, const DisplayOptions *options, Error *error) {
    Peer own = udp_address(hub->reports);
    if (options->client.count > MAX_MEMBERS)
        return fail_input(error, "--client: the display shows at most %d clients", MAX_MEMBERS);
    for (int i = 0; i < options->client.count; i++) {
        const char *text = ((char **)options->client.items)[i];
        Peer *peer = &hub->given[hub->given_count++];
        if (!peer_parse(peer, text, error))
            return fail_within(error, "--client");
        if (peer->any.sa_family != own.any.sa_family ||
            (peer_is_loopback(&own) && !peer_is_loopback(peer)))
            return fail_input(error,
                              "--client: %s cannot be reached from %s; set --osc-bind to this "
                              "machine's address on that network",
                              text, options->osc_bind);
    }
    const char *loopback = own.any.sa_family == AF_INET ? "127.0.0.1" : "::1";
    for (int i = 0; options->discover && i < STANDARD_PORTS; i++)
        if (!peer_resolve(&hub->given[hub->given_count++], loopback, FIRST_STANDARD_PORT + i,
                          error))
            return false;
    return true;
}

Hub *hub_open(const DisplayOptions *options, Error *error) {
    Hub *hub = memory_new(sizeof *hub);
    pthread_mutex_init(&hub->lock, nullptr);
    store_init(&hub->store);
    hub->control = -1;
    // Commands come in only where the page does, so that hearing a remote client opens no way in.
    if ((hub->reports = udp_listen(options->osc_bind, options->osc_port, error)) >= 0 &&
        hub_give_clients(hub, options, error) &&
        (hub->control = udp_listen(options->http_bind, display_query_port(options), error)) >= 0)
        return hub;
    hub_close(hub);
    return nullptr;
}

void hub_close(Hub *hub) {
    if (!hub)
        return;
    close(hub->reports);
    close(hub->control);
    roster_clear(&hub->roster);
    store_free(&hub->store);
    pthread_mutex_destroy(&hub->lock);
    free(hub);
}

static int socket_port(int socket) {
    Peer own = udp_address(socket);
    return peer_port(&own);
}

int hub_report_port(const Hub *hub) { return socket_port(hub->reports); }

int hub_control_port(const Hub *hub) { return socket_port(hub->control); }

void hub_relay(Hub *hub, const char *bytes, size_t size) {
    Packet packet;
    if (!packet_decode(&packet, bytes, size, &(Error){}))
        return;
    const char *address = packet.count > 0 ? packet.requests[0].address : "/";
    bool pattern = strcspn(address + 1, "*?[{") < strcspn(address + 1, "/"); // each client matches
    pthread_mutex_lock(&hub->lock);
    const Member *named = roster_find(&hub->roster, address);
    for (int i = 0; i < hub->roster.count; i++)
        if (pattern || &hub->roster.members[i] == named)
            udp_send(hub->reports, &hub->roster.members[i].peer, bytes, size);
    pthread_mutex_unlock(&hub->lock);
    packet_free(&packet);
}

bool hub_query(Hub *hub, const char *address) {
    pthread_mutex_lock(&hub->lock);
    const Member *member = roster_find(&hub->roster, address);
    if (member)
        hub_send(hub, &member->peer, nullptr, address);
    bool answers = member && member->described && !member_is_silent(member);
    pthread_mutex_unlock(&hub->lock);
    return answers;
}

cJSON *hub_descriptions(Hub *hub) {
    cJSON *all = cJSON_CreateArray();
    pthread_mutex_lock(&hub->lock);
    for (int i = 0; i < hub->roster.count; i++)
        cJSON_AddItemToArray(all, cJSON_Duplicate(hub->roster.members[i].description, true));
    pthread_mutex_unlock(&hub->lock);
    return all;
}

bool hub_latest(Hub *hub, const char *address, Packet *packet, char **bytes) {
    pthread_mutex_lock(&hub->lock);
    const Entry *entry = store_find(&hub->store, address);
    size_t size = entry ? entry->size : 0;
    *bytes = entry ? memcpy(memory_new(size), entry->bytes, size) : nullptr;
    pthread_mutex_unlock(&hub->lock);
    return *bytes && packet_decode(packet, *bytes, size, &(Error){});
}

uint64_t hub_serial(Hub *hub, const char *address) {
    pthread_mutex_lock(&hub->lock);
    const Entry *entry = store_find(&hub->store, address);
    uint64_t serial = entry ? entry->serial : 0;
    pthread_mutex_unlock(&hub->lock);
    return serial;
}

static void element_write(FILE *stream, const char *bytes, size_t size) {
    if (size > 0) {
        fwrite(&(uint32_t){htonl(size)}, 4, 1, stream);
        fwrite(bytes, 1, size, stream);
    }
}

static void hub_write(Hub *hub, FILE *stream, Message message) {
    element_write(stream, hub->outgoing, message_encode(hub->outgoing, nullptr, &message));
}

void hub_write_roster(Hub *hub, uint64_t *seen, FILE *stream) {
    pthread_mutex_lock(&hub->lock);
    for (int i = 0; i < hub->roster.count; i++) {
        const Member *member = &hub->roster.members[i];
        if (member->serial > *seen)
            hub_write(hub, stream, (Message){"/description", "s", {{.s = member->json}}});
        AUTO_FREE char *host = peer_host(&member->peer);
        AUTO_FREE char *where = text_format("%s:%d", host, peer_port(&member->peer));
        float silence = 1e-9F * (float)(clock_now() - member->heard);
        hub_write(hub, stream,
                  (Message){"/client", "ssf", {{.s = member->name}, {.s = where}, {.f = silence}}});
    }
    *seen = hub->roster.serial;
    pthread_mutex_unlock(&hub->lock);
}

void hub_write_news(Hub *hub, uint64_t *seen, FILE *stream) {
    int64_t now = clock_now();
    size_t written = 0;
    pthread_mutex_lock(&hub->lock);
    for (const Entry *entry = store_after(&hub->store, *seen); entry && written < MAX_NEWS_BYTES;
         entry = TAILQ_NEXT(entry, order)) {
        if (entry->expiry > now)
            element_write(stream, entry->bytes, entry->size);
        written += entry->size;
        *seen = entry->serial;
    }
    pthread_mutex_unlock(&hub->lock);
}
