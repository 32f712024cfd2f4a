// Starts threads, and lets them sleep on futexes.
#include "common/base/threads.h"

#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void denormals_flush() {
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#elif defined(__aarch64__)
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | 1 << 24));
#endif
}

void leader_note(Leader *leader) {
    if (!leader->id || !pthread_equal(leader->thread, pthread_self())) {
        leader->thread = pthread_self();
        leader->id = gettid();
    }
}

// It keeps looking, because JACK changes the priority on entering and leaving freewheel.
void leader_follow(const Leader *leader, int64_t *next_look) {
    if (clock_now() < *next_look)
        return;
    *next_look = clock_now() + 100000000;
    struct sched_param priority;
    if (sched_getparam(leader->id, &priority) == 0)
        sched_setscheduler(0, sched_getscheduler(leader->id), &priority);
}

void event_wake(Event *event) {
    if (event->sleepers)
        syscall(SYS_futex, &event->value, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

void event_advance(Event *event) {
    event->value++;
    event_wake(event);
}

bool event_wait(Event *event, unsigned seen, int64_t spin, int64_t deadline) {
    int64_t start = clock_now();
    for (int64_t now = start; event->value == seen; now = clock_now()) {
        if (now >= deadline)
            return false;
        if (now - start < spin) {
            spin_pause();
            continue;
        }
        struct timespec until = {deadline / 1000000000, deadline % 1000000000};
        event->sleepers++;
        syscall(SYS_futex, &event->value, FUTEX_WAIT_BITSET_PRIVATE, seen,
                deadline == NO_DEADLINE ? nullptr : &until, nullptr, FUTEX_BITSET_MATCH_ANY);
        event->sleepers--;
    }
    return true;
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *context, Error *error) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(thread, nullptr, run, context);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (code)
        return fail_system(error, "cannot start a thread: %s", strerror(code));
    pthread_setschedparam(*thread, SCHED_OTHER, &(struct sched_param){});
    return true;
}
