// The stages of the filter's update, which run after the output has gone.
#pragma once

#include "clients/anc/lms/stages_play.h"

// What `step` 1 means; docs/anc-methods.md gives the reasons. The step is at most REACH over the
// curvature, and removes at most SHARE of a block's error.
constexpr float MODIFIED_REACH = 2.0F;
constexpr float MODIFIED_SHARE = 1.0F;
constexpr float CONVENTIONAL_REACH = 4.0F;
constexpr float CONVENTIONAL_SHARE = 0.3F;
// The conventional scheme goes on pushing until the paths answer, as if its block were this long.
constexpr float CONVENTIONAL_PERIODS = 4.0F;
constexpr float CONVENTIONAL_DELAYS = 6.0F;

constexpr float DEEPEST_FALL = 1e4F; // how far the remembered power may lie above the present one
constexpr float EQUALISER_FLOOR = 0.01F;  // of the strongest bin's power
constexpr float EQUALISER_DETAIL = 0.25F; // of the filter's resolution

// Follows stage_play and a team_sync, in the same work area: the spectrum of what the loudspeaker
// should have played, less what it did play.
STAGE void stage_shortfall(const Plan *plan, const Turn *turn, int speaker, float *wide_work) {
    int bins = plan->narrow.bins;
    float *work = wide_work + slot(narrow_start(plan));
    const float *history =
        history_window(plan, turn, plan->out_history, speaker, 2 * bins + plan->silence);
    EACH_PACK(at, bins) {
        Bins replayed = plan->modified ? work_load(work, at, bins) : bins_zero();
        work_store(work, at, bins,
                   bins_of(replayed.re - pack_load_loose(history + at),
                           replayed.im - pack_load_loose(history + bins + at)));
    }
    transform_forward(plan->narrow, work);
    float *spectrum = spectrum_at(plan->speaker_spectra, plan->narrow, speaker);
    const float *scales = turn->model.scales + speaker * bins;
    EACH_PACK(at, bins)
        bins_store(spectrum + at, bins,
                   bins_scaled(work_load(work, at, bins), pack_load(scales + at)));
}

// The work area holds a power spectrum. Smooths it to the resolution of `lags` samples, and gives
// its peak.
STAGE float power_smooth(const Plan *plan, float *work, float lags) {
    int bins = plan->wide.bins;
    transform_inverse(plan->wide, work);
    float slope = 1 / fminf(lags, (float)bins), scale = 1.0F / bins;
    EACH_PACK(at, bins) {
        Pack lag = (float)at + pack_count();
        Bins lagged = work_load(work, at, bins);
        work_store(work, at, bins,
                   bins_of(lagged.re * scale * pack_clamp(1.0F - lag * slope),
                           lagged.im * scale * pack_clamp(1.0F - ((float)bins - lag) * slope)));
    }
    transform_forward(plan->wide, work);
    Pack peak = pack_all(0);
    EACH_PACK(at, bins)
        peak = pack_max(peak, pack_load(work + slot(at)));
    return team_peak(peak);
}

// The filtered references' power density, in the paths' strongest direction.
STAGE Pack power_at(const Plan *plan, const Turn *turn, int at) {
    int bins = plan->wide.bins;
    Pack power = pack_all(0), gain = pack_load(turn->model.gains + at);
    for (int ref = 0; ref < plan->refs; ref++) {
        Bins x = bins_load(plan->ref_spectra + ref * 2 * bins + at, bins);
        power = power + x.re * x.re + x.im * x.im;
    }
    return power * (0.5F * bins) * (gain + turn->penalty * turn->model.mean_gain) *
           band_at(plan, turn, at);
}

// Puts that power in the work area, averaged over time, which levels the chance peaks of noise and
// keeps those of tones. The average forgets at once when the power rises, and hides only so much of
// any bin.
STAGE void power_average(const Plan *plan, const Turn *turn, float *work) {
    int bins = plan->wide.bins;
    Pack now_sum = pack_all(0), before_sum = pack_all(0);
    EACH_PACK(at, bins) {
        Pack now = pack_min(power_at(plan, turn, at), pack_all(1e30F));
        pack_store(work + slot(at), now);
        now_sum = now_sum + now;
        before_sum = before_sum + pack_load(plan->power + at);
    }
    float rise = team_total(now_sum) / (team_total(before_sum) + 1e-30F);
    float keep = plan->forget * fminf(rise > 1.5F ? 1.5F / rise : 1, DEEPEST_FALL * rise);
    EACH_PACK(at, bins) {
        Pack now = pack_load(work + slot(at));
        Pack power = (1 - keep) * now + keep * pack_load(plan->power + at);
        pack_store(plan->power + at, power);
        work_store(work, at, bins, bins_of(pack_max(power, 0.3F * now), pack_all(0)));
    }
}

