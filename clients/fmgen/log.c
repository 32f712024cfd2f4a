// Writes events as rows, and parameters as the notes that go in them.
#include "clients/fmgen/log.h"

#include "common/io/csv.h"
#include "common/param/describe.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

constexpr int LOG_VERSION = 1;

static const char *const event_names[] = {
    [EVENT_SET] = "set",       [EVENT_START] = "start", [EVENT_STOP] = "stop",
    [EVENT_PANIC] = "panic",   [EVENT_DONE] = "done",   [EVENT_ONSET] = "onset",
    [EVENT_OFFSET] = "offset", [EVENT_TICK] = "tick",   [EVENT_XRUN] = "xrun",
    [EVENT_LATE] = "late",     [EVENT_LOST] = "lost",   [EVENT_END] = "end",
};

bool log_open(Log *log, const char *path, int rate, Error *error) {
    FILE *stream = fopen(path, "ae");
    if (!stream)
        return fail_input(error, "cannot write the log %s: %s", path, strerror(errno));
    if (ftello(stream) > 0) {
        fclose(stream);
        return fail_input(error, "the log %s exists, and is never overwritten: name a new file",
                          path);
    }
    *log = (Log){stream, text_format("%s", path), rate};
    return true;
}

static void row_write(const Log *log, const char *name, const Event *event, const char *detail) {
    fprintf(log->stream, "%" PRId64 ",%.6f,%s,", event->frame, (double)event->frame / log->rate,
            name);
    if (event->step)
        fprintf(log->stream, "%" PRId64 ",%d,%d,", event->count, event->step, event->code);
    else
        fputs(",,,", log->stream);
    if (!event->step && event->count)
        fprintf(log->stream, "%" PRId64, event->count);
    else if (detail)
        csv_write_text(log->stream, detail);
    fputc('\n', log->stream);
}

void log_write(Log *log, const Event *event) {
    if (!log->stream)
        return;
    if (!log->headed) {
        AUTO_FREE char *detail =
            text_format("version=%d rate=%d tacet=%s", LOG_VERSION, log->rate, TACET_VERSION);
        fputs("sample,time_s,event,repeat,step,code,detail\n", log->stream);
        row_write(log, "log", &(Event){}, detail);
        log->headed = true;
    }
    if (event->kind != EVENT_SET)
        row_write(log, event_names[event->kind], event, event->label);
    for (const char *note = event->notes; note && *note; note += strlen(note) + 1)
        row_write(log, event_names[event->kind], event, note);
}

bool log_flush(Log *log, Error *error) {
    return !log->stream || (fflush(log->stream) == 0 && !ferror(log->stream)) ||
           fail_system(error, "cannot write the log %s: %s", log->path, strerror(errno));
}

void log_close(Log *log) {
    if (log->stream && fclose(log->stream) != 0)
        say("cannot write the log %s: %s", log->path, strerror(errno));
    free(log->path);
}

static void value_note(FILE *notes, const Param *param, const void *values) {
    Value value = value_get(param, values);
    fprintf(notes, "%s=", param->name);
    if (!value_given(param, value))
        return;
    if (param_is_text(param) || param->type == PARAM_CHOICE) {
        fputs(param_is_text(param) ? value.text : param->choices[value.integer], notes);
    } else {
        AUTO_FREE char *number = number_format(value_number(param, value));
        fputs(number, notes);
    }
}

static void item_note(FILE *notes, const Param *list, const void *values, int index,
                      const void *defaults) {
    const void *item = param_item(list, values, index);
    fprintf(notes, "%s/%d", list->singular, index + 1);
    for (const Param *row = list->item->rows; row < list->item->rows + list->item->count; row++)
        if (!value_equal(row, value_get(row, item), value_get(row, defaults))) {
            fputc(' ', notes);
            value_note(notes, row, item);
        }
    fputc(0, notes);
}

static void param_note(FILE *notes, const Param *param, const void *values) {
    if (param->type != PARAM_LIST) {
        value_note(notes, param, values);
        fputc(0, notes);
        return;
    }
    void *defaults = params_new(param->item);
    fprintf(notes, "%s=%d%c", param->name, param_list(param, values)->count, 0);
    for (int i = 0; i < param_list(param, values)->count; i++)
        item_note(notes, param, values, i, defaults);
    params_free(param->item, defaults);
}

// Where the item of edit number `at` is once the change is over; -1 if it is gone.
static int index_after(const Edits *edits, int at, int last_removal) {
    int index = edits->items[at].index;
    for (const Edit *edit = edits->items + at + 1; edit <= edits->items + last_removal; edit++)
        if (edit->kind == EDIT_REMOVE && edit->list == edits->items[at].list && index >= 0)
            index = edit->index == index ? -1 : index - (edit->index < index);
    return index;
}

static void edit_note(FILE *notes, const Edits *edits, int at, int last_removal) {
    const Edit *edit = &edits->items[at];
    int index = edit->list && edit->kind == EDIT_SET ? index_after(edits, at, last_removal) : -1;
    if (!edit->list) {
        if (edit->param->when != ACTION && strcmp(edit->param->name, "playing") != 0)
            param_note(notes, edit->param, edits->values);
    } else if (edit->kind != EDIT_SET) {
        fprintf(notes, "%s/%d %s%c", edit->list->singular, edit->index + 1,
                edit->kind == EDIT_ADD ? "add" : "remove", 0);
    } else if (index >= 0) {
        fprintf(notes, "%s/%d ", edit->list->singular, edit->index + 1);
        param_note(notes, edit->param, param_item(edit->list, edits->values, index));
    }
}

char *log_notes(const FmgenParams *params, const Edits *edits) {
    char *text = nullptr;
    size_t size;
    FILE *notes = open_memstream(&text, &size);
    int last_removal = 0;
    for (int i = 0; edits && i < edits->count; i++)
        last_removal = edits->items[i].kind == EDIT_REMOVE ? i : last_removal;
    for (int i = 0; edits && i < edits->count; i++)
        edit_note(notes, edits, i, last_removal);
    for (const Param *row = fmgen_params; !edits && row < fmgen_params + FMGEN_PARAM_COUNT; row++)
        if (row->when != ACTION && strcmp(row->name, "log") != 0)
            param_note(notes, row, params);
    fclose(notes);
    return text;
}
