// Running levels and the tests on them. All are ratios, so none depends on a signal's level.
#include "clients/anc/supervisor/watch.h"

constexpr double TINY = 1e-30;
constexpr double SILENT = 1e-18; // a mean square of -180 dBFS
constexpr double YOUTH =
    0.3; // seconds in which a source is too new for the filter to have done much
constexpr double PAUSE = 0.01; // of the remembered reference
constexpr double TOO_LOUD = 1.4;
constexpr double STRICTER = 1.25;     // for each reason to think that the paths are wrong
constexpr double MOST_EXCESS = 0.07;  // seconds, times the loudness beyond that
constexpr double LONGEST_DOUBT = 2.5; // seconds of loudness that nothing ties to the loudspeakers

void levels_add(Levels *sum, double keep, Levels levels, double share) {
    sum->reference = keep * sum->reference + share * levels.reference;
    sum->output = keep * sum->output + share * levels.output;
    sum->error = keep * sum->error + share * levels.error;
    sum->antinoise = keep * sum->antinoise + share * levels.antinoise;
    sum->noise = keep * sum->noise + share * levels.noise;
}

double levels_correlation(Levels levels) {
    return (levels.error + levels.antinoise - levels.noise) /
           (2 * sqrt(levels.error * levels.antinoise) + TINY);
}

static double watch_per_hop(const Watch *watch, double decibels_per_second) {
    return pow(10, decibels_per_second * watch->hop / 10);
}

bool watch_too_new(const Watch *watch) { return watch->age < YOUTH / 2; }

double watch_uncontrolled(const Watch *watch) {
    return watch->source * watch->known_noise / (watch->known_reference + TINY) + TINY;
}

// A reference that has fallen far is a quieter source if cancelling goes on, perhaps one if the
// microphones have fallen with it, and otherwise just the sensor's own noise. Only a filter that
// has proven itself is worth holding for long, and a knock on the sensor is no new source.
static bool watch_source(Watch *watch, Levels levels) {
    double known = MAX(watch->remembered, watch->known_reference);
    bool began = !watch->proven && levels.reference > MAX(20 * known, SILENT);
    if (began) {
        watch->age = watch->known_noise = watch->known_reference = 0;
        watch->remembered = levels.reference;
        watch_restart(watch);
    }
    watch->age += watch->hop;
    watch->paused = levels.reference <= MAX(PAUSE * watch->remembered, SILENT);
    watch->awake = watch->paused || began ? 0 : watch->awake + watch->hop;
    if (!watch->paused) {
        watch->remembered +=
            0.05 * (MIN(levels.reference, MAX(3 * watch->remembered, watch->known_reference)) -
                    watch->remembered);
    } else if (levels.reference > SILENT) {
        bool alike = watch->recent.noise < 4 * watch_uncontrolled(watch);
        bool cancelling = alike && watch->recent.error < 0.5 * watch->recent.noise;
        watch->remembered *= watch_per_hop(watch, !watch->proven ? -30
                                                  : cancelling   ? -10
                                                  : alike        ? -1
                                                                 : -0.2);
    }
    return began;
}

// The model's estimate of the noise is believed while the loudspeakers are silent or the room is
// plainly quiet, and whenever it is the lower figure.
static void watch_learn_room(Watch *watch, Levels levels, bool uncontrolled) {
    double expected = watch_uncontrolled(watch);
    bool quiet = watch->recent.error < MIN(0.1 * watch->recent.noise, 0.5 * expected);
    bool sure = uncontrolled || watch_too_new(watch) ||
                (watch->age < YOUTH && levels.antinoise < 0.01 * levels.error);
    bool knock = watch->source > 10 * MAX(watch->remembered, watch->known_reference);
    if (watch->paused || knock || !(sure || quiet || watch->recent.noise < 0.6 * expected))
        return;
    double keep = watch_too_new(watch) ? 0.4 : sure ? 0.75 : 0.95;
    watch->known_noise += (1 - keep) * (levels.noise - watch->known_noise);
    watch->known_reference += (1 - keep) * (levels.reference - watch->known_reference);
}

// The loudest that the source has been while the loudspeakers clearly had no part in it.
static void watch_learn_source(Watch *watch, bool uncontrolled) {
    const Levels *recent = &watch->recent;
    watch->lifetime += watch->hop;
    if (watch->paused ||
        !(uncontrolled || watch->lifetime < YOUTH / 2 || recent->antinoise < 0.05 * recent->error ||
          recent->error < 0.25 * recent->noise))
        return;
    if (watch->proven && recent->noise < 0.25 * watch_uncontrolled(watch))
        return; // the microphones have not heard what the reference has
    double keep = watch_per_hop(watch, -1);
    watch->alone.reference = MAX(keep * watch->alone.reference, recent->reference);
    watch->alone.noise = MAX(keep * watch->alone.noise, recent->noise);
}

