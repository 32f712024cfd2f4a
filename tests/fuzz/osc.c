// The target for what a client receives over OSC.
#include "clients/fmgen/fmgen.h"
#include "common/host/backend.h"
#include "common/live/control.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

// Inputs share a bank, since to build one takes far longer than to parse a datagram. If a failure
// needs the inputs before it, repeat the run with its -seed.
constexpr int INPUTS_PER_BANK = 50;
constexpr int BLOCKS_PER_INPUT = 2;

static Control *bank_open() {
    static Settings *settings;
    static CallbackTimes times;
    if (!settings) {
        settings = settings_new(&fmgen_client);
        assert(settings_parse(settings,
                              "{\"osc_port\": 0, \"backend\": \"cpu\", \"ramp\": 0.002, "
                              "\"generators\": [{\"count\": 3, \"amplitude\": 0.3}]}",
                              nullptr, &(Error){}));
    }
    Control *control = control_open(settings, &(Error){});
    control_attach(control, backend_start(settings, RATE, PERIOD, 0, &(Error){}), &times);
    control->origin = wall_clock_now();
    return control;
}

static void bank_close(Control *control) {
    Instance *instance = control->instance;
    control_close(control);
    instance_destroy(instance);
}

// Whatever datagrams do to a playing generator bank, its output must stay within full scale.
void fuzz_osc(char *bytes, size_t size) {
    static Control *control;
    static int inputs;
    if (inputs++ % INPUTS_PER_BANK == 0) {
        if (control)
            bank_close(control);
        control = bank_open();
    }
    Instance *instance = control->instance;
    AUTO_FREE char *exact = memcpy(memory_new(size), bytes, size); // so that ASan sees its end
    control_receive(control, exact, size, &(Peer){.v4 = {AF_INET}});
    static float samples[PERIOD];
    static MidiOut midi;
    for (int block = 0; block < BLOCKS_PER_INPUT; block++) {
        assert(control_serve(control, &(Error){}));
        instance_process(instance, &(Block){.frames = PERIOD,
                                            .frame = instance->frame,
                                            .deadline = NO_DEADLINE,
                                            .out = (float *[]){samples},
                                            .midi = &midi});
        assert(instance->loops->peak(samples, PERIOD) <= 1.0001F);
    }
}
