// Weighs cells. None of it depends on the level: a cell counts if one plane wave explains it far
// better than diffuse sound does, and if it is an onset or else steady.
#include "clients/localizer/analysis/evidence.h"

#include <string.h>

// A cell's weight grows from 0 to 1 as its form dips from the first of these to the second.
constexpr float SHALLOW = SHALLOWEST_DIP;
constexpr float DEEP = 0.05F;
constexpr float CLEAR = 0.15F; // from here on, a frame's cell may count without being steady
// Likewise for its steadiness, and for the frame's form where it backs a direction.
constexpr float UNSTEADY = 0.25F;
constexpr float STEADY = 0.6F;
constexpr float UNBACKED = 0.85F;
constexpr float BACKED = 0.45F;

// A source needs some support outright, and also a share of all the weight of its kind: more than
// chance or an echo gives to one direction.
constexpr float ONSET_SUPPORT = 1.5F;
constexpr float ONSET_SHARE = 0.08F;
constexpr float FRAME_SUPPORT = 1;
constexpr float FRAME_SHARE = 0.03F;
constexpr float FRAME_BLUR_SHARE = 0.3F;
constexpr float MVDR_SUPPORT = 0.6F;
constexpr float LEAST_TRUST = 0.15F; // in an onset, at any frequency

// A form that is less even than this dips by chance; one source gives 2/3.
constexpr float EVEN = 0.5F;
constexpr float EVEN_IF_STEADY = 0.8F;

constexpr double FRESH = 0.12; // seconds for which an onset speaks for its bin
constexpr float EDGE = 2e-3F;  // of the next part's energy
constexpr float TONAL = 30;    // times the energy of the bins beside it

// The newest part's energy over the frame's mean.
constexpr float FADING = 0.1F;
constexpr float LASTING = 0.4F;

void evidence_init(Evidence *evidence, const Plan *plan, Arena *arena) {
    const Observation *o = &plan->observation;
    *evidence = (Evidence){.plan = plan,
                           .loops = ISA_PICK(analysis_loops),
                           .count = o->parts + 1,
                           .chance = ARENA_NEW(arena, float, o->stride),
                           .trust = ARENA_NEW(arena, float, o->stride),
                           .response = ARENA_NEW(arena, float, 2 * o->channels * o->stride),
                           .audible = audible_make(plan, arena),
                           .spare = ARENA_NEW(arena, float, o->stride),
                           .level = ARENA_NEW(arena, float, o->stride)};
    for (int i = 0; i < evidence->count; i++)
        evidence->sets[i] = (CellSet){.cells = ARENA_NEW(arena, float, observation_set(o)),
                                      .weights = ARENA_NEW(arena, float, o->stride),
                                      .rest = ARENA_NEW(arena, float, o->stride),
                                      .energy = ARENA_NEW(arena, float, o->stride)};
    // Once an array is about a wavelength wide, its maps have false peaks, and small errors in
    // its model turn into large ones.
    const Array *array = plan->array;
    double waves = array->width * array->rate / array->block / SPEED_OF_SOUND;
    for (int bin = 0; evidence->trust && evidence->chance && bin < o->used; bin++) {
        evidence->trust[bin] = (float)(1 / (1 + pow(bin * waves * 1.5, 4)));
        evidence->chance[bin] = 1;
    }
}

void evidence_steer(Evidence *evidence, Point direction) {
    const Array *array = evidence->plan->array;
    int bins = array->ideal ? 1 : evidence->plan->observation.last + 1;
    array->loops->steer(array, direction, bins, evidence->response);
    array->loops->whiten(array, bins, true, evidence->response);
}

// 0 at `none`, 1 at `full`, and beyond.
static float ramp(float x, float none, float full) {
    float share = (x - none) * (1 / (full - none));
    return CLAMP(share, 0.F, 1.F);
}

static void set_copy(const Observation *o, CellSet *set, const float *cells) {
    for (int row = 0; row < CELL_FORM + o->channels * o->channels; row++)
        memcpy(set->cells + row * o->stride, cells + row * o->stride, o->used * sizeof(float));
}

static void onsets_weigh(Evidence *evidence, CellSet *set, double floor) {
    const Observation *o = &evidence->plan->observation;
    const float *dips = set->cells + CELL_DIP * o->stride,
                *rises = set->cells + CELL_RISE * o->stride;
    audible_find(&evidence->audible, set->energy, o->blocks, floor);
    audible_fit_hum(&evidence->audible, set->cells);
    audible_reject_hum(&evidence->audible, dips, 0.6F);
    audible_reject_echoes(&evidence->audible, set->energy);
    set->blur = 0;
    set->total = 0;
    for (int bin = o->first; bin <= o->last; bin++) {
        float rise = rises[bin] - LEAST_RISE, depth = ramp(dips[bin], SHALLOW, DEEP);
        float trust = LEAST_TRUST + (1 - LEAST_TRUST) * evidence->trust[bin];
        float weight = evidence->audible.marks[bin] * sqrtf(MAX(rise, 0)) * trust;
        set->weights[bin] = weight * depth;
        set->total += weight * depth;
        set->blur += weight * (1 - depth);
    }
}

