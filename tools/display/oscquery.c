// Builds OSCQuery nodes from the clients' descriptions and latest values.
#include "tools/display/oscquery.h"

#include "tools/display/roster.h"

#include <stdlib.h>
#include <string.h>

enum { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE, ACCESS_BOTH };
constexpr int LISTED_ITEMS =
    8; // of a list; any other item answers when it is asked for by its path
constexpr int LISTED_VALUES = 64;        // likewise for a meter that is longer than this
#define ITEM_PATIENCE INT64_C(500000000) // nanoseconds

typedef struct {
    Hub *hub;
    cJSON *root;
    const char *wanted; // the path that was asked for
} Tree;

static const char *const attributes[] = {"FULL_PATH", "CONTENTS",    "TYPE",
                                         "ACCESS",    "VALUE",       "RANGE",
                                         "UNIT",      "DESCRIPTION", "HOST_INFO"};
static const char *const units[][2] = {
    {"Hz", "time.hz"}, {"s", "time.second"}, {"samples", "time.sample"},  {"m", "distance.m"},
    {"dB", "gain.db"}, {"dBFS", "gain.db"},  {"degrees", "angle.degree"}, {nullptr, nullptr}};
static const char *const type_tags[][2] = {{"none", "N"}, {"bool", "i"}, {"int", "i"},
                                           {"list", "i"}, {"real", "f"}, {"reals", "f"},
                                           {nullptr, "s"}};

// The table's last row holds the result for any other key.
static const char *look_up(const char *const table[][2], const char *key) {
    while ((*table)[0] && strcmp((*table)[0], key) != 0)
        table++;
    return (*table)[1];
}

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static void node_set(cJSON *node, const char *attribute, cJSON *value) {
    cJSON_DeleteItemFromObject(node, attribute);
    cJSON_AddItemToObject(node, attribute, value);
}

static cJSON *node_new(const char *path, size_t length) {
    AUTO_FREE char *own = text_format("%.*s", (int)length, path);
    cJSON *node = cJSON_CreateObject();
    cJSON_AddStringToObject(node, "FULL_PATH", own);
    cJSON_AddNumberToObject(node, "ACCESS", ACCESS_NONE);
    return node;
}

// With `create`, it makes the node and the containers above it; without, it may give nullptr.
static cJSON *tree_node(const Tree *tree, const char *path, bool create) {
    cJSON *node = tree->root;
    for (const char *at = path; node && *(at += strspn(at, "/")); at += strcspn(at, "/")) {
        AUTO_FREE char *name = text_format("%.*s", (int)strcspn(at, "/"), at);
        cJSON *contents = cJSON_GetObjectItem(node, "CONTENTS");
        if (create && !contents)
            contents = cJSON_AddObjectToObject(node, "CONTENTS");
        node = cJSON_GetObjectItemCaseSensitive(contents, name);
        if (create && !node)
            cJSON_AddItemToObject(contents, name, node = node_new(path, at - path + strlen(name)));
    }
    return node;
}

static void node_add_value(const Tree *tree, cJSON *node, const char *path) {
    Packet packet;
    AUTO_FREE char *bytes = nullptr;
    if (!hub_latest(tree->hub, path, &packet, &bytes))
        return;
    const Request *latest = packet.requests;
    if (latest->count > 0 && (latest->count <= LISTED_VALUES || strcmp(path, tree->wanted) == 0)) {
        node_set(node, "TYPE", cJSON_CreateString(latest->types));
        cJSON *values = cJSON_CreateArray();
        for (const Argument *one = latest->arguments; one < latest->arguments + latest->count;
             one++)
            cJSON_AddItemToArray(values, one->text ? cJSON_CreateString(one->text)
                                                   : cJSON_CreateNumber(one->number));
        node_set(node, "VALUE", values);
    }
    packet_free(&packet);
}

// RANGE and UNIT have one entry for each of the node's values.
static void node_set_each(cJSON *node, const char *attribute, cJSON *entry) {
    cJSON *entries = cJSON_CreateArray();
    for (const char *type = row_text(node, "TYPE"); *type; type++)
        cJSON_AddItemToArray(entries, cJSON_Duplicate(entry, true));
    node_set(node, attribute, entries);
    cJSON_Delete(entry);
}

static void node_add_range(cJSON *node, const cJSON *row) {
    static const char *const fields[][2] = {{"min", "MIN"}, {"max", "MAX"}, {"choices", "VALS"}};
    cJSON *range = cJSON_CreateObject();
    if (strcmp(row_text(row, "type"), "bool") == 0) {
        node_set(range, "MIN", cJSON_CreateNumber(0));
        node_set(range, "MAX", cJSON_CreateNumber(1));
    }
    for (int i = 0; i < COUNT(fields); i++)
        if (cJSON_HasObjectItem(row, fields[i][0]))
            node_set(range, fields[i][1],
                     cJSON_Duplicate(cJSON_GetObjectItem(row, fields[i][0]), true));
    if (range->child)
        node_set_each(node, "RANGE", range);
    else
        cJSON_Delete(range);
}

static cJSON *tree_add_method(const Tree *tree, const char *parent, const char *name,
                              const char *types, int access, const char *help) {
    AUTO_FREE char *path = text_format("%s/%s", parent, name);
    cJSON *node = tree_node(tree, path, true);
    node_set(node, "TYPE", cJSON_CreateString(types));
    node_set(node, "ACCESS", cJSON_CreateNumber(access));
    node_set(node, "DESCRIPTION", cJSON_CreateString(help));
    if (access & ACCESS_READ)
        node_add_value(tree, node, path);
    return node;
}

