// Steers around two ways in which a leaving client can hang a JACK2 server.
#include "common/live/libjack.h"

#include <fcntl.h>
#include <jack/metadata.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static void message_ignore(const char *text) { (void)text; }

// A JACK2 client stops listening before it asks to leave. If another comes or goes just then, the
// server waits 5 s for it to acknowledge that. So Tacet's programs take turns; closing ends a turn.
static int turn_take() {
    int turn = open("/dev/shm", O_RDONLY | O_CLOEXEC);
    for (int tries = 0; turn >= 0 && tries < 2000 && flock(turn, LOCK_EX | LOCK_NB); tries++)
        clock_sleep(1e-3);
    return turn;
}

jack_client_t *libjack_join(const char *name, const char *server, jack_status_t *status) {
    jack_set_error_function(message_ignore);
    jack_set_info_function(message_ignore);
    int turn = turn_take();
    jack_client_t *client =
        jack_client_open(name, JackNoStartServer | (server ? JackServerName : 0), status, server);
    close(turn);
    return client;
}

// Left to the server, each removal of metadata is announced to the closing client, which no longer
// reads. With some fifty ports its socket fills, and the server hangs for good.
void libjack_leave(jack_client_t *client, jack_port_t *const *described, int count) {
    int turn = turn_take();
    for (int i = 0; i < count; i++)
        if (described[i])
            jack_remove_properties(client, jack_port_uuid(described[i]));
    jack_client_close(client);
    close(turn);
}

bool libjack_is_pipewire() { return strstr(jack_get_version_string(), "PipeWire") != nullptr; }
