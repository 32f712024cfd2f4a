// Takes in datagrams, and holds time-tagged bundles until just before their time.
#include "common/live/control.h"

#include <math.h>
#include <stdlib.h>

constexpr int MAX_SCHEDULED_BYTES = 8 << 20;

// Seconds.
constexpr double FARTHEST = 3600.0;
constexpr double NEAR =
    5.0; // a tag this close is fixed to a frame; a farther one follows the clocks' drift
constexpr double SLIP = 1e-3; // the drift that ends the holding of the origin
constexpr double LEAD =
    0.04; // how long before its period a change is queued: the control thread's leeway

static bool schedule_add(Control *control, Scheduled added, Error *error) {
    double ahead = added.time - wall_clock_now();
    if (ahead > FARTHEST)
        return fail_input(error, "a bundle: its time tag is %.0f s ahead, and the limit is %.0f s",
                          ahead, FARTHEST);
    if (control->scheduled_count == MAX_SCHEDULED ||
        control->scheduled_bytes + added.size > MAX_SCHEDULED_BYTES)
        return fail_input(error, "a bundle: at most %d, of %d MB in all, can wait for their time",
                          MAX_SCHEDULED, MAX_SCHEDULED_BYTES >> 20);
    if (!control->scheduled_count)
        control->scheduled_origin = control->origin;
    added.bytes = memcpy(memory_new(added.size), added.bytes, added.size);
    control->scheduled_bytes += added.size;
    int at = control->scheduled_count++;
    for (; at > 0 && control->scheduled[at - 1].time > added.time; at--)
        control->scheduled[at] = control->scheduled[at - 1];
    control->scheduled[at] = added;
    return true;
}

static bool time_is_new(const Packet *packet, int index) {
    for (int i = index - 1; i >= 0; i--)
        if (packet->requests[i].time == packet->requests[index].time)
            return false;
    return true;
}

void control_receive(Control *control, const char *bytes, size_t size, const Peer *sender) {
    Packet packet;
    Error error = {};
    bool done = packet_decode(&packet, bytes, size, &error);
    for (int i = 0; done && i < packet.count; i++) {
        double time = packet.requests[i].time;
        if (!time_is_new(&packet, i))
            continue;
        if (time <= wall_clock_now())
            requests_run(control, &packet, time, NO_FRAME, sender);
        else
            done = schedule_add(control, (Scheduled){(char *)bytes, size, *sender, time, NO_FRAME},
                                &error);
    }
    if (!done)
        control_refuse(control, sender, error.text);
    packet_free(&packet);
}

void schedule_run(Control *control) {
    const Setup *setup = &control->instance->setup;
    if (fabs(control->origin - control->scheduled_origin) > SLIP)
        control->scheduled_origin = control->origin;
    double near = wall_clock_now() + NEAR;
    for (int i = 0; i < control->scheduled_count && control->scheduled[i].time < near; i++)
        if (control->scheduled[i].frame == NO_FRAME)
            control->scheduled[i].frame =
                llround((control->scheduled[i].time - control->scheduled_origin) * setup->rate);

    int64_t horizon = control->instance->frame + 2 * setup->period + (int64_t)(LEAD * setup->rate);
    while (control->scheduled_count && control->scheduled->frame != NO_FRAME &&
           control->scheduled->frame < horizon && instance_has_room(control->instance)) {
        Scheduled due = control->scheduled[0];
        control->scheduled_bytes -= due.size;
        memmove(control->scheduled, control->scheduled + 1,
                --control->scheduled_count * sizeof due);
        Packet packet;
        packet_decode(&packet, due.bytes, due.size, &(Error){});
        requests_run(control, &packet, due.time, due.frame, &due.sender);
        packet_free(&packet);
        free(due.bytes);
    }
}

void schedule_clear(Control *control) {
    while (control->scheduled_count)
        free(control->scheduled[--control->scheduled_count].bytes);
    control->scheduled_bytes = 0;
}
