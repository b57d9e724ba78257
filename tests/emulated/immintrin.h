/* Stands in for the compiler's header under `make check-avx512`. */
#include_next <immintrin.h>
#ifndef TESTS_EMULATED_IMMINTRIN_H
#define TESTS_EMULATED_IMMINTRIN_H

#include <math.h>
#include <stdint.h>
#include <string.h>

/* The real instruction promises 14 bits. This gives no more, and errs to either side. */
static inline double emulated_rsqrt14(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (1 + (__builtin_parityll(bits) ? 0x1p-14 : -0x1p-14)) / sqrt(x);
}

#define EMULATE(value)                                                                             \
    ({                                                                                             \
        __m512d result = {0};                                                                      \
        for (int lane = 0; lane < 8; lane++)                                                       \
            result[lane] = (value);                                                                \
        result;                                                                                    \
    })

static inline __m512d emulated_max(__m512d a, __m512d b)
{
    return EMULATE(a[lane] > b[lane] ? a[lane] : b[lane]);
}

static inline __m512d emulated_min(__m512d a, __m512d b)
{
    return EMULATE(a[lane] < b[lane] ? a[lane] : b[lane]);
}

static inline __m512d emulated_rsqrt(__m512d x)
{
    return EMULATE(emulated_rsqrt14(x[lane]));
}

static inline __mmask8 emulated_test(__m512i a, __m512i b)
{
    __mmask8 mask = 0;
    for (int lane = 0; lane < 8; lane++)
        mask |= ((a[lane] & b[lane]) != 0) << lane;
    return mask;
}

#define _mm512_max_pd emulated_max
#define _mm512_min_pd emulated_min
#define _mm512_rsqrt14_pd emulated_rsqrt
#define _mm512_test_epi64_mask emulated_test

/* So that the sanitizer asks for the alignment that the real instructions do. */
#define vector_size(bytes) vector_size(bytes), aligned(bytes)

#endif
