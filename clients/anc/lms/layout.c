// Lays out a plan, and estimates what it costs.
#include "clients/anc/lms/layout.h"

#include "common/dsp/samples.h"

#include <stdlib.h>

constexpr int MOST_CHANNELS = 4096;
constexpr int MOST_REFS = 256;
constexpr int MOST_TAPS = 1 << 20;
constexpr int SILENCE_GRAIN = 32;

constexpr double LIMITER_HOLD = 0.05;   // seconds
constexpr double LIMITER_RELEASE = 0.2; // seconds
constexpr double POWER_MEMORY = 1;      // seconds

static int path_length(const LmsSetup *setup) {
    return setup->scheme == LMS_FIXED ? 0 : setup->paths->length;
}

static int wide_size(const LmsSetup *setup) {
    return transform_size(setup->taps + MAX(path_length(setup), 1) + setup->period - 2);
}

static int narrow_size(const LmsSetup *setup, int silence) {
    return transform_size(path_length(setup) - silence + setup->period - 1);
}

// The loop delay, as far as it is exactly silent and leaving it out fits the work area.
static int silence_find(const LmsSetup *setup) {
    const Responses *paths = setup->paths;
    const SampleLoops *loops = ISA_PICK(sample_loops);
    int silence = MIN(paths->length - 1, setup->period);
    for (size_t path = 0; silence && path < (size_t)paths->senders * paths->receivers; path++)
        if (loops->peak(paths->taps + path * paths->length, silence) != 0)
            silence = 0;
    silence -= silence % SILENCE_GRAIN;
    return narrow_size(setup, silence) + silence <= wide_size(setup) ? silence : 0;
}

static bool within(int value, int most, const char *what, Error *error) {
    return (value >= 1 && value <= most) ||
           fail_input(error, "%d %s: there must be from 1 to %d", value, what, most);
}

bool plan_shape(Plan *plan, const LmsSetup *setup, Error *error) {
    bool learns = setup->scheme != LMS_FIXED;
    if (!within(setup->refs, MOST_REFS, "references", error) ||
        !within(setup->paths->senders, MOST_CHANNELS, "loudspeakers", error) ||
        !within(setup->taps, MOST_TAPS, "filter taps", error) ||
        !within(setup->period, MAX_PERIOD, "frames in a period", error) ||
        (learns && (!within(setup->paths->receivers, MOST_CHANNELS, "microphones", error) ||
                    !within(setup->paths->length, MOST_TAPS, "path taps", error))))
        return false;
    if ((int64_t)wide_size(setup) * MAX(setup->paths->senders, setup->refs) > INT32_MAX)
        return fail_input(error, "filters and paths this long need fewer loudspeakers");
    double block_seconds = (double)setup->period / setup->rate;
    int silence = learns ? silence_find(setup) : 0;
    *plan = (Plan){
        .refs = setup->refs,
        .speakers = setup->paths->senders,
        .mics = learns ? setup->paths->receivers : 0,
        .period = setup->period,
        .taps = setup->taps,
        .padded_period = ROUND_UP(setup->period, MAX_LANES),
        .padded_taps = ROUND_UP(setup->taps, MAX_LANES),
        .silence = silence,
        .keeps_history = learns,
        .modified = setup->scheme == LMS_MFXLMS || setup->scheme == LMS_NFXLMS,
        .normalised = setup->scheme == LMS_NFXLMS,
        .wide.bins = wide_size(setup) / 2,
        .narrow.bins = learns ? narrow_size(setup, silence) / 2 : 0,
        .limit = setup->limit,
        .release = exp(block_seconds / LIMITER_RELEASE),
        .hold = LIMITER_HOLD * setup->rate,
        .forget = exp(-block_seconds / POWER_MEMORY),
    };
    return true;
}

float *plan_frequencies(const Transform *transform, const Device *device) {
    AUTO_FREE float *twiddles = memory_new(sizeof(float) * 2 * transform->roots);
    float *frequencies = memory_new(sizeof(float) * transform->bins);
    transform_tabulate(transform, device->lanes, twiddles, frequencies);
    return frequencies;
}

static void *table_upload(Device *device, const void *values, size_t bytes) {
    void *table = device->take(device, bytes, false);
    device->copy(device, table, values, bytes);
    device->finish(device, &(Error){}); // `values` may go now; a failure sticks
    return table;
}

