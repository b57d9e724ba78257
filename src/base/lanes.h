/* Vector arithmetic for the *_lanes.c kernels, in the compiler's own vector types.
 *
 * Kernels never mix lanes: each lane is one independent problem. A result therefore does not
 * depend on which lane computed it, or on what its neighbours held. */
#ifndef BASE_LANES_H
#define BASE_LANES_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(LANES_AVX512)
#include <immintrin.h>
#define KERNEL(name) name##_avx512
#define LANES 8
#define ZIP_LOW 0, 8, 1, 9, 2, 10, 3, 11
#define ZIP_HIGH 4, 12, 5, 13, 6, 14, 7, 15
#elif defined(LANES_AVX2)
#include <immintrin.h>
#define KERNEL(name) name##_avx2
#define LANES 4
#else
#define KERNEL(name) name##_portable
#define LANES 2
#define ZIP_LOW 0, 2
#define ZIP_HIGH 1, 3
#endif

typedef double lanes __attribute__((vector_size(8 * LANES)));
typedef int64_t lane_mask __attribute__((vector_size(8 * LANES))); /* what a comparison gives */
typedef uint64_t lane_bits __attribute__((vector_size(8 * LANES)));

#ifdef __clang__
#define SHUFFLE(a, b, order) __builtin_shufflevector(a, b, order)
#else
#define SHUFFLE(a, b, order) __builtin_shuffle(a, b, (lane_mask){order})
#endif

#define INLINE static inline __attribute__((always_inline))

INLINE lanes lanes_all(double value)
{
    return value - (lanes){0};
}

INLINE lanes lanes_load(const double *source)
{
    lanes value;
    memcpy(&value, source, sizeof value);
    return value;
}

INLINE void lanes_store(double *target, lanes value)
{
    memcpy(target, &value, sizeof value);
}

INLINE lanes lanes_select(lane_mask mask, lanes yes, lanes no)
{
    return (lanes)((mask & (lane_mask)yes) | (~mask & (lane_mask)no));
}

INLINE bool lanes_any(lane_mask mask)
{
#if defined(LANES_AVX512)
    return _mm512_test_epi64_mask((__m512i)mask, (__m512i)mask) != 0;
#elif defined(LANES_AVX2)
    return !_mm256_testz_si256((__m256i)mask, (__m256i)mask);
#else
    return (mask[0] | mask[1]) != 0;
#endif
}

INLINE lanes lanes_max(lanes a, lanes b)
{
#if defined(LANES_AVX512)
    return _mm512_max_pd(a, b);
#elif defined(LANES_AVX2)
    return _mm256_max_pd(a, b);
#else
    return lanes_select((lane_mask)(a > b), a, b);
#endif
}

INLINE lanes lanes_min(lanes a, lanes b)
{
#if defined(LANES_AVX512)
    return _mm512_min_pd(a, b);
#elif defined(LANES_AVX2)
    return _mm256_min_pd(a, b);
#else
    return lanes_select((lane_mask)(a < b), a, b);
#endif
}

INLINE lanes lanes_sqrt(lanes x)
{
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = sqrt(x[lane]);
    return x;
}

/* One vector alone would wait on its own results, so a few go through each step together. */
enum { MOST_TOGETHER = 4 };
#define EACH_OF(count) _Pragma("GCC unroll 4") for (size_t i = 0; i < (count); i++)

/* From a 14-bit guess r of (c / x)^(1/4): x^(1/4) is x r^3 (1 - e / c)^(-3/4), with e = c - x r^4.
 * Constant factors are left out, of the root as of the guess, which saves two products. */
INLINE void lanes_refine_fourth_roots(lanes *x, const lanes *r, double c, size_t count)
{
    lanes guess[MOST_TOGETHER], e[MOST_TOGETHER], series[MOST_TOGETHER];
    EACH_OF(count) guess[i] = (r[i] * r[i]) * (r[i] * x[i]);
    EACH_OF(count) e[i] = c - guess[i] * r[i];
    EACH_OF(count) series[i] = (e[i] + 12.0 / 11 * c) * e[i] + 96.0 / 77 * c * c;
    EACH_OF(count) series[i] = series[i] * e[i] + 128.0 / 77 * c * c * c;
    EACH_OF(count) x[i] = guess[i] * series[i];
}

