// Serves one WebSocket. Each reads the hub at its own pace, so a slow one costs the others nothing.
#include "tools/display/stream.h"

#include "tools/display/roster.h"
#include "tools/display/websocket.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

constexpr int MAX_LISTENED = 4096;
constexpr int MAX_COMMAND_BYTES = MAX_ADDRESS + 64;
constexpr int PUSH_MS = 20;
constexpr int PING_MS = 4000;
constexpr int PINGS_UNANSWERED = 5;
#define MILLISECOND INT64_C(1000000)

typedef struct {
    Hub *hub;
    WebSocket link;
    uint64_t roster_seen, news_seen; // by CHANGES
    uint64_t pushed_seen;            // by LISTEN
    char *listened[MAX_LISTENED];
    int listened_count;
    int64_t next_push, next_ping; // on clock_now()
    int pings;                    // since it was last heard
} Stream;

static bool stream_send_changes(Stream *stream) {
    [[gnu::nonstring]] static const char header[16] = "#bundle\0\0\0\0\0\0\0\0\1";
    AUTO_FREE char *bytes = nullptr;
    size_t size;
    FILE *bundle = open_memstream(&bytes, &size);
    if (!bundle)
        return false;
    fwrite(header, 1, sizeof header, bundle);
    hub_write_roster(stream->hub, &stream->roster_seen, bundle);
    hub_write_news(stream->hub, &stream->news_seen, bundle);
    return fclose(bundle) == 0 && websocket_write(&stream->link, FRAME_BINARY, bytes, size);
}

// Gives the count if the address is not there.
static int stream_index(const Stream *stream, const char *address) {
    int index = 0;
    while (index < stream->listened_count && strcmp(stream->listened[index], address) != 0)
        index++;
    return index;
}

static bool stream_push(Stream *stream) {
    if (!stream->listened_count || clock_now() < stream->next_push)
        return true;
    stream->next_push = clock_now() + PUSH_MS * MILLISECOND;
    AUTO_FREE char *bytes = nullptr;
    size_t size;
    FILE *news = open_memstream(&bytes, &size);
    if (!news)
        return false;
    hub_write_news(stream->hub, &stream->pushed_seen, news);
    bool sent = fclose(news) == 0;
    for (size_t at = 0, length; sent && at < size; at += 4 + length) {
        length = ntohl(*(const uint32_t *)(bytes + at));
        if (stream_index(stream, bytes + at + 4) < stream->listened_count)
            sent = websocket_write(&stream->link, FRAME_BINARY, bytes + at + 4, length);
    }
    return sent;
}

// Finds out a browser that has vanished, which would hold its place for ever.
static bool stream_ping(Stream *stream) {
    if (clock_now() < stream->next_ping)
        return true;
    stream->next_ping = clock_now() + PING_MS * MILLISECOND;
    return stream->pings++ < PINGS_UNANSWERED && websocket_write(&stream->link, FRAME_PING, "", 0);
}

static void stream_set_listening(Stream *stream, const char *address, bool listen) {
    int index = stream_index(stream, address);
    if (listen && index == stream->listened_count && index < MAX_LISTENED) {
        stream->listened[stream->listened_count++] = text_format("%s", address);
    } else if (!listen && index < stream->listened_count) {
        free(stream->listened[index]);
        stream->listened[index] = stream->listened[--stream->listened_count];
    }
}

static bool stream_obey(Stream *stream, const char *json, size_t size) {
    cJSON *order = size <= MAX_COMMAND_BYTES ? cJSON_ParseWithLength(json, size) : nullptr;
    const char *command = row_text(order, "COMMAND");
    if (strcmp(command, "LISTEN") == 0 || strcmp(command, "IGNORE") == 0)
        stream_set_listening(stream, row_text(order, "DATA"), strcmp(command, "LISTEN") == 0);
    bool open = strcmp(command, "CHANGES") != 0 || stream_send_changes(stream);
    cJSON_Delete(order);
    return open;
}

static bool stream_receive(Stream *stream) {
    WebSocket *link = &stream->link;
    int patience = stream->listened_count ? PUSH_MS : PING_MS;
    if (poll(&(struct pollfd){link->socket, POLLIN}, 1, patience) <= 0)
        return true;
    if (!websocket_read(link))
        return false;
    stream->pings = 0;
    if (link->whole && link->kind == FRAME_BINARY)
        hub_relay(stream->hub, link->bytes, link->size);
    return !link->whole || link->kind != FRAME_TEXT || stream_obey(stream, link->bytes, link->size);
}

void stream_serve(Hub *hub, int socket) {
    AUTO_FREE Stream *stream = memory_new(sizeof *stream);
    stream->hub = hub;
    stream->link.socket = socket;
    stream->next_ping = clock_now() + PING_MS * MILLISECOND;
    while (stream_receive(stream) && stream_push(stream) && stream_ping(stream))
        continue;
    for (int i = 0; i < stream->listened_count; i++)
        free(stream->listened[i]);
}
