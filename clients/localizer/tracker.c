// A constant-velocity Kalman filter per track, and the rules by which tracks begin and end.
#include "clients/localizer/tracker.h"

constexpr double AGILITY = 4 * DEGREE;      // change of speed, per root second
constexpr double FIRST_SPEED = 22 * DEGREE; // a second: how fast a new source may be moving
constexpr double SLOWING = 1.2; // seconds in which an unheard track's speed falls to 1 / e

// The mean over MEMORY seconds is reported while the filter is within STILL standard deviations of
// it and slower than CREEPING, and the filter itself from MOVING deviations or twice that speed on.
constexpr double MEMORY = 8;
constexpr double STILL = 3.5;
constexpr double MOVING = 6.5;
constexpr double CREEPING = 7 * DEGREE;
constexpr double DOUBT_SHARE = 0.3; // of the speed's deviation, which is added to CREEPING
constexpr double TRAIL = 12;        // degrees by which the mean may fall behind

constexpr double GATE = 25; // degrees from a track to a detection that belongs to it
// Seconds of a pause through which a track is still reported. Beside another source, which may only
// be masking it, that is longer by a share of the time for which it was heard, up to twice as long.
constexpr double COAST = 0.21;
constexpr double MASKED_SHARE = 0.25;
constexpr double CONFIRMING_SCORE = 0.6; // a step before a new track
constexpr double ECHO_SCORE = 1.25;      // starts a track beside a stronger one

static Point direction_between(Point from, Point to, double share) {
    return point_unit(point_add(point_scale(from, 1 - share), to, share));
}

static void track_move(Track *track, Point by) {
    track->direction = point_unit(point_add(track->direction, by, 1));
    track->velocity = point_across(track->velocity, track->direction);
}

static void track_predict(Track *track, double seconds, bool heard) {
    double *p = track->variance, noise = AGILITY * AGILITY * seconds;
    track_move(track, point_scale(track->velocity, fmin(seconds, SLOWING)));
    if (!heard)
        track->velocity = point_scale(track->velocity, exp(-seconds / SLOWING));
    p[0] += seconds * (2 * p[1] + seconds * (p[2] + noise / 3));
    p[1] += seconds * (p[2] + noise / 2);
    p[2] += noise;

    track->weight *= exp(-seconds / MEMORY);
    double apart = direction_distance(track->resting, track->direction);
    if (apart > TRAIL)
        track->resting = direction_between(track->direction, track->resting, TRAIL / apart);
}

// Where the track was `age` seconds ago.
static Point track_then(const Track *track, double age) {
    return point_unit(point_add(track->direction, track->velocity, -age));
}

static void track_correct(Track *track, const Detection *detection) {
    double *p = track->variance, age = detection->age, doubt = pow(detection->error, 2);
    double angle = p[0] - age * p[1], rate = p[1] - age * p[2]; // covariances with the detection
    double spread = angle - age * rate + doubt;
    Point miss = point_add(detection->direction, track_then(track, age), -1);
    track->velocity = point_add(track->velocity, miss, rate / spread);
    track_move(track, point_scale(miss, angle / spread));
    p[0] -= angle * angle / spread;
    p[1] -= angle * rate / spread;
    p[2] -= rate * rate / spread;

    track->weight += 1 / doubt;
    Point pull = point_add(detection->direction, track->resting, -1);
    track->resting = point_unit(point_add(track->resting, pull, 1 / doubt / track->weight));
}

static void track_place(Track *track, const Detection *detection) {
    track->direction = track->resting = detection->direction;
    track->velocity = (Point){};
    track->variance[0] = pow(detection->error, 2);
    track->weight = 1 / track->variance[0];
    track->variance[1] = 0;
    track->variance[2] = FIRST_SPEED * FIRST_SPEED;
}

// The closest track within the gate, or nullptr.
static Track *track_nearest(Tracker *tracker, const Detection *detection) {
    Track *nearest = nullptr;
    double least = GATE;
    for (Track *track = tracker->tracks; track < tracker->tracks + MAX_SOURCES; track++) {
        double distance =
            track->id ? direction_distance(track_then(track, detection->age), detection->direction)
                      : INFINITY;
        if (distance < least && track->heard < tracker->time)
            least = distance, nearest = track;
    }
    return nearest;
}

