// A folder that lasts for one run.
#include "tools/suite/scratch.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *scratch_create(Error *error) {
    char folder[] = "/dev/shm/tacet-XXXXXX";
    if (mkdtemp(folder))
        return text_format("%s", folder);
    error_set(error, ERROR_SYSTEM, "cannot create a folder in /dev/shm: %s", strerror(errno));
    return nullptr;
}

static int entry_remove(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

void scratch_remove(char *folder) {
    if (folder)
        nftw(folder, entry_remove, 8, FTW_DEPTH | FTW_PHYS);
    free(folder);
}
