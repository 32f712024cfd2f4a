// A note is held for as long as its pulse. One whose first sample was lost is not sent late.
#include "clients/fmgen/play/markers.h"

constexpr int NOTE_OFF = 0x80;
constexpr int NOTE_ON = 0x90;
constexpr int VELOCITY = 127;

void markers_set(Markers *markers, MarkKind kind, int64_t frame, int64_t room, int note) {
    struct Mark *mark = &markers->marks[kind];
    mark->start = frame;
    mark->end = frame + CLAMP(room / 2, 1, markers->width);
    mark->note = note;
}

static bool midi_insert(MidiOut *midi, int first, MidiEvent event) {
    if (midi->count == MAX_MIDI_EVENTS)
        return false;
    int at = midi->count++;
    for (; at > first && midi->events[at - 1].offset > event.offset; at--)
        midi->events[at] = midi->events[at - 1];
    midi->events[at] = event;
    return true;
}

static void note_release(struct Mark *mark, MarkKind kind, int offset, MidiOut *midi, int first) {
    if (mark->held &&
        midi_insert(midi, first, (MidiEvent){offset, {NOTE_OFF + kind, mark->held - 1, 0}}))
        mark->held = 0;
}

void markers_play(Markers *markers, int64_t frame, int count, int offset, float *out,
                  MidiOut *midi) {
    int first = midi->count;
    for (int kind = MARKS - 1; kind >= 0; kind--) {
        struct Mark *mark = &markers->marks[kind];
        int64_t left = mark->end - frame;
        for (int i = 0; i < MIN(count, left); i++)
            out[offset + i] = kind == MARK_ONSET ? markers->level : -markers->level;
        if (mark->start == frame && left > 0) {
            note_release(mark, kind, offset, midi, first);
            if (midi_insert(midi, first,
                            (MidiEvent){offset, {NOTE_ON + kind, mark->note, VELOCITY}}))
                mark->held = mark->note + 1;
        }
        if (left < count)
            note_release(mark, kind, offset + (int)MAX(left, 0), midi, first);
    }
}
