// The GPU's loops around the mathematics of wave.h and recurrence.h.
#include "clients/fmgen/synth/launch.h"
#include "gpu/kernel.cuh"

constexpr int DEPTH = CELL / WARP; // rows that a thread plays of each plain voice

DEVICE void span_place(MixLaunch &launch) {
    if (launch.follows)
        span_move(&launch.span, *launch.clock);
}

DEVICE void sum_add_sample(const MixLaunch &launch, int output, int sample, float value) {
    if (sample >= launch.span.from && sample < launch.span.to && value != 0)
        atomicAdd(launch.sums + output * launch.span.stride + sample,
                  (unsigned long long)__float2ll_rn(value * 0x1p40F));
}

DEVICE void sums_deliver(const MixLaunch &launch, int thread, int threads) {
    int frames = launch.span.to - launch.span.from;
    for (int i = thread; i < launch.outputs * frames; i += threads) {
        int at = i / frames * launch.span.stride + launch.span.from + i % frames;
        launch.mix[at] = (float)(long long)atomicExch(launch.sums + at, 0ULL) * 0x1p-40F;
    }
}

// A small mix is delivered by the last block of the last kernel, which saves a launch.
DEVICE void mix_end(const MixLaunch &launch) {
    if (launch.mix && block_arrives_last(launch.signal.state + 1)) {
        sums_deliver(launch, threadIdx.x, blockDim.x);
        if (threadIdx.x == 0)
            *launch.clock = launch.span.start + launch.span.to;
        signal_raise_from_block(launch.signal);
    }
}

KERNEL fmgen_deliver(MixLaunch launch) {
    sums_deliver(launch, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
    signal_raise(launch.signal);
}

KERNEL fmgen_patch(PatchLaunch launch) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < launch.count)
        launch.voices[launch.patches[i].slot] = launch.patches[i].voice;
}

DEVICE void piece_add(const Piece &piece, int column, int row, bool masked, float *sums) {
    Column walk = column_start(&piece, column, row);
#pragma unroll
    for (int i = 0; i < DEPTH; i++)
        sums[i] = column_add(&walk, sums[i], masked ? &piece : nullptr, (row + i) * ROW + column);
}

DEVICE void column_flush(const MixLaunch &launch, int output, int sample, float *sums) {
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
        sum_add_sample(launch, output, sample + i * ROW, sums[i]);
        sums[i] = 0;
    }
}

// A block plays one cell. Each lane works out the pieces of one voice; then its warp plays those
// voices in turn, a lane to each half column.
KERNEL fmgen_plain(MixLaunch launch) {
    __shared__ Piece pieces[MIX_THREADS][2];
    __shared__ float partial[MIX_WARPS][CELL];
    __shared__ int outputs[MIX_WARPS];
    span_place(launch);
    int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, cell = blockIdx.y * CELL;
    int column = lane % ROW, row = lane / ROW * DEPTH;
    Range slots = launch.span.slots[KIND_PLAIN];
    int first = slots.first + (blockIdx.x * MIX_WARPS + warp) * launch.share;
    int end = min(first + launch.share, slots.end), output = -1;
    float sums[DEPTH] = {};

    for (; first < end; first += WARP) {
        const Voice *voice = launch.span.voices + first + lane;
        int own = -1;
        Side side = {0, false, CELL};
        if (first + lane < end && voice->kind == KIND_PLAIN) {
            own = voice->output;
            side = side_first(voice, launch.span.start + cell);
            pieces[threadIdx.x][0] = piece_make(voice, launch.span.start + cell, side, 0);
            if (side.end < CELL)
                pieces[threadIdx.x][1] =
                    piece_make(voice, launch.span.start + cell, side_second(side), side.end);
        }
        __syncwarp();
        unsigned corners = __ballot_sync(~0U, side.end < CELL);
        for (unsigned left = __ballot_sync(~0U, own >= 0); left;) {
            int next = __shfl_sync(~0U, own, __ffs(left) - 1);
            if (next != output && output >= 0)
                column_flush(launch, output, cell + row * ROW + column, sums);
            output = next;
            unsigned same = __ballot_sync(~0U, own == output);
            left &= ~same;
            for (unsigned bits = same & ~corners; bits; bits &= bits - 1)
                piece_add(pieces[warp * WARP + __ffs(bits) - 1][0], column, row, false, sums);
            for (unsigned bits = same & corners; bits; bits &= bits - 1)
                for (int i = 0; i < 2; i++)
                    piece_add(pieces[warp * WARP + __ffs(bits) - 1][i], column, row, true, sums);
        }
        __syncwarp();
    }

    outputs[warp] = output;
    for (int i = 0; i < DEPTH; i++)
        partial[warp][(row + i) * ROW + column] = sums[i];
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < MIX_WARPS; i++) {
        sum += partial[i][threadIdx.x];
        if (outputs[i] >= 0 && (i + 1 == MIX_WARPS || outputs[i + 1] != outputs[i])) {
            sum_add_sample(launch, outputs[i], cell + threadIdx.x, sum);
            sum = 0;
        }
    }
    mix_end(launch);
}

