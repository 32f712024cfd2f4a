// Finds, reads, writes and reshapes matrices of impulse responses.
#include "common/acoustics/responses.h"

#include "common/base/arena.h"
#include "common/base/pool.h"
#include "common/dsp/samples.h"
#include "common/io/audio.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <soxr.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int MOST_THREADS = 8;
constexpr int TAPS_PER_THREAD = 1 << 22;

static size_t responses_count(const Responses *responses) {
    return (size_t)responses->senders * responses->receivers;
}

static bool shape_check(const Responses *shape, Error *error) {
    if (shape->senders > MAX_SENDERS || shape->receivers > MAX_RECEIVERS)
        return fail_input(error, "%d x %d responses pass the limit of %d x %d", shape->senders,
                          shape->receivers, MAX_SENDERS, MAX_RECEIVERS);
    return shape->length <= MAX_RESPONSE_LENGTH ||
           fail_input(error, "a response of %d taps passes the limit of %d", shape->length,
                      MAX_RESPONSE_LENGTH);
}

bool responses_allocate(Responses *responses, Error *error) {
    size_t bytes = sizeof(float) * responses_count(responses) * responses->length;
    responses->taps = shape_check(responses, error) ? memory_take_large(bytes, error) : nullptr;
    return responses->taps != nullptr;
}

void responses_free(Responses *responses) {
    free(responses->taps);
    *responses = (Responses){};
}

long responses_number(const char *name, const char *prefix, const char *suffix) {
    size_t skip = strlen(prefix);
    if (strncasecmp(name, prefix, skip) != 0)
        return -1;
    skip += name[skip] && strchr("_- ", name[skip]);
    if (!isdigit((unsigned char)name[skip]))
        return -1;
    char *rest = nullptr;
    long number = strtol(name + skip, &rest, 10);
    skip = strlen(suffix);
    return !strncasecmp(rest, suffix, skip) && audio_ending_known(rest + skip) ? number : -1;
}

typedef struct {
    const char *folder, *prefix, *suffix;
    char *paths[MAX_SENDERS];
    Responses *responses;
    atomic_bool failed;
    Error *error;
} Reading;

static bool file_note(Reading *reading, const char *name, Error *error) {
    long number = responses_number(name, reading->prefix, reading->suffix);
    if (number < 0)
        return true;
    if (number < 1 || number > MAX_SENDERS)
        return fail_input(error, "%s/%s: the numbers run from 1 to a limit of %d", reading->folder,
                          name, MAX_SENDERS);
    char **path = &reading->paths[number - 1];
    if (*path)
        return fail_input(error, "%s and %s have the same number: remove one", *path, name);
    *path = text_format("%s/%s", reading->folder, name);
    reading->responses->senders = MAX(reading->responses->senders, (int)number);
    return true;
}

static bool files_find(Reading *reading, Error *error) {
    DIR *folder = opendir(reading->folder);
    if (!folder)
        return fail_input(error, "cannot read the folder %s: %s", reading->folder, strerror(errno));
    bool done = true;
    for (struct dirent *entry; done && (entry = readdir(folder));)
        done = file_note(reading, entry->d_name, error);
    closedir(folder);
    for (int i = 0, count = reading->responses->senders; done && i < count; i++)
        if (!reading->paths[i])
            return fail_input(error, "%s/%s%d%s.wav is missing, although there is %s",
                              reading->folder, reading->prefix, i + 1, reading->suffix,
                              basename(reading->paths[count - 1]));
    return done;
}

// Opens a file, which must agree with those before it.
static AudioReader *file_open(const Reading *reading, int sender, Audio *format, Error *error) {
    const Responses *shape = reading->responses;
    const char *path = reading->paths[sender], *first = basename(reading->paths[0]);
    AudioReader *reader = audio_reader_open(path, 0, format, error);
    if (!reader)
        return nullptr;
    if (shape->rate && format->rate != shape->rate)
        error_set(error, ERROR_INPUT, "%s has a rate of %d Hz, but %s has %d Hz", path,
                  format->rate, first, shape->rate);
    else if (shape->rate && format->channels != shape->receivers)
        error_set(error, ERROR_INPUT, "%s has %d channels, but %s has %d", path, format->channels,
                  first, shape->receivers);
    else if (format->frames > MAX_RESPONSE_LENGTH)
        error_set(error, ERROR_INPUT, "%s is too long: %lld taps pass the limit of %d", path,
                  (long long)format->frames, MAX_RESPONSE_LENGTH);
    else
        return reader;
    audio_reader_close(reader);
    return nullptr;
}

static bool shape_find(Reading *reading, Error *error) {
    Responses *shape = reading->responses;
    for (int sender = 0; sender < shape->senders; sender++) {
        Audio format;
        AudioReader *reader = file_open(reading, sender, &format, error);
        if (!reader)
            return false;
        audio_reader_close(reader);
        shape->rate = format.rate;
        shape->receivers = format.channels;
        shape->length = MAX(shape->length, (int)format.frames);
    }
    return true;
}

static void file_load(void *context, int sender, int) {
    Reading *reading = context;
    const Responses *responses = reading->responses;
    AUTO_FREE float **channels = memory_new(sizeof *channels * responses->receivers);
    for (int c = 0; c < responses->receivers; c++)
        channels[c] = responses_at(responses, sender, c);
    Error error = {};
    AudioReader *reader = file_open(reading, sender, &(Audio){}, &error);
    bool done = reader && audio_reader_read(reader, channels, responses->length, &error) >= 0;
    audio_reader_close(reader);
    if (!done && !atomic_exchange(&reading->failed, true))
        *reading->error = error;
}

