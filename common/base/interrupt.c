// Notes the signals that ask a program to stop.
#include "common/base/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_bool noted;

static void signal_note(int number) { noted = number != 0; }

bool interrupted() { return noted; }

void interrupts_catch() {
    struct sigaction action = {.sa_handler = signal_note};
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    struct sigaction hangup;
    if (sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN) // not under nohup
        sigaction(SIGHUP, &action, nullptr);
}
