// Sends what a running client has to say: meters, changes and refusals.
#include "common/live/control.h"

#include "common/host/address.h"
#include "common/host/backend.h"
#include "common/live/description.h"

#include <stdlib.h>

// Keeps a meter's last message, to answer queries with.
static void reading_keep(Control *control, const Message *message) {
    for (int i = 0; i < control->reading_count; i++) {
        Reading *reading = &control->readings[i];
        if (strcmp(reading->name, message->address) == 0) {
            reading->size = message_encode(control->outgoing, control->name, message);
            reading->bytes = memory_resize(reading->bytes, reading->size);
            memcpy(reading->bytes, control->outgoing, reading->size);
        }
    }
}

static void report_send(Report *report, int dialect, int64_t frame, const Message *messages,
                        int count) {
    Control *control = (Control *)report;
    char *bytes = control->outgoing;
    for (int i = 0; dialect == DIALECT_NATIVE && i < count; i++)
        reading_keep(control, &messages[i]);
    if (!control->listeners.count)
        return;
    if (frame != NO_FRAME) {
        double time = control->origin + (double)frame / control->instance->setup.rate;
        listeners_send(&control->listeners, dialect, bytes,
                       bundle_encode(bytes, control->name, time, messages, count));
    }
    for (int i = 0; frame == NO_FRAME && i < count; i++)
        listeners_send(&control->listeners, dialect, bytes,
                       message_encode(bytes, control->name, &messages[i]));
}

void control_send(Control *control, const Peer *to, const Message *message) {
    size_t size = message_encode(control->outgoing, control->name, message);
    if (size)
        udp_send(control->listeners.socket, to, control->outgoing, size);
}

void control_tell(void *control, const Message *message) { report_message(control, *message); }

static void report_set(Report *report, const char *name, double value) {
    Instance *instance = ((Control *)report)->instance;
    place_report(SETTINGS_SETS(instance->settings)[0],
                 (Place){instance_note(instance, name, value)}, control_tell, report);
}

static void report_warn(Report *report, const char *text) {
    say("%s: %s", ((Control *)report)->name, text);
    report_text(report, "error", text);
}

// Many senders never listen, so a refusal is printed too: ten at once, then one a second.
void control_refuse(Control *control, const Peer *sender, const char *text) {
    const int64_t second = 1000000000, now = clock_now();
    if (control->quiet_until < now + 10 * second) {
        control->quiet_until = MAX(control->quiet_until, now) + second;
        say("refused %s", text);
    }
    report_text(&control->report, "error", text);
    if (sender && !listeners_hold(&control->listeners, sender))
        control_send(control, sender, &(Message){"error", "s", {{.s = text}}});
}

static void readings_add(Control *control, const Meter *meters) {
    for (; meters && meters->name && control->reading_count < MAX_METERS; meters++)
        control->readings[control->reading_count++].name = meters->name;
}

static bool name_check(const char *name, Error *error) {
    bool fits = name[0] && strlen(name) < 64;
    for (const char *c = name; *c; c++)
        fits &= (unsigned char)*c > ' ' && !strchr("#*,/?[]{}:", *c);
    return fits || fail_input(error, "--name must suit both JACK and OSC: 1 to 63 characters, with "
                                     "no space and none of #*,/?[]{}:");
}

Control *control_open(const Settings *settings, Error *error) {
    if (!name_check(settings->host->name, error))
        return nullptr;
    Control *control = memory_new(sizeof *control);
    control->report = (Report){.send = report_send, .set = report_set, .warn = report_warn};
    readings_add(control, host_meters);
    readings_add(control, settings->client->meters);
    if (listeners_open(&control->listeners, settings, error))
        return control;
    control_close(control);
    return nullptr;
}

static void host_report(Control *control) {
    Report *report = &control->report;
    float microseconds[4];
    times_percentiles(control->times, microseconds);
    report_float(report, "load", times_take_load(control->times));
    report_int(report, "late", control->times->late);
    report_text(report, "backend_used", backend_names[backend_of(control->instance)]);
    report_floats(report, "timing", microseconds, COUNT(microseconds));
}

void control_attach(Control *control, Instance *instance, CallbackTimes *times) {
    control->instance = instance;
    control->times = times;
    control->name = instance->settings->host->name;
    host_report(control);
}

void control_close(Control *control) {
    if (!control)
        return;
    schedule_clear(control);
    listeners_close(&control->listeners);
    for (int i = 0; i < control->reading_count; i++)
        free(control->readings[i].bytes);
    free(control);
}

bool control_serve(Control *control, Error *error) {
    listeners_prune(&control->listeners);
    schedule_run(control);
    control->report.dialects = listeners_dialects(&control->listeners);
    bool done = instance_serve(control->instance, &control->report, true, error);
    if (control->report.meters_due)
        host_report(control);
    if (!done)
        report_text(&control->report, "error", error->text);
    return done;
}

void control_panic(Control *control) {
    AUTO_FREE char *address = text_format("/%s/panic", control->name);
    requests_run(control, &(Packet){&(Request){address}, 1}, 0, NO_FRAME, nullptr);
}
