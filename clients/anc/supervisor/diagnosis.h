// Finds a slipped loop delay, a reversed loudspeaker or a raised gain, from a few hops.
//
// There are two ways. While the noise is being cancelled it is the antinoise with its sign turned,
// so a fault leaves a known signal behind. At any other time the loudspeakers play a quiet probe of
// noise, and the microphones' answer is compared with the model's.
#pragma once

#include "clients/anc/supervisor/monitor.h"

typedef struct {
    Monitor *monitor;
    Signals back;   // per loudspeaker
    int slack;      // frames by which the first sound comes later than one period
    int reach;      // lags run from -reach to reach
    float *lagged;  // [loudspeaker][lag]: the target times that loudspeaker's antinoise, so delayed
    double *spread; // [lag]: the energy of the whole antinoise, so delayed
    double *own, *heard;  // [loudspeaker]: its antinoise times itself, and times the error
    double error, target; // energies
} Diagnosis;

constexpr double MOST_FIT = 1.4; // beyond this, either way, the paths have the wrong gain

typedef struct {
    bool found;
    bool drowned; // the probe has so far been too weak to tell anything
    int slip;     // frames by which the loop has grown longer
    double fit;   // after a probe: the share of the model's answer that was heard
} Finding;

bool diagnosis_init(Diagnosis *, Monitor *, Error *);
void diagnosis_clear(Diagnosis *);

// Adds the hop that the monitor has just analysed.
void diagnosis_gather(Diagnosis *, bool probing);

// Each sets `reversed`, per loudspeaker. `slipped` is what has been mended so far, and
// `surprise` the error against its level before.
Finding diagnosis_explain_jump(const Diagnosis *, int slipped, double surprise, bool *reversed);
Finding diagnosis_explain_probe(const Diagnosis *, int slipped, bool *reversed);

// By the model, the level at the watched microphones while every loudspeaker plays a probe of unit
// power.
double diagnosis_probe_gain(Diagnosis *);

// The probe's band, in cycles per sample.
static inline double probe_band_low(const Plant *plant) {
    double high = plant->band_high > 0 ? plant->band_high : INFINITY;
    return MIN(MAX(plant->band_low, MIN(100, high / 2)) / plant->rate, 0.2);
}

static inline double probe_band_high(const Plant *plant) {
    double high = plant->band_high > 0 ? plant->band_high : INFINITY;
    return MIN(MIN(MAX(1500, 2 * plant->band_low), high) / plant->rate, 0.4);
}
