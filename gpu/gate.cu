// The kernels, of one thread each, that hold up a graph that was launched ahead of its input.
#include "gpu/gate.h"
#include "gpu/kernel.cuh"

KERNEL runtime_gate(Gate gate) {
    uint32_t number = gate.state->number += GATE_STEP, order;
    gate.words->answer = number + GATE_WAITING;
    uint32_t start = device_nanoseconds();
    for (bool leaving = false; (int32_t)((order = gate.words->order) - number) < 0 && !leaving;) {
        // It looks once more after saying so. Then either it sees the order, or the host sees this.
        if ((leaving = device_nanoseconds() - start > gate.patience)) {
            gate.words->answer = number + GATE_LEAVING;
            __threadfence_system();
        }
    }
    gate.state->went =
        order == number + GATE_GO || (order == number + GATE_GO_INSTEAD && !gate.state->went);
}

KERNEL runtime_pause(Gate gate) {
    while (gate.state->went && (int32_t)(gate.words->fed - gate.state->number) < 0)
        continue;
}
