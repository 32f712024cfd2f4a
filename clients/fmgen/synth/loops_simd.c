// The CPU's loops around the mathematics of wave.h and recurrence.h.
#include "clients/fmgen/synth/loops.h"

#include <string.h>

constexpr int BATCH = 64;
constexpr int COLUMNS = ROW / LANES;
constexpr int FILTER_VECTORS = 8;
constexpr int CHAINS = 4;

static int row_floor(int sample) { return sample & -ROW; }
static int row_ceiling(int sample) { return ROUND_UP(sample, ROW); }

static float *mix_output(Mix *mix, const Span *span, int output) {
    float *samples = mix->samples + (size_t)output * span->stride;
    if (!mix->used[output])
        memset(samples + row_floor(span->from), 0,
               sizeof(float) * (row_ceiling(span->to) + ROW - row_floor(span->from)));
    mix->used[output] = true;
    return samples;
}

static void add_scaled(float *restrict out, const float *restrict in, const float *restrict gain,
                       int count) {
    if (gain)
        for (int i = 0; i < count; i++)
            out[i] += gain[i] * in[i];
    else
        for (int i = 0; i < count; i++)
            out[i] += in[i];
}

// Plain voices: lanes run across time.

SHARED void rows_add(const Piece *piece, int first, int end, bool masked, Lanes *restrict sums) {
    for (int column = 0; column < COLUMNS; column++) {
        IntLanes lanes = lanes_count(column * LANES);
        Column walk = column_start(piece, lanes, first);
#pragma GCC unroll 16
        for (int row = first; row < end; row++)
            sums[row * COLUMNS + column] = column_add(&walk, sums[row * COLUMNS + column],
                                                      masked ? piece : nullptr, lanes + row * ROW);
    }
}

// Some plain voices and their first pieces, field by field, so that lanes can run across them.
typedef struct {
    Turns step[BATCH], phase[BATCH], fm_step[BATCH], fm_phase[BATCH];
    double deviation[BATCH], fm_period[BATCH];
    float fm_fine[BATCH];
    uint32_t terms[6][BATCH];
    int ends[BATCH];
} Batch;

static void batch_load(Batch *batch, const Voice *voices, int count) {
    for (int i = 0; i < ROUND_UP(count, LANES); i++) {
        const Voice *voice = voices + MIN(i, count - 1);
        batch->step[i] = voice->step;
        batch->phase[i] = voice->phase;
        batch->fm_step[i] = voice->fm_step;
        batch->fm_phase[i] = voice->fm_phase;
        batch->deviation[i] = voice->deviation;
        batch->fm_period[i] = voice->fm_period;
        batch->fm_fine[i] = voice->fm_fine;
    }
}

static void batch_anchor(Batch *batch, int count, int64_t start) {
    for (int i = 0; i < ROUND_UP(count, LANES); i++) {
        Voice voice = {batch->step[i],     batch->phase[i],     batch->fm_step[i],
                       batch->fm_phase[i], batch->deviation[i], batch->fm_period[i],
                       batch->fm_fine[i]};
        Side side = side_first(&voice, start);
        Piece piece = piece_make(&voice, start, side, 0);
        batch->terms[0][i] = piece.phase;
        batch->terms[1][i] = piece.step;
        batch->terms[2][i] = piece.curve;
        batch->terms[3][i] = piece.row_step;
        batch->terms[4][i] = piece.cross;
        batch->terms[5][i] = piece.bend;
        batch->ends[i] = side.end;
    }
}

static __attribute__((noinline)) void corner_add(const Voice *voice, int64_t start, int first,
                                                 int end, Lanes *sums) {
    Side side = side_first(voice, start);
    Piece before = piece_make(voice, start, side, 0);
    Piece after = piece_make(voice, start, side_second(side), side.end);
    rows_add(&before, first, MIN(end, CEIL_DIV(side.end, ROW)), true, sums);
    rows_add(&after, MAX(first, side.end / ROW), end, true, sums);
}