// A part may end just as a sound enters the window. Those few samples give every bin the same
// direction, even in diffuse noise, so they are dropped once the next part shows what they were.
static void edges_drop(const Observation *o, CellSet *before, const CellSet *after) {
    before->total = 0;
    for (int bin = o->first; bin <= o->last; bin++) {
        if (before->energy[bin] < EDGE * after->energy[bin])
            before->weights[bin] = 0;
        before->total += before->weights[bin];
    }
}

// Sums the parts' energies into `level`, and leaves in `steadiness` the quietest pair of parts
// over the mean pair. Pairs, so that the beats between close tones do not count.
static void steadiness_find(Evidence *evidence, int64_t newest, float *steadiness) {
    const Observation *o = &evidence->plan->observation;
    float *level = evidence->level;
    for (int bin = 0; bin < o->used; bin++)
        level[bin] = 1e-30F, steadiness[bin] = INFINITY;
    for (int age = 0; age < o->parts; age++) {
        const float *energy = evidence->sets[(newest + o->parts - age) % o->parts].energy;
        const float *older = evidence->sets[(newest + o->parts - age - 1) % o->parts].energy;
        for (int bin = 0; bin < o->used; bin++)
            level[bin] += energy[bin];
        for (int bin = 0; age + 1 < o->parts && bin < o->used; bin++)
            steadiness[bin] = MIN(steadiness[bin], energy[bin] + older[bin]);
    }
    for (int bin = 0; bin < o->used; bin++)
        steadiness[bin] *= (float)o->parts / (2 * level[bin]);
}

// Seconds from the middle of the weighted cells' energy to the frame's end.
static double frame_age(const Evidence *evidence, const CellSet *frame) {
    const Observation *o = &evidence->plan->observation;
    double sum = 0;
    for (int bin = o->first; bin <= o->last; bin++)
        for (int part = 0; frame->weights[bin] > 0 && part < o->parts; part++)
            sum += frame->weights[bin] / evidence->level[bin] * evidence->sets[part].energy[bin] *
                   evidence->sets[part].age;
    return sum / (frame->total + 1e-20);
}

// Sound that is not steady is best left to its onsets, unless it goes on without any and does not
// fade like reverberation, or is a tone, whose few bins have too few of them.
static float bin_needs_the_frame(const Evidence *evidence, const CellSet *newest, int bin) {
    const Observation *o = &evidence->plan->observation;
    const float *level = evidence->level;
    float onsets = 0, beside = level[MIN(bin + GUARD_BINS, o->used - 1)];
    for (int part = 0; part < o->parts; part++)
        onsets += evidence->sets[part].age < FRESH ? evidence->sets[part].weights[bin] : 0;
    if (bin >= 2 + GUARD_BINS)
        beside = MAX(beside, level[bin - GUARD_BINS]);
    if (level[bin] > TONAL * beside)
        return 1;
    float lasting = ramp(newest->energy[bin] * (float)o->parts / level[bin], FADING, LASTING);
    return ramp(onsets, 0.5F, 0) * lasting * evidence->trust[bin];
}

static void frame_weigh(Evidence *evidence, CellSet *set, int64_t newest, double floor) {
    const Observation *o = &evidence->plan->observation;
    const float *dips = set->cells + CELL_DIP * o->stride;
    float *steadiness = set->energy;
    steadiness_find(evidence, newest, steadiness);
    audible_find(&evidence->audible, evidence->level, o->blocks * o->parts, floor);
    audible_fit_hum(&evidence->audible, set->cells);
    audible_reject_hum(&evidence->audible, dips, 1);
    set->total = set->blur = 0;
    for (int bin = o->first; bin <= o->last; bin++) {
        float depth = ramp(dips[bin], SHALLOW, DEEP);
        float steady = o->music ? 1 : ramp(steadiness[bin], UNSTEADY, STEADY);
        float clear = ramp(dips[bin], CLEAR, DEEP);
        if (clear > steady)
            clear *= bin_needs_the_frame(evidence, &evidence->sets[newest % o->parts], bin);
        set->weights[bin] = evidence->audible.marks[bin] * MAX(steady, clear) * depth;
        set->total += set->weights[bin];
        set->blur += set->weights[bin] * (1 - depth);
    }
    set->age = frame_age(evidence, set);
}

static void units_set(Evidence *evidence) {
    int parts = evidence->plan->observation.parts;
    float onsets = 0;
    for (int i = 0; i < parts; i++)
        onsets += evidence->sets[i].total + evidence->sets[i].blur;
    for (int i = 0; i < parts; i++)
        evidence->sets[i].unit = 1 / (ONSET_SUPPORT + ONSET_SHARE * onsets);
    for (CellSet *set = evidence->sets; set <= evidence->sets + parts; set++)
        for (set->reach = evidence->plan->observation.last + 1;
             set->reach > 0 && !(set->weights[set->reach - 1] > 0);)
            set->reach--;
    CellSet *frame = &evidence->sets[parts];
    frame->unit = 1 / (FRAME_SUPPORT + FRAME_SHARE * frame->total + FRAME_BLUR_SHARE * frame->blur);
}

