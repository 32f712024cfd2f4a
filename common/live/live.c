// A live client's life, and its control thread.
#include "common/live/live.h"

#include "common/base/interrupt.h"
#include "common/host/backend.h"
#include "common/live/control.h"
#include "common/live/patch.h"
#include "common/live/session.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

constexpr int DATAGRAMS_PER_ROUND = 256;
constexpr double LONGEST_FADE = 0.5; // seconds

struct Live {
    Graph *graph;
    Instance *instance;
    Control *control;
    Peer address;
    pthread_t thread;
    pthread_mutex_t lock; // held by whoever uses the control or the parameters
    bool has_thread, fading;
    atomic_bool ended, closing;
    Error error;
    int late_explained;
    int64_t faded_at; // the frame at which the fade began
    char incoming[MAX_DATAGRAM];
};

static void period_follow(Live *live) {
    int period = live->graph->period;
    Error error = {};
    if (period != live->graph->period_met && !instance_set_period(live->instance, period, &error)) {
        error_prepend(&error, "silent while the period is %d", period);
        live->control->report.warn(&live->control->report, error.text);
    }
    live->graph->period_met = period;
}

static void datagrams_take(Live *live) {
    Control *control = live->control;
    Peer sender;
    for (int i = 0, size;
         i < DATAGRAMS_PER_ROUND && instance_has_room(live->instance) &&
         (size = udp_receive(control->listeners.socket, live->incoming, &sender)) >= 0;
         i++) {
        // Its own announcements would go round for ever, and a change could undo the last fade.
        bool own = peer_is_loopback(&sender) && peer_port(&sender) == peer_port(&live->address);
        if (!own && !live->fading)
            control_receive(control, live->incoming, size, &sender);
    }
}

// Processes take turns on a GPU, which no priority helps. Looks at the 3rd late block, the 6th, ...
static void lateness_explain(Live *live) {
    const Gpu *gpu = live->instance->setup.gpu;
    int late = live->graph->times.late;
    if (!gpu || late / 2 < live->late_explained || late < 3)
        return;
    bool shared = live->instance->settings->client->gpu_other_processes(gpu) > 0;
    live->late_explained = shared ? INT32_MAX : late;
    if (shared)
        live->control->report.warn(
            &live->control->report,
            "blocks are late, and other processes share the GPU; if they are "
            "Tacet's, `tacet run` puts them in one process and cures it");
}

// False once the client has ended.
static bool control_round(Live *live) {
    Graph *graph = live->graph;
    if (graph->gone)
        return fail_system(&live->error, "the JACK server has gone");
    int64_t frame = live->instance->frame;
    period_follow(live);
    lateness_explain(live);
    live->control->origin = graph_origin(graph);
    datagrams_take(live);
    bool done = control_serve(live->control, &live->error);
    patch_serve(graph->patch, live->control->report.meters_due && !graph->freewheel &&
                                  frame % graph->rate < graph->rate / 10);
    graph->served = frame;
    return done && !live->control->report.finished;
}

static void *control_loop(void *context) {
    Live *live = context;
    struct pollfd socket = {live->control->listeners.socket};
    while (!live->closing && !live->ended) {
        socket.events = instance_has_room(live->instance) ? POLLIN : 0;
        ppoll(&socket, 1, &(struct timespec){0, live->graph->freewheel ? 200000 : 3000000},
              nullptr);
        pthread_mutex_lock(&live->lock);
        live->ended = !control_round(live);
        pthread_mutex_unlock(&live->lock);
    }
    return nullptr;
}

// With no server, bad input is still the thing to mend first, so it replaces the error. A fault
// that is the same at two rates and periods would be there at any. Always false.
static bool input_blame(const Settings *settings, Error *error) {
    static const Setup formats[] = {{48000, 256, 1, .trial = true}, {96000, 100, 1, .trial = true}};
    Error faults[COUNT(formats)] = {{}};
    const HostParams *host = settings->host;
    control_close(control_open(settings, &faults[0]));
    if (faults[0].kind == ERROR_INPUT)
        return fail_input(error, "%s", faults[0].text);
    if (host->backend == BACKEND_CUDA && settings->client->gpu_open &&
        !settings->client->gpu_open(host->gpu, error))
        return false;
    for (int i = 0; i < COUNT(formats); i++) {
        instance_destroy(instance_create(settings, formats[i], &faults[i]));
        if (faults[i].kind != ERROR_INPUT)
            return false;
    }
    if (strcmp(faults[0].text, faults[1].text) == 0)
        *error = faults[0];
    return false;
}

