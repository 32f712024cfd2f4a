// Checks a request's Host and Origin headers.
//
// A foreign Origin is another site's script. A foreign Host is another site's name that has been
// pointed at this machine, which would make the browser take that site's script for ours.
#include "tools/display/guard.h"

#include "common/osc/udp.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

// Without its port or brackets; nullptr if it is malformed. Any port will do: tunnels change it.
static char *host_name(const char *host) {
    int bracket = host[0] == '[';
    int length = (int)strcspn(host + bracket, bracket ? "]" : ":");
    const char *rest = host + bracket + length;
    if (bracket && *rest++ != ']')
        return nullptr;
    if (*rest && (*rest != ':' || rest[1 + strspn(rest + 1, "0123456789")]))
        return nullptr;
    return text_format("%.*s", length, host + bracket);
}

// Numeric addresses only: to look a name up would be to trust its owner.
static bool peer_from_numbers(Peer *peer, const char *name) {
    *peer = (Peer){.v6 = {.sin6_family = strchr(name, ':') ? AF_INET6 : AF_INET}};
    return inet_pton(peer->any.sa_family, name,
                     strchr(name, ':') ? (void *)&peer->v6.sin6_addr : &peer->v4.sin_addr) == 1;
}

static bool machine_has_address(const Peer *peer) {
    struct ifaddrs *all;
    if (getifaddrs(&all))
        return false;
    bool found = false;
    for (const struct ifaddrs *one = all; one && !found; one = one->ifa_next)
        found = one->ifa_addr && peer_equal(peer, (const Peer *)one->ifa_addr);
    freeifaddrs(all);
    return found;
}

static bool machine_has_name(const char *name) {
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, HOST_NAME_MAX);
    AUTO_FREE char *local = text_format("%.*s.local", (int)strcspn(own, "."), own);
    return strcasecmp(name, own) == 0 || strcasecmp(name, local) == 0;
}

static bool guard_knows_host(const Guard *guard, const char *host) {
    AUTO_FREE char *name = host_name(host);
    if (!name)
        return false;
    for (int i = 0; i < guard->names->count; i++)
        if (strcasecmp(name, ((char **)guard->names->items)[i]) == 0)
            return true;
    Peer peer;
    if (peer_from_numbers(&peer, name))
        return peer_is_loopback(&peer) || (guard->networked && machine_has_address(&peer));
    return strcasecmp(name, "localhost") == 0 || (guard->networked && machine_has_name(name));
}

static bool origin_is_host(const char *origin, const char *host) {
    const char *after_scheme = strstr(origin, "://");
    return host && after_scheme && strcasecmp(after_scheme + 3, host) == 0;
}

const char *guard_objection(const Guard *guard, const char *host, const char *origin) {
    if (host && !guard_knows_host(guard, host))
        return "The Host header does not name this machine. If it should, use --allow-host.\n";
    if (origin && !origin_is_host(origin, host))
        return "The Origin header names another site, which may not use the display.\n";
    return nullptr;
}
