// Keeps the latest message for each address.
#include "tools/display/store.h"

#include <lo/lo.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ACTION HSEARCH_ACTION // param.h has taken the name
#include <search.h>
#undef ACTION

constexpr int STORE_BUDGET = 2 << 20;  // bytes
constexpr int ENTRY_OVERHEAD = 128;    // bytes
#define EVENT_LIFE INT64_C(2000000000) // nanoseconds

static int entry_compare(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    int order = strcmp(a->bytes, b->bytes);
    return order ? order : (a->track > b->track) - (a->track < b->track);
}

static void store_drop(Store *store, Entry *entry) {
    tdelete(entry, &store->index, entry_compare);
    TAILQ_REMOVE(&store->entries, entry, order);
    store->bytes -= entry->size + ENTRY_OVERHEAD;
    free(entry->bytes);
    free(entry);
}

// Readers then need know only three types, whatever the sender used.
static char *request_encode(const Request *request, size_t *size) {
    lo_message message = lo_message_new();
    const char *type = request->types;
    for (int i = 0; i < request->count; i++, type++) {
        const Argument *argument = &request->arguments[i];
        type += strspn(type, "NI"); // these have no argument
        if (argument->text)
            lo_message_add_string(message, argument->text);
        else if (*type == 'i')
            lo_message_add_int32(message, (int32_t)argument->number);
        else
            lo_message_add_float(message, (float)argument->number);
    }
    char *bytes = memory_new(lo_message_length(message, request->address));
    lo_message_serialise(message, request->address, bytes, size);
    lo_message_free(message);
    return bytes;
}

static Entry *entry_new(const Request *request) {
    const char *last = strrchr(request->address, '/');
    bool of_track = strcmp(last, "/doa") == 0 || strcmp(last, "/lost") == 0;
    bool event = of_track || strcmp(last, "/error") == 0;
    Entry *entry = memory_new(sizeof *entry);
    entry->bytes = request_encode(request, &entry->size);
    entry->expiry = event ? clock_now() + EVENT_LIFE : NO_DEADLINE;
    if (of_track && request->count > 0 && isfinite(request->arguments[0].number))
        entry->track = request->arguments[0].number;
    return entry;
}

void store_init(Store *store) {
    *store = (Store){};
    TAILQ_INIT(&store->entries);
}

void store_free(Store *store) {
    while (!TAILQ_EMPTY(&store->entries))
        store_drop(store, TAILQ_FIRST(&store->entries));
}

void store_put(Store *store, const Request *request) {
    Entry *entry = entry_new(request);
    Entry **older = tfind(entry, &store->index, entry_compare);
    if (older)
        store_drop(store, *older);
    entry->serial = ++store->serial;
    store->bytes += entry->size + ENTRY_OVERHEAD;
    tsearch(entry, &store->index, entry_compare);
    TAILQ_INSERT_TAIL(&store->entries, entry, order);
    while (store->bytes > STORE_BUDGET)
        store_drop(store, TAILQ_FIRST(&store->entries));
}

const Entry *store_find(const Store *store, const char *address) {
    Entry **found = tfind(&(Entry){.bytes = (char *)address}, &store->index, entry_compare);
    return found ? *found : nullptr;
}

const Entry *store_after(Store *store, uint64_t serial) {
    const Entry *oldest = nullptr, *entry;
    TAILQ_FOREACH_REVERSE(entry, &store->entries, Entries, order) {
        if (entry->serial <= serial)
            break;
        oldest = entry;
    }
    return oldest;
}
