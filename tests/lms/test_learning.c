// The LMS schemes in a closed loop: what `step` means, the controls, and a measured room.
#include "tests/lms/rig.h"

typedef struct {
    int refs, speakers, mics, period, taps, reverberation;
} Shape;

typedef struct {
    Rig rig;
    Responses source, paths;
} Room;

static void room_enter(Room *room, LmsScheme scheme, int period, int taps, float step) {
    rig_open(&room->rig, (LmsSetup){.period = period,
                                    .scheme = scheme,
                                    .taps = taps,
                                    .refs = room->source.senders,
                                    .paths = &room->paths});
    rig_enter_room(&room->rig, &room->source, &room->paths);
    room->rig.block.controls.step = step;
}

static void room_invent(Room *room, Shape shape) {
    int length = shape.period + shape.reverberation;
    room->paths = paths_random(shape.speakers, shape.mics, length, shape.period, 1);
    room->source = paths_random(shape.refs, shape.mics, length + shape.reverberation, length, 2);
}

static void room_open(Room *room, Shape shape, LmsScheme scheme, float step) {
    room_invent(room, shape);
    room_enter(room, scheme, shape.period, shape.taps, step);
}

static void room_close(Room *room) {
    rig_close(&room->rig);
    responses_free(&room->source);
    responses_free(&room->paths);
}

static void paths_scale(Responses *paths, float gain) {
    for (int i = 0; i < paths->senders * paths->receivers * paths->length; i++)
        paths->taps[i] *= gain;
}

static const Shape SMALL = {1, 3, 2, 128, 256, 40};
static const Source HISS = {200, 8000, 0, 0.01};

static void step_1_is_stable_at_every_size_and_signal(void **) {
    test_skip_if_emulated();
    const Shape shapes[] = {
        {1, 1, 1, 32, 2048, 1000}, {1, 1, 1, 256, 4096, 50}, {2, 2, 2, 64, 4096, 300},
        {1, 2, 1, 2048, 256, 100}, {3, 8, 5, 100, 700, 200}, {1, 4, 4, 1024, 8192, 3000},
    };
    const Source sources[] = {
        {63, 63, 1, 0.01},   {800, 800, 1, 0.01},  {9000, 9000, 1, 0.01},
        {100, 200, 6, 0.01}, {100, 1000, 0, 0.01}, {50, 20000, 0, 0.01},
    };
    for (LmsScheme scheme = LMS_FXLMS; scheme <= LMS_NFXLMS; scheme++)
        for (int i = 0; i < COUNT(shapes); i++) {
            double worst_tone = -INFINITY, worst = -INFINITY;
            for (int j = 0; j < COUNT(sources); j++) {
                Room room;
                room_open(&room, shapes[i], scheme, 1);
                room.rig.hiss = 1e-4F;
                double last = rig_learn(&room.rig, sources[j], 2).last;
                worst = last < worst ? worst : last;
                worst_tone = sources[j].harmonics == 1 ? fmax(worst_tone, last) : worst_tone;
                room_close(&room);
            }
            assert_at_most(worst, 0);
            assert_at_most(worst_tone, -3);
        }
}

static void step_does_not_depend_on_level_or_path_gain(void **) {
    const float scales[][2] = {{1, 1}, {1e-3F, 1}, {30, 1e-3F}, {1, 100}};
    for (LmsScheme scheme = LMS_FXLMS; scheme <= LMS_NFXLMS; scheme++) {
        double first = 0;
        for (int i = 0; i < COUNT(scales); i++) {
            Room room;
            room_invent(&room, SMALL);
            paths_scale(&room.paths, scales[i][1]);
            room_enter(&room, scheme, SMALL.period, SMALL.taps, 0.5F);
            Source source = HISS;
            source.rms *= scales[i][0];
            double last = rig_learn(&room.rig, source, 0.15).last;
            first = i ? first : last;
            assert_near(last, first, 0.01);
            room_close(&room);
        }
        assert_at_most(first, -3);
    }
}

static void step_0_and_skipped_frames_hold_the_filter(void **) {
    Room room;
    room_open(&room, SMALL, LMS_MFXLMS, 1);
    Rig *rig = &room.rig;
    size_t bytes = sizeof(float) * rig->filter_floats;
    rig_learn(rig, HISS, 0.05);
    const float *learnt = rig_filter(rig);
    rig->block.skipped = 1;
    rig_step(rig);
    rig->block.skipped = 0;
    rig_step(rig);
    assert_memory_equal(rig_filter(rig), learnt, bytes);
    rig->block.controls = (LmsControls){.gain = 1, .penalty = 1};
    rig_learn(rig, HISS, 0.05);
    assert_memory_equal(rig_filter(rig), learnt, bytes);
    rig->block.controls.step = 1;
    rig_step(rig);
    assert_memory_not_equal(rig_filter(rig), learnt, bytes);
    room_close(&room);
}

