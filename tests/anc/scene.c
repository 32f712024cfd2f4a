// Runs the room and the client block by block, with one block between them.
#include "tests/anc/scene.h"
#include "common/base/arena.h"
#include "common/dsp/random.h"
#include "common/dsp/samples.h"
#include "gpu/convolver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int TICKS_PER_SECOND = 200;
constexpr int TRAIL = 50;
constexpr int MOST_TICKS = 400 * TICKS_PER_SECOND;
constexpr int LINE = 16384;
constexpr double SOURCE_RMS = 0.01;
constexpr double HISS = 0.01;

typedef struct SceneParts {
    Script script;
    Arena arena;
    int rate, sources, speakers, mics;
    Responses model, feedback_model;
    Convolver *primary, *secondary, *feedback;
    Random random;
    Butterworth bands[SCENE_CHANNELS], burst_bands[SCENE_CHANNELS];
    Audio recording;
    float *source[SCENE_CHANNELS], *noise[SCENE_CHANNELS], *control[SCENE_CHANNELS];
    float *played[SCENE_CHANNELS], *line[SCENE_CHANNELS], *returned[SCENE_CHANNELS], *scratch;
    float room_gain; // from a source to a microphone, in the band
    int64_t frame;
    double *heard, *uncontrolled; // energy per tick
    double mic_heard[SCENE_CHANNELS], mic_uncontrolled[SCENE_CHANNELS];
} SceneParts;

static void copy_floats(float *to, int most, const Message *message) {
    memcpy(to, message->floats, MIN(message->float_count, most) * sizeof *to);
}

static void scene_hear(void *context, int64_t, const Message *message) {
    Scene *scene = context;
    const char *name = message->address;
    if (!strcmp(name, "attenuation"))
        scene->attenuation = message->fields[0].f;
    else if (!strcmp(name, "penalty"))
        scene->penalty = message->fields[0].f;
    else if (!strcmp(name, "solver_load"))
        scene->solver_load = message->fields[0].f;
    else if (!strcmp(name, "loop_slip"))
        scene->loop_slip = message->fields[0].i;
    else if (!strcmp(name, "mic_attenuation"))
        copy_floats(scene->mic_attenuation, SCENE_CHANNELS, message);
    else if (!strcmp(name, "spectrum_frequencies"))
        copy_floats(scene->frequencies, COUNT(scene->frequencies), message);
    else if (!strcmp(name, "spectrum_before"))
        copy_floats(scene->before, COUNT(scene->before), message);
    else if (!strcmp(name, "spectrum_after"))
        copy_floats(scene->after, COUNT(scene->after), message);
    else if (!strcmp(name, "state") && strcmp(scene->state, message->fields[0].s) != 0) {
        size_t used = strlen(scene->states);
        snprintf(scene->state, sizeof scene->state, "%s", message->fields[0].s);
        snprintf(scene->states + used, sizeof scene->states - used, "%.2f %s\n", scene->seconds,
                 message->fields[0].s);
    }
}

static void convolver_replace(Convolver **convolver, const Responses *responses, int period,
                              bool inherit) {
    Convolver *old = *convolver;
    if (!responses->senders)
        return;
    assert_ok(*convolver =
                  convolver_create(responses, &(Setup){responses->rate, period, 1}, &error));
    if (inherit)
        convolver_inherit(*convolver, old);
    convolver_destroy(old);
}

static void scene_build_room(SceneParts *parts, bool inherit) {
    const Acoustics *room = parts->script.room;
    convolver_replace(&parts->primary, &room->sources, parts->script.period, inherit);
    convolver_replace(&parts->secondary, &room->speakers, parts->script.period, inherit);
    convolver_replace(&parts->feedback, &room->feedback, parts->script.period, inherit);
}

static void scene_open_client(Scene *scene) {
    SceneParts *parts = scene->parts;
    const Script *script = &parts->script;
    Settings *settings = settings_new(&anc_client);
    AncParams *params = settings->params;
    Responses *model = &parts->model, *feedback = &parts->feedback_model;
    assert_ok(responses_copy(model, script->model ?: &script->room->speakers, &error));
    assert_ok(responses_copy(feedback, &script->room->feedback, &error));
    int loop = script->period + script->latency;
    assert_ok(responses_reframe(model, loop, model->length + loop, &error));
    assert_ok(responses_reframe(feedback, loop, feedback->length + loop, &error));
    params->given_paths = script->own_paths ? nullptr : model;
    params->given_feedback = feedback;
    params->refs = parts->sources;
    params->taps = 8192;
    assert_ok(settings_set(settings, "backend", test_backend(), &error));
    assert_ok(
        settings_parse(settings, test_format("{%s}", script->settings ?: ""), nullptr, &error));
    assert_ok(scene->anc =
                  offline_open(settings, (OfflineFormat){parts->rate, script->period}, &error));
    settings_free(settings);
    scene->anc->listener = scene_hear;
    scene->anc->listener_context = scene;
}

static Butterworth scene_band(const SceneParts *parts) {
    return sound_band(parts->rate, parts->script.low, parts->script.high);
}

