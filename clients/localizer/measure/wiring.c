// Tries one fault after another on the model, for as long as that explains the recording better.
#include "clients/localizer/measure/wiring.h"

#include "common/dsp/fft.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

constexpr int N = MAX_CHANNELS;
constexpr double LEAST_FIT = 0.5;
constexpr double LEAST_DIFFERENCE = 0.01; // that a fault must make to the model, to be seen
constexpr double LEAST_EVIDENCE = 0.3;    // the share of that difference which must be observed
constexpr double DEAD_COHERENCE = 0.1;

typedef struct {
    double complex covariance[N][N]; // with a trace of 1
    double complex steady[N][N];     // the same with no stress on onsets, and so less by chance
    float complex model[N];
    double recent; // power, while the covariance is gathered
    double weight; // the bins' add up to 1
} Bin;

typedef struct {
    Bin *bins;
    int first, count, channels;
} Evidence;

// The start of a sound counts most, since it comes before the room's reflections.
static void bin_add(Bin *bin, const Complex *heard, int stride, int channels) {
    double complex x[N];
    double power = 1e-30;
    for (int c = 0; c < channels; c++) {
        x[c] = heard[c * stride].re + I * heard[c * stride].im;
        power += creal(x[c] * conj(x[c]));
    }
    double weight = 1e-3 + pow(fmax(1 - bin->recent / power, 0), 8);
    bin->recent = fmax(power, 0.9 * bin->recent);
    for (int a = 0; a < channels; a++)
        for (int b = 0; b < channels; b++) {
            double complex product = x[a] * conj(x[b]);
            bin->covariance[a][b] += weight * product;
            bin->steady[a][b] += product;
        }
}

static void evidence_gather(Evidence *evidence, const Audio *audio, int size) {
    Fft *fft = fft_create(size);
    AUTO_FREE float *frame = aligned_alloc(64, sizeof *frame * size);
    AUTO_FREE Complex *spectra = aligned_alloc(64, sizeof *spectra * size * audio->channels);
    AUTO_FREE float *window = memory_new(sizeof *window * size);
    for (int t = 0; t < size; t++)
        window[t] = (float)pow(sin(M_PI * t / size), 2);
    for (int64_t at = 0; at + size <= audio->frames; at += size / 4) {
        for (int c = 0; c < audio->channels; c++) {
            for (int t = 0; t < size; t++)
                frame[t] = window[t] * audio_channel(audio, c)[at + t];
            fft_forward(fft, frame, spectra + c * size);
        }
        for (int i = 0; i < evidence->count; i++)
            bin_add(&evidence->bins[i], spectra + evidence->first + i, size, audio->channels);
    }
    fft_destroy(fft);
}

// A bin weighs more, the more of it comes from one direction.
static void evidence_weigh(Evidence *evidence) {
    int channels = evidence->channels;
    double total = 1e-30;
    for (Bin *bin = evidence->bins; bin < evidence->bins + evidence->count; bin++) {
        double trace = 1e-300, purity = 0;
        for (int c = 0; c < channels; c++)
            trace += creal(bin->covariance[c][c]);
        for (int a = 0; a < channels; a++)
            for (int b = 0; b < channels; b++)
                purity += pow(cabs(bin->covariance[a][b] /= trace), 2);
        total += bin->weight = pow(fmax(purity - 1.0 / channels, 0), 3);
    }
    for (int i = 0; i < evidence->count; i++)
        evidence->bins[i].weight /= total;
}

// What the inputs would hear under this wiring, scaled to a length of 1.
static void model_wire(const Bin *bin, const Wiring *wiring, int channels, double complex *heard) {
    double power = 1e-300;
    for (int c = 0; c < channels; c++) {
        heard[c] = wiring->sign[c] * bin->model[wiring->carries[c]];
        power += creal(heard[c] * conj(heard[c]));
    }
    for (int c = 0; c < channels; c++)
        heard[c] /= sqrt(power);
}

static double wiring_fit(const Evidence *evidence, const Wiring *wiring) {
    double fit = 0;
    for (const Bin *bin = evidence->bins; bin < evidence->bins + evidence->count; bin++) {
        double complex heard[N];
        model_wire(bin, wiring, evidence->channels, heard);
        for (int a = 0; a < evidence->channels; a++)
            for (int b = 0; b < evidence->channels; b++)
                fit += bin->weight * creal(conj(heard[a]) * bin->covariance[a][b] * heard[b]);
    }
    return fit;
}

