// The meters: written by the supervisor's thread, and read by the control thread.
#pragma once

#include "clients/anc/supervisor/monitor.h"
#include "common/dsp/fft.h"

#include <pthread.h>

constexpr int METER_BANDS = 100;
constexpr int METER_MICS = 8;
constexpr int STATE_LENGTH = 200;
enum { BEFORE, AFTER }; // without control, and with it

typedef struct {
    const Monitor *monitor;
    pthread_mutex_t lock;
    char state[STATE_LENGTH], state_sent[STATE_LENGTH];
    double penalty;
    int slip;
    float output_peak;
    double total[2], honesty;
    float *mic_power[2];
    float *mic_share; // of the watched microphones' noise, that each microphone hears

    // The spectra come from a few of the watched microphones.
    Fft *fft;
    int size, mics, newest;
    float *recent[2]; // [mic][size], circular
    float *window, *frame, *mic_levels;
    Complex *bins;
    float bands[2][METER_BANDS];
} Meters;

void meters_init(Meters *, Monitor *);
void meters_free(Meters *);

// Takes in the monitor's last hop. `honesty` scales its estimate of the noise, which is too high
// when the model is wrong. `uncontrolled` says that the loudspeakers are silent.
void meters_listen(Meters *, double honesty, bool uncontrolled);
void meters_set_state(Meters *, const char *word, const char *reason, double penalty, int slip);

// Sends the state whenever it has changed, and everything when the meters are due.
void meters_report(Meters *, Report *);
