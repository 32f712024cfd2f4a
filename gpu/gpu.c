// Opens the module and its devices.
#include "gpu/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

constexpr int MAX_DEVICES = 64;

static Gpu devices[MAX_DEVICES];
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

Failure gpu_select(const Gpu *gpu) {
    static thread_local const Gpu *current;
    if (current == gpu)
        return nullptr;
    Failure failure = gpu->driver->select(gpu->index);
    current = failure ? nullptr : gpu;
    return failure;
}

static bool module_open(Gpu *gpu, Error *error) {
    gpu->module = dlopen(DRIVER_MODULE, RTLD_NOW | RTLD_NODELETE);
    if (!gpu->module) {
        const char *cause = dlerror();
        if (strncmp(cause, DRIVER_MODULE, strlen(DRIVER_MODULE)) == 0)
            return fail_system(error, "the CUDA module " DRIVER_MODULE " is not installed; build "
                                      "Tacet with the CUDA toolkit and -Dcuda=enabled");
        return fail_system(error, "cannot load the CUDA module: %s", cause);
    }
    gpu->driver = dlsym(gpu->module, DRIVER_SYMBOL);
    if (!gpu->driver || strcmp(gpu->driver->version, TACET_VERSION) != 0)
        return fail_system(error, "the CUDA module " DRIVER_MODULE
                                  " is not that of Tacet " TACET_VERSION "; install both again");
    return true;
}

static bool device_open(int index, Error *error) {
    Gpu found = {.index = index};
    if (!module_open(&found, error))
        return false;
    int count = 0;
    Failure failure = found.driver->count(&count);
    if (failure || !count)
        return fail_system(error, "cannot use CUDA: %s",
                           failure ?: "the NVIDIA driver finds no GPU");
    if (index < 0 || index >= MIN(count, MAX_DEVICES))
        return fail_system(error, "there is no such GPU: CUDA finds %d on this machine", count);

    Gpu *gpu = &devices[index];
    if (gpu->driver)
        return true;
    *gpu = found;
    failure = gpu->driver->describe(index, &gpu->info) ?: gpu_select(gpu);
    if (failure)
        gpu->driver = nullptr;
    return !failure || fail_system(error, "cannot start the GPU: %s", failure);
}

Gpu *gpu_open(int index, Error *error) {
    pthread_mutex_lock(&opening);
    bool opened = device_open(index, error);
    pthread_mutex_unlock(&opening);
    return opened ? &devices[index] : nullptr;
}

const GpuInfo *gpu_info(const Gpu *gpu) { return &gpu->info; }

int gpu_other_processes(const Gpu *gpu) {
    int processes = gpu->driver->processes(gpu->index);
    return MAX(processes - 1, 0);
}
