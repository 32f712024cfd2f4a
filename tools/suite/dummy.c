// A private JACK server that needs no sound card: jackd, or PipeWire where libjack is PipeWire's.
#include "tools/suite/dummy.h"

#include "common/live/libjack.h"
#include "tools/suite/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

// A killed jackd keeps one of JACK's eight slots until its name is used again, so names are few.
constexpr int SERVER_NAMES = 6;
constexpr int PATIENCE_SECONDS = 30;

static const char pipewire_config[] =
    "context.properties = { core.daemon = true core.name = pipewire-0 support.dbus = false\n"
    "  default.clock.rate = %d default.clock.quantum = %d default.clock.min-quantum = 16\n"
    "  default.clock.max-quantum = 8192 clock.power-of-two-quantum = false }\n"
    "context.spa-libs = { support.* = support/libspa-support }\n"
    "context.modules = [\n"
    "  { name = libpipewire-module-protocol-native } { name = libpipewire-module-access }\n"
    "  { name = libpipewire-module-client-node } { name = libpipewire-module-link-factory }\n"
    "  { name = libpipewire-module-spa-node-factory } { name = libpipewire-module-metadata } ]\n"
    "context.objects = [\n"
    "  { factory = spa-node-factory args = { factory.name = support.node.driver\n"
    "    node.name = Dummy-Driver node.group = pipewire.dummy priority.driver = 20000 } }\n"
    "  { factory = spa-node-factory args = { factory.name = support.node.driver\n"
    "    node.name = Freewheel-Driver node.group = pipewire.freewheel priority.driver = 19000\n"
    "    node.freewheel = true } } ]\n";

static bool name_lock(Dummy *dummy, int number) {
    char *path = text_format("/dev/shm/tacet-%u-%d.lock", getuid(), number);
    int lock = open(path, O_CREAT | O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0600);
    struct stat status;
    if (flock(lock, LOCK_EX | LOCK_NB) == 0 && fstat(lock, &status) == 0 && status.st_nlink) {
        dummy->lock = lock;
        dummy->lock_path = path;
        return true;
    }
    close(lock);
    free(path);
    return false;
}

static bool jackd_start(Dummy *dummy, DummyFormat format, int log, Error *error) {
    int number = 1;
    while (!name_lock(dummy, number))
        if (++number > SERVER_NAMES)
            return fail_system(error,
                               "%d private JACK servers are running already, or /dev/shm "
                               "cannot be written",
                               SERVER_NAMES);
    AUTO_FREE char *name = text_format("tacet-%d", number);
    AUTO_FREE char *rate = text_format("%d", format.rate);
    AUTO_FREE char *period = text_format("%d", format.period);
    AUTO_FREE char *ports = text_format("%d", format.ports);
    setenv("JACK_DEFAULT_SERVER", name, 1);
    setenv("JACK_NO_AUDIO_RESERVATION", "1", 1);
    // Synchronous, so that a busy machine slows the graph down and drops no client's block.
    const char *words[] = {"jackd", "-n",    name, "-r", "-S", "-p",   ports,
                           "-d",    "dummy", "-r", rate, "-p", period, nullptr};
    return child_start(&dummy->server, words, log, log, error);
}

static bool pipewire_start(Dummy *dummy, DummyFormat format, int log, Error *error) {
    const char *folder = dummy->folder = scratch_create(error);
    if (!folder)
        return false;
    AUTO_FREE char *path = text_format("%s/private.conf", folder);
    FILE *config = fopen(path, "we");
    if (!config)
        return fail_system(error, "cannot create %s: %s", path, strerror(errno));
    fprintf(config, pipewire_config, format.rate, format.period);
    fclose(config);
    setenv("PIPEWIRE_RUNTIME_DIR", folder, 1);
    // As a whole path, since a bare name would fall back on the desktop's own server.
    AUTO_FREE char *socket = text_format("%s/pipewire-0", folder);
    setenv("PIPEWIRE_REMOTE", socket, 1);
    return child_start(&dummy->server, (const char *[]){"pipewire", "-c", path, nullptr}, log, log,
                       error);
}

static bool dummy_await(Dummy *dummy, int log, Error *error) {
    int64_t limit = clock_now() + PATIENCE_SECONDS * INT64_C(1000000000);
    while (!child_wait(&dummy->server, 0.02) && clock_now() < limit) {
        AUTO_FREE char *name = text_format("knock-%d", getpid());
        jack_client_t *client = libjack_join(name, nullptr, nullptr);
        if (client) {
            libjack_leave(client, nullptr, 0);
            return true;
        }
    }
    AUTO_FREE char *output = capture_read(log);
    size_t length = strlen(output);
    if (length && output[length - 1] == '\n')
        output[length - 1] = 0;
    return fail_system(error, "the private JACK server did not start: %s",
                       output + length - MIN(length, 600));
}

bool dummy_start(Dummy *dummy, DummyFormat format, Error *error) {
    *dummy = (Dummy){};
    int log = capture_open();
    bool started =
        (libjack_is_pipewire() ? pipewire_start : jackd_start)(dummy, format, log, error) &&
        dummy_await(dummy, log, error);
    close(log);
    if (!started)
        dummy_stop(dummy);
    return started;
}

void dummy_stop(Dummy *dummy) {
    child_stop(&dummy->server);
    if (dummy->lock_path) {
        unlink(dummy->lock_path);
        close(dummy->lock);
    }
    free(dummy->lock_path);
    scratch_remove(dummy->folder);
    *dummy = (Dummy){};
}
