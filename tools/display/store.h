// The latest OSC message for each address, in order of arrival and within a fixed budget.
#pragma once

#include "common/osc/packet.h"

#include <sys/queue.h>

typedef struct Entry {
    TAILQ_ENTRY(Entry) order;
    uint64_t serial; // rises with each arrival
    int64_t expiry;  // on clock_now(); an event is not news after this
    double track;    // tells apart the sources that share one address
    char *bytes;     // a message of i, f and s only; it begins with its address
    size_t size;
} Entry;

typedef struct {
    TAILQ_HEAD(Entries, Entry) entries; // oldest first
    void *index;                        // for tsearch
    uint64_t serial;
    size_t bytes;
} Store;

void store_init(Store *);
void store_free(Store *);
void store_put(Store *, const Request *); // drops the oldest entries to make room
const Entry *store_find(const Store *, const char *address);
const Entry *store_after(Store *, uint64_t serial); // the oldest later one, or nullptr
