// Keeps other web pages from reaching the clients through the user's browser.
#pragma once

#include "common/param/param.h"

typedef struct {
    bool networked;    // the server listens beyond loopback
    const List *names; // of char *: further host names that the user allows
} Guard;

// Why a request with these headers is refused, or nullptr. Either header may be absent.
const char *guard_objection(const Guard *, const char *host, const char *origin);
