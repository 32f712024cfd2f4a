// The parameters of tacet-anc, and the client that they describe.
#pragma once

#include "common/acoustics/responses.h"
#include "common/client.h"

#include <math.h>

enum { ANC_REF, ANC_ERR, ANC_OUT }; // port groups
constexpr int ANC_MAX_REFS = 64;
constexpr int ANC_MAX_CHANNELS = 2048;
constexpr int ANC_MAX_TAPS = 65536;
constexpr int ANC_MAX_HARMONICS = 64;

typedef enum { ALGORITHM_SOLVER, ALGORITHM_NFXLMS, ALGORITHM_MFXLMS, ALGORITHM_FXLMS } Algorithm;
extern const char *const algorithm_names[];

typedef struct {
    char *paths;
    int path_delay;
    int refs, taps;
    int algorithm;
    double step;
    bool mute;
    double limit;               // dBFS
    double band_low, band_high; // NAN if not given
    List weights;               // of double, one per microphone; empty for equal ones
    bool supervise, neutralise, use_virtual;

    char *filter; // to start from
    char *filter_to_save, *filter_to_load;

    double frequency, rpm; // of a tone reference; NAN for none
    int harmonics;

    double identify_level;

    // Not in the table. A command or a test may set these in place of `paths`. They hold the loop
    // delay, and stay valid for as long as the settings are used.
    const Responses *given_paths;    // loudspeakers to microphones
    const Responses *given_feedback; // loudspeakers to references, or nullptr
} AncParams;

static inline bool anc_uses_tone(const AncParams *params) {
    return !isnan(params->frequency) || !isnan(params->rpm);
}

extern const Client anc_client;
