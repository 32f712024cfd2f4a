// What the stages of the signal path work on, on either back end. docs/anc-methods.md has the
// method.
//
// Two transforms are in use. The wide one holds the reference that reaches this block through
// filter and path, L + M + B samples; the narrow one holds the outputs that reach it, M + B.
// Signals lie at the end of a transform, and responses at its start.
#pragma once

#include "clients/anc/lms/transform.h"
#include "common/dsp/lanes.h"

typedef enum {
    STAGE_INTAKE,   // per reference; per filter, as STAGE_COMMIT
    STAGE_PLAY,     // per loudspeaker; if fused and learning, per microphone too
    STAGE_FORWARD,  // the paths, from loudspeakers to microphones; shaped by the back end
    STAGE_ERROR,    // per microphone, and one more for the equaliser
    STAGE_BACKWARD, // the paths, reversed in time; likewise
    STAGE_GRADIENT, // per loudspeaker, and one more for the curvature
    STAGE_COMMIT,   // per filter: makes the move that the last block found
    STAGE_ADOPT,    // per filter
    STAGE_LOAD,     // per path of one loudspeaker
    STAGE_PACK,     // per LOAD_BINS bins
    STAGE_RESCALE,  // likewise
    STAGE_COUNT,
} Stage;

constexpr int LOAD_BINS = 64;

// The path model. A bin is one word: 16 bits of imaginary part above 16 bits of real part, with a
// scale that it shares with the loudspeaker's other paths.
typedef struct {
    int32_t *words;  // [narrow bins / tile][K][J][tile]
    float *scales;   // [J][narrow bins], with the inverse transform's factor
    float *gains;    // [wide bins]: the largest singular value of the K x J matrix, squared
    float mean_gain; // energy from one loudspeaker to all microphones
    float delay;     // samples: the RMS delay of that energy
} PathModel;

// A value that moves in a straight line during the block, and stops at a bound.
typedef struct {
    float start, slope, low, high;
} Ramp;

// What changes from one block to the next.
typedef struct {
    uint32_t serial; // counts the blocks
    int head, gap;   // where the block goes in the histories, and the lost samples before it
    bool learning;
    bool correcting;  // the errors need the forward pass
    Ramp gain, blend; // `blend` is the new filter's share in a crossfade
    float step, penalty;
    float band_low, band_high; // cycles per sample
    PathModel model;
    float *snapshot; // in host memory, for STAGE_PLAY to copy the filters to; or nullptr
} Turn;

typedef struct {
    float gain;
    int hold; // samples until it may rise
} Limiter;

typedef struct {
    float step;      // of the move that is waiting to be made; 0 if there is none
    float curvature; // the largest eigenvalue of a block's least-squares problem, estimated
} Pace;

typedef struct {
    int refs, speakers, mics, period, taps;
    int padded_period, padded_taps; // rows of these lengths; a block lies at the end of its row
    int silence; // taps that begin every path and are 0, which the narrow transform leaves out
    bool keeps_history, modified, normalised;
    // Few paths, where launches take the time: STAGE_ERROR and STAGE_GRADIENT run the passes over
    // them, and STAGE_PLAY fetches the errors, which otherwise are read from host memory.
    bool fused;
    int tile;
    Transform wide, narrow;
    const float *frequencies; // [wide bins]

    float limit, release; // the limiter's gain rises by `release` a block
    int hold;
    float forget; // what a block leaves of the remembered reference power

    // In host memory.
    Turn *next_turn;
    float *inputs;   // [I + K][padded period]
    float *weights;  // [K]
    float *outputs;  // [J][period]
    float *limiting; // [J]

    Turn *turn;
    float *ref_history; // [I][2][wide size]: a ring, stored twice
    float *out_history; // [J][2][wide size]: played; less what was wanted, unless `modified`
    float *wanted;      // [J][period]: the output before gain and limiter
    Limiter *limiters;  // [J]
    float *errors;      // [K][padded period]
    float *mic_weights; // [K]

    float *filters, *moves;                // [J][I][padded taps]
    float *filter_spectra, *faded_spectra; // [J][I][wide size]
    float *ref_spectra;                    // [I][wide size], with the inverse transform's factor
    float *back_spectra;                   // [J][wide size], where I > 1
    float *speaker_spectra, *mic_spectra;  // [J] and [K][narrow size]

    float *power, *equaliser; // [wide bins]
    Pace *pace;
    float *slopes;   // [J][I]: gradient times move
    float *energies; // [K + J]: weighted squared error, and the cost of effort

    // STAGE_ADOPT: like `filters`, or nullptr for zeros. STAGE_LOAD: paths [K][taps].
    const float *source;
    int speaker;        // the one being loaded
    bool time_weighted; // each tap is multiplied by its delay over the narrow size
    float *moments;     // [J][K][2]: each path's energy, and that times its squared delay
} Plan;

// How many of STAGE_INTAKE's tasks make a move.
SHARED int plan_movers(const Plan *plan) {
    return plan->keeps_history ? plan->speakers * plan->refs : 0;
}
