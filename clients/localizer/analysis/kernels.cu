// The loops around the mathematics of cell.h and sweep.h on the GPU. Every block lasts only
// microseconds, so that the kernels of an urgent client find room at once.
#include "clients/localizer/analysis/kernels.h"
#include "gpu/kernel.cuh"

constexpr int MATRIX = MAX_CHANNELS * MAX_CHANNELS;
constexpr int BATCH = 12;

DEVICE float2 complex_times(float2 a, float2 b) {
    return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// One block per FFT block and channel, reading the tape in host memory. Even and odd samples
// go through a Stockham transform of half the size as real and imaginary parts. A library FFT
// would need two more launches around it.
KERNEL localizer_spectra(ScanArguments arguments) {
    const Observation &o = arguments.observation;
    const float2 *twiddles = (const float2 *)arguments.twiddles;
    int half = o.block / 2, start = arguments.cursor->start + (int)blockIdx.x * o.step;
    float2 *from = DYNAMIC_SHARED(float2), *to = from + half, *turns = to + half;
    const float *ring = o.ring + (size_t)blockIdx.y * o.ring_size;
    for (int i = threadIdx.x; i < o.block; i += blockDim.x) {
        float sample = ring[(start + i) & (o.ring_size - 1)];
        if (i < half)
            turns[i] = twiddles[i];
        ((float *)from)[i] = sample * o.window[i];
    }
    __syncthreads();
    for (int done = 1, spacing = half; done < half; done *= 2, spacing /= 2) {
        for (int i = threadIdx.x; i < half / 2; i += blockDim.x) {
            int k = i & (done - 1);
            float2 a = from[i], b = complex_times(from[i + half / 2], turns[k * spacing]);
            to[2 * i - k] = make_float2(a.x + b.x, a.y + b.y);
            to[2 * i - k + done] = make_float2(a.x - b.x, a.y - b.y);
        }
        float2 *swapped = from;
        from = to, to = swapped;
        __syncthreads();
    }
    float *spectrum = o.spectra + (blockIdx.x * o.channels + blockIdx.y) * 2 * o.stride;
    for (int bin = threadIdx.x; bin <= half && bin < o.used; bin += blockDim.x) {
        float2 a = from[bin & (half - 1)], b = from[(half - bin) & (half - 1)];
        float2 odd = complex_times(make_float2(a.y + b.y, b.x - a.x),
                                   bin < half ? turns[bin] : make_float2(-1, 0));
        spectrum[bin] = 0.5F * (a.x + b.x + odd.x);
        spectrum[o.stride + bin] = 0.5F * (a.y - b.y + odd.y);
    }
}

// Kernels whose names end in _4 hold the usual four channels in registers.
#define KERNEL_PAIR(name, body)                                                                    \
    KERNEL name(ScanArguments arguments) { body(arguments.observation.channels, arguments); }      \
    KERNEL name##_4(ScanArguments arguments) { body(4, arguments); }

// One thread per bin.
DEVICE void observe(int size, const ScanArguments &arguments) {
    int bin = blockIdx.x * blockDim.x + threadIdx.x;
    Observation o = arguments.observation;
    o.slot = arguments.cursor->slot;
    if (bin < o.used)
        cells_observe(size, &o, bin);
}
KERNEL_PAIR(localizer_observe, observe)

// One block per bin of the band and set.
DEVICE void search(int size, const ScanArguments &arguments) {
    const Observation &o = arguments.observation;
    const GridTable &table = arguments.table;
    __shared__ float form[MATRIX];
    __shared__ int least;
    int bin = o.first + (int)blockIdx.x, set = blockIdx.y;
    float *cells = cells_of(&o, set);
    bool worth = cell_is_worth_a_search(&o, set, bin);
    if (threadIdx.x == 0) {
        least = INT32_MAX;
        form_spread(size, cells, o.stride, bin, form);
    }
    __syncthreads();
    const float *responses = table.responses + (size_t)blockIdx.x * table.bin_stride;
    int best = INT32_MAX;
    for (int point = threadIdx.x; worth && point < table.points; point += blockDim.x) {
        float value = form_at(size, form, responses + point, table.points, !table.bin_stride);
        best = min(best, (__float_as_int(value) & ~VOTE_BITS) | point);
    }
    atomicMin(&least, best);
    __syncthreads();
    if (threadIdx.x == 0) {
        cells[CELL_DIP * o.stride + bin] = worth ? __int_as_float(least) : 1;
        cells[CELL_VOTE * o.stride + bin] = (float)(least & VOTE_BITS);
    }
}
KERNEL_PAIR(localizer_search, search)

// One block copies the cells of the sets from `set` on to the host, and moves the cursor on.
DEVICE void cells_publish(const ScanArguments &arguments, int set) {
    const Observation &o = arguments.observation;
    const float4 *__restrict__ from = (const float4 *)o.cells;
    float4 *__restrict__ to = (float4 *)arguments.host_cells;
    int rows = CELL_FORM + o.channels * o.channels, width = o.used / 4;
    int thread = threadIdx.y * blockDim.x + threadIdx.x;
    for (int i = set * rows * width + thread; i < SET_COUNT * rows * width;
         i += blockDim.x * blockDim.y) {
        int at = i / width * (o.stride / 4) + i % width;
        to[at] = from[at];
    }
    if (thread == 0)
        *arguments.cursor = cursor_next(*arguments.cursor, &o);
    signal_raise_from_block(arguments.cells_ready);
}

KERNEL localizer_publish(ScanArguments arguments) { cells_publish(arguments, SET_ONSET); }

// One block per bin: its first warp makes the form, and then all of it samples the rings.
DEVICE void rings(int size, const ScanArguments &arguments) {
    const Observation &o = arguments.observation;
    const Sweep &sweep = arguments.sweep;
    __shared__ float form[MATRIX];
    float *samples = DYNAMIC_SHARED(float);
    int bin = blockIdx.x, index = bin - o.first;
    bool in_band = bin >= o.first && bin <= o.last;
    if (threadIdx.x < WARP) {
        float sum[MATRIX];
        frame_gather(size, &o, bin, threadIdx.x, WARP, sum);
        for (int i = 0; i < size * size; i++)
            sum[i] = warp_sum(sum[i]);
        if (threadIdx.x == 0) {
            float power = frame_finish(size, &o, bin, sum);
            rows_store(size * size, sum, form, 1);
            if (in_band)
                sweep.weights[index] = sweep_weight(power, bin, o.block);
        }
    }
    if (!in_band)
        return;
    __syncthreads();
    const float *responses = sweep.responses + (size_t)index * 2 * size * sweep.samples;
    for (int i = threadIdx.x; i < sweep.samples; i += blockDim.x)
        samples[i] = form_at(size, form, responses + i, sweep.samples, false);
    __syncthreads();
    for (int i = threadIdx.x; i < (sweep.degree + 1) * sweep.terms; i += blockDim.x) {
        int ring = i / sweep.terms, term = i % sweep.terms;
        sweep.rings[ring * sweep.ring_stride + index * sweep.terms + term] =
            sweep_transform(&sweep, samples + ring * (2 * sweep.degree + 1), term);
    }
}
KERNEL_PAIR(localizer_rings, rings)

// One block per few rows and chunk of bins; one thread per row and azimuth of the first quadrant.
// A block before those publishes the cells, so that the host works on them meanwhile.
DEVICE void rows(int degree, const ScanArguments &arguments) {
    const Sweep &sweep = arguments.sweep;
    if (blockIdx.x == 0) {
        if (blockIdx.y == 0)
            cells_publish(arguments, SET_FRAME);
        return;
    }
    int terms = 2 * degree + 4, from = (int)blockIdx.y * arguments.chunk;
    int bins = min(arguments.chunk, sweep.bins - from), azimuth = threadIdx.x;
    int wanted = (blockIdx.x - 1) * blockDim.y + threadIdx.y, row = min(wanted, SWEEP_ROWS - 1);
    float *weights = DYNAMIC_SHARED(float);
    float *series = weights + arguments.chunk * (1 + threadIdx.y * terms);
    for (int bin = azimuth; threadIdx.y == 0 && bin < bins; bin += QUADRANT)
        weights[bin] = sweep.weights[from + bin];
    for (int at = azimuth * RUN; at < bins * terms; at += QUADRANT * RUN)
        sweep_interpolate(&sweep, degree, row, from * terms + at, series + at);
    __syncthreads();
    float power[4] = {};
    for (int bin = 0; bin < bins; bin += SWEEP_BINS)
        sweep_add(degree, series + bin * terms, weights + bin, sweep.waves + azimuth, power);
    float *share = arguments.shares + (blockIdx.y * SWEEP_ROWS + row) * SWEEP_COLUMNS;
    for (int image = 0; image < 4; image++)
        if (sweep_column(azimuth, image) >= 0 && row == wanted)
            share[sweep_column(azimuth, image)] = power[image];
}
KERNEL localizer_rows(ScanArguments arguments) { rows(arguments.sweep.degree, arguments); }
KERNEL localizer_rows_2(ScanArguments arguments) { rows(2, arguments); }

// One block per PEAK_COLUMNS columns of a row of peaks: sums the shares, and finds the peaks.
KERNEL localizer_peaks(ScanArguments arguments) {
    __shared__ float power[PEAK_SPAN + 1][PEAK_COLUMNS], tops[PEAK_COLUMNS];
    __shared__ int points[PEAK_COLUMNS];
    int row = blockIdx.y * PEAK_SPAN, column = blockIdx.x * PEAK_COLUMNS;
    const float *share =
        arguments.shares + (row + threadIdx.y) * SWEEP_COLUMNS + column + threadIdx.x;
    float sum = 0;
    for (int from = 0; from < arguments.chunks; from += BATCH) { // their loads overlap
        float shares[BATCH];
        for (int i = 0; i < BATCH; i++)
            shares[i] =
                from + i < arguments.chunks ? share[(from + i) * SWEEP_ROWS * SWEEP_COLUMNS] : 0;
        for (int i = 0; i < BATCH; i++)
            sum += shares[i];
    }
    power[threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    int x = threadIdx.x;
    if (threadIdx.y == 0)
        tops[x] = sweep_column_peak(&arguments.sweep, row, column + x, &power[0][x], PEAK_COLUMNS,
                                    &points[x]);
    __syncthreads();
    if (threadIdx.y == 0 && x < PEAK_COLUMNS / PEAK_SPAN)
        sweep_peak(tops + x * PEAK_SPAN, points + x * PEAK_SPAN, arguments.host_peaks,
                   (blockIdx.y * SWEEP_COLUMNS + column) / PEAK_SPAN + x);
    signal_raise(arguments.peaks_ready);
}
