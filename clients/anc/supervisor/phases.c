// What the supervisor does in each phase.
#include "clients/anc/supervisor/phases.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int CHECK_HOPS = 5;
constexpr int HUSH_HOPS = 3;
constexpr int MOST_TRIPS = 4;
constexpr double PROBE_SHARE = 0.25;    // of the noise: the room is 1 dB louder meanwhile
constexpr double PROBE_SECONDS = 0.35;  // for four loudspeakers
constexpr int PROBE_PATIENCE = 4;       // times that, while the noise drowns it
constexpr double FORGIVE_SECONDS = 5.0; // of good running, for each trip
constexpr double TRIP_PENALTY = 0.05;
constexpr double LEAST_ANTINOISE = 0.35; // of the noise

void phase_enter(Supervisor *supervisor, Phase phase) {
    supervisor->phase = phase;
    supervisor->since = supervisor->conditions.to + supervisor->plant->period;
    supervisor->hops = 0;
    supervisor->gathered = (Levels){};
    supervisor->orders.probe = 0;
}

// Runs again, but takes nothing for normal until the room has forgotten what went before.
static void phase_resume(Supervisor *supervisor) {
    phase_enter(supervisor, RUNNING);
    supervisor->settled_at = supervisor->since + plant_tail(supervisor->plant);
    supervisor->news_until = supervisor->since + NEWS_SECONDS * supervisor->plant->rate;
    watch_restart(&supervisor->watch);
    drift_restart(&supervisor->drift);
}

// Adds a clause to the news.
PRINTF_LIKE(2) static void phase_announce(Supervisor *supervisor, const char *format, ...) {
    char clause[STATE_LENGTH], *news = supervisor->news;
    va_list values;
    va_start(values, format);
    vsnprintf(clause, sizeof clause, format, values);
    va_end(values);
    size_t used = strlen(news);
    snprintf(news + used, STATE_LENGTH - used, "%s%s", used ? ", and " : "", clause);
}

static bool phase_mend(Supervisor *supervisor, Finding finding) {
    Orders *orders = &supervisor->orders;
    if (!finding.found || abs(orders->slip + finding.slip) > plant_most_slip(supervisor->plant))
        return false;
    int reversals = 0, first = 0;
    for (int speaker = supervisor->plant->speakers; speaker--;)
        if (supervisor->suspects[speaker]) {
            supervisor->reversed[speaker] ^= true;
            reversals++;
            first = speaker + 1;
        }
    orders->slip += finding.slip;
    orders->mends++;
    supervisor->news[0] = 0;
    if (finding.slip)
        phase_announce(supervisor, "the loop delay slipped by %+d samples", finding.slip);
    if (reversals)
        phase_announce(supervisor, "loudspeaker %d %s reversed", first,
                       reversals > 1 ? "and others are" : "is");
    if (finding.fit > MOST_FIT) {
        orders->gain /= finding.fit;
        phase_announce(supervisor, "the loudspeakers are %.0f dB louder than the paths say",
                       -20 * log10f(orders->gain));
    }
    phase_resume(supervisor);
    return true;
}

// After a real trip: mends what the probe found. A first howl on sound paths may have been a knock
// on the reference, so the filter gets one more try. Otherwise learning starts again, with a higher
// penalty unless the source has only moved.
static void phase_conclude(Supervisor *supervisor, Finding finding) {
    bool mended = phase_mend(supervisor, finding);
    bool sound = finding.fit > 1 / MOST_FIT && finding.fit <= MOST_FIT;
    bool keep = supervisor->was_working && (mended || (sound && supervisor->alarm == ALARM_HOWL));
    supervisor->orders.valid_from = supervisor->conditions.to;
    supervisor->orders.restarts += !keep && !supervisor->conditions.frozen;
    supervisor->watch.proven &= keep;
    supervisor->watch.wary = !mended && !sound;
    // Sound paths and no howl mean that the source has moved, which is no fault.
    bool moved = sound && supervisor->alarm == ALARM_LOUD && supervisor->was_useful;
    supervisor->trips += mended ? 0.5 : moved ? 0.25 : 1;
    if (!mended && !sound && supervisor->orders.gain < 1) {
        supervisor->orders.gain = 1; // the amplifiers may have been turned down again
        supervisor->orders.mends++;
        snprintf(supervisor->news, STATE_LENGTH, "the loudspeakers are no longer too loud");
        phase_resume(supervisor);
    } else if (!mended) {
        snprintf(supervisor->news, STATE_LENGTH, "%s",
                 sound ? "control made the room louder"
                       : "the microphones do not hear the loudspeakers as the paths say");
        if (!keep && !moved)
            drift_raise(&supervisor->drift, TRIP_PENALTY);
        phase_resume(supervisor);
    }
    if (supervisor->trips > MOST_TRIPS - 0.5)
        phase_enter(supervisor, STOPPED);
}

static void phase_probe(Supervisor *supervisor) {
    double seconds = MIN(PROBE_SECONDS * sqrt(MAX(supervisor->plant->speakers / 4.0, 1)), 2);
    diagnosis_gather(&supervisor->diagnosis, true);
    double lasted = ++supervisor->hops * supervisor->watch.hop;
    if (lasted < seconds)
        return;
    Finding finding = diagnosis_explain_probe(&supervisor->diagnosis, supervisor->orders.slip,
                                              supervisor->suspects);
    if (!finding.drowned || lasted >= PROBE_PATIENCE * seconds)
        phase_conclude(supervisor, finding);
}

