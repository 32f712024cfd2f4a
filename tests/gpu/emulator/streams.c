// Queues steps and runs them.
#include "tests/gpu/emulator/streams.h"

#include <stdlib.h>
#include <string.h>

void stream_add(Stream *stream, const Step *model, const void *arguments) {
    size_t size = model->kernel ? model->kernel->argument_size : 0;
    Step *step = memory_new(sizeof *step + size);
    *step = *model;
    step->next = nullptr;
    if (size)
        memcpy(step->arguments, arguments, size);
    if (step->other)
        step->other->users++;
    Steps *steps = stream->recording ? &stream->recorded : &stream->waiting;
    *(steps->first ? &steps->last->next : &steps->first) = step;
    steps->last = step;
    stream->added += !stream->recording;
}

static void steps_pop(Steps *steps) {
    Step *step = steps->first;
    steps->first = step->next;
    if (step->other)
        stream_release(step->other);
    free(step);
}

void steps_free(Steps *steps) {
    while (steps->first)
        steps_pop(steps);
}

void stream_release(Stream *stream) {
    if (--stream->users == 0)
        free(stream);
}

static void plan_run(const Plan *plan, void *in, void *out) {
    FftLayout layout = plan->layout;
    size_t real = sizeof(float) * (size_t)layout.size;
    size_t spectral = sizeof(Complex) * (size_t)(layout.size / 2 + 1);
    for (size_t i = 0; i < (size_t)layout.batch; i++) {
        if (layout.kind == GPU_FFT_FORWARD) {
            memcpy(plan->samples, (float *)in + i * layout.real_stride, real);
            fft_forward(plan->fft, plan->samples, plan->bins);
            memcpy((Complex *)out + i * layout.complex_stride, plan->bins, spectral);
        } else {
            memcpy(plan->bins, (Complex *)in + i * layout.complex_stride, spectral);
            memset((Complex *)in + i * layout.complex_stride, 0xff, spectral); // cuFFT may spoil it
            fft_inverse(plan->fft, plan->bins, plan->samples);
            memcpy((float *)out + i * layout.real_stride, plan->samples, real);
        }
    }
}

// False if it cannot run yet.
static bool step_run(const Step *step) {
    const int *blocks = step->shape.blocks, *threads = step->shape.threads;
    switch (step->kind) {
    case STEP_KERNEL:
        grid_run(step->kernel, (Index3){blocks[0], blocks[1], blocks[2]},
                 (Index3){threads[0], threads[1], 1}, step->shape.shared, step->arguments);
        break;
    case STEP_COPY:
        memcpy(step->to, step->from, step->bytes);
        break;
    case STEP_ZERO:
        memset(step->to, 0, step->bytes);
        break;
    case STEP_FFT:
        plan_run(step->plan, (void *)step->from, step->to);
        break;
    case STEP_FOLLOW:
        while (step->other->done < step->until && step_run(step->other->waiting.first)) {
            steps_pop(&step->other->waiting);
            step->other->done++;
        }
        return step->other->done >= step->until;
    case STEP_STALL:
        return clock_now() >= step->until;
    }
    return true;
}

bool stream_advance(Stream *stream) {
    return step_run(&(Step){.kind = STEP_FOLLOW, .other = stream, .until = stream->added});
}
