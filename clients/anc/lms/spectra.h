// Small operations that the stages share. Include a back end's team first.
//
// A stage is one task run by one team, with a work area of the wide size that `slot` indexes.
#pragma once

#include "clients/anc/lms/plan.h"

#include <string.h>

STAGE Pack pack_clamp(Pack x) { return pack_min(pack_max(x, pack_all(0)), pack_all(1)); }

// 1 in the lanes of the Pack at `at` that lie before `end`, and 0 in the others.
STAGE Pack pack_before(int at, int end) { return pack_clamp((float)(end - at) - pack_count()); }

STAGE float team_total(Pack x) {
    float sum = 0;
    UNROLLED
    for (int lane = 0; lane < PACK; lane++)
        sum += pack_lane(x, lane);
    return team_sum(sum);
}

// Magnitudes order as their bit patterns do, with NaN above infinity.
STAGE int32_t magnitude_raise(int32_t largest, float x) {
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits &= INT32_MAX;
    return bits > largest ? bits : largest;
}

STAGE float team_magnitude(int32_t largest) {
    largest = team_max(largest);
    float magnitude;
    memcpy(&magnitude, &largest, sizeof magnitude);
    return magnitude;
}

STAGE float team_peak(Pack x) {
    int32_t largest = 0;
    UNROLLED
    for (int lane = 0; lane < PACK; lane++)
        largest = magnitude_raise(largest, pack_lane(x, lane));
    return team_magnitude(largest);
}

STAGE Bins bins_of(Pack re, Pack im) {
    Bins bins = {re, im};
    return bins;
}

STAGE Bins bins_zero() { return bins_of(pack_all(0), pack_all(0)); }
STAGE Bins bins_scaled(Bins a, Pack scale) { return bins_of(a.re * scale, a.im * scale); }

STAGE Bins bins_load(const float *at, int bins) {
    return bins_of(pack_load(at), pack_load(at + bins));
}

STAGE void bins_store(float *at, int bins, Bins value) {
    pack_store(at, value.re);
    pack_store(at + bins, value.im);
}

STAGE Bins work_load(const float *work, int at, int bins) {
    return bins_load(work + slot(at), slot(bins));
}

STAGE void work_store(float *work, int at, int bins, Bins value) {
    bins_store(work + slot(at), slot(bins), value);
}

// sum + a b, or sum + conj(a) b
STAGE Bins bins_add_product(Bins sum, Bins a, Bins b, bool conjugate) {
    float sign = conjugate ? -1 : 1;
    return bins_of(sum.re + a.re * b.re - sign * a.im * b.im,
                   sum.im + a.re * b.im + sign * a.im * b.re);
}

// The real part's bits are left in as the imaginary part's fraction; packing allows for them.
STAGE Bins path_load(const int32_t *words) {
    return bins_of(pack_from_words(words, 16), pack_from_words(words, 0));
}

STAGE size_t path_index(const Plan *plan, int mic, int speaker, int bin) {
    int within = bin & (plan->tile - 1);
    return ((size_t)(bin - within) * plan->mics + (size_t)mic * plan->tile) * plan->speakers +
           speaker * plan->tile + within;
}

// Row `row` of an array of spectra.
STAGE float *spectrum_at(float *spectra, Transform transform, int row) {
    return spectra + (size_t)row * 2 * transform.bins;
}

STAGE void spectrum_save(float *to, int bins, const float *work, float scale) {
    EACH_PACK(at, bins)
        bins_store(to + at, bins, bins_scaled(work_load(work, at, bins), pack_all(scale)));
}

// Where the narrow transform's samples lie among the wide one's: the newest have not arrived yet.
STAGE int narrow_start(const Plan *plan) {
    return 2 * (plan->wide.bins - plan->narrow.bins) - plan->silence;
}

// How much of the control band each bin is in. The edges slope over a fifth of their frequency.
STAGE Pack band_at(const Plan *plan, const Turn *turn, int at) {
    if (turn->band_low <= 0 && turn->band_high <= 0)
        return pack_all(1);
    Pack frequency = pack_load(plan->frequencies + at), share = pack_all(1);
    if (turn->band_low > 0)
        share = pack_clamp(frequency * (5 / turn->band_low) - 4.0F);
    if (turn->band_high > 0)
        share = share * pack_clamp(6.0F - frequency * (5 / turn->band_high));
    return share;
}
