// Period changes, skipped frames and a late or lost GPU leave phases and ramps where they belong.
#include "tests/fmgen/listen.h"
#include "tests/gpu/fault.h"

static const char *const members =
    "'generators': [{'count': 5, 'frequency': {'from': 997, 'step': 100}, 'fm_rate': 7,"
    "'fm_depth': 0.2}, {'waveform': 'white', 'band_low': 4000}, {'am_rate': 40, 'am_depth': 1}]";

// The same changes each time, with something done to the engine in the middle of their ramps.
static const Tape *trouble_play(const char *accumulator, void (*trouble)(Offline *, int round)) {
    Offline *bank = bank_open(256, "'accumulator': '%s', %s", accumulator, members);
    Tape *tape = tape_new();
    for (int round = 0; round < 4; round++) {
        tape_record(tape, bank, 1024);
        CHANGE(bank, "generator/%d/%s; generator/6/band_low %d; gain %d", round + 1,
               round == 1 ? "level -14" : "frequency 500", 5000 + round, -round);
        tape_record(tape, bank, 256);
        if (trouble)
            trouble(bank, round);
    }
    tape_record(tape, bank, 1024);
    offline_close(bank);
    return tape;
}

static void period_change(Offline *bank, int round) {
    static const int periods[] = {32, 4096, 100, 1024};
    assert_ok(offline_set_period(bank, periods[round], &error));
}

static void a_period_change_is_inaudible(void **) {
    const Tape *calm = trouble_play("exact", nullptr), *tape = trouble_play("exact", period_change);
    assert_at_most(difference(tape_at(tape, 0), tape_at(calm, 0), tape->length), -130);
}

static void gpu_lose(Offline *bank, int round) {
    if (round == 1)
        gpu_fault("lose");
    if (round == 2)
        assert_int_equal(offline_backend(bank), BACKEND_CPU);
}

static void a_lost_gpu_keeps_the_phases(void **) {
    gpu_fault("");
    const Tape *calm = trouble_play("exact", nullptr), *tape = trouble_play("exact", gpu_lose);
    gpu_fault("");
    int back = 2560 + 512; // one block is lost, and the next fades in
    assert_at_most(difference(tape_at(tape, 0) + back, tape_at(calm, 0) + back, 3072), -125);

    tape = trouble_play("two", gpu_lose);
    gpu_fault("");
    assert_near(peak_of(tape_at(tape, 0) + back, 3072), 0.4, 0.2);
}

static void a_late_gpu_gives_silence_and_then_the_right_samples(void **) {
    gpu_fault("");
    Offline *bank = bank_open(256, "'ramp': 0, 'generators': [{'frequency': 997}]");
    tape_record(tape_new(), bank, 512);
    gpu_fault("stall=500");
    bank->patience = 1000000;
    Tape *late = tape_new(), *after = tape_new();
    tape_record(late, bank, 256);
    CHANGE(bank, "generator/1/amplitude 0.3");
    tape_record(late, bank, 512);
    assert_int_equal(bank->late, 3);
    assert_true(peak_of(tape_at(late, 0) + 256, 512) == 0);
    bank->patience = 0;
    tape_record(tape_new(), bank, 256);
    tape_record(after, bank, 512);
    assert_at_most(tape_error(after, bank_params(bank), 1536), -125);
    offline_close(bank);
}

static void a_preset_too_large_for_the_gpu_is_refused(void **) {
    gpu_fault("");
    Offline *bank = bank_open(256, "'ramp': 0, 'generators': [{'frequency': 997}]");
    const char *path = test_file("large.json", preset_json("'generators': [{'count': 100000,"
                                                           "'amplitude': 1e-6}]"));
    gpu_fault("memory=8000000");
    Error refusal = {};
    assert_false(offline_change(bank, test_format("preset/load %s", path), &refusal));
    assert_contains(refusal.text, "memory");
    gpu_fault("");
    Tape *tape = tape_new();
    tape_record(tape, bank, 512);
    assert_at_most(tape_error(tape, bank_params(bank), 0), -125);
    offline_close(bank);
}

