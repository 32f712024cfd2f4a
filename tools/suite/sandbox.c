// Gives this process and its children their own /dev/shm, where the system allows that.
#include "tools/suite/sandbox.h"

#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

static bool setting_write(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    return file && (fputs(text, file) >= 0) + (fclose(file) == 0) == 2;
}

// An ordinary user may mount inside a user namespace, in which they stay who they are.
static bool user_unshare(int kinds) {
    AUTO_FREE char *user = text_format("%u %u 1", getuid(), getuid());
    AUTO_FREE char *group = text_format("%u %u 1", getgid(), getgid());
    return unshare(kinds | CLONE_NEWUSER) == 0 && setting_write("/proc/self/setgroups", "deny") &&
           setting_write("/proc/self/uid_map", user) && setting_write("/proc/self/gid_map", group);
}

static bool loopback_raise() {
    int handle = socket(AF_INET, SOCK_DGRAM, 0);
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    bool raised = ioctl(handle, SIOCSIFFLAGS, &request) == 0;
    close(handle);
    return raised;
}

static bool sandbox_build(bool network) {
    int kinds = CLONE_NEWNS | (network ? CLONE_NEWNET : 0);
    return (unshare(kinds) == 0 || user_unshare(kinds)) &&
           mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0 &&
           mount("tmpfs", "/dev/shm", "tmpfs", MS_NOSUID | MS_NODEV, nullptr) == 0 &&
           (!network || loopback_raise());
}

static bool entered;

bool sandbox_entered() { return entered; }

void sandbox_enter(bool network) {
    // A refusal can come halfway, and there is no way back, so a child tries first.
    pid_t scout = fork();
    if (scout == 0)
        _exit(!sandbox_build(network));
    int status = 1;
    entered =
        scout > 0 && waitpid(scout, &status, 0) == scout && status == 0 && sandbox_build(network);
}
