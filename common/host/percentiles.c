// Sorts timings, and compares two series of them.
#include "common/host/percentiles.h"

#include <stdlib.h>

constexpr double CLEAR_RATIO = 1.15;

static int floats_compare(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

Percentiles percentiles_of(float *microseconds, int count) {
    qsort(microseconds, count, sizeof *microseconds, floats_compare);
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += microseconds[i];
    return (Percentiles){microseconds[count / 2], microseconds[(int)(count * 0.99)],
                         microseconds[(int)(count * 0.999)], microseconds[count - 1], sum / count};
}

bool percentiles_faster(const Percentiles *a, const Percentiles *b) {
    bool clear = MAX(a->mean, b->mean) > CLEAR_RATIO * MIN(a->mean, b->mean);
    return clear ? a->mean < b->mean : a->p50 < b->p50;
}
