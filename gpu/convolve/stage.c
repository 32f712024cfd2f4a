// A stage's three parallel loops, and when each of their tasks is due.
#include "gpu/convolve/stage.h"

#include <string.h>

constexpr int TASKS_PER_THREAD = 4;

// A later stage's cycles begin a block after their input is complete, as the one before is played.
static int64_t stage_time(const Stage *stage) { return stage->feed->blocks - (stage->steps > 1); }
static int64_t cycle_newest(const Stage *stage) { return stage_time(stage) / stage->steps - 1; }
static int64_t cycle_playing(const Stage *stage) {
    return cycle_newest(stage) - (stage->steps > 1);
}

static float *stage_result(const Stage *stage, int64_t cycle, int receiver) {
    size_t half = stage->steps > 1 ? cycle % 2 : 0;
    return stage->results + (half * stage->parts.mix.receivers + receiver) * stage->parts.size;
}

void stage_init(Stage *stage, const Feed *feed, Arena *arena) {
    Mix *mix = &stage->parts.mix;
    stage->feed = feed;
    stage->loops = ISA_PICK(mix_loops);
    stage->fft = fft_create(stage->parts.size);
    stage->steps = stage->parts.length / feed->period;
    stage->cycle = cycle_newest(stage) + 1;
    int runs = TASKS_PER_THREAD * feed->threads * stage->steps;
    stage->run = AHEAD * MAX(1, cell_count(mix) / (AHEAD * runs));
    stage->tasks[PHASE_SEND] = mix->senders;
    stage->tasks[PHASE_MIX] = CEIL_DIV(cell_count(mix), stage->run);
    stage->tasks[PHASE_HEAR] = mix->receivers;

    Partitions senders = stage->parts, receivers = stage->parts;
    senders.mix.receivers = receivers.mix.senders = 0;
    double whole = partitions_seconds(&stage->parts);
    stage->starts[PHASE_MIX] = partitions_seconds(&senders) / whole;
    stage->starts[PHASE_HEAR] = 1 - partitions_seconds(&receivers) / whole;
    stage->starts[PHASE_COUNT] = 1;

    mix->filters = ARENA_NEW(arena, float, filter_floats(mix));
    mix->history = ARENA_NEW(arena, float, history_floats(mix));
    mix->ahead = ARENA_NEW(arena, float, ahead_floats(mix));
    mix->heard = ARENA_NEW(arena, float, spectrum_floats(mix, mix->receivers));
    size_t results = (size_t)MIN(stage->steps, 2) * mix->receivers * stage->parts.size;
    stage->results = ARENA_NEW(arena, float, results);
}

void stage_free(Stage *stage) { fft_destroy(stage->fft); }

// A frame, and then its bins.
static float *scratch_of(const Stage *stage, int thread) {
    return stage->feed->scratch + (size_t)thread * stage->feed->scratch_size;
}

static void path_transform(void *context, int task, int thread) {
    const Stage *stage = context;
    const Partitions *parts = &stage->parts;
    const Mix *mix = &parts->mix;
    int receiver = task / mix->senders, sender = task % mix->senders;
    float *frame = scratch_of(stage, thread), *bins = frame + parts->size;
    memset(frame, 0, sizeof(float) * parts->size);
    for (int p = 0; p < mix->partitions; p++) {
        partition_cut(parts, stage->responses, sender * mix->receivers + receiver, p, frame);
        fft_forward(stage->fft, frame, (Complex *)bins);
        stage->loops->place(mix, sender, receiver, p, bins);
    }
}

void stage_fill(Stage *stage, const Responses *responses) {
    stage->responses = responses;
    pool_run(stage->feed->pool, path_transform, stage, responses->senders * responses->receivers,
             NO_DEADLINE);
}

static Moment stage_moment(const Stage *stage) {
    return (Moment){(int)(stage->cycle % stage->parts.mix.partitions), (int)(stage->cycle % AHEAD),
                    stage->spoilt};
}

static void sender_transform(void *context, int task, int thread) {
    const Stage *stage = context;
    const Feed *feed = stage->feed;
    int sender = stage->first + task, size = stage->parts.size;
    int start = (int)(((stage->cycle + 1) * stage->parts.length - size) % feed->kept);
    int before_wrap = MIN(size, feed->kept - start);
    const float *ring = feed->input + (size_t)sender * feed->kept;
    float *frame = scratch_of(stage, thread), *bins = frame + size;
    memcpy(frame, ring + start, sizeof(float) * before_wrap);
    memcpy(frame + before_wrap, ring, sizeof(float) * (size - before_wrap));
    fft_forward(stage->fft, frame, (Complex *)bins);
    stage->loops->store(&stage->parts.mix, stage_moment(stage).slot, sender, bins);
}

// Any AHEAD cells in a row are the same work. A lone thread takes every other cycle backwards, to
// start on what is still in its cache.
static void cells_mix(void *context, int task, int) {
    const Stage *stage = context;
    const Mix *mix = &stage->parts.mix;
    task += stage->first;
    if (stage->feed->threads == 1 && stage->cycle % 2)
        task = stage->tasks[PHASE_MIX] - 1 - task;
    stage->loops->mix(mix, stage_moment(stage), task * stage->run,
                      MIN((task + 1) * stage->run, cell_count(mix)));
}

static void receiver_transform(void *context, int task, int) {
    const Stage *stage = context;
    const Mix *mix = &stage->parts.mix;
    int receiver = stage->first + task;
    fft_inverse(stage->fft, (Complex *)(mix->heard + spectrum_offset(mix, receiver, 0)),
                stage_result(stage, stage->cycle, receiver));
}

// How many of the current phase's tasks should have been done by now.
static int tasks_due(const Stage *stage) {
    int tasks = stage->tasks[stage->phase];
    if (stage->cycle != cycle_newest(stage))
        return stage->cycle < cycle_newest(stage) ? tasks : 0;
    double now = (double)(stage_time(stage) % stage->steps + 1) / stage->steps;
    const double *start = &stage->starts[stage->phase];
    return now >= start[1] ? tasks : (int)(tasks * (now - start[0]) / (start[1] - start[0]));
}

static void cycle_begin(Stage *stage, int64_t cycle, bool spoilt) {
    stage->cycle = cycle, stage->phase = PHASE_SEND, stage->done = 0, stage->spoilt = spoilt;
}

// After a rewind or a late block, cycles that are too old to be played only fill the history.
bool stage_advance(Stage *stage, int64_t deadline) {
    static PoolTask *const loops[] = {sender_transform, cells_mix, receiver_transform};
    int64_t playing = cycle_playing(stage), oldest = playing + 1 - stage->parts.mix.partitions;
    if (stage->cycle < oldest)
        cycle_begin(stage, oldest, true);
    for (;;) {
        if (stage->phase == PHASE_COUNT || (stage->phase > PHASE_SEND && stage->cycle < playing))
            cycle_begin(stage, stage->cycle + 1, stage->phase != PHASE_COUNT);
        int due = tasks_due(stage);
        if (due > stage->done) {
            stage->first = stage->done, stage->done = due;
            if (!pool_run(stage->feed->pool, loops[stage->phase], stage, due - stage->first,
                          deadline))
                return false;
        }
        if (stage->done < stage->tasks[stage->phase])
            return true;
        stage->phase++, stage->done = 0;
    }
}

const float *stage_output(const Stage *stage, int receiver) {
    return stage_result(stage, cycle_playing(stage), receiver) + stage->parts.size -
           stage->parts.length + stage_time(stage) % stage->steps * stage->feed->period;
}

void stage_rewind(Stage *stage) { stage->cycle = 0; }
