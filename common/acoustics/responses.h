// A matrix of impulse responses, stored as numbered files with one channel per receiver.
#pragma once

#include "common/base/base.h"

constexpr int MAX_SENDERS = 4096;
constexpr int MAX_RECEIVERS = 4096;
constexpr int MAX_RESPONSE_LENGTH = 1 << 21;

typedef struct {
    int rate, senders, receivers, length;
    float *taps; // [sender][receiver][length]
} Responses;

static inline float *responses_at(const Responses *responses, int sender, int receiver) {
    return responses->taps + ((size_t)sender * responses->receivers + receiver) * responses->length;
}

// Zeroed; the shape is already filled in.
bool responses_allocate(Responses *, Error *);
void responses_free(Responses *);
bool responses_copy(Responses *to, const Responses *from, Error *);

// Reads FOLDER/PREFIX1SUFFIX.wav, PREFIX2SUFFIX.wav, ..., padding to the longest. No such file
// gives zero senders; a gap in the numbers, or files that disagree, is an error.
bool responses_read(Responses *, const char *folder, const char *prefix, const char *suffix,
                    Error *);
// The same without the taps, which is quick.
bool responses_shape(Responses *, const char *folder, const char *prefix, const char *suffix,
                     Error *);
bool responses_write(const Responses *, const char *folder, const char *prefix, const char *suffix,
                     Error *);
// The number in such a file's name, or -1. Case, leading zeros and a "_", "-" or space before the
// number do not matter, and the ending may be that of another audio format.
long responses_number(const char *name, const char *prefix, const char *suffix);

// Changes the rate and keeps the frequency responses.
bool responses_resample(Responses *, int rate, Error *);
// Delays every response, or advances it by a negative delay, and cuts or pads it to `length`.
bool responses_reframe(Responses *, int delay, int length, Error *);

// A copy, longer by the delay.
bool responses_delayed(Responses *to, const Responses *from, int delay, Error *);

// The tap at which the sound arrives: the first above `floor` and within 10 dB of the largest.
int responses_onset(const Responses *, int sender, int receiver, double floor);
