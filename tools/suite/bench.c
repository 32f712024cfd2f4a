// `tacet bench`: one client's benchmark, or the table of them all.
#include "common/command/bench.h"
#include "common/base/interrupt.h"
#include "gpu/gpu.h"
#include "tools/suite/commands.h"
#include "tools/suite/rig.h"

#include <stdlib.h>
#include <string.h>

constexpr int MOST_WORDS = 32;

typedef struct {
    const char *words;
    bool large; // a CPU would take minutes
} Case;

static const Case cases[] = {
    {"anc --algorithm mfxlms --ijk 1:2:2 --block 2048"},
    {"anc --algorithm mfxlms --ijk 1:4:4 --block 256"},
    {"anc --algorithm mfxlms --ijk 1:32:32 --block 256"},
    {"anc --algorithm mfxlms --ijk 4:64:64 --block 128"},
    {"anc --algorithm mfxlms --ijk 1:256:256 --block 256", .large = true},
    {"anc --algorithm mfxlms --ijk 4:256:256 --block 256", .large = true},
    {"anc --algorithm fxlms --ijk 1:4:4 --block 256"},
    {"anc --algorithm nfxlms --ijk 1:4:4 --block 256"},
    {"anc --algorithm solver --ijk 1:4:4 --block 256"},
    {"localizer --method mvdr --array ideal"},
    {"localizer --method mvdr --array calibrated"},
    {"localizer --method music --array ideal"},
    {"localizer --method onset --array ideal"},
    {"fmgen --generators 1000 --block 256 --accumulator exact"},
    {"fmgen --generators 1000 --block 256 --accumulator two"},
    {"fmgen --generators 1000 --block 256 --accumulator one"},
    {"fmgen --generators 100000 --block 256 --accumulator exact"},
    {"fmgen --generators 100000 --block 256 --accumulator two", .large = true},
    {"fmgen --generators 100000 --block 256 --accumulator one", .large = true},
    {"fmgen --generators 1000000 --block 256 --accumulator exact", .large = true},
    {"room"},
};

typedef struct {
    BenchOptions bench;
    int backend, threads;
} TableOptions;

static const Param table_rows[] = {
    ROW_CHOICE(TableOptions, backend, START, BACKEND_AUTO, backend_names,
               "The back end to time; auto times each that this machine has"),
    ROW_INT(TableOptions, threads, START, 1, 1, 64, "", "Threads of the CPU back end"),
    BENCH_ROWS(TableOptions),
};

static bool case_run(const Case *row, const TableOptions *options, Backend backend, Error *error) {
    AUTO_FREE char *line =
        text_format("%s --backend %s --threads %d --seconds %g%s%s", row->words,
                    backend_names[backend], options->threads, options->bench.seconds,
                    options->bench.json ? " --json" : "", options->bench.paced ? " --paced" : "");
    char *words[MOST_WORDS] = {}, *rest = line;
    int count = 0;
    while (rest)
        words[count++] = strsep(&rest, " ");
    return bench_dispatch(count, words, error) ||
           fail_within(error, "%s on %s", row->words, backend_names[backend]);
}

static bool table_run(const Invocation *invocation, Error *error) {
    const TableOptions *options = invocation->options;
    bool use[] = {[BACKEND_CPU] = options->backend != BACKEND_CUDA, [BACKEND_CUDA] = false};
    if (options->backend != BACKEND_CPU) {
        Error absence = {};
        Gpu *gpu = gpu_open(0, &absence);
        if (!gpu && options->backend == BACKEND_CUDA)
            return fail_system(error, "%s", absence.text);
        use[BACKEND_CUDA] = gpu;
        say("%s%s",
            gpu ? "cuda is " : "timing the CPU alone: ", gpu ? gpu_info(gpu)->name : absence.text);
    }
    int failed = 0;
    for (const Case *row = cases; row < cases + COUNT(cases) && !interrupted(); row++)
        for (Backend backend = BACKEND_CPU; backend <= BACKEND_CUDA; backend++) {
            Error failure = {};
            bool wanted = use[backend] && (backend == BACKEND_CUDA || !row->large);
            if (wanted && !case_run(row, options, backend, &failure)) {
                say("%s", failure.text);
                failed++;
            }
        }
    return !failed || fail_system(error, "%d of the cases could not run", failed);
}

const Command bench_command = {
    .name = "bench",
    .summary = "Time every engine; or name one: anc, localizer, fmgen, room, or largest",
    .options = PARAM_TABLE(TableOptions, table_rows),
    .run = table_run,
};

bool bench_dispatch(int count, char **words, Error *error) {
    if (count == 0 || words[0][0] == '-')
        return command_run(&bench_command, nullptr, "tacet bench", count, words, error);
    const Client *client = client_type_find(words[0]);
    const Command *command = client                                        ? client->bench
                             : strcmp(words[0], largest_command.name) == 0 ? &largest_command
                                                                           : nullptr;
    if (!command)
        return fail_input(error,
                          "there is no benchmark '%s': use anc, localizer, fmgen, room or "
                          "largest",
                          words[0]);
    AUTO_FREE char *usage = text_format("tacet bench %s", words[0]);
    return command_run(command, client, usage, count - 1, words + 1, error);
}
