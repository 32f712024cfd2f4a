// Carries out the messages of one bundle. A first pass checks them all and gathers their edits; the
// engine then takes or refuses those as one change; a second pass answers, subscribes and saves.
#include "common/host/address.h"
#include "common/io/path.h"
#include "common/io/presets.h"
#include "common/live/control.h"
#include "common/live/description.h"

#include <stdlib.h>

constexpr int MAX_ANSWERS = 4096; // to one bundle, and changes that it announces

typedef struct {
    Control *control;
    const Peer *sender;
    Edits edits;
    bool acting; // the second pass
    int answers;
} Run;

static void sender_answer(void *context, const Message *message) {
    Run *run = context;
    control_send(run->control, run->sender, message);
}

static ParamSet run_params(const Run *run) {
    return (ParamSet){run->edits.table, run->edits.values};
}

static bool subscription_run(Run *run, const Param *action, const Request *request, Error *error) {
    Listeners *listeners = &run->control->listeners;
    bool joins = action == &host_actions.rows[HOST_SUBSCRIBE];
    Peer peer = *run->sender;
    Value port = {.integer = peer_port(&peer)};
    if (request->count &&
        !value_from_arguments(action, request->arguments, request->count, nullptr, &port, error))
        return false;
    peer_set_port(&peer, port.integer);
    if (run->acting)
        (joins ? listeners_add : listeners_remove)(listeners, &peer);
    return run->acting || !joins || listeners_have_room(listeners, &peer, error);
}

static bool preset_run(Run *run, bool saves, const Request *request, Error *error) {
    const Settings *settings = run->control->instance->settings;
    if (request->count != 1 || !request->arguments->text)
        return fail_input(error, "takes one name");
    if (!name_check_bare(request->arguments->text, error))
        return false;
    AUTO_FREE char *folder = preset_folder(settings->client->name);
    AUTO_FREE char *path = path_named(folder, request->arguments->text, ".json");
    if (saves)
        return !run->acting ||
               (folder_create(folder, error) && settings_save(settings, path, false, error));
    return run->acting || settings_edit(settings, path, &run->edits, error);
}

static bool host_action_run(Run *run, const Param *action, const Request *request, Error *error) {
    int which = (int)(action - host_actions.rows);
    bool triggers;
    if (action->type == PARAM_INT)
        return subscription_run(run, action, request, error);
    if (action->type == PARAM_TEXT)
        return preset_run(run, which == HOST_SAVE, request, error);
    if (!request_triggers(request, &triggers, error))
        return false;
    if (triggers && run->acting && which == HOST_TIMING_RESET)
        times_reset(run->control->times);
    if (triggers && run->acting && which == HOST_DESCRIBE) {
        AUTO_FREE char *text = description_new(run->control->instance->settings);
        sender_answer(run, &(Message){"description", "s", {{.s = text}}});
    }
    return true;
}

static bool query_run(Run *run, ParamSet params, const char *address, Error *error) {
    Places places = {};
    bool done = address_find(params, address, &places, error);
    if (done && !run->acting && (run->answers += places.count) > MAX_ANSWERS)
        done = fail_input(error, "a query has at most %d answers", MAX_ANSWERS);
    for (int i = 0; done && run->acting && i < places.count; i++)
        place_report(params, places.items[i], sender_answer, run);
    free(places.items);
    return done;
}

static const Reading *reading_find(const Control *control, const char *name) {
    for (int i = 0; i < control->reading_count; i++)
        if (strcmp(control->readings[i].name, name) == 0)
            return &control->readings[i];
    return nullptr;
}

static bool reading_run(Run *run, const Reading *reading, const Request *request, Error *error) {
    if (request->count)
        return fail_input(error, "is a meter, and cannot be set");
    if (run->acting && reading->size)
        udp_send(run->control->listeners.socket, run->sender, reading->bytes, reading->size);
    else if (run->acting)
        sender_answer(run, &(Message){reading->name});
    return true;
}

// Takes /NAME/ off the front of the address. /describe needs no name.
static bool request_localize(const Control *control, Request *request, Error *error) {
    const char *address = request->address + 1, *slash = strchrnul(address, '/');
    AUTO_FREE char *name = text_format("%.*s", (int)(slash - address), address);
    if (!pattern_check(address, error))
        return false;
    request->address = *slash ? slash + 1 : address;
    return (*slash ? pattern_match(name, control->name) : strcmp(name, "describe") == 0) ||
           fail_input(error, "this client's addresses begin with /%s/", control->name);
}

static bool request_run(Run *run, Request request, Error *error) {
    const ParamSet *sets = SETTINGS_SETS(run->control->instance->settings);
    if (!request_localize(run->control, &request, error))
        return false;
    const Param *action = params_find(&host_actions, request.address);
    const Reading *reading = reading_find(run->control, request.address);
    if (action)
        return host_action_run(run, action, &request, error);
    if (params_find(sets[1].table, request.address))
        return request.count ? fail_input(error, "is set at start only")
                             : query_run(run, sets[1], request.address, error);
    if (reading && !params_find(sets[0].table, request.address))
        return reading_run(run, reading, &request, error);
    if (!request_changes(sets[0].table, &request))
        return query_run(run, sets[0], request.address, error);
    return run->acting || request_edit(&run->edits, &request, true, error);
}

static bool pass_run(Run *run, const Packet *packet, double time, Error *error) {
    for (const Request *next = packet->requests; next && next < packet->requests + packet->count;
         next++) {
        // Answering another program's complaint could start an endless exchange.
        bool complaint = next->count && strcmp(strrchr(next->address, '/'), "/error") == 0;
        if (next->time == time && !complaint && !request_run(run, *next, error))
            return fail_within(error, "%s", next->address);
    }
    return true;
}

// After many edits to a list, or any that renumber it, listeners get its count and ask again.
static void edits_announce(Run *run) {
    const Param *counted = nullptr;
    for (int i = 0; run->control->listeners.count && i < run->edits.count; i++) {
        const Edit *edit = &run->edits.items[i];
        Place place = {edit->param, edit->list, edit->index};
        if (edit->list && (edit->kind != EDIT_SET || run->edits.count > MAX_ANSWERS ||
                           edit->index >= param_list(edit->list, run->edits.values)->count))
            place = (Place){edit->list};
        if (edit->param->when != ACTION && place.param != counted)
            place_report(run_params(run), place, control_tell, run->control);
        counted = place.param == edit->list ? edit->list : nullptr;
    }
}

void requests_run(Control *control, const Packet *packet, double time, int64_t frame,
                  const Peer *sender) {
    const Settings *settings = control->instance->settings;
    Run run = {control, sender, {&settings->client->params, settings->params}};
    Error error = {};
    bool done =
        pass_run(&run, packet, time, &error) &&
        (!run.edits.count || instance_submit(control->instance, &run.edits, frame, &error) ||
         fail_within(&error, "%s", packet->count == 1 ? packet->requests->address : "a bundle"));
    if (done) {
        if (edits_touch(&run.edits, "panic"))
            schedule_clear(control); // or a waiting bundle would bring the sound back
        edits_announce(&run);
        edits_keep(&run.edits);
        run.acting = true;
        done = pass_run(&run, packet, time, &error);
    } else {
        edits_undo(&run.edits);
    }
    if (!done)
        control_refuse(control, sender, error.text);
}
