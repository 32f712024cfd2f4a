// Cuts responses into partitions.
#include "gpu/convolve/partitions.h"

#include "common/dsp/fft.h"

#include <string.h>

constexpr double SECONDS_PER_PRODUCT = 1e-10; // of two bins
constexpr double SECONDS_PER_FFT_POINT = 1.5e-9;

Partitions partitions_plan(const Responses *responses, int first, int end, int length, int width) {
    int size = fft_good_size(2 * length - 1), bins = size / 2 + 1;
    return (Partitions){first, length, size,
                        .mix = {responses->senders, responses->receivers,
                                CEIL_DIV(end - first, length), CEIL_DIV(bins, width), width,
                                ROUND_UP(bins, MAX_LANES)}};
}

double partitions_seconds(const Partitions *parts) {
    const Mix *mix = &parts->mix;
    return SECONDS_PER_PRODUCT * mix->senders * mix->receivers * mix->partitions * mix->bins +
           SECONDS_PER_FFT_POINT * (mix->senders + mix->receivers) * parts->size;
}

void partition_cut(const Partitions *parts, const Responses *responses, int path, int partition,
                   float *frame) {
    int first = parts->first + partition * parts->length;
    int count = MIN(parts->length, responses->length - first);
    const float *taps = responses_at(responses, 0, path) + first;
    float scale = 1 / (float)parts->size;
    for (int t = 0; t < count; t++)
        frame[t] = scale * taps[t];
    memset(frame + count, 0, sizeof(float) * (parts->length - count));
}
