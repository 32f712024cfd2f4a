// The analysis thread: steps through the tape, tracks, and queues the estimates.
#include "clients/localizer/engine.h"

constexpr int MAPS_PER_SECOND = 10;

static int64_t multiple_after(int64_t frame, int of) { return (frame / of + 1) * of; }

// Frames from one step of the analyzer to the next.
static int step_length(const Tuning *tuning) {
    return tuning->analyzer->plan.part ? tuning->analyzer->plan.part : tuning->hop;
}

static int64_t event_after(const Tuning *tuning, int64_t frame) {
    return MIN(multiple_after(frame, step_length(tuning)), multiple_after(frame, tuning->hop));
}

static void map_queue(Localizer *self, const Tuning *tuning, int64_t frame) {
    int64_t tick = frame * MAPS_PER_SECOND / self->shop.array.rate;
    float *map = ring_claim(&self->maps);
    if (tick == self->mapped || !map)
        return;
    self->mapped = tick;
    analyzer_map(tuning->analyzer, tuning->map_indices, map);
    ring_commit(&self->maps);
}

static bool step_take(Localizer *self, const Tuning *tuning, int64_t end) {
    Detections found;
    if (!analyzer_step(tuning->analyzer, &self->shop.tape, end, tuning->wanted, &found))
        return false;
    for (int i = 0; i < found.count; i++) {
        found.items[i].direction = rotation_apply(&tuning->rotation, found.items[i].direction);
        found.items[i].score *= tuning->gain;
    }
    tracker_update(&self->tracker, &tuning->rules, (double)end / self->shop.array.rate, &found);
    self->stepped = end;
    map_queue(self, tuning, end);
    if (self->beams) {
        Source sources[MAX_SOURCES];
        tracker_read(&self->tracker, &tuning->rules, self->tracker.time, sources);
        beams_aim(self->beams, sources, &tuning->rotation);
    }
    return true;
}

static void estimate_queue(Localizer *self, const Tuning *tuning, int64_t end) {
    Estimate estimate = {.frame = end};
    tracker_read(&self->tracker, &tuning->rules, (double)end / self->shop.array.rate,
                 estimate.sources);
    ring_push(&self->estimates, &estimate);
}

// Holds on to the current tuning, so that the control thread waits before it frees that one.
static const Tuning *tuning_hold(Localizer *self) {
    Tuning *tuning;
    do
        self->in_use = tuning = self->tuning;
    while (tuning != self->tuning);
    return tuning;
}

// Does the next thing that the tape allows. False if there is none.
static bool event_serve(Localizer *self, const Tuning *tuning) {
    int64_t recorded = self->recorded, unbroken = self->unbroken;
    const Plan *plan = &tuning->analyzer->plan;
    self->analysed = MAX(self->analysed, unbroken);
    // Whole frames stand alone, so a live client that falls behind goes straight to the newest.
    if (!plan->part && self->hurried)
        self->analysed = MAX(self->analysed, recorded - tuning->hop);
    int64_t end = event_after(tuning, self->analysed);
    self->due = MIN(end, recorded + self->shop.array.rate / 20);
    self->needed = MAX(self->needed, MIN(end, recorded) - self->frame);
    if (end > recorded)
        return false;
    bool whole = end - plan->span >= MAX(unbroken, self->needed);
    if (end % step_length(tuning) == 0 && whole && !step_take(self, tuning, end)) {
        self->gpu_lost = true;
        return false;
    }
    // Tracks are extrapolated until the next step, but not across a gap in the input.
    if (end % tuning->hop == 0 && end - self->stepped < step_length(tuning))
        estimate_queue(self, tuning, end);
    self->analysed = end;
    return true;
}

void localizer_listen(void *localizer) {
    Localizer *self = localizer;
    while (!self->gpu_lost && event_serve(self, tuning_hold(self)))
        continue;
    self->in_use = nullptr;
}
