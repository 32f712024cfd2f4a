// Sends estimates and maps, in Tacet's own messages and in those of other programs.
#include "clients/localizer/engine.h"

#include <stdio.h>

typedef enum { DIALECT_ADM = 1, DIALECT_IEM, DIALECT_SPAT, DIALECT_COUNT } Dialect;
const char *const dialect_names[] = {"adm", "iem", "spat", nullptr};

constexpr int MOST_MESSAGES = 3 * MAX_SOURCES + 2;
constexpr int LONGEST_ADDRESS = 40;

typedef struct {
    int count;
    Message messages[MOST_MESSAGES];
    char addresses[MOST_MESSAGES][LONGEST_ADDRESS];
} Bundle;

static void bundle_add(Bundle *bundle, Message message) {
    bundle->messages[bundle->count++] = message;
}

// The message's address is a format for one number.
static void bundle_add_numbered(Bundle *bundle, int number, Message message) {
    snprintf(bundle->addresses[bundle->count], LONGEST_ADDRESS, message.address, number);
    message.address = bundle->addresses[bundle->count];
    bundle_add(bundle, message);
}

static float azimuth_of(const Source *source) {
    return (float)direction_azimuth(source->direction);
}

static float elevation_of(const Source *source) {
    return (float)direction_elevation(source->direction);
}

static void native_fill(Bundle *bundle, const Source *before, const Source *now) {
    const Source *ranked[MAX_SOURCES];
    int count = 0;
    for (int slot = 0; slot < MAX_SOURCES; slot++) {
        if (before[slot].id && before[slot].id != now[slot].id)
            bundle_add(bundle, (Message){"lost", "i", {{.i = before[slot].id}}});
        if (!now[slot].sounding)
            continue;
        int at = count++;
        for (; at > 0 && ranked[at - 1]->confidence < now[slot].confidence; at--)
            ranked[at] = ranked[at - 1];
        ranked[at] = &now[slot];
    }
    for (int i = 0; i < count; i++)
        bundle_add(bundle, (Message){"doa",
                                     "ifff",
                                     {{.i = ranked[i]->id},
                                      {.f = azimuth_of(ranked[i])},
                                      {.f = elevation_of(ranked[i])},
                                      {.f = ranked[i]->confidence}}});
    if (count) {
        bundle_add(bundle, (Message){"azimuth", "f", {{.f = azimuth_of(ranked[0])}}});
        bundle_add(bundle, (Message){"elevation", "f", {{.f = elevation_of(ranked[0])}}});
    }
    for (int slot = 0; slot < MAX_SOURCES; slot++)
        if (now[slot].id && now[slot].id != before[slot].id)
            bundle_add(bundle, (Message){"slot", "ii", {{.i = now[slot].id}, {.i = slot + 1}}});
}

// A slot is an object of the other program. Its mute goes with every position, so that a receiver
// which starts late, or misses a datagram, still catches up.
static void dialect_fill(Bundle *bundle, Dialect dialect, int slot, const Source *source) {
    float azimuth = azimuth_of(source), elevation = elevation_of(source);
    bool mute = !source->id;
    if (dialect == DIALECT_IEM) { // counts from 0, and all its parameters are floats
        if (!mute) {
            bundle_add_numbered(bundle, slot,
                                (Message){"/MultiEncoder/azimuth%d", "f", {{.f = azimuth}}});
            bundle_add_numbered(bundle, slot,
                                (Message){"/MultiEncoder/elevation%d", "f", {{.f = elevation}}});
        }
        bundle_add_numbered(bundle, slot, (Message){"/MultiEncoder/mute%d", "f", {{.f = mute}}});
        return;
    }
    bool adm = dialect == DIALECT_ADM; // Spat's azimuth is positive to the right
    if (!mute)
        bundle_add_numbered(
            bundle, slot + 1,
            (Message){adm ? "/adm/obj/%d/aed" : "/source/%d/aed",
                      "fff",
                      {{.f = adm ? azimuth : -azimuth}, {.f = elevation}, {.f = 1}}});
    bundle_add_numbered(
        bundle, slot + 1,
        (Message){adm ? "/adm/obj/%d/mute" : "/source/%d/mute", "i", {{.i = mute}}});
}

static void estimate_send(Report *report, const Source *before, const Estimate *estimate) {
    const Source *now = estimate->sources;
    for (int dialect = DIALECT_NATIVE; dialect < DIALECT_COUNT; dialect++) {
        Bundle bundle;
        bundle.count = 0;
        if (dialect == DIALECT_NATIVE)
            native_fill(&bundle, before, now);
        else if (report->dialects >> dialect & 1)
            for (int slot = 0; slot < MAX_SOURCES; slot++)
                if (now[slot].sounding || (before[slot].id && !now[slot].id))
                    dialect_fill(&bundle, dialect, slot, &now[slot]);
        if (bundle.count)
            report->send(report, dialect, estimate->frame, bundle.messages, bundle.count);
    }
}

void localizer_report(Engine *engine, Report *report) {
    Localizer *self = (Localizer *)engine;
    if (self->chosen_hop) {
        report->set(report, "frame", self->frame);
        report->set(report, "hop", self->chosen_hop);
        self->chosen_hop = 0;
    }
    for (const Estimate *estimate; (estimate = ring_peek(&self->estimates));) {
        estimate_send(report, self->sent, estimate);
        memcpy(self->sent, estimate->sources, sizeof self->sent);
        ring_release(&self->estimates);
    }
    for (const float *map; (map = ring_peek(&self->maps)); ring_release(&self->maps))
        report_message(
            report, (Message){"map", "ii", {{.i = MAP_COLUMNS}, {.i = MAP_ROWS}}, map, MAP_CELLS});
    if (report->meters_due) {
        int sounding = 0;
        for (int slot = 0; slot < MAX_SOURCES; slot++)
            sounding += self->sent[slot].sounding;
        report_int(report, "tracks", sounding);
    }
}
