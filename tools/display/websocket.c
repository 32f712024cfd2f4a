// Reads and writes WebSocket frames.
#include "tools/display/websocket.h"

#include <endian.h>

constexpr int FINAL = 0x80;
constexpr int MASKED = 0x80;
constexpr int LONGEST_SHORT = 125;
constexpr int SIZE_IN_2 = 126;
constexpr int SIZE_IN_8 = 127;
constexpr int CLOSE_NORMAL = 1000;
constexpr int CLOSE_MALFORMED = 1002;
constexpr int CLOSE_TOO_LARGE = 1009;

typedef struct {
    int kind; // with the reserved bits, which must be zero
    bool final, masked;
    uint64_t size;
} Head;

static bool bytes_read(int socket, void *bytes, size_t size) {
    return !size || recv(socket, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

static int size_bytes(int code) { return code == SIZE_IN_8 ? 8 : code == SIZE_IN_2 ? 2 : 0; }

static bool head_read(int socket, Head *head) {
    uint8_t start[2];
    if (!bytes_read(socket, start, sizeof start))
        return false;
    int code = start[1] & ~MASKED, extra = size_bytes(code);
    uint64_t wide = 0;
    bool done = bytes_read(socket, (char *)(&wide + 1) - extra, extra);
    *head = (Head){start[0] & ~FINAL, start[0] & FINAL, start[1] & MASKED,
                   extra ? be64toh(wide) : (uint64_t)code};
    return done;
}

static bool payload_read(int socket, char *bytes, size_t size) {
    char mask[4];
    if (!bytes_read(socket, mask, sizeof mask) || !bytes_read(socket, bytes, size))
        return false;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(bytes[i] ^ mask[i % sizeof mask]);
    return true;
}

static bool websocket_end(const WebSocket *link, uint16_t reason) {
    websocket_write(link, FRAME_CLOSE, &(uint16_t){htons(reason)}, 2);
    return false;
}

static bool control_read(const WebSocket *link, Head head) {
    char bytes[LONGEST_SHORT];
    if (head.kind > FRAME_PONG || !head.final || head.size > sizeof bytes)
        return websocket_end(link, CLOSE_MALFORMED);
    if (!payload_read(link->socket, bytes, head.size) || head.kind == FRAME_CLOSE)
        return websocket_end(link, CLOSE_NORMAL);
    return head.kind == FRAME_PONG || websocket_write(link, FRAME_PONG, bytes, head.size);
}

bool websocket_read(WebSocket *link) {
    if (link->whole) {
        link->kind = FRAME_MORE;
        link->whole = false;
        link->size = 0;
    }
    Head head;
    if (!head_read(link->socket, &head))
        return false;
    if (head.masked && head.kind >= FRAME_CLOSE)
        return control_read(link, head);
    bool begun = link->kind != FRAME_MORE;
    if (!head.masked || head.kind > FRAME_BINARY || (head.kind == FRAME_MORE) != begun)
        return websocket_end(link, CLOSE_MALFORMED);
    if (head.size > sizeof link->bytes - link->size)
        return websocket_end(link, CLOSE_TOO_LARGE);
    if (!payload_read(link->socket, link->bytes + link->size, head.size))
        return false;
    link->kind = begun ? link->kind : (FrameKind)head.kind;
    link->whole = head.final;
    link->size += head.size;
    return true;
}

bool websocket_write(const WebSocket *link, FrameKind kind, const void *bytes, size_t size) {
    int code = size > UINT16_MAX ? SIZE_IN_8 : size > LONGEST_SHORT ? SIZE_IN_2 : (int)size;
    size_t extra = size_bytes(code);
    uint8_t start[2] = {FINAL | kind, code};
    uint64_t wide = htobe64(size);
    struct iovec parts[] = {
        {start, sizeof start}, {(char *)(&wide + 1) - extra, extra}, {(void *)bytes, size}};
    struct msghdr frame = {.msg_iov = parts, .msg_iovlen = COUNT(parts)};
    return sendmsg(link->socket, &frame, MSG_NOSIGNAL) == (ssize_t)(sizeof start + extra + size);
}