static void it_learns_without_winding_up_while_muted(void **) {
    for (LmsScheme scheme = LMS_FXLMS; scheme <= LMS_NFXLMS; scheme++) {
        Room room;
        room_open(&room, SMALL, scheme, 0.5F);
        room.rig.block.controls.gain = 0;
        assert_near(rig_learn(&room.rig, HISS, 0.5).last, 0, 1e-6);
        room.rig.block.controls = (LmsControls){.gain = 1};
        assert_at_most(rig_learn(&room.rig, HISS, 0.1).last, -8);
        room_close(&room);
    }
}

static void it_learns_only_in_the_band(void **) {
    const float edges[][2] = {{500, 2000}, {2000, 0}, {0, 500}};
    for (int i = 0; i < COUNT(edges); i++) {
        Room room;
        room_open(&room, (Shape){1, 1, 1, 256, 2048, 40}, LMS_NFXLMS, 0.5F);
        room.rig.block.controls.band_low = edges[i][0];
        room.rig.block.controls.band_high = edges[i][1];
        // Both tones play while it learns, and then the one in question alone.
        rig_learn(&room.rig, (Source){i == 2 ? 200 : 1000, i == 2 ? 1000 : 4000, 2, 0.01}, 0.5);
        room.rig.block.controls.step = 0;
        double last = rig_learn(&room.rig, (Source){1000, 1000, 1, 0.01}, 0.1).last;
        if (i == 0)
            assert_at_most(last, -20);
        else
            assert_near(last, 0, 0.5);
        room_close(&room);
    }
}

static void a_corrected_model_takes_over_live(void **) {
    Room room;
    room_invent(&room, SMALL);
    rig_open(&room.rig, (LmsSetup){.period = SMALL.period,
                                   .scheme = LMS_NFXLMS,
                                   .refs = 1,
                                   .taps = SMALL.taps,
                                   .paths = &room.paths,
                                   .limit = 0.1F});
    paths_scale(&room.paths, -1);
    rig_enter_room(&room.rig, &room.source, &room.paths);
    room.rig.block.controls.step = 0.5F;
    assert_at_least(rig_learn(&room.rig, HISS, 0.1).last, 3);
    assert_refused(lms_offer_paths(room.rig.lms, &room.source, &error), "running ones 3 x 2");
    assert_ok(lms_offer_paths(room.rig.lms, &room.paths, &error));
    lms_reset(room.rig.lms);
    assert_at_most(rig_learn(&room.rig, HISS, 0.3).last, -10);
    room_close(&room);
}

static Curve lab_learn(LmsScheme scheme, float step, Source source, double seconds) {
    Room room;
    const char *folder = test_data("rooms/lab");
    assert_ok(responses_read(&room.source, folder, "src", "", &error));
    assert_ok(responses_read(&room.paths, folder, "spk", "", &error));
    assert_ok(responses_reframe(&room.paths, 256, room.paths.length + 256, &error));
    room_enter(&room, scheme, 256, 8192, step);
    room.rig.hiss = 0.01F * source.rms;
    Curve curve = rig_learn(&room.rig, source, seconds);
    room_close(&room);
    return curve;
}

static void a_measured_room_gets_quiet(void **) {
    test_skip_if_emulated();
    const Source noise = {100, 1000, 0, 0.01};
    const struct {
        LmsScheme scheme;
        float step;
        Curve most;
    } goals[] = {
        {LMS_FXLMS, 1, {3.5, INFINITY, 0, -12}},
        {LMS_MFXLMS, 1, {1.6, 9.4, 0, -14.7}},
        {LMS_MFXLMS, 0.5F, {2, INFINITY, 0, -14}},
        {LMS_NFXLMS, 0.5F, {1.2, 4.8, 0, -15.6}},
    };
    for (int i = 0; i < COUNT(goals); i++) {
        Curve curve = lab_learn(goals[i].scheme, goals[i].step, noise, 10);
        assert_at_most(curve.to_10_db, goals[i].most.to_10_db);
        assert_at_most(curve.to_15_db, goals[i].most.to_15_db);
        assert_at_most(curve.worst, goals[i].most.worst);
        assert_at_most(curve.last, goals[i].most.last);
        assert_at_most(lab_learn(goals[i].scheme, 1, (Source){100, 200, 6, 0.01}, 3).last, -20);
    }
}

TEST_MAIN(TEST(step_1_is_stable_at_every_size_and_signal),
          TEST(step_does_not_depend_on_level_or_path_gain),
          TEST(step_0_and_skipped_frames_hold_the_filter),
          TEST(it_learns_without_winding_up_while_muted), TEST(it_learns_only_in_the_band),
          TEST(a_corrected_model_takes_over_live), TEST(a_measured_room_gets_quiet))
