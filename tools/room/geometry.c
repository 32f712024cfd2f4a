// Places sources, loudspeakers and microphones in the shoebox, and computes their responses.
#include "tools/room/geometry.h"

#include "common/base/interrupt.h"
#include "common/base/pool.h"
#include "common/command/command.h"

#include <math.h>
#include <unistd.h>

constexpr double MOST_IMAGES = 2e10;    // some minutes of one core
constexpr double WORK_PER_THREAD = 2e7; // images and taps
constexpr double SOURCE_DISTANCE = 1.2; // metres in front of the array, unless told otherwise
constexpr int MOST_THREADS = 16;
constexpr int TAIL_TAPS = 32;

static Point point_of(List list, Point otherwise) {
    const double *values = list.items;
    return list.count == 3 ? (Point){values[0], values[1], values[2]} : otherwise;
}

static Point room_size(const RoomParams *params) { return point_of(params->size, (Point){}); }

static Point array_position(const RoomParams *params) {
    Point size = room_size(params);
    return point_of(params->array_position, (Point){size.x / 2, size.y / 2, size.z / 2});
}

static double given_or(double value, double otherwise) { return isnan(value) ? otherwise : value; }

static SourceParams source_describe(Point at, Point array) {
    double x = at.x - array.x, y = at.y - array.y, z = at.z - array.z, flat = hypot(x, y);
    return (SourceParams){
        at.x, at.y, at.z, atan2(y, x) * 180 / M_PI, atan2(z, flat) * 180 / M_PI, hypot(flat, z)};
}

static Point source_place(const SourceParams *source, Point array) {
    Point at = {given_or(source->x, array.x + SOURCE_DISTANCE), given_or(source->y, array.y),
                given_or(source->z, array.z)};
    if (isnan(source->azimuth) && isnan(source->elevation) && isnan(source->distance))
        return at;
    SourceParams seen = source_describe(at, array);
    return point_towards(array, given_or(source->azimuth, seen.azimuth),
                         given_or(source->elevation, seen.elevation),
                         given_or(source->distance, seen.distance));
}

static Point sender_place(const RoomParams *params, Part part, int index) {
    return part == PART_SOURCES
               ? source_place((SourceParams *)params->sources.items + index, array_position(params))
               : ((Point *)params->speakers.items)[index];
}

static bool place_check(Point at, Point size, const char *what, int number, Error *error) {
    if (fmin(at.x, fmin(at.y, at.z)) >= -1e-9 &&
        fmin(size.x - at.x, fmin(size.y - at.y, size.z - at.z)) >= -1e-9)
        return true;
    return fail_input(error, "%s%.0d, at (%.3g, %.3g, %.3g), is outside the room of %g x %g x %g m",
                      what, number, at.x, at.y, at.z, size.x, size.y, size.z);
}

static bool places_check(const RoomParams *params, Error *error) {
    if (params->size.count != 3)
        return fail_input(error, "size takes three numbers: x, y and z");
    if (params->array_position.count && params->array_position.count != 3)
        return fail_input(error, "array_position takes three numbers: x, y and z");
    if (!(params->sources.count || params->speakers.count) ||
        !(params->mics.count || params->array))
        return fail_input(
            error, "the room needs a source or a loudspeaker, and a microphone or the array");
    Point size = room_size(params);
    bool inside = place_check(array_position(params), size, "the array", 0, error);
    for (int i = 0; inside && i < params->sources.count; i++)
        inside = place_check(sender_place(params, PART_SOURCES, i), size, "source ", i + 1, error);
    for (int i = 0; inside && i < params->speakers.count; i++)
        inside =
            place_check(sender_place(params, PART_SPEAKERS, i), size, "speaker ", i + 1, error);
    for (int i = 0; inside && i < params->mics.count; i++)
        inside = place_check(((Point *)params->mics.items)[i], size, "mic ", i + 1, error);
    return inside;
}

typedef struct {
    const RoomParams *params;
    Part part;
    const Responses *responses;
    Shoebox box;
    double delay;
} Job;

static Job job_new(const RoomParams *params, Part part, const Responses *responses) {
    return (Job){params,
                 part,
                 responses,
                 {room_size(params), params->rt60, responses->rate, responses->length},
                 part == PART_SOURCES ? round(params->lead * responses->rate) : 0};
}

static double job_images(const Job *job) {
    return shoebox_images(&job->box, job->delay) * job->responses->senders *
           job->responses->receivers;
}

