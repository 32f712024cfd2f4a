// Gives this process and its children their own /dev/shm, where the system allows that.
//
// All of a user's JACK servers share eight slots, one metadata store and their clients' socket
// names there. In a private one, a server touches no other, and leaves nothing however it ends.
#pragma once

#include "common/base/base.h"

// Call it before any thread starts. With `network`, loopback is private too, and all there is.
void sandbox_enter(bool network);
bool sandbox_entered(); // false if the system refused, and nothing has changed
