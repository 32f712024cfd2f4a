// The convolver on the CPU: shares the taps out among stages, feeds them, and sums their outputs.
#include "common/base/pool.h"
#include "gpu/convolve/backend.h"
#include "gpu/convolve/stage.h"

#include <string.h>

constexpr double SECONDS_WORTH_A_THREAD = 15e-6; // per block
constexpr int MAX_STAGES = 4;
constexpr int GROWTH = 8;                // of the partitions, from one stage to the next
constexpr int LONGEST_PARTITION = 16384; // its FFT cannot be spread over blocks
constexpr int FIRST_BLOCK = 1 << 30;     // so that the silence before it has positive times

typedef struct {
    Convolver base;
    Arena arena;
    Feed feed;
    int count;
    Stage stages[MAX_STAGES];
} Cpu;

static double sample_seconds(const Partitions *parts) {
    return partitions_seconds(parts) / parts->length;
}

// Adds stages for as long as that saves time. Returns the seconds of one core per block.
static double stages_plan(Cpu *cpu, const Responses *responses, int period) {
    int width = ISA_PICK(mix_loops)->width, end = responses->length;
    Partitions rest = partitions_plan(responses, 0, end, period, width);
    double seconds = 0;
    for (int length = GROWTH * period;
         cpu->count + 1 < MAX_STAGES && length <= LONGEST_PARTITION && 2 * length < end;
         length *= GROWTH) {
        Partitions early = partitions_plan(responses, rest.first, 2 * length, rest.length, width);
        Partitions late = partitions_plan(responses, 2 * length, end, length, width);
        if (sample_seconds(&early) + sample_seconds(&late) > 0.8 * sample_seconds(&rest))
            break;
        cpu->stages[cpu->count++].parts = early;
        seconds += sample_seconds(&early);
        rest = late;
    }
    cpu->stages[cpu->count++].parts = rest;
    return period * (seconds + sample_seconds(&rest));
}

double convolver_cost(const Responses *responses, const Setup *setup) {
    return stages_plan(&(Cpu){}, responses, setup->period) * setup->rate / setup->period;
}

static bool cpu_create(Convolver *convolver, const Responses *responses, const Setup *setup,
                       Error *error) {
    Cpu *cpu = (Cpu *)convolver;
    Feed *feed = &cpu->feed;
    double worth = stages_plan(cpu, responses, setup->period) / SECONDS_WORTH_A_THREAD;
    const Partitions *last = &cpu->stages[cpu->count - 1].parts;
    int reach = last->first + (last->mix.partitions + 1) * last->length + last->size;
    *feed = (Feed){.period = setup->period,
                   .threads = (int)MAX(1, MIN(worth, setup->threads)),
                   .blocks = FIRST_BLOCK,
                   .kept = ROUND_UP(reach, setup->period),
                   .scratch_size = 3 * last->size};
    feed->input = ARENA_NEW(&cpu->arena, float, (size_t)responses->senders * feed->kept);
    feed->scratch = ARENA_NEW(&cpu->arena, float, (size_t)feed->threads * feed->scratch_size);
    for (int i = 0; i < cpu->count; i++)
        stage_init(&cpu->stages[i], feed, &cpu->arena);
    feed->pool = arena_check(&cpu->arena, error) ? pool_create(feed->threads, error) : nullptr;
    for (int i = 0; feed->pool && i < cpu->count; i++)
        stage_fill(&cpu->stages[i], responses);
    return feed->pool;
}

static void cpu_destroy(Convolver *convolver) {
    Cpu *cpu = (Cpu *)convolver;
    pool_destroy(cpu->feed.pool);
    for (int i = 0; i < cpu->count; i++)
        stage_free(&cpu->stages[i]);
    arena_free(&cpu->arena);
}

static BlockStatus cpu_wait(Convolver *convolver, int64_t deadline) {
    return pool_wait(((Cpu *)convolver)->feed.pool, deadline) ? BLOCK_DONE : BLOCK_LATE;
}

// The first sender's part of the block that was taken `age` blocks before the next one.
static float *feed_block(const Feed *feed, int age) {
    return feed->input + (feed->blocks - age) * feed->period % feed->kept;
}

static BlockStatus cpu_run(Convolver *convolver, const float *const *in, float *const *out,
                           int64_t deadline) {
    Cpu *cpu = (Cpu *)convolver;
    Feed *feed = &cpu->feed;
    int period = feed->period;
    for (int s = 0; s < convolver->senders; s++)
        memcpy(feed_block(feed, 0) + (size_t)s * feed->kept, in[s], sizeof(float) * period);
    feed->blocks++;
    for (int i = 0; i < cpu->count; i++)
        if (!stage_advance(&cpu->stages[i], deadline))
            return BLOCK_LATE;
    for (int r = 0; r < convolver->receivers; r++) {
        float *restrict sum = memcpy(out[r], stage_output(cpu->stages, r), sizeof(float) * period);
        for (int i = 1; i < cpu->count; i++) {
            const float *share = stage_output(&cpu->stages[i], r);
            for (int t = 0; t < period; t++)
                sum[t] += share[t];
        }
    }
    return BLOCK_DONE;
}

static void cpu_clear(Convolver *convolver) {
    Cpu *cpu = (Cpu *)convolver;
    memset(cpu->feed.input, 0, sizeof(float) * convolver->senders * cpu->feed.kept);
    for (int i = 0; i < cpu->count; i++)
        stage_rewind(&cpu->stages[i]);
}

static void cpu_inherit(Convolver *convolver, Convolver *from) {
    const Feed *feed = &((Cpu *)convolver)->feed, *other = &((Cpu *)from)->feed;
    cpu_clear(convolver);
    for (size_t s = 0; s < (size_t)convolver->senders; s++)
        for (int age = MIN(feed->kept, other->kept) / feed->period; age > 0; age--)
            memcpy(feed_block(feed, age) + s * feed->kept, feed_block(other, age) + s * other->kept,
                   sizeof(float) * feed->period);
}

const ConvolverBackend convolver_cpu = {sizeof(Cpu), cpu_create, cpu_destroy, cpu_wait,
                                        cpu_run,     cpu_clear,  cpu_inherit};
