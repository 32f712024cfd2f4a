// Draws the progress bar.
#include "common/io/progress.h"

#include <stdio.h>
#include <unistd.h>

constexpr int WIDTH = 30;
constexpr int64_t PATIENCE = 300000000; // nanoseconds
constexpr int64_t INTERVAL = 100000000; // nanoseconds

Progress progress_begin(const char *label) {
    return (Progress){label, isatty(STDERR_FILENO) ? clock_now() : NO_DEADLINE, 0};
}

void progress_show(Progress *progress, double share) {
    int64_t now = clock_now();
    if (now - progress->start < PATIENCE || now - progress->drawn < INTERVAL)
        return;
    progress->drawn = now;
    share = CLAMP(share, 0, 1);
    char bar[WIDTH + 1] = {};
    for (int i = 0; i < WIDTH; i++)
        bar[i] = i < (int)(share * WIDTH) ? '#' : '-';
    fprintf(stderr, "\r%s [%s] %3.0f%%", progress->label, bar, 100 * share);
    if (share > 0.02) {
        int left = (int)(1e-9 * (double)(now - progress->start) * (1 - share) / share + 0.5);
        fprintf(stderr, ", %d:%02d left", left / 60, left % 60);
    }
    fputs("\033[K", stderr);
}

void progress_clear(Progress *progress) {
    if (progress->drawn)
        fputs("\r\033[K", stderr);
    progress->drawn = 0;
}
