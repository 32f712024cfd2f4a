// Reads, cuts and makes up rooms and sounds.
#include "tests/anc/rooms.h"
#include "common/acoustics/shoebox.h"
#include "common/dsp/random.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

static Acoustics rooms[256];
static int room_count;

__attribute__((destructor)) static void rooms_free() {
    while (room_count)
        acoustics_free(&rooms[--room_count]);
}

static Acoustics *room_new() {
    assert_true(room_count < COUNT(rooms));
    return &rooms[room_count++];
}

const Acoustics *room_lab(const char *name) {
    const char *folder = test_data(test_format("rooms/%s", name));
    Acoustics *room = room_new();
    assert_ok(acoustics_read(room, folder, 0, &error));
    return room;
}

static Responses responses_subset(const Responses *all, unsigned senders, unsigned receivers) {
    Responses some = {all->rate, __builtin_popcount(senders), __builtin_popcount(receivers),
                      all->length};
    assert_ok(responses_allocate(&some, &error));
    for (int sender = 0, row = 0; sender < all->senders; sender++)
        for (int receiver = 0; receiver < all->receivers; receiver++)
            if (senders >> sender & receivers >> receiver & 1)
                memcpy(responses_at(&some, 0, row++), responses_at(all, sender, receiver),
                       all->length * sizeof(float));
    return some;
}

const Acoustics *room_subset(const Acoustics *all, unsigned speakers, unsigned mics) {
    Acoustics *room = room_new();
    room->sources = responses_subset(&all->sources, (1U << all->sources.senders) - 1, mics);
    room->speakers = responses_subset(&all->speakers, speakers, mics);
    return room;
}

static Point point_around(Point centre, double nearest, double farthest, Random *random) {
    double azimuth = 360 * random_uniform(random), elevation = 50 * random_uniform(random) - 25;
    return point_towards(centre, azimuth, elevation,
                         nearest + (farthest - nearest) * random_uniform(random));
}

const Acoustics *room_shoebox(int rate, int sources, int speakers, int mics, double rt60,
                              int length, uint64_t seed) {
    Acoustics *room = room_new();
    Random random = {seed};
    Shoebox box = {{7.3, 5.9, 3.4}, rt60, rate, length};
    Point listener = {3.9, 2.8, 1.6}, places[SCENE_CHANNELS];
    room->sources = (Responses){rate, sources, mics, length};
    room->speakers = (Responses){rate, speakers, mics, length};
    assert_ok(responses_allocate(&room->sources, &error));
    assert_ok(responses_allocate(&room->speakers, &error));
    for (int mic = 0; mic < mics; mic++)
        places[mic] = point_around(listener, 0.1, 0.3, &random);
    for (int sender = 0; sender < sources + speakers; sender++) {
        bool source = sender < sources;
        Point from = point_around(listener, source ? 2.3 : 0.7, source ? 2.6 : 1.4, &random);
        for (int mic = 0; mic < mics; mic++)
            shoebox_response(&box, from, places[mic], source ? 0.02 * rate : 0,
                             source ? responses_at(&room->sources, sender, mic)
                                    : responses_at(&room->speakers, sender - sources, mic));
    }
    return room;
}

// Heard at the first microphone, a cancelling filter gives about the source's own path. So feedback
// that copies the loudspeakers' paths there has a loop gain of that path's gain.
const Acoustics *room_with_feedback(const Acoustics *plain, double gain) {
    Acoustics *room = room_new();
    assert_ok(responses_copy(&room->sources, &plain->sources, &error));
    assert_ok(responses_copy(&room->speakers, &plain->speakers, &error));
    room->feedback = responses_subset(&plain->speakers, (1U << plain->speakers.senders) - 1, 1);
    double peak = 0;
    for (int hertz = 100; hertz <= 1000; hertz += 5) {
        double complex response = 0;
        for (int t = 0; t < plain->sources.length; t++)
            response +=
                plain->sources.taps[t] * cexp(-2 * M_PI * I * hertz * t / plain->sources.rate);
        peak = fmax(peak, cabs(response));
    }
    for (int t = 0; t < room->feedback.senders * room->feedback.length; t++)
        room->feedback.taps[t] *= gain / peak;
    return room;
}

const Acoustics *room_with_second_source(const Acoustics *plain, int lead) {
    const Responses *first = &plain->sources, *speakers = &plain->speakers;
    int mics = first->receivers, last = speakers->senders - 1;
    Acoustics *room = room_new();
    room->speakers = responses_subset(speakers, (1U << last) - 1, (1U << mics) - 1);
    room->sources = (Responses){first->rate, 2, mics, first->length};
    assert_ok(responses_allocate(&room->sources, &error));
    memcpy(room->sources.taps, first->taps, sizeof(float) * mics * first->length);
    for (int mic = 0; mic < mics; mic++)
        memcpy(responses_at(&room->sources, 1, mic) + lead, responses_at(speakers, last, mic),
               sizeof(float) * MIN(speakers->length, first->length - lead));
    return room;
}

// Each source sounds like the loudspeakers playing it, at random gains and some time later.
const Acoustics *room_exact(int sources, int speakers, int mics, uint64_t seed) {
    constexpr int RATE = 8000;
    constexpr int LENGTH = 60;
    constexpr int LEAD = 150;
    constexpr int SPREAD = 40;
    Acoustics *room = room_new();
    Random random = {seed};
    room->speakers = (Responses){RATE, speakers, mics, LENGTH};
    room->sources = (Responses){RATE, sources, mics, LENGTH + LEAD + SPREAD};
    assert_ok(responses_allocate(&room->speakers, &error));
    assert_ok(responses_allocate(&room->sources, &error));
    for (int n = 0; n < speakers * mics * LENGTH; n++)
        room->speakers.taps[n] = 0.3 * random_normal(&random) * exp(-(n % LENGTH) / 10.0);
    for (int n = 0; n < sources * speakers; n++) {
        int delay = LEAD + SPREAD * random_uniform(&random);
        double gain = (0.5 + random_uniform(&random)) / sqrt(speakers);
        for (int mic = 0; mic < mics; mic++)
            for (int t = 0; t < LENGTH; t++)
                responses_at(&room->sources, n / speakers, mic)[delay + t] +=
                    gain * responses_at(&room->speakers, n % speakers, mic)[t];
    }
    return room;
}

Butterworth sound_band(int rate, double low, double high) {
    Butterworth band = {};
    butterworth_add_highpass(&band, 4, low / rate);
    butterworth_add_lowpass(&band, 4, high / rate);
    return band;
}

Audio sound_helicopter(int rate) {
    Audio audio;
    Butterworth band = sound_band(rate, 100, 1000);
    assert_ok(audio_read(&audio, test_data("noise/helicopter.flac"), rate, INT32_MAX, &error));
    butterworth_run(&band, audio.samples, audio.frames);
    double energy = 0;
    for (int t = 0; t < audio.frames; t++)
        energy += pow(audio.samples[t], 2);
    for (int t = 0; t < audio.frames; t++)
        audio.samples[t] /= sqrt(energy / audio.frames);
    return audio;
}

double sound_harmonics(double seconds) {
    double sum = 0;
    for (int n = 5; n <= 10; n++)
        sum += sin(2 * M_PI * 20 * n * seconds + n * n);
    return sum / sqrt(3);
}
