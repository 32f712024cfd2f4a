// Finds the instruction set to use.
#include "common/dsp/isa.h"

#include <stdlib.h>
#include <string.h>

const char *isa_name(Isa isa) { return (const char *[]){"baseline", "avx2", "avx512"}[isa]; }

Isa isa_best() {
    Isa best = ISA_BASELINE;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        best = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                       __builtin_cpu_supports("avx512bw")
                   ? ISA_AVX512
                   : ISA_AVX2;
#endif
    const char *cap = getenv("TACET_ISA");
    for (Isa isa = ISA_BASELINE; cap && isa < best; isa++)
        if (strcmp(cap, isa_name(isa)) == 0)
            return isa;
    return best;
}
