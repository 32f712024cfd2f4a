// Predicts when the next block is due, launches its graph then, and gives the gate its orders.
#include "gpu/standby.h"

#include "common/base/threads.h"
#include "gpu/driver.h"
#include "gpu/gate.h"

#include <stdlib.h>

// A gate waits for at most this long, and this share of the period. It is launched half that early.
constexpr int LONGEST_PATIENCE = 600000;
constexpr int PATIENCE_PER_PERIOD = 8;
// A waiting gate keeps other processes off the GPU, so each miss in a row doubles a rest.
constexpr int LONGEST_REST = 1023; // blocks

struct GpuStandby {
    GpuQueue *queue;
    const GpuKernel *gate_kernel, *pause_kernel;
    Gate gate;
    int64_t period;

    // The caller's.
    GpuGraph *wanted, *offered;
    bool admitted;
    uint32_t number;  // of the last gate that has been launched, or is about to be
    int64_t expected; // when the next block begins
    int rest, next_rest;

    // Between the threads. Whichever takes the offer away decides whether it is launched.
    _Atomic(GpuGraph *) offer;
    _Atomic int64_t due;
    Leader caller;
    Event ending;
    pthread_t thread;
};

static void *standby_main(void *context) {
    GpuStandby *standby = context;
    int64_t next_look = 0, wake;
    do {
        leader_follow(&standby->caller, &next_look);
        int64_t now = clock_now();
        if ((wake = standby->due) > now)
            continue;
        GpuGraph *graph = atomic_exchange(&standby->offer, nullptr);
        if (graph)
            gpu_graph_launch_beside(standby->queue, graph);
        wake = now + standby->period / 2;
    } while (!event_wait(&standby->ending, 0, 0, wake));
    return nullptr;
}

GpuStandby *gpu_standby_create(GpuQueue *queue, int64_t period, Error *error) {
    GpuStandby *standby = memory_new(sizeof *standby);
    standby->queue = queue;
    standby->period = period;
    standby->gate_kernel = gpu_kernel(queue, "runtime_gate");
    standby->pause_kernel = gpu_kernel(queue, "runtime_pause");
    standby->gate = (Gate){GPU_NEW_PINNED(queue, GateWords, 1), GPU_NEW(queue, GateState, 1),
                           (uint32_t)MIN(period / PATIENCE_PER_PERIOD, LONGEST_PATIENCE)};
    if (gpu_finish(queue, error) && thread_start(&standby->thread, standby_main, standby, error))
        return standby;
    free(standby);
    return nullptr;
}

void gpu_standby_destroy(GpuStandby *standby) {
    if (!standby)
        return;
    event_advance(&standby->ending);
    pthread_join(standby->thread, nullptr);
    free(standby);
}

const uint32_t *gpu_standby_gate(GpuStandby *standby) {
    gpu_launch(standby->queue, standby->gate_kernel, (GpuShape){}, &standby->gate);
    return &standby->gate.state->went;
}

void gpu_standby_pause(GpuStandby *standby) {
    gpu_launch(standby->queue, standby->pause_kernel, (GpuShape){}, &standby->gate);
}

static void gate_order(const GpuStandby *standby, int order) {
    __atomic_store_n(&standby->gate.words->order, standby->number + order, __ATOMIC_SEQ_CST);
}

static void gate_feed(const GpuStandby *standby) {
    __atomic_store_n(&standby->gate.words->fed, standby->number, __ATOMIC_RELEASE);
}

static bool gate_waits(const GpuStandby *standby) {
    return __atomic_load_n(&standby->gate.words->answer, __ATOMIC_SEQ_CST) ==
           standby->number + GATE_WAITING;
}

// Withdraws the offer. True if `graph` is at the gate, which then goes; any other leaves.
static bool offer_close(GpuStandby *standby, const GpuGraph *graph) {
    const GpuGraph *offered = standby->offered;
    standby->offered = nullptr;
    if (!offered || atomic_exchange(&standby->offer, nullptr))
        return false;
    standby->number += GATE_STEP;
    bool waits = gate_waits(standby), goes = waits && offered == graph;
    gate_order(standby, goes ? GATE_GO : GATE_LEAVE);
    standby->rest = waits ? 0 : standby->next_rest;
    standby->next_rest = waits ? 0 : MIN(2 * standby->next_rest + 1, LONGEST_REST);
    return goes;
}

void gpu_standby_dismiss(GpuStandby *standby) { offer_close(standby, nullptr); }

bool gpu_standby_admit(GpuStandby *standby, GpuGraph *graph) {
    standby->wanted = graph;
    standby->admitted = offer_close(standby, graph);
    // Threads wake late and never early, so it follows a late block only a little.
    int64_t late = clock_now() - standby->expected;
    standby->expected +=
        standby->period +
        (late > standby->period / 2 ? late : MIN(late, (int64_t)standby->gate.patience / 16));
    return standby->admitted;
}

void gpu_standby_follow(GpuStandby *standby) {
    if (standby->admitted) {
        gate_feed(standby);
        if (!gate_waits(standby)) { // it gave up just as the order came, and may have missed it
            standby->number += GATE_STEP;
            gate_feed(standby);
            gate_order(standby, GATE_GO_INSTEAD);
            gpu_graph_launch(standby->queue, standby->wanted);
        }
    }
    if (standby->rest > 0) {
        standby->rest--;
        return;
    }
    leader_note(&standby->caller);
    standby->due = standby->expected - standby->gate.patience / 2;
    standby->offer = standby->offered = standby->wanted;
}
