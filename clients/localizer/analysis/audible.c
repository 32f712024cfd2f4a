// Marks bins, and then unmarks those that only hold hum or echoes.
#include "clients/localizer/analysis/audible.h"

// An onset is an echo below this share of its bin's peak energy, which is let go in dB a second.
constexpr float ECHO = 0.01F;
constexpr double ECHO_RELEASE = 25;

// Above this, a flat array hears "the same on every input" from straight ahead of its face.
constexpr double HUM_LIMIT = 1000; // Hz

Audible audible_make(const Plan *plan, Arena *arena) {
    int stride = plan->observation.stride;
    return (Audible){plan, ISA_PICK(analysis_loops), ARENA_NEW(arena, float, stride),
                     ARENA_NEW(arena, float, stride), ARENA_NEW(arena, float, stride)};
}

// Leaked sound has the wrong frequency, and so the wrong direction.
void audible_find(Audible *audible, const float *energy, int blocks, double floor) {
    const Observation *o = &audible->plan->observation;
    bool hann = audible->plan->method != METHOD_MVDR;
    float sine = (float)o->block / 4; // what a full-scale sine puts in its bin
    float least = powf(10, (float)floor / 10) * sine * sine * (float)(blocks * o->channels);
    float loudest = energy[2 + audible->loops->highest(energy + 2, o->used - 2)];
    least = MAX(least, loudest * (hann ? 1e-7F : 1e-4F));
    least = MAX(least, MAX(energy[0], energy[1]) * (hann ? 1e-11F : 1e-5F)); // DC only rounds
    float *marks = audible->marks, *leaked = audible->hum, below = 0, above = 0;
    for (int up = 0, down = o->used - 1; down >= 0; up++, down--) {
        float lower = up >= 4 ? energy[up - 2] * 0.05F : 0,
              higher = up >= 2 ? energy[down + 2] * 0.05F : 0;
        marks[up] = below = MAX(below * 0.25F, lower);
        leaked[down] = above = MAX(above * 0.25F, higher);
    }
    for (int bin = 0, used = o->used; bin < used; bin++)
        marks[bin] = energy[bin] > MAX(MAX(marks[bin], leaked[bin]), least) ? 1.F : 0.F;
}

void audible_fit_hum(Audible *audible, const float *cells) {
    audible->loops->values(&audible->plan->observation, cells, audible->plan->common, audible->hum);
}

void audible_reject_hum(Audible *audible, const float *dips, float margin) {
    const Plan *plan = audible->plan;
    const Observation *o = &plan->observation;
    int last = o->last;
    if (point_length(plan->array->region.side) > 0)
        last = MIN(last, (int)(HUM_LIMIT * o->block / plan->array->rate));
    float *marks = audible->marks;
    for (int bin = o->first; bin <= last; bin++)
        marks[bin] *= audible->hum[bin] < margin * dips[bin] ? 0.F : 1.F;
}

// The last of a reverberation runs between two walls, in separate echoes that look like onsets.
void audible_reject_echoes(Audible *audible, const float *energy) {
    const Plan *plan = audible->plan;
    float release = (float)pow(10, -ECHO_RELEASE / 10 * plan->part / plan->array->rate);
    float *loudest = audible->loudest, *marks = audible->marks;
    for (int bin = 0, used = plan->observation.used; bin < used; bin++) {
        loudest[bin] = MAX(loudest[bin] * release, energy[bin]);
        marks[bin] *= energy[bin] < ECHO * loudest[bin] ? 0.F : 1.F;
    }
}