// Adds rows `first` to `end` of one cell.
SHARED void batch_add(const Batch *batch, const Voice *voices, int count, int64_t start, int first,
                      int end, float *out) {
    Lanes sums[CELL / LANES] = {}, cornered[CELL / LANES] = {};
    int corners[BATCH], corner_count = 0, straights[BATCH], straight_count = 0;
    for (int i = 0; i < count; i++) {
        corners[corner_count] = straights[straight_count] = i;
        corner_count += batch->ends[i] < CELL;
        straight_count += batch->ends[i] == CELL;
    }
    for (const int *i = straights; i < straights + straight_count; i++) {
        const uint32_t (*terms)[BATCH] = batch->terms;
        Piece piece = {terms[0][*i], terms[1][*i], terms[2][*i],    terms[3][*i],
                       terms[4][*i], terms[5][*i], voices[*i].level};
        rows_add(&piece, first, end, false, sums);
    }
    for (int i = 0; i < corner_count; i++)
        corner_add(voices + corners[i], start, first, end, cornered);
    for (int i = first * COLUMNS; i < end * COLUMNS; i++)
        lanes_store(out + i * LANES, lanes_load(out + i * LANES) + (sums[i] + cornered[i]));
}

// How many voices from `slot` on, up to `most`, are of this kind and share an output.
static int run_length(const Span *span, int slot, int most, Kind kind) {
    const Voice *voices = span->voices + slot;
    int count = 0;
    while (count < most && voices[count].kind == kind && voices[count].output == voices->output)
        count++;
    return count;
}

static void plain_add(const Span *span, Range slots, Mix *mix) {
    Batch batch = {};
    for (int slot = slots.first, count; slot < slots.end; slot += MAX(count, 1)) {
        const Voice *voices = span->voices + slot;
        count = run_length(span, slot, MIN(BATCH, slots.end - slot), KIND_PLAIN);
        batch_load(&batch, voices, count);
        for (int cell = 0; count && cell < span->to; cell += CELL) {
            int first = MAX(span->from - cell, 0) / ROW;
            int end = CEIL_DIV(MIN(span->to - cell, CELL), ROW);
            float *out = mix_output(mix, span, voices->output) + cell;
            batch_anchor(&batch, count, span->start + cell);
            if (end - first == ROWS)
                batch_add(&batch, voices, count, span->start + cell, 0, ROWS, out);
            else
                batch_add(&batch, voices, count, span->start + cell, first, end, out);
        }
    }
}

// Rich and filtered voices: one at a time.

constexpr int FILTER_STRETCH = FILTER_VECTORS * LANES;

// `sizes` is room for the layer's impulses, which are drawn once for all the samples.
static void layer_add(const Voice *voice, const float *tables, int layer, int64_t first, int count,
                      Lanes *restrict out, float *restrict sizes) {
    Impulses all = impulses_heard(voice, tables, layer, first, ROUND_UP(count, FILTER_STRETCH));
    for (int i = 0; i < all.count; i++)
        sizes[i] = noise_at(voice, layer, all.first + i);
    for (int at = 0; all.count && at < count; at += FILTER_STRETCH, out += FILTER_VECTORS) {
        Impulses heard = impulses_heard(voice, tables, layer, first + at, FILTER_STRETCH);
        const float *size = sizes + (heard.first - all.first);
        Lanes sums[FILTER_VECTORS] = {};
        for (int i = 0; i < heard.count; i++)
            for (int j = 0; j < FILTER_VECTORS; j++)
                sums[j] += size[i] * lanes_load(heard.taps + (j * LANES - i * heard.stride));
        for (int j = 0; j < FILTER_VECTORS; j++)
            out[j] += sums[j];
    }
}

static void filtered_add(const Voice *voice, const float *tables, int64_t first, int count,
                         float *out, float *scratch) {
    int padded = ROUND_UP(count, FILTER_STRETCH);
    Lanes *noise = memset(scratch, 0, sizeof(float) * padded);
    for (int layer = 0; layer < LAYERS; layer++)
        layer_add(voice, tables, layer, first, count, noise, scratch + padded);
    for (int at = 0; at < count; at += LANES)
        lanes_add_to(out + at, noise_bound(*noise++) * voice_envelope(voice, first + at), LANES);
}

