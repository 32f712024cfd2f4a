// Smooths the levels, and works out the spectra when someone asks for them.
#include "clients/anc/supervisor/meters.h"

#include <stdio.h>
#include <string.h>

constexpr double KEEP = 0.75;        // per hop
constexpr double LOWEST_BAND = 25.0; // Hz
constexpr double BANDS_PER_OCTAVE = 12.0;
constexpr double FLOOR = 1e-20;

void meters_init(Meters *meters, Monitor *monitor) {
    const Plant *plant = monitor->plant;
    Arena *arena = &monitor->arena;
    int size = fft_good_size(plant->rate / 6), mics = MIN(monitor->watched, METER_MICS);
    *meters = (Meters){
        .monitor = monitor,
        .lock = PTHREAD_MUTEX_INITIALIZER,

        .honesty = 1,
        .mic_share = ARENA_NEW(arena, float, plant->mics),
        .fft = fft_create(size),
        .size = size,
        .mics = mics,
        .window = ARENA_NEW(arena, float, size),
        .frame = ARENA_NEW(arena, float, size),
        .mic_levels = ARENA_NEW(arena, float, plant->mics),
        .bins = ARENA_NEW(arena, Complex, size / 2 + 1),
    };
    for (int side = BEFORE; side <= AFTER; side++) {
        meters->mic_power[side] = ARENA_NEW(arena, float, plant->mics);
        meters->recent[side] = ARENA_NEW(arena, float, mics *size);
    }
    // Hann, scaled so that the bins' powers add up to the mean square.
    for (int t = 0; meters->window && t < size; t++)
        meters->window[t] = (1 - cos(2 * M_PI * t / size)) * sqrt(4.0 / 3) / size;
}

void meters_free(Meters *meters) { fft_destroy(meters->fft); }

static void meters_keep_samples(Meters *meters, int side, Rows hop) {
    int count = meters->monitor->plant->hop, first = MIN(count, meters->size - meters->newest);
    for (int n = 0; n < meters->mics; n++) {
        const float *from = rows_at(hop, n * meters->monitor->watched / meters->mics);
        float *to = meters->recent[side] + n * meters->size;
        memcpy(to + meters->newest, from, first * sizeof *to);
        memcpy(to, from + first, (count - first) * sizeof *to);
    }
}

// A microphone that is not watched is taken to hear the same share of the noise as when the
// loudspeakers were last silent.
void meters_listen(Meters *meters, double honesty, bool uncontrolled) {
    const Monitor *monitor = meters->monitor;
    float *before = meters->mic_power[BEFORE], *after = meters->mic_power[AFTER];
    double watched = FLOOR;
    pthread_mutex_lock(&meters->lock);
    meters->honesty = honesty;
    meters->output_peak = MAX(meters->output_peak, monitor->output_peak);
    for (int n = 0; n < monitor->watched; n++) {
        float *power = &before[monitor_mic(monitor, n)];
        watched += *power = KEEP * *power + (1 - KEEP) * honesty * monitor->mic_noise[n];
    }
    meters->total[BEFORE] = meters->total[AFTER] = 0;
    for (int mic = 0, n = 0; mic < monitor->plant->mics; mic++) {
        after[mic] = KEEP * after[mic] + (1 - KEEP) * monitor->mic_error[mic];
        if (uncontrolled)
            meters->mic_share[mic] = after[mic] / watched;
        if (n < monitor->watched && mic == monitor_mic(monitor, n))
            n++;
        else
            before[mic] = meters->mic_share[mic] ? meters->mic_share[mic] * watched : after[mic];
        meters->total[BEFORE] += before[mic];
        meters->total[AFTER] += after[mic];
    }
    meters_keep_samples(meters, BEFORE, monitor->noise);
    meters_keep_samples(meters, AFTER, monitor->error);
    meters->newest = (meters->newest + monitor->plant->hop) % meters->size;
    pthread_mutex_unlock(&meters->lock);
}

void meters_set_state(Meters *meters, const char *word, const char *reason, double penalty,
                      int slip) {
    pthread_mutex_lock(&meters->lock);
    snprintf(meters->state, sizeof meters->state, "%s%s%s", word, *reason ? ": " : "", reason);
    meters->penalty = penalty;
    meters->slip = slip;
    pthread_mutex_unlock(&meters->lock);
}

static float decibels(double power) { return 10 * log10(power + FLOOR); }

static double band_frequency(double band) { return LOWEST_BAND * exp2(band / BANDS_PER_OCTAVE); }

static void meters_add_spectrum(Meters *meters, const float *samples, double *powers, int bands) {
    int size = meters->size, older = size - meters->newest;
    for (int t = 0; t < size; t++)
        meters->frame[t] = meters->window[t] * samples[t < older ? t + meters->newest : t - older];
    fft_forward(meters->fft, meters->frame, meters->bins);
    double bins_per_hertz = (double)size / meters->monitor->plant->rate;
    for (int band = 0; band < bands; band++) {
        double low = band_frequency(band - 0.5) * bins_per_hertz + 0.5;
        double high = band_frequency(band + 0.5) * bins_per_hertz + 0.5;
        for (int bin = low; bin < high; bin++) {
            Complex value = meters->bins[bin];
            powers[band] +=
                (MIN(high, bin + 1) - MAX(low, bin)) * (value.re * value.re + value.im * value.im);
        }
    }
}

static void meters_report_spectra(Meters *meters, Report *report) {
    float levels[METER_BANDS];
    int bands = 0;
    for (; bands < METER_BANDS && band_frequency(bands + 1) < meters->monitor->plant->rate / 2.0;
         bands++)
        levels[bands] = band_frequency(bands);
    report_floats(report, "spectrum_frequencies", levels, bands);
    for (int side = BEFORE; side <= AFTER; side++) {
        double powers[METER_BANDS] = {}, scale = side == BEFORE ? meters->honesty : 1;
        for (int n = 0; n < meters->mics; n++)
            meters_add_spectrum(meters, meters->recent[side] + n * meters->size, powers, bands);
        for (int band = 0; band < bands; band++) {
            float *power = &meters->bands[side][band];
            *power = (*power + scale * powers[band] / meters->mics) / 2;
            levels[band] = decibels(*power);
        }
        report_floats(report, side == BEFORE ? "spectrum_before" : "spectrum_after", levels, bands);
    }
}

static void meters_report_levels(Meters *meters, Report *report) {
    int mics = meters->monitor->plant->mics;
    for (int mic = 0; mic < mics; mic++)
        meters->mic_levels[mic] =
            decibels(meters->mic_power[BEFORE][mic]) - decibels(meters->mic_power[AFTER][mic]);
    report_float(report, "attenuation",
                 decibels(meters->total[BEFORE]) - decibels(meters->total[AFTER]));
    report_floats(report, "mic_attenuation", meters->mic_levels, mics);
    report_float(report, "output_level", decibels(pow(meters->output_peak, 2)));
    report_float(report, "penalty", meters->penalty);
    report_int(report, "loop_slip", meters->slip);
    meters->output_peak /= 2;
}

void meters_report(Meters *meters, Report *report) {
    pthread_mutex_lock(&meters->lock);
    if (report->meters_due || strcmp(meters->state, meters->state_sent) != 0)
        report_text(report, "state", memcpy(meters->state_sent, meters->state, STATE_LENGTH));
    if (report->meters_due) {
        meters_report_levels(meters, report);
        meters_report_spectra(meters, report);
    }
    pthread_mutex_unlock(&meters->lock);
}
