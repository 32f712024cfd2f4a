// Feeds the phases hop by hop, and turns where they stand into orders and words.
#include "clients/anc/supervisor/phases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int MOST_BACKLOG = 16; // hops; it skips any older ones

Supervisor *supervisor_create(const Plant *plant, SupervisorOptions options, Error *error) {
    Supervisor *supervisor = memory_new(sizeof *supervisor);
    Monitor *monitor = &supervisor->monitor;
    supervisor->plant = plant;
    supervisor->options = options;
    if (!monitor_init(monitor, plant, error)) {
        supervisor_destroy(supervisor);
        return nullptr;
    }
    supervisor->reversed = ARENA_NEW(&monitor->arena, bool, plant->speakers);
    supervisor->suspects = ARENA_NEW(&monitor->arena, bool, plant->speakers);
    meters_init(&supervisor->meters, monitor);
    if (!diagnosis_init(&supervisor->diagnosis, monitor, error)) {
        supervisor_destroy(supervisor);
        return nullptr;
    }
    supervisor->watch.hop = (double)plant->hop / plant->rate;
    supervisor->played_at = supervisor->worked_at = INT32_MIN;
    supervisor->orders = (Orders){.play = true,
                                  .trust = !options.guard,
                                  .pace = 1,
                                  .gain = 1,
                                  .urgent = true,
                                  .reversed = supervisor->reversed};
    if (options.inherited) {
        memcpy(supervisor->reversed, options.inherited->reversed, plant->speakers * sizeof(bool));
        int most = plant_most_slip(plant);
        supervisor->orders.slip = CLAMP(options.inherited->slip, -most, most);
        supervisor->orders.gain = options.inherited->gain;
        supervisor->orders.penalty = options.inherited->penalty;
    }
    supervisor->drift = drift_begin(supervisor->orders.penalty);
    meters_set_state(&supervisor->meters, "waiting", "", supervisor->orders.penalty, 0);
    return supervisor;
}

void supervisor_destroy(Supervisor *supervisor) {
    if (!supervisor)
        return;
    meters_free(&supervisor->meters);
    monitor_free(&supervisor->monitor);
    free(supervisor);
}

int supervisor_span(const Supervisor *supervisor) {
    const Plant *plant = supervisor->plant;
    return monitor_span(&supervisor->monitor) + (MOST_BACKLOG + 1) * plant->hop + plant->period;
}

const Orders *supervisor_orders(const Supervisor *supervisor) { return &supervisor->orders; }

void supervisor_report(Supervisor *supervisor, Report *report) {
    meters_report(&supervisor->meters, report);
}

static void supervisor_hop(Supervisor *supervisor, int64_t end) {
    const Plant *plant = supervisor->plant;
    Watch *watch = &supervisor->watch;
    Levels levels = monitor_listen(&supervisor->monitor, end, MAX(supervisor->orders.slip, 0));
    supervisor->monitor.output_peak *= supervisor->orders.gain;
    supervisor->played_at = levels.output > 0 ? end : supervisor->played_at;
    bool uncontrolled = end - supervisor->played_at > plant_tail(plant);
    // What went wrong on the sensors' own noise does not count against a real source.
    if (watch_listen(watch, levels, uncontrolled) && levels.antinoise < 0.15 * levels.error) {
        phase_rearm(supervisor);
        supervisor->drift = drift_begin(supervisor->drift.penalty);
    }
    meters_listen(&supervisor->meters, MIN(watch_honesty(watch), drift_honesty(&supervisor->drift)),
                  uncontrolled || levels.antinoise < 0.01 * levels.error);
    if (supervisor->options.guard)
        phase_advance(supervisor, levels);
}

static void supervisor_take_conditions(Supervisor *supervisor, const Conditions *conditions) {
    Conditions before = supervisor->conditions;
    supervisor->conditions = *conditions;
    if (conditions->limiter < 0.9f)
        supervisor->limited_until = conditions->to + NEWS_SECONDS * supervisor->plant->rate;
    if (conditions->resets != before.resets) {
        supervisor->drift = drift_begin(0);
        supervisor->watch.proven = false;
    }
    if (conditions->rearms != before.rearms)
        phase_rearm(supervisor);
    // The user's word ends any test under way.
    if (conditions->filters != before.filters ||
        (conditions->idle && supervisor->phase == PROBING)) {
        phase_enter(supervisor, RUNNING);
        watch_restart(&supervisor->watch);
        drift_restart(&supervisor->drift);
    }
}

static void supervisor_tell(Supervisor *supervisor) {
    const Conditions *conditions = &supervisor->conditions;
    const char *word = conditions->frozen ? "frozen" : "adapting", *reason = "";
    char advice[2 * STATE_LENGTH];
    if (conditions->to < supervisor->news_until)
        reason = supervisor->news;
    else if (conditions->to < supervisor->limited_until)
        reason = supervisor->orders.gain < 1
                     ? "the outputs are at a limit that was lowered, as the loudspeakers are "
                       "louder than the paths say; run identify"
                     : "the outputs are at their limit";
    if (conditions->idle && !*conditions->idle) {
        word = "muted";
        reason = "";
    } else if (supervisor->phase == STOPPED) {
        word = "stopped";
        snprintf(advice, sizeof advice, "%s; run identify, or send reset", supervisor->news);
        reason = advice;
    } else if (supervisor->phase >= HUSHED) {
        word = "tripped";
        reason = supervisor->alarm != ALARM_DEAF ? "the room got louder; testing the paths"
                                                 : "the outputs have no effect; testing the paths";
    } else if (conditions->to < supervisor->settled_at && *reason) {
        word = "repairing";
    } else if (conditions->idle) {
        word = "waiting";
        reason = conditions->idle;
    } else if (supervisor->watch.paused) {
        word = "paused";
        reason = "the reference is silent";
    } else if (supervisor->phase == CHECKING) {
        word = "checking";
        reason = "the error jumped";
    }
    meters_set_state(&supervisor->meters, word, reason, supervisor->drift.penalty,
                     supervisor->orders.slip);
}

bool supervisor_run(Supervisor *supervisor, const Conditions *conditions, Error *error) {
    const Plant *plant = supervisor->plant;
    Orders *orders = &supervisor->orders;
    supervisor_take_conditions(supervisor, conditions);
    orders->trust = 1;
    orders->foreign = false;
    int64_t last = conditions->to / plant->hop;
    int64_t backlog = MOST_BACKLOG + plant->period / plant->hop;
    for (int64_t hop = MAX(orders->analysed / plant->hop, last - backlog); hop < last; hop++)
        supervisor_hop(supervisor, (hop + 1) * plant->hop);
    history_release(plant->history, READER_SUPERVISOR);

    orders->analysed = last * plant->hop;
    orders->play = supervisor->phase <= CHECKING;
    orders->held =
        supervisor->options.guard && (supervisor->phase != RUNNING || supervisor->watch.paused ||
                                      orders->analysed <= supervisor->settled_at);
    orders->urgent = orders->held || supervisor->watch.excess > 0;
    if (supervisor->options.guard && watch_too_new(&supervisor->watch)) {
        orders->trust = 0; // the level without control has to be heard first
        orders->urgent = true;
    }
    orders->steady =
        supervisor->options.guard && supervisor->watch.usual && supervisor->watch.age > 0.5;
    orders->pace = supervisor->drift.pace;
    orders->anchored = supervisor->drift.anchored;
    orders->doubt = supervisor->drift.doubt;
    orders->penalty = supervisor->drift.penalty;
    supervisor_tell(supervisor);
    return algebra_finish(supervisor->monitor.algebra, error);
}