static bool files_load(Reading *reading, Error *error) {
    Responses *responses = reading->responses;
    if (!responses_allocate(responses, error))
        return fail_within(error, "%s", reading->folder);
    long worth = (long)(responses_count(responses) * responses->length / TAPS_PER_THREAD);
    long cores = MIN(sysconf(_SC_NPROCESSORS_ONLN), MOST_THREADS);
    Pool *pool = pool_create((int)CLAMP(worth, 1, cores), error);
    if (!pool)
        return false;
    pool_run(pool, file_load, reading, responses->senders, NO_DEADLINE);
    pool_destroy(pool);
    return !reading->failed;
}

static bool folder_read(Responses *responses, const char *folder, const char *prefix,
                        const char *suffix, bool with_taps, Error *error) {
    *responses = (Responses){};
    Reading reading = {folder, prefix, suffix, .responses = responses, .error = error};
    bool done = files_find(&reading, error) && shape_find(&reading, error) &&
                (!responses->senders || !with_taps || files_load(&reading, error));
    for (int i = 0; i < responses->senders; i++)
        free(reading.paths[i]);
    if (!done)
        responses_free(responses);
    return done;
}

bool responses_read(Responses *responses, const char *folder, const char *prefix,
                    const char *suffix, Error *error) {
    return folder_read(responses, folder, prefix, suffix, true, error);
}

bool responses_shape(Responses *responses, const char *folder, const char *prefix,
                     const char *suffix, Error *error) {
    return folder_read(responses, folder, prefix, suffix, false, error);
}

bool responses_write(const Responses *responses, const char *folder, const char *prefix,
                     const char *suffix, Error *error) {
    for (int sender = 0; sender < responses->senders; sender++) {
        AUTO_FREE char *path = text_format("%s/%s%d%s.wav", folder, prefix, sender + 1, suffix);
        Audio audio = {responses->rate, responses->receivers, responses->length,
                       responses_at(responses, sender, 0)};
        if (!audio_write(&audio, path, error))
            return false;
    }
    return true;
}

bool responses_resample(Responses *responses, int rate, Error *error) {
    if (!responses->senders || rate == responses->rate)
        return true;
    double ratio = (double)rate / responses->rate;
    Responses fresh = {rate, responses->senders, responses->receivers,
                       (int)ceil(responses->length * ratio)};
    if (!responses_allocate(&fresh, error))
        return false;
    soxr_io_spec_t layout = soxr_io_spec(SOXR_FLOAT32_S, SOXR_FLOAT32_S);
    layout.scale = 1 / ratio; // more taps share the same gain
    AUTO_FREE float **from = memory_new(sizeof *from * fresh.receivers);
    AUTO_FREE float **to = memory_new(sizeof *to * fresh.receivers);
    for (int sender = 0; sender < fresh.senders; sender++) {
        for (int c = 0; c < fresh.receivers; c++) {
            from[c] = responses_at(responses, sender, c);
            to[c] = responses_at(&fresh, sender, c);
        }
        soxr_error_t failure =
            soxr_oneshot(responses->rate, rate, fresh.receivers, from, responses->length, nullptr,
                         to, fresh.length, nullptr, &layout, nullptr, nullptr);
        if (failure) {
            responses_free(&fresh);
            return fail_system(error, "cannot convert from %d Hz to %d Hz: %s", responses->rate,
                               rate, failure);
        }
    }
    responses_free(responses);
    *responses = fresh;
    return true;
}

bool responses_copy(Responses *to, const Responses *from, Error *error) {
    *to = *from;
    to->taps = nullptr;
    if (!from->senders)
        return true;
    if (!responses_allocate(to, error))
        return false;
    memcpy(to->taps, from->taps, sizeof(float) * responses_count(from) * from->length);
    return true;
}

bool responses_reframe(Responses *responses, int delay, int length, Error *error) {
    if (!responses->senders || (!delay && length == responses->length))
        return true;
    Responses shape = *responses;
    shape.length = MAX(length, 1);
    size_t count = responses_count(&shape), old = responses->length, fresh = shape.length;
    if (!shape_check(&shape, error) ||
        (fresh > old && !memory_check(sizeof(float) * count * (fresh - old), error)))
        return false;
    // In place, since a large set may fill most of the memory.
    if (fresh > old)
        shape.taps = memory_resize(shape.taps, sizeof(float) * count * fresh);
    size_t from = MIN((size_t)MAX(-delay, 0), old), to = MIN((size_t)MAX(delay, 0), fresh);
    size_t kept = MIN(old - from, fresh - to);
    for (size_t step = 0; step < count; step++) {
        size_t i = fresh > old ? count - 1 - step : step; // so that none overwrites one yet to move
        float *taps = shape.taps + i * fresh;
        memmove(taps + to, shape.taps + i * old + from, sizeof(float) * kept);
        memset(taps, 0, sizeof(float) * to);
        memset(taps + to + kept, 0, sizeof(float) * (fresh - to - kept));
    }
    if (fresh < old)
        shape.taps = memory_resize(shape.taps, sizeof(float) * count * fresh);
    *responses = shape;
    return true;
}

bool responses_delayed(Responses *to, const Responses *from, int delay, Error *error) {
    return responses_copy(to, from, error) &&
           (!to->taps || responses_reframe(to, delay, to->length + delay, error));
}

int responses_onset(const Responses *responses, int sender, int receiver, double floor) {
    const float *taps = responses_at(responses, sender, receiver);
    float peak = ISA_PICK(sample_loops)->peak(taps, responses->length);
    int onset = 0;
    while (fabsf(taps[onset]) < CLAMP(floor, 0.3 * peak, peak))
        onset++;
    return onset;
}