static float scene_room_gain(const SceneParts *parts) {
    Responses paths;
    assert_ok(responses_copy(&paths, &parts->script.room->sources, &error));
    int count = paths.senders * paths.receivers * paths.length;
    Butterworth band = scene_band(parts);
    butterworth_run(&band, paths.taps, count);
    double energy = ISA_PICK(sample_loops)->energy(paths.taps, count) / parts->mics;
    responses_free(&paths);
    return sqrt(energy * parts->rate / 2 / (parts->script.high - parts->script.low));
}

Scene *scene_open(Script script) {
    Scene *scene = memory_new(sizeof *scene);
    SceneParts *parts = scene->parts = memory_new(sizeof *parts);
    script.period = script.period ?: 256;
    script.low = script.low ?: 100;
    script.high = script.high ?: 1000;
    *parts = (SceneParts){.script = script,
                          .rate = script.room->speakers.rate,
                          .sources = script.room->sources.senders,
                          .speakers = script.room->speakers.senders,
                          .mics = script.room->speakers.receivers,
                          .random = {script.seed + 1}};
    for (int n = 0; n < MAX(MAX(parts->speakers, parts->mics), parts->sources); n++) {
        float **buffers[] = {parts->source, parts->noise,    parts->control,
                             parts->played, parts->returned, parts->line};
        for (int i = 0; i < COUNT(buffers); i++)
            buffers[i][n] =
                ARENA_NEW(&parts->arena, float, buffers[i] == parts->line ? LINE : MAX_PERIOD);
        parts->bands[n] = parts->burst_bands[n] = scene_band(parts);
        scene->speaker_gain[n] = scene->mic_gain[n] = 1;
    }
    parts->scratch = ARENA_NEW(&parts->arena, float, MAX_PERIOD);
    parts->heard = ARENA_NEW(&parts->arena, double, MOST_TICKS);
    parts->uncontrolled = ARENA_NEW(&parts->arena, double, MOST_TICKS);
    scene->source_gain = scene->ref_gain = 1;
    parts->room_gain = scene_room_gain(parts);
    if (script.sound == SOUND_HELICOPTER)
        parts->recording = sound_helicopter(parts->rate);
    scene_build_room(parts, false);
    scene_open_client(scene);
    return scene;
}

void scene_close(Scene *scene) {
    SceneParts *parts = scene->parts;
    offline_close(scene->anc);
    convolver_destroy(parts->primary);
    convolver_destroy(parts->secondary);
    convolver_destroy(parts->feedback);
    responses_free(&parts->model);
    responses_free(&parts->feedback_model);
    audio_free(&parts->recording);
    arena_free(&parts->arena);
    free(parts);
    free(scene);
}

static float white(SceneParts *parts) { return (random_uniform(&parts->random) - 0.5) * sqrt(12); }

// About unit power.
static void band_noise(SceneParts *parts, Butterworth *band, float *samples) {
    float gain = sqrt(parts->rate / 2.0 / (parts->script.high - parts->script.low));
    for (int t = 0; t < parts->script.period; t++)
        samples[t] = gain * white(parts);
    butterworth_run(band, samples, parts->script.period);
}

static float scene_rms(const SceneParts *parts) {
    return SOURCE_RMS * pow(10, parts->script.level / 20);
}

static void scene_sound(Scene *scene, int source) {
    SceneParts *parts = scene->parts;
    float *samples = parts->source[source], gain = scene->source_gain * scene_rms(parts);
    band_noise(parts, &parts->bands[source], samples);
    for (int t = 0; t < parts->script.period; t++) {
        int64_t frame = parts->frame + t;
        if (parts->script.sound == SOUND_HELICOPTER)
            samples[t] = parts->recording.samples[frame % parts->recording.frames];
        if (parts->script.sound == SOUND_HARMONICS)
            samples[t] = sound_harmonics((double)frame / parts->rate);
        samples[t] *= gain;
    }
}

static void scene_sound_room(Scene *scene) {
    SceneParts *parts = scene->parts;
    int period = parts->script.period, loop = period + parts->script.latency + scene->slip;
    for (int source = 0; source < parts->sources; source++)
        scene_sound(scene, source);
    for (int speaker = 0; speaker < parts->speakers; speaker++)
        for (int t = 0; t < period; t++)
            parts->played[speaker][t] =
                scene->speaker_gain[speaker] *
                parts->line[speaker][(parts->frame + t - loop + LINE) % LINE];
    const float *const *played = (const float *const *)parts->played;
    convolver_process(parts->primary, (const float *const *)parts->source, parts->noise,
                      NO_DEADLINE);
    convolver_process(parts->secondary, played, parts->control, NO_DEADLINE);
    if (parts->feedback)
        convolver_process(parts->feedback, played, parts->returned, NO_DEADLINE);
}