static void skipped_frames_keep_the_clock(void **) {
    Offline *bank =
        bank_open(256, "'generators': [{'frequency': 997, 'fm_rate': 3, 'fm_depth': 0.3}]");
    tape_record(tape_new(), bank, 256);
    CHANGE(bank, "generator/1/amplitude 0.7; generator/1/phase 45");
    tape_record(tape_new(), bank, 100);
    bank->frame += 1001;
    Tape *tape = tape_new();
    tape_record(tape, bank, 1000);
    assert_at_most(tape_error(tape, bank_params(bank), 1357), -125);
    offline_close(bank);
}

// What follows a glide of every rate, whose frames 300 to 3300 are played or lost.
static const Tape *glide_end(void (*pass)(Offline *, int frames)) {
    Offline *bank = bank_open(256, "'ramp': 0.1, 'generators': [{'frequency': 997, 'fm_rate': 3,"
                                   "'fm_depth': 0.3, 'am_rate': 40, 'am_depth': 1}]");
    tape_record(tape_new(), bank, 5000);
    CHANGE(bank, "generator/1/frequency 1501; generator/1/fm_rate 11; generator/1/am_rate 77");
    tape_record(tape_new(), bank, 300);
    pass(bank, 3000);
    CHANGE(bank, "generator/1/fm_depth 0.1");
    tape_record(tape_new(), bank, 6000);
    return bank_record(bank, 1000);
}

static void frames_play(Offline *bank, int frames) { tape_record(tape_new(), bank, frames); }

static void frames_skip(Offline *bank, int frames) {
    bank->frame += frames - 1;
    frames_play(bank, 1);
}

static void frames_miss(Offline *bank, int frames) {
    gpu_fault("stall=500");
    bank->patience = 1000;
    frames_play(bank, frames);
    assert_true(bank->late > 0);
    bank->patience = 0;
    gpu_fault("");
}

static void a_glide_keeps_its_course_through_an_xrun(void **) {
    const Tape *calm = glide_end(frames_play), *tape = glide_end(frames_skip);
    assert_at_most(difference(tape_at(tape, 0), tape_at(calm, 0), tape->length), -110);
}

static void a_glide_keeps_its_course_through_late_blocks(void **) {
    gpu_fault("");
    const Tape *calm = glide_end(frames_play), *tape = glide_end(frames_miss);
    assert_at_most(difference(tape_at(tape, 0), tape_at(calm, 0), tape->length), -110);
}

static void ramps_under_way_are_bounded(void **) {
    Offline *bank = bank_open(256, "'generators': [{}]");
    for (int i = 2; i <= 16; i++)
        CHANGE(bank, "accumulator %s", accumulator_names[i % 2 + 1]);
    assert_refused(offline_change(bank, "accumulator exact", &error), "still fading out");
    CHANGE(bank, "panic");
    tape_record(tape_new(), bank, 1000);
    CHANGE(bank, "accumulator exact");
    offline_close(bank);
}

static void a_bank_grows_past_its_spare_slots(void **) {
    Offline *bank = bank_open(16, "'ramp': 0");
    for (int i = 1; i <= 4200; i++) {
        CHANGE(bank,
               "generator/add; generator/%d/amplitude 0.0002; generator/%d/frequency 0;"
               "generator/%d/phase 90",
               i, i, i);
        if (i % 600 == 0)
            assert_ok(offline_step(bank, 16, &error));
    }
    assert_near(tape_at(bank_record(bank, 16), 0)[15], 0.84, 1e-5);
}

TEST_MAIN(TEST(a_period_change_is_inaudible), TEST(a_lost_gpu_keeps_the_phases),
          TEST(a_late_gpu_gives_silence_and_then_the_right_samples),
          TEST(a_preset_too_large_for_the_gpu_is_refused), TEST(skipped_frames_keep_the_clock),
          TEST(a_glide_keeps_its_course_through_an_xrun),
          TEST(a_glide_keeps_its_course_through_late_blocks), TEST(ramps_under_way_are_bounded),
          TEST(a_bank_grows_past_its_spare_slots))
