// `tacet doctor`: checks what live audio needs of this machine, and says how to mend each lack.
#include "common/dsp/isa.h"
#include "common/live/libjack.h"
#include "gpu/gpu.h"
#include "tools/suite/commands.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

constexpr int AUDIO_PRIORITY = 70;
constexpr int LOCKED_MEGABYTES = 256;

typedef struct {
    char *server;
    int gpu;
} DoctorOptions;

static const Param rows[] = {
    ROW_TEXT(DoctorOptions, server, START, "The JACK server to look for"),
    ROW_INT(DoctorOptions, gpu, START, 0, 0, 63, "", "The GPU to look for"),
};

// Prints one finding, and its `remedy` if there is one. Returns how many remedies that is.
PRINTF_LIKE(3)
static int finding(const char *subject, const char *remedy, const char *format, ...) {
    bool colour = isatty(STDOUT_FILENO);
    printf("%s%-4s%s %-18s ",
           !colour  ? ""
           : remedy ? "\033[33m"
                    : "\033[32m",
           remedy ? "fix" : "ok", colour ? "\033[0m" : "", subject);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    for (const char *line = remedy; line; line = strchr(line + 1, '\n'))
        printf("\n%24s%.*s", "", (int)strcspn(line + (line != remedy), "\n"),
               line + (line != remedy));
    putchar('\n');
    return remedy != nullptr;
}

#define LIMITS_REMEDY(line)                                                                        \
    "Put '@audio - " line "' in /etc/security/limits.d/audio.conf,\n"                              \
    "run 'sudo usermod -aG audio $USER', and log in again."

static int server_check(const DoctorOptions *options) {
    jack_client_t *client = libjack_join("doctor", options->server, nullptr);
    if (!client)
        return finding("JACK server",
                       "With JACK2, start one: 'jackd -d alsa -d hw:0 -r 48000 -p 256'.\n"
                       "With PipeWire, put 'pw-jack' before each command.\n"
                       "'tacet demo' brings its own.",
                       "none is running");
    unsigned rate = jack_get_sample_rate(client), period = jack_get_buffer_size(client);
    bool realtime = jack_is_realtime(client);
    libjack_leave(client, nullptr, 0);
    return finding("JACK server",
                   realtime ? nullptr : "Restart it with -R, once realtime priority is allowed.",
                   "%s at %u Hz, period %u (%.1f ms), %s",
                   libjack_is_pipewire() ? "PipeWire" : "JACK", rate, period, 1e3 * period / rate,
                   realtime ? "realtime" : "not realtime");
}

static int priority_check() {
    int refusal =
        pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){AUDIO_PRIORITY});
    pthread_setschedparam(pthread_self(), SCHED_OTHER, &(struct sched_param){});
    if (!refusal)
        return finding("realtime priority", nullptr, "allowed");
    return finding("realtime priority",
                   LIMITS_REMEDY("rtprio 95") "\nA container needs '--ulimit rtprio=95'.",
                   "refused, so other programs can interrupt the audio");
}

static int locking_check() {
    struct rlimit limit = {};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (limit.rlim_cur == RLIM_INFINITY)
        return finding("memory locking", nullptr, "unlimited");
    rlim_t megabytes = limit.rlim_cur >> 20;
    return finding("memory locking",
                   megabytes < LOCKED_MEGABYTES ? LIMITS_REMEDY("memlock unlimited") : nullptr,
                   "limited to %lu MB", (unsigned long)megabytes);
}

// Leaves `line` empty if there is no such file.
static void line_read(const char *path, char *line, int size) {
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file))
        *line = 0;
    line[strcspn(line, "\n")] = 0;
    if (file)
        fclose(file);
}

static int processor_check() {
    char governor[64];
    line_read("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", governor, sizeof governor);
    bool slowed = *governor && strcmp(governor, "performance") != 0;
    return finding("processor",
                   slowed ? "For short periods: 'sudo cpupower frequency-set -g performance'."
                          : nullptr,
                   "%ld cores, %s loops%s%s", sysconf(_SC_NPROCESSORS_ONLN), isa_name(isa_best()),
                   *governor ? ", governor " : "", governor);
}

static int gpu_check(const DoctorOptions *options) {
    Error error = {};
    Gpu *gpu = gpu_open(options->gpu, &error);
    if (!gpu)
        return finding(
            "GPU and driver",
            "Everything runs on the CPU without one. Large systems need an NVIDIA GPU of\n"
            "compute capability 7.5 or more, a driver that 'nvidia-smi' answers from, and\n"
            "Tacet's CUDA module (the tacet-cuda package, or -Dcuda=enabled).",
            "%s", error.text);
    char driver[64];
    line_read("/sys/module/nvidia/version", driver, sizeof driver);
    const GpuInfo *info = gpu_info(gpu);
    return finding("GPU and driver", nullptr, "%s, sm_%d, %zu GB%s%s", info->name, info->capability,
                   info->memory >> 30, *driver ? ", driver " : "", driver);
}

static bool doctor_run(const Invocation *invocation, Error *) {
    int remedies = server_check(invocation->options);
    remedies += priority_check();
    remedies += locking_check();
    remedies += processor_check();
    remedies += gpu_check(invocation->options);
    if (remedies)
        printf("\n%d to look into.\n", remedies);
    else
        puts("\nThis machine is ready.");
    return true;
}

const Command doctor_command = {
    .name = "doctor",
    .summary = "Check this machine for live audio, and say how to fix what is missing",
    .options = PARAM_TABLE(DoctorOptions, rows),
    .run = doctor_run,
};
