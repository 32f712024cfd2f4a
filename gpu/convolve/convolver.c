// What the convolver does on either back end: late blocks, and when one can take over from another.
#include "gpu/convolve/backend.h"

#include <stdlib.h>
#include <string.h>

Convolver *convolver_create(const Responses *responses, const Setup *setup, Error *error) {
    if (MIN(responses->senders, MIN(responses->receivers, responses->length)) < 1) {
        error_set(error, ERROR_INPUT, "there are no responses to convolve with");
        return nullptr;
    }
    const ConvolverBackend *backend = setup->gpu ? &convolver_cuda : &convolver_cpu;
    Convolver *convolver = memory_new(backend->size);
    *convolver = (Convolver){backend, setup->period, responses->senders, responses->receivers};
    if (backend->create(convolver, responses, setup, error))
        return convolver;
    convolver_destroy(convolver);
    return nullptr;
}

void convolver_destroy(Convolver *convolver) {
    if (!convolver)
        return;
    convolver->backend->destroy(convolver);
    free(convolver);
}

BlockStatus convolver_process(Convolver *convolver, const float *const *in, float *const *out,
                              int64_t deadline) {
    BlockStatus status = convolver->backend->wait(convolver, deadline);
    if (status == BLOCK_DONE) {
        if (convolver->clearing)
            convolver->backend->clear(convolver);
        convolver->clearing = false;
        status = convolver->backend->run(convolver, in, out, deadline);
    }
    for (int r = 0; status != BLOCK_DONE && r < convolver->receivers; r++)
        memset(out[r], 0, sizeof(float) * convolver->period);
    return status;
}

void convolver_inherit(Convolver *convolver, Convolver *from) {
    convolver->clearing = from->backend != convolver->backend ||
                          from->senders != convolver->senders || from->clearing ||
                          from->backend->wait(from, 0) != BLOCK_DONE ||
                          convolver->backend->wait(convolver, 0) != BLOCK_DONE;
    if (!convolver->clearing)
        convolver->backend->inherit(convolver, from);
}