bool geometry_shape(const RoomParams *params, int rate, Acoustics *acoustics, Error *error) {
    *acoustics = (Acoustics){};
    if (!places_check(params, error))
        return false;
    Point size = room_size(params);
    double crossing = hypot(size.x, hypot(size.y, size.z)) / SPEED_OF_SOUND;
    int taps = params->taps ?: (int)ceil((params->rt60 + crossing) * rate) + TAIL_TAPS;
    int receivers = params->mics.count + (params->array ? ARRAY_CHANNELS : 0);
    acoustics->sources =
        (Responses){rate, params->sources.count, receivers, taps + (int)round(params->lead * rate)};
    acoustics->speakers = (Responses){rate, params->speakers.count, receivers, taps};
    if (acoustics->sources.length > MAX_RESPONSE_LENGTH)
        return fail_input(error, "responses of %d taps pass the limit of %d; lower rt60 or taps",
                          acoustics->sources.length, MAX_RESPONSE_LENGTH);
    double images = 0;
    for (Part part = PART_SOURCES; part <= PART_SPEAKERS; part++) {
        Job job = job_new(params, part, acoustics_part(acoustics, part));
        images += job_images(&job);
    }
    return images <= MOST_IMAGES ||
           fail_input(
               error,
               "the room needs %.2g image sources, past the limit of %.2g; lower rt60 or taps",
               images, MOST_IMAGES);
}

// A sender's tasks are its microphones, and then the whole array.
static void path_build(void *context, int task, int) {
    if (interrupted())
        return;
    const Job *job = context;
    const RoomParams *params = job->params;
    int listeners = params->mics.count + params->array;
    int sender = task / listeners, listener = task % listeners;
    Point from = sender_place(params, job->part, sender);
    float *taps = responses_at(job->responses, sender, listener);
    if (listener < params->mics.count)
        shoebox_response(&job->box, from, ((Point *)params->mics.items)[listener], job->delay,
                         taps);
    else
        shoebox_array_response(&job->box, from, array_position(params), job->delay, taps);
}

static bool part_build(const RoomParams *params, Part part, Responses *responses, Error *error) {
    Job job = job_new(params, part, responses);
    double work =
        job_images(&job) + (double)responses->senders * responses->receivers * responses->length;
    double cores = (double)MIN(sysconf(_SC_NPROCESSORS_ONLN), MOST_THREADS);
    Pool *pool = responses_allocate(responses, error)
                     ? pool_create((int)fmin(work / WORK_PER_THREAD, cores), error)
                     : nullptr;
    bool done =
        pool && pool_run(pool, path_build, &job,
                         responses->senders * (params->mics.count + params->array), NO_DEADLINE);
    pool_destroy(pool);
    return done;
}

bool geometry_build(const RoomParams *params, int rate, unsigned parts, Acoustics *acoustics,
                    Error *error) {
    bool done = geometry_shape(params, rate, acoustics, error);
    for (Part part = PART_SOURCES; done && part <= PART_SPEAKERS; part++)
        if (parts >> part & 1 && acoustics_part(acoustics, part)->senders)
            done = part_build(params, part, acoustics_part(acoustics, part), error);
    if (!done)
        acoustics_free(acoustics);
    return done;
}

static bool row_is_coordinate(const Param *row) { return row->offset <= offsetof(SourceParams, z); }

static void source_follow_edits(Edits *edits, const Param *list, int index) {
    const SourceParams *source = param_item(list, edits->values, index);
    SourceParams before = *source, edited = {NAN, NAN, NAN, NAN, NAN, NAN};
    for (int i = edits->count - 1; i >= 0; i--) {
        const Edit *edit = &edits->items[i];
        if (edit->kind != EDIT_SET || edit->list != list || edit->index != index)
            continue;
        if (!row_is_coordinate(edit->param))
            return;
        value_swap(edit->param, &edited, value_get(edit->param, source));
        value_swap(edit->param, &before, edit->old);
    }
    if (isnan(edited.x) && isnan(edited.y) && isnan(edited.z))
        return;
    Point array = array_position(edits->values), was = source_place(&before, array);
    SourceParams moved = source_describe(
        (Point){given_or(edited.x, was.x), given_or(edited.y, was.y), given_or(edited.z, was.z)},
        array);
    for (const Param *row = list->item->rows; row < list->item->rows + list->item->count; row++)
        if (row_is_coordinate(row) || value_given(row, value_get(row, source)))
            edits_set(edits, list, index, row, value_get(row, &moved));
}

void geometry_follow_edits(Edits *edits) {
    const Param *list = params_find(edits->table, "sources");
    for (int i = 0; i < param_list(list, edits->values)->count; i++)
        source_follow_edits(edits, list, i);
}