// A few hops are a rough measure, so an earlier one that agrees is kept in the average.
void watch_learn_silence(Watch *watch, Levels levels) {
    double expected = levels.reference * watch->known_noise / (watch->known_reference + TINY);
    bool agrees = expected > levels.error / 2 && expected < 2 * levels.error;
    watch->known_noise = agrees ? (expected + levels.error) / 2 : levels.error;
    watch->alone.noise = levels.error;
    watch->known_reference = watch->alone.reference = levels.reference;
    watch->remembered = MIN(watch->remembered, 10 * levels.reference + SILENT);
}

bool watch_listen(Watch *watch, Levels levels, bool uncontrolled) {
    levels_add(&watch->recent, 0.5, levels, 0.5);
    watch->slow_reference += 0.2 * (levels.reference - watch->slow_reference);
    watch->source = MAX(watch->recent.reference, watch->slow_reference) + TINY;
    bool began = watch_source(watch, levels);
    watch_learn_room(watch, levels, uncontrolled);
    watch_learn_source(watch, uncontrolled);
    return began;
}

bool watch_hears_foreign(const Watch *watch) {
    return watch->recent.error > 2.5 * watch_uncontrolled(watch);
}

// The usual level climbs after a jump, but not to that of a foreign sound.
double watch_surprise(Watch *watch, Levels levels) {
    double ratio = levels.error / watch->source;
    bool waking = !watch->proven && watch->awake < YOUTH;
    if (!watch->usual || waking)
        watch->usual = MAX(ratio, watch->recent.error / watch->source);
    double surprise = (ratio + TINY) / (watch->usual + TINY);
    if (surprise < WATCH_JUMP) {
        watch->usual += 0.2 * (ratio - watch->usual);
        watch->useful = !waking && watch->usual * watch->source < 0.4 * watch_uncontrolled(watch);
        watch->proven = watch->useful;
        watch->wary &= !watch->useful;
    } else if (!watch_hears_foreign(watch)) {
        watch->usual *= watch_per_hop(watch, 10);
    }
    return surprise;
}

void watch_restart(Watch *watch) {
    watch->usual = watch->excess = watch->strain = watch->loud_for = 0;
    watch->useful = false;
}

// Loudness alone may be someone talking. The loudspeakers are to blame if the error moves with the
// antinoise, by more than chance allows in so short a time, or if that is far above the noise.
// A filter that achieves nothing gets no benefit of the doubt.
static bool watch_blames(const Watch *watch) {
    double chance = 0.3 * watch->hop / watch->loud_for;
    return fabs(levels_correlation(watch->since_loud)) > 0.25 + chance ||
           watch->recent.antinoise > 3 * watch_uncontrolled(watch) || !watch->useful ||
           watch->loud_for > LONGEST_DOUBT;
}

// A howl raises the reference with the error, so their ratio says nothing. Where both have risen
// and the room is not plainly quieter for the loudspeakers, only silence can tell.
Alarm watch_alarm(Watch *watch, Levels levels) {
    double expected = watch_uncontrolled(watch);
    double loudness = levels.error / (MIN(expected, MAX(levels.noise, watch->recent.noise)) + TINY);
    bool howling = watch->recent.reference > 4 * watch->alone.reference &&
                   watch->recent.error > 2 * watch->alone.noise;
    if (howling)
        loudness = MAX(loudness, levels.error / (watch->alone.noise + TINY));
    // Much antinoise, and a noise that the model has made up: the paths are wrong.
    bool unsound = watch->recent.antinoise > 0.5 * expected && watch->recent.noise > 1.8 * expected;
    if (!watch->useful)
        loudness *= (unsound ? STRICTER : 1) *
                    (watch->wary && watch->recent.antinoise > 0.1 * expected ? STRICTER : 1);
    bool futile = watch->recent.error > 0.7 * expected && watch->recent.antinoise > 5 * expected;
    watch->excess = CLAMP(watch->excess + (loudness - TOO_LOUD) * watch->hop, 0, 2 * MOST_EXCESS);
    if (!levels.output || (watch_too_new(watch) && !howling))
        watch->excess = 0;
    watch->strain = futile ? watch->strain + watch->hop : 0;
    watch->loud_for = watch->excess > 0 ? watch->loud_for + watch->hop : 0;
    levels_add(&watch->since_loud, watch->loud_for > watch->hop ? 0.9 : 0, levels, 1);
    if (loudness > TOO_LOUD && watch->excess > MOST_EXCESS && (howling || watch_blames(watch)))
        return howling ? ALARM_HOWL : ALARM_LOUD;
    return watch->strain > 0.5 ? ALARM_DEAF : ALARM_NONE;
}

double watch_honesty(const Watch *watch) {
    double expected = watch_uncontrolled(watch), error = watch->recent.error;
    return error > 0.7 * expected
               ? MIN(1, (MAX(expected, error) + TINY) / (watch->recent.noise + TINY))
               : 1;
}