// Beside a stronger source it needs a higher score, as it may be that one's echo. And it must have
// been there a step earlier, when it may have been no more than the edge of a burst of noise.
static bool is_new_source(const Tracker *tracker, const TrackerRules *rules,
                          const Detections *found, int index) {
    const Detection *detection = &found->items[index];
    if (detection->score < (index ? ECHO_SCORE : 1))
        return false;
    for (const Track *track = tracker->tracks; track < tracker->tracks + MAX_SOURCES; track++)
        if (track->id && direction_distance(track->direction, detection->direction) < GATE)
            return false;
    for (int i = 0; i < tracker->before.count; i++)
        if (tracker->before.items[i].score > CONFIRMING_SCORE &&
            direction_distance(tracker->before.items[i].direction, detection->direction) < GATE / 2)
            return true;
    return !rules->smooth;
}

// A free slot, or that of the track which has been silent longest, or of a far weaker one.
static Track *slot_find(Tracker *tracker, const TrackerRules *rules, double score) {
    Track *found = nullptr;
    double least = score / 2;
    for (Track *track = tracker->tracks; track < tracker->tracks + rules->sources; track++) {
        if (!track->id)
            return track;
        double claim = track->heard < tracker->time ? track->heard - tracker->time : track->score;
        if (claim < least)
            least = claim, found = track;
    }
    return found;
}

static void tracks_advance(Tracker *tracker, const TrackerRules *rules, double time) {
    for (int slot = 0; slot < MAX_SOURCES; slot++) {
        Track *track = &tracker->tracks[slot];
        bool heard = track->heard == tracker->time;
        if (slot >= rules->sources || (!heard && time - track->heard > rules->hold))
            track->id = 0;
        track->lasted += heard ? time - tracker->time : 0;
        if (track->id)
            track_predict(track, time - tracker->time, heard);
    }
    tracker->time = time;
}

void tracker_update(Tracker *tracker, const TrackerRules *rules, double time,
                    const Detections *found) {
    tracks_advance(tracker, rules, time);
    bool taken[MAX_DETECTIONS] = {};
    for (int i = 0; i < found->count; i++) {
        const Detection *detection = &found->items[i];
        Track *track = track_nearest(tracker, detection);
        if (!track)
            continue;
        (rules->smooth ? track_correct : track_place)(track, detection);
        track->score = detection->score, track->heard = time;
        taken[i] = true;
    }
    for (int i = 0; i < found->count; i++) {
        const Detection *detection = &found->items[i];
        if (taken[i] || !is_new_source(tracker, rules, found, i))
            continue;
        Track *track = slot_find(tracker, rules, detection->score);
        if (!track)
            continue;
        tracker->last_id = tracker->last_id % INT32_MAX + 1;
        *track = (Track){.id = tracker->last_id, .score = detection->score, .heard = time};
        track_place(track, detection);
    }
    tracker->before = *found;
}

void tracker_read(const Tracker *tracker, const TrackerRules *rules, double time, Source *sources) {
    for (int slot = 0; slot < MAX_SOURCES; slot++) {
        const Track *track = &tracker->tracks[slot];
        sources[slot] = (Source){};
        if (!track->id)
            continue;
        double silence = tracker->time - track->heard;
        Point moving = track_then(track, -fmin(time - tracker->time, SLOWING));
        double apart = direction_distance(track->resting, moving) * DEGREE;
        double motion = fmax((apart / sqrt(track->variance[0]) - STILL) / (MOVING - STILL),
                             point_length(track->velocity) /
                                     (CREEPING + DOUBT_SHARE * sqrt(track->variance[2])) -
                                 1);
        double masked = tracker->before.count ? fmin(MASKED_SHARE * track->lasted, COAST) : 0;
        sources[slot] = (Source){
            .id = track->id,
            .sounding = silence <= (rules->smooth ? COAST + masked : 0),
            .direction = direction_between(track->resting, moving, CLAMP(motion, 0, 1)),
            .confidence = (float)(track->score / (track->score + 1) * exp(-silence / COAST))};
    }
}
