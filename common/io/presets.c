// Looks through the user's presets and the shipped ones.
#include "common/io/presets.h"

#include "common/io/path.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

char *preset_names(const char *kind) {
    AUTO_FREE char *relative = text_format("presets/%s/*.json", kind);
    AUTO_FREE char *pattern = path_shipped(relative);
    char *names = text_format("%s", "");
    glob_t found = {};
    glob(pattern, 0, nullptr, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        AUTO_FREE char *before = names;
        const char *name = strrchr(found.gl_pathv[i], '/') + 1;
        names = text_format("%s%s%.*s", before, i ? ", " : "", (int)strlen(name) - 5, name);
    }
    globfree(&found);
    return names;
}

char *preset_folder(const char *kind) {
    AUTO_FREE char *relative = text_format("presets/%s", kind);
    return path_user_config(relative);
}

char *preset_find(const char *kind, const char *preset, const char *folder, Error *error) {
    AUTO_FREE char *relative = text_format("presets/%s", kind);
    AUTO_FREE char *own = preset_folder(kind);
    AUTO_FREE char *shipped = path_shipped(relative);
    if (strchr(preset, '/'))
        return path_resolve(folder, preset);
    char *places[] = {path_resolve(folder, preset), path_named(own, preset, ".json"),
                      path_named(shipped, preset, ".json")};
    char *path = nullptr;
    for (int i = 0; i < COUNT(places); i++) {
        struct stat status;
        if (!path && stat(places[i], &status) == 0 && !S_ISDIR(status.st_mode))
            path = places[i];
        else
            free(places[i]);
    }
    if (!path) {
        AUTO_FREE char *names = preset_names(kind);
        error_set(error, ERROR_INPUT, "no file or preset is named \"%s\"; the shipped ones are: %s",
                  preset, names);
    }
    return path;
}
