// Chooses among the per-instruction-set variants of a table of loops:
//
//     const Loops ISA_NAME(bank_loops) = {...};          in a file of `simd_sources`
//     ISA_DECLARE(Loops, bank_loops);                    where it is used
//     const Loops *loops = ISA_PICK(bank_loops);
#pragma once

typedef enum { ISA_BASELINE, ISA_AVX2, ISA_AVX512 } Isa; // the baseline is SSE2 or NEON

// The best that this processor has, or a lower one named by TACET_ISA.
Isa isa_best();
const char *isa_name(Isa);

#ifdef __x86_64__
#define ISA_DECLARE(Type, name) extern const Type name##_baseline, name##_avx2, name##_avx512
#define ISA_PICK(name)                                                                             \
    (isa_best() == ISA_AVX512 ? &name##_avx512                                                     \
     : isa_best() == ISA_AVX2 ? &name##_avx2                                                       \
                              : &name##_baseline)
#else
#define ISA_DECLARE(Type, name) extern const Type name##_baseline
#define ISA_PICK(name) (&name##_baseline)
#endif
