// The per-block signal path of tacet-anc: output filter, limiter and filtered-x LMS update.
//
// I references, J loudspeakers, K microphones. A filter is float [J][I][taps], in time order, and
// the microphones hear e = d + paths * y. The audio thread calls what is marked REALTIME. Any other
// threads may call lms_offer_* and lms_copy_filter at any time; those take turns among themselves,
// and never hold the audio thread up.
#pragma once

#include "common/acoustics/responses.h"
#include "common/client.h"

typedef struct Lms Lms;

typedef enum {
    LMS_FIXED,  // no update: the filter changes only through lms_offer_filter and lms_reset
    LMS_FXLMS,  // the conventional scheme
    LMS_MFXLMS, // the modified scheme
    LMS_NFXLMS, // the modified scheme, normalised per frequency
} LmsScheme;

typedef struct {
    int rate, period, threads;
    Gpu *gpu; // nullptr for the CPU
    LmsScheme scheme;
    int refs, taps;
    // J senders and K receivers, loop delay included. LMS_FIXED reads only `senders`.
    const Responses *paths;
    float limit;         // the outputs' peak, as an amplitude
    const float *filter; // to start from; nullptr for zeros
} LmsSetup;

// May differ from one block to the next, at no cost.
typedef struct {
    float step; // 0 to 1; 0 holds the filter, leak included
    float gain; // 0 to 1: the outputs move toward it, from 0 at the start
    float fade; // seconds that the gain takes from 0 to 1 or back; 0 jumps
    // Effort penalty: the cost of output power, as a share of the power that it would make at the
    // microphones through paths of mean gain. 0 for none; 0.01 is mild and 1 is heavy.
    float penalty;
    float band_low, band_high; // Hz: where the filter learns; 0 for no edge
    const float *weights;      // [K] of each microphone's squared error, 0 to 1; nullptr for all 1
} LmsControls;

typedef struct {
    const float *const *refs;   // [I][period]
    const float *const *errors; // [K][period]; LMS_FIXED ignores them
    float *const *out;          // [J][period]: receives exactly what is to be played
    int64_t skipped;            // frames lost just before this block
    int64_t deadline;           // as in Block
    LmsControls controls;
    // Optional: REALTIME work for the audio thread to do while a GPU computes the output.
    void (*meanwhile)(void *context);
    void *context;
} LmsBlock;

// Keeps no pointer into the setup.
Lms *lms_create(const LmsSetup *, Error *);
void lms_destroy(Lms *); // accepts nullptr

// Roughly the seconds that one CPU core spends per second of audio. Reads only the paths' shape.
double lms_cost(const LmsSetup *);

// Filters and limits one block, then updates the filter. On a GPU it returns as soon as the output
// is there, and the update runs on. Unless the result is BLOCK_DONE, `out` holds zeros. After a
// late or skipped block it holds the filter until its histories are whole again.
BlockStatus lms_process(Lms *, const LmsBlock *) REALTIME;
// Waits for the last block's update.
void lms_settle(Lms *);

// The lowest gain that the limiter gave any output in the last block: 1 when it did nothing.
float lms_limiting(const Lms *) REALTIME;

// Crossfades to a filter of zeros, from the next block on, and drops any filter on offer.
void lms_reset(Lms *) REALTIME;

// Copies the filter. The next block begins to crossfade to it, over about 5 ms or one block if that
// is longer, or does so once a running crossfade has ended. It replaces an offer not yet taken.
// False only if the GPU is lost.
bool lms_offer_filter(Lms *, const float *filter, Error *);

// A corrected path model, with the J and K of the first, for the next block to take; taps beyond
// the first's length, or within its silent loop delay, are dropped. It costs about as much as
// lms_create. LMS_FIXED ignores it.
bool lms_offer_paths(Lms *, const Responses *, Error *);

// The newest filter that has reached host memory: the last one offered or, while learning, one at
// most about 0.3 s of audio old. It works after the GPU is lost. With `exact`, which needs the
// audio thread to be outside lms_process for good or to be the caller, it is the filter as it
// stands.
void lms_copy_filter(Lms *, float *filter, bool exact);
