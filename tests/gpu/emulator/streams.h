// The emulated GPU's streams. Call these under its lock.
//
// Work runs only when the host asks after it, the latest that a real GPU could run it, so code that
// forgets to wait reads old data here every time.
#pragma once

#include "common/dsp/fft.h"
#include "gpu/driver.h"
#include "tests/gpu/emulator/threads.h"

typedef struct Stream Stream;

typedef struct {
    Stream *stream;
    FftLayout layout;
    Fft *fft;
    float *samples;
    Complex *bins;
} Plan;

typedef enum { STEP_KERNEL, STEP_COPY, STEP_ZERO, STEP_FFT, STEP_FOLLOW, STEP_STALL } StepKind;

typedef struct Step {
    struct Step *next;
    StepKind kind;
    void *to;
    const void *from;
    size_t bytes;
    const EmulatedKernel *kernel;
    GpuShape shape;
    const Plan *plan;
    Stream *other;
    int64_t until; // a time for a stall, the other's count of steps for a follow
    alignas(16) char arguments[];
} Step;

typedef struct {
    Step *first, *last;
} Steps;

struct Stream {
    Steps waiting, recorded;
    bool recording;
    int64_t added, done;
    int users; // its owner, and steps that follow it
};

// Copies the step, with its kernel's arguments.
void stream_add(Stream *, const Step *, const void *arguments);
// Runs what no stall holds up; true if nothing is left.
bool stream_advance(Stream *);
void stream_release(Stream *);
void steps_free(Steps *);
