// The page's files, which embed.sh builds into the program.
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; // such as "/index.html"
    const unsigned char *bytes;
    size_t size;
} Asset;

extern const Asset assets[]; // ends with {}
