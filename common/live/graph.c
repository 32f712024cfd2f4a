// Joins and leaves JACK, registers ports, and takes JACK's notifications.
#include "common/live/graph.h"

#include "common/live/patch.h"
#include "common/osc/packet.h"

#include <jack/metadata.h>
#include <stdlib.h>

// JACK scans all metadata for each port that goes, which takes many seconds with a thousand.
constexpr int MAX_DESCRIBED_PORTS = 128;

static bool name_is_taken(jack_client_t *jack, const char *name) {
    const char **ports = jack_get_ports(jack, nullptr, nullptr, 0);
    bool taken = false;
    for (const char **port = ports; port && *port; port++)
        taken |= strncmp(*port, name, strlen(name)) == 0 && (*port)[strlen(name)] == ':';
    jack_free((void *)ports);
    return taken;
}

Graph *graph_join(const HostParams *host, Error *error) {
    jack_status_t status = 0;
    jack_client_t *jack = libjack_join(host->name, host->server, &status);
    if (!jack) {
        error_set(error, ERROR_SYSTEM,
                  "cannot reach the JACK server%s%s; start one, or see `tacet doctor`",
                  host->server ? " " : "", host->server ? host->server : "");
        return nullptr;
    }
    // JACK2 makes a taken name unique and says so; PipeWire lets two clients share it.
    if (status & JackNameNotUnique || name_is_taken(jack, host->name)) {
        libjack_leave(jack, nullptr, 0);
        error_set(error, ERROR_SYSTEM,
                  "a JACK client named \"%s\" is already running; choose another --name",
                  host->name);
        return nullptr;
    }
    Graph *graph = memory_new(sizeof *graph);
    graph->jack = jack;
    graph->rate = (int)jack_get_sample_rate(jack);
    graph->period = graph->period_met = (int)jack_get_buffer_size(jack);
    return graph;
}

char *port_name(const PortGroup *group, int index) {
    return group->single ? text_format("%s", group->name)
                         : text_format("%s_%d", group->name, index + 1);
}

// Patchbays sort and label ports by these. PipeWire may refuse them, which does no harm.
static void port_describe(Graph *graph, jack_port_t *port, const PortGroup *group, int order) {
    AUTO_FREE char *number = text_format("%d", order);
    jack_uuid_t id = jack_port_uuid(port);
    jack_set_property(graph->jack, id, JACK_METADATA_ORDER, number,
                      "http://www.w3.org/2001/XMLSchema#integer");
    jack_set_property(graph->jack, id, JACK_METADATA_PORT_GROUP, group->name, "text/plain");
}

static int ports_described(const Graph *graph) {
    return graph->port_count <= MAX_DESCRIBED_PORTS ? graph->port_count : 0;
}

static bool ports_register(Graph *graph, Error *error) {
    const Instance *instance = graph->instance;
    const Client *client = instance->settings->client;
    int next[] = {[PORT_IN] = 0, [PORT_OUT] = instance->inputs}, order = 0;
    unsigned long terminal = instance->inputs && instance->outputs ? 0 : JackPortIsTerminal;
    for (int g = 0; g < client_group_count(client); g++) {
        const PortGroup *group = &client->groups[g];
        for (int i = 0; i < instance->ports.count[g]; i++) {
            AUTO_FREE char *name = port_name(group, i);
            bool midi = group->kind == PORT_MIDI_OUT;
            jack_port_t *port = jack_port_register(
                graph->jack, name, midi ? JACK_DEFAULT_MIDI_TYPE : JACK_DEFAULT_AUDIO_TYPE,
                terminal | (group->kind == PORT_IN ? JackPortIsInput : JackPortIsOutput), 0);
            if (!port)
                return fail_system(error,
                                   "JACK has no room for the port %s; start it with a larger "
                                   "--port-max",
                                   name);
            if (ports_described(graph))
                port_describe(graph, port, group, ++order);
            if (midi) {
                graph->midi_port = port;
                continue;
            }
            graph->loudspeaker[next[group->kind]] = group->loudspeaker;
            graph->ports[next[group->kind]++] = port;
        }
    }
    return true;
}

