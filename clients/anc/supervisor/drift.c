// Judges one interval after another by its error and its output.
#include "clients/anc/supervisor/drift.h"

constexpr double INTERVAL = 1.5;      // seconds
constexpr double LESS_ERROR = 0.95;   // 0.2 dB
constexpr double WORTH_EASING = 0.76; // 1.2 dB
constexpr double MORE_OUTPUT = 1.26;  // 1 dB
constexpr double MORE_ERROR = 1.26;
constexpr double CREEP = 1.06; // 0.25 dB
constexpr double SAME_OUTPUT = 1.06;
constexpr double SCAR = 1.5;        // of the error before a jump
constexpr double LEAST_SCAR = 0.01; // of the noise

constexpr double LEAST_DOUBT = 0.03;
constexpr double FIRST_DOUBT = 0.3;
constexpr double MOST_DOUBT = 0.8;
constexpr double MOST_FIRST_PENALTY = 0.1;
constexpr double MOST_PENALTY = 1.5;
constexpr double LEAST_PACE = 0.02;
constexpr double LEAST_HONESTY = 0.5;
constexpr double DOUBT_EASING = 0.6;
constexpr double GENTLE_EASING = 0.85;
constexpr double BOLD_EASING = 0.3;

constexpr int TRIAL_INTERVALS = 2;
constexpr int RECOVERY_INTERVALS = 3;
constexpr int EXCUSED_INTERVALS = 6;
constexpr int CALM_INTERVALS = 40;
constexpr int MOST_RELAPSES = 6;

Drift drift_begin(double penalty) {
    return (Drift){.doubt = FIRST_DOUBT, .penalty = penalty, .least_doubt = LEAST_DOUBT, .pace = 1};
}

void drift_restart(Drift *drift) {
    drift->sum = (Levels){};
    drift->seconds = drift->error = drift->last_output = drift->smooth_error = drift->calm = 0;
}

// The room may as well have changed back, so a mild penalty is lifted until the scar shows again.
// Another jump meanwhile brings it back at once.
void drift_doubt(Drift *drift) {
    if (drift->lifted) {
        drift->penalty = drift->lifted;
        drift->lifted = 0;
    } else if (!drift->penalty) {
        drift->before_jump = drift->error ?: drift->before_jump;
    } else if (drift->before_jump && !drift->since_jump && drift->penalty <= MOST_FIRST_PENALTY) {
        drift->lifted = drift->penalty;
        drift->penalty = 0;
    }
    drift->doubt = MOST_DOUBT;
    drift->since_jump = 1;
    drift->patient = drift->anchored = false;
    drift->eased_from = drift->relapses = 0;
    drift_restart(drift);
}

// A relapse only undoes the last easing, and doubles the wait before the next.
void drift_raise(Drift *drift, double least) {
    drift->penalty = CLAMP(drift->eased_from ?: 3 * drift->penalty, least, MOST_PENALTY);
    drift->patient = drift->eased_from > 0;
    drift->relapses = MIN(drift->relapses + drift->patient, MOST_RELAPSES);
    drift->eased_from = drift->lifted = 0;
    drift->doubt = FIRST_DOUBT;
    drift_restart(drift);
}

// A penalty that is what keeps the error up comes down in bold steps, each of which must pay at
// once. After one that does not, it comes down gently and seldom, and goes back if the error creeps
// up.
static void drift_ease_penalty(Drift *drift, double error, double left) {
    drift->smooth_error += drift->smooth_error ? 0.25 * (error - drift->smooth_error) : error;
    if (drift->patient && drift->eased_from && drift->smooth_error > CREEP * drift->eased_error) {
        drift_raise(drift, 0);
        return;
    }
    if (++drift->calm < (drift->patient ? CALM_INTERVALS << drift->relapses : TRIAL_INTERVALS))
        return;
    drift->calm = 0;
    if (!drift->patient && drift->eased_from && error > WORTH_EASING * drift->eased_error) {
        drift->penalty = drift->eased_from;
        drift->eased_from = 0;
        drift->patient = true;
        return;
    }
    drift->eased_from = drift->penalty;
    drift->eased_error = drift->patient ? drift->smooth_error : error;
    drift->penalty *= drift->patient ? GENTLE_EASING : BOLD_EASING;
    if (drift->penalty < left / 4)
        drift->penalty = 0;
}

