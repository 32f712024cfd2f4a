// How an engine speaks: messages that go out over OSC live, and to the command offline.
#pragma once

#include "common/base/base.h"

// Describes one native message. The host also answers a query with its latest value.
typedef struct {
    const char *name;
    const char *types; // of i, f and s; "f*" is any number of floats, "if*" an int and then those
    const char *unit, *help;
} Meter;

enum { DIALECT_NATIVE, MAX_MESSAGE_FIELDS = 8, MAX_MESSAGE_FLOATS = 8192 };

typedef struct {
    const char *address; // "doa" goes under the client's name; "/adm/obj/1/aed" goes as it is
    const char *types;   // one letter per field; nullptr for none
    union {
        int i;
        float f;
        const char *s;
    } fields[MAX_MESSAGE_FIELDS];
    const float *floats; // follow the fields
    int float_count;
} Message;

#define NO_FRAME INT64_MIN

typedef struct Report Report;
struct Report {
    bool meters_due;   // true ten times per second of audio
    unsigned dialects; // bit N is set while someone listens in dialect N

    // Sends messages to the listeners of one dialect: as one bundle time-tagged at `frame`, or one
    // by one for NO_FRAME.
    void (*send)(Report *, int dialect, int64_t frame, const Message *, int count);
    // Records that the engine itself changed a bool, int, real or choice parameter.
    void (*set)(Report *, const char *name, double value);
    // Tells the user and the listeners that something begun earlier has gone wrong.
    void (*warn)(Report *, const char *text);

    // The engine sets `finished` to end the run, and `error` too if it failed.
    bool finished;
    Error error;
};

static inline void report_message(Report *report, Message message) {
    report->send(report, DIALECT_NATIVE, NO_FRAME, &message, 1);
}

static inline void report_floats(Report *report, const char *name, const float *values, int count) {
    report_message(report, (Message){.address = name, .floats = values, .float_count = count});
}

static inline void report_float(Report *report, const char *name, float value) {
    report_message(report, (Message){.address = name, .types = "f", .fields = {{.f = value}}});
}

static inline void report_int(Report *report, const char *name, int value) {
    report_message(report, (Message){.address = name, .types = "i", .fields = {{.i = value}}});
}

static inline void report_text(Report *report, const char *name, const char *text) {
    report_message(report, (Message){.address = name, .types = "s", .fields = {{.s = text}}});
}
