// Builds, moves and frees a rack.
#include "clients/fmgen/rack.h"

#include "clients/fmgen/plan/idle.h"
#include "common/base/pool.h"

#include <stdlib.h>

constexpr int EVENT_ROOM = 16384;

static bool machine_create(Machine *machine, const Setup *setup, Error *error) {
    int threads = setup->gpu ? 1 : setup->threads;
    *machine = (Machine){setup->period, threads, pool_create(threads, error), setup->gpu};
    return machine->pool != nullptr;
}

static bool player_create(Rack *rack, const FmgenParams *params, int rate, Error *error) {
    _Atomic float *peaks = ARENA_NEW(&rack->arena, _Atomic float, params->outputs);
    Ring events;
    ring_init(&events, &rack->arena, sizeof(Event), EVENT_ROOM);
    Player *player = rack->player = ARENA_NEW(&rack->arena, Player, 1);
    if (!arena_check(&rack->arena, error))
        return false;
    player->rate = rate;
    player->outputs = params->outputs;
    player->limit = (float)pow(10, params->limit / 20);
    player->sample_loops = ISA_PICK(sample_loops);
    player->markers.level = params->markers ? (float)params->marker_level : 0;
    player->markers.width = (int)MAX(lround(params->marker_width * rate), 1);
    player->announced = -1;
    player->peaks = peaks;
    player->events = events;
    player->workshop.synth = ISA_PICK(synth_loops);
    player->workshop.loops = ISA_PICK(glide_loops);
    return true;
}

static bool rack_launch(Rack *rack, const Setup *setup, const FmgenParams *params, Error *error) {
    if (!machine_create(&rack->machine, setup, error) ||
        !player_create(rack, params, setup->rate, error) ||
        (params->calibration && !spl_table_read(&rack->calibration, params->calibration, error)))
        return false;
    Change *change = rack_prepare(rack, params, nullptr, error);
    if (!change)
        return false;
    AUTO_FREE char *idle = setup->trial ? nullptr : idle_setting_find(params);
    if (idle)
        say("%s", idle);
    bool logs = params->log && !setup->trial;
    bool done = !logs || log_open(&rack->log, params->log, setup->rate, error);
    if (done) {
        change->notes = logs ? log_notes(params, nullptr) : nullptr;
        player_apply(rack->player, change);
    }
    change_free(change);
    return done;
}

Rack *rack_create(const Setup *setup, const FmgenParams *params, Error *error) {
    Rack *rack = memory_new(sizeof *rack);
    if (rack_launch(rack, setup, params, error))
        return rack;
    rack_destroy(rack);
    return nullptr;
}

// Gives this take and those after it new mixers, all or none.
static bool takes_move(Take *take, const Machine *machine, int tables_used, Error *error) {
    if (!take)
        return true;
    Bank *bank = &take->bank;
    Score score = bank->score;
    score.tables_used = tables_used;
    Mixer *mixer = mixer_create(machine, &score, error), *old = bank->mixer;
    if (!mixer)
        return false;
    int all = take->next ? take->next->bank.score.table_size : 0;
    if (!takes_move(take->next, machine, all, error)) {
        mixer->destroy(mixer);
        return false;
    }
    if (mixer->states)
        memcpy(mixer->states, old->states, sizeof(Recurrence) * score.slots);
    old->destroy(old);
    bank->mixer = mixer;
    return true;
}

bool rack_move(Rack *rack, const Setup *setup, Error *error) {
    Machine machine;
    pool_wait(rack->machine.pool, NO_DEADLINE);
    if (!machine_create(&machine, setup, error))
        return false;
    bool done = takes_move(rack->player->takes, &machine, rack->roster.tables.used, error);
    pool_destroy(done ? rack->machine.pool : machine.pool);
    if (done)
        rack->machine = machine;
    return done;
}

static void takes_destroy(Take *list) {
    for (Take *next; list; list = next) {
        next = list->next;
        take_destroy(list);
    }
}

void rack_destroy(Rack *rack) {
    if (!rack)
        return;
    pool_destroy(rack->machine.pool);
    Player *player = rack->player;
    if (player) {
        if (player->now)
            transport_close(player);
        for (Event event; ring_pop(&player->events, &event); free(event.notes))
            if (player->now)
                log_write(&rack->log, &event);
        takes_destroy(player->takes);
        takes_destroy(player->retired);
        glides_free(player->workshop.spent);
    }
    log_close(&rack->log);
    roster_free(&rack->roster);
    spl_table_free(&rack->calibration);
    arena_free(&rack->arena);
    free(rack);
}
