// Measures the impulse response from each output to each input, through a deck.
//
// It listens to the silence, and then plays each output several times with alternating sign. The
// takes are averaged in two halves, whose difference is a sample of the response's error.
// A take that lost frames is played again, and so is an output whose takes disagree.
#pragma once

#include "common/measure/deck.h"
#include "common/measure/findings.h"
#include "common/measure/stimulus.h"

constexpr int SOUNDER_REPEATS = 4;
constexpr double SOUNDER_SECONDS = 1.0;
constexpr double SOUNDER_LEAST_SNR = 10.0; // dB; a channel with no better path counts as dead

typedef struct {
    int rate, period, inputs, outputs;
    int optional_inputs; // the first ones, which need not be connected
    double level;        // peak dBFS
    StimulusKind kind;
    double seconds;
    int repeats; // at least 2
    int window;  // taps; 0 for 0.35 s and the longest usual loop delay
} SounderPlan;

typedef struct Sounder Sounder;

bool sounder_level_check(double level, double limit, Error *);

Sounder *sounder_create(const SounderPlan *, Error *);
void sounder_destroy(Sounder *); // accepts nullptr
Deck *sounder_deck(const Sounder *);

// Call this every few milliseconds while another thread runs the deck. It first gives the ports a
// few seconds to be connected. False once it is over, and then the deck is stopped.
bool sounder_serve(Sounder *);
double sounder_progress(const Sounder *); // 0 to 1

const Findings *sounder_findings(const Sounder *, Error *); // nullptr unless it ran to its end
