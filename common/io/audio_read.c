// Reads audio files through libsndfile, and through libsoxr where the rate differs.
#include "common/io/audio.h"

#include "common/base/arena.h"

#include <errno.h>
#include <math.h>
#include <sndfile.h>
#include <soxr.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int CHUNK_SAMPLES = 1 << 15;
constexpr int LEAST_RATE = 1000;
constexpr int MOST_RATE = 768000;

struct AudioReader {
    char *path;
    SNDFILE *file;
    SF_INFO info;
    int64_t taken, left; // frames read from the file; frames still to hand out
    int chunk;           // frames in each of the interleaved buffers
    float *raw, *converted;
    soxr_t converter; // nullptr at the file's own rate
    Error failure;
};

// libsndfile shortens a file whose header promises too much, and tells only its log, in lines such
// as "data : 4000 (should be 1200)". A recorder that streams leaves a size near 2 or 4 GB there.
static bool header_promises_more(SNDFILE *file) {
    static const struct {
        const char *field;
        int slack; // writers disagree on whether the outer size counts its own header
    } sizes[] = {{"data", 0}, {"SSND", 0}, {"Data Size", 0}, {"RIFF", 8},
                 {"RIFX", 8}, {"riff", 8}, {"Riff size", 8}, {"FORM", 8}};
    char log[4096] = "", *rest = log;
    sf_command(file, SFC_GET_LOG_INFO, log, sizeof log);
    if (strstr(log, "Junk after the last page") || strstr(log, "lacks an end-of-stream"))
        return true; // an Ogg file that is cut within a page, or between two
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *colon = strchr(line, ':'), *actual = strstr(line, "(should be ");
        if (!colon || !actual)
            continue;
        line += strspn(line, " ");
        double promised = strtod(colon + 1, nullptr),
               excess = promised - strtod(actual + 11, nullptr);
        bool streamed = fabs(promised - 0x1p31) < 8192 || fabs(promised - 0x1p32) < 8192;
        for (int i = 0; i < COUNT(sizes) && !streamed; i++)
            if (!strncmp(line, sizes[i].field, strlen(sizes[i].field)) && excess > sizes[i].slack)
                return true;
    }
    return false;
}

static bool fail_truncated(const AudioReader *reader, Error *error) {
    return fail_input(error, "%s is truncated: it ends sooner than its header says", reader->path);
}

