// The order of the takes, and their averages.
#include "common/measure/sounder.h"

#include "common/dsp/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int MOST_SPOILT = 20;
constexpr int MOST_ATTEMPTS = 3;
// Seconds to wait for the first connection, and for each further one.
constexpr double FIRST_PATIENCE = 10;
constexpr double NEXT_PATIENCE = 2;

typedef enum { STAGE_CONNECTING, STAGE_SILENCE, STAGE_PLAYING, STAGE_DONE, STAGE_FAILED } Stage;

struct Sounder {
    SounderPlan plan;
    Stage stage;
    Error failure;
    Deck *deck;
    Stimulus stimulus;
    Findings findings;
    const SampleLoops *loops;

    int connections;
    int64_t changed; // when `connections` last did
    int output, repeat, spoilt, attempts;
    double quiet, best; // the error's power that the silence predicts, and the best attempt's

    Arena arena;
    float *offsets; // [input]: DC
    float *sums[2]; // [input][frame]: the two halves of the takes
    float *scratch; // [frame]
    float *noise;   // [input], of this attempt
};

bool sounder_level_check(double level, double limit, Error *error) {
    return level <= limit ||
           fail_input(error, "a level of %g dBFS is above the limit of %g dBFS", level, limit);
}

Sounder *sounder_create(const SounderPlan *plan, Error *error) {
    Sounder *sounder = memory_new(sizeof *sounder);
    *sounder = (Sounder){*plan, .loops = ISA_PICK(sample_loops)};
    int inputs = plan->inputs, outputs = plan->outputs;
    int window = plan->window ? plan->window : (int)(0.35 * plan->rate) + 4 * plan->period;
    Findings *findings = &sounder->findings;
    findings->responses = (Responses){plan->rate, outputs, inputs, window};
    if (responses_allocate(&findings->responses, error) &&
        stimulus_init(&sounder->stimulus, plan->kind, plan->rate, plan->seconds, window, error)) {
        Arena *arena = &sounder->arena;
        size_t frames = sounder->stimulus.frames;
        findings->noise = ARENA_NEW(arena, float, outputs *inputs);
        findings->clipped = ARENA_NEW(arena, bool, inputs);
        findings->unconnected = ARENA_NEW(arena, bool, inputs + outputs);
        sounder->offsets = ARENA_NEW(arena, float, inputs);
        sounder->noise = ARENA_NEW(arena, float, inputs);
        sounder->scratch = ARENA_NEW(arena, float, frames);
        for (int i = 0; i < 2; i++)
            sounder->sums[i] = ARENA_NEW(arena, float, inputs *frames);
        if (arena_check(arena, error))
            sounder->deck = deck_create(plan->rate, inputs, outputs, (int)frames, error);
    }
    if (sounder->deck)
        return sounder;
    sounder_destroy(sounder);
    return nullptr;
}

void sounder_destroy(Sounder *sounder) {
    if (!sounder)
        return;
    deck_destroy(sounder->deck);
    stimulus_free(&sounder->stimulus);
    responses_free(&sounder->findings.responses);
    arena_free(&sounder->arena);
    free(sounder);
}

Deck *sounder_deck(const Sounder *sounder) { return sounder->deck; }

static float sounder_gain(const Sounder *sounder) {
    return (float)pow(10, sounder->plan.level / 20);
}

static int sign_of(int repeat) { return repeat % 2 ? -1 : 1; }

// With four takes or more each half holds both signs, so that even distortion cancels within it.
static int half_of(const Sounder *sounder, int repeat) {
    return (sounder->plan.repeats < 4 ? repeat : repeat / 2) % 2;
}

static int half_size(const Sounder *sounder, int half) {
    int size = 0;
    for (int repeat = 0; repeat < sounder->plan.repeats; repeat++)
        size += half_of(sounder, repeat) == half;
    return size;
}

static double response_power(Sounder *sounder, const float *recording) {
    int window = sounder->stimulus.window;
    return sounder->loops->energy(stimulus_deconvolve(&sounder->stimulus, recording), window) /
           window;
}

static void connections_await(Sounder *sounder) {
    const SounderPlan *plan = &sounder->plan;
    int connections = 0;
    for (int port = plan->optional_inputs; port < plan->inputs + plan->outputs; port++)
        connections += deck_connected(sounder->deck, port);
    if (!sounder->changed || connections != sounder->connections)
        sounder->changed = clock_now();
    sounder->connections = connections;
    if (connections == plan->inputs + plan->outputs - plan->optional_inputs ||
        1e-9 * (double)(clock_now() - sounder->changed) >
            (connections ? NEXT_PATIENCE : FIRST_PATIENCE)) {
        sounder->stage = STAGE_SILENCE;
        deck_start(sounder->deck, (Take){});
    }
}

static void silence_analyse(Sounder *sounder) {
    int frames = sounder->stimulus.frames;
    double share = (1.0 / half_size(sounder, 0) + 1.0 / half_size(sounder, 1)) / 4;
    for (int input = 0; input < sounder->plan.inputs; input++) {
        const float *heard = deck_recording(sounder->deck) + (size_t)input * frames;
        double sum = 0;
        for (int t = 0; t < frames; t++)
            sum += heard[t];
        sounder->offsets[input] = (float)(sum / frames);
        for (int t = 0; t < frames; t++)
            sounder->scratch[t] = (heard[t] - sounder->offsets[input]) / sounder_gain(sounder);
        if (input >= sounder->plan.optional_inputs)
            sounder->quiet += share * response_power(sounder, sounder->scratch);
    }
    sounder->stage = STAGE_PLAYING;
}

