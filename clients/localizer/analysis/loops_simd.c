// The loops around the mathematics of cell.h and sweep.h on the CPU.
#include "clients/localizer/analysis/loops.h"

#include <string.h>

constexpr int MATRIX = MAX_CHANNELS * MAX_CHANNELS;
constexpr int ROW_BINS = 16;

static void multiply(float *restrict to, const float *a, const float *b, int count) {
    for (int i = 0; i < count; i++)
        to[i] = a[i] * b[i];
}

static void transform(const Observation *o, const Fft *fft, int block, int channel,
                      float *scratch) {
    const float *ring = o->ring + (size_t)channel * o->ring_size;
    int start = (o->start + block * o->step) & (o->ring_size - 1);
    int before_wrap = MIN(o->block, o->ring_size - start);
    multiply(scratch, ring + start, o->window, before_wrap);
    multiply(scratch + before_wrap, ring, o->window + before_wrap, o->block - before_wrap);
    Complex *bins = (Complex *)(scratch + o->block);
    fft_forward(fft, scratch, bins);
    float *restrict re = o->spectra + (block * o->channels + channel) * 2 * o->stride;
    float *restrict im = re + o->stride;
    for (int bin = 0, count = MIN(o->used, o->block / 2 + 1); bin < count; bin++)
        re[bin] = bins[bin].re, im[bin] = bins[bin].im;
}

static void observe(const Observation *o, int bin) {
    for (int lane = 0; lane < MAX_LANES; lane += LANES)
        WITH_SIZE(o->channels, cells_observe, o, bin + lane);
}

SHARED void gather_lanes(int size, const Observation *o, const Sweep *sweep, int from) {
    Lanes sum[MATRIX];
    frame_gather(size, o, from, 0, 1, sum);
    Lanes power = frame_finish(size, o, from, sum);
    for (int bin = MAX(from, o->first); bin <= MIN(from + LANES - 1, o->last); bin++)
        sweep->weights[bin - o->first] = sweep_weight(power[bin - from], bin, o->block);
}

static void gather(const Observation *o, const Sweep *sweep, int bin) {
    for (int lane = 0; lane < MAX_LANES; lane += LANES)
        WITH_SIZE(o->channels, gather_lanes, o, sweep, bin + lane);
}

static void finish(const Observation *o, float *cells) {
    for (int bin = 0; bin < o->used; bin += LANES) {
        Lanes h[MATRIX] = {};
        rows_load(o->channels * o->channels, cells + CELL_FORM * o->stride + bin, o->stride, h);
        cell_finish(o->channels, o, bin, h, o->frame_loading, cells);
    }
}

SHARED void search_grid(int size, bool real, const Observation *o, const GridTable *table,
                        const float *barred, float *cells, int bin) {
    Lanes form[MATRIX];
    form_spread(size, cells, o->stride, bin, form);
    const float *responses = table->responses + (size_t)(bin - o->first) * table->bin_stride;
    IntLanes best = (IntLanes){} + INT32_MAX, points;
    for (int lane = 0; lane < LANES; lane++)
        points[lane] = lane;
    for (int point = 0; point < table->points; point += LANES, points += LANES) {
        Lanes value = form_at(size, form, responses + point, table->points, real);
        if (barred)
            value += LANES_AT(barred + point);
        IntLanes key = ((IntLanes)value & ~VOTE_BITS) | points;
        best = (IntLanes)lanes_select(key < best, (Lanes)key, (Lanes)best);
    }
    int32_t least = INT32_MAX;
    for (int lane = 0; lane < LANES; lane++)
        least = MIN(least, best[lane]);
    memcpy(&cells[CELL_DIP * o->stride + bin], &least, sizeof least);
    cells[CELL_VOTE * o->stride + bin] = (float)(least & VOTE_BITS);
}

static void search(const Observation *o, const GridTable *table, const float *barred, float *cells,
                   int bin) {
    if (o->ideal)
        search_grid(4, true, o, table, barred, cells, bin);
    else
        WITH_SIZE(o->channels, search_grid, false, o, table, barred, cells, bin);
}

SHARED void rings_sample(int size, const Observation *o, const Sweep *sweep, int bin,
                         float *samples) {
    Lanes form[MATRIX];
    form_spread(size, cells_of(o, SET_FRAME), o->stride, bin, form);
    const float *responses =
        sweep->responses + (size_t)(bin - o->first) * 2 * size * sweep->samples;
    for (int i = 0; i < sweep->samples; i += LANES)
        LANES_AT(samples + i) = form_at(size, form, responses + i, sweep->samples, false);
}

static void rings(const Observation *o, const Sweep *sweep, int bin, float *scratch) {
    WITH_SIZE(o->channels, rings_sample, o, sweep, bin, scratch);
    float *to = sweep->rings + (bin - o->first) * sweep->terms;
    for (int ring = 0; ring <= sweep->degree; ring++, to += sweep->ring_stride) {
        Lanes terms[ROUND_UP(2 * MAX_DEGREE + 4, MAX_LANES) / LANES];
        for (int term = 0; term < sweep->terms; term += LANES)
            terms[term / LANES] =
                sweep_transform(sweep, scratch + ring * (2 * sweep->degree + 1), term);
        memcpy(to, terms, sweep->terms * sizeof(float));
    }
}