static bool file_open(AudioReader *reader, Error *error) {
    const char *path = reader->path;
    struct stat status;
    if (stat(path, &status) || access(path, R_OK))
        return fail_input(error, "cannot read %s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return fail_input(error, "%s is a folder, not an audio file", path);
    if (S_ISREG(status.st_mode) && !status.st_size)
        return fail_input(error, "%s is empty", path);
    reader->file = sf_open(path, SFM_READ, &reader->info);
    if (!reader->file)
        return fail_input(error, "%s is not audio, or is truncated: %s", path,
                          sf_strerror(nullptr));
    if (header_promises_more(reader->file) || reader->info.frames > INT64_C(1) << 48)
        return fail_truncated(reader, error);
    if (reader->info.frames < 1)
        return fail_input(error, "%s is empty: it holds no samples", path);
    if (reader->info.samplerate < LEAST_RATE || reader->info.samplerate > MOST_RATE)
        return fail_input(error, "%s has a rate of %d Hz, outside %d to %d Hz", path,
                          reader->info.samplerate, LEAST_RATE, MOST_RATE);
    return true;
}

// Fills `raw`. Returns the frames read, fewer only at the end, or -1.
static int raw_read(AudioReader *reader, int frames) {
    frames = (int)MIN(frames, reader->info.frames - reader->taken);
    if (sf_readf_float(reader->file, reader->raw, frames) < frames) {
        (void)fail_truncated(reader, &reader->failure);
        return -1;
    }
    int count = frames * reader->info.channels, bad = 0;
    for (int i = 0; i < count; i++)
        bad |= !isfinite(reader->raw[i]);
    for (int i = 0; bad; i++)
        if (!isfinite(reader->raw[i])) {
            error_set(&reader->failure, ERROR_INPUT,
                      "%s: sample %lld of channel %d is not finite (NaN or infinity)", reader->path,
                      (long long)reader->taken + i / reader->info.channels + 1,
                      i % reader->info.channels + 1);
            return -1;
        }
    reader->taken += frames;
    return frames;
}

static size_t converter_supply(void *context, soxr_in_t *data, size_t wanted) {
    AudioReader *reader = context;
    int frames = raw_read(reader, (int)MIN(wanted, (size_t)reader->chunk));
    *data = frames < 0 ? nullptr : reader->raw;
    return MAX(frames, 0);
}

AudioReader *audio_reader_open(const char *path, int rate, Audio *format, Error *error) {
    AudioReader *reader = memory_new(sizeof *reader);
    reader->path = text_format("%s", path);
    if (!file_open(reader, error)) {
        audio_reader_close(reader);
        return nullptr;
    }
    const SF_INFO *info = &reader->info;
    rate = rate ? rate : info->samplerate;
    reader->left = MAX(1, llround((double)info->frames * rate / info->samplerate));
    reader->chunk = ROUND_UP(CHUNK_SAMPLES / info->channels, 16);
    size_t bytes = sizeof(float) * reader->chunk * info->channels;
    reader->raw = memory_resize(nullptr, bytes);
    if (rate != info->samplerate) {
        reader->converted = memory_resize(nullptr, bytes);
        soxr_error_t failure = nullptr;
        reader->converter = soxr_create(info->samplerate, rate, info->channels, &failure, nullptr,
                                        nullptr, nullptr);
        if (!reader->converter) {
            error_set(error, ERROR_INPUT, "cannot convert %s from %d Hz to %d Hz: %s", path,
                      info->samplerate, rate, failure);
            audio_reader_close(reader);
            return nullptr;
        }
        soxr_set_input_fn(reader->converter, converter_supply, reader, reader->chunk);
    }
    *format = (Audio){rate, info->channels, reader->left, nullptr};
    return reader;
}

typedef float Quad __attribute__((vector_size(16), aligned(4), may_alias));

// Four frames of four channels.
static void tile_split(const float *from, size_t stride, float *const *to, int at) {
    Quad a = *(const Quad *)from, b = *(const Quad *)(from + stride);
    Quad c = *(const Quad *)(from + 2 * stride), d = *(const Quad *)(from + 3 * stride);
    for (int i = 0; i < 4; i++)
        *(Quad *)(to[i] + at) = (Quad){a[i], b[i], c[i], d[i]};
}

static void frames_split(const float *from, int channels, int frames, float *const *to, int at) {
    int tiled_channels = channels / 4 * 4, tiled_frames = frames / 4 * 4;
    for (int c = 0; c < tiled_channels; c += 4)
        for (int t = 0; t < tiled_frames; t += 4)
            tile_split(from + t * channels + c, channels, to + c, at + t);
    for (int c = 0; c < channels; c++)
        for (int t = c < tiled_channels ? tiled_frames : 0; t < frames; t++)
            to[c][at + t] = from[t * channels + c];
}

int audio_reader_read(AudioReader *reader, float *const *channels, int frames, Error *error) {
    int count = reader->info.channels, total = (int)MIN(frames, reader->left), done = 0;
    while (done < total) {
        int step = MIN(total - done, reader->chunk);
        step = reader->converter ? (int)soxr_output(reader->converter, reader->converted, step)
                                 : raw_read(reader, step);
        if (reader->failure.kind) {
            *error = reader->failure;
            return -1;
        }
        if (!step)
            break;
        frames_split(reader->converter ? reader->converted : reader->raw, count, step, channels,
                     done);
        done += step;
    }
    for (int c = 0; c < count; c++)
        memset(channels[c] + done, 0, sizeof(float) * (frames - done));
    reader->left -= total;
    return total;
}

void audio_reader_close(AudioReader *reader) {
    if (!reader)
        return;
    if (reader->file)
        sf_close(reader->file);
    soxr_delete(reader->converter);
    free(reader->raw);
    free(reader->converted);
    free(reader->path);
    free(reader);
}

static bool reader_drain(AudioReader *reader, Audio *audio, int64_t most_samples, Error *error) {
    if (audio->frames > most_samples / audio->channels)
        return fail_input(error,
                          "%s is too long: %lld frames of %d channels pass the limit of %lld "
                          "samples",
                          reader->path, (long long)audio->frames, audio->channels,
                          (long long)most_samples);
    audio->samples = memory_take_large(sizeof(float) * audio->frames * audio->channels, error);
    if (!audio->samples)
        return fail_within(error, "%s", reader->path);
    AUTO_FREE float **channels = memory_new(sizeof *channels * audio->channels);
    for (int64_t done = 0; done < audio->frames;) {
        for (int c = 0; c < audio->channels; c++)
            channels[c] = audio_channel(audio, c) + done;
        int step = (int)MIN(audio->frames - done, INT32_MAX / 2);
        if (audio_reader_read(reader, channels, step, error) < 0)
            return false;
        done += step;
    }
    return true;
}

bool audio_read(Audio *audio, const char *path, int rate, int64_t most_samples, Error *error) {
    *audio = (Audio){};
    AudioReader *reader = audio_reader_open(path, rate, audio, error);
    bool done = reader && reader_drain(reader, audio, most_samples, error);
    audio_reader_close(reader);
    if (!done)
        audio_free(audio);
    return done;
}

void audio_free(Audio *audio) {
    free(audio->samples);
    *audio = (Audio){};
}
