// Paths and folders, and where Tacet keeps things.
#pragma once

#include "common/base/base.h"

bool folder_create(const char *path, Error *); // with its parents

// The caller frees each of these.
char *path_resolve(const char *folder, const char *path); // absolute; nullptr is the working folder
char *path_folder(const char *path);
char *path_beside_program(const char *relative);
char *path_shipped(const char *relative);     // under the installed share/tacet
char *path_user_config(const char *relative); // under $XDG_CONFIG_HOME/tacet
char *path_user_data(const char *relative);   // under $XDG_DATA_HOME/tacet
char *path_named(const char *folder, const char *name, const char *suffix); // adds it if missing

// Refuses a name that could lead out of the folder that it is looked up in.
bool name_check_bare(const char *name, Error *);
// Refuses an output that is the input, under any name.
bool path_check_apart(const char *input, const char *output, Error *);