#define GUESS_SCALE 1581.88 /* c for AVX2 */
INLINE void lanes_fourth_roots_together(lanes *x, size_t count)
{
#if defined(LANES_AVX512)
    lanes r[MOST_TOGETHER];
    EACH_OF(count) r[i] = _mm512_rsqrt14_pd(x[i] * _mm512_rsqrt14_pd(x[i]));
    lanes_refine_fourth_roots(x, r, 1, count);
#elif defined(LANES_AVX2)
    /* A quarter of the bits of x puts x r^4 within an eighth of 1; a minimax parabola mends r. */
    lanes r[MOST_TOGETHER], y[MOST_TOGETHER];
    EACH_OF(count) r[i] = (lanes)(0x4feb000000000000 - ((lane_bits)x[i] >> 2));
    EACH_OF(count) y[i] = r[i] * r[i];
    EACH_OF(count) y[i] = (y[i] * y[i]) * x[i] - 1.792555129;
    EACH_OF(count) r[i] *= y[i] * y[i] + 5.678387807;
    lanes_refine_fourth_roots(x, r, GUESS_SCALE, count);
#else
    EACH_OF(count) x[i] = lanes_sqrt(lanes_sqrt(x[i]));
#endif
}

/* x <- x^(1/4) times a constant, for x from 1e-300 to 1e300. */
INLINE void lanes_fourth_roots(lanes *x, size_t count)
{
#ifdef LANES_AVX2 /* the divider has time for every fifth */
    for (; count > MOST_TOGETHER; count -= MOST_TOGETHER + 1, x += MOST_TOGETHER + 1) {
        x[0] = lanes_sqrt(lanes_sqrt(x[0])) * (128.0 / 77 * pow(GUESS_SCALE, 3.75));
        lanes_fourth_roots_together(x + 1, MOST_TOGETHER);
    }
#endif
    for (; count >= MOST_TOGETHER; count -= MOST_TOGETHER, x += MOST_TOGETHER)
        lanes_fourth_roots_together(x, MOST_TOGETHER);
    for (; count > 0; count--, x++)
        lanes_fourth_roots_together(x, 1);
}

/* For positive a, b and a / b, all normal, with one division: ln(a / b) = k ln 2 + 2 artanh s. The
 * difference of their bits gives k such that m = a / (2^k b) is near 1, and s = (m - 1) / (m + 1).
 */
INLINE lanes lanes_reduce_ratio(lanes a, lanes b, lanes *k)
{
    const lane_bits one = (lane_bits)lanes_all(1), big = (lane_bits)lanes_all(0x1p52);
    const lane_bits exponent = ((lane_bits)a - (lane_bits)b + (lane_bits)lanes_all(1.5)) >> 52;
    const lanes scaled = (lanes)((lane_bits)b + (exponent << 52) - one);
    *k = (lanes)(exponent | big) - (0x1p52 + 1023);
    return (a - scaled) / (a + scaled);
}

/* The polynomials here are minimax fits over the s that occur, which are within 1/5. */
INLINE lanes lanes_log_ratio(lanes a, lanes b)
{
    lanes k;
    const lanes s = lanes_reduce_ratio(a, b, &k), z = s * s, z2 = z * z;
    const lanes low = (0.6666666666667946 + z * 0.3999999999352935) +
                      z2 * (0.28571429763361883 + z * 0.22222113852828593);
    const lanes high = (0.18187212024736601 + z * 0.15235316733856388) + z2 * 0.1547043960197159;
    return (k * M_LN2 + (s + s)) + (s * z) * (low + (z2 * z2) * high);
}

/* The same to within ROUGH_LOG_ERROR. */
#define ROUGH_LOG_ERROR 1e-7
INLINE lanes lanes_rough_log_ratio(lanes a, lanes b)
{
    lanes k;
    const lanes s = lanes_reduce_ratio(a, b, &k), z = s * s;
    return k * M_LN2 + s * (2.000002138 + z * (0.666243146 + z * 0.420856330));
}

INLINE lanes lanes_log(lanes x)
{
    return lanes_log_ratio(x, lanes_all(1));
}

/* e^x for x up to 709; exactly 0 below -708. With x = k ln 2 + r, e^r is its Taylor series. */
INLINE lanes lanes_exp(lanes x)
{
    const double rounder = 0x1.8p52, ln2_head = 0x1.62e42feep-1, ln2_tail = 0x1.a39ef35793c76p-33;
    const lanes shifted = x * M_LOG2E + rounder, k = shifted - rounder;
    const lanes r = (x - k * ln2_head) - k * ln2_tail, r2 = r * r, r4 = r2 * r2;
    const lanes low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
    const lanes middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
    const lanes high = (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600);
    const lanes series = 1 + (r + r2 * (low + r4 * (middle + r4 * high)));
    const lanes power = (lanes)(((lane_bits)shifted + 1023) << 52);
    return lanes_select((lane_mask)(x < -708.0), lanes_all(0), series * power);
}

