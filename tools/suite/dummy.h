// A private JACK server that needs no sound card: jackd, or PipeWire where libjack is PipeWire's.
#pragma once

#include "tools/suite/child.h"

typedef struct {
    int rate, period, ports;
} DummyFormat;

typedef struct {
    Child server;
    int lock;
    char *lock_path, *folder;
} Dummy;

// Returns once the server answers. The environment then leads this process and its children to it.
bool dummy_start(Dummy *, DummyFormat, Error *);
void dummy_stop(Dummy *); // after its clients; accepts {}
