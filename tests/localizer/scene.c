// Builds the scenes, plays them and scores the answers.
#include "tests/localizer/scene.h"

#include "common/base/arena.h"
#include "common/dsp/fft.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

constexpr double Q = 0.0354;
const Point six_omnis[6] = {{0.05, 0, 0}, {-0.05, 0, 0}, {0, -Q, Q},
                            {0, Q, Q},    {0, -Q, -Q},   {0, Q, -Q}};

const char *positions_file(const char *name, const Point *positions, int count) {
    const char *text = "x,y,z\n";
    for (int m = 0; m < count; m++)
        text =
            test_format("%s%.9f,%.9f,%.9f\n", text, positions[m].x, positions[m].y, positions[m].z);
    return test_file(name, text);
}

Audio audio_silence(int rate, int channels, double seconds) {
    int64_t frames = llround(seconds * rate);
    return (Audio){rate, channels, frames, memory_new(frames * channels * sizeof(float))};
}

// The sum of four uniform numbers: near enough to a normal one, and much cheaper.
static float noise_next(Random *random) {
    uint64_t bits = random_at(random->seed, random->position++);
    uint64_t sum = (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
    return ((float)sum - 131070) * (1.7320508F / 65536);
}

Audio signal_noise(int rate, double from, double seconds, Random *random) {
    Audio signal = audio_silence(rate, 1, seconds);
    for (int64_t t = llround(from * rate); t < signal.frames; t++)
        signal.samples[t] = noise_next(random);
    return signal;
}

void signal_add_tone(Audio *signal, double hertz, double from, double phase) {
    for (int64_t t = llround(from * signal->rate); t < signal->frames; t++) {
        double time = (double)t / signal->rate - from;
        signal->samples[t] += (float)(fmin(time / 0.01, 1) * sin(2 * M_PI * hertz * time + phase));
    }
}

static double mean_square(const float *samples, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += (double)samples[i] * samples[i];
    return sum / (double)count;
}

Audio signal_speech(int index) {
    static const char *const names[] = {"aew_a0001", "aew_a0002", "aew_a0003", "xmas"};
    Audio dry;
    assert_ok(audio_read(&dry, test_data(test_format("speech/%s.wav", names[index % 4])), RATE,
                         1 << 20, &error));
    Audio signal = audio_silence(RATE, 1, 4.4);
    double scale = 1 / sqrt(mean_square(dry.samples, dry.frames));
    for (int t = 0; t < 3.7 * RATE; t++)
        signal.samples[RATE * 3 / 10 + t] = (float)(scale * dry.samples[t % dry.frames]);
    audio_free(&dry);
    return signal;
}

bool signal_is_active(const Audio *signal, int64_t end) {
    return end >= FRAME && mean_square(signal->samples + end - FRAME, FRAME) > 0.1;
}

void scene_add_xyzo(Audio *scene, const Audio *signal, Point direction) {
    double gains[] = {direction.x, direction.y, direction.z, 1};
    for (int m = 0; m < 4; m++)
        for (int64_t t = 0; t < signal->frames; t++)
            audio_channel(scene, m)[t] += (float)gains[m] * signal->samples[t];
}

// Through a response, or else ahead by `leads` seconds.
static void scene_add_filtered(Audio *scene, const Audio *signal, const Audio *response,
                               const double *leads) {
    int size = fft_good_size((int)(signal->frames + (response ? response->frames : 1024)));
    Arena arena = {};
    float *samples = ARENA_NEW(&arena, float, size);
    Complex *dry = ARENA_NEW(&arena, Complex, size / 2 + 1),
            *wet = ARENA_NEW(&arena, Complex, size / 2 + 1);
    Fft *fft = fft_create(size);
    memcpy(samples, signal->samples, signal->frames * sizeof(float));
    fft_forward(fft, samples, dry);
    for (int m = 0; m < scene->channels; m++) {
        if (response) {
            memset(samples, 0, size * sizeof(float));
            memcpy(samples, audio_channel(response, m), response->frames * sizeof(float));
            fft_forward(fft, samples, wet);
        }
        double complex turn = 1,
                       step = !leads ? 1 : cexp(2 * M_PI * I * leads[m] * scene->rate / size);
        for (int bin = 0; bin <= size / 2; bin++, turn *= step) {
            double complex product =
                (dry[bin].re + I * dry[bin].im) * (response ? wet[bin].re + I * wet[bin].im : turn);
            wet[bin] = (Complex){(float)creal(product), (float)cimag(product)};
        }
        fft_inverse(fft, wet, samples);
        for (int64_t t = 0; t < MIN(scene->frames, size); t++)
            audio_channel(scene, m)[t] += samples[t] / (float)size;
    }
    fft_destroy(fft);
    arena_free(&arena);
}

void scene_add_spaced(Audio *scene, const Audio *signal, Point direction, const Point *positions) {
    double leads[16];
    for (int m = 0; m < scene->channels; m++)
        leads[m] = point_dot(positions[m], direction) / SPEED_OF_SOUND;
    scene_add_filtered(scene, signal, nullptr, leads);
}

void scene_add_through(Audio *scene, const Audio *signal, const Audio *response) {
    scene_add_filtered(scene, signal, response, nullptr);
}

void scene_add_noise(Audio *scene, double snr, Random *random) {
    int64_t count = scene->frames * scene->channels;
    float level = (float)(sqrt(mean_square(scene->samples, count)) * pow(10, -snr / 20));
    for (int64_t i = 0; i < count; i++)
        scene->samples[i] += level * noise_next(random);
}

Audio scene_diffuse(double seconds, Random *random) {
    Audio scene = audio_silence(RATE, 4, seconds);
    for (int64_t i = 0; i < 4 * scene.frames; i++)
        scene.samples[i] = noise_next(random) * (i < 3 * scene.frames ? 0.57735F : 1);
    return scene;
}

static void message_take(void *context, int64_t frame, const Message *message) {
    Sightings *seen = context;
    if (strcmp(message->address, "doa") == 0) {
        assert_true(message->fields[3].f > 0 && message->fields[3].f <= 1);
        seen->items = memory_resize(seen->items, (seen->count + 1) * sizeof(Sighting));
        seen->items[seen->count++] =
            (Sighting){frame, message->fields[0].i,
                       direction_from_angles(message->fields[1].f, message->fields[2].f)};
    } else if (strcmp(message->address, "slot") == 0) {
        seen->ids++;
    } else if (strcmp(message->address, "lost") == 0) {
        seen->lost++, seen->lost_frame = frame;
    } else if (strcmp(message->address, "map") == 0) {
        assert_int_equal(message->float_count, MAP_CELLS);
        memcpy(seen->map, message->floats, sizeof seen->map);
    }
}

void sightings_listen(Sightings *seen, Offline *offline) {
    *seen = (Sightings){};
    offline->listener = message_take, offline->listener_context = seen;
}

void sightings_free(Sightings *seen) { free(seen->items); }

void scene_play(Offline *offline, const Audio *scene, int64_t from, int64_t to, Audio *heard) {
    assert_int_equal(offline->inputs, scene->channels);
    for (int frames; from < to; from += frames) {
        frames = (int)MIN(offline->period, to - from);
        for (int m = 0; m < scene->channels; m++)
            memcpy(offline->in[m], audio_channel(scene, m) + from, frames * sizeof(float));
        assert_ok(offline_step(offline, frames, &error));
        for (int m = 0; heard && m < offline->outputs; m++)
            memcpy(audio_channel(heard, m) + from, offline->out[m], frames * sizeof(float));
    }
}

Sightings scene_locate(const Audio *scene, const char *json) {
    Sightings seen;
    Offline *offline = test_open(&localizer_client, scene->rate, 1000, "%s", json);
    sightings_listen(&seen, offline);
    scene_play(offline, scene, 0, scene->frames, nullptr);
    offline_close(offline);
    return seen;
}

double sightings_error(const Sightings *seen, int64_t frame, Point truth) {
    double least = 180;
    for (int i = 0; i < seen->count; i++)
        if (seen->items[i].frame == frame)
            least = fmin(least, direction_distance(seen->items[i].direction, truth));
    return least;
}

void score_add(Score *score, const Sightings *seen, const Audio *signals, const Point *truths,
               int sources) {
    for (int s = 0; s < sources; s++)
        for (int64_t end = HOP; end <= signals[s].frames; end += HOP)
            if (signal_is_active(&signals[s], end)) {
                assert_true(score->count < COUNT(score->errors));
                score->errors[score->count++] = sightings_error(seen, end, truths[s]);
            }
    for (int i = 0; i < seen->count; i++) {
        bool real = false;
        for (int s = 0; s < sources; s++)
            real |= direction_distance(seen->items[i].direction, truths[s]) <= 15;
        score->reports++, score->ghosts += !real;
    }
}

static int doubles_compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double score_median(Score *score) {
    qsort(score->errors, score->count, sizeof(double), doubles_compare);
    return score->count ? score->errors[score->count / 2] : NAN;
}

double score_within(const Score *score, double degrees) {
    int within = 0;
    for (int i = 0; i < score->count; i++)
        within += score->errors[i] <= degrees;
    return (double)within / score->count;
}

Point direction_random(Random *random) {
    double azimuth = 360 * random_uniform(random);
    return direction_from_angles(azimuth, asin(2 * random_uniform(random) - 1) / DEGREE);
}