// Diffuse sound is often weaker along one axis, such as the vertical. Its form then has one large
// eigenvalue, and dips on the whole ring around that axis. Bins that are not steady are discounted
// less for it, since three talkers look much the same.
static void chance_find(Evidence *evidence, const float *steadiness) {
    const Observation *o = &evidence->plan->observation;
    float *chance = evidence->chance;
    evidence->loops->evenness(o, evidence->plain, chance);
    for (int bin = 0, used = o->used; bin < used; bin++)
        chance[bin] /= EVEN + (EVEN_IF_STEADY - EVEN) * ramp(steadiness[bin], UNSTEADY, STEADY);
}

void evidence_add(Evidence *evidence, const float *cells, int64_t part, double floor) {
    const Observation *o = &evidence->plan->observation;
    const float *whole = cells + SET_FRAME * observation_set(o);
    for (int i = 0; i < o->parts; i++) { // what a gap in the input has left behind
        CellSet *stale = &evidence->sets[i];
        if (stale->part < part - o->parts) {
            memset(stale->energy, 0, o->used * sizeof(float));
            memset(stale->weights, 0, o->used * sizeof(float));
            stale->total = stale->blur = 0;
        }
    }
    CellSet *newest = &evidence->sets[part % o->parts], *frame = &evidence->sets[o->parts];
    newest->part = part;
    memcpy(newest->energy, whole + CELL_ENERGY * o->stride, o->used * sizeof(float));
    for (int i = 0; i < o->parts; i++)
        evidence->sets[i].age = ((double)(part - evidence->sets[i].part) + 0.5) *
                                evidence->plan->part / evidence->plan->array->rate;
    if (!o->music) {
        set_copy(o, newest, cells);
        onsets_weigh(evidence, newest, floor);
        edges_drop(o, &evidence->sets[(part + o->parts - 1) % o->parts], newest);
    }
    evidence->plain = o->music ? cells : whole;
    set_copy(o, frame, whole);
    frame_weigh(evidence, frame, part, floor);
    units_set(evidence);
    if (o->ideal)
        chance_find(evidence, frame->energy);
}

// Raises the values at the steered direction by as much as noise alone would lower them.
static void noise_discount(Evidence *evidence, float *values) {
    const Plan *plan = evidence->plan;
    const Observation *o = &plan->observation;
    float *chance = evidence->chance, *diffuse = evidence->spare;
    if (!o->ideal) {
        evidence->loops->values(o, plan->noises[NOISE_SENSOR], evidence->response, chance);
        evidence->loops->values(o, plan->noises[NOISE_DIFFUSE], evidence->response, diffuse);
        for (int bin = 0, used = o->used; bin < used; bin++)
            chance[bin] = MIN(chance[bin], diffuse[bin]);
    }
    for (int bin = 0, used = o->used; bin < used; bin++)
        values[bin] /= CLAMP(chance[bin], 1e-3F, 1.F);
}

const float *evidence_backing(Evidence *evidence, Point direction) {
    const Observation *o = &evidence->plan->observation;
    float *backing = evidence->level;
    evidence_steer(evidence, direction);
    evidence->loops->values(o, evidence->plain, evidence->response, backing);
    noise_discount(evidence, backing);
    float doubt = o->music ? 0.25F : 0; // a subspace is just as sharp when chance made it
    for (int bin = 0, used = o->used; bin < used; bin++)
        backing[bin] = ramp(backing[bin] + doubt, UNBACKED, BACKED);
    return backing;
}

void evidence_set_frame(Evidence *evidence, const float *cells, double floor) {
    const Observation *o = &evidence->plan->observation;
    evidence->plain = cells + SET_FRAME * observation_set(o);
    audible_find(&evidence->audible, evidence->plain + CELL_ENERGY * o->stride, o->blocks, floor);
    audible_fit_hum(&evidence->audible, evidence->plain);
}

double evidence_confirm(Evidence *evidence, Point direction) {
    const Observation *o = &evidence->plan->observation;
    float *values = evidence->level, support = 0;
    evidence_steer(evidence, direction);
    evidence->loops->values(o, evidence->plain, evidence->response, values);
    audible_reject_hum(&evidence->audible, values, 1);
    noise_discount(evidence, values);
    for (int bin = 0, used = o->used; bin < used; bin++)
        values[bin] = evidence->audible.marks[bin] * ramp(values[bin], SHALLOWEST_DIP, 0);
    for (int bin = o->first; bin <= o->last; bin++)
        support += values[bin];
    // With hardly more blocks than channels, some bins dip by chance.
    double freedom = MAX(o->blocks - o->channels + 1, 1);
    return support / (MVDR_SUPPORT * (1 + (o->last + 1 - o->first) / (freedom * freedom)));
}