// The narrow transform's roots follow the wide one's.
static void transforms_allocate(Plan *plan, Device *device) {
    Transform *wide = &plan->wide, *narrow = &plan->narrow;
    *wide = transform_plan(2 * wide->bins, device->last_radix);
    *narrow = transform_plan(2 * narrow->bins, device->last_radix);
    size_t bytes = sizeof(float) * 2 * (wide->roots + narrow->roots);
    AUTO_FREE float *twiddles = memory_new(bytes);
    AUTO_FREE float *frequencies = memory_new(sizeof(float) * wide->bins);
    if (narrow->bins)
        transform_tabulate(narrow, device->lanes, twiddles + 2 * wide->roots, frequencies);
    transform_tabulate(wide, device->lanes, twiddles, frequencies);
    plan->frequencies = table_upload(device, frequencies, sizeof(float) * wide->bins);
    wide->twiddles = table_upload(device, twiddles, bytes);
    narrow->twiddles = wide->twiddles ? wide->twiddles + 2 * wide->roots : nullptr;
}

static void update_allocate(Plan *plan, Device *device) {
    size_t speakers = plan->speakers, mics = plan->mics;
    size_t wide = 2 * (size_t)plan->wide.bins, narrow = 2 * (size_t)plan->narrow.bins;
    plan->weights = DEVICE_NEW_ON_HOST(device, float, mics);
    plan->mic_weights = plan->fused ? DEVICE_NEW(device, float, mics) : plan->weights;
    if (plan->fused)
        plan->errors = DEVICE_NEW(device, float, mics * plan->padded_period);
    else if (plan->inputs)
        plan->errors = plan->inputs + plan->refs * plan->padded_period;
    plan->out_history = DEVICE_NEW(device, float, speakers * 2 * wide);
    plan->moves = DEVICE_NEW(device, float, plan_filter_floats(plan));
    if (plan->refs > 1)
        plan->back_spectra = DEVICE_NEW(device, float, speakers * wide);
    plan->speaker_spectra = DEVICE_NEW(device, float, speakers * narrow);
    plan->mic_spectra = DEVICE_NEW(device, float, mics * narrow);
    plan->power = DEVICE_NEW(device, float, plan->wide.bins);
    plan->equaliser = DEVICE_NEW(device, float, plan->wide.bins);
    plan->slopes = DEVICE_NEW(device, float, speakers * plan->refs + MAX_LANES);
    plan->energies = DEVICE_NEW(device, float, mics + speakers + MAX_LANES);
}

void plan_allocate(Plan *plan, Device *device) {
    size_t refs = plan->refs, speakers = plan->speakers, wide = 2 * (size_t)plan->wide.bins;
    plan->tile = device->tile;
    plan->fused = MAX(plan->speakers, plan->mics) <= device->fused_most;
    transforms_allocate(plan, device);
    plan->next_turn = DEVICE_NEW_ON_HOST(device, Turn, 1);
    plan->inputs = DEVICE_NEW_ON_HOST(device, float, (refs + plan->mics) * plan->padded_period);
    plan->outputs = DEVICE_NEW_ON_HOST(device, float, speakers * plan->period);
    plan->limiting = DEVICE_NEW_ON_HOST(device, float, speakers);
    plan->turn = DEVICE_NEW(device, Turn, 1);
    plan->pace = DEVICE_NEW(device, Pace, 1);
    plan->ref_history = DEVICE_NEW(device, float, refs * 2 * wide);
    plan->ref_spectra = DEVICE_NEW(device, float, refs * wide);
    plan->wanted = DEVICE_NEW(device, float, speakers * plan->period);
    plan->filters = DEVICE_NEW(device, float, plan_filter_floats(plan));
    plan->filter_spectra = DEVICE_NEW(device, float, speakers * refs * wide);
    plan->faded_spectra = DEVICE_NEW(device, float, speakers * refs * wide);
    AUTO_FREE Limiter *open = memory_new(sizeof(Limiter) * speakers);
    for (size_t speaker = 0; speaker < speakers; speaker++)
        open[speaker].gain = 1;
    plan->limiters = table_upload(device, open, sizeof(Limiter) * speakers);
    if (plan->keeps_history)
        update_allocate(plan, device);
    device->reserve(device, plan);
}

// Fitted to measurements with AVX2: a transform with the loops around it, and a bin of one path.
constexpr double SECONDS_PER_SAMPLE = 0.7e-9;
constexpr double SECONDS_PER_PATH_BIN = 0.2e-9;

double lms_cost(const LmsSetup *setup) {
    double refs = setup->refs, speakers = setup->paths->senders;
    double samples = (refs + speakers * (0.75 + 0.25 * refs)) * wide_size(setup), path_bins = 0;
    if (setup->scheme != LMS_FIXED) {
        double passes = setup->scheme == LMS_FXLMS ? 1 : 2, mics = setup->paths->receivers;
        double per_filter = setup->scheme == LMS_NFXLMS ? 4 : 2;
        samples += (per_filter + speakers * (1 + per_filter * refs)) * wide_size(setup) +
                   passes * (speakers + mics) * narrow_size(setup, 0);
        path_bins = passes * speakers * mics * narrow_size(setup, 0) / 2;
    }
    return (samples * SECONDS_PER_SAMPLE + path_bins * SECONDS_PER_PATH_BIN) * setup->rate /
           setup->period;
}
