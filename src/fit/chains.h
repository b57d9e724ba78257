/* Arithmetic for Markov chains that run one to a lane. A triangle is a lower one, packed by rows.
 */
#ifndef FIT_CHAINS_H
#define FIT_CHAINS_H

#include "base/lanes.h"
#include "fit/posterior.h"

enum { BLOCKS = EVOKE_CHAINS / LANES };

/* xoshiro256+ (Blackman and Vigna 2021), seeded from a keyed stream. Philox itself has no vector
 * form here, and would cost more than the likelihood of a simple rule. */
typedef struct {
    lane_bits state[4];
} lane_random;

static inline lane_random lane_random_from(evoke_random *random)
{
    lane_random made;
    for (int lane = 0; lane < LANES; lane++)
        for (int i = 0; i < 4; i++)
            made.state[i][lane] = evoke_random_bits(random);
    return made;
}

/* In (0, 1). */
INLINE lanes lanes_uniform(lane_random *random)
{
    lane_bits *s = random->state;
    const lane_bits drawn = s[0] + s[3], shifted = s[1] << 17;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = s[3] << 45 | s[3] >> 19;
    return (lanes)(drawn >> 12 | (lane_bits)lanes_all(1)) - (1 - 0x1p-53);
}

/* A step that is as likely either way, of variance 1. */
INLINE lanes lanes_step(lane_random *random)
{
    return (lanes_uniform(random) - 0.5) * sqrt(12);
}

/* Box and Muller's pair. The sine and cosine of a quarter of the angle are Taylor series. */
INLINE lanes lanes_normals(lane_random *random, lanes *second)
{
    const lanes radius = lanes_sqrt(-2 * lanes_log(lanes_uniform(random)));
    const lanes x = (lanes_uniform(random) - 0.5) * M_PI_2, x2 = x * x;
    lanes sine = lanes_all(1), cosine = lanes_all(1);
#pragma GCC unroll 6
    for (int n = 12; n > 0; n -= 2) {
        sine = 1 - sine * x2 * (1.0 / (n * (n + 1)));
        cosine = 1 - cosine * x2 * (1.0 / (n * (n - 1)));
    }
    sine *= x;
    const lanes half_sine = 2 * sine * cosine, half_cosine = 1 - 2 * sine * sine;
    *second = radius * (2 * half_sine * half_cosine);
    return radius * (1 - 2 * half_sine * half_sine);
}

INLINE lanes lanes_normal(lane_random *random)
{
    lanes unused;
    return lanes_normals(random, &unused);
}

INLINE void lanes_fill_normal(lane_random *random, lanes *noise, size_t count)
{
    lanes spare;
    for (size_t i = 0; i < count; i += 2)
        noise[i] = lanes_normals(random, i + 1 < count ? &noise[i + 1] : &spare);
}

/* Phi, to 1e-7 (Abramowitz and Stegun 1964, 26.2.17). */
INLINE lanes lanes_phi(lanes z)
{
    const lanes t = 1 / (1 + 0.2316419 * lanes_max(z, -z));
    const lanes series =
        t * (0.319381530 +
             t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))));
    const lanes tail = lanes_exp(z * z * -0.5) * (M_2_SQRTPI * M_SQRT1_2 / 2) * series;
    return lanes_select((lane_mask)(z < 0), tail, 1 - tail);
}

/* Metropolis. */
INLINE lane_mask lanes_accept(lanes log_gain, lane_random *random)
{
    return (lane_mask)(lanes_uniform(random) < lanes_exp(lanes_min(lanes_all(0), log_gain)));
}

INLINE void lanes_take(lane_mask taken, const lanes *source, lanes *target, size_t count)
{
    for (size_t i = 0; i < count; i++)
        target[i] = lanes_select(taken, source[i], target[i]);
}

INLINE lanes lanes_dot(const lanes *a, const lanes *b, size_t count)
{
    lanes sum = lanes_all(0);
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

INLINE double lanes_total(lanes x)
{
    double total = 0;
    for (int lane = 0; lane < LANES; lane++)
        total += x[lane];
    return total;
}

INLINE double lanes_share(lane_mask mask)
{
    return lanes_total(lanes_select(mask, lanes_all(1.0 / EVOKE_CHAINS), lanes_all(0)));
}

/* In place. A pivot that rounding has spoiled is held just above 0. */
static inline void triangle_factor(lanes *matrix, size_t n)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++) {
            lanes sum = matrix[at(i, j)];
            const lanes least = 1e-14 * sum + 1e-200;
            for (size_t k = 0; k < j; k++)
                sum -= matrix[at(i, k)] * matrix[at(j, k)];
            matrix[at(i, j)] = i == j ? lanes_sqrt(lanes_max(sum, least)) : sum / matrix[at(j, j)];
        }
}

