// Runs the outputs through the path model, and measures levels.
#include "clients/anc/supervisor/monitor.h"
#include "common/dsp/fft.h"

#include <string.h>

// The most paths that the model runs for. Up to the first figure it stays on the CPU.
constexpr int CPU_PATHS = 256;
constexpr int GPU_PATHS = 16384;
constexpr int LEAST_WATCHED = 2;

static int monitor_watched(const Plant *plant, int most_paths) {
    return MIN(MAX(most_paths / plant->speakers, LEAST_WATCHED), plant->mics);
}

static int monitor_size(const Plant *plant) {
    return fft_good_size(plant->paths->length + plant->hop + 2 * plant_reach(plant));
}

double monitor_cost(const Plant *plant) {
    double watched = monitor_watched(plant, CPU_PATHS);
    double per_sample = 0.25e-9 * plant->speakers * watched + 2e-9 * (plant->speakers + watched);
    return per_sample * monitor_size(plant) * plant->rate / plant->hop;
}

static void monitor_load_paths(Monitor *monitor) {
    const Responses *paths = monitor->plant->paths;
    Algebra *algebra = monitor->algebra;
    int watched = monitor->watched;
    for (int speaker = 0; speaker < paths->senders; speaker++) {
        for (int n = 0; n < watched; n++)
            memcpy(rows_at(monitor->shared, n),
                   responses_at(paths, speaker, monitor_mic(monitor, n)),
                   paths->length * sizeof(float));
        algebra_copy(algebra, monitor->mics.time, monitor->shared, watched, paths->length);
        algebra_forward(algebra, &monitor->mics);
        algebra_copy(algebra, rows_from(monitor->paths, (size_t)speaker * watched, 0),
                     monitor->mics.spectra, watched, monitor->size + 2);
        algebra_wait(algebra);
    }
}

bool monitor_init(Monitor *monitor, const Plant *plant, Error *error) {
    int speakers = plant->speakers, size = monitor_size(plant);
    Gpu *gpu = speakers * plant->mics > CPU_PATHS ? plant->gpu : nullptr;
    int watched = monitor_watched(plant, gpu ? GPU_PATHS : CPU_PATHS);
    Algebra *algebra = algebra_create(gpu, plant->threads, speakers * watched, error);
    if (!algebra)
        return false;
    *monitor = (Monitor){
        .plant = plant,
        .algebra = algebra,
        .loops = ISA_PICK(sample_loops),
        .watched = watched,
        .size = size,
        .paths = algebra_rows(algebra, speakers * watched, size + 2),
        .outputs = algebra_rows(algebra, speakers, size),
        .speakers = algebra_signals(algebra, speakers, size),
        .mics = algebra_signals(algebra, watched, size),
        .shared = algebra_shared_rows(algebra, MAX(speakers, watched), size),
        .error = algebra_shared_rows(algebra, watched, plant->hop),
        .antinoise = algebra_shared_rows(algebra, watched, plant->hop),
        .noise = algebra_shared_rows(algebra, watched, plant->hop),
    };
    monitor->scratch = ARENA_NEW(&monitor->arena, float, plant->hop);
    monitor->mic_error = ARENA_NEW(&monitor->arena, float, plant->mics);
    monitor->mic_noise = ARENA_NEW(&monitor->arena, float, watched);
    if (!algebra_finish(algebra, error) || !arena_check(&monitor->arena, error))
        return false;
    monitor_load_paths(monitor);
    return algebra_finish(algebra, error);
}

void monitor_free(Monitor *monitor) {
    algebra_destroy(monitor->algebra);
    arena_free(&monitor->arena);
}

int monitor_span(const Monitor *monitor) { return monitor->size + plant_most_slip(monitor->plant); }

// Removes a hop's DC, and returns its mean square.
static double monitor_centre(const Monitor *monitor, float *samples) {
    int hop = monitor->plant->hop;
    float sums[MAX_LANES] = {}, mean = 0;
    for (int t = 0; t < hop; t += MAX_LANES)
        for (int lane = 0; lane < MAX_LANES; lane++)
            sums[lane] += samples[t + lane] - samples[0]; // so that pure DC leaves exactly nothing
    for (int lane = 0; lane < MAX_LANES; lane++)
        mean += sums[lane] / hop;
    mean += samples[0];
    for (int t = 0; t < hop; t++)
        samples[t] -= mean;
    return (double)monitor->loops->energy(samples, hop) / hop;
}

// Starts the model on the new outputs, and returns their level.
static double monitor_play(Monitor *monitor, int64_t end, int lag) {
    const Plant *plant = monitor->plant;
    Algebra *algebra = monitor->algebra;
    int size = monitor->size, hop = plant->hop;
    int fresh = lag == monitor->lag && end - monitor->position == hop ? hop : size;
    double energy = 0;
    monitor->output_peak = 0;
    for (int speaker = 0; speaker < plant->speakers; speaker++) {
        float *row = rows_at(monitor->shared, speaker);
        history_read(plant->history, plant->refs + plant->mics + speaker, end - lag - fresh, fresh,
                     row);
        energy += monitor->loops->energy(row + fresh - hop, hop);
        float peak = monitor->loops->peak(row + fresh - hop, hop);
        monitor->output_peak = MAX(monitor->output_peak, peak);
    }
    algebra_slide(algebra, monitor->outputs, &monitor->speakers, monitor->shared, fresh);
    algebra_forward(algebra, &monitor->speakers);
    algebra_propagate(algebra, monitor->paths, &monitor->speakers, &monitor->mics);
    algebra_inverse(algebra, &monitor->mics);
    algebra_copy(algebra, monitor->antinoise, rows_from(monitor->mics.time, 0, size - hop),
                 monitor->watched, hop);
    monitor->position = end;
    monitor->lag = lag;
    return energy / hop;
}

Levels monitor_listen(Monitor *monitor, int64_t end, int lag) {
    const Plant *plant = monitor->plant;
    int hop = plant->hop;
    Levels levels = {.output = monitor_play(monitor, end, lag)};
    for (int ref = 0; ref < plant->refs; ref++) {
        history_read(plant->history, ref, end - hop, hop, monitor->scratch);
        levels.reference += monitor_centre(monitor, monitor->scratch);
    }
    for (int mic = 0, n = 0; mic < plant->mics; mic++) {
        bool watched = n < monitor->watched && mic == monitor_mic(monitor, n);
        float *samples = watched ? rows_at(monitor->error, n++) : monitor->scratch;
        history_read(plant->history, plant->refs + mic, end - hop, hop, samples);
        monitor->mic_error[mic] = monitor_centre(monitor, samples);
    }
    algebra_wait(monitor->algebra);
    for (int n = 0; n < monitor->watched; n++) {
        float *antinoise = rows_at(monitor->antinoise, n), *noise = rows_at(monitor->noise, n);
        int mic = monitor_mic(monitor, n);
        // An unplugged microphone says nothing about the room.
        double weight = !monitor->mic_error[mic] ? 0 : plant->weights ? plant->weights[mic] : 1;
        levels.error += weight * monitor->mic_error[mic];
        levels.antinoise += weight * monitor_centre(monitor, antinoise);
        for (int t = 0; t < hop; t++)
            noise[t] = monitor->mic_error[mic] ? rows_at(monitor->error, n)[t] - antinoise[t] : 0;
        monitor->mic_noise[n] = monitor->loops->energy(noise, hop) / hop;
        levels.noise += weight * monitor->mic_noise[n];
    }
    return levels;
}
