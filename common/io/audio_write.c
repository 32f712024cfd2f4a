// Writes audio files through libsndfile, into a draft that takes its name only when complete.
#include "common/io/audio.h"
#include "common/io/draft.h"

#include <errno.h>
#include <sndfile.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

constexpr int CHUNK_SAMPLES = 1 << 15;

struct AudioWriter {
    Draft draft;
    SNDFILE *file;
    int channels, chunk;
    int64_t room; // frames that the format still holds
    float *interleaved;
};

static const struct {
    const char *ending;
    int format;
} formats[] = {
    {".wav", SF_FORMAT_RF64 | SF_FORMAT_FLOAT},  {".rf64", SF_FORMAT_RF64 | SF_FORMAT_FLOAT},
    {".w64", SF_FORMAT_W64 | SF_FORMAT_FLOAT},   {".caf", SF_FORMAT_CAF | SF_FORMAT_FLOAT},
    {".aiff", SF_FORMAT_AIFF | SF_FORMAT_FLOAT}, {".aif", SF_FORMAT_AIFF | SF_FORMAT_FLOAT},
    {".au", SF_FORMAT_AU | SF_FORMAT_FLOAT},     {".flac", SF_FORMAT_FLAC | SF_FORMAT_PCM_24},
    {".ogg", SF_FORMAT_OGG | SF_FORMAT_VORBIS},
};

static int format_of(const char *ending) {
    for (int i = 0; i < COUNT(formats); i++)
        if (!strcasecmp(ending, formats[i].ending))
            return formats[i].format;
    return 0;
}

bool audio_ending_known(const char *ending) { return format_of(ending) != 0; }

// libsndfile writes through the draft's stream, which remembers the errors that it drops on
// closing.
static sf_count_t stream_tell(void *stream) { return ftello(stream); }

static sf_count_t stream_seek(sf_count_t offset, int whence, void *stream) {
    return fseeko(stream, offset, whence) ? -1 : ftello(stream);
}

static sf_count_t stream_length(void *stream) {
    struct stat status;
    return fflush(stream) || fstat(fileno(stream), &status) ? -1 : status.st_size;
}

static sf_count_t stream_write(const void *bytes, sf_count_t count, void *stream) {
    return (sf_count_t)fwrite(bytes, 1, count, stream);
}

static bool writer_start(AudioWriter *writer, const char *path, int rate, Error *error) {
    static SF_VIRTUAL_IO stream = {stream_length, stream_seek, nullptr, stream_write, stream_tell};
    const char *dot = strrchr(basename(path), '.'), *ending = dot ? dot : ".wav";
    SF_INFO info = {.samplerate = rate, .channels = writer->channels, .format = format_of(ending)};
    if (!info.format)
        return fail_input(error,
                          "cannot write %s: end its name in .wav, .flac, .aiff, .caf, .w64, .au or "
                          ".ogg",
                          path);
    if (!sf_format_check(&info))
        return fail_input(error, "cannot write %s: that format does not hold %d channels at %d Hz",
                          path, writer->channels, rate);
    if (!draft_open(&writer->draft, path, error))
        return false;
    writer->file = sf_open_virtual(&stream, SFM_WRITE, &info, writer->draft.stream);
    if (!writer->file)
        return fail_system(error, "cannot write %s: %s", path,
                           ferror(writer->draft.stream) ? strerror(errno) : sf_strerror(nullptr));
    if (!strcasecmp(ending, ".wav"))
        sf_command(writer->file, SFC_RF64_AUTO_DOWNGRADE, nullptr, SF_TRUE);
    sf_command(writer->file, SFC_SET_CLIPPING, nullptr, SF_TRUE);
    int container = info.format & SF_FORMAT_TYPEMASK;
    bool small = container == SF_FORMAT_AIFF || container == SF_FORMAT_AU;
    writer->room = small ? (INT32_MAX - 65536) / (4 * writer->channels) : INT64_MAX;
    writer->chunk = CEIL_DIV(CHUNK_SAMPLES, writer->channels);
    writer->interleaved = memory_new(sizeof(float) * writer->chunk * writer->channels);
    return true;
}

AudioWriter *audio_writer_open(const char *path, int rate, int channels, Error *error) {
    AudioWriter *writer = memory_new(sizeof *writer);
    writer->channels = channels;
    if (writer_start(writer, path, rate, error))
        return writer;
    audio_writer_abandon(writer);
    return nullptr;
}

bool audio_writer_write(AudioWriter *writer, const float *const *channels, int frames,
                        Error *error) {
    if ((writer->room -= frames) < 0)
        return fail_input(error, "%s would pass the 2 GB that its format holds: use .wav",
                          writer->draft.path);
    for (int done = 0, count = writer->channels; done < frames; done += writer->chunk) {
        int step = MIN(frames - done, writer->chunk);
        for (int c = 0; c < count; c++)
            for (int t = 0; t < step; t++)
                writer->interleaved[t * count + c] = channels[c][done + t];
        sf_count_t written = sf_writef_float(writer->file, writer->interleaved, step);
        bool lost = ferror(writer->draft.stream);
        if (lost || written < step)
            return fail_system(error, "cannot write %s: %s", writer->draft.path,
                               lost ? strerror(errno) : sf_strerror(writer->file));
    }
    return true;
}

bool audio_writer_commit(AudioWriter *writer, Error *error) {
    int failure = sf_close(writer->file);
    writer->file = nullptr;
    bool done = failure ? fail_system(error, "cannot write %s: %s", writer->draft.path,
                                      sf_error_number(failure))
                        : draft_commit(&writer->draft, error);
    audio_writer_abandon(writer);
    return done;
}

void audio_writer_abandon(AudioWriter *writer) {
    if (!writer)
        return;
    if (writer->file)
        sf_close(writer->file);
    draft_abandon(&writer->draft);
    free(writer->interleaved);
    free(writer);
}

bool audio_write(const Audio *audio, const char *path, Error *error) {
    AudioWriter *writer = audio_writer_open(path, audio->rate, audio->channels, error);
    if (!writer)
        return false;
    AUTO_FREE const float **channels = memory_new(sizeof *channels * audio->channels);
    for (int64_t done = 0; done < audio->frames; done += writer->chunk) {
        for (int c = 0; c < audio->channels; c++)
            channels[c] = audio_channel(audio, c) + done;
        int step = (int)MIN(audio->frames - done, writer->chunk);
        if (!audio_writer_write(writer, channels, step, error)) {
            audio_writer_abandon(writer);
            return false;
        }
    }
    return audio_writer_commit(writer, error);
}
