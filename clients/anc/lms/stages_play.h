// The stages that the output waits for: taking a block in, filtering it, and the limiter.
#pragma once

#include "clients/anc/lms/spectra.h"

STAGE float ramp_at(Ramp ramp, int at) {
    float value = ramp.start + ramp.slope * (float)(at + 1);
    value = value < ramp.low ? ramp.low : value;
    return value > ramp.high ? ramp.high : value;
}

// `at` is within one ring's length of the ring.
STAGE void history_put(float *history, int size, int at, float sample) {
    at += at < 0 ? size : at >= size ? -size : 0;
    history[at] = history[at + size] = sample;
}

STAGE float *history_open(const Plan *plan, const Turn *turn, float *histories, int row) {
    int size = 2 * plan->wide.bins;
    float *history = histories + (size_t)row * 2 * size;
    EACH_SAMPLE(at, turn->gap)
        history_put(history, size, turn->head - 1 - at, 0);
    return history;
}

// The newest `count` samples, this block's included.
STAGE const float *history_window(const Plan *plan, const Turn *turn, const float *histories,
                                  int row, int count) {
    int size = 2 * plan->wide.bins, end = turn->head + plan->period;
    return histories + (size_t)row * 2 * size + (end > size ? end : end + size) - count;
}

// Brings a reference's block out of host memory, to the start of the work area.
STAGE void stage_fetch(const Plan *plan, int ref, float *work) {
    EACH_PACK(at, plan->padded_period)
        pack_store(work + slot(at), pack_load(plan->inputs + ref * plan->padded_period + at));
}

// Follows stage_fetch: adds the block to the reference's history, and transforms that.
STAGE void stage_reference(const Plan *plan, const Turn *turn, int ref, float *work) {
    int bins = plan->wide.bins, lead = plan->padded_period - plan->period;
    if (ref == 0 && team_leads())
        *plan->turn = *turn;
    float *history = history_open(plan, turn, plan->ref_history, ref);
    EACH_SAMPLE(at, plan->period)
        history_put(history, 2 * bins, turn->head + at, work[slot(lead + at)]);
    team_sync();
    const float *window = history_window(plan, turn, plan->ref_history, ref, 2 * bins);
    EACH_PACK(at, bins)
        work_store(work, at, bins,
                   bins_of(pack_load_loose(window + at), pack_load_loose(window + bins + at)));
    transform_forward(plan->wide, work);
    spectrum_save(spectrum_at(plan->ref_spectra, plan->wide, ref), bins, work, 1.0F / bins);
}

// Leaves in the work area what the loudspeaker would have played had it always had this filter.
STAGE void filter_replay(const Plan *plan, float *filter_spectra, int speaker, float *work) {
    int bins = plan->wide.bins;
    const float *filters = spectrum_at(filter_spectra, plan->wide, speaker * plan->refs);
    EACH_PACK(at, bins) {
        Bins sum = bins_zero();
        for (int ref = 0; ref < plan->refs; ref++)
            sum = bins_add_product(sum, bins_load(filters + ref * 2 * bins + at, bins),
                                   bins_load(plan->ref_spectra + ref * 2 * bins + at, bins), false);
        work_store(work, at, bins, sum);
    }
    transform_inverse(plan->wide, work);
}

// The limiter sees the whole block ahead. Its gain falls along the gentlest line that clears every
// peak, holds while peaks come near the limit, and then rises slowly.
STAGE Ramp limiter_plan(const Plan *plan, const Turn *turn, Limiter *limiter, const float *wanted,
                        float peak) {
    float start = limiter->gain, room = peak > plan->limit ? plan->limit / peak : 1;
    Ramp ramp = {start, 0, start, start};
    limiter->hold = peak * start > 0.95F * plan->limit ? plan->hold
                    : limiter->hold > 0                ? limiter->hold - plan->period
                                                       : 0;
    if (room < start) {
        int32_t steepest = 0;
        EACH_SAMPLE(at, plan->period) {
            float level = fabsf(wanted[at] * ramp_at(turn->gain, at));
            float excess = level * start > plan->limit ? start - plan->limit / level : 0;
            steepest = magnitude_raise(steepest, excess / (float)(at + 1));
        }
        ramp.slope = -team_magnitude(steepest);
        ramp.low = limiter->gain = room;
    } else if (limiter->hold <= 0) {
        ramp.high = limiter->gain = fminf(room, fmaxf(start, 1e-3F) * plan->release);
        ramp.slope = (ramp.high - start) / (float)plan->period;
    }
    return ramp;
}

