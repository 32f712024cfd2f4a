// The operations on the CPU, one piece of work at a time.
#pragma once

#include "clients/anc/algebra/operations.h"
#include "common/dsp/isa.h"

constexpr int BLEND_TILE = 2048;  // samples
constexpr int PRODUCT_TILE = 512; // bins

typedef struct {
    void (*blend)(const Blend *, int row, int tile);
    void (*dot)(const Dot *, int row);
    void (*product)(const Product *, int row, int tile);
    void (*sweep)(const Sweep *, int row);
} AlgebraLoops;

ISA_DECLARE(AlgebraLoops, algebra_loops);