// The fit that is lost by taking a clean sound under one wiring for the other.
static double wiring_difference(const Evidence *evidence, const Wiring *one, const Wiring *other) {
    double difference = 0;
    for (const Bin *bin = evidence->bins; bin < evidence->bins + evidence->count; bin++) {
        double complex x[N], y[N], product = 0;
        model_wire(bin, one, evidence->channels, x);
        model_wire(bin, other, evidence->channels, y);
        for (int c = 0; c < evidence->channels; c++)
            product += conj(x[c]) * y[c];
        difference += bin->weight * (1 - creal(product * conj(product)));
    }
    return difference;
}

// Whether it is far fainter than the others, or has nothing in common with any of them.
static bool input_lifeless(const Evidence *evidence, int input) {
    double power = 0, coherence = 0;
    for (const Bin *bin = evidence->bins; bin < evidence->bins + evidence->count; bin++) {
        double own = creal(bin->steady[input][input]), best = 0;
        for (int c = 0; c < evidence->channels; c++)
            if (c != input)
                best = fmax(best, pow(cabs(bin->steady[input][c]), 2) /
                                      (own * creal(bin->steady[c][c]) + 1e-30));
        power += bin->weight * creal(bin->covariance[input][input]);
        coherence += bin->weight * best;
    }
    return power < 1e-3 || coherence < DEAD_COHERENCE;
}

// Inverts input `a` if that is `b` too, and otherwise swaps the two.
static Wiring wiring_altered(Wiring wiring, int a, int b) {
    int carried = wiring.carries[a];
    wiring.carries[a] = wiring.carries[b];
    wiring.carries[b] = carried;
    wiring.sign[a] *= a == b ? -1 : 1;
    return wiring;
}

static void trial_judge(const Evidence *evidence, const Verdict *now, Wiring trial, Verdict *best) {
    double fit = wiring_fit(evidence, &trial);
    if (fit <= best->fit)
        return;
    double difference = wiring_difference(evidence, &now->wiring, &trial);
    if (difference > LEAST_DIFFERENCE && fit - now->fit > LEAST_EVIDENCE * difference * fit)
        *best = (Verdict){trial, fit};
}

static bool verdict_improve(const Evidence *evidence, Verdict *verdict) {
    Verdict best = *verdict;
    for (int a = 0; a < evidence->channels; a++) {
        Wiring dead = verdict->wiring;
        dead.sign[a] = 0;
        if (input_lifeless(evidence, a))
            trial_judge(evidence, verdict, dead, &best);
        for (int b = 0; b <= a; b++)
            if (verdict->wiring.sign[a] && verdict->wiring.sign[b])
                trial_judge(evidence, verdict, wiring_altered(verdict->wiring, a, b), &best);
    }
    bool better = best.fit > verdict->fit;
    *verdict = best;
    return better;
}

// Inverting every input changes nothing, so blame the fewer.
static void signs_settle(Wiring *wiring, int channels) {
    int sum = 0;
    for (int c = 0; c < channels; c++)
        sum += wiring->sign[c];
    for (int c = 0; sum < 0 && c < channels; c++)
        wiring->sign[c] *= -1;
}

bool wiring_check(const Audio *audio, const Array *array, const float *response, double low,
                  double high, Verdict *verdict, Error *error) {
    int size = array->block, channels = array->channels;
    double spacing = (double)audio->rate / size;
    int first = CLAMP((int)ceil(low / spacing), 2, array->bins - 1); // clear of DC and hum
    int count = CLAMP((int)(high / spacing), first, array->bins - 1) - first + 1;
    AUTO_FREE Bin *bins = memory_new(sizeof *bins * count);
    Evidence evidence = {bins, first, count, channels};
    for (int i = 0; i < count; i++)
        for (int c = 0; c < channels; c++) {
            const float *real = response + 2 * c * array->stride + first + i;
            bins[i].model[c] = real[0] + I * real[array->stride];
        }
    evidence_gather(&evidence, audio, size);
    evidence_weigh(&evidence);

    *verdict = (Verdict){};
    Wiring *wiring = &verdict->wiring;
    for (int c = 0; c < channels; c++) {
        wiring->carries[c] = c;
        wiring->sign[c] = 1;
    }
    verdict->fit = wiring_fit(&evidence, wiring);
    while (verdict_improve(&evidence, verdict))
        continue;
    signs_settle(wiring, channels);
    for (int a = 0; a < channels; a++)
        for (int b = 0; b < channels; b++) {
            Wiring altered = wiring_altered(*wiring, a, b);
            verdict->unseen[a][b] =
                wiring->sign[a] && wiring->sign[b] &&
                wiring_difference(&evidence, wiring, &altered) <= LEAST_DIFFERENCE;
        }
    return verdict->fit >= LEAST_FIT ||
           fail_input(error, "no wiring explains a sound from that direction: clap or speak about "
                             "a metre from the array, and check the direction and the format");
}
