/* A covariance, given the scatter of its residuals. Its SDs are half-normal a priori, and its
 * correlations LKJ (Lewandowski, Kurowicka and Joe 2009). */
#include "fit/sampler.h"

lanes KERNEL(spread_prior)(const evoke_priors *priors, lanes root, const lanes *variances, size_t n)
{
    lanes product = lanes_all(1), total = lanes_all(0);
    for (size_t k = 0; k < n; k++) {
        product *= variances[k];
        total += variances[k];
    }
    return 2 * (priors->correlation - 1) * lanes_log(root) -
           (priors->correlation - 1 + (double)n / 2) * lanes_log(product) -
           total / (2 * priors->spread * priors->spread);
}

static lanes factor_prior(const sampler *all, const lanes *factor)
{
    lanes variances[MOST];
    for (size_t k = 0; k < all->n; k++)
        variances[k] = triangle_product(factor, k, k);
    return KERNEL(spread_prior)(&all->plan->priors, triangle_determinant(factor, all->n), variances,
                                all->n);
}

/* Under the likelihood alone, which is an inverse Wishart, the entries of `white` are independent:
 * normal, or chi on the diagonal (Bartlett's decomposition). Each is reflected about its mode. */
static void jump(const sampler *all, const lanes *root, size_t count, lane_random *random,
                 lanes *white, lanes *factor)
{
    const size_t n = all->n;
    const double kept = OVERRELAXED, fresh = sqrt(1 - kept * kept);
    lanes tried[MOST_TRIANGLE], inverse[MOST_TRIANGLE], next[MOST_TRIANGLE] = {0},
                                                        gain = lanes_all(0);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++)
            tried[at(i, j)] = kept * white[at(i, j)] + fresh * lanes_normal(random);
        const double power = (double)(count - n + i), mode = sqrt(power);
        const lanes old = white[at(i, i)],
                    gap = kept * (old - mode) + fresh * M_SQRT1_2 * lanes_normal(random),
                    own = tried[at(i, i)] = lanes_max(mode + gap, lanes_all(1e-10));
        gain += lanes_select((lane_mask)(own > 1e-10),
                             power * lanes_log_ratio(own, old) + (old * old - own * own) / 2 +
                                 gap * gap - (old - mode) * (old - mode),
                             lanes_all(-INFINITY));
    }
    triangle_invert(tried, n, inverse);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            for (size_t k = j; k <= i; k++)
                next[at(i, j)] += root[at(i, k)] * inverse[at(k, j)];
    gain += factor_prior(all, next) - factor_prior(all, factor) +
            (double)(n + 1) *
                lanes_log_ratio(triangle_determinant(next, n), triangle_determinant(factor, n));
    const lane_mask taken = lanes_accept(gain, random);
    lanes_take(taken, next, factor, at(n, 0));
    lanes_take(taken, tried, white, at(n, 0));
}

/* Multiplies the factor on the right by the identity with one entry changed, for each in turn. This
 * serves where there are too few people for a jump. `white` is the inverse of the factor times the
 * root of the scatter, so the sum of its squares is the likelihood's exponent. */
static void walk(const sampler *all, lanes *white, size_t count, lane_random *random, lanes *factor)
{
    const size_t n = all->n;
    lanes prior = factor_prior(all, factor), next[MOST_TRIANGLE], row[MOST];
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++) {
            const lanes step = lanes_step(random) *
                               (2 / sqrt((i == j ? 2.0 : 1.0) * (double)(count + 2))),
                        scale = lanes_exp(step);
            lanes gain = i == j ? step * (2 * (double)(n - j) - (double)count) : lanes_all(0);
            memcpy(next, factor, at(n, 0) * sizeof *next);
            for (size_t k = i; k < n; k++)
                next[at(k, j)] += (i == j ? scale - 1 : step) * factor[at(k, i)];
            for (size_t k = 0; k <= j; k++) {
                const lanes old = white[at(i, k)];
                row[k] = i == j ? old / scale : old - step * white[at(j, k)];
                gain += (old * old - row[k] * row[k]) / 2;
            }
            const lanes next_prior = factor_prior(all, next);
            const lane_mask taken = lanes_accept(gain + next_prior - prior, random);
            lanes_take(taken, next, factor, at(n, 0));
            lanes_take(taken, row, white + at(i, 0), j + 1);
            lanes_take(taken, &next_prior, &prior, 1);
        }
}

void KERNEL(covariance_move)(const sampler *all, const lanes *scatter, size_t count,
                             lane_random *random, level_block *level)
{
    const size_t n = all->n;
    lanes root[MOST_TRIANGLE], white[MOST_TRIANGLE];
    memcpy(root, scatter, at(n, 0) * sizeof *root);
    /* The scatter of few people is singular, and a little more keeps its root from rounding. */
    for (size_t k = 0; k < n; k++)
        root[at(k, k)] *= 1 + 1e-10;
    triangle_factor(root, n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++) {
            lanes sum = root[at(i, j)];
            for (size_t k = j; k < i; k++)
                sum -= level->factor[at(i, k)] * white[at(k, j)];
            white[at(i, j)] = sum / level->factor[at(i, i)];
        }
    if (count > n)
        jump(all, root, count, random, white, level->factor);
    /* A walk undoes much of the reflection, so it is rare where people are enough for jumps. */
    if (count < 8 * n || all->iteration % 8 == 0)
        walk(all, white, count, random, level->factor);
    level_refresh(level, n);
}
