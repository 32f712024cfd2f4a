// The parameters, meters, ports and commands of tacet-anc.
#include "clients/anc/engine.h"
#include "clients/anc/lms/bench.h"
#include "clients/anc/measure/commands.h"
#include "gpu/gpu.h"

const char *const algorithm_names[] = {"solver", "nfxlms", "mfxlms", "fxlms", nullptr};

static const Param params[] = {
    ROW_PATH(AncParams, paths, START,
             "Folder of spkN.wav: the response from out_N to each err port, loop delay included. "
             "`tacet-anc identify` measures it"),
    ROW_INT(AncParams, path_delay, START, 0, 0, 65536, "samples",
            "Loop delay to add to paths that lack it"),
    ROW_INT(AncParams, refs, START, 1, 1, ANC_MAX_REFS, "", "Number of references"),
    ROW_INT(AncParams, taps, START, 4096, 16, ANC_MAX_TAPS, "samples",
            "Length of each filter; longer suits a more reverberant room"),
    ROW_CHOICE(AncParams, algorithm, START, ALGORITHM_SOLVER, algorithm_names,
               "How the filter learns: by least squares, or by filtered-x LMS that is normalised "
               "per frequency, modified, or conventional"),
    ROW_REAL(AncParams, step, LIVE, 0.5, 0, 1, "",
             "Speed of learning, whatever the signal's level; 0 freezes the filter"),
    ROW_BOOL(AncParams, mute, LIVE, false, "Fade the outputs to silence and hold the filter",
             .kept = true),
    ROW_REAL(AncParams, limit, FIXED, -12, -120, 0, "dBFS", "Peak level that no output passes"),
    ROW_REAL(AncParams, band_low, START, NAN, 0, 96000, "Hz",
             "Leave the noise alone below this; the solver's own edge is 20 Hz"),
    ROW_REAL(AncParams, band_high, START, NAN, 20, 192000, "Hz",
             "Leave the noise alone above this; the solver's own edge is 4000 Hz, and its work "
             "grows in proportion"),
    ROW_REALS(AncParams, weights, START, 0, 1e6, "",
              "How much quiet counts at each microphone; 0 ignores one"),
    ROW_BOOL(AncParams, supervise, FIXED, true,
             "Mend faults, and stop whenever control makes the room louder"),
    ROW_BOOL(AncParams, neutralise, START, true,
             "Take the loudspeakers' feedback out of the references, if the paths have it"),
    ROW_BOOL(AncParams, use_virtual, START, true,
             "Put the quiet at the virtual microphones, if the paths have any"),
    ROW_PATH(AncParams, filter, FIXED, "A saved filter to start from; with step 0 it runs frozen"),
    ROW_REAL(AncParams, frequency, LIVE, NAN, 0, 20000, "Hz",
             "Use a tone of this fundamental in place of the ref ports", .kept = true),
    ROW_REAL(AncParams, rpm, LIVE, NAN, 0, 1200000, "rpm", "The same, in turns per minute",
             .kept = true),
    ROW_INT(AncParams, harmonics, START, 8, 1, ANC_MAX_HARMONICS, "",
            "Multiples of the fundamental in a tone reference, itself included"),
    ROW_REAL(AncParams, identify_level, FIXED, -30, -120, 0, "dBFS",
             "Peak level of the sweeps when `identify` comes over OSC"),
    ROW_ACTION("reset", "Forget the filter and learn again; also restarts a stopped client"),
    ROW_ACTION("panic", "Mute"),
    ROW_ACTION("identify", "Measure the paths again, save them in the user's data folder, and go "
                           "on with them"),
    ROW_ACTION_WITH(AncParams, filter_to_save, "filter/save", PARAM_PATH,
                    "Save the filter under this name", .folder = "filters", .suffix = ".filter"),
    ROW_ACTION_WITH(AncParams, filter_to_load, "filter/load", PARAM_PATH,
                    "Go on from the filter that has this name", .folder = "filters",
                    .suffix = ".filter"),
};

static const Meter meters[] = {
    {"attenuation", "f", "dB", "How much quieter the microphones are than without control"},
    {"state", "s", "", "What it is doing, as one word, and then a colon and the reason if any"},
    {"mic_attenuation", "f*", "dB", "The attenuation at each microphone"},
    {"spectrum_frequencies", "f*", "Hz", "The centres of the spectra's bands, 12 to the octave"},
    {"spectrum_before", "f*", "dBFS", "What the microphones would hear without control"},
    {"spectrum_after", "f*", "dBFS", "What the microphones hear"},
    {"output_level", "f", "dBFS", "The outputs' peak"},
    {"penalty", "f", "",
     "What the supervisor adds to the cost of output power; 0 while the paths hold"},
    {"loop_slip", "i", "samples", "How much longer the loop has been found than the paths say"},
    {"solver_load", "f", "",
     "Share of its time that the solver uses; above 1 it updates less often"},
    {"identify_progress", "f", "", "From 0 to 1, while it measures the paths"},
    {},
};

static const Command *const commands[] = {&anc_identify_command, &anc_report_command,
                                          &anc_observe_command, &anc_simulate_command, nullptr};

const Client anc_client = {
    .name = "anc",
    .summary = "Active noise control with many loudspeakers and microphones",
    .osc_port = 9301,
    .params = PARAM_TABLE(AncParams, params),
    .meters = meters,
    .groups =
        {
            [ANC_REF] = {"ref", PORT_IN, "References: the noise, heard early"},
            [ANC_ERR] = {"err", PORT_IN, "Microphones where it is to be quiet"},
            [ANC_OUT] = {"out", PORT_OUT, "Loudspeakers", .loudspeaker = true},
        },
    .commands = commands,
    .bench = &anc_bench,
    .gpu_open = gpu_open,
    .gpu_other_processes = gpu_other_processes,
    .cost = engine_cost,
    .create = engine_create,
    .destroy = engine_destroy,
    .process = engine_process,
    .settle = engine_settle,
    .prepare = engine_prepare,
    .apply = engine_apply,
    .discard = engine_discard,
    .report = engine_report,
};
