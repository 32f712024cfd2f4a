// Joining and leaving a JACK server, in the way that every Tacet program must.
#pragma once

#include "common/base/base.h"

#include <jack/jack.h>

// Never starts a server, and keeps libjack from printing. `server` is nullptr for the default one,
// and `status` may be nullptr. Returns nullptr if there is no such server.
jack_client_t *libjack_join(const char *name, const char *server, jack_status_t *status);
// `described` are the client's ports that carry metadata; NULLs among them are passed over.
void libjack_leave(jack_client_t *, jack_port_t *const *described, int count);

bool libjack_is_pipewire();