// Passes latency through and adds the engine's. A client with loudspeaker ports sits in a loop, in
// which a sum would grow without end, so it states only its own.
static void on_latency(jack_latency_callback_mode_t mode, void *context) {
    Graph *graph = context;
    int ports = graph->port_count;
    bool in_loop = false, capture = mode == JackCaptureLatency;
    jack_latency_range_t widest = {UINT32_MAX, 0}, range;
    for (int i = 0; i < ports; i++) {
        in_loop |= graph->loudspeaker[i];
        if ((i < graph->inputs) == capture && jack_port_connected(graph->ports[i])) {
            jack_port_get_latency_range(graph->ports[i], mode, &range);
            widest = (jack_latency_range_t){MIN(widest.min, range.min), MAX(widest.max, range.max)};
        }
    }
    if (in_loop || widest.min > widest.max)
        widest = (jack_latency_range_t){};
    widest.min += graph->latency;
    widest.max += graph->latency;
    for (int i = 0; i < ports; i++)
        if ((i < graph->inputs) != capture)
            jack_port_set_latency_range(graph->ports[i], mode, &widest);
}

// JACK2 holds the graph during this call, so a new engine that is ready in time loses no block.
static int on_period(jack_nframes_t frames, void *context) {
    Graph *graph = context;
    graph->period = (int)frames;
    for (int64_t limit = clock_now() + 2000000000;
         graph->period_met != (int)frames && clock_now() < limit;)
        clock_sleep(1e-3);
    return 0;
}

static void on_freewheel(int on, void *context) { ((Graph *)context)->freewheel = on; }

static void on_shutdown(void *context) { ((Graph *)context)->gone = true; }

static void on_port(jack_port_id_t id, int registered, void *context) {
    const Graph *graph = context;
    const jack_port_t *port = registered ? jack_port_by_id(graph->jack, id) : nullptr;
    patch_notice(graph->patch, port ? jack_port_name(port) : nullptr);
}

static void on_connection(jack_port_id_t, jack_port_id_t, int, void *context) {
    patch_notice(((Graph *)context)->patch, nullptr);
}

bool graph_activate(Graph *graph, Instance *instance, Error *error) {
    int ports = graph->port_count = instance->inputs + instance->outputs;
    graph->inputs = instance->inputs;
    graph->instance = instance;
    graph->latency = instance->ports.latency;
    graph->ports = memory_new(ports * sizeof *graph->ports);
    graph->buffers = memory_new(ports * sizeof *graph->buffers);
    graph->loudspeaker = memory_new(ports * sizeof *graph->loudspeaker);
    if (!ports_register(graph, error) || !(graph->patch = patch_create(graph, error)))
        return false;
    jack_set_process_callback(graph->jack, graph_process, graph);
    jack_set_latency_callback(graph->jack, on_latency, graph);
    jack_set_buffer_size_callback(graph->jack, on_period, graph);
    jack_set_freewheel_callback(graph->jack, on_freewheel, graph);
    jack_set_port_registration_callback(graph->jack, on_port, graph);
    jack_set_port_connect_callback(graph->jack, on_connection, graph);
    jack_on_shutdown(graph->jack, on_shutdown, graph);
    return jack_activate(graph->jack) == 0 || fail_system(error, "JACK would not start the client");
}

// Once the server has gone, closing the client crashes PipeWire's libjack and can hang JACK2's. So
// it stays open until the program ends, with all that a last stray callback could touch.
void graph_leave(Graph *graph) {
    if (!graph)
        return;
    // JACK2 cancels its thread wherever it is, which must not be inside the engine.
    graph->running = false;
    for (int64_t limit = clock_now() + 2000000000;
         graph->inside && (!graph->gone || clock_now() < limit);)
        clock_sleep(1e-4);
    patch_stop(graph->patch);
    if (!graph->gone) {
        libjack_leave(graph->jack, graph->ports, ports_described(graph));
        graph->jack = nullptr;
    }
}

void graph_free(Graph *graph) {
    if (!graph || graph->jack)
        return;
    patch_destroy(graph->patch);
    free((void *)graph->ports);
    free((void *)graph->buffers);
    free(graph->loudspeaker);
    free(graph);
}

double graph_origin(const Graph *graph) {
    int64_t frame = graph->instance->frame;
    if (frame > 0 && !graph->freewheel)
        frame += (int32_t)(jack_frame_time(graph->jack) - graph->lead - (uint32_t)frame);
    return wall_clock_now() - (double)frame / graph->rate;
}