// The probe's level comes from the model, but no higher than what was just heard allows.
static void phase_start_probe(Supervisor *supervisor, double noise) {
    double by_model = 1 / (diagnosis_probe_gain(&supervisor->diagnosis) + 1e-30);
    double by_ear = supervisor->at_alarm.output / supervisor->plant->speakers /
                    (supervisor->at_alarm.error + 1e-30);
    phase_enter(supervisor, PROBING);
    supervisor->orders.probe = sqrt(PROBE_SHARE * noise * MIN(by_model, by_ear));
    diagnosis_clear(&supervisor->diagnosis);
}

// Silence tells the truth: if the room is no quieter for it, the loudspeakers were not the cause.
static void phase_hush(Supervisor *supervisor, Levels levels) {
    levels_add(&supervisor->gathered, 1, levels, 1.0 / HUSH_HOPS);
    if (++supervisor->hops < HUSH_HOPS)
        return;
    watch_learn_silence(&supervisor->watch, supervisor->gathered);
    if (supervisor->alarm != ALARM_DEAF && !supervisor->watch.wary &&
        supervisor->gathered.error > 0.8 * supervisor->at_alarm.error) {
        phase_enter(supervisor, RUNNING);
        watch_restart(&supervisor->watch);
    } else if (supervisor->options.probe) {
        phase_start_probe(supervisor, supervisor->gathered.error);
    } else {
        phase_conclude(supervisor, (Finding){.fit = 1});
    }
}

// A jump is explained on the premise that the antinoise mirrors the noise. Where the outputs fall
// short of it, what is left looks like a reversed loudspeaker.
static bool phase_can_explain(const Supervisor *supervisor) {
    const Watch *watch = &supervisor->watch;
    return supervisor->conditions.to >= supervisor->limited_until &&
           watch->recent.antinoise > LEAST_ANTINOISE * watch_uncontrolled(watch);
}

// A jump that lasts, and that no fault explains, may be a changed room: then the past is no guide.
// If it was only some other sound, the solver's gate keeps the filter as it is.
static void phase_check(Supervisor *supervisor, double surprise) {
    if (supervisor->options.explain && phase_can_explain(supervisor)) {
        diagnosis_gather(&supervisor->diagnosis, false);
        if (phase_mend(supervisor,
                       diagnosis_explain_jump(&supervisor->diagnosis, supervisor->orders.slip,
                                              surprise, supervisor->suspects)))
            return;
    }
    if (++supervisor->hops < CHECK_HOPS)
        return;

    if (surprise > 2 && !watch_hears_foreign(&supervisor->watch)) {
        supervisor->orders.valid_from = supervisor->monitor.position;
        drift_doubt(&supervisor->drift);
    }
    supervisor->phase = RUNNING;
}

static void phase_follow(Supervisor *supervisor, Levels levels) {
    Watch *watch = &supervisor->watch;
    int64_t now = supervisor->monitor.position;
    bool cancelling = watch->useful;
    double surprise = watch_surprise(watch, levels);
    supervisor->orders.trust = MIN(supervisor->orders.trust, 2 / surprise);
    supervisor->orders.foreign |= surprise > WATCH_JUMP && watch_hears_foreign(watch);
    if (surprise > WATCH_JUMP && cancelling && !supervisor->checked &&
        supervisor->phase == RUNNING) {
        supervisor->phase = CHECKING;
        supervisor->checked = true;
        supervisor->hops = 0;
        diagnosis_clear(&supervisor->diagnosis);
    }
    if (supervisor->phase == CHECKING) {
        phase_check(supervisor, surprise);
    } else if (surprise < WATCH_JUMP) {
        supervisor->checked = false;
        supervisor->worked_at = cancelling ? now : supervisor->worked_at;
        supervisor->trips = MAX(supervisor->trips - cancelling * watch->hop / FORGIVE_SECONDS, 0);
        if (!supervisor->conditions.frozen)
            drift_listen(&supervisor->drift, levels, watch->hop);
    }
}

static void phase_guard(Supervisor *supervisor, Levels levels) {
    const Plant *plant = supervisor->plant;
    int64_t now = supervisor->monitor.position;
    if (now > supervisor->settled_at)
        phase_follow(supervisor, levels);
    // A check gets two hops to find the fault, before loudness ends it.
    if (now < supervisor->since + plant->hop)
        return;
    supervisor->alarm = watch_alarm(&supervisor->watch, levels);
    if (!supervisor->alarm || (supervisor->phase == CHECKING && supervisor->hops < 2))
        return;
    supervisor->at_alarm = supervisor->watch.recent;
    supervisor->was_working = now - supervisor->worked_at < plant->rate / 2;
    supervisor->was_useful = now - supervisor->worked_at < 10 * plant->rate;
    phase_enter(supervisor, HUSHED);
    supervisor->since += plant_tail(plant) / 2;
}

void phase_rearm(Supervisor *supervisor) {
    supervisor->trips = 0;
    if (supervisor->phase == STOPPED) {
        supervisor->news[0] = 0;
        phase_resume(supervisor);
    }
}

void phase_advance(Supervisor *supervisor, Levels levels) {
    Watch *watch = &supervisor->watch;
    bool begun = supervisor->monitor.position - supervisor->plant->hop >= supervisor->since;
    if (supervisor->phase == HUSHED && begun) {
        phase_hush(supervisor, levels);
    } else if (supervisor->phase == PROBING && begun) {
        phase_probe(supervisor);
    } else if (supervisor->phase <= CHECKING && supervisor->conditions.idle) {
        phase_enter(supervisor, RUNNING);
        watch_restart(watch);
    } else if (supervisor->phase <= CHECKING && !watch->paused) {
        phase_guard(supervisor, levels);
    }
}
