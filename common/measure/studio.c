// The studio's engine only passes blocks to the deck of the moment; the command's thread does the
// rest.
#include "common/measure/studio.h"

#include "common/base/arena.h"
#include "common/base/interrupt.h"
#include "common/io/progress.h"
#include "common/live/live.h"

#include <stdlib.h>
#include <string.h>

constexpr double POLL_SECONDS = 0.001;
constexpr double CONNECT_SECONDS = 10;

struct Studio {
    Client client;
    Ports ports;
    int inputs, outputs, rate, period;
    Live *live;
    _Atomic(Deck *) deck;
    atomic_bool processing, playing, stopped;
    atomic_bool changed; // the period did
};

typedef struct {
    Studio *studio;
} StudioParams;

static const Param rows[] = {ROW_ACTION("panic", "Fade out and give up the measurement")};
static const Meter no_meters[] = {{}};

static Engine *engine_create(const Setup *setup, const void *params, Ports *ports, Error *) {
    Studio *studio = ((const StudioParams *)params)->studio;
    if (setup->previous) {
        studio->changed = true;
    } else {
        studio->rate = setup->rate;
        studio->period = setup->period;
    }
    *ports = studio->ports;
    return (Engine *)studio;
}

static void engine_destroy(Engine *engine) { (void)engine; }

static BlockStatus engine_process(Engine *engine, const Block *block) REALTIME {
    Studio *studio = (Studio *)engine;
    studio->processing = true;
    Deck *deck = studio->deck;
    if (deck && (studio->stopped || studio->changed))
        deck_stop(deck);
    for (int i = 0; !deck && i < studio->outputs; i++)
        memset(block->out[i], 0, sizeof(float) * block->frames);
    studio->playing = deck && deck_process(deck, block);
    studio->processing = false;
    return BLOCK_DONE;
}

static Change *engine_prepare(Engine *engine, const void *, Edits *edits, Error *) {
    if (edits_touch(edits, "panic"))
        ((Studio *)engine)->stopped = true;
    return (Change *)engine;
}

static void engine_apply(Engine *engine, Change *change) REALTIME { (void)engine, (void)change; }

static void engine_discard(Change *change) { (void)change; }

Studio *studio_open(const Settings *like, const Ports *ports, Error *error) {
    Studio *studio = memory_new(sizeof *studio);
    studio->ports = *ports;
    studio->client = (Client){
        .name = like->client->name,
        .params = PARAM_TABLE(StudioParams, rows),
        .meters = no_meters,
        .create = engine_create,
        .destroy = engine_destroy,
        .process = engine_process,
        .prepare = engine_prepare,
        .apply = engine_apply,
        .discard = engine_discard,
    };
    for (int i = 0; i < MAX_PORT_GROUPS; i++) {
        PortGroup group = studio->client.groups[i] = like->client->groups[i];
        *(group.kind == PORT_IN ? &studio->inputs : &studio->outputs) += ports->count[i];
    }
    HostParams host = *like->host;
    host.backend = BACKEND_CPU;
    Settings settings = {&studio->client, &(StudioParams){studio}, &host, like->host_table};
    studio->live = live_open(&settings, error);
    if (!studio->live) {
        free(studio);
        return nullptr;
    }
    live_start(studio->live);
    return studio;
}

static bool studio_stopped(const Studio *studio) { return studio->stopped || interrupted(); }

bool studio_close(Studio *studio, bool done, Error *error) {
    if (!studio)
        return done;
    bool stopped = !done && studio_stopped(studio);
    if (stopped) {
        say("stopped before the end");
        *error = (Error){};
    }
    done = live_close(studio->live, error) && (done || stopped);
    free(studio);
    return done;
}

int studio_rate(const Studio *studio) { return studio->rate; }

int studio_period(const Studio *studio) { return studio->period; }

bool studio_running(const Studio *studio) {
    return !studio_stopped(studio) && !studio->changed && !live_ended(studio->live);
}

// Lets the deck fade out, and takes it back from the audio thread.
static bool deck_retire(Studio *studio, Progress *progress, Error *error) {
    progress_clear(progress);
    deck_stop(studio->deck);
    int64_t deadline = clock_now() + 1000000000;
    while (studio->playing && !live_ended(studio->live) && clock_now() < deadline)
        clock_sleep(POLL_SECONDS);
    studio->deck = nullptr;
    while (studio->processing)
        clock_sleep(POLL_SECONDS);
    return studio_running(studio) ||
           fail_system(error, studio->changed ? "the period changed during the measurement"
                                              : "the measurement was stopped");
}

bool studio_sound(Studio *studio, Sounder *sounder, const char *label, Error *error) {
    Progress progress = progress_begin(label);
    studio->deck = sounder_deck(sounder);
    while (studio_running(studio) && sounder_serve(sounder)) {
        progress_show(&progress, sounder_progress(sounder));
        clock_sleep(POLL_SECONDS);
    }
    return deck_retire(studio, &progress, error);
}

static bool inputs_connected(const Studio *studio, Error *error) {
    int port = 0;
    for (int i = 0; i < MAX_PORT_GROUPS; i++) {
        const PortGroup *group = &studio->client.groups[i];
        for (int n = 1; group->kind == PORT_IN && n <= studio->ports.count[i]; n++)
            if (!deck_connected(studio->deck, port++))
                return fail_system(error, "%s_%d is unconnected: connect it, as with --connect-%s",
                                   group->name, n, group->name);
    }
    return true;
}

static bool deck_record(Studio *studio, Deck *deck, Error *error) {
    studio->deck = deck;
    int64_t deadline = clock_now() + (int64_t)(1e9 * CONNECT_SECONDS);
    while (studio_running(studio) && !inputs_connected(studio, &(Error){}) &&
           clock_now() < deadline)
        clock_sleep(POLL_SECONDS);
    Progress progress = progress_begin("Recording");
    bool connected = inputs_connected(studio, error);
    if (connected)
        deck_start(deck, (Take){});
    while (studio_running(studio) && deck_state(deck) == DECK_BUSY) {
        progress_show(&progress, deck_progress(deck));
        clock_sleep(POLL_SECONDS);
    }
    return deck_retire(studio, &progress, error) && connected;
}

bool studio_record(Studio *studio, double seconds, Audio *audio, Error *error) {
    int frames = (int)(seconds * studio->rate);
    size_t bytes = sizeof(float) * frames * studio->inputs;
    *audio = (Audio){studio->rate, studio->inputs, frames};
    Deck *deck = deck_create(studio->rate, studio->inputs, studio->outputs, frames, error);
    bool done = deck && deck_record(studio, deck, error) &&
                (audio->samples = memory_take_large(bytes, error));
    if (done)
        memcpy(audio->samples, deck_recording(deck), bytes);
    deck_destroy(deck);
    return done;
}