static bool live_build(Live *live, const Settings *settings, Error *error) {
    Graph *graph = live->graph = graph_join(settings->host, error);
    if (!graph)
        return input_blame(settings, error);
    if (!(live->control = control_open(settings, error)) ||
        !(live->instance = backend_start(settings, graph->rate, graph->period, 0, error)))
        return false;
    live->address = udp_address(live->control->listeners.socket);
    live->instance->settings->host->osc_port = live_osc_port(live);
    control_attach(live->control, live->instance, &graph->times);
    mlockall(MCL_CURRENT | MCL_ONFAULT); // where it is allowed; `tacet doctor` says if not
    return graph_activate(graph, live->instance, error) && patch_add_options(graph->patch, error);
}

Live *live_open(const Settings *settings, Error *error) {
    Live *live = memory_new(sizeof *live);
    pthread_mutex_init(&live->lock, nullptr);
    // A signal would fail libjack's call in progress. The threads started here never take one.
    sigset_t stops, before;
    sigemptyset(&stops);
    for (const int *stop = (const int[]){SIGINT, SIGTERM, SIGHUP, 0}; *stop; stop++)
        sigaddset(&stops, *stop);
    pthread_sigmask(SIG_BLOCK, &stops, &before);
    live->has_thread = live_build(live, settings, error) &&
                       (pthread_create(&live->thread, nullptr, control_loop, live) == 0 ||
                        fail_system(error, "cannot start a thread"));
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (live->has_thread)
        return live;
    live_close(live, &(Error){});
    return nullptr;
}

void live_settle(Live *live) { patch_settle(live->graph->patch); }

void live_start(Live *live) {
    live_settle(live);
    live->graph->running = true;
}

int live_osc_port(const Live *live) { return peer_port(&live->address); }

const char *live_port(const Live *live, int index) {
    int count = live->instance->inputs + live->instance->outputs;
    return index < count ? jack_port_name(live->graph->ports[index]) : nullptr;
}

bool live_ended(const Live *live) { return live->ended; }

bool live_connect(Live *live, const char *from, const char *to, bool must_exist, Error *error) {
    return patch_add(live->graph->patch, from, to, must_exist, error);
}

static bool live_save(Live *live, const char *path, Error *error) {
    pthread_mutex_lock(&live->lock);
    bool done = settings_save(live->instance->settings, path, true, error);
    pthread_mutex_unlock(&live->lock);
    return done;
}

void live_fade(Live *live) {
    pthread_mutex_lock(&live->lock);
    if (!live->fading && live->graph->running) {
        control_panic(live->control);
        live->faded_at = live->instance->frame;
    }
    live->fading = true;
    pthread_mutex_unlock(&live->lock);
}

// Waits for a silent block after the panic. Failing that, a paused instance fades by itself.
static void fade_await(Live *live) {
    Instance *instance = live->instance;
    const Graph *graph = live->graph;
    int64_t limit = clock_now() + (int64_t)(4e9 * LONGEST_FADE);
    while (graph->running && !graph->gone && clock_now() < limit) {
        int64_t elapsed = instance->frame - live->faded_at;
        if (elapsed > 2 * graph->period && ring_count(&instance->pending) == 0 && instance->silent)
            break;
        if (elapsed > (int64_t)(LONGEST_FADE * graph->rate))
            instance->paused = true;
        clock_sleep(1e-3);
    }
}

bool live_close(Live *live, Error *error) {
    if (!live)
        return true;
    if (live->has_thread) {
        live_fade(live);
        fade_await(live);
        live->closing = true;
        pthread_join(live->thread, nullptr);
    }
    graph_leave(live->graph);
    if (live->instance) {
        live->instance->lost = false;
        control_serve(live->control, live->error.kind ? &(Error){} : &live->error);
    }
    bool done = !live->error.kind;
    if (!done)
        *error = live->error;
    control_close(live->control);
    instance_destroy(live->instance);
    graph_free(live->graph);
    pthread_mutex_destroy(&live->lock);
    free(live);
    return done;
}

bool live_run(const Settings *given, Error *error) {
    Settings *settings = settings_copy(given);
    Session session;
    Live *live = session_join(&session, settings, error) ? live_open(settings, error) : nullptr;
    session_opened(&session, live ? nullptr : error);
    if (live) {
        live_start(live);
        say("%s is running; OSC on %s port %d", settings->host->name, settings->host->osc_bind,
            live_osc_port(live));
    }
    while (live && !live_ended(live) && !interrupted())
        if (session_asks_to_save(&session, 0.02))
            session_saved(&session, live_save(live, session.path, error) ? nullptr : error);
    session_leave(&session);
    settings_free(settings);
    return live && live_close(live, error);
}