SHARED void row_sum(int degree, const Sweep *sweep, int row, Lanes sums[][4]) {
    int terms = 2 * degree + 4;
    for (int from = 0; from < sweep->bins; from += ROW_BINS) { // their terms stay in the cache
        alignas(64) float series[ROW_BINS * (2 * MAX_DEGREE + 4)];
        int bins = MIN(ROW_BINS, sweep->bins - from);
        for (int at = 0; at < bins * terms; at += RUN)
            sweep_interpolate(sweep, degree, row, from * terms + at, series + at);
        for (int azimuth = 0; azimuth <= 90; azimuth += LANES) {
            Lanes power[4];
            memcpy(power, sums[azimuth / LANES], sizeof power);
            for (int bin = 0; bin < bins; bin += SWEEP_BINS)
                sweep_add(degree, series + bin * terms, sweep->weights + from + bin,
                          sweep->waves + azimuth, power);
            memcpy(sums[azimuth / LANES], power, sizeof power);
        }
    }
}

static void row(const Sweep *sweep, int index, float *power) {
    Lanes sums[QUADRANT / LANES][4] = {};
    if (sweep->degree == 2)
        row_sum(2, sweep, index, sums);
    else
        row_sum(sweep->degree, sweep, index, sums);
    for (int image = 0; image < 4; image++)
        for (int azimuth = 0; azimuth <= 90; azimuth++)
            if (sweep_column(azimuth, image) >= 0)
                power[sweep_column(azimuth, image)] = sums[azimuth / LANES][image][azimuth % LANES];
}

// The forms of the bins from `bin` on, at a response. An ideal array's is real, and only that of
// its first bins is filled in.
SHARED Lanes value_sized(int size, bool ideal, const Observation *o, const float *cells,
                         const float *response, int bin) {
    Lanes form[MATRIX];
    rows_load(size * size, cells + CELL_FORM * o->stride + bin, o->stride, form);
    return form_at(size, form, response + (ideal ? 0 : bin), o->stride, ideal);
}

SHARED Lanes value_at(const Observation *o, const float *cells, const float *response, int bin) {
    return o->ideal ? value_sized(4, true, o, cells, response, bin)
                    : WITH_SIZE(o->channels, value_sized, false, o, cells, response, bin);
}

static void values(const Observation *o, const float *cells, const float *response, float *to) {
    for (int bin = 0; bin < o->used; bin += LANES)
        LANES_AT(to + bin) = value_at(o, cells, response, bin);
}

// For an ideal array. The largest eigenvalue is close to the trace of Q^3 over that of Q^2.
static void evenness(const Observation *o, const float *cells, float *shares) {
    for (int bin = 0; bin < o->used; bin += LANES) {
        Lanes q[4 * 4], square[4 * 4];
        rows_load(4 * 4, cells + CELL_FORM * o->stride + bin, o->stride, q);
        for (int i = 0; i < 4 * 4; i++)
            q[i] *= i % 5 ? 0.5F : 1; // a form's entries off the diagonal are doubled
        matrix_multiply(4, q, q, square);
        Lanes whole = matrix_trace(4, square) * matrix_trace(4, q) + 1e-20F;
        LANES_AT(shares + bin) = 1.F - matrix_dot(4, square, q) / whole;
    }
}

// A cell's map at a unit response, from 0 to about 1 at the cell's own best direction.
SHARED Lanes match_of(const Observation *o, const float *cells, Lanes value) {
    return LANES_AT(cells + CELL_DIP * o->stride) / lanes_max(value, lanes_all(1e-3F));
}

static float fit(const Observation *o, const CellSet *sets, const float *response,
                 const float *trust) {
    Lanes total = {};
    for (int bin = o->first / LANES * LANES; bin <= o->last; bin += LANES) {
        Lanes sum = {};
        for (const CellSet *set = sets; set <= sets + o->parts; set++)
            if (bin < set->reach) {
                Lanes match = match_of(o, set->cells + bin, value_at(o, set->cells, response, bin));
                sum += set->unit * LANES_AT(set->rest + bin) * match;
            }
        total += sum * LANES_AT(trust + bin);
    }
    return lanes_sum(total);
}

static Support explain(const Observation *o, CellSet *set, const float *response,
                       const float *backing) {
    Lanes score = {}, scatter = {}, one = lanes_all(1);
    for (int bin = o->first / LANES * LANES; bin < set->reach; bin += LANES) {
        Lanes value = value_at(o, set->cells, response, bin);
        Lanes match = lanes_min(match_of(o, set->cells + bin, value), one);
        Lanes support = LANES_AT(set->rest + bin) * LANES_AT(backing + bin) * match * match;
        score += support, scatter += support * (one - match);
        Lanes apart = lanes_min(2.F * value, one);
        LANES_AT(set->rest + bin) *= (one - match) * apart * apart;
    }
    return (Support){set->unit * lanes_sum(score), set->unit * lanes_sum(scatter)};
}

// Values are not negative, so they compare as integers, and such loops vectorise.
static int highest(const float *values, int count) {
    typedef int32_t __attribute__((may_alias)) Bits;
    const Bits *bits = (const Bits *)values;
    int32_t top = 0, first = count;
    for (int i = 0; i < count; i++)
        top = MAX(top, bits[i]);
    for (int i = 0; i < count; i++) {
        int candidate = bits[i] == top ? i : count;
        first = MIN(first, candidate);
    }
    return first < count ? first : 0;
}

static void pick(float *restrict to, const float *from, const int *indices, int count,
                 float scale) {
    for (int i = 0; i < count; i++) {
        float value = from[indices[i]] * scale;
        to[i] = value < 1 ? value : 1;
    }
}

const AnalysisLoops ISA_NAME(analysis_loops) = {
    transform, observe,  gather, finish,  search,  rings, row,
    values,    evenness, fit,    explain, highest, pick,
};
