// Runs an instance on buffers of its own, with the caller as both of its threads.
#include "common/host/offline.h"

#include "common/host/address.h"
#include "common/host/backend.h"

#include <stdlib.h>

typedef struct {
    Report report; // first, so that the report leads back here
    Offline offline;
    Arena buffers;
} Host;

static Host *host_of(Offline *offline) {
    return (Host *)((char *)offline - offsetof(Host, offline));
}

static void host_send(Report *report, int dialect, int64_t frame, const Message *messages,
                      int count) {
    const Offline *offline = &((Host *)report)->offline;
    for (int i = 0; offline->listener && dialect == DIALECT_NATIVE && i < count; i++)
        offline->listener(offline->listener_context, frame, &messages[i]);
}

static void host_set(Report *report, const char *name, double value) {
    instance_note(((Host *)report)->offline.instance, name, value);
}

static void host_warn(Report *report, const char *text) {
    say("%s", text);
    report_text(report, "error", text);
}

static bool buffers_renew(Offline *offline, Error *error) {
    Arena *arena = &host_of(offline)->buffers;
    int ports = offline->inputs + offline->outputs;
    offline->period = offline->instance->setup.period;
    size_t stride = ROUND_UP(offline->period, 16);
    arena_free(arena);
    float **buffers = ARENA_NEW(arena, float *, ports);
    float *samples = ARENA_NEW(arena, float, ports *stride);
    if (!arena_check(arena, error))
        return false;
    for (int i = 0; i < ports; i++)
        buffers[i] = samples + i * stride;
    offline->in = buffers;
    offline->out = buffers + offline->inputs;
    return true;
}

Offline *offline_open(const Settings *settings, OfflineFormat format, Error *error) {
    Instance *instance = backend_start(settings, format.rate, format.period, format.seconds, error);
    if (!instance)
        return nullptr;
    for (int i = 0; i < instance->inputs + instance->outputs; i++)
        instance->connected[i] = true;
    Host *host = memory_new(sizeof *host);
    host->report = (Report){
        .dialects = 1U << DIALECT_NATIVE, .send = host_send, .set = host_set, .warn = host_warn};
    host->offline = (Offline){.rate = format.rate,
                              .inputs = instance->inputs,
                              .outputs = instance->outputs,
                              .ports = instance->ports,
                              .instance = instance};
    if (buffers_renew(&host->offline, error))
        return &host->offline;
    offline_close(&host->offline);
    return nullptr;
}

void offline_close(Offline *offline) {
    if (!offline)
        return;
    Host *host = host_of(offline);
    offline->listener = nullptr; // its context may be gone by now
    offline->instance->lost = false;
    offline_serve(offline, &(Error){});
    instance_destroy(offline->instance);
    arena_free(&host->buffers);
    free(host);
}

void offline_process(Offline *offline, int frames) {
    Block block = {
        .frames = frames,
        .frame = offline->frame,
        .deadline = offline->patience ? clock_now() + offline->patience : NO_DEADLINE,
        .in = (const float *const *)offline->in,
        .out = offline->out,
        .midi = &offline->midi,
    };
    offline->late += !instance_process(offline->instance, &block);
    offline->frame += frames;
}

bool offline_serve(Offline *offline, Error *error) {
    Report *report = &host_of(offline)->report;
    bool done = instance_serve(offline->instance, report, false, error);
    offline->finished = report->finished;
    return done;
}

bool offline_step(Offline *offline, int frames, Error *error) {
    offline_process(offline, frames);
    return offline_serve(offline, error);
}

void offline_settle(Offline *offline) {
    const Client *client = offline->instance->settings->client;
    if (client->settle)
        client->settle(offline->instance->engine);
}

// "ADDRESS ARGUMENT...", cut up in place.
static bool line_edit(const Settings *settings, char *line, Edits *edits, Error *error) {
    AUTO_FREE Argument *arguments = memory_new(strlen(line) * sizeof *arguments);
    char *rest = nullptr;
    Request request = {strtok_r(line, " ", &rest), arguments};
    if (!request.address)
        return true;
    for (char *word, *end; (word = strtok_r(nullptr, " ", &rest));) {
        double number = strtod(word, &end);
        arguments[request.count++] = (Argument){*end ? word : nullptr, number};
    }
    if (strcmp(request.address, "preset/load") == 0 && request.count == 1 && arguments->text)
        return settings_edit(settings, arguments->text, edits, error);
    return request_edit(edits, &request, false, error) || fail_within(error, "%s", request.address);
}

bool offline_change(Offline *offline, const char *messages, Error *error) {
    const Settings *settings = offline->instance->settings;
    Edits edits = {&settings->client->params, settings->params};
    AUTO_FREE char *copy = text_format("%s", messages);
    bool done = true;
    for (char *rest = copy; done && rest;)
        done = line_edit(settings, strsep(&rest, ";"), &edits, error);
    done = done && (!edits.count || instance_submit(offline->instance, &edits, NO_FRAME, error));
    (done ? edits_keep : edits_undo)(&edits);
    return done;
}

bool offline_set_period(Offline *offline, int period, Error *error) {
    return instance_set_period(offline->instance, period, error) && buffers_renew(offline, error);
}

Engine *offline_engine(const Offline *offline) { return offline->instance->engine; }

Backend offline_backend(const Offline *offline) { return backend_of(offline->instance); }
