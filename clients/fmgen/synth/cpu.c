// The mixer on the CPU: each task plays a share of the voices into a mix of its own.
#include "clients/fmgen/synth/loops.h"
#include "clients/fmgen/synth/mixer.h"
#include "common/base/arena.h"
#include "common/base/pool.h"

#include <string.h>

// Samples of a plain voice that are worth waking the threads for, and worth a task once they are
// awake; and what other kinds weigh.
constexpr int WAKING_WORK = 1 << 17;
constexpr int TASK_WORK = 1 << 14;
static const int weights[KINDS] = {
    [KIND_PLAIN] = 1, [KIND_RICH] = 4, [KIND_FILTERED] = 150, [KIND_RECURRENCE] = 4};

typedef struct {
    Mixer mixer;
    Arena arena;
    Score score;
    Pool *pool;
    const SynthLoops *loops;
    Mix *mixes; // [thread]; the first is the mixer's own
    int threads, tasks;
    Span span;
} CpuMixer;

static void task_run(void *context, int task, int) {
    CpuMixer *cpu = context;
    Mix *mix = &cpu->mixes[task];
    memset(mix->used, 0, (size_t)cpu->score.outputs);
    for (int kind = 0; kind < KINDS; kind++) {
        Range all = cpu->span.slots[kind];
        int64_t count = all.end - all.first;
        Range share = {all.first + (int)(count * task / cpu->tasks),
                       all.first + (int)(count * (task + 1) / cpu->tasks)};
        cpu->loops->add[kind](&cpu->span, share, mix);
    }
}

static BlockStatus cpu_wait(Mixer *mixer, int64_t deadline) {
    return pool_wait(((CpuMixer *)mixer)->pool, deadline) ? BLOCK_DONE : BLOCK_LATE;
}

static void cpu_update(Mixer *mixer, int slot) { (void)mixer, (void)slot; }

static BlockStatus cpu_play(Mixer *mixer, const Span *span, int64_t deadline) {
    CpuMixer *cpu = (CpuMixer *)mixer;
    cpu->span = *span;
    span_bind(&cpu->span, mixer, &cpu->score);
    int frames = span->to - span->from;
    int64_t work = 0;
    for (int kind = 0; kind < KINDS; kind++)
        work += (int64_t)(span->slots[kind].end - span->slots[kind].first) * weights[kind];
    work *= MAX(frames, 64);
    cpu->tasks = work < WAKING_WORK ? 1 : (int)MIN(work / TASK_WORK, cpu->threads);
    if (!pool_run(cpu->pool, task_run, cpu, cpu->tasks, deadline))
        return BLOCK_LATE;

    for (int output = 0; output < cpu->score.outputs; output++) {
        size_t at = (size_t)output * mixer->stride + span->from;
        if (!cpu->mixes[0].used[output])
            memset(mixer->mix + at, 0, sizeof(float) * frames);
        for (const Mix *mix = cpu->mixes + 1; mix < cpu->mixes + cpu->tasks; mix++)
            if (mix->used[output])
                cpu->loops->add_scaled(mixer->mix + at, mix->samples + at, nullptr, frames);
    }
    return BLOCK_DONE;
}

static void cpu_destroy(Mixer *mixer) { arena_free(&((CpuMixer *)mixer)->arena); }

Mixer *cpu_mixer_create(const Machine *machine, const Score *score, Error *error) {
    Arena arena = {};
    Mixer mixer = {
        .wait = cpu_wait, .update = cpu_update, .play = cpu_play, .destroy = cpu_destroy};
    mixer_measure(&mixer, machine);
    Mix *mixes = ARENA_NEW(&arena, Mix, machine->threads);
    for (int i = 0; mixes && i < machine->threads; i++)
        mixes[i] =
            (Mix){ARENA_NEW(&arena, float, score->outputs *mixer.stride),
                  ARENA_NEW(&arena, bool, score->outputs), ARENA_NEW(&arena, float, MIX_SCRATCH)};
    if (score->recurrences)
        mixer.states = ARENA_NEW(&arena, Recurrence, score->slots);
    CpuMixer *cpu = ARENA_NEW(&arena, CpuMixer, 1);
    if (!arena_check(&arena, error) || !mixes) {
        arena_free(&arena);
        return nullptr;
    }
    mixer.mix = mixes[0].samples;
    *cpu = (CpuMixer){mixer, arena,           *score, machine->pool, ISA_PICK(synth_loops),
                      mixes, machine->threads};
    return &cpu->mixer;
}