// Away from its edges a pulse train is 0 or 1, which spares most rows the table.
static void pulses_add(const Voice *voice, const float *tables, int64_t first, int count,
                       float *out) {
    double period = 0x1p64 / (double)voice->step, width = voice->width;
    double reach = EDGE_REACH + 1 + width * 0x1p-20; // pulse_at places a falling edge in floats
    for (int row = 0; row < count; row += ROW) {
        double since =
            (double)(voice->phase + voice->step * (Turns)(first + row)) * 0x1p-64 * period;
        if (since > reach && since + ROW < width - reach)
            for (int at = row; at < row + ROW; at += LANES)
                lanes_add_to(out + at, voice_envelope(voice, first + at), LANES);
        else if (since < width + reach || since + ROW > period - reach)
            voice_add(voice, tables, first + row, ROW, out + row);
    }
}

static void one_add(const Voice *voice, const float *tables, int64_t first, int count, float *out,
                    float *scratch) {
    if (voice->taps)
        filtered_add(voice, tables, first, count, out, scratch);
    else if (voice->source == SOURCE_PULSE)
        pulses_add(voice, tables, first, count, out);
    else
        voice_add(voice, tables, first, count, out);
}

static void each_add(const Span *span, Range slots, Mix *mix, Kind kind) {
    int from = row_floor(span->from);
    for (const Voice *voice = span->voices + slots.first; voice < span->voices + slots.end; voice++)
        if (voice->kind == kind)
            one_add(voice, span->tables, span->start + from, row_ceiling(span->to) - from,
                    mix_output(mix, span, voice->output) + from, mix->scratch);
}

static void rich_add(const Span *span, Range slots, Mix *mix) {
    each_add(span, slots, mix, KIND_RICH);
}

static void noises_add(const Span *span, Range slots, Mix *mix) {
    each_add(span, slots, mix, KIND_FILTERED);
}

// Recurrences: lanes run across voices, and are summed once per run of one output.

// Each step waits for the one before it, so several vectors of voices take turns.
static void oscillators_add(const Span *span, int slot, int count, Lanes *restrict sums) {
    Oscillators all[CHAINS] = {};
    int chains = CEIL_DIV(count, LANES);
    for (int i = 0; i < count; i++)
        oscillators_load(&all[i / LANES], i % LANES, span->voices + slot + i,
                         span_state(span, slot + i));
    for (int t = span->from; t < span->to; t++)
        for (int i = 0; i < chains; i++)
            sums[t] +=
                span->two ? oscillators_next(&all[i], true) : oscillators_next(&all[i], false);
    for (int i = 0; i < count; i++)
        span->states[slot + i] = oscillators_state(&all[i / LANES], i % LANES);
}

static void recurrences_add(const Span *span, Range slots, Mix *mix) {
    Lanes *sums = (Lanes *)mix->scratch;
    for (int slot = slots.first, count; slot < slots.end; slot += MAX(count, 1)) {
        count = run_length(span, slot, MIN(BATCH * LANES, slots.end - slot), KIND_RECURRENCE);
        if (!count)
            continue;
        memset(sums + span->from, 0, sizeof(Lanes) * (span->to - span->from));
        for (int done = 0; done < count; done += CHAINS * LANES)
            oscillators_add(span, slot + done, MIN(CHAINS * LANES, count - done), sums);
        float *out = mix_output(mix, span, span->voices[slot].output);
        for (int i = span->from; i < span->to; i++)
            out[i] += lanes_sum(sums[i]);
    }
}

const SynthLoops ISA_NAME(synth_loops) = {
    .add = {[KIND_PLAIN] = plain_add,
            [KIND_RICH] = rich_add,
            [KIND_FILTERED] = noises_add,
            [KIND_RECURRENCE] = recurrences_add},
    .add_voice = one_add,
    .add_scaled = add_scaled,
};
