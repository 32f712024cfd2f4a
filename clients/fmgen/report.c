// The control thread's round: events to the log and the listeners, meters, and freeing.
#include "clients/fmgen/rack.h"

#include <stdlib.h>

static float decibels(double amplitude) { return (float)(20 * log10(fmax(amplitude, 1e-10))); }

static bool events_serve(Rack *rack, Report *report) {
    Player *player = rack->player;
    size_t count = ring_count(&player->events);
    for (Event event; count > 0 && ring_pop(&player->events, &event); count--) {
        log_write(&rack->log, &event);
        free(event.notes);
        if (event.kind != EVENT_ONSET)
            continue;
        Message message = {
            "onset",
            "iiis",
            {{.i = (int)event.count}, {event.step}, {event.code}, {.s = event.label}}};
        report->send(report, DIALECT_NATIVE, event.frame, &message, 1);
    }
    int lost = atomic_exchange(&player->lost_events, 0);
    if (lost && rack->log.stream) {
        log_write(&rack->log, &(Event){EVENT_LOST, player->now, lost});
        report->warn(report, "events came faster than the log could take them");
    }
    return log_flush(&rack->log, &report->error);
}

static void meters_send(Rack *rack, Report *report) {
    Player *player = rack->player;
    float levels[MAX_OUTPUTS], shown[SHOWN_GENERATORS][3];
    for (int output = 0; output < player->outputs; output++)
        levels[output] = decibels(atomic_exchange(&player->peaks[output], 0));
    report_floats(report, "levels", levels, player->outputs);

    int count = MIN(rack->roster.count, SHOWN_GENERATORS);
    for (int i = 0; i < count; i++) {
        const Entry *entry = &rack->roster.entries[i];
        shown[i][0] = entry->frequency;
        shown[i][1] = decibels(entry->load.peak);
        shown[i][2] = (float)entry->load.output + 1;
    }
    report_message(report,
                   (Message){"bank", "i", {{rack->roster.count}}, (float *)shown, 3 * count});
}

void rack_report(Rack *rack, Report *report) {
    Player *player = rack->player;
    if (!player->now) // a launch that fails leaves the log empty, and so free for the next try
        return;
    Take *retired = atomic_exchange(&player->retired, nullptr); // events still name their labels
    report->finished |= !events_serve(rack, report);
    for (Take *next; retired; retired = next, rack->takes--) {
        next = retired->next;
        take_destroy(retired);
    }
    glides_free(atomic_exchange(&player->workshop.spent, nullptr));
    if (atomic_exchange(&player->finished, 0) >= rack->last_start)
        report->set(report, "playing", false);
    if (report->meters_due)
        meters_send(rack, report);
}