/* e^x for many x up to 0, to 1e-13, by a Chebyshev fit; e^-700 below -700. */
INLINE void lanes_exp_each(const lanes *x, size_t count, lanes *powers)
{
    static const double terms[] = {2.4876164022625967e-05,
                                   0.0001984120875699232,
                                   0.0013888821677630362,
                                   0.008333333353717156,
                                   0.041666666890957,
                                   0.16666666666648303,
                                   0.49999999999797934,
                                   1,
                                   1};
    const double rounder = 0x1.8p52;
    size_t first = 0;
    for (; first + MOST_TOGETHER <= count; first += MOST_TOGETHER) {
        lanes shifted[MOST_TOGETHER], r[MOST_TOGETHER], series[MOST_TOGETHER];
        EACH_OF(MOST_TOGETHER) r[i] = lanes_max(lanes_all(-700), x[first + i]);
        EACH_OF(MOST_TOGETHER) shifted[i] = r[i] * M_LOG2E + rounder;
        EACH_OF(MOST_TOGETHER) r[i] -= (shifted[i] - rounder) * M_LN2;
        EACH_OF(MOST_TOGETHER) series[i] = lanes_all(2.7625102005388108e-06);
#pragma GCC unroll 9
        for (size_t term = 0; term < 9; term++)
            EACH_OF(MOST_TOGETHER) series[i] = series[i] * r[i] + terms[term];
        EACH_OF(MOST_TOGETHER)
        powers[first + i] = (lanes)((lane_bits)series[i] + ((lane_bits)shifted[i] << 52));
    }
    for (; first < count; first++)
        powers[first] = lanes_exp(x[first]);
}

/* Scales a positive, normal x into [1, 2), and adds the logarithm of the scale to a sum. */
INLINE lanes lanes_shed_exponent(lanes x, lanes *sum)
{
    const lane_bits exponent = (lane_bits)x >> 52;
    *sum += ((lanes)(exponent | (lane_bits)lanes_all(0x1p52)) - (0x1p52 + 1023)) * M_LN2;
    return (lanes)((lane_bits)x - (exponent << 52) + (lane_bits)lanes_all(1));
}

INLINE void lanes_transpose(lanes rows[LANES])
{
#if defined(LANES_AVX2) /* where a zip across both halves of a vector takes three steps */
    const lanes pairs[] = {
        _mm256_unpacklo_pd(rows[0], rows[1]), _mm256_unpackhi_pd(rows[0], rows[1]),
        _mm256_unpacklo_pd(rows[2], rows[3]), _mm256_unpackhi_pd(rows[2], rows[3])};
    for (int i = 0; i < 2; i++) {
        rows[i] = _mm256_permute2f128_pd(pairs[i], pairs[i + 2], 0x20);
        rows[i + 2] = _mm256_permute2f128_pd(pairs[i], pairs[i + 2], 0x31);
    }
#else
#pragma GCC unroll 3
    for (int width = 1; width < LANES; width *= 2) {
        lanes zipped[LANES];
#pragma GCC unroll 4
        for (size_t i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = SHUFFLE(rows[i], rows[i + LANES / 2], ZIP_LOW);
            zipped[2 * i + 1] = SHUFFLE(rows[i], rows[i + LANES / 2], ZIP_HIGH);
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES; i++)
            rows[i] = zipped[i];
    }
#endif
}

/* Where the tile that starts at i lies: the last one steps back, to end with the array. */
INLINE size_t lanes_tile(size_t i, size_t count)
{
    return i + LANES <= count ? i : count - LANES;
}

/* target[i][lane] = sources[lane][i] */
static inline void lanes_gather(lanes *target, const double *const sources[LANES], size_t count)
{
    for (size_t i = 0; i < count && count < LANES; i++)
        for (int lane = 0; lane < LANES; lane++)
            target[i][lane] = sources[lane][i];
    for (size_t i = 0; i < count && count >= LANES; i += LANES) {
        const size_t start = lanes_tile(i, count);
        lanes tile[LANES];
        for (int lane = 0; lane < LANES; lane++)
            tile[lane] = lanes_load(sources[lane] + start);
        lanes_transpose(tile);
        for (int lane = 0; lane < LANES; lane++)
            target[start + lane] = tile[lane];
    }
}

/* targets[lane][i] = source[i][lane] */
static inline void lanes_scatter(double *const targets[LANES], const lanes *source, size_t count)
{
    for (size_t i = 0; i < count && count < LANES; i++)
        for (int lane = 0; lane < LANES; lane++)
            targets[lane][i] = source[i][lane];
    for (size_t i = 0; i < count && count >= LANES; i += LANES) {
        const size_t start = lanes_tile(i, count);
        lanes tile[LANES];
        for (int lane = 0; lane < LANES; lane++)
            tile[lane] = source[start + lane];
        lanes_transpose(tile);
        for (int lane = 0; lane < LANES; lane++)
            lanes_store(targets[lane] + start, tile[lane]);
    }
}

#endif
