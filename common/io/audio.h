// Audio files in any libsndfile format, whole or streamed, as planar floats.
#pragma once

#include "common/base/base.h"

constexpr int MAX_FILE_CHANNELS = 1024; // libsndfile's limit

typedef struct {
    int rate, channels;
    int64_t frames;
    float *samples; // [channel][frame]
} Audio;

static inline float *audio_channel(const Audio *audio, int channel) {
    return audio->samples + channel * audio->frames;
}

// Refuses an empty or truncated file, a sample that is not finite, and more than `most_samples`
// (frames times channels). Converts to `rate` unless that is 0.
bool audio_read(Audio *, const char *path, int rate, int64_t most_samples, Error *);
bool audio_write(const Audio *, const char *path, Error *);
void audio_free(Audio *);

typedef struct AudioReader AudioReader;
// Fills in `format` but for its samples. Converts to `rate` unless that is 0.
AudioReader *audio_reader_open(const char *path, int rate, Audio *format, Error *);
// Returns the frames read and zeroes the rest; 0 at the end, -1 on an error.
int audio_reader_read(AudioReader *, float *const *channels, int frames, Error *);
void audio_reader_close(AudioReader *); // accepts nullptr

// The name's ending picks the format; .wav is 32-bit float, and RF64 beyond 4 GB.
typedef struct AudioWriter AudioWriter;
bool audio_ending_known(const char *ending); // such as ".flac"
AudioWriter *audio_writer_open(const char *path, int rate, int channels, Error *);
bool audio_writer_write(AudioWriter *, const float *const *channels, int frames, Error *);
// The file takes its name only here. Both free the writer.
bool audio_writer_commit(AudioWriter *, Error *);
void audio_writer_abandon(AudioWriter *); // accepts nullptr
