// One convolver models all that the outputs do at the inputs; the rest is sums.
#include "clients/anc/sensors.h"
#include "common/dsp/samples.h"

#include <math.h>
#include <string.h>

constexpr double TONE_LEVEL = 0.1;       // RMS
constexpr double DC_EDGE = 1.0;          // Hz
constexpr double SMALL_CONVOLVER = 0.05; // of a core: below this a GPU would only add latency

static float **buffers_new(Arena *arena, int count, int period) {
    float **buffers = ARENA_NEW(arena, float *, count);
    for (int i = 0; buffers && i < count; i++)
        buffers[i] = ARENA_NEW(arena, float, period);
    return buffers;
}

static Convolver *sensors_convolver(const Plant *plant, const Responses *responses, Error *error) {
    Setup setup = {plant->rate, plant->period, plant->threads, plant->gpu};
    if (convolver_cost(responses, &setup) < SMALL_CONVOLVER)
        setup.gpu = nullptr;
    return convolver_create(responses, &setup, error);
}

// Nothing answers within a period, so the responses are advanced by one and fed the block before.
static bool sensors_init_echo(Sensors *sensors, const Paths *paths, Arena *arena, Error *error) {
    const Plant *plant = sensors->plant;
    const Responses *parts[] = {&paths->feedback, &paths->control, plant->paths};
    int count = paths->observer.senders ? 3 : 1, period = plant->period;
    Responses echo = {plant->rate, plant->speakers, .length = 1};
    for (int i = 0; i < count; i++) {
        echo.receivers += parts[i]->senders ? parts[i]->receivers : 0;
        echo.length = MAX(echo.length, parts[i]->length - period);
    }
    if (!responses_allocate(&echo, error))
        return false;
    for (int speaker = 0; speaker < plant->speakers; speaker++)
        for (int i = 0, row = 0; i < count; i++)
            for (int n = 0; parts[i]->senders && n < parts[i]->receivers; n++, row++)
                if (parts[i]->length > period)
                    memcpy(responses_at(&echo, speaker, row),
                           responses_at(parts[i], speaker, n) + period,
                           (parts[i]->length - period) * sizeof(float));
    sensors->played = buffers_new(arena, plant->speakers, period);
    sensors->echoes = buffers_new(arena, echo.receivers, period);
    sensors->echo = sensors_convolver(plant, &echo, error);
    responses_free(&echo);
    return sensors->echo;
}

bool sensors_init(Sensors *sensors, const Plant *plant, const Paths *paths, int harmonics,
                  Arena *arena, Error *error) {
    *sensors = (Sensors){
        .plant = plant,
        .ref_ports = harmonics ? 0 : plant->refs,
        .mic_ports = paths->control.receivers,
        .harmonics = harmonics,
        .feedbacks = paths->feedback.senders ? paths->feedback.receivers : 0,
        .centred = buffers_new(arena, plant->refs + plant->mics, plant->period),
        .blockers = ARENA_NEW(arena, DcBlocker, plant->refs + plant->mics),
        .signals = ARENA_NEW(arena, const float *, plant->refs + plant->mics),
    };
    if (paths->observer.senders) {
        sensors->observed = buffers_new(arena, plant->mics, plant->period);
        if (!(sensors->observer = sensors_convolver(plant, &paths->observer, error)))
            return false;
    }
    return !(sensors->feedbacks || sensors->observer) ||
           sensors_init_echo(sensors, paths, arena, error);
}

void sensors_free(Sensors *sensors) {
    convolver_destroy(sensors->echo);
    convolver_destroy(sensors->observer);
}

// Harmonics of equal level, in Schroeder's phases so that their sum has no spike.
static void sensors_sing(Sensors *sensors, const Block *block, double frequency) {
    double cycles = frequency / sensors->plant->rate,
           level = TONE_LEVEL * sqrt(2.0 / sensors->harmonics);
    double phase = fmod(sensors->phase + cycles * block->skipped, 1);
    float *tone = memset(*sensors->centred, 0, block->frames * sizeof(float));
    for (int n = 1; n <= sensors->harmonics && cycles > 0 && n * cycles < 0.5; n++) {
        double angle = 2 * M_PI * n * phase + M_PI * n * n / sensors->harmonics;
        double turn = 2 * M_PI * n * cycles, twice_cosine = 2 * cos(turn);
        double now = level * sin(angle), before = level * sin(angle - turn);
        for (int t = 0; t < block->frames; t++) {
            double next = twice_cosine * now - before;
            tone[t] += now;
            before = now;
            now = next;
        }
    }
    sensors->phase = phase + cycles * block->frames;
    sensors->signals[0] = tone;
}

