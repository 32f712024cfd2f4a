// The image-source method of Allen and Berkley, with walls chosen to give the reverberation time.
#include "common/acoustics/shoebox.h"

#include "common/acoustics/images.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

constexpr double KAISER_BETA = 7.0;
constexpr double LOWEST_HERTZ = 40.0; // of the reflections
constexpr double DECAYS_KEPT = 1.25;  // in units of rt60

static float impulses[IMPULSE_PHASES][IMPULSE_TAPS] __attribute__((aligned(64)));
static const ImageLoops *loops;

static double bessel_i0(double x) {
    double sum = 1, term = 1;
    for (int k = 1; k < 25; k++)
        sum += term *= x * x / (4.0 * k * k);
    return sum;
}

static void tables_fill() {
    loops = ISA_PICK(image_loops);
    double half = IMPULSE_TAPS / 2.0, peak = bessel_i0(KAISER_BETA);
    for (int phase = 0; phase < IMPULSE_PHASES; phase++)
        for (int i = 0; i < IMPULSE_TAPS; i++) {
            double t = i - (half - 1) - (double)phase / IMPULSE_PHASES;
            double window = bessel_i0(KAISER_BETA * sqrt(1 - t * t / (half * half))) / peak;
            impulses[phase][i] = t == 0 ? 1 : (float)(window * sin(M_PI * t) / (M_PI * t));
        }
}

// If each reflection kept 1/e of the energy, the metres after which the backward integral of the
// energy would have fallen by `decibels`. Sound along the long axes meets fewer walls and lasts
// longer, which Eyring's formula leaves out.
static double decay_distance(const double *walls, int count, double decibels) {
    double start = 0, distance = 0;
    for (int step = 0; step < 5; step++) { // Newton's method on the logarithm
        double left = 0, slope = 0;
        for (int i = 0; i < count; i++) {
            double energy = exp(-walls[i] * distance);
            left += energy / walls[i];
            slope += energy;
        }
        start = step ? start : left;
        distance += (log(left / start) + decibels / 10 * M_LN10) * left / slope;
    }
    return distance;
}

// The walls' reflection coefficient, such that the decay from -5 to -35 dB takes half of rt60.
static double wall_gain(const Shoebox *room) {
    constexpr int DIRECTIONS = 128;
    static thread_local Point size; // the room that `distance` is for
    static thread_local double distance;
    if (size.x != room->size.x || size.y != room->size.y || size.z != room->size.z) {
        size = room->size;
        double walls[DIRECTIONS]; // met per metre, along a spiral over one octant
        for (int i = 0; i < DIRECTIONS; i++) {
            double z = (i + 0.5) / DIRECTIONS, angle = M_PI_2 * fmod(0.5 + i * 0.6180339887, 1);
            walls[i] = sqrt(1 - z * z) * (cos(angle) / size.x + sin(angle) / size.y) + z / size.z;
        }
        distance = decay_distance(walls, DIRECTIONS, 35) - decay_distance(walls, DIRECTIONS, 5);
    }
    return exp(-distance / (SPEED_OF_SOUND * room->rt60));
}

static double reflections_reach(const Shoebox *room, double delay) {
    return SPEED_OF_SOUND * fmin((room->length - delay) / room->rate, DECAYS_KEPT * room->rt60);
}

double shoebox_images(const Shoebox *room, double delay) {
    double reach = reflections_reach(room, delay);
    return (1 + 2 * reach / room->size.x) * (1 + 2 * reach / room->size.y) *
           (1 + 2 * reach / room->size.z) * M_PI / 6;
}

