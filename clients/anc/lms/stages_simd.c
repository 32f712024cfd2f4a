// The stages on the CPU, per instruction set, with its passes over the paths.
#include "clients/anc/lms/team_cpu.h"

#include "clients/anc/lms/device.h"
#include "clients/anc/lms/stages.h"

// Both passes read a tile's words in the order that they lie in, ROWS microphones abreast, and keep
// the loudspeakers' bins side by side in the work area.
constexpr int ROWS = 4;
constexpr int AHEAD = 1024;

STAGE void rows_run(const Plan *plan, int mic, int rows, int bin, Bins *speakers, bool backward) {
    int bins = plan->narrow.bins, stride = plan->speakers * LANES;
    const int32_t *words = plan->turn->model.words + path_index(plan, mic, 0, bin);
    float *spectra = spectrum_at(plan->mic_spectra, plan->narrow, mic) + bin;
    Bins mics[ROWS];
    UNROLLED
    for (int row = 0; row < rows; row++)
        mics[row] = backward ? bins_load(spectra + row * 2 * bins, bins) : bins_zero();
    for (int speaker = 0; speaker < plan->speakers; speaker++) {
        Bins value = speakers[speaker];
        UNROLLED
        for (int row = 0; row < rows; row++) {
            if (row * LANES % MAX_LANES == 0) // once for each cache line
                __builtin_prefetch(words + rows * stride + AHEAD + (speaker * rows + row) * LANES);
            Bins path = path_load(words + row * stride + speaker * LANES);
            if (backward)
                value = bins_add_product(value, path, mics[row], true);
            else
                mics[row] = bins_add_product(mics[row], path, value, false);
        }
        if (backward)
            speakers[speaker] = value;
    }
    if (!backward) {
        UNROLLED
        for (int row = 0; row < rows; row++)
            bins_store(spectra + row * 2 * bins, bins, mics[row]);
    }
}

STAGE void paths_pass(const Plan *plan, int task, float *work, bool backward) {
    int bins = plan->narrow.bins;
    Bins *speakers = (Bins *)work;
    // Backward starts where forward ended, with what the cache still holds.
    int first = backward ? bins - (task + 1) * LOAD_BINS : task * LOAD_BINS;
    for (int bin = first; bin < first + LOAD_BINS; bin += LANES) {
        float *spectra = plan->speaker_spectra + bin;
        for (int speaker = 0; speaker < plan->speakers; speaker++)
            speakers[speaker] = backward
                                    ? bins_zero()
                                    : bins_load(spectrum_at(spectra, plan->narrow, speaker), bins);
        // The next tile's spectra lie a row apart, where no hardware prefetcher follows.
        for (int half = 0; half < 2 * plan->speakers; half++)
            __builtin_prefetch(spectra + half * bins + MAX_LANES, 0, 2);
        for (int half = 0; half < 2 * plan->mics; half++)
            __builtin_prefetch(plan->mic_spectra + bin + half * bins + MAX_LANES, 0, 2);
        int mic = 0;
        for (; mic + ROWS <= plan->mics; mic += ROWS)
            rows_run(plan, mic, ROWS, bin, speakers, backward);
        for (; mic < plan->mics; mic++)
            rows_run(plan, mic, 1, bin, speakers, backward);
        for (int speaker = 0; backward && speaker < plan->speakers; speaker++)
            bins_store(spectrum_at(spectra, plan->narrow, speaker), bins, speakers[speaker]);
    }
}

static void stage_run(Stage stage, const Plan *shared_plan, int task, float *work) {
    // Local copies tell the compiler that no store changes them.
    const Plan copy = *shared_plan, *plan = &copy;
    const Turn turn = *(stage == STAGE_INTAKE ? plan->next_turn : plan->turn);
    switch (stage) {
    case STAGE_INTAKE:
        if (task < plan->refs) {
            stage_fetch(plan, task, work);
            stage_reference(plan, &turn, task, work);
        } else {
            stage_commit(plan, task - plan->refs, work);
        }
        break;
    case STAGE_PLAY:
        stage_play(plan, &turn, task, work);
        if (turn.snapshot)
            stage_snapshot(plan, &turn, task);
        if (turn.correcting)
            stage_shortfall(plan, &turn, task, work);
        break;
    case STAGE_FORWARD:
        paths_pass(plan, task, work, false);
        break;
    case STAGE_BACKWARD:
        paths_pass(plan, task, work, true);
        break;
    default:
        stage_run_plain(stage, plan, &turn, task, work);
    }
}

const StageLoops ISA_NAME(lms_loops) = {LANES, stage_run};
