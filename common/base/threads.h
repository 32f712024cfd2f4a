// What workers and pools are built from.
#pragma once

#include "common/base/base.h"

#include <pthread.h>
#include <stdatomic.h>

constexpr int CACHE_LINE = 64;

// Sets flush-to-zero on the calling thread.
void denormals_flush() REALTIME;

// Eases off the core in a polling loop.
static inline void spin_pause() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

// The thread starts at normal priority and leaves signals to the program's own threads.
bool thread_start(pthread_t *, void *(*run)(void *), void *context, Error *);

// A thread whose helpers run at its priority, where the user may raise priorities.
typedef struct {
    atomic_int id;
    pthread_t thread;
} Leader;

void leader_note(Leader *) REALTIME; // it is the calling thread from now on
// For a helper to call each time it wakes, with a time of its own that starts at 0.
void leader_follow(const Leader *, int64_t *next_look);

// A word that threads can sleep on. Changing it costs a system call only while one does.
typedef struct {
    atomic_uint value, sleepers;
    char padding[CACHE_LINE];
} Event;

void event_wake(Event *) REALTIME;    // after changing the value
void event_advance(Event *) REALTIME; // adds 1 and wakes
// Waits for the value to differ from `seen`, spinning for the first `spin` nanoseconds. False at
// the deadline.
bool event_wait(Event *, unsigned seen, int64_t spin, int64_t deadline) REALTIME;
