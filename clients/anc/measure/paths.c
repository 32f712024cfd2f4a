// Loads a paths folder and corrects it for a run; saves one.
#include "clients/anc/measure/paths.h"

#include "common/client.h"
#include "common/dsp/samples.h"
#include "common/io/batch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int PATHS_VERSION = 1;

typedef struct {
    int rate, period, loop_periods, observer_delay;
} Record;

static const Param record_rows[] = {
    ROW_INT(Record, rate, START, 0, 0, 768000, "Hz", "Rate of the measurement"),
    ROW_INT(Record, period, START, 0, 0, MAX_PERIOD, "samples", "Period of the measurement"),
    ROW_INT(Record, loop_periods, START, 1, 0, 1024, "", "Periods in the loop delay; 0 if unknown"),
    ROW_INT(Record, observer_delay, START, 0, 0, MAX_RESPONSE_LENGTH, "samples",
            "Delay of the estimate at the virtual microphones"),
};
static const ParamTable record_table = PARAM_TABLE(Record, record_rows);

// The first LOOPED of these start at the outputs, and so hold the loop delay.
static const struct {
    const char *prefix, *suffix;
    size_t offset;
} parts[] = {
    {"spk", "", offsetof(Paths, control)},
    {"spk", "-ref", offsetof(Paths, feedback)},
    {"spk", "-virtual", offsetof(Paths, remote)},
    {"mic", "-virtual", offsetof(Paths, observer)},
};
constexpr int LOOPED = 3;

static Responses *part_of(const Paths *paths, int part) {
    return (Responses *)((char *)paths + parts[part].offset);
}

static bool name_belongs(const char *name) {
    for (int i = 0; i < COUNT(parts); i++)
        if (responses_number(name, parts[i].prefix, parts[i].suffix) >= 0)
            return true;
    return !strcmp(name, "paths.json");
}

static bool parts_check(const Paths *paths, const Record *record, Error *error) {
    const Responses *control = &paths->control;
    if (!control->senders)
        return fail_input(error, "there is no spk1.wav; `tacet-anc identify` measures the paths");
    if (record->rate && record->rate != control->rate)
        return fail_input(error, "paths.json gives a rate of %d Hz, but spk1.wav has %d Hz",
                          record->rate, control->rate);
    for (int i = 1; i < COUNT(parts); i++) {
        const Responses *part = part_of(paths, i);
        int senders = i < LOOPED ? control->senders : control->receivers;
        if (part->senders && part->senders != senders)
            return fail_input(error, "%s%d%s.wav is %s: there must be %d such files, or none",
                              parts[i].prefix, MIN(part->senders, senders) + 1, parts[i].suffix,
                              part->senders < senders ? "missing" : "one too many", senders);
        if (part->senders && part->rate != control->rate)
            return fail_input(error, "%s1%s.wav has a rate of %d Hz, but spk1.wav has %d Hz",
                              parts[i].prefix, parts[i].suffix, part->rate, control->rate);
    }
    return !paths->observer.senders || paths->observer.receivers == paths->remote.receivers ||
           fail_input(error, "mic1-virtual.wav has %d channels, but spk1-virtual.wav has %d",
                      paths->observer.receivers, paths->remote.receivers);
}

static bool parts_delay(Paths *paths, int delay, Error *error) {
    for (int i = 0; i < LOOPED; i++) {
        Responses *part = part_of(paths, i);
        if (!responses_reframe(part, delay, part->length + delay, error))
            return false;
    }
    return true;
}

// Sound takes the same time at any rate, and a loop inside the graph the same number of samples. A
// sound card's converters do neither, and a higher rate needs a band that was never measured.
static bool rate_correct(Paths *paths, int rate, Error *error) {
    int measured = paths->control.rate, loop = paths->period;
    if (rate == measured)
        return true;
    if (rate > measured || paths->loop_periods != 1 || paths->observer.senders)
        return fail_input(error,
                          "the paths were measured at a rate of %d Hz, and cannot be corrected "
                          "exactly for %d Hz: run at that rate, or run `tacet-anc identify` again",
                          measured, rate);
    if (!parts_delay(paths, -loop, error))
        return false;
    for (int i = 0; i < LOOPED; i++)
        if (!responses_resample(part_of(paths, i), rate, error))
            return false;
    return parts_delay(paths, loop, error);
}

