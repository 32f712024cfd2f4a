// The new files wait in a hidden subfolder, whose name tells how far the replacement has come.
#include "common/io/batch.h"

#include "common/io/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char WRITING[] = ".tacet-writing"; // incomplete: the old set counts
static const char WRITTEN[] = ".tacet-written"; // complete: the old set is being removed
static const char MOVING[] = ".tacet-moving";   // the old set is gone

static bool any_file(const char *name) { return strcmp(name, ".") != 0 && strcmp(name, "..") != 0; }

// Moves the chosen files of a subfolder up into the folder, or removes them.
static bool files_clear(int folder, const char *subfolder, BatchMember *chosen, bool move) {
    int inner = openat(folder, subfolder, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = inner < 0 ? nullptr : fdopendir(inner);
    if (!listing)
        return false;
    bool done = true;
    for (struct dirent *entry; done && (entry = readdir(listing));)
        if (chosen(entry->d_name))
            done = !(move ? renameat(inner, entry->d_name, folder, entry->d_name)
                          : unlinkat(inner, entry->d_name, 0));
    closedir(listing);
    return done;
}

static bool subfolder_empty(int folder, const char *subfolder, bool move) {
    return files_clear(folder, subfolder, any_file, move) &&
           !unlinkat(folder, subfolder, AT_REMOVEDIR);
}

static bool present(int folder, const char *name) { return !faccessat(folder, name, F_OK, 0); }

static bool stages_finish(int folder, BatchMember *member) {
    if (present(folder, WRITTEN) &&
        (!files_clear(folder, ".", member, false) || renameat(folder, WRITTEN, folder, MOVING)))
        return false;
    return !present(folder, MOVING) || subfolder_empty(folder, MOVING, true);
}

// Holds off other programs that replace or settle the same folder, until it is closed.
static int folder_lock(const char *path) {
    int folder = open(path, O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0)
        flock(folder, LOCK_EX);
    return folder;
}

static bool fail_replacing(const char *path, Error *error) {
    return fail_system(error, "cannot replace the files in %s: %s", path, strerror(errno));
}

bool batch_check(const char *path, Error *error) {
    AUTO_FREE char *trial = text_format("%s/.tacet-XXXXXX", path);
    if (mkdtemp(trial)) {
        rmdir(trial);
        return true;
    }
    int cause = errno;
    if (cause != ENOENT || !access(path, F_OK))
        return fail_input(error, "cannot write in the folder %s: %s", path, strerror(cause));
    AUTO_FREE char *parent = text_format("%s", path);
    return batch_check(dirname(parent), error);
}

bool batch_settle(const char *path, BatchMember *member, Error *error) {
    int folder = folder_lock(path);
    if (folder < 0)
        return fail_input(error, "cannot read the folder %s: %s", path, strerror(errno));
    bool done = stages_finish(folder, member) || fail_replacing(path, error);
    close(folder);
    return done;
}

static bool stages_run(int folder, const char *path, BatchMember *member, BatchWriter *write,
                       const void *context, Error *error) {
    if (!stages_finish(folder, member) ||
        (present(folder, WRITING) && !subfolder_empty(folder, WRITING, false)) ||
        mkdirat(folder, WRITING, 0777))
        return fail_replacing(path, error);
    AUTO_FREE char *staging = text_format("%s/%s", path, WRITING);
    if (!write(context, staging, error)) {
        subfolder_empty(folder, WRITING, false);
        return false;
    }
    if (renameat(folder, WRITING, folder, WRITTEN))
        return fail_replacing(path, error);
    fsync(folder);
    return stages_finish(folder, member) || fail_replacing(path, error);
}

bool batch_replace(const char *path, BatchMember *member, BatchWriter *write, const void *context,
                   Error *error) {
    if (!folder_create(path, error))
        return false;
    int folder = folder_lock(path);
    if (folder < 0)
        return fail_replacing(path, error);
    bool done = stages_run(folder, path, member, write, context, error);
    close(folder);
    return done;
}
