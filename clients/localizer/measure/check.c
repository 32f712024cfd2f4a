// tacet-localizer check: names dead, swapped and inverted channels.
#include "clients/localizer/array/array.h"
#include "clients/localizer/measure/commands.h"
#include "clients/localizer/measure/wiring.h"
#include "common/measure/studio.h"

#include <stdio.h>

constexpr int USUAL_RATE = 48000;
constexpr int MOST_SAMPLES = 1 << 28;
constexpr int MOST_UNSEEN_NAMED = 6;

typedef struct {
    double azimuth, elevation, seconds;
} Options;

// From the default direction X, Y and Z hear the sound as 3 : 2 : 1, so that every fault shows.
static const Param rows[] = {
    ROW_REAL(Options, azimuth, START, 35, -360, 360, "degrees",
             "Where the sound comes from: 0 to the front, positive to the left"),
    ROW_REAL(Options, elevation, START, 15, -90, 90, "degrees", "Positive up"),
    ROW_REAL(Options, seconds, START, 5, 0.5, 120, "s", "How long to listen, without a FILE"),
};

static void steering_fill(const Array *array, const Invocation *invocation, float *response) {
    const Options *options = invocation->options;
    const LocalizerParams *params = invocation->settings->params;
    Rotation mounting = rotation_from_angles(params->yaw, params->pitch, params->roll);
    Point direction = direction_from_angles(options->azimuth, options->elevation);
    array_steer(array, rotation_undo(&mounting, direction), array->stride, response);
}

static int faults_print(const Verdict *verdict, int channels) {
    const Wiring *wiring = &verdict->wiring;
    int faults = 0, upright = 0, witness = 0;
    for (int input = 0; input < channels; input++)
        if (wiring->sign[input] > 0 && !verdict->unseen[input][input]) {
            upright++;
            witness = input;
        }
    for (int input = 0; input < channels; input++) {
        int carried = wiring->carries[input];
        if (carried > input && wiring->carries[carried] == input)
            printf("in_%d and in_%d are swapped\n", input + 1, carried + 1);
        else if (wiring->carries[carried] != input)
            printf("in_%d is swapped: it carries what belongs on in_%d\n", input + 1, carried + 1);
        if (wiring->sign[input] < 0 && upright == 1)
            printf("in_%d or in_%d is inverted\n", input + 1, witness + 1);
        else if (wiring->sign[input] < 1)
            printf("in_%d is %s\n", input + 1, wiring->sign[input] ? "inverted" : "dead");
        faults += carried != input || wiring->sign[input] < 1;
    }
    return faults;
}

static void unseen_tell(const Verdict *verdict, int channels) {
    int count = 0;
    for (int a = 0; a < channels; a++)
        for (int b = a; b < channels; b++) {
            if (!verdict->unseen[a][b] || count++ >= MOST_UNSEEN_NAMED)
                continue;
            if (a == b)
                say("from this direction, input %d hears too little to be checked", a + 1);
            else
                say("from this direction, inputs %d and %d sound alike", a + 1, b + 1);
        }
    if (count)
        say("check again from another direction, away from the array's axes");
}

static bool recording_judge(const Audio *audio, Array *array, const Invocation *invocation,
                            Error *error) {
    const LocalizerParams *params = invocation->settings->params;
    if (audio->channels != array->channels)
        return fail_input(error, "%s has %d channels, but the array has %d", invocation->operand,
                          audio->channels, array->channels);
    float *response = ARENA_NEW(&array->arena, float, 2 * array->channels * array->stride);
    if (!arena_check(&array->arena, error))
        return false;
    steering_fill(array, invocation, response);
    Verdict verdict;
    if (!wiring_check(audio, array, response, params->band_low, params->band_high, &verdict, error))
        return false;
    int faults = faults_print(&verdict, array->channels);
    if (!faults)
        printf("No fault found: the wiring explains %.0f%% of the sound\n", 100 * verdict.fit);
    fflush(stdout);
    unseen_tell(&verdict, array->channels);
    return !faults ||
           fail_system(error, "the wiring is wrong, unless the direction or the format is");
}

static bool live_check(const Invocation *invocation, Audio *audio, Array *array, Error *error) {
    const Options *options = invocation->options;
    const LocalizerParams *params = invocation->settings->params;
    bool known = array_open(array, params, USUAL_RATE, error); // for its number of channels
    Ports ports = {.count = {[LOCALIZER_IN] = array->channels}};
    array_close(array);
    *array = (Array){};
    Studio *studio = known ? studio_open(invocation->settings, &ports, error) : nullptr;
    if (!studio)
        return false;
    say("clap or speak for %g s, about a metre away at azimuth %g and elevation %g",
        options->seconds, options->azimuth, options->elevation);
    bool done = studio_record(studio, options->seconds, audio, error) &&
                array_open(array, params, audio->rate, error) &&
                recording_judge(audio, array, invocation, error);
    return studio_close(studio, done, error);
}

static bool check_run(const Invocation *invocation, Error *error) {
    Audio audio = {};
    Array array = {};
    bool done = invocation->operand
                    ? audio_read(&audio, invocation->operand, 0, MOST_SAMPLES, error) &&
                          array_open(&array, invocation->settings->params, audio.rate, error) &&
                          recording_judge(&audio, &array, invocation, error)
                    : live_check(invocation, &audio, &array, error);
    array_close(&array);
    audio_free(&audio);
    return done;
}

const Command check_command = {
    .name = "check",
    .summary = "Names dead, swapped and inverted channels, from a sound in a known direction",
    .operand = "[FILE]",
    .options = PARAM_TABLE(Options, rows),
    .run = check_run,
};
