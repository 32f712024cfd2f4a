// A JACK client for tests that plays buffers and records audio and MIDI.
#include "tests/support/probe.h"

#include "common/base/arena.h"
#include "common/live/graph.h"
#include "tests/support/jack.h"

#include <jack/midiport.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int MOST_PROBES = 16;
constexpr int MOST_EVENTS = 1 << 16;

// What the test hands to the audio thread. A part that is nullptr leaves that activity as it is.
typedef struct {
    const Audio *sound;
    bool loop;
    Recording *recording;
} Order;

struct Probe {
    Arena arena;
    jack_client_t *client;
    int inputs, outputs;
    jack_port_t **in, **out, *midi;
    const Order *_Atomic order;
    Order now;
    int64_t played;
    atomic_llong recorded;
    Recording *latest;
};

static Probe *probes[MOST_PROBES];

static void cycle_play(Probe *probe, int frames) {
    const Audio *sound = probe->now.sound;
    for (int channel = 0; channel < probe->outputs; channel++) {
        float *out = jack_port_get_buffer(probe->out[channel], frames);
        for (int64_t i = 0, at = probe->played; i < frames; i++, at++) {
            bool sounding = sound && sound->frames && (probe->now.loop || at < sound->frames);
            out[i] = sounding ? audio_channel(sound, channel)[at % sound->frames] : 0;
        }
    }
    probe->played += frames;
}

static void cycle_record(Probe *probe, Recording *recording, int frames) {
    int64_t at = probe->recorded, count = MIN(frames, recording->audio.frames - at);
    if (count == 0)
        return;
    uint32_t time = jack_last_frame_time(probe->client);
    if (at == 0)
        recording->start = time;
    recording->skipped = (int32_t)(time - recording->start - (uint32_t)at);
    for (int channel = 0; channel < probe->inputs; channel++)
        memcpy(audio_channel(&recording->audio, channel) + at,
               jack_port_get_buffer(probe->in[channel], frames), count * sizeof(float));
    void *midi = jack_port_get_buffer(probe->midi, frames);
    for (uint32_t i = 0; i < jack_midi_get_event_count(midi); i++) {
        jack_midi_event_t event;
        jack_midi_event_get(&event, midi, i);
        if (event.time >= count || recording->event_count == MOST_EVENTS)
            break;
        MidiEvent *kept = &recording->events[recording->event_count++];
        kept->offset = (int)(at + event.time);
        memcpy(kept->bytes, event.buffer, MIN(event.size, sizeof kept->bytes));
    }
    probe->recorded += count;
}

static int probe_process(jack_nframes_t frames, void *context) {
    Probe *probe = context;
    const Order *order = probe->order;
    if (order && order->sound) {
        probe->now.sound = order->sound;
        probe->now.loop = order->loop;
        probe->played = 0;
    }
    if (order && order->recording) {
        probe->now.recording = order->recording;
        probe->recorded = 0;
    }
    if (order)
        probe->order = nullptr;
    // An input that is wired straight to an output shares its buffer, so it is read first.
    CYCLE_ENTER();
    if (probe->now.recording)
        cycle_record(probe, probe->now.recording, (int)frames);
    cycle_play(probe, (int)frames);
    CYCLE_LEAVE();
    return 0;
}

static jack_port_t **ports_register(Probe *probe, const char *prefix, int count, int flags) {
    jack_port_t **ports = ARENA_NEW(&probe->arena, jack_port_t *, count);
    for (int i = 0; i < count; i++) {
        ports[i] = jack_port_register(probe->client, test_format("%s_%d", prefix, i + 1),
                                      JACK_DEFAULT_AUDIO_TYPE, flags, 0);
        assert_non_null(ports[i]);
    }
    return ports;
}

