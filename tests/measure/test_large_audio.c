// A WAV file beyond 4 GB keeps its length and its last samples.
#include "tests/measure/fixtures.h"

#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

static void test_beyond_four_gigabytes(void **) {
    constexpr int CHANNELS = 4;
    constexpr int FRAMES = 1 << 16;
    constexpr int BLOCKS = 4100;
    struct statvfs disk;
    if (statvfs(test_scratch(""), &disk) || (double)disk.f_bavail * (double)disk.f_frsize < 8e9)
        skip();
    const char *path = test_scratch("large.wav");
    Audio block = noise_make(FRAMES, CHANNELS, 1, 0.1, 0, 0), format;
    float *channels[CHANNELS], *mark = &audio_channel(&block, CHANNELS - 1)[FRAMES - 1];
    for (int c = 0; c < CHANNELS; c++)
        channels[c] = audio_channel(&block, c);
    AudioWriter *writer = nullptr;
    assert_ok(writer = audio_writer_open(path, 48000, CHANNELS, &error));
    for (int i = 0; i < BLOCKS; i++) {
        *mark = (float)i;
        assert_ok(audio_writer_write(writer, (const float *const *)channels, FRAMES, &error));
    }
    assert_ok(audio_writer_commit(writer, &error));
    AudioReader *reader = nullptr;
    assert_ok(reader = audio_reader_open(path, 0, &format, &error));
    unlink(path);
    assert_int_equal(format.frames, (int64_t)FRAMES * BLOCKS);
    for (int i = 0; i < BLOCKS; i++) {
        assert_ok(audio_reader_read(reader, channels, FRAMES, &error) == FRAMES);
        assert_int_equal(*mark, i);
    }
    audio_reader_close(reader);
    audio_free(&block);
}

TEST_MAIN(TEST(test_beyond_four_gigabytes))
