// The operations that a back end gives the signal path: memory, running stages, and waiting.
#pragma once

#include "clients/anc/lms/lms.h"
#include "clients/anc/lms/plan.h"
#include "common/dsp/isa.h"

// Stages that run in order. One thread uses a device at a time.
typedef struct {
    int count;
    Stage stages[STAGE_COUNT];
    bool learning; // it is part of a block with an update
    void *recording;
    void *ahead; // the whole of its block, recorded to be launched before the input is there
} Program;

// A block's programs: without an update, and with one, with or without the forward pass. Unless the
// plan is fused, PROGRAM_PLAY runs before either of the others.
typedef enum { PROGRAM_PLAY, PROGRAM_CORRECT, PROGRAM_LEARN, PROGRAM_COUNT } ProgramKind;

typedef enum {
    UNTIL_PLAYED, // the outputs are in host memory
    UNTIL_IDLE,   // every stage has run
} Milestone;

typedef struct Device Device;
struct Device {
    int last_radix, lanes, tile; // for transform_plan, transform_tabulate and Plan.tile
    int fused_most;              // the most loudspeakers or microphones for Plan.fused
    bool shares_memory;          // stages can read any host memory

    // Zeroed, and the device's until it is destroyed. nullptr is reported by `finish`.
    void *(*take)(Device *, size_t bytes, bool on_host);
    // In any direction, in order with the stages.
    void (*copy)(Device *, void *to, const void *from, size_t bytes);
    // Makes room for the work of plans of this shape, before the first run.
    void (*reserve)(Device *, const Plan *);
    // Optional. Makes a block's programs cheaper to run; they must then always run with this plan,
    // every `period` nanoseconds or so.
    bool (*record)(Device *, Program[PROGRAM_COUNT], const Plan *, int64_t period, Error *);
    // Optional. Around a block's runs, once the references are in place: `admit` is true if
    // the block that ends with this program is running already, and `follow` says that the errors
    // are in place too.
    bool (*admit)(Device *, const Program *) REALTIME;
    void (*follow)(Device *) REALTIME;
    void (*run)(Device *, const Program *, const Plan *, int64_t deadline) REALTIME;
    BlockStatus (*wait)(Device *, Milestone, int64_t deadline) REALTIME;
    bool (*finish)(Device *, Error *); // waits; false after any failure
    void (*destroy)(Device *);
};

Device *device_cpu_create(int threads, Error *);
Device *device_gpu_create(Gpu *, bool urgent, Error *);

// `urgent` is for the audio thread.
static inline Device *device_create(Gpu *gpu, int threads, bool urgent, Error *error) {
    return gpu ? device_gpu_create(gpu, urgent, error) : device_cpu_create(threads, error);
}

static inline void device_destroy(Device *device) {
    if (device)
        device->destroy(device);
}

#define DEVICE_NEW(device, Type, count)                                                            \
    ((Type *)(device)->take(device, sizeof(Type) * (size_t)(count), false))
#define DEVICE_NEW_ON_HOST(device, Type, count)                                                    \
    ((Type *)(device)->take(device, sizeof(Type) * (size_t)(count), true))

static inline int stage_tasks(Stage stage, const Plan *plan, bool learning) {
    switch (stage) {
    case STAGE_INTAKE:
        return plan->refs + plan_movers(plan);
    case STAGE_PLAY:
        return plan->speakers + (learning && plan->fused ? plan->mics : 0);
    case STAGE_ERROR:
        return plan->mics + plan->normalised;
    case STAGE_LOAD:
        return plan->mics;
    case STAGE_GRADIENT:
        return plan->speakers + 1;
    case STAGE_COMMIT:
    case STAGE_ADOPT:
        return plan->speakers * plan->refs;
    default:
        return plan->narrow.bins / LOAD_BINS;
    }
}

// The CPU's stages, per instruction set.
typedef struct {
    int lanes;
    void (*run)(Stage, const Plan *, int task, float *work) REALTIME;
} StageLoops;

ISA_DECLARE(StageLoops, lms_loops);
