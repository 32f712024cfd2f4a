// Launching ahead: the gate's answer to each order, and a standby that meets its caller.
#include "gpu/gate.h"
#include "gpu/standby.h"
#include "tests/support/program.h"

static GpuQueue *queue;

static void queue_open() {
    Gpu *gpu;
    assert_ok(gpu = gpu_open(0, &error));
    assert_ok(queue = gpu_queue_create(gpu, GPU_URGENT, &error));
}

// Runs the next gate with an order for the gate that is `ahead` of it.
static bool gate_goes(Gate *gate, int ahead, int order) {
    GateState state;
    gpu_copy(queue, &state, gate->state, sizeof state);
    assert_ok(gpu_finish(queue, &error));
    gate->words->order = state.number + (1 + ahead) * GATE_STEP + order;
    gpu_launch(queue, gpu_kernel(queue, "runtime_gate"), (GpuShape){}, gate);
    gpu_copy(queue, &state, gate->state, sizeof state);
    assert_ok(gpu_finish(queue, &error));
    assert_int_equal(gate->words->answer, state.number + (ahead < 0 ? GATE_LEAVING : GATE_WAITING));
    return state.went;
}

static void a_gate_obeys_only_its_own_order(void **) {
    queue_open();
    Gate gate = {GPU_NEW_PINNED(queue, GateWords, 1), GPU_NEW(queue, GateState, 1), 100000};
    const GateState wrapping = {.number = -3U * GATE_STEP};
    gpu_copy(queue, gate.state, &wrapping, sizeof wrapping);
    assert_false(gate_goes(&gate, 0, GATE_LEAVE));
    assert_false(gate_goes(&gate, 1, GATE_GO));
    assert_false(gate_goes(&gate, -1, GATE_GO));
    assert_true(gate_goes(&gate, 0, GATE_GO_INSTEAD));
    assert_true(gate_goes(&gate, 0, GATE_GO));
    assert_false(gate_goes(&gate, 0, GATE_GO_INSTEAD));
    gpu_queue_destroy(queue);
}

// Some blocks of a fresh standby, each `lateness` nanoseconds later than the last leads it to
// expect. Returns how many of them it admitted and the gate let go.
static int blocks_admitted(int64_t lateness) {
    constexpr int PERIOD = 5000000;
    constexpr int BLOCKS = 4;
    queue_open();
    GpuStandby *standby;
    assert_ok(standby = gpu_standby_create(queue, PERIOD, &error));
    uint32_t *went = GPU_NEW_PINNED(queue, uint32_t, 1);
    gpu_graph_begin(queue);
    const uint32_t *wanted = gpu_standby_gate(standby);
    gpu_standby_pause(standby);
    gpu_copy(queue, went, wanted, sizeof *went);
    GpuGraph *graph = gpu_graph_end(queue);
    int count = 0;
    for (int64_t block = 0, start = clock_now(); block < BLOCKS; block++) {
        clock_sleep((double)MAX(start + block * (PERIOD + lateness) - clock_now(), 0) * 1e-9);
        bool admitted = gpu_standby_admit(standby, graph);
        assert_false(admitted && block == 0);
        gpu_standby_follow(standby);
        assert_ok(gpu_finish(queue, &error));
        count += admitted && *went;
    }
    gpu_standby_destroy(standby);
    gpu_queue_destroy(queue);
    return count;
}

// Under a debugger or a sanitizer, the launch itself is late.
static void a_block_finds_its_graph_waiting(void **) {
    int attempt = 0;
    await_true(blocks_admitted(INT64_C(200000) * (attempt++ % 10)) > 0);
}

TEST_MAIN(TEST(a_gate_obeys_only_its_own_order), TEST(a_block_finds_its_graph_waiting))
