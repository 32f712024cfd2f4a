// Other programs that this one starts, and that never outlive it.
#pragma once

#include "common/base/base.h"

#include <sys/types.h>

constexpr int CHILD_RUNNING = -1;

typedef struct {
    pid_t id;   // 0 once it has ended
    int status; // CHILD_RUNNING, its exit status, or 128 + the signal that ended it
} Child;

// Looks for words[0] on PATH, and sends its output to the two files. It has its own process group,
// so Ctrl-C reaches the parent alone, and it is ended if the calling thread dies.
bool child_start(Child *, const char *const *words, int out, int err, Error *);
bool child_running(Child *);
bool child_wait(Child *, double seconds); // true once it has ended
void child_stop(Child *);                 // SIGTERM, and SIGKILL if that does not do; accepts {}

// A file without a name to catch output in, and what it holds so far, which the caller frees.
int capture_open();
char *capture_read(int file);
char *capture_line(int file); // only its first line; nullptr until that is complete
