// The argument of the runtime's own kernel.
#pragma once

#include "gpu/signal.h"

constexpr int DELIVER_THREADS = 256;

typedef struct {
    uint32_t *to;
    const uint32_t *from;
    uint32_t words;
    GpuSignal signal;
} Delivery;
