// Other programs that this one starts, and that never outlive it.
#include "tools/suite/child.h"

#include "tools/suite/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

[[noreturn]] static void child_become(const char *const *words, int out, int err, pid_t parent) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    setpgid(0, 0);
    // A hung jackd ignores SIGTERM, and in a sandbox it has nothing to tidy up.
    prctl(PR_SET_PDEATHSIG, sandbox_entered() ? SIGKILL : SIGTERM);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    if (getppid() == parent)
        execvp(words[0], (char *const *)words);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", words[0], strerror(errno));
    _exit(127);
}

bool child_start(Child *child, const char *const *words, int out, int err, Error *error) {
    pid_t parent = getpid(), id = fork();
    if (id < 0)
        return fail_system(error, "cannot start %s: %s", words[0], strerror(errno));
    if (id == 0)
        child_become(words, out, err, parent);
    *child = (Child){id, CHILD_RUNNING};
    return true;
}

bool child_running(Child *child) {
    int status = 0;
    if (child->id && waitpid(child->id, &status, WNOHANG) != 0)
        *child = (Child){0, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)};
    return child->id != 0;
}

bool child_wait(Child *child, double seconds) {
    int64_t limit = clock_now() + (int64_t)(seconds * 1e9);
    while (child_running(child) && clock_now() < limit)
        clock_sleep(0.002);
    return !child->id;
}

void child_stop(Child *child) {
    const int signals[] = {SIGTERM, SIGKILL};
    for (int i = 0; i < COUNT(signals) && child_running(child); i++) {
        kill(child->id, signals[i]);
        child_wait(child, 10);
    }
}

int capture_open() {
    int file = memfd_create("output", MFD_CLOEXEC);
    fcntl(file, F_SETFL, O_APPEND);
    return file;
}

char *capture_read(int file) {
    struct stat status = {};
    fstat(file, &status);
    char *text = memory_new(status.st_size + 1);
    ssize_t size = pread(file, text, status.st_size, 0);
    text[MAX(size, 0)] = 0;
    return text;
}

char *capture_line(int file) {
    AUTO_FREE char *text = capture_read(file);
    const char *end = strchr(text, '\n');
    return end ? text_format("%.*s", (int)(end - text), text) : nullptr;
}
