// What a standby and its gate kernel tell each other.
#pragma once

#include <stdint.h>

// Gates are numbered in launch order, in steps that leave the low bits for an order or an answer.
constexpr int GATE_STEP = 4;
// GATE_GO_INSTEAD is GATE_GO unless the gate before went.
enum { GATE_LEAVE, GATE_GO, GATE_GO_INSTEAD };
enum { GATE_WAITING, GATE_LEAVING };

typedef struct {
    uint32_t order; // a gate's number and what it is to do; any earlier gate leaves
    uint32_t fed;   // the last gate whose late input is there
    char padding[120];
    uint32_t answer; // a gate's number and what it is doing
} GateWords;

typedef struct {
    uint32_t number; // of the last gate
    uint32_t went;
} GateState;

typedef struct {
    volatile GateWords *words; // pinned
    GateState *state;          // on the device
    uint32_t patience;         // nanoseconds
} Gate;
