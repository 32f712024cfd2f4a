// The order of the analysis, for both back ends.
#include "clients/localizer/analysis/analyzer.h"

#include <stdlib.h>

constexpr float MAP_FULL_SCORE = 1; // a weaker map is drawn dimmer, so that noise stays dark

Analyzer *analyzer_create(const Workshop *shop, const LocalizerParams *params, Error *error) {
    Analyzer *analyzer = memory_new(sizeof *analyzer);
    Plan *plan = &analyzer->plan;
    if (plan_create(plan, &shop->array, params, error)) {
        evidence_init(&analyzer->evidence, plan, &analyzer->arena);
        Arena *arena = &analyzer->arena;
        int points = plan->table.points + 1;
        analyzer->votes = (Votes){ARENA_NEW(arena, float, points), ARENA_NEW(arena, float, points),
                                  ARENA_NEW(arena, float, points)};
        if (arena_check(&analyzer->arena, error))
            analyzer->scanner =
                shop->gpu ? scanner_on_gpu(plan, shop->tape, shop->gpu, error)
                          : scanner_on_cpu(plan, shop->tape, shop->pool, shop->threads, error);
    }
    if (analyzer->scanner)
        return analyzer;
    analyzer_destroy(analyzer);
    return nullptr;
}

void analyzer_destroy(Analyzer *analyzer) {
    if (!analyzer)
        return;
    if (analyzer->scanner)
        analyzer->scanner->destroy(analyzer->scanner);
    arena_free(&analyzer->arena);
    plan_free(&analyzer->plan);
    free(analyzer);
}

// The published method: the peak of the map is the answer, if the frame holds a source at all.
static bool peak_detect(Analyzer *analyzer, Wanted wanted, Detections *found) {
    evidence_set_frame(&analyzer->evidence, analyzer->scanner->cells, wanted.floor);
    if (!analyzer->scanner->sweep(analyzer->scanner))
        return false;
    Peaks peaks = analyzer->scanner->peaks;
    analyzer->top = analyzer->evidence.loops->highest(peaks.powers, MAP_CELLS);
    int point = peaks.points[analyzer->top], row = point / SWEEP_COLUMNS;
    Point direction = direction_from_angles(point % SWEEP_COLUMNS - 180, 90 - row);
    double score = evidence_confirm(&analyzer->evidence, direction);
    found->items[0] = (Detection){direction, score, .error = DEGREE};
    found->count = score >= wanted.least;
    return true;
}

bool analyzer_step(Analyzer *analyzer, const Tape *tape, int64_t end, Wanted wanted,
                   Detections *found) {
    const Plan *plan = &analyzer->plan;
    int64_t part = plan->part ? end / plan->part : 0;
    if (!analyzer->scanner->scan(analyzer->scanner, (int)((end - plan->span) & (tape->size - 1)),
                                 (int)(part % plan->observation.parts)))
        return false;
    if (plan->method == METHOD_MVDR)
        return peak_detect(analyzer, wanted, found);
    evidence_add(&analyzer->evidence, analyzer->scanner->cells, part, wanted.floor);
    detections_find(found, &analyzer->evidence, wanted.most + 1, wanted.least, &analyzer->votes);
    analyzer->top = analyzer->evidence.loops->highest(analyzer->votes.first, plan->table.points);
    return true;
}

int analyzer_map_index(const Analyzer *analyzer, int cell) {
    return analyzer->plan.map_points ? analyzer->plan.map_points[cell] : cell;
}

void analyzer_map(Analyzer *analyzer, const int *indices, float *map) {
    bool published = analyzer->plan.method == METHOD_MVDR;
    const float *values = published ? analyzer->scanner->peaks.powers : analyzer->votes.first;
    float top = values[analyzer->top];
    analyzer->evidence.loops->pick(map, values, indices, MAP_CELLS,
                                   1 / fmaxf(top, published ? 1e-20F : MAP_FULL_SCORE));
}
