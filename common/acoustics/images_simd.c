// Adds image sources to responses, per instruction set.
#include "common/acoustics/images.h"
#include "common/dsp/lanes.h"

constexpr double NEAREST = 0.05; // metres; nothing is louder than at this distance

SHARED void impulse_add(float *taps, const float *impulse, float gain) {
    for (int i = 0; i < IMPULSE_TAPS; i += LANES)
        lanes_store(taps + i, lanes_load(taps + i) + gain * lanes_load(impulse + i));
}

// The images that share their x and y.
SHARED void column_add(const Images *images, double x, double y, float gain) {
    const ImageAxis *axis = &images->axes[2];
    for (int k = 0; k < axis->count; k++) {
        double z = axis->offsets[k], square = x * x + y * y + z * z;
        if (square >= images->reach * images->reach)
            continue;
        double distance = sqrt(square), inverse = 1 / (distance > NEAREST ? distance : NEAREST);
        int64_t time =
            (int64_t)((images->delay + distance * images->per_metre) * IMPULSE_PHASES + 0.5);
        const float *impulse = images->impulses + time % IMPULSE_PHASES * IMPULSE_TAPS;
        float *taps = images->taps + time / IMPULSE_PHASES - (IMPULSE_TAPS / 2 - 1);
        float pressure = gain * axis->gains[k] * (float)inverse;
        if (images->channels > 1) {
            double unit = distance > 0 ? 1 / distance : 0, direction[] = {x, y, z};
            for (int c = 0; c < 3; c++, taps += images->stride)
                impulse_add(taps, impulse, pressure * (float)(direction[c] * unit));
        }
        impulse_add(taps, impulse, pressure);
    }
}

static void images_add(const Images *shared) {
    Images images = *shared; // which no store to the taps can change
    const ImageAxis *axes = images.axes;
    for (int i = 0; i < axes[0].count; i++)
        for (int j = 0; j < axes[1].count; j++) {
            double x = axes[0].offsets[i], y = axes[1].offsets[j];
            if (x * x + y * y < images.reach * images.reach)
                column_add(&images, x, y, axes[0].gains[i] * axes[1].gains[j]);
        }
}

const ImageLoops ISA_NAME(image_loops) = {images_add};