// Nothing can answer within one period of the outputs. Less than a tenth of the largest tap counts
// as the noise of the measurement, and is cleared.
static bool head_clear(Responses *part, int period, Error *error) {
    const SampleLoops *loops = ISA_PICK(sample_loops);
    int head = MIN(period, part->length), count = part->senders * part->receivers, loudest = 0;
    float early = 0, late = 0;
    for (int i = 0; i < count; i++) {
        float peak = loops->peak(responses_at(part, 0, i), head);
        loudest = peak > early ? i : loudest;
        early = fmaxf(early, peak);
    }
    for (int i = 0; i < count && late < 10 * early; i++)
        late = fmaxf(late, loops->peak(responses_at(part, 0, i) + head, part->length - head));
    if (late < 10 * early) {
        int onset = 0;
        while (fabsf(responses_at(part, 0, loudest)[onset]) < early / 10)
            onset++;
        return fail_input(error,
                          "loudspeaker %d answers after %d samples, sooner than one period (%d), "
                          "so the loop delay is missing: add it with --path-delay, or measure with "
                          "`tacet-anc identify`",
                          loudest / part->receivers + 1, onset, period);
    }
    for (int i = 0; i < count; i++)
        memset(responses_at(part, 0, i), 0, sizeof(float) * head);
    return true;
}

static bool responses_sound(const Responses *part) {
    for (int i = 0; i < part->senders * part->receivers; i++)
        if (ISA_PICK(sample_loops)->peak(responses_at(part, 0, i), part->length) > 0)
            return true;
    return false;
}

static bool paths_correct(Paths *paths, PathsRequest request, Error *error) {
    int rate = paths->control.rate;
    if (!paths->period && !request.delay && request.rate != rate)
        return fail_input(error,
                          "the paths have a rate of %d Hz, not %d Hz, and without paths.json their "
                          "loop delay cannot be corrected",
                          rate, request.rate);
    if (!rate_correct(paths, request.rate, error))
        return false;
    if (!paths->period)
        paths->period = request.first_period ? request.first_period : request.period;
    if (paths->period != request.period && !paths->loop_periods)
        return fail_input(
            error,
            "the paths were measured at a period of %d, and the sound card's delay "
            "at %d is not known: run at that period, or run `tacet-anc identify` again",
            paths->period, request.period);
    int delay = request.delay + paths->loop_periods * (request.period - paths->period);
    paths->period = request.period;
    if (!parts_delay(paths, delay, error))
        return false;
    for (int i = 0; i < LOOPED; i++)
        if (!head_clear(part_of(paths, i), request.period, error))
            return false;
    return responses_sound(&paths->control) ||
           fail_input(error, "every response is silent; `tacet-anc identify` measures the paths");
}

static bool files_read(Paths *paths, Record *record, const char *folder, Error *error) {
    AUTO_FREE char *path = text_format("%s/paths.json", folder);
    if (!batch_settle(folder, name_belongs, error))
        return false;
    if (!access(path, F_OK)) {
        if (!params_load(&record_table, record, path, PATHS_VERSION, error))
            return false;
        if (!record->rate || !record->period)
            return fail_input(error, "%s gives no %s", path, record->rate ? "period" : "rate");
    }
    for (int i = 0; i < COUNT(parts); i++)
        if (!responses_read(part_of(paths, i), folder, parts[i].prefix, parts[i].suffix, error))
            return false;
    paths->period = record->period;
    paths->loop_periods = record->loop_periods;
    paths->observer_delay = record->observer_delay;
    return true;
}

bool paths_load(Paths *paths, const char *folder, PathsRequest request, Error *error) {
    *paths = (Paths){};
    Record record = {.loop_periods = 1};
    bool done = files_read(paths, &record, folder, error);
    if (done && !(parts_check(paths, &record, error) &&
                  (!request.rate || paths_correct(paths, request, error))))
        done = fail_within(error, "%s", folder);
    if (!done)
        paths_free(paths);
    return done;
}

static bool files_write(const void *context, const char *folder, Error *error) {
    const Paths *paths = context;
    for (int i = 0; i < COUNT(parts); i++)
        if (!responses_write(part_of(paths, i), folder, parts[i].prefix, parts[i].suffix, error))
            return false;
    Record record = {paths->control.rate, paths->period, paths->loop_periods,
                     paths->observer_delay};
    AUTO_FREE char *path = text_format("%s/paths.json", folder);
    return params_save(&record_table, &record, path, PATHS_VERSION, error);
}

bool paths_save(const Paths *paths, const char *folder, Error *error) {
    return batch_replace(folder, name_belongs, files_write, paths, error);
}

void paths_free(Paths *paths) {
    for (int i = 0; i < COUNT(parts); i++)
        responses_free(part_of(paths, i));
    *paths = (Paths){};
}
