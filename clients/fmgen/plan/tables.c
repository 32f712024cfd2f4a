// Designs the edge and the noise filters, all under a four-term Blackman-Harris window.
#include "clients/fmgen/plan/tables.h"

#include "clients/fmgen/synth/span.h"
#include "common/dsp/fft.h"

#include <stdlib.h>
#include <string.h>

constexpr int MAX_FILTERS = 1024;
constexpr int SPARE_FLOATS = 1 << 18;
constexpr int LONGEST_LAYER = 65536;
// In cycles per impulse of a layer: where it hands over to the one above, and all it may hold.
constexpr double HANDOVER_LOW = 0.14;
constexpr double HANDOVER_HIGH = 0.42;
constexpr double LAYER_TOP = 0.45;
constexpr double WINDOW_SPREAD =
    4.0; // the window smears a frequency by this over its length, each way

// From -1 to 1.
static double window_at(double x) {
    return 0.35875 + 0.48829 * cos(M_PI * x) + 0.14128 * cos(2 * M_PI * x) +
           0.01168 * cos(3 * M_PI * x);
}

static double edge_slope(double time) {
    double angle = M_PI * (0.5 + EDGE_PASS) * time;
    return window_at(time / EDGE_REACH) * (time == 0 ? 1 : sin(angle) / angle);
}

// Simpson's rule from the middle outwards. The table has a point before the edge and two after it.
static void edge_fill(float *table) {
    constexpr int HALF = EDGE_REACH * EDGE_DETAIL;
    double area[HALF + 1] = {}, step = 1.0 / EDGE_DETAIL, before = edge_slope(0);
    for (int i = 1; i <= HALF; i++) {
        double after = edge_slope(i * step);
        area[i] = area[i - 1] + before + 4 * edge_slope((i - 0.5) * step) + after;
        before = after;
    }
    for (int i = 0; i < EDGE_POINTS; i++) {
        int place = i - 1 - HALF;
        table[i] = (float)(0.5 + copysign(area[MIN(abs(place), HALF)], place) / area[HALF] / 2);
    }
}

void tables_init(Tables *tables) {
    *tables = (Tables){memory_new(sizeof(float) * EDGE_POINTS), EDGE_POINTS, EDGE_POINTS};
    edge_fill(tables->values);
}

void tables_free(Tables *tables) {
    if (!tables->frozen)
        free(tables->values);
    free(tables->filters);
}

int tables_room(const Tables *tables) { return tables->used + SPARE_FLOATS; }

void tables_freeze(Tables *tables, float *place) {
    memcpy(place, tables->values, sizeof(float) * tables->used);
    free(tables->values);
    tables->values = place;
    tables->size = tables_room(tables);
    tables->frozen = true;
}

// The layers from `top` down to `bottom` have a length; the others are not used.
typedef struct {
    int top, bottom, lengths[LAYERS];
} Layering;

static int stride_of(int layer) { return 1 << 2 * layer; }

static double high_skirt(Band band) { return fmin(band.high / 16, (band.high - band.low) / 8); }

static Layering band_layers(Band band) {
    double low_skirt = fmin(band.low / 2, (band.high - band.low) / 8);
    Layering plan = {};
    while (plan.top + 1 < LAYERS &&
           (band.high + high_skirt(band)) * stride_of(plan.top + 1) < LAYER_TOP)
        plan.top++;
    plan.bottom = plan.top;
    while (plan.bottom + 1 < LAYERS && band.low > 0 &&
           (band.low + low_skirt) * stride_of(plan.bottom + 1) < HANDOVER_LOW)
        plan.bottom++;
    for (int layer = plan.top; layer <= plan.bottom; layer++) {
        // Long enough to keep each handover flat within 0.05 dB.
        double length = 64.0 * stride_of(layer < plan.bottom ? layer + 1 : layer);
        if (layer == plan.top)
            length = fmax(length, WINDOW_SPREAD / high_skirt(band));
        if (layer == plan.bottom && band.low > 0)
            length = fmax(length, WINDOW_SPREAD / low_skirt);
        plan.lengths[layer] =
            (int)fmin(length, MIN(LONGEST_LAYER, MOST_IMPULSES * stride_of(layer)));
    }
    return plan;
}