static inline void triangle_invert(const lanes *factor, size_t n, lanes *inverse)
{
    for (size_t i = 0; i < n; i++) {
        const lanes scale = inverse[at(i, i)] = 1 / factor[at(i, i)];
        for (size_t j = 0; j < i; j++) {
            lanes sum = lanes_all(0);
            for (size_t k = j; k < i; k++)
                sum -= factor[at(i, k)] * inverse[at(k, j)];
            inverse[at(i, j)] = sum * scale;
        }
    }
}

/* y = L x. They may be the same. */
INLINE void triangle_times(const lanes *triangle, const lanes *x, size_t n, lanes *y)
{
    for (size_t i = n; i-- > 0;) {
        lanes sum = lanes_all(0);
        for (size_t k = 0; k <= i; k++)
            sum += triangle[at(i, k)] * x[k];
        y[i] = sum;
    }
}

/* |L (x - centre)|^2 */
INLINE lanes triangle_distance(const lanes *triangle, const lanes *x, const lanes *centre, size_t n)
{
    lanes gap[MOST], total = lanes_all(0);
    for (size_t i = 0; i < n; i++) {
        lanes sum = lanes_all(0);
        gap[i] = x[i] - centre[i];
        for (size_t k = 0; k <= i; k++)
            sum += triangle[at(i, k)] * gap[k];
        total += sum * sum;
    }
    return total;
}

/* An entry of L L' */
INLINE lanes triangle_product(const lanes *factor, size_t i, size_t j)
{
    lanes sum = lanes_all(0);
    for (size_t k = 0; k <= smaller(i, j); k++)
        sum += factor[at(i, k)] * factor[at(j, k)];
    return sum;
}

INLINE lanes triangle_determinant(const lanes *triangle, size_t n)
{
    lanes product = lanes_all(1);
    for (size_t i = 0; i < n; i++)
        product *= triangle[at(i, i)];
    return product;
}

/* y = L^-1 y */
INLINE void triangle_solve(const lanes *factor, size_t n, lanes *y)
{
    for (size_t i = 0; i < n; i++) {
        for (size_t k = 0; k < i; k++)
            y[i] -= factor[at(i, k)] * y[k];
        y[i] /= factor[at(i, i)];
    }
}

/* Moves x within the normal of precision L L' and mean (L L')^-1 b. It keeps a share of its
 * distance from that mean, so 0 gives a fresh draw. Spoils b. */
static inline void triangle_draw(const lanes *factor, size_t n, lanes *b, double kept,
                                 lane_random *random, lanes *x)
{
    triangle_solve(factor, n, b);
    for (size_t i = n; i-- > 0;) {
        b[i] = (1 - kept) * b[i] + sqrt(1 - kept * kept) * lanes_normal(random);
        for (size_t k = i + 1; k < n; k++)
            b[i] -= factor[at(k, i)] * b[k];
        b[i] /= factor[at(i, i)];
        x[i] = kept * x[i] + b[i];
    }
}

/* An entry of L' L, with i >= j: of a precision, if L is the inverse of a covariance's factor. */
INLINE lanes triangle_gram(const lanes *triangle, size_t n, size_t i, size_t j)
{
    lanes sum = lanes_all(0);
    for (size_t k = i; k < n; k++)
        sum += triangle[at(k, i)] * triangle[at(k, j)];
    return sum;
}

/* That whole matrix. */
static inline void triangle_precision(const lanes *inverse, size_t n, lanes precision[MOST][MOST])
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            precision[i][j] = precision[j][i] = triangle_gram(inverse, n, i, j);
}

/* y = S x, for the symmetric S of which this is the lower triangle. Returns x' S x. */
INLINE lanes symmetric_times(const lanes *triangle, const lanes *x, size_t n, lanes *y)
{
    lanes form = lanes_all(0);
    for (size_t i = 0; i < n; i++) {
        y[i] = lanes_all(0);
        for (size_t j = 0; j < n; j++)
            y[i] += triangle[at(larger(i, j), smaller(i, j))] * x[j];
        form += x[i] * y[i];
    }
    return form;
}

/* Weighted sums of some points, and of their products. */
typedef struct {
    lanes count, sums[MOST], products[MOST_TRIANGLE];
} moments;

static inline void moments_clear(moments *m, size_t n)
{
    m->count = lanes_all(0);
    memset(m->sums, 0, n * sizeof(lanes));
    memset(m->products, 0, at(n, 0) * sizeof(lanes));
}

INLINE void moments_add(moments *m, const lanes *z, lanes weight, size_t n)
{
    m->count += weight;
    for (size_t i = 0; i < n; i++) {
        const lanes weighted = weight * z[i];
        m->sums[i] += weighted;
        for (size_t j = 0; j <= i; j++)
            m->products[at(i, j)] += weighted * z[j];
    }
}

#endif
