// A ring of whole blocks, so that the audio thread writes one run of memory.
#include "clients/anc/history.h"

#include <string.h>

constexpr int MOST_WARMED = 64 << 10; // bytes; more would hold up an output that is ready

void history_init(History *history, Arena *arena, int inputs, int outputs, int period, int frames) {
    *history = (History){inputs, inputs + outputs, period, CEIL_DIV(frames, period) + 2};
    history->samples =
        ARENA_NEW(arena, float, (size_t)history->blocks * history->channels * period);
    for (int reader = 0; reader < READERS; reader++)
        history_release(history, reader);
}

static float *history_at(const History *history, int channel, int64_t position) {
    size_t block = position / history->period % history->blocks;
    return history->samples + (block * history->channels + channel) * history->period +
           position % history->period;
}

static void channels_put(History *history, int first, int count, const float *const *signals) {
    float *to = history_at(history, first, history->written);
    for (int channel = 0; channel < count; channel++, to += history->period)
        memcpy(to, signals[channel], history->period * sizeof *to);
}

static bool history_put_inputs(History *history, const float *const *in) {
    for (int reader = 0; reader < READERS; reader++)
        if (history->pinned[reader] < history_oldest(history))
            return false;
    channels_put(history, 0, history->inputs, in);
    return true;
}

void history_begin(History *history, const float *const *in) {
    size_t bytes = sizeof(float) * (history->channels - history->inputs) * history->period;
    if ((history->begun = history_put_inputs(history, in))) // writing brings it into the cache
        memset(history_at(history, history->inputs, history->written), 0, MIN(bytes, MOST_WARMED));
}

bool history_write(History *history, const float *const *in, float *const *out) {
    if (!history->begun && !history_put_inputs(history, in))
        return false;
    channels_put(history, history->inputs, history->channels - history->inputs,
                 (const float *const *)out);
    history->begun = false;
    history->written += history->period;
    return true;
}

void history_pin(History *history, HistoryReader reader, int64_t from) {
    history->pinned[reader] = from;
}

void history_release(History *history, HistoryReader reader) {
    history->pinned[reader] = INT64_MAX;
}

void history_read(const History *history, int channel, int64_t from, int count, float *to) {
    int done = CLAMP(-from, 0, count);
    memset(to, 0, done * sizeof *to);
    while (done < count) {
        int run = MIN(count - done, history->period - (from + done) % history->period);
        memcpy(to + done, history_at(history, channel, from + done), run * sizeof *to);
        done += run;
    }
}
