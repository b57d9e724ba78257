/* Choosing among the builds of a vector kernel. The Makefile compiles each *_lanes.c once for each
 * instruction set, and KERNEL(name) in lanes.h gives each build its own name. */
#ifndef BASE_ISA_H
#define BASE_ISA_H

#include <evoke/base.h>

enum { MOST_LANES = 8 };

#ifdef __x86_64__
#define DECLARE_KERNEL(type, name) type name##_portable, name##_avx2, name##_avx512
#define CHOOSE_KERNEL(name, isa)                                                                   \
    ((isa) == EVOKE_ISA_AVX512 ? name##_avx512                                                     \
     : (isa) == EVOKE_ISA_AVX2 ? name##_avx2                                                       \
                               : name##_portable)
#else
#define DECLARE_KERNEL(type, name) type name##_portable
#define CHOOSE_KERNEL(name, isa) ((void)(isa), name##_portable)
#endif

EVOKE_CHECKED evoke_status isa_require(evoke_isa isa, evoke_error *error);

#endif
