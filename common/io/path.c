// Builds paths, and names Tacet's folders.
#include "common/io/path.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool folder_create(const char *path, Error *error) {
    AUTO_FREE char *parent = path_folder(path);
    if (access(parent, F_OK) && errno == ENOENT && !folder_create(parent, error))
        return false;
    return mkdir(path, 0777) == 0 || errno == EEXIST ||
           fail_system(error, "cannot create %s: %s", path, strerror(errno));
}

static char *path_home(const char *relative) {
    const char *home = getenv("HOME");
    return text_format("%s/%s", home ? home : "", relative);
}

char *path_resolve(const char *folder, const char *path) {
    if (path[0] == '/')
        return text_format("%s", path);
    if (strncmp(path, "~/", 2) == 0)
        return path_home(path + 2);
    AUTO_FREE char *base = folder ? path_resolve(nullptr, folder) : getcwd(nullptr, 0);
    return strcmp(path, ".") == 0 && base ? text_format("%s", base)
                                          : text_format("%s/%s", base ? base : ".", path);
}

char *path_folder(const char *path) {
    AUTO_FREE char *copy = text_format("%s", path);
    return text_format("%s", dirname(copy));
}

char *path_beside_program(const char *relative) {
    AUTO_FREE char *program = realpath("/proc/self/exe", nullptr);
    return text_format("%s/%s", dirname(program), relative);
}

char *path_shipped(const char *relative) {
    AUTO_FREE char *folder = path_beside_program("");
    return text_format("%s/" TACET_DATADIR "/tacet/%s", dirname(folder), relative);
}

static char *path_user(const char *variable, const char *usual, const char *relative) {
    const char *set = getenv(variable);
    AUTO_FREE char *base = set && set[0] == '/' ? text_format("%s", set) : path_home(usual);
    return text_format("%s/tacet/%s", base, relative);
}

char *path_user_config(const char *relative) {
    return path_user("XDG_CONFIG_HOME", ".config", relative);
}

char *path_user_data(const char *relative) {
    return path_user("XDG_DATA_HOME", ".local/share", relative);
}

bool name_check_bare(const char *name, Error *error) {
    bool plain = name[0] && name[0] != '.' && strlen(name) <= 128;
    for (const char *c = name; *c; c++)
        plain &= *c != '/' && *c != '\\' && (unsigned char)*c >= ' ';
    return plain || fail_input(error,
                               "\"%.140s\" is not a bare name: it has no slash, no leading "
                               "dot, and 1 to 128 characters",
                               name);
}

char *path_named(const char *folder, const char *name, const char *suffix) {
    size_t length = strlen(name), tail = strlen(suffix);
    bool ends = length > tail && strcmp(name + length - tail, suffix) == 0;
    return text_format("%s/%s%s", folder, name, ends ? "" : suffix);
}

bool path_check_apart(const char *input, const char *output, Error *error) {
    struct stat a, b;
    if (stat(input, &a) || stat(output, &b) || a.st_dev != b.st_dev || a.st_ino != b.st_ino)
        return true;
    return fail_input(error, "the output would replace the source, %s", input);
}