int band_taps(Band band) {
    Layering plan = band_layers(band);
    int taps = 0;
    for (int layer = 0; layer < LAYERS; layer++)
        taps += plan.lengths[layer] / stride_of(layer);
    return taps;
}

double band_skirt(Band band) {
    Layering plan = band_layers(band);
    return WINDOW_SPREAD / plan.lengths[plan.top];
}

// From 0 where this layer has it all to a quarter turn where the one above has.
static double handover_angle(int layer, double frequency) {
    double x = (frequency * stride_of(layer) - HANDOVER_LOW) / (HANDOVER_HIGH - HANDOVER_LOW);
    return M_PI / 2 * CLAMP(x, 0, 1);
}

// Returns the power that it gives impulses of power 1.
static double layer_design(Band band, const Layering *plan, int layer, float *out) {
    int length = plan->lengths[layer], size = fft_good_size(4 * length), bins = size / 2 + 1;
    AUTO_FREE Complex *spectrum = aligned_alloc(64, ROUND_UP(sizeof(Complex) * bins, 64));
    AUTO_FREE float *response = aligned_alloc(64, ROUND_UP(sizeof(float) * size, 64));
    for (int bin = 0; bin < bins; bin++) {
        double frequency = (double)MAX(bin, 1) / size;
        double gain = fmax(fmin(bin + 0.5, band.high * size + (band.high == 0.5)) -
                               fmax(bin - 0.5, band.low * size - (band.low == 0)),
                           0);
        if (gain > 0 && layer > plan->top)
            gain *= cos(handover_angle(layer, frequency));
        if (gain > 0 && layer < plan->bottom)
            gain *= sin(handover_angle(layer + 1, frequency));
        spectrum[bin] =
            (Complex){(float)(gain * sqrt(stride_of(layer) / (band.pink ? frequency : 1)) / size)};
    }
    Fft *fft = fft_create(size);
    fft_inverse(fft, spectrum, response);
    fft_destroy(fft);
    double energy = 0;
    for (int i = 0, middle = length / 2; i < length; i++) {
        out[i] = response[abs(i - middle)] * (float)window_at(2.0 * (i - middle) / length);
        energy += (double)out[i] * out[i];
    }
    return energy / stride_of(layer);
}

static int filter_size(const Layering *plan) {
    int size = LAYERS + LAYER_GUARD;
    for (int layer = plan->top; layer <= plan->bottom; layer++)
        size += plan->lengths[layer] + LAYER_GUARD;
    return size;
}

static void filter_design(Band band, const Layering *plan, float *out) {
    float *taps = (float *)memset(out, 0, sizeof(float) * filter_size(plan)) + LAYERS + LAYER_GUARD;
    double power = 0;
    for (int layer = plan->top; layer <= plan->bottom; layer++) {
        out[layer] = (float)plan->lengths[layer];
        power += layer_design(band, plan, layer, taps) / 3; // that of uniform impulses
        taps += plan->lengths[layer] + LAYER_GUARD;
    }
    for (float *tap = out + LAYERS; tap < taps; tap++)
        *tap *= (float)(1 / (sqrt(power) * NOISE_CREST));
}

bool tables_filter(Tables *tables, Band band, Filter *filter, Error *error) {
    for (int i = tables->count - 1; i >= 0; i--) {
        *filter = tables->filters[i];
        if (filter->band.low == band.low && filter->band.high == band.high &&
            filter->band.pink == band.pink)
            return true;
    }
    Layering plan = band_layers(band);
    int used = tables->used + filter_size(&plan);
    *filter = (Filter){band, tables->used, used};
    if (tables->count == MAX_FILTERS || (tables->frozen && used > tables->size)) {
        tables->full = true;
        return fail_input(error, "a bank holds at most %d different bands of noise", MAX_FILTERS);
    }
    if (used > tables->size)
        tables->values = memory_resize(tables->values, sizeof(float) * (tables->size = 2 * used));
    filter_design(band, &plan, tables->values + filter->offset);
    tables->used = used;
    tables->filters = memory_resize(tables->filters, sizeof *filter * (tables->count + 1));
    tables->filters[tables->count++] = *filter;
    return true;
}
