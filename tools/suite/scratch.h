// A folder that lasts for one run. It lies in /dev/shm, so a sandbox takes it along when it ends.
#pragma once

#include "common/base/base.h"

char *scratch_create(Error *);
void scratch_remove(char *folder); // with all that is in it, and frees the name; accepts nullptr