// One over the filtered references' smoothed power, at most about 1 / EQUALISER_FLOOR.
STAGE void stage_equaliser(const Plan *plan, const Turn *turn, float *work) {
    int bins = plan->wide.bins;
    power_average(plan, turn, work);
    float peak = power_smooth(plan, work, EQUALISER_DETAIL * plan->taps) + 1e-30F;
    EACH_PACK(at, bins) {
        Pack power = pack_max(pack_load(work + slot(at)), pack_all(0));
        pack_store(plan->equaliser + at,
                   band_at(plan, turn, at) / (power * (1 / peak) + EQUALISER_FLOOR));
    }
}

// Estimates the largest eigenvalue of this block's least-squares problem, from the references.
STAGE void stage_curvature(const Plan *plan, const Turn *turn, float *work) {
    int bins = plan->wide.bins;
    float before = plan->pace->curvature * plan->forget;
    if (plan->modified) {
        EACH_PACK(at, bins) {
            Pack power = power_at(plan, turn, at);
            if (plan->normalised)
                power = power * pack_load(plan->equaliser + at);
            work_store(work, at, bins, bins_of(power, pack_all(0)));
        }
    } else {
        power_average(plan, turn, work);
    }
    float block = plan->modified ? plan->period
                                 : CONVENTIONAL_PERIODS * plan->period +
                                       CONVENTIONAL_DELAYS * turn->model.delay;
    float taps = (float)plan->taps;
    float now = fmaxf(taps, block) * power_smooth(plan, work, fminf(taps, block));
    if (team_leads() && now < INFINITY) {
        plan->pace->curvature = fmaxf(now, fminf(before, DEEPEST_FALL * now));
        plan->pace->step = turn->step;
    }
}

// One Pack of a pass over the paths, for one microphone or, backward, for one loudspeaker.
STAGE Bins paths_sum(const Plan *plan, const Turn *turn, int row, int at, bool backward) {
    int bins = plan->narrow.bins, count = backward ? plan->mics : plan->speakers;
    if (!plan->fused)
        return bins_load(
            spectrum_at(backward ? plan->speaker_spectra : plan->mic_spectra, plan->narrow, row) +
                at,
            bins);
    const float *spectra = (backward ? plan->mic_spectra : plan->speaker_spectra) + at;
    const int32_t *words =
        turn->model.words + path_index(plan, backward ? 0 : row, backward ? row : 0, at);
    int stride = backward ? plan->speakers * plan->tile : plan->tile;
    Bins sum = bins_zero();
    for (int first = 0; first < count; first += 4) {
        UNROLLED
        for (int other = first; other < first + 4; other++) {
            // Loading past the end again, and dropping it, lets the four loads overlap.
            int within = other < count ? other : first;
            Bins term = bins_add_product(sum, path_load(words + within * stride),
                                         bins_load(spectra + within * 2 * bins, bins), backward);
            sum = other < count ? term : sum;
        }
    }
    return sum;
}

// The spectrum of the weighted error that the microphone would have heard without the shortfall.
STAGE void stage_error(const Plan *plan, const Turn *turn, int mic, float *work) {
    int bins = plan->narrow.bins, first = 2 * bins - plan->padded_period;
    int lead = plan->padded_period - plan->period;
    float weight = plan->mic_weights[mic];
    if (turn->correcting) {
        EACH_PACK(at, bins)
            work_store(work, at, bins, paths_sum(plan, turn, mic, at, false));
        transform_inverse(plan->narrow, work);
    }
    Pack energy = pack_all(0);
    EACH_PACK(at, first)
        pack_store(work + slot(at), pack_all(0));
    EACH_PACK(at, plan->padded_period) {
        Pack error = pack_load(plan->errors + mic * plan->padded_period + at);
        if (turn->correcting)
            error = error + pack_load(work + slot(first + at)) * (1.0F - pack_before(at, lead));
        energy = energy + weight * error * error;
        pack_store(work + slot(first + at), weight * error);
    }
    transform_forward(plan->narrow, work);
    spectrum_save(spectrum_at(plan->mic_spectra, plan->narrow, mic), bins, work, 1);
    float total = team_total(energy);
    if (team_leads())
        plan->energies[mic] = total;
}

// The work area holds a gradient, and `move` its first L lags. Turns `move` into the equalised
// gradient, and gives the product of the two.
STAGE Pack move_equalise(const Plan *plan, float *move, float *work) {
    int bins = plan->wide.bins;
    EACH_PACK(at, 2 * bins)
        pack_store(work + slot(at), at < plan->padded_taps ? pack_load(move + at) : pack_all(0));
    transform_forward(plan->wide, work);
    EACH_PACK(at, bins)
        work_store(work, at, bins,
                   bins_scaled(work_load(work, at, bins),
                               pack_load(plan->equaliser + at) * (1.0F / bins)));
    transform_inverse(plan->wide, work);
    Pack slope = pack_all(0);
    EACH_PACK(at, plan->padded_taps) {
        Pack equalised = pack_load(work + slot(at)) * pack_before(at, plan->taps);
        slope = slope + equalised * pack_load(move + at);
        pack_store(move + at, equalised);
    }
    return slope;
}