static const float *take_out(float *echo, const float *heard, int frames) {
    for (int t = 0; t < frames; t++)
        echo[t] = heard[t] - echo[t];
    return echo;
}

// The remote-microphone method: the noise alone at the real microphones gives the noise at the
// virtual ones, and the model adds what the loudspeakers do there.
static BlockStatus sensors_observe(Sensors *sensors, const Block *block) {
    float **real = sensors->echoes + sensors->feedbacks, **remote = real + sensors->mic_ports;
    for (int mic = 0; mic < sensors->mic_ports; mic++)
        take_out(real[mic], block->in[sensors->ref_ports + mic], block->frames);
    BlockStatus status = convolver_process(sensors->observer, (const float *const *)real,
                                           sensors->observed, block->deadline);
    for (int mic = 0; mic < sensors->plant->mics; mic++) {
        for (int t = 0; t < block->frames; t++)
            sensors->observed[mic][t] += remote[mic][t];
        sensors->signals[sensors->plant->refs + mic] = sensors->observed[mic];
    }
    return status;
}

static BlockStatus sensors_unmix(Sensors *sensors, const Block *block, int lag) {
    const Plant *plant = sensors->plant;
    for (int speaker = 0; speaker < plant->speakers; speaker++)
        history_read(plant->history, plant->history->inputs + speaker,
                     plant->history->written - plant->period - lag, plant->period,
                     sensors->played[speaker]);
    BlockStatus status = convolver_process(sensors->echo, (const float *const *)sensors->played,
                                           sensors->echoes, block->deadline);
    for (int ref = 0; ref < sensors->feedbacks; ref++)
        sensors->signals[ref] = take_out(sensors->echoes[ref], block->in[ref], block->frames);
    BlockStatus observed = sensors->observer ? sensors_observe(sensors, block) : BLOCK_DONE;
    return MAX(status, observed);
}

// A one-pole high-pass, since nothing that the filter learns would keep DC from the loudspeakers.
static void sensors_centre(Sensors *sensors, int channel) {
    const Plant *plant = sensors->plant;
    float *offset = &sensors->blockers[channel].offset;
    *offset = ISA_PICK(sample_loops)
                  ->centre(sensors->centred[channel], sensors->signals[channel], plant->period,
                           *offset, 2 * M_PI * DC_EDGE / plant->rate);
    sensors->signals[channel] = sensors->centred[channel];
}

// DC at a microphone only disturbs learning, and there may be a thousand of them, so each goes
// through the high-pass from the time that it shows any.
static bool blocker_needed(DcBlocker *blocker, float sample) {
    if (blocker->active)
        return true;
    blocker->mean += (sample - blocker->mean) / 32;
    blocker->square += (sample * sample - blocker->square) / 32;
    return blocker->active = blocker->mean * blocker->mean > 0.35f * blocker->square;
}

BlockStatus sensors_process(Sensors *sensors, const Block *block, int lag, double frequency) {
    const Plant *plant = sensors->plant;
    memcpy(sensors->signals, block->in, sensors->ref_ports * sizeof *block->in);
    if (!sensors->observer)
        memcpy(sensors->signals + plant->refs, block->in + sensors->ref_ports,
               plant->mics * sizeof *block->in);
    if (sensors->harmonics)
        sensors_sing(sensors, block, frequency);
    BlockStatus status = sensors->echo ? sensors_unmix(sensors, block, lag) : BLOCK_DONE;
    for (int ref = 0; ref < sensors->ref_ports; ref++)
        sensors_centre(sensors, ref);
    for (int mic = plant->refs; mic < plant->refs + plant->mics; mic++)
        if (blocker_needed(&sensors->blockers[mic], sensors->signals[mic][0]))
            sensors_centre(sensors, mic);
    return status;
}