DEVICE void row_flush(const MixLaunch &launch, int output, int sample, float *sums) {
    for (int i = 0; i < ROW; i++) {
        sum_add_sample(launch, output, sample + i, sums[i]);
        sums[i] = 0;
    }
}

// A block plays one cell, and a thread one row of each voice in its half warp's share.
KERNEL __launch_bounds__(MIX_THREADS, 2) fmgen_rich(MixLaunch launch) {
    constexpr int TEAMS = MIX_THREADS / ROWS;
    __shared__ float partial[MIX_THREADS][ROW + 1];
    __shared__ int outputs[TEAMS];
    span_place(launch);
    int team = threadIdx.x / ROWS, cell = blockIdx.y * CELL;
    int sample = cell + threadIdx.x % ROWS * ROW, output = -1;
    Range slots = launch.span.slots[KIND_RICH];
    int first = slots.first + (blockIdx.x * TEAMS + team) * launch.share;
    float *sums = partial[threadIdx.x];
    for (int i = 0; i < ROW; i++)
        sums[i] = 0;
    for (int slot = first; slot < min(first + launch.share, slots.end); slot++) {
        Voice voice = launch.span.voices[slot];
        if (voice.kind != KIND_RICH)
            continue;
        if (voice.output != output && output >= 0)
            row_flush(launch, output, sample, sums);
        output = voice.output;
        if (sample + ROW > launch.span.from && sample < launch.span.to)
            voice_add(&voice, launch.span.tables, launch.span.start + sample, ROW, sums);
    }

    if (threadIdx.x % ROWS == 0)
        outputs[team] = output;
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < TEAMS; i++) {
        sum += partial[i * ROWS + threadIdx.x / ROW][threadIdx.x % ROW];
        if (outputs[i] >= 0 && (i + 1 == TEAMS || outputs[i + 1] != outputs[i])) {
            sum_add_sample(launch, outputs[i], cell + threadIdx.x, sum);
            sum = 0;
        }
    }
    mix_end(launch);
}

DEVICE float layer_sum(const Voice *voice, const float *tables, int layer, int64_t start) {
    constexpr int STAGE = 1024;
    __shared__ float sizes[STAGE];
    Impulses heard = impulses_heard(voice, tables, layer, start, CELL);
    float sum = 0;
    for (int done = 0; done < heard.count; done += STAGE) {
        int count = min((int)STAGE, heard.count - done);
        __syncthreads();
        for (int i = threadIdx.x; i < count; i += MIX_THREADS)
            sizes[i] = noise_at(voice, layer, heard.first + done + i);
        __syncthreads();
#pragma unroll 16
        for (int i = 0; i < count; i++)
            sum += sizes[i] * heard.taps[(int)threadIdx.x - (done + i) * heard.stride];
    }
    return sum;
}

// A block plays one cell of one voice, and a thread one sample.
KERNEL fmgen_filtered(MixLaunch launch) {
    span_place(launch);
    const Voice *voice = launch.span.voices + launch.span.slots[KIND_FILTERED].first + blockIdx.x;
    int cell = blockIdx.y * CELL;
    int64_t start = launch.span.start + cell;
    if (voice->kind == KIND_FILTERED) {
        float sum = 0;
        for (int layer = 0; layer < LAYERS; layer++)
            sum += layer_sum(voice, launch.span.tables, layer, start);
        sum_add_sample(launch, voice->output, cell + threadIdx.x,
                       noise_bound(sum) * voice_envelope(voice, start + threadIdx.x));
    }
    mix_end(launch);
}

// A thread plays one voice from end to end. The block sums its voices a tile at a time.
KERNEL fmgen_recurrence(MixLaunch launch) {
    constexpr int TILE = RECURRENCE_THREADS;
    __shared__ float tile[TILE][TILE + 1];
    __shared__ int outputs[TILE];
    span_place(launch);
    const Span &span = launch.span;
    int slot = span.slots[KIND_RECURRENCE].first + blockIdx.x * TILE + threadIdx.x;
    bool plays =
        slot < span.slots[KIND_RECURRENCE].end && span.voices[slot].kind == KIND_RECURRENCE;
    Oscillators oscillator = {};
    if (plays)
        oscillators_load(&oscillator, 0, span.voices + slot, span_state(&span, slot));
    outputs[threadIdx.x] = plays ? span.voices[slot].output : 0;

    for (int at = span.from; at < span.to; at += TILE) {
        int count = min((int)TILE, span.to - at);
        __syncthreads();
        for (int i = 0; i < count; i++)
            tile[threadIdx.x][i] = oscillators_next(&oscillator, span.two);
        __syncthreads();
        float sum = 0;
        for (int i = 0; i < TILE && (int)threadIdx.x < count; i++) {
            sum += tile[i][threadIdx.x];
            if (i + 1 == TILE || outputs[i + 1] != outputs[i]) {
                sum_add_sample(launch, outputs[i], at + threadIdx.x, sum);
                sum = 0;
            }
        }
    }
    if (plays)
        span.states[slot] = oscillators_state(&oscillator, 0);
    mix_end(launch);
}