static void take_add(Sounder *sounder) {
    int frames = sounder->stimulus.frames, half = half_of(sounder, sounder->repeat);
    float weight =
        0.5f * sign_of(sounder->repeat) / (sounder_gain(sounder) * half_size(sounder, half));
    for (int i = 0; i < 2 && !sounder->repeat; i++)
        memset(sounder->sums[i], 0, sizeof(float) * frames * sounder->plan.inputs);
    for (int input = 0; input < sounder->plan.inputs; input++) {
        const float *heard = deck_recording(sounder->deck) + (size_t)input * frames;
        float *sum = sounder->sums[half] + (size_t)input * frames, offset = sounder->offsets[input];
        for (int t = 0; t < frames; t++)
            sum[t] += weight * (heard[t] - offset);
        sounder->findings.clipped[input] |= sounder->loops->peak(heard, frames) >= CLIP_LEVEL;
    }
    sounder->repeat++;
}

static const float *sums_combine(Sounder *sounder, int input, float sign) {
    size_t frames = sounder->stimulus.frames;
    for (size_t t = 0; t < frames; t++)
        sounder->scratch[t] =
            sounder->sums[0][input * frames + t] + sign * sounder->sums[1][input * frames + t];
    return sounder->scratch;
}

// Keeps this attempt if it is the best so far. True if it is as good as the silence promised, or
// 40 dB clean; otherwise something disturbed it.
static bool attempt_analyse(Sounder *sounder) {
    const SounderPlan *plan = &sounder->plan;
    int window = sounder->stimulus.window;
    double noise = 0, signal = 0;
    for (int input = 0; input < plan->inputs; input++) {
        sounder->noise[input] = (float)response_power(sounder, sums_combine(sounder, input, -1));
        noise += input >= plan->optional_inputs ? sounder->noise[input] : 0;
    }
    if (sounder->attempts++ && noise >= sounder->best)
        return false;
    sounder->best = noise;
    for (int input = 0; input < plan->inputs; input++) {
        const float *taps =
            stimulus_deconvolve(&sounder->stimulus, sums_combine(sounder, input, 1));
        memcpy(responses_at(&sounder->findings.responses, sounder->output, input), taps,
               sizeof(float) * window);
        sounder->findings.noise[sounder->output * plan->inputs + input] = sounder->noise[input];
        signal +=
            input >= plan->optional_inputs ? sounder->loops->energy(taps, window) / window : 0;
    }
    return noise <= 10 * sounder->quiet + 1e-4 * signal;
}

static void take_finish(Sounder *sounder) {
    if (deck_spoilt(sounder->deck)) {
        if (++sounder->spoilt < MOST_SPOILT)
            return;
        sounder->stage = STAGE_FAILED;
        error_set(&sounder->failure, ERROR_SYSTEM,
                  "JACK lost frames in %d takes in a row: use a longer period or a quieter machine",
                  MOST_SPOILT);
        return;
    }
    sounder->spoilt = 0;
    take_add(sounder);
    if (sounder->repeat < sounder->plan.repeats)
        return;
    sounder->repeat = 0;
    if (attempt_analyse(sounder) || sounder->attempts == MOST_ATTEMPTS) {
        sounder->output++;
        sounder->attempts = 0;
    }
}

// Passes over the outputs that nothing could hear.
static void take_begin(Sounder *sounder) {
    const SounderPlan *plan = &sounder->plan;
    bool *unconnected = sounder->findings.unconnected, listening = false;
    for (int input = 0; input < plan->inputs; input++) {
        unconnected[input] |= !deck_connected(sounder->deck, input);
        listening |= !unconnected[input] && input >= plan->optional_inputs;
    }
    for (; sounder->output < plan->outputs;
         sounder->output++, sounder->repeat = sounder->attempts = 0) {
        int port = plan->inputs + sounder->output;
        unconnected[port] = !deck_connected(sounder->deck, port);
        if (listening && !unconnected[port]) {
            float gain = sign_of(sounder->repeat) * sounder_gain(sounder);
            deck_start(sounder->deck, (Take){sounder->stimulus.signal, sounder->stimulus.length,
                                             sounder->output, gain});
            return;
        }
    }
    sounder->stage = STAGE_DONE;
}

bool sounder_serve(Sounder *sounder) {
    DeckState state = deck_state(sounder->deck);
    if (state != DECK_IDLE)
        return state == DECK_BUSY;
    if (sounder->stage == STAGE_CONNECTING) {
        connections_await(sounder);
        return true;
    }
    if (sounder->stage == STAGE_SILENCE)
        silence_analyse(sounder);
    else
        take_finish(sounder);
    if (sounder->stage == STAGE_PLAYING)
        take_begin(sounder);
    if (sounder->stage != STAGE_PLAYING)
        deck_stop(sounder->deck);
    return sounder->stage == STAGE_PLAYING;
}

double sounder_progress(const Sounder *sounder) {
    int repeats = sounder->plan.repeats;
    double takes = deck_progress(sounder->deck);
    if (sounder->stage >= STAGE_PLAYING)
        takes += 1 + sounder->output * repeats + sounder->repeat;
    return fmin(takes / (1 + sounder->plan.outputs * repeats), 1);
}

const Findings *sounder_findings(const Sounder *sounder, Error *error) {
    if (sounder->stage == STAGE_DONE)
        return &sounder->findings;
    if (sounder->stage == STAGE_FAILED)
        *error = sounder->failure;
    else
        error_set(error, ERROR_SYSTEM, "the measurement was stopped");
    return nullptr;
}
