// Asks NVML, which comes with the NVIDIA driver and whose header not every toolkit has.
#include "gpu/cuda/processes.h"

#include <dlfcn.h>
#include <stddef.h>

int processes_count(const char *bus) {
    void *nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_NODELETE);
    if (!nvml)
        return 0;
    int (*start)() = dlsym(nvml, "nvmlInit_v2");
    int (*stop)() = dlsym(nvml, "nvmlShutdown");
    int (*find)(const char *, void **) = dlsym(nvml, "nvmlDeviceGetHandleByPciBusId_v2");
    int (*list)(void *, unsigned *, void *) =
        dlsym(nvml, "nvmlDeviceGetComputeRunningProcesses_v3");
    unsigned count = 0;
    if (start && stop && find && list && start() == 0) {
        void *device = nullptr;
        if (find(bus, &device) == 0)
            list(device, &count, nullptr); // given no room, it says how much it needs
        stop();
    }
    dlclose(nvml);
    return (int)count;
}