STAGE void stage_play(const Plan *plan, const Turn *turn, int speaker, float *work) {
    int period = plan->period, size = 2 * plan->wide.bins, first = size - period;
    float *wanted = plan->wanted + speaker * period, *output = plan->outputs + speaker * period;
    Limiter limiter = plan->limiters[speaker];
    bool fading = turn->blend.start < 1;
    if (fading) {
        filter_replay(plan, plan->faded_spectra, speaker, work);
        EACH_SAMPLE(at, period)
            wanted[at] = work[slot(first + at)];
        team_sync();
    }
    filter_replay(plan, plan->filter_spectra, speaker, work);

    int32_t largest = 0;
    EACH_SAMPLE(at, period) {
        float sample = work[slot(first + at)];
        if (fading) {
            float share = ramp_at(turn->blend, at);
            sample = wanted[at] + share * share * (3 - 2 * share) * (sample - wanted[at]);
        }
        wanted[at] = sample;
        largest = magnitude_raise(largest, sample * ramp_at(turn->gain, at));
    }
    float peak = team_magnitude(largest), limit = plan->limit;
    bool overflowed = !(peak < INFINITY); // which plays as silence
    if (overflowed) {
        EACH_SAMPLE(at, period)
            wanted[at] = 0;
        peak = 0;
    }
    Ramp limiting = limiter_plan(plan, turn, &limiter, wanted, peak), gain = turn->gain;
    Ramp clamp = {0, 0, -limit, limit}; // against rounding
    float *history =
        plan->keeps_history ? history_open(plan, turn, plan->out_history, speaker) : nullptr;
    float unplayed = plan->modified ? 0 : 1;
    EACH_SAMPLE(at, period) {
        float sample = fading || overflowed ? wanted[at] : work[slot(first + at)]; // the nearer
        clamp.start = sample * ramp_at(gain, at) * ramp_at(limiting, at);
        float played = output[at] = ramp_at(clamp, 0);
        if (history)
            history_put(history, size, turn->head + at, played - unplayed * sample);
    }
    if (team_leads()) {
        plan->limiters[speaker] = limiter;
        plan->limiting[speaker] = limiting.low;
        if (speaker == 0)
            plan->pace->step = 0;
    }
}

STAGE void stage_snapshot(const Plan *plan, const Turn *turn, int speaker) {
    int length = plan->refs * plan->padded_taps;
    size_t first = (size_t)speaker * length;
    EACH_PACK(at, length)
        pack_store(turn->snapshot + first + at, pack_load(plan->filters + first + at));
}

// Puts a new filter in place, and keeps the old one's spectrum for the crossfade.
STAGE void stage_adopt(const Plan *plan, int filter, float *work) {
    int bins = plan->wide.bins;
    float *taps = plan->filters + (size_t)filter * plan->padded_taps;
    float *spectrum = spectrum_at(plan->filter_spectra, plan->wide, filter);
    float *faded = spectrum_at(plan->faded_spectra, plan->wide, filter);
    EACH_PACK(at, bins) {
        bins_store(faded + at, bins, bins_load(spectrum + at, bins));
        work_store(work, at, bins, bins_zero());
    }
    if (filter == 0 && team_leads())
        plan->pace->step = 0;
    team_sync();
    const float *source =
        plan->source ? plan->source + (size_t)filter * plan->padded_taps : nullptr;
    EACH_PACK(at, plan->padded_taps) {
        Pack value = source ? pack_load(source + at) : pack_all(0);
        pack_store(taps + at, value);
        pack_store(work + slot(at), value);
    }
    transform_forward(plan->wide, work);
    spectrum_save(spectrum, bins, work, 1);
}
