// The supervisor's phases, and the ways between them.
//
//   RUNNING --error jumps--> CHECKING --explained--> mended, RUNNING
//   either --too loud--> HUSHED --no quieter--> RUNNING
//                               --quieter--> PROBING --> mended or restarted, RUNNING; or STOPPED
#pragma once

#include "clients/anc/supervisor/diagnosis.h"
#include "clients/anc/supervisor/drift.h"
#include "clients/anc/supervisor/meters.h"
#include "clients/anc/supervisor/supervisor.h"

constexpr double NEWS_SECONDS = 2.0; // for which the state tells of a mend or a restart

typedef enum { RUNNING, CHECKING, HUSHED, PROBING, STOPPED } Phase;

struct Supervisor {
    const Plant *plant;
    SupervisorOptions options;
    Monitor monitor;
    Diagnosis diagnosis;
    Meters meters;
    Watch watch;
    Drift drift;
    Conditions conditions;
    Orders orders;
    bool *reversed, *suspects;

    Phase phase;
    int64_t since;      // when the phase's orders reach the microphones
    int64_t settled_at; // when the room has forgotten the last fault
    int hops;           // that the phase has gathered
    Levels gathered, at_alarm;
    Alarm alarm;
    bool checked;      // the present jump has been looked into
    bool was_working;  // the filter cancelled well until shortly before the alarm
    bool was_useful;   // or at least some seconds before
    int64_t worked_at; // when it last did
    int64_t played_at; // when the outputs last were not silent
    double trips;
    char news[STATE_LENGTH];
    int64_t news_until, limited_until;
};

// Judges the hop that the monitor and the watch have just taken in.
void phase_advance(Supervisor *, Levels);
void phase_enter(Supervisor *, Phase);
// Forgives every trip, and runs again if it had stopped.
void phase_rearm(Supervisor *);
