// Real spherical harmonics, in ACN order, each with a mean square of 1 over the sphere.
#pragma once

#include "clients/localizer/geometry.h"

constexpr int MAX_ORDER = 16;
constexpr int MAX_HARMONICS = (MAX_ORDER + 1) * (MAX_ORDER + 1);

static inline int harmonics_count(int order) { return (order + 1) * (order + 1); }

void harmonics_at(Point direction, int order, float *values);
