#include "base/isa.h"

#include "base/error.h"

#include <stdlib.h>
#include <strings.h>

static const char *const names[] = {"plain", "portable", "avx2", "avx512"};

const char *evoke_isa_name(evoke_isa isa)
{
    return isa < COUNT_OF(names) ? names[isa] : "unknown";
}

bool evoke_isa_available(evoke_isa isa)
{
#ifdef __x86_64__
    if (isa == EVOKE_ISA_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    if (isa == EVOKE_ISA_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
    return isa <= EVOKE_ISA_PORTABLE;
}

evoke_status isa_require(evoke_isa isa, evoke_error *error)
{
    if (evoke_isa_available(isa))
        return EVOKE_OK;
    return REFUSE(error, "this processor lacks %s; unset EVOKE_ISA to use the best that it has",
                  evoke_isa_name(isa));
}

evoke_status evoke_isa_choose(evoke_isa *isa, evoke_error *error)
{
    const char *wanted = getenv("EVOKE_ISA");
    for (int candidate = EVOKE_ISA_AVX512; candidate >= 0; candidate--) {
        *isa = (evoke_isa)candidate;
        if (wanted && *wanted ? strcasecmp(wanted, names[candidate]) == 0
                              : evoke_isa_available(*isa))
            return isa_require(*isa, error);
    }
    return REFUSE(error, "EVOKE_ISA is '%s'; use plain, portable, avx2 or avx512", wanted);
}
