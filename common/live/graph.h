// An instance as a JACK client: its ports, and the callbacks that JACK makes.
#pragma once

#include "common/host/instance.h"
#include "common/live/libjack.h"
#include "common/live/timing.h"

// JACK orders its clients' callbacks with futexes, of which ThreadSanitizer has to be told.
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define CYCLE_ENTER() __tsan_acquire((void *)jack_activate)
#define CYCLE_LEAVE() __tsan_release((void *)jack_activate)
#else
#define CYCLE_ENTER()
#define CYCLE_LEAVE()
#endif

typedef struct Patch Patch;

typedef struct {
    jack_client_t *jack;
    Instance *instance;
    Patch *patch;
    int inputs, port_count;
    jack_port_t **ports; // the inputs, then the outputs
    jack_port_t *midi_port;
    bool *loudspeaker; // per port
    int latency;
    CallbackTimes times;

    atomic_bool running; // set by the control thread to let the engine run
    atomic_bool inside;  // the callback is under way
    atomic_bool freewheel, gone;
    atomic_int period;      // as JACK last announced it
    atomic_int period_met;  // the last that the control thread has dealt with
    atomic_int round_trip;  // see Block
    _Atomic int64_t served; // the frame up to which the control thread has reported
    _Atomic uint32_t lead;  // JACK's frame time less the instance's

    // The audio thread's.
    float **buffers;
    MidiOut midi;
    int64_t frame;
    int rate, steady_period; // the latter is 0 where JACK's frame time cannot be trusted
    bool begun;
} Graph;

// Joins the server, and never starts one.
Graph *graph_join(const HostParams *, Error *);
// Registers the ports and starts the callbacks, which give silence until `running` is set.
bool graph_activate(Graph *, Instance *, Error *);
// After this no callback touches the instance.
void graph_leave(Graph *);
void graph_free(Graph *); // both accept nullptr

// The wall-clock time at which the instance's frame 0 was, or would have been, processed.
double graph_origin(const Graph *);

char *port_name(const PortGroup *, int index); // "err_3" for index 2; the caller frees it

int graph_process(jack_nframes_t frames, void *graph) REALTIME;