static void scene_record(Scene *scene, int mic, float *port) {
    SceneParts *parts = scene->parts;
    float rms = scene_rms(parts) * parts->room_gain;
    if (scene->burst)
        band_noise(parts, &parts->burst_bands[mic], parts->scratch);
    for (int t = 0; t < parts->script.period; t++) {
        double noise = parts->noise[mic][t], heard = noise + parts->control[mic][t];
        int64_t tick = (parts->frame + t) * TICKS_PER_SECOND / parts->rate;
        parts->heard[tick] += heard * heard;
        parts->uncontrolled[tick] += noise * noise;
        parts->mic_heard[mic] += heard * heard;
        parts->mic_uncontrolled[mic] += noise * noise;
        port[t] = scene->offset +
                  scene->mic_gain[mic] *
                      (heard + rms * (HISS * white(parts) + scene->burst * parts->scratch[t]));
    }
}

static void scene_play(Scene *scene, int speaker, const float *port) {
    SceneParts *parts = scene->parts;
    float *line = parts->line[speaker];
    for (int t = 0; t < parts->script.period; t++) {
        int64_t at = parts->frame + t + LINE;
        float sample = line[at % LINE] = port ? port[t] : 0;
        float bend = sample - 2 * line[(at - 1) % LINE] + line[(at - 2) % LINE];
        uint32_t bits;
        memcpy(&bits, &sample, sizeof bits);
        assert_true(isfinite(sample));
        scene->peak = MAX(scene->peak, fabsf(sample));
        scene->sharpest = MAX(scene->sharpest, fabsf(bend));
        scene->digest = random_at(scene->digest, bits);
    }
}

static void scene_step(Scene *scene, bool awake) {
    SceneParts *parts = scene->parts;
    Offline *anc = scene->anc;
    int period = parts->script.period, refs = anc->ports.count[ANC_REF];
    scene_sound_room(scene);
    for (int ref = 0; ref < refs; ref++)
        for (int t = 0; t < period; t++)
            anc->in[ref][t] =
                scene->offset +
                scene->ref_gain * (parts->source[ref][t] + parts->returned[ref][t]) +
                (scene->ref_hiss ? scene->ref_hiss * scene_rms(parts) * white(parts) : 0);
    for (int mic = 0; mic < parts->mics; mic++)
        scene_record(scene, mic,
                     mic < anc->ports.count[ANC_ERR] ? anc->in[refs + mic] : parts->scratch);
    if (awake)
        assert_ok(offline_step(anc, period, &error));
    else
        anc->frame += period;
    for (int speaker = 0; speaker < parts->speakers; speaker++)
        scene_play(scene, speaker, awake ? anc->out[speaker] : nullptr);
    parts->frame += period;
    scene->seconds = (double)parts->frame / parts->rate;
}

void scene_run(Scene *scene, double until) {
    memset(scene->parts->mic_heard, 0, sizeof scene->parts->mic_heard);
    memset(scene->parts->mic_uncontrolled, 0, sizeof scene->parts->mic_uncontrolled);
    while (scene->seconds < until)
        scene_step(scene, true);
}

void scene_skip(Scene *scene, int periods) {
    while (periods--)
        scene_step(scene, false);
}

void scene_change(Scene *scene, const char *messages) {
    assert_ok(offline_change(scene->anc, messages, &error));
}

void scene_move(Scene *scene, const Acoustics *room) {
    scene->parts->script.room = room;
    scene_build_room(scene->parts, true);
}

void scene_set_period(Scene *scene, int period) {
    scene->parts->script.period = period;
    scene_build_room(scene->parts, false);
    assert_ok(offline_set_period(scene->anc, period, &error));
}

static int tick_at(double seconds) { return lround(seconds * TICKS_PER_SECOND); }

static double ticks_level(const SceneParts *parts, int from, int to) {
    // Far below the hiss, nothing is louder than anything else.
    double floor = pow(0.01 * HISS * scene_rms(parts) * parts->room_gain, 2) * parts->rate;
    double heard = floor, uncontrolled = floor;
    for (int tick = MAX(from, 0); tick < to; tick++) {
        heard += parts->heard[tick];
        uncontrolled += parts->uncontrolled[tick];
    }
    return 10 * log10(heard / uncontrolled);
}

double scene_level(const Scene *scene, double from, double to) {
    return ticks_level(scene->parts, tick_at(from), tick_at(to));
}

double scene_mic_level(const Scene *scene, int mic) {
    return 10 * log10(scene->parts->mic_heard[mic] / scene->parts->mic_uncontrolled[mic]);
}

double scene_worst(const Scene *scene, double from, double to) {
    double worst = -INFINITY;
    for (int tick = tick_at(from); tick <= tick_at(to); tick++)
        worst = fmax(worst, ticks_level(scene->parts, tick - TRAIL, tick));
    return worst;
}

double scene_time_to(const Scene *scene, double level, double from, double to) {
    int tick = tick_at(to);
    while (tick >= tick_at(from) && ticks_level(scene->parts, tick - TRAIL, tick) <= level)
        tick--;
    return tick == tick_at(to) ? INFINITY : (tick + 1.0) / TICKS_PER_SECOND - from;
}

double scene_loud_seconds(const Scene *scene) {
    int longest = 0;
    for (int tick = 1, run = 0; tick <= tick_at(scene->seconds); tick++) {
        run = ticks_level(scene->parts, tick - TRAIL, tick) > 3 ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    return (double)longest / TICKS_PER_SECOND;
}
