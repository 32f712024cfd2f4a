// The clients that the display knows: their names, where they are, and what they say of themselves.
#pragma once

#include "common/osc/udp.h"

#include <cjson/cJSON.h>

constexpr int MAX_MEMBERS = 32;

typedef struct {
    const char *name; // inside `description`
    cJSON *description;
    char *json;      // the same as text
    uint64_t serial; // rises with each new description
    bool described;  // false if it is known only by what it sends
    bool contested;  // another client has claimed the name, and the user has been told
    Peer peer;
    int64_t heard; // on clock_now()
} Member;

typedef struct {
    Member members[MAX_MEMBERS];
    int count;
    uint64_t serial;
} Roster;

Member *roster_find(Roster *, const char *address); // by the name that the address begins with

// These give the member that the message counts for, or nullptr. A name belongs to one sender for
// as long as that sender keeps answering.
Member *roster_describe(Roster *, const char *json, const Peer *from);
Member *roster_hear(Roster *, const char *address, const Peer *from);

bool member_is_silent(const Member *); // it has missed its last answers
void roster_prune(Roster *);           // forgets those that have long been silent
void roster_clear(Roster *);

// A text field of a description or of one of its rows; "" if there is none.
const char *row_text(const cJSON *row, const char *field);

char *peer_host(const Peer *); // numeric, and in brackets for IPv6; the caller frees it