// A jump that learning has not undone is a room that no longer matches its paths.
static bool drift_scarred(Drift *drift, double error, double left) {
    if (!drift->since_jump || drift->since_jump++ < RECOVERY_INTERVALS)
        return false;
    drift->since_jump = 0;
    drift->lifted = 0;
    return !drift->penalty && drift->before_jump && error > SCAR * drift->before_jump &&
           left > LEAST_SCAR;
}

// On sound paths too the output grows for a while, as the doubt eases or the last of the filter is
// learnt. Doubt costs far less than a penalty, so that is tried for as long as the error holds.
static bool drift_excuse(Drift *drift, double error, double output) {
    if (drift->penalty || drift->since_jump)
        return false;
    if (drift->doubt < FIRST_DOUBT / 3) {
        drift->doubt = drift->least_doubt = FIRST_DOUBT / 2;
        drift_restart(drift);
        return true;
    }
    if (error > MORE_ERROR * drift->error)
        return false;
    drift->doubt = MAX(drift->doubt, FIRST_DOUBT);
    if (++drift->excuses % EXCUSED_INTERVALS == 0)
        drift->output = output;
    return true;
}

// More output that buys nothing is a runaway, long before it is heard. A model is about as wrong as
// the share of the noise that is left, and a penalty of twice that holds it. After a scar the
// filter is as good as that model will make it, and is anchored there until the room moves on.
static void drift_judge(Drift *drift, Levels sum) {
    double error = sum.error / sum.reference, output = sum.output / sum.reference;
    double left = MIN(sum.error / (sum.noise + 1e-30), MOST_FIRST_PENALTY);
    bool gaining = error < LESS_ERROR * drift->error;
    if (gaining || !drift->error) {
        drift->error = error;
        drift->output = output;
    }
    if (drift->anchored && error > SCAR * drift->error) {
        drift_doubt(drift);
        return;
    }
    bool runaway = output > MORE_OUTPUT * drift->output && error > drift->error;
    if (runaway && drift_excuse(drift, error, output))
        return;
    if (drift_scarred(drift, error, left) || runaway) {
        drift_raise(drift, MIN(2 * left, MOST_FIRST_PENALTY));
        drift->anchored |= !runaway;
        return;
    }
    if (drift->penalty)
        drift_ease_penalty(drift, error, left);
    else if (!drift->since_jump && (gaining || output < SAME_OUTPUT * drift->last_output))
        drift->doubt = MAX(DOUBT_EASING * drift->doubt, drift->least_doubt);
    drift->anchored &= drift->penalty > 0;
    drift->last_output = output;
}

// On noise that the reference does not explain, an LMS filter only adds its own jitter, in
// proportion to its step.
static void drift_set_pace(Drift *drift, Levels sum) {
    if (sum.error > 1.03 * sum.noise)
        drift->pace = MAX(drift->pace / 4, LEAST_PACE);
    else if (sum.error < 0.9 * sum.noise)
        drift->pace = MIN(4 * drift->pace, 1);
}

void drift_listen(Drift *drift, Levels levels, double hop_seconds) {
    levels_add(&drift->sum, 1, levels, 1);
    drift->seconds += hop_seconds;
    if (drift->seconds < INTERVAL)
        return;
    Levels sum = drift->sum;
    drift->sum = (Levels){};
    drift->seconds = 0;
    drift_set_pace(drift, sum);
    drift->noise = sum.noise / sum.reference;
    if (!drift->penalty && !drift->since_jump)
        drift->sound_noise = drift->noise;
    drift_judge(drift, sum);
}

double drift_honesty(const Drift *drift) {
    return drift->penalty && drift->sound_noise
               ? CLAMP(drift->sound_noise / drift->noise, LEAST_HONESTY, 1)
               : 1;
}
