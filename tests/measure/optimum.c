// Builds the normal equations from the source's spectrum and the room's responses, and solves them
// exactly by the block Levinson recursion.
#include "tests/measure/optimum.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

constexpr int SIZE = 1 << 18;
constexpr int MOST_PIECES = 32;
constexpr int SPEAKERS = 2;
// As if the reference also held white noise 70 dB down. Without it the equations are singular.
constexpr double RIDGE = 1e-7;

typedef double complex Number;
typedef struct {
    double at[SPEAKERS][SPEAKERS];
} Matrix;

static void transform(Number *x, int size, Number *scratch, const Number *turns) {
    int half = size / 2;
    if (!half)
        return;
    for (int i = 0; i < half; i++) {
        scratch[i] = x[2 * i];
        scratch[half + i] = x[2 * i + 1];
    }
    transform(scratch, half, x, turns);
    transform(scratch + half, half, x, turns);
    for (int i = 0; i < half; i++) {
        Number turned = turns[i * (SIZE / size)] * scratch[half + i];
        x[i] = scratch[i] + turned;
        x[half + i] = scratch[i] - turned;
    }
}

static void spectrum_take(Number *x) {
    static Number turns[SIZE / 2], scratch[SIZE];
    for (int i = turns[0] == 1 ? SIZE : 0; i < SIZE / 2; i++)
        turns[i] = cexp(-2 * M_PI * I * i / SIZE);
    transform(x, SIZE, scratch, turns);
}

// What each microphone hears of the source's spectrum through one sender: [microphone][SIZE].
static Number *heard_through(const Responses *responses, int sender, int delay,
                             const Number *source) {
    Number *heard = memory_new(sizeof *heard * SIZE * responses->receivers);
    for (int mic = 0; mic < responses->receivers; mic++) {
        Number *bins = heard + mic * SIZE;
        for (int t = 0; t < responses->length; t++)
            bins[delay + t] = responses_at(responses, sender, mic)[t];
        spectrum_take(bins);
        for (int i = 0; i < SIZE; i++)
            bins[i] *= source[i];
    }
    return heard;
}

// lags[n] is the sum over microphones and time of a(t - n) b(t).
static void correlate(const Number *a, const Number *b, int mics, Number *lags) {
    for (int i = 0; i < SIZE; i++) {
        lags[i] = 0;
        for (int mic = 0; mic < mics; mic++)
            lags[i] += a[mic * SIZE + i] * conj(b[mic * SIZE + i]) / SIZE;
    }
    spectrum_take(lags);
}

// sum + sign a b
static Matrix multiply_add(Matrix sum, double sign, Matrix a, Matrix b) {
    for (int i = 0; i < SPEAKERS; i++)
        for (int j = 0; j < SPEAKERS; j++)
            sum.at[i][j] += sign * (a.at[i][0] * b.at[0][j] + a.at[i][1] * b.at[1][j]);
    return sum;
}

static Matrix transposed(Matrix a) {
    return (Matrix){{{a.at[0][0], a.at[1][0]}, {a.at[0][1], a.at[1][1]}}};
}

// The inverse of `a`, times `b`.
static Matrix solved(Matrix a, Matrix b) {
    Matrix adjugate = {{{a.at[1][1], -a.at[0][1]}, {-a.at[1][0], a.at[0][0]}}};
    return multiply_add((Matrix){}, 1 / (a.at[0][0] * a.at[1][1] - a.at[0][1] * a.at[1][0]),
                        adjugate, b);
}

// Block (m, n) of the system is own[m - n]; the first columns of `cross` are its right side.
// Returns the energy that the solution removes.
static double levinson(const Matrix *own, const Matrix *cross, int taps) {
    AUTO_FREE Matrix *forward = memory_new(sizeof *forward * taps);
    AUTO_FREE Matrix *reversed = memory_new(sizeof *reversed * taps); // the backward predictor
    forward[0] = reversed[0] = (Matrix){{{1, 0}, {0, 1}}};
    Matrix forward_error = own[0], backward_error = own[0];
    double removed = 0;
    for (int n = 0; n < taps; n++) {
        Matrix miss = {}, share = {};
        for (int i = 0; i < n; i++)
            miss = multiply_add(miss, 1, own[n - i], forward[i]);
        Matrix ahead = solved(backward_error, miss), back = solved(forward_error, transposed(miss));
        forward_error = multiply_add(forward_error, -1, transposed(miss), ahead);
        backward_error = multiply_add(backward_error, -1, miss, back);
        for (int i = 0; i <= n; i++) {
            Matrix old = forward[i];
            forward[i] = multiply_add(old, -1, reversed[n - i], ahead);
            reversed[n - i] = multiply_add(reversed[n - i], -1, old, back);
            share = multiply_add(share, 1, transposed(reversed[n - i]), cross[i]);
        }
        removed =
            multiply_add((Matrix){{{removed}}}, 1, transposed(share), solved(backward_error, share))
                .at[0][0];
    }
    return removed;
}

// The root of the source's mean power spectrum, so that the correlations are per sample.
static Number *source_spectrum(const Audio *source) {
    Number *spectrum = memory_new(sizeof *spectrum * SIZE);
    AUTO_FREE Number *piece = memory_new(sizeof *piece * SIZE);
    int pieces = (int)MIN(2 * source->frames / SIZE - 1, MOST_PIECES);
    for (int n = 0; n < pieces; n++) {
        for (int t = 0; t < SIZE; t++)
            piece[t] = sin(M_PI * t / SIZE) * source->samples[n * (SIZE / 2) + t];
        spectrum_take(piece);
        for (int i = 0; i < SIZE; i++)
            spectrum[i] += piece[i] * conj(piece[i]) * (2.0 / SIZE / pieces);
    }
    for (int i = 0; i < SIZE; i++)
        spectrum[i] = sqrt(creal(spectrum[i]));
    return spectrum;
}

double optimum_attenuation(const Acoustics *room, const Audio *source, int loop_delay, int taps,
                           double hiss) {
    AUTO_FREE Number *spectrum = source_spectrum(source);
    AUTO_FREE Number *lags = memory_new(sizeof *lags * SIZE);
    int mics = room->speakers.receivers;
    AUTO_FREE Number *noise = heard_through(&room->sources, 0, 0, spectrum);
    AUTO_FREE Number *first = heard_through(&room->speakers, 0, loop_delay, spectrum);
    AUTO_FREE Number *second = heard_through(&room->speakers, 1, loop_delay, spectrum);
    const Number *filtered[SPEAKERS] = {first, second};
    AUTO_FREE Matrix *own = memory_new(sizeof *own * taps);
    AUTO_FREE Matrix *cross = memory_new(sizeof *cross * taps);
    for (int i = 0; i < SPEAKERS; i++) {
        for (int j = 0; j <= SPEAKERS; j++) {
            correlate(filtered[i], j < SPEAKERS ? filtered[j] : noise, mics, lags);
            for (int n = 0; n < taps; n++)
                *(j < SPEAKERS ? &own[n].at[i][j] : &cross[n].at[i][0]) = creal(lags[n]);
        }
        own[0].at[i][i] *= 1 + RIDGE;
    }
    correlate(noise, noise, mics, lags);
    double before = creal(lags[0]) + hiss * mics;
    return 10 * log10(before / (before - levinson(own, cross, taps)));
}
