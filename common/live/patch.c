// Keeps a client's connections, and tells its engine which ports are connected.
#include "common/live/patch.h"

#include "common/base/worker.h"

#include <errno.h>
#include <stdlib.h>

typedef struct Link {
    char *from, *to;
    bool loudspeaker, incoming;
    atomic_bool wanted; // not since it was made: one that the user pulls out stays out
    struct Link *_Atomic next;
} Link;

struct Patch {
    Graph *graph;
    Link *_Atomic links; // only ever appended to
    Link *_Atomic *end;
    Worker *worker;
    atomic_bool changed, stopped;
};

#define EACH_LINK(link, patch) for (Link *link = (patch)->links; link; link = link->next)

static bool ports_exist(jack_client_t *jack, const Link *link) {
    return jack_port_by_name(jack, link->from) && jack_port_by_name(jack, link->to);
}

// True if it made a new connection.
static bool link_make(Patch *patch, Link *link) {
    jack_client_t *jack = patch->graph->jack;
    if (patch->stopped || !link->wanted || !ports_exist(jack, link))
        return false;
    link->wanted = false;
    int status = jack_connect(jack, link->from, link->to);
    if (status && status != EEXIST)
        link->wanted = true;
    return status == 0;
}

// JACK puts a loop's one period of delay on the connection that closed it. That must be the
// loudspeakers', or references and microphones would fall out of step with the measured paths.
static void links_make(Patch *patch) {
    bool fed = false;
    EACH_LINK(link, patch)
    if (!link->loudspeaker)
        fed |= link_make(patch, link) && link->incoming;
    EACH_LINK(link, patch)
    if (fed && link->loudspeaker && !link->wanted && !patch->stopped)
        link->wanted = jack_disconnect(patch->graph->jack, link->from, link->to) == 0;
    EACH_LINK(link, patch)
    if (link->loudspeaker)
        link_make(patch, link);
}

static void connections_survey(Graph *graph) {
    const Instance *instance = graph->instance;
    jack_nframes_t slowest[2] = {};
    for (int i = 0; i < graph->port_count; i++) {
        const char **names = jack_port_get_connections(graph->ports[i]);
        bool input = i < instance->inputs;
        instance->connected[i] = names && names[0];
        for (const char **name = names; name && *name; name++) {
            jack_port_t *other = jack_port_by_name(graph->jack, *name);
            jack_latency_range_t range = {};
            if (other && jack_port_flags(other) & JackPortIsPhysical)
                jack_port_get_latency_range(other, input ? JackCaptureLatency : JackPlaybackLatency,
                                            &range);
            slowest[input] = MAX(slowest[input], range.max);
        }
        jack_free((void *)names);
    }
    graph->round_trip = (int)(slowest[0] + slowest[1]);
}

static void patch_work(void *context) {
    Patch *patch = context;
    if (patch->stopped || patch->graph->gone)
        return;
    links_make(patch);
    connections_survey(patch->graph);
}

Patch *patch_create(Graph *graph, Error *error) {
    Patch *patch = memory_new(sizeof *patch);
    patch->graph = graph;
    patch->end = &patch->links;
    if ((patch->worker = worker_create(patch_work, patch, error)))
        return patch;
    free(patch);
    return nullptr;
}

void patch_settle(Patch *patch) {
    worker_kick(patch->worker);
    worker_wait(patch->worker, NO_DEADLINE);
}

void patch_stop(Patch *patch) {
    if (!patch)
        return;
    patch->stopped = true;
    patch_settle(patch);
}

void patch_destroy(Patch *patch) {
    if (!patch)
        return;
    worker_destroy(patch->worker);
    for (Link *link = patch->links, *next; link; link = next) {
        next = link->next;
        free(link->from);
        free(link->to);
        free(link);
    }
    free(patch);
}

void patch_notice(Patch *patch, const char *port) {
    EACH_LINK(link, patch)
    if (port && (strcmp(port, link->from) == 0 || strcmp(port, link->to) == 0))
        link->wanted = true;
    patch->changed = true;
}

void patch_serve(Patch *patch, bool retry) {
    if (atomic_exchange(&patch->changed, false) || retry)
        worker_kick(patch->worker);
}

static bool port_check(jack_client_t *jack, const char *name, int direction, bool must_exist,
                       Error *error) {
    const jack_port_t *port = jack_port_by_name(jack, name);
    if (!port)
        return !must_exist || fail_input(error, "there is no JACK port \"%s\"", name);
    return jack_port_flags(port) & direction ||
           fail_input(error, "\"%s\" is not an %s port", name,
                      direction == JackPortIsInput ? "input" : "output");
}

bool patch_add(Patch *patch, const char *from, const char *to, bool must_exist, Error *error) {
    const Graph *graph = patch->graph;
    if (!port_check(graph->jack, from, JackPortIsOutput, must_exist, error) ||
        !port_check(graph->jack, to, JackPortIsInput, must_exist, error))
        return false;
    const jack_port_t *source = jack_port_by_name(graph->jack, from);
    const jack_port_t *sink = jack_port_by_name(graph->jack, to);
    if (source && sink && strcmp(jack_port_type(source), jack_port_type(sink)) != 0)
        return fail_input(error, "of \"%s\" and \"%s\", one is audio and one MIDI", from, to);
    Link *link = memory_new(sizeof *link);
    *link = (Link){text_format("%s", from), text_format("%s", to), .wanted = true};
    for (int i = 0; i < graph->port_count; i++) {
        const char *own = jack_port_name(graph->ports[i]);
        link->incoming |= strcmp(own, to) == 0;
        link->loudspeaker |=
            graph->loudspeaker[i] && (strcmp(own, to) == 0 || strcmp(own, from) == 0);
    }
    *patch->end = link;
    patch->end = &link->next;
    patch->changed = true;
    return true;
}

static char *text_trim(char *text) {
    text += strspn(text, " ");
    for (char *end = text + strlen(text); end > text && end[-1] == ' ';)
        *--end = '\0';
    return text;
}

static bool group_connect(Patch *patch, const PortGroup *group, int count, const char *option,
                          Error *error) {
    jack_client_t *jack = patch->graph->jack;
    bool prefix = !strchr(option, ',') && !jack_port_by_name(jack, option) && !group->single;
    AUTO_FREE char *list = text_format("%s", option);
    char *rest = list;
    for (int i = 0; prefix ? i < count : rest != nullptr; i++) {
        AUTO_FREE char *other = prefix ? text_format("%s%d", option, i + 1)
                                       : text_format("%s", text_trim(strsep(&rest, ",")));
        AUTO_FREE char *name = port_name(group, i);
        AUTO_FREE char *own = text_format("%s:%s", jack_get_client_name(jack), name);
        if (!other[0]) // a gap in the list leaves that port free
            continue;
        if (i >= count)
            return fail_input(error, "it names more ports than this client's %d", count);
        if (prefix && i == 0 && !jack_port_by_name(jack, other))
            return fail_input(error, "there is no JACK port \"%s\" or \"%s\"", option, other);
        if (!patch_add(patch, group->kind == PORT_IN ? other : own,
                       group->kind == PORT_IN ? own : other, true, error))
            return false;
    }
    return true;
}

bool patch_add_options(Patch *patch, Error *error) {
    const Instance *instance = patch->graph->instance;
    const Client *client = instance->settings->client;
    for (int g = 0; g < client_group_count(client); g++) {
        const char *option = instance->settings->host->connect[g];
        if (option &&
            !group_connect(patch, &client->groups[g], instance->ports.count[g], option, error))
            return fail_within(error, "--connect-%s", client->groups[g].name);
    }
    return true;
}
