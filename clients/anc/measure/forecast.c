// Fits Wiener filters to the start of a recording, and tries them on its end.
#include "clients/anc/measure/forecast.h"

#include "common/acoustics/wiener.h"
#include "common/dsp/samples.h"

#include <math.h>

constexpr double SPACING = 6; // Hz

bool forecast_make(Forecast *forecast, const NoiseRecording *recording, ForecastPlan plan,
                   Error *error) {
    int first_target = plan.first_input + plan.inputs;
    Audio inputs = recording_channels(recording, plan.first_input, plan.inputs);
    Audio targets =
        recording_channels(recording, first_target, recording->audio.channels - first_target);
    int64_t split = recording_split(recording), end = targets.frames + MIN(plan.first_lag, 0);
    *forecast = (Forecast){.first_lag = plan.first_lag};
    Audio left = {};
    WienerPlan fit = {split, plan.first_lag, plan.taps, plan.ridge};
    if (!wiener_fit(&inputs, &targets, fit, &forecast->filters, error) ||
        !wiener_residual(&inputs, &targets, &forecast->filters, fit, &left, error))
        return false;
    forecast->noise = spectrum_measure(&targets, split, end, SPACING);
    forecast->left = spectrum_measure(&left, 0, end - split, SPACING);
    audio_free(&left);
    return true;
}

void forecast_free(Forecast *forecast) {
    responses_free(&forecast->filters);
    spectrum_free(&forecast->noise);
    spectrum_free(&forecast->left);
}

double forecast_left(const Forecast *forecast, double low, double high) {
    double share =
        spectrum_band(&forecast->left, low, high) / spectrum_band(&forecast->noise, low, high);
    return fmax(fmin(share, 1), 1e-12);
}

// The first peak, over all targets together, that has half the power of the largest.
int forecast_lead(const Forecast *forecast, int input) {
    const Responses *filters = &forecast->filters;
    AUTO_FREE float *power = memory_new(sizeof *power * (filters->length + 1));
    for (int target = 0; target < filters->receivers; target++)
        for (int t = 0; t < filters->length; t++) {
            float tap = responses_at(filters, input, target)[t];
            power[t] = fmaxf(power[t], tap * tap);
        }
    float peak = ISA_PICK(sample_loops)->peak(power, filters->length);
    int tap = 0;
    while (power[tap] < peak / 2 || power[tap + 1] > power[tap])
        tap++;
    return forecast->first_lag + tap;
}
