// Beamforming per FFT bin, on half-overlapping blocks whose windows fade each change of weights.
#include "clients/localizer/beams.h"

#include "common/base/ring.h"
#include "common/dsp/fft.h"

constexpr int WEIGHT_SETS = 4;
constexpr int FIRST_BIN = 2; // the bins below that hold DC

constexpr float NULL_DEPTH = 3; // another source, relative to diffuse sound

struct Beams {
    const Array *array;
    int count;
    Fft *fft;
    Ring weights;                // of [beam][channel][re, im][stride]; the oldest is in use
    float *responses, *unwanted; // the analysis thread's scratch

    int filled;                  // frames of the current half block
    float *analysis, *synthesis; // [block]: windows
    float *input, *output;       // [channel][block], [beam][block]
    float *samples;              // [block]
    Complex *spectra, *sum;      // [channel][stride], [stride]
};

static int response_size(const Array *array) { return 2 * array->channels * array->stride; }

Beams *beams_create(const Array *array, int count, Arena *arena, Error *error) {
    int block = array->block;
    Beams made = {.array = array,
                  .count = count,
                  .responses = ARENA_NEW(arena, float, MAX_SOURCES *response_size(array)),
                  .unwanted =
                      ARENA_NEW(arena, float, array->channels * array->channels * array->stride),
                  .analysis = ARENA_NEW(arena, float, block),
                  .synthesis = ARENA_NEW(arena, float, block),
                  .input = ARENA_NEW(arena, float, array->channels *block),
                  .output = ARENA_NEW(arena, float, count *block),
                  .samples = ARENA_NEW(arena, float, block),
                  .spectra = ARENA_NEW(arena, Complex, array->channels * array->stride),
                  .sum = ARENA_NEW(arena, Complex, array->stride)};
    ring_init(&made.weights, arena, count * response_size(array) * sizeof(float), WEIGHT_SETS);
    Beams *beams = ARENA_NEW(arena, Beams, 1);
    if (!arena_check(arena, error))
        return nullptr;
    *beams = made;
    beams->fft = fft_create(block);
    for (int i = 0; i < block; i++) { // Hann, and its dual at this overlap
        double hann = 0.5 - 0.5 * cos(2 * M_PI * i / block);
        beams->analysis[i] = (float)hann;
        beams->synthesis[i] = (float)(hann / (hann * hann + (1 - hann) * (1 - hann)) / block);
    }
    return beams;
}

void beams_destroy(Beams *beams) {
    if (beams)
        fft_destroy(beams->fft);
}

void beams_aim(Beams *beams, const Source *sources, const Rotation *rotation) {
    const Array *array = beams->array;
    int size = response_size(array);
    float *weights = ring_claim(&beams->weights);
    if (!weights)
        return;
    for (int slot = 0; slot < MAX_SOURCES; slot++)
        if (sources[slot].id)
            array_steer(array, rotation_undo(rotation, sources[slot].direction), array->stride,
                        beams->responses + slot * size);
    memset(weights, 0, beams->weights.item_size);
    for (int slot = 0; slot < beams->count; slot++) {
        if (!sources[slot].id)
            continue;
        memcpy(beams->unwanted, array->diffuse, array->channels * size / 2 * sizeof(float));
        for (int other = 0; other < MAX_SOURCES; other++)
            if (other != slot && sources[other].id)
                array->loops->add_outer(array, array->stride, beams->responses + other * size,
                                        NULL_DEPTH, beams->unwanted);
        array->loops->beam(array, beams->unwanted, beams->responses + slot * size,
                           weights + slot * size);
    }
    ring_commit(&beams->weights);
}

static void beam_add(Beams *beams, const float *weights, float *output) {
    const Array *array = beams->array;
    Complex *restrict sum = beams->sum;
    memset(sum, 0, array->stride * sizeof(Complex));
    for (int m = 0; m < array->channels; m++) {
        const float *re = weights + 2 * m * array->stride, *im = re + array->stride;
        const Complex *x = beams->spectra + m * array->stride;
        for (int bin = FIRST_BIN; bin < array->bins; bin++) {
            sum[bin].re += re[bin] * x[bin].re + im[bin] * x[bin].im;
            sum[bin].im += re[bin] * x[bin].im - im[bin] * x[bin].re;
        }
    }
    fft_inverse(beams->fft, sum, beams->samples);
    for (int i = 0; i < array->block; i++)
        output[i] += beams->samples[i] * beams->synthesis[i];
}

static void half_block_end(Beams *beams, bool mute) {
    const Array *array = beams->array;
    int block = array->block, half = block / 2;
    while (ring_count(&beams->weights) > 1)
        ring_release(&beams->weights);
    const float *weights = mute ? nullptr : ring_peek(&beams->weights);
    for (int m = 0; m < array->channels; m++) {
        float *input = beams->input + m * block;
        for (int i = 0; i < block; i++)
            beams->samples[i] = input[i] * beams->analysis[i];
        fft_forward(beams->fft, beams->samples, beams->spectra + m * array->stride);
        memcpy(input, input + half, half * sizeof(float));
    }
    for (int beam = 0; beam < beams->count; beam++) {
        float *output = beams->output + beam * block;
        memcpy(output, output + half, half * sizeof(float));
        memset(output + half, 0, half * sizeof(float));
        if (weights)
            beam_add(beams, weights + beam * response_size(array), output);
    }
}

void beams_process(Beams *beams, const Block *block, bool mute) {
    const Array *array = beams->array;
    int half = array->block / 2;
    for (int at = 0, frames; at < block->frames; at += frames) {
        frames = MIN(half - beams->filled, block->frames - at);
        for (int m = 0; m < array->channels; m++)
            memcpy(beams->input + m * array->block + half + beams->filled, block->in[m] + at,
                   frames * sizeof(float));
        for (int beam = 0; beam < beams->count; beam++)
            for (int t = 0; t < frames; t++)
                block->out[beam][at + t] =
                    CLAMP(beams->output[beam * array->block + beams->filled + t], -1, 1);
        beams->filled = (beams->filled + frames) % half;
        if (!beams->filled)
            half_block_end(beams, mute);
    }
}
