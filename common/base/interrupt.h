// Stopping in good order on SIGINT, SIGTERM or SIGHUP.
#pragma once

void interrupts_catch();
// True once one has come. A long command polls this, cleans up and returns true.
bool interrupted();
