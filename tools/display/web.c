// Starts CivetWeb, and answers or refuses each request.
#include "tools/display/web.h"

#include "tools/display/assets.h"
#include "tools/display/guard.h"
#include "tools/display/oscquery.h"
#include "tools/display/roster.h"
#include "tools/display/stream.h"

#include <civetweb.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Each WebSocket holds a thread of its own; the spare ones answer plain requests.
constexpr int MAX_STREAMS = 32;
constexpr int SPARE_THREADS = 16;
constexpr int PATIENCE_SECONDS = 5;

struct Web {
    struct mg_context *server;
    DisplayOptions *options;
    Hub *hub;
    Guard guard;
    atomic_int streams; // open now
    char *address;
    atomic_int query_port;
    _Atomic(char *) complaint; // CivetWeb's first, which tells why it did not start
};

static Web *web_of(const struct mg_connection *connection) {
    return mg_get_user_data(mg_get_context(connection));
}

// The page loads nothing from elsewhere, and no other page may frame it to steal a click.
static int respond(struct mg_connection *connection, int status, const char *type, const void *body,
                   size_t size) {
    mg_printf(connection,
              "HTTP/1.1 %d %s\r\nContent-Type: %s; charset=utf-8\r\nContent-Length: %zu\r\n"
              "Content-Security-Policy: default-src 'self'; frame-ancestors 'none'\r\n"
              "X-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\n"
              "Connection: close\r\n\r\n",
              status, mg_get_response_code_text(connection, status), type, size);
    if (strcmp(mg_get_request_info(connection)->request_method, "HEAD") != 0)
        mg_write(connection, body, size);
    return status;
}

static int refuse(struct mg_connection *connection, int status, const char *why) {
    return respond(connection, status, "text/plain", why, strlen(why));
}

static bool header_holds(const struct mg_connection *connection, const char *name,
                         const char *word) {
    const char *value = mg_get_header(connection, name);
    return value && strcasestr(value, word);
}

// Both ports serve everything, and differ only in what "/" is for a caller with no preference.
static bool wants_page(const struct mg_connection *connection) {
    const struct mg_request_info *request = mg_get_request_info(connection);
    const char *query = request->query_string ? request->query_string : "";
    if (strcmp(request->local_uri, "/") != 0 || oscquery_has_attribute(query))
        return false;
    return strcmp(query, "HTML") == 0 || header_holds(connection, "Accept", "text/html") ||
           (request->server_port != web_of(connection)->query_port &&
            !header_holds(connection, "Accept", "application/json"));
}

static int serve(struct mg_connection *connection) {
    const struct mg_request_info *request = mg_get_request_info(connection);
    const char *path = wants_page(connection) ? "/index.html" : request->local_uri;
    for (const Asset *asset = assets; asset->path; asset++)
        if (strcmp(asset->path, path) == 0)
            return respond(connection, 200, mg_get_builtin_mime_type(path), asset->bytes,
                           asset->size);
    AUTO_FREE char *json = nullptr;
    int status = oscquery_answer(web_of(connection)->hub, path, request->query_string, &json);
    return respond(connection, status, "application/json", json, json ? strlen(json) : 0);
}

// Every request passes here first. 0 leaves it to CivetWeb, which then opens the WebSocket.
static int on_request(struct mg_connection *connection) {
    const struct mg_request_info *request = mg_get_request_info(connection);
    const char *objection =
        guard_objection(&web_of(connection)->guard, mg_get_header(connection, "Host"),
                        mg_get_header(connection, "Origin"));
    if (objection)
        return refuse(connection, 403, objection);
    if (strcmp(request->request_method, "GET") != 0 && strcmp(request->request_method, "HEAD") != 0)
        return refuse(connection, 405, "Only GET and HEAD are served.\n");
    return header_holds(connection, "Upgrade", "websocket") ? 0 : serve(connection);
}

// CivetWeb tells only the two ends of a connection, so its socket has to be looked for.
static int socket_of(const struct mg_connection *connection) {
    const struct mg_request_info *request = mg_get_request_info(connection);
    for (int socket = 0, most = getdtablesize(); socket < most; socket++) {
        Peer own = udp_address(socket), caller;
        socklen_t size = sizeof caller;
        char host[sizeof request->remote_addr];
        if (peer_port(&own) == request->server_port && !getpeername(socket, &caller.any, &size) &&
            peer_port(&caller) == request->remote_port &&
            !getnameinfo(&caller.any, size, host, sizeof host, nullptr, 0, NI_NUMERICHOST) &&
            strcmp(host, request->remote_addr) == 0)
            return socket;
    }
    return -1;
}

// A result that is not zero refuses the WebSocket.
static int on_upgrade(const struct mg_connection *connection, void *) {
    return web_of(connection)->streams >= MAX_STREAMS;
}

// Serves the WebSocket to its end, which leaves CivetWeb nothing to read.
static void on_upgraded(struct mg_connection *connection, void *) {
    Web *web = web_of(connection);
    int socket = socket_of(connection);
    if (socket < 0) // the caller has already gone
        return;
    struct timeval patience = {PATIENCE_SECONDS};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    fcntl(socket, F_SETFL, 0);
    web->streams++;
    stream_serve(web->hub, socket);
    web->streams--;
    shutdown(socket, SHUT_RDWR);
}

static int on_complaint(const struct mg_connection *connection, const char *text) {
    char *copy = text_format("%s", text), *none = nullptr;
    if (!atomic_compare_exchange_strong(&web_of(connection)->complaint, &none, copy))
        free(copy);
    return 1;
}

static bool web_start(Web *web, const char *host, const DisplayOptions *options, Error *error) {
    AUTO_FREE char *ports =
        text_format("%s:%d,%s:%d", host, options->http_port, host, display_query_port(options));
    AUTO_FREE char *threads = text_format("%d", MAX_STREAMS + SPARE_THREADS);
    AUTO_FREE char *patience = text_format("%d", 1000 * PATIENCE_SECONDS);
    const char *settings[][2] = {
        {"listening_ports", ports},       {"num_threads", threads}, {"tcp_nodelay", "1"},
        {"request_timeout_ms", patience}, {nullptr, nullptr},
    };
    struct mg_callbacks callbacks = {.begin_request = on_request, .log_message = on_complaint};
    if (!(web->server = mg_start(&callbacks, web, (const char **)settings)))
        return fail_system(error, "cannot serve the page: %s", web->complaint);
    mg_set_websocket_handler(web->server, "/", on_upgrade, on_upgraded, nullptr, nullptr, nullptr);
    return true;
}

Web *web_open(const DisplayOptions *options, Hub *hub, Error *error) {
    Peer own;
    if (!peer_resolve(&own, options->http_bind, 0, error))
        return nullptr;
    Web *web = memory_new(sizeof *web);
    web->hub = hub;
    web->options = params_copy(&display_command.options, options);
    web->guard = (Guard){!peer_is_loopback(&own), &web->options->allow_host};
    AUTO_FREE char *host = peer_host(&own);
    if (!web_start(web, host, options, error)) {
        params_free(&display_command.options, web->options);
        free(web->complaint);
        free(web);
        return nullptr;
    }
    struct mg_server_port ports[2];
    mg_get_server_ports(web->server, COUNT(ports), ports);
    web->query_port = ports[1].port;
    bool everywhere = strcmp(host, "0.0.0.0") == 0 || strcmp(host, "[::]") == 0;
    web->address = text_format("http://%s:%d/", everywhere ? "localhost" : host, ports[0].port);
    return web;
}

const char *web_address(const Web *web) { return web->address; }

int web_query_port(const Web *web) { return web->query_port; }
