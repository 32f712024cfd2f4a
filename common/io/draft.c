// Opens, commits and abandons drafts.
#include "common/io/draft.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool draft_fail(Draft *draft, Error *error) {
    bool named_badly = errno == ENOENT || errno == ENOTDIR || errno == EISDIR;
    error_set(error, named_badly ? ERROR_INPUT : ERROR_SYSTEM, "cannot write %s: %s", draft->path,
              strerror(errno));
    draft_abandon(draft);
    return false;
}

bool draft_open(Draft *draft, const char *path, Error *error) {
    static atomic_int drafts;
    char *linked = realpath(path, nullptr); // a symbolic link stays one
    *draft = (Draft){.path = linked ? linked : text_format("%s", path)};
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) { // a device or pipe is written to, never replaced
        draft->stream = fopen(path, "we");
    } else if (!exists || access(path, W_OK) == 0) { // a rename would ignore write protection
        draft->temporary = text_format("%s.%d-%d.part", draft->path, getpid(), drafts++);
        draft->stream = fopen(draft->temporary, "w+e");
        if (draft->stream && exists)
            fchmod(fileno(draft->stream), old.st_mode);
    }
    return draft->stream || draft_fail(draft, error);
}

bool draft_commit(Draft *draft, Error *error) {
    if (fflush(draft->stream) || ferror(draft->stream))
        return draft_fail(draft, error);
    if (draft->temporary && (fsync(fileno(draft->stream)) || rename(draft->temporary, draft->path)))
        return draft_fail(draft, error);
    draft_abandon(draft);
    return true;
}

void draft_abandon(Draft *draft) {
    if (draft->stream)
        fclose(draft->stream);
    if (draft->temporary)
        unlink(draft->temporary);
    free(draft->temporary);
    free(draft->path);
    *draft = (Draft){};
}
