// The long loops of the fit, which run over the directions.
#include "clients/localizer/calibrate/fit.h"

constexpr int GROUP = 8; // harmonics at a time, so that their sums overlap

static void parts_find(const Basis *basis, const float *values, float *parts) {
    int harmonics = harmonics_count(basis->order);
    for (int from = 0; from < harmonics; from += GROUP) {
        Lanes sums[GROUP] = {};
        const float *columns =
            basis->columns + (size_t)MIN(from, MAX(harmonics - GROUP, 0)) * basis->count;
        for (int d = 0; d < basis->count; d++)
            for (int i = 0; i < GROUP; i++)
                sums[i] += columns[(size_t)i * basis->count + d] * LANES_AT(values + d * MAX_LANES);
        rows_store(MIN(GROUP, harmonics), sums,
                   parts + MIN(from, MAX(harmonics - GROUP, 0)) * MAX_LANES, MAX_LANES);
    }
}

static void project(const Basis *basis, float *values, float *parts, float *errors) {
    for (int lane = 0; lane < MAX_LANES; lane += LANES) {
        parts_find(basis, values + lane, parts + lane);
        for (int order = 0; order <= basis->order; order++) {
            Lanes fitted = {}, predicted = {};
            for (int d = 0; d < basis->count; d++) {
                Lanes residual = LANES_AT(values + d * MAX_LANES + lane);
                for (int i = order * order; i < harmonics_count(order); i++)
                    residual -= basis->columns[(size_t)i * basis->count + d] *
                                LANES_AT(parts + i * MAX_LANES + lane);
                LANES_AT(values + d * MAX_LANES + lane) = residual;
                fitted += residual * residual;
                predicted += residual * residual * basis->stretch[(size_t)order * basis->count + d];
            }
            LANES_AT(errors + 2 * order * MAX_LANES + lane) += fitted;
            LANES_AT(errors + (2 * order + 1) * MAX_LANES + lane) += predicted;
        }
    }
}

static double dot(const float *a, const float *b, int count) {
    double sums[MAX_LANES] = {}, sum = 0;
    int i = 0;
    for (; i + MAX_LANES <= count; i += MAX_LANES)
        for (int lane = 0; lane < MAX_LANES; lane++)
            sums[lane] += (double)a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sum += (double)a[i] * b[i];
    for (int lane = 0; lane < MAX_LANES; lane++)
        sum += sums[lane];
    return sum;
}

static void add(float *restrict to, const float *from, float scale, int count) {
    for (int i = 0; i < count; i++)
        to[i] += scale * from[i];
}

const FitLoops ISA_NAME(fit_loops) = {project, dot, add};