// Correlates the errors, as they stand at the loudspeaker, with one reference.
STAGE void move_find(const Plan *plan, const Turn *turn, int speaker, int ref, float *work) {
    int bins = plan->wide.bins, filter = speaker * plan->refs + ref;
    const float *reference = spectrum_at(plan->ref_spectra, plan->wide, ref);
    EACH_PACK(at, bins) {
        float *kept = plan->refs > 1 ? spectrum_at(plan->back_spectra, plan->wide, speaker) : work;
        Bins back = ref ? bins_load(kept + at, bins) : work_load(work, at, bins);
        if (ref == 0 && plan->refs > 1)
            bins_store(kept + at, bins, back);
        Bins product = bins_add_product(bins_zero(), bins_load(reference + at, bins), back, true);
        work_store(work, at, bins, bins_scaled(product, band_at(plan, turn, at)));
    }
    transform_inverse(plan->wide, work);
    float *move = plan->moves + (size_t)filter * plan->padded_taps;
    Pack slope = pack_all(0);
    EACH_PACK(at, plan->padded_taps) {
        Pack gradient = pack_load(work + slot(at)) * pack_before(at, plan->taps);
        slope = slope + gradient * gradient;
        pack_store(move + at, gradient);
    }
    float total = team_total(plan->normalised ? move_equalise(plan, move, work) : slope);
    if (team_leads())
        plan->slopes[filter] = total;
}

STAGE void stage_gradient(const Plan *plan, const Turn *turn, int speaker, float *work) {
    int bins = plan->narrow.bins, period = plan->period, first = 2 * plan->wide.bins - period;
    int start = narrow_start(plan);
    float *back = work + slot(start);
    const float *scales = turn->model.scales + speaker * bins;
    EACH_PACK(at, bins)
        work_store(back, at, bins,
                   bins_scaled(paths_sum(plan, turn, speaker, at, true), pack_load(scales + at)));
    EACH_PACK(at, start + plan->silence)
        pack_store(work + slot(at < start ? at : at + 2 * bins), pack_all(0));
    transform_inverse(plan->narrow, back);
    float penalty = turn->penalty * turn->model.mean_gain, effort = 0;
    if (penalty > 0) {
        const float *wanted = plan->wanted + speaker * period;
        EACH_SAMPLE(at, period) {
            work[slot(first + at)] += penalty * wanted[at];
            effort += penalty * wanted[at] * wanted[at];
        }
        effort = team_sum(effort);
    }
    if (team_leads())
        plan->energies[plan->mics + speaker] = effort;
    transform_forward(plan->wide, work);
    for (int ref = 0; ref < plan->refs; ref++)
        move_find(plan, turn, speaker, ref, work);
}

// The step follows from the estimated curvature, but never goes past the point where the move
// would have removed the whole of this block's error. Every task finds the same one.
STAGE float step_size(const Plan *plan) {
    float step = plan->pace->step, curvature = plan->pace->curvature;
    Pack slopes = pack_all(0), energies = pack_all(0);
    EACH_PACK(at, plan->speakers * plan->refs)
        slopes = slopes + pack_load(plan->slopes + at);
    EACH_PACK(at, plan->mics + plan->speakers)
        energies = energies + pack_load(plan->energies + at);
    float slope = team_total(slopes), energy = team_total(energies);
    if (!(slope > 0 && slope < INFINITY && energy < INFINITY && curvature > 0))
        return 0;
    float reach = plan->modified ? MODIFIED_REACH : CONVENTIONAL_REACH;
    float share = plan->modified ? MODIFIED_SHARE : CONVENTIONAL_SHARE;
    float size = step * fminf(reach / curvature, share * energy / slope);
    return size < INFINITY ? size : 0;
}

// The step's size needs every filter's move, so it is taken at the start of the next block, beside
// the references' transforms.
STAGE void stage_commit(const Plan *plan, int filter, float *work) {
    float size = step_size(plan);
    if (size == 0)
        return;
    int bins = plan->wide.bins;
    float *taps = plan->filters + (size_t)filter * plan->padded_taps;
    const float *move = plan->moves + (size_t)filter * plan->padded_taps;
    EACH_PACK(at, 2 * bins) {
        Pack value = pack_all(0);
        if (at < plan->padded_taps) {
            value = pack_load(taps + at) - size * pack_load(move + at);
            pack_store(taps + at, value);
        }
        pack_store(work + slot(at), value);
    }
    transform_forward(plan->wide, work);
    spectrum_save(spectrum_at(plan->filter_spectra, plan->wide, filter), bins, work, 1);
}