Probe *probe_open(const char *name, int inputs, int outputs) {
    int slot = 0;
    while (slot < MOST_PROBES - 1 && probes[slot])
        slot++;
    assert_null(probes[slot]);
    jack_client_t *client = libjack_join(name, nullptr, nullptr);
    assert_non_null(client);
    Probe *probe = probes[slot] = memory_new(sizeof *probe);
    *probe = (Probe){.client = client, .inputs = inputs, .outputs = outputs};
    probe->in = ports_register(probe, "in", inputs, JackPortIsInput);
    probe->out = ports_register(probe, "out", outputs, JackPortIsOutput);
    probe->midi = jack_port_register(client, "midi_in", JACK_DEFAULT_MIDI_TYPE, JackPortIsInput, 0);
    jack_set_process_callback(client, probe_process, probe);
    assert_int_equal(jack_activate(client), 0);
    return probe;
}

void probe_close(Probe *probe) {
    for (int slot = 0; slot < MOST_PROBES; slot++)
        if (probes[slot] == probe)
            probes[slot] = nullptr;
    server_leave(probe->client);
    arena_free(&probe->arena);
    free(probe);
}

void probe_close_all() {
    for (int slot = 0; slot < MOST_PROBES; slot++)
        if (probes[slot])
            probe_close(probes[slot]);
}

static const Audio *sound_copy(Probe *probe, const Audio *sound) {
    Audio *copy = ARENA_NEW(&probe->arena, Audio, 1);
    if (sound) {
        assert_int_equal(sound->channels, probe->outputs);
        size_t bytes = sizeof(float) * sound->channels * sound->frames;
        *copy = *sound;
        copy->samples = memcpy(arena_take(&probe->arena, bytes), sound->samples, bytes);
    }
    return copy;
}

static Recording *recording_new(Probe *probe, double seconds) {
    Recording *recording = probe->latest = ARENA_NEW(&probe->arena, Recording, 1);
    int rate = (int)jack_get_sample_rate(probe->client);
    int64_t frames = llround(seconds * rate);
    recording->audio = (Audio){rate, probe->inputs, frames,
                               ARENA_NEW(&probe->arena, float, frames * probe->inputs)};
    recording->events = ARENA_NEW(&probe->arena, MidiEvent, MOST_EVENTS);
    assert_ok(arena_check(&probe->arena, &error));
    return recording;
}

static void order_give(Probe *probe, Order order) {
    Order *kept = ARENA_NEW(&probe->arena, Order, 1);
    *kept = order;
    probe->order = kept;
    await_true(!probe->order);
}

void probe_start(Probe *probe, const Audio *sound, double seconds) {
    order_give(probe, (Order){sound_copy(probe, sound), false, recording_new(probe, seconds)});
}

void probe_loop(Probe *probe, const Audio *sound) {
    order_give(probe, (Order){.sound = sound_copy(probe, sound), .loop = true});
}

void probe_record(Probe *probe, double seconds) {
    order_give(probe, (Order){.recording = recording_new(probe, seconds)});
}

int64_t probe_position(const Probe *probe) { return probe->recorded; }

const Recording *probe_finish(Probe *probe) {
    for (int64_t at = probe->recorded; at < probe->latest->audio.frames; at = probe->recorded)
        await_true(probe->recorded > at);
    return probe->latest;
}

const Recording *probe_cut(Probe *probe) {
    Recording *recording = probe->latest;
    Audio whole = recording->audio;
    int64_t frames = probe->recorded;
    probe_record(probe, 0);
    recording->audio.frames = frames;
    for (int channel = 1; channel < whole.channels; channel++)
        memmove(audio_channel(&recording->audio, channel), audio_channel(&whole, channel),
                frames * sizeof(float));
    return recording;
}

const Recording *probe_run(Probe *probe, const Audio *sound, double seconds) {
    probe_start(probe, sound, seconds);
    return probe_finish(probe);
}

double recording_level(const Recording *recording, double from, double to) {
    const Audio *audio = &recording->audio;
    int64_t first = llround(from * audio->rate), end = llround(to * audio->rate);
    assert_true(0 <= first && first < end && end <= audio->frames);
    double sum = 0;
    for (int channel = 0; channel < audio->channels; channel++)
        for (int64_t i = first; i < end; i++)
            sum += pow(audio_channel(audio, channel)[i], 2);
    return 10 * log10(sum / (double)((end - first) * audio->channels) + 1e-30);
}