// A parameter or a meter.
static void tree_add_row(const Tree *tree, const char *parent, const cJSON *row, bool writable) {
    const char *type = row_text(row, "type"), *when = row_text(row, "when");
    int access = strcmp(when, "action") == 0                                          ? ACCESS_WRITE
                 : writable && strcmp(when, "live") == 0 && strcmp(type, "list") != 0 ? ACCESS_BOTH
                                                                                      : ACCESS_READ;
    const char *tags = *type ? look_up(type_tags, type) : row_text(row, "types");
    AUTO_FREE char *types = text_format("%.*s", (int)strcspn(tags, "*"), tags);
    cJSON *node =
        tree_add_method(tree, parent, row_text(row, "name"), types, access, row_text(row, "help"));
    node_add_range(node, row);
    const char *unit = look_up(units, row_text(row, "unit"));
    if (unit && strlen(types) == 1)
        node_set_each(node, "UNIT", cJSON_CreateString(unit));
}

static int list_count(Hub *hub, const char *path) {
    Packet packet;
    AUTO_FREE char *bytes = nullptr;
    if (!hub_latest(hub, path, &packet, &bytes))
        return 0;
    double count = packet.requests->count > 0 ? packet.requests->arguments->number : 0;
    packet_free(&packet);
    return count >= 0 && count < 1e9 ? (int)count : 0;
}

// Items are not kept up to date as other values are. The client answers in order, so they have
// arrived once the count, asked for last, has.
static void list_fetch(Hub *hub, const char *list, const char *items, int first, int last) {
    for (int number = first; number <= last; number++) {
        AUTO_FREE char *pattern = text_format("%s/%d/*", items, number);
        hub_query(hub, pattern);
    }
    uint64_t before = hub_serial(hub, list);
    int64_t deadline = hub_query(hub, list) ? clock_now() + ITEM_PATIENCE : 0;
    while (hub_serial(hub, list) == before && clock_now() < deadline)
        clock_sleep(1e-3);
}

static void tree_add_items(const Tree *tree, const char *client, const cJSON *list) {
    AUTO_FREE char *path = text_format("%s/%s", client, row_text(list, "name"));
    AUTO_FREE char *items = text_format("%s/%s", client, row_text(list, "singular"));
    bool live = strcmp(row_text(list, "when"), "live") == 0;
    if (live)
        tree_add_method(tree, items, "add", "N", ACCESS_WRITE, "Adds an item at the end");
    int count = list_count(tree->hub, path), first = 1, last = MIN(count, LISTED_ITEMS);
    if (!begins_with(items, tree->wanted)) {
        const char *rest = begins_with(tree->wanted, items) ? tree->wanted + strlen(items) : "";
        long number = *rest == '/' ? strtol(rest + 1, nullptr, 10) : 0;
        if (number < 1 || number > count)
            return;
        first = last = (int)number;
    }
    if (count > 0)
        list_fetch(tree->hub, path, items, first, last);
    for (int number = first; number <= last; number++) {
        AUTO_FREE char *item = text_format("%s/%d", items, number);
        const cJSON *field;
        cJSON_ArrayForEach(field, cJSON_GetObjectItem(list, "item"))
            tree_add_row(tree, item, field, live);
        if (live)
            tree_add_method(tree, item, "remove", "N", ACCESS_WRITE, "Removes this item");
    }
}

static void tree_add_client(const Tree *tree, const cJSON *description) {
    AUTO_FREE char *path = text_format("/%s", row_text(description, "name"));
    node_set(tree_node(tree, path, true), "DESCRIPTION",
             cJSON_CreateString(row_text(description, "summary")));
    const cJSON *row;
    cJSON_ArrayForEach(row, cJSON_GetObjectItem(description, "params")) {
        tree_add_row(tree, path, row, true);
        if (*row_text(row, "singular"))
            tree_add_items(tree, path, row);
    }
    cJSON_ArrayForEach(row, cJSON_GetObjectItem(description, "meters"))
        tree_add_row(tree, path, row, false);
}

static char *host_info(Hub *hub) {
    return text_format(
        "{\"NAME\":\"Tacet\",\"OSC_PORT\":%d,\"OSC_TRANSPORT\":\"UDP\",\"EXTENSIONS\":"
        "{\"ACCESS\":true,\"VALUE\":true,\"RANGE\":true,\"DESCRIPTION\":true,"
        "\"UNIT\":true,\"LISTEN\":true,\"HTML\":true}}",
        hub_control_port(hub));
}

static int node_answer(cJSON *node, const char *attribute, char **json) {
    if (!node)
        return 404;
    if (attribute && !cJSON_HasObjectItem(node, attribute))
        return 204;
    for (int i = 0; attribute && i < COUNT(attributes); i++)
        if (strcmp(attributes[i], attribute) != 0)
            cJSON_DeleteItemFromObject(node, attributes[i]);
    *json = cJSON_PrintUnformatted(node);
    return 200;
}

bool oscquery_has_attribute(const char *name) {
    for (int i = 0; i < COUNT(attributes); i++)
        if (strcmp(attributes[i], name) == 0)
            return true;
    return false;
}

int oscquery_answer(Hub *hub, const char *path, const char *attribute, char **json) {
    attribute = attribute && *attribute ? attribute : nullptr;
    if (attribute && !oscquery_has_attribute(attribute))
        return 400;
    if (attribute && strcmp(attribute, "HOST_INFO") == 0) {
        *json = host_info(hub);
        return 200;
    }
    Tree tree = {hub, node_new("/", 1), path};
    cJSON_AddObjectToObject(tree.root, "CONTENTS");
    cJSON *descriptions = hub_descriptions(hub), *description;
    cJSON_ArrayForEach(description, descriptions) tree_add_client(&tree, description);
    int status = node_answer(tree_node(&tree, path, false), attribute, json);
    cJSON_Delete(descriptions);
    cJSON_Delete(tree.root);
    return status;
}
