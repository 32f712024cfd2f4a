// Plays the parts of both the audio thread and the control thread.
#include "tests/measure/rig.h"

#include "common/dsp/random.h"
#include "gpu/convolver.h"

#include <string.h>

constexpr int MOST_PORTS = 16;
constexpr int MOST_FRAMES = 512;

typedef struct {
    float samples[MOST_PORTS][MOST_FRAMES], *ports[MOST_PORTS], last[MOST_PORTS];
    atomic_bool connected[MOST_PORTS];
    int inputs;
    Random random;
} Wiring;

static void inputs_spoil(const MeasuringRig *rig, Wiring *wiring) {
    for (int input = 0; input < wiring->inputs; input++)
        for (int t = 0; t < rig->plan.period; t++) {
            double heard = wiring->samples[input][t] + rig->offset;
            heard += rig->hiss > 0 ? rig->hiss * random_normal(&wiring->random) : 0;
            wiring->samples[input][t] = wiring->connected[input] ? (float)CLAMP(heard, -1, 1) : 0;
        }
}

static void outputs_watch(MeasuringRig *rig, Wiring *wiring) {
    for (int port = wiring->inputs; port < wiring->inputs + rig->plan.speakers; port++)
        for (int t = 0; t < rig->plan.period; t++) {
            float x = wiring->samples[port][t], last = wiring->last[port];
            rig->peak = fmax(rig->peak, fabsf(x));
            if (x == 0 || last == 0)
                rig->largest_edge = fmax(rig->largest_edge, fabsf(x - last));
            wiring->last[port] = x;
            wiring->samples[port][t] = x + (float)rig->distortion * x * x * (1 + x);
        }
}

static void rig_run(MeasuringRig *rig, Identifier *identifier, Convolver *room) {
    Wiring wiring = {.inputs = rig->room->receivers};
    for (int port = 0; port < MOST_PORTS; port++) {
        wiring.ports[port] = wiring.samples[port];
        wiring.connected[port] = port + 1 != rig->unconnected;
    }
    float **in = wiring.ports, **out = wiring.ports + wiring.inputs;
    Block block = {.frames = rig->plan.period,
                   .in = (const float *const *)in,
                   .out = out,
                   .in_connected = wiring.connected,
                   .out_connected = wiring.connected + wiring.inputs,
                   .round_trip = rig->round_trip};
    for (int n = 1; identifier_process(identifier, &block); n++) {
        outputs_watch(rig, &wiring);
        convolver_process(room, (const float *const *)out, in, NO_DEADLINE);
        block.skipped = rig->skip_every && n % rig->skip_every == 0 ? block.frames : 0;
        if (block.skipped || n == rig->slip_at) {
            memset(wiring.samples, 0, sizeof wiring.samples);
            convolver_process(room, (const float *const *)out, in, NO_DEADLINE);
        }
        inputs_spoil(rig, &wiring);
        if (n == rig->stop_at)
            identifier_stop(identifier);
        if (identifier_serve(identifier) && identifier_progress(identifier) == 0)
            clock_sleep(1e-3);
        rig->seconds = (double)n * block.frames / rig->plan.rate;
    }
}

bool rig_identify(MeasuringRig *rig, Paths *paths, Error *error) {
    Identifier *identifier = identifier_create(&rig->plan, error);
    if (!identifier)
        return false;
    Convolver *room =
        convolver_create(rig->room, &(Setup){rig->plan.rate, rig->plan.period, 1}, error);
    assert_non_null(room);
    rig_run(rig, identifier, room);
    FILE *table = fmemopen(rig->table, sizeof rig->table, "w");
    bool done = identifier_finish(identifier, rig->accept_faults, table, paths, error);
    fclose(table);
    convolver_destroy(room);
    identifier_destroy(identifier);
    return done;
}
