// JACK's process callback.
#include "common/live/graph.h"

#include <jack/midiport.h>

// Counts in the frames that JACK let pass without calling. Its frame time stands still in
// freewheel, and may jump when the period changes.
static void frame_follow(Graph *graph, int frames, bool freewheel) {
    uint32_t now = jack_last_frame_time(graph->jack);
    int32_t gap = (int32_t)(now - graph->lead - (uint32_t)graph->frame);
    if (gap > 0 && !freewheel && frames == graph->steady_period)
        graph->frame += gap;
    graph->lead = now - (uint32_t)graph->frame;
    graph->steady_period = freewheel ? 0 : frames;
}

// Freewheel has no deadline, and would outrun the control thread and overflow the engine's reports.
static void control_await(const Graph *graph) {
    for (int64_t limit = clock_now() + 1000000000;
         graph->frame - graph->served > graph->rate / 10 && graph->running && clock_now() < limit;)
        clock_sleep(1e-4);
}

static void engine_process(Graph *graph, int frames, void *midi_buffer) {
    Instance *instance = graph->instance;
    bool freewheel = graph->freewheel;
    frame_follow(graph, frames, freewheel);
    if (freewheel)
        control_await(graph);

    // What is left of the cycle, but enough to work in even if the cycle is already late.
    int64_t start = clock_now(), period = INT64_C(1000000000) * frames / graph->rate;
    double left = 0.9 - (double)jack_frames_since_cycle_start(graph->jack) / frames;
    Block block = {
        .frames = frames,
        .frame = graph->frame,
        .deadline = freewheel ? NO_DEADLINE : start + (int64_t)(MAX(left, 0.4) * (double)period),
        .round_trip = graph->round_trip,
        .in = (const float *const *)graph->buffers,
        .out = graph->buffers + instance->inputs,
        .midi = &graph->midi,
    };
    bool done = instance_process(instance, &block);
    graph->frame += frames;
    for (int i = 0; midi_buffer && i < graph->midi.count; i++)
        jack_midi_event_write(midi_buffer, graph->midi.events[i].offset,
                              graph->midi.events[i].bytes, sizeof graph->midi.events[i].bytes);

    int64_t busy = clock_now() - start;
    times_add(&graph->times, busy, period);
    graph->times.late += !done || (busy > period && !freewheel);
}

int graph_process(jack_nframes_t frames, void *context) {
    Graph *graph = context;
    int ports = graph->port_count;
    graph->inside = true;
    CYCLE_ENTER();
    for (int i = 0; i < ports; i++)
        graph->buffers[i] = jack_port_get_buffer(graph->ports[i], frames);
    void *midi_buffer = graph->midi_port ? jack_port_get_buffer(graph->midi_port, frames) : nullptr;
    if (midi_buffer)
        jack_midi_clear_buffer(midi_buffer);

    // One more silent cycle, in which the last connections take effect.
    bool running = graph->running;
    if (running && graph->begun)
        engine_process(graph, (int)frames, midi_buffer);
    else
        for (int i = graph->inputs; i < ports; i++)
            memset(graph->buffers[i], 0, frames * sizeof(float));
    graph->begun = running;
    CYCLE_LEAVE();
    graph->inside = false;
    return 0;
}
