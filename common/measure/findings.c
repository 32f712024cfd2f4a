// Separates what a response holds from the noise that it was measured in.
#include "common/measure/findings.h"

#include "common/dsp/samples.h"

#include <math.h>

constexpr int LENGTH_STEP = 64;

static double noise_of(const Findings *findings, int output, int input) {
    return findings->noise[output * findings->responses.receivers + input];
}

// A tap is worth keeping if it brings more signal than noise. The last 50 dB down are not.
int findings_length(const Findings *findings, int first, int count) {
    const Responses *responses = &findings->responses;
    const SampleLoops *loops = ISA_PICK(sample_loops);
    int steps = CEIL_DIV(responses->length, LENGTH_STEP);
    AUTO_FREE double *worth = memory_new(sizeof *worth * steps);
    for (int output = 0; output < responses->senders; output++)
        for (int input = first; input < first + count; input++)
            for (int step = 0; step < steps; step++) {
                int at = step * LENGTH_STEP, taps = MIN(LENGTH_STEP, responses->length - at);
                worth[step] += loops->energy(responses_at(responses, output, input) + at, taps) -
                               2 * taps * noise_of(findings, output, input);
            }
    double most = worth[0];
    for (int step = 1; step < steps; step++)
        most = fmax(most, worth[step] += worth[step - 1]);
    int step = 0;
    while (worth[step] < most - 1e-5 * fabs(most))
        step++;
    return most > 0 ? MIN((step + 1) * LENGTH_STEP, responses->length) : responses->length;
}

double findings_energy(const Findings *findings, int output, int input, int length) {
    const float *taps = responses_at(&findings->responses, output, input);
    double energy = ISA_PICK(sample_loops)->energy(taps, length);
    return fmax(energy - length * noise_of(findings, output, input), 0);
}

double findings_snr(const Findings *findings, int output, int input, int length) {
    double energy = findings_energy(findings, output, input, length);
    double noise = length * noise_of(findings, output, input);
    return energy > 0 ? 10 * log10(energy / (noise + 1e-12 * energy)) : -INFINITY;
}

int findings_onset(const Findings *findings, int output, int input) {
    return responses_onset(&findings->responses, output, input,
                           5 * sqrt(noise_of(findings, output, input)));
}
