// What a recording of the noise alone says about how far it can be cancelled.
#pragma once

#include "clients/anc/measure/recording.h"
#include "common/acoustics/responses.h"
#include "common/acoustics/spectrum.h"

// The filters that predict some channels from others, and how well they do on frames that they
// were not fitted to.
typedef struct {
    Responses filters;
    int first_lag;
    Spectrum noise, left; // of the targets, and of what the prediction leaves
} Forecast;

typedef struct {
    int first_input, inputs; // the targets are the channels after these
    int first_lag, taps;
    double ridge;
} ForecastPlan;

bool forecast_make(Forecast *, const NoiseRecording *, ForecastPlan, Error *);
void forecast_free(Forecast *); // accepts {}

// The share of the noise that is left between two frequencies, at most 1.
double forecast_left(const Forecast *, double low, double high);
// The lag in samples at which an input's sound first arrives at a target.
int forecast_lead(const Forecast *, int input);
