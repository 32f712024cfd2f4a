// Admits, replaces and forgets clients.
#include "tools/display/roster.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

constexpr int SILENT_SECONDS = 2;
constexpr int FORGOTTEN_SECONDS = 300;
// These keep the OSCQuery tree that is made from a description small and shallow.
constexpr int MAX_NAME = 64;
constexpr int MAX_DEPTH = 16;

const char *row_text(const cJSON *row, const char *field) {
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(row, field));
    return text ? text : "";
}

char *peer_host(const Peer *peer) {
    char host[INET6_ADDRSTRLEN] = "";
    if (peer->any.sa_family == AF_INET)
        return text_format("%s", inet_ntop(AF_INET, &peer->v4.sin_addr, host, sizeof host));
    return text_format("[%s]", inet_ntop(AF_INET6, &peer->v6.sin6_addr, host, sizeof host));
}

static bool address_is_under(const char *address, const char *name) {
    size_t length = strlen(name);
    return strncmp(address + 1, name, length) == 0 && address[length + 1] == '/';
}

static bool member_silent_for(const Member *member, int seconds) {
    return clock_now() - member->heard > seconds * INT64_C(1000000000);
}

bool member_is_silent(const Member *member) { return member_silent_for(member, SILENT_SECONDS); }

static bool member_admits(const Member *member, const Peer *from) {
    return peer_equal(&member->peer, from) || !member->described || member_is_silent(member);
}

static void roster_remove(Roster *roster, Member *member) {
    cJSON_Delete(member->description);
    free(member->json);
    *member = roster->members[--roster->count];
}

// Takes `description`. When the roster is full, only a silent member makes way.
static Member *roster_add(Roster *roster, cJSON *description) {
    for (int i = 0; i < roster->count && roster->count == MAX_MEMBERS; i++)
        if (member_is_silent(&roster->members[i]))
            roster_remove(roster, &roster->members[i]);
    if (roster->count == MAX_MEMBERS) {
        cJSON_Delete(description);
        return nullptr;
    }
    Member *member = &roster->members[roster->count++];
    *member = (Member){.name = row_text(description, "name"),
                       .description = description,
                       .json = cJSON_PrintUnformatted(description),
                       .serial = ++roster->serial};
    return member;
}

// For a sender that cannot be asked, such as a remote client that listens on loopback only. Its
// type shows in its name, or in a meter that only that type has.
static Member *roster_add_undescribed(Roster *roster, const char *address) {
    static const struct {
        const char *type, *meter;
    } types[] = {{"anc", "/attenuation"}, {"localizer", "/doa"}, {"fmgen", "/bank"}, {"room", ""}};
    int length = (int)strcspn(address + 1, "/");
    for (int i = 0; i < COUNT(types) && length > 0 && length <= MAX_NAME; i++)
        if (address_is_under(address, types[i].type) ||
            strcmp(address + 1 + length, types[i].meter) == 0) {
            AUTO_FREE char *name = text_format("%.*s", length, address + 1);
            cJSON *description = cJSON_CreateObject();
            cJSON_AddStringToObject(description, "name", name);
            cJSON_AddStringToObject(description, "type", types[i].type);
            return roster_add(roster, description);
        }
    return nullptr;
}

static bool json_is_shallow(const cJSON *json, int depth) {
    const cJSON *child;
    cJSON_ArrayForEach(child, json) {
        if (depth == MAX_DEPTH || !json_is_shallow(child, depth + 1))
            return false;
    }
    return true;
}

static bool row_is_named(const cJSON *row) {
    static const char *const short_fields[] = {"name", "singular", "types"};
    for (int i = 0; i < COUNT(short_fields); i++)
        if (strlen(row_text(row, short_fields[i])) > MAX_NAME)
            return false;
    return *row_text(row, "name");
}

static bool rows_are_named(const cJSON *rows) {
    const cJSON *row;
    cJSON_ArrayForEach(row, rows) {
        const cJSON *item = cJSON_GetObjectItem(row, "item");
        if (!row_is_named(row) || (item && !rows_are_named(item)))
            return false;
    }
    return cJSON_IsArray(rows);
}

static bool description_is_sound(const cJSON *description) {
    return json_is_shallow(description, 0) && row_is_named(description) &&
           !strchr(row_text(description, "name"), '/') &&
           rows_are_named(cJSON_GetObjectItem(description, "params")) &&
           rows_are_named(cJSON_GetObjectItem(description, "meters"));
}

static void member_contest(Member *member, const Peer *from) {
    AUTO_FREE char *host = peer_host(from);
    if (!member->contested)
        say("a second client named \"%s\" at %s:%d is not shown: give it another --name",
            member->name, host, peer_port(from));
    member->contested = true;
}

Member *roster_find(Roster *roster, const char *address) {
    for (int i = 0; i < roster->count; i++)
        if (address_is_under(address, roster->members[i].name))
            return &roster->members[i];
    return nullptr;
}

Member *roster_describe(Roster *roster, const char *json, const Peer *from) {
    cJSON *description = cJSON_Parse(json);
    if (!description_is_sound(description)) {
        cJSON_Delete(description);
        return nullptr;
    }
    AUTO_FREE char *address = text_format("/%s/", row_text(description, "name"));
    Member *member = roster_find(roster, address);
    if (member && !member_admits(member, from)) {
        member_contest(member, from);
        cJSON_Delete(description);
        return nullptr;
    }
    AUTO_FREE char *printed = cJSON_PrintUnformatted(description);
    if (member && strcmp(member->json, printed) == 0) {
        cJSON_Delete(description);
    } else {
        if (member)
            roster_remove(roster, member);
        if (!(member = roster_add(roster, description)))
            return nullptr;
    }
    member->described = true;
    member->peer = *from;
    member->heard = clock_now();
    return member;
}

Member *roster_hear(Roster *roster, const char *address, const Peer *from) {
    Member *member = roster_find(roster, address);
    if (!member)
        member = roster_add_undescribed(roster, address);
    if (!member || !member_admits(member, from))
        return nullptr;
    member->described &= peer_equal(&member->peer, from);
    member->peer = *from;
    member->heard = clock_now();
    return member;
}

void roster_prune(Roster *roster) {
    for (int i = roster->count - 1; i >= 0; i--)
        if (member_silent_for(&roster->members[i], FORGOTTEN_SECONDS))
            roster_remove(roster, &roster->members[i]);
}

void roster_clear(Roster *roster) {
    while (roster->count)
        roster_remove(roster, roster->members);
}
