// Makes the emulated GPU misbehave, beneath the runtime's interface.
//
// A fault is a list of words. A whole program takes one from TACET_TEST_FAULT.
//
//     no-driver      no GPU can be opened
//     memory=BYTES   all the device memory there is
//     shared         another process uses the GPU
//     stall=MS       a launch, and what follows it on its queue, is held up this long
//     lose           a launch kills the device, and every later call fails
//     after=N        the stall or loss spares N launches first; a graph is one launch
//     every=N        the stall comes again each N launches
#pragma once

#include "gpu/driver.h"
#include "tests/support/check.h"

#include <dlfcn.h>
#include <string.h>

// Replaces the fault from now on; "" mends the GPU. Skips the test unless the GPU is emulated.
static inline void gpu_fault(const char *words) {
    void *module = dlopen(DRIVER_MODULE, RTLD_NOW | RTLD_NODELETE);
    void (*set)(const char *) = module ? dlsym(module, "emulator_fault") : nullptr;
    if (set && strcmp(test_backend(), "cuda") == 0)
        set(words);
    else
        skip();
}
