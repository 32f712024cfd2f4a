// Targets for what the display takes from clients and from browsers.
#include "clients/fmgen/fmgen.h"
#include "common/live/description.h"
#include "tests/fuzz/fuzz.h"
#include "tools/display/guard.h"
#include "tools/display/oscquery.h"
#include "tools/display/stream.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Hub *hub_new() {
    DisplayOptions options = {.http_bind = "127.0.0.1", .osc_bind = "127.0.0.1"};
    Hub *hub = hub_open(&options, &(Error){});
    assert(hub);
    return hub;
}

static void hub_tell(Hub *hub, const Peer *from, Message message) {
    static char bytes[MAX_DATAGRAM];
    hub_hear(hub, bytes, message_encode(bytes, "fmgen", &message), from);
}

static void query_check(Hub *hub, const char *path, const char *attribute) {
    AUTO_FREE char *json = nullptr;
    int status = oscquery_answer(hub, path, attribute, &json);
    cJSON *parsed = json ? cJSON_Parse(json) : nullptr;
    assert((status == 200) == cJSON_IsObject(parsed));
    cJSON_Delete(parsed);
}

// Sends the bytes to the display's end of a WebSocket, and leaves.
static void stream_feed(Hub *hub, const char *bytes, size_t size) {
    int ends[2];
    assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0);
    assert(write(ends[0], bytes, size) == (ssize_t)size);
    shutdown(ends[0], SHUT_WR);
    stream_serve(hub, ends[1]);
    close(ends[0]);
    close(ends[1]);
}

// Each line is a client's description, a datagram, or empty: a pause, and then another sender.
void fuzz_client(char *bytes, size_t size) {
    static const char changes[] = "\x81\x95\0\0\0\0{\"COMMAND\":\"CHANGES\"}";
    Hub *hub = hub_new();
    Peer from = {.v4 = {AF_INET}};
    size_t length;
    for (char *line; (line = line_take(&bytes, &size, &length));) {
        AUTO_FREE char *exact = memcpy(memory_new(length), line, length);
        if (!length) {
            clock_sleep(1.5);
            peer_set_port(&from, !peer_port(&from));
        } else if (line[0] == '{') {
            hub_tell(hub, &from, (Message){"description", "s", {{.s = line}}});
        } else {
            hub_hear(hub, exact, length, &from);
        }
    }
    query_check(hub, "/", nullptr);
    stream_feed(hub, changes, sizeof changes - 1);
    hub_close(hub);
}

static Hub *hub_with_bank() {
    Hub *hub = hub_new();
    Peer from = {.v4 = {AF_INET}};
    Settings *settings = settings_new(&fmgen_client);
    AUTO_FREE char *description = description_new(settings);
    settings_free(settings);
    hub_tell(hub, &from, (Message){"description", "s", {{.s = description}}});
    hub_tell(hub, &from, (Message){"generators", "i", {{.i = 20}}});
    hub_tell(hub, &from, (Message){"gain", "f", {{.f = -3}}});
    return hub;
}

// No page may pass whose origin is not the host, nor any host but this machine's and the one named.
static void headers_check(const char *host, const char *origin, bool networked) {
    List names = {(char *[]){"studio.test"}, 1};
    if (guard_objection(&(Guard){networked, &names}, host, origin))
        return;
    assert(!origin || strcasestr(origin, host));
    const char *name = host + (host[0] == '[');
    assert(networked || !strncasecmp(name, "studio.test", 11) ||
           !strncasecmp(name, "localhost", 9) || !strncmp(name, "127.", 4) ||
           (host[0] == '[' && strchr("0:", name[0])));
}

// The first line tells what follows: Host and Origin, a path and its query, or WebSocket frames.
void fuzz_browser(char *bytes, size_t size) {
    static Hub *hub;
    hub = hub ? hub : hub_with_bank();
    size_t length;
    const char *first = line_take(&bytes, &size, &length);
    if (!length)
        stream_feed(hub, bytes, size);
    else if (first[0] == '/')
        query_check(hub, first, bytes);
    else
        headers_check(first, bytes, length % 2);
}