// Image n has met |n| walls. The caller frees the offsets, which hold the gains too.
static ImageAxis axis_mirror(double size, double source, double receiver, double reach,
                             double gain) {
    int most = (int)(reach / size) + 1, count = 2 * most + 1;
    double *offsets = memory_new((sizeof(double) + sizeof(float)) * count), kept = 1;
    ImageAxis axis = {count, offsets, (float *)(offsets + count)};
    for (int n = 0; n <= most; n++) {
        double within = (n % 2 ? size - source : source) - receiver;
        offsets[most + n] = within + n * size;
        offsets[most - n] = within - n * size;
        axis.gains[most + n] = axis.gains[most - n] = kept > 1e-9 ? (float)kept : 0;
        kept *= gain;
    }
    return axis;
}

// The images all have the same sign, and would pile up into a slow swell that no room holds.
// `taps` holds the direct sound, which stays as it is, and `heard` the sum of all images.
static void swell_remove(float *taps, const float *heard, int length, int rate) {
    float share = (float)(1 - exp(-2 * M_PI * LOWEST_HERTZ / rate)), keep = 1 - share, swell = 0;
    for (int t = 0; t < length; t += 2) { // in pairs, which halves the chain of dependent steps
        float first = heard[t] - taps[t], second = t + 1 < length ? heard[t + 1] - taps[t + 1] : 0;
        taps[t] = heard[t] - swell;
        if (t + 1 < length)
            taps[t + 1] = heard[t + 1] - (keep * swell + share * first);
        swell = keep * keep * swell + share * (keep * first + second);
        if (t % 256 == 0 && fabsf(swell) < 1e-15F)
            swell = 0;
    }
}

static void response_build(const Shoebox *room, Point source, Point receiver, double delay,
                           int channels, float *taps) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, tables_fill);
    int length = room->length, stride = length + 2 * IMPULSE_TAPS;
    AUTO_FREE float *padded = memory_new(sizeof(float) * channels * stride);
    double direct[] = {source.x - receiver.x, source.y - receiver.y, source.z - receiver.z};
    float one = 1;
    Images images = {.axes = {{1, direct, &one}, {1, direct + 1, &one}, {1, direct + 2, &one}},
                     .reach = fmax(0, SPEED_OF_SOUND * (length - delay) / room->rate),
                     .delay = delay,
                     .per_metre = room->rate / SPEED_OF_SOUND,
                     .impulses = impulses[0],
                     .channels = channels,
                     .stride = stride,
                     .taps = padded + IMPULSE_TAPS};
    loops->add(&images);
    for (int c = 0; c < channels; c++)
        memcpy(taps + (size_t)c * length, images.taps + (size_t)c * stride, sizeof(float) * length);

    double reach = reflections_reach(room, delay);
    if (reach * reach <= direct[0] * direct[0] + direct[1] * direct[1] + direct[2] * direct[2] ||
        reach <= 0)
        return;
    double gain = wall_gain(room);
    images.reach = reach;
    images.axes[0] = axis_mirror(room->size.x, source.x, receiver.x, reach, gain);
    images.axes[1] = axis_mirror(room->size.y, source.y, receiver.y, reach, gain);
    images.axes[2] = axis_mirror(room->size.z, source.z, receiver.z, reach, gain);
    memset(padded, 0, sizeof(float) * channels * stride);
    loops->add(&images);
    for (int c = 0; c < channels; c++)
        swell_remove(taps + (size_t)c * length, images.taps + (size_t)c * stride, length,
                     room->rate);
    for (int i = 0; i < 3; i++)
        free(images.axes[i].offsets);
}

void shoebox_response(const Shoebox *room, Point source, Point microphone, double delay,
                      float *taps) {
    response_build(room, source, microphone, delay, 1, taps);
}

void shoebox_array_response(const Shoebox *room, Point source, Point array, double delay,
                            float *taps) {
    response_build(room, source, array, delay, 4, taps);
}

Point point_towards(Point from, double azimuth, double elevation, double distance) {
    double across = azimuth * M_PI / 180, up = elevation * M_PI / 180, flat = distance * cos(up);
    return (Point){from.x + flat * cos(across), from.y + flat * sin(across),
                   from.z + distance * sin(up)};
}
