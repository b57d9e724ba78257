/* Each unit's likelihood under the population that the other people imply.
 *
 * Under each of some draws of the population, one to a lane, the unit's parameters are integrated
 * out by importance sampling from its tilted mixture. Weighting a draw by one over a person's
 * likelihood then leaves them out (Gelfand, Dey and Chang 1992). The weights come from one half of
 * the samples and the likelihoods from the other, or the error of sampling would always lower the
 * score. */
#include "fit/sampler.h"

#include <gsl/gsl_sort_double.h>

enum { POPULATIONS = 64, GROUPS = POPULATIONS / LANES };

typedef struct {
    lanes effects[GROUPS][EVOKE_MOST_TERMS * MOST];
    level_block totals[GROUPS];
} populations;

typedef double unit_integrals[2][POPULATIONS]; /* logarithms, by half */

static void take_populations(const evoke_posterior *posterior, populations *taken)
{
    const size_t n = posterior->dimensions;
    for (size_t group = 0; group < GROUPS; group++) {
        level_block *total = &taken->totals[group];
        for (size_t lane = 0; lane < LANES; lane++) {
            const size_t draw =
                (group * LANES + lane) * posterior->chains * posterior->draws_each / POPULATIONS;
            double covariance[MOST_TRIANGLE];
            posterior_covariance(posterior, draw, covariance);
            for (size_t i = 0; i < at(n, 0); i++)
                total->factor[i][lane] = covariance[i];
            for (size_t i = 0; i < posterior->terms * n; i++)
                taken->effects[group][i][lane] =
                    evoke_posterior_effect(posterior, i / n, i % n)[draw];
        }
        triangle_factor(total->factor, n);
        level_refresh(total, n);
    }
}

/* The logarithm of the mean weight of so many batches. Sums are kept over their greatest term. */
static lanes integrate_half(sampler *all, unit_chains *unit, const level_block *total,
                            const lanes *centre, const tilted_mixture *mixture, size_t batches)
{
    enum { BATCH = 2 * BLOCKS };
    const size_t n = all->n;
    lanes peak = lanes_all(-1e200), sum = lanes_all(0);
    unit_point drawn[BATCH], *points[BATCH];
    for (size_t batch = 0; batch < batches; batch++) {
        for (size_t b = 0; b < BATCH; b++) {
            points[b] = &drawn[b];
            lanes_fill_normal(&unit->blocks->random, drawn[b].z, n);
            KERNEL(mixture_draw)(mixture, n, &unit->blocks->random, drawn[b].z);
        }
        KERNEL(unit_score)(all, unit, points, BATCH);
        for (size_t b = 0; b < BATCH; b++) {
            const lanes own = drawn[b].loglik -
                              triangle_distance(total->inverse, drawn[b].z, centre, n) / 2 -
                              lanes_log(KERNEL(mixture_density)(mixture, n, drawn[b].z)),
                        higher = lanes_max(peak, own);
            sum = sum * lanes_exp(peak - higher) + lanes_exp(own - higher);
            peak = higher;
        }
    }
    return peak +
           lanes_log(sum * triangle_determinant(total->inverse, n) / (double)(batches * BATCH));
}

static void integrate(sampler *all, unit_chains *unit, const populations *taken,
                      unit_integrals integrals)
{
    const size_t n = all->n, samples = all->plan->draws > 200 ? 16 : 8;
    /* The constant of a normal density over that of a Student's t. */
    const double half = STUDENT_DF / 2.0,
                 constant =
                     log(tgamma(half) / tgamma(half + (double)n / 2)) + (double)n / 2 * log(half);
    for (size_t group = 0; group < GROUPS; group++) {
        lanes centre[MOST] = {0};
        tilted_mixture mixture;
        for (size_t i = 0; i < all->terms * n; i++)
            centre[i % n] += unit->design[i / n] * taken->effects[group][i];
        KERNEL(mixture_tilt)(&unit->mixture, &taken->totals[group], centre, n, &mixture);
        for (size_t side = 0; side < 2; side++)
            lanes_store(integrals[side] + group * LANES,
                        constant + integrate_half(all, unit, &taken->totals[group], centre,
                                                  &mixture, samples / BLOCKS / 2));
    }
}

/* The greatest weights are cut to the next, so that no one draw decides. */
static double leave_out(unit_integrals own, unit_integrals person)
{
    enum { CUT = 3 };
    double terms[2 * POPULATIONS], lowest[CUT + 1];
    for (size_t side = 0; side < 2; side++) {
        double weights[POPULATIONS];
        gsl_sort_smallest(lowest, CUT + 1, person[1 - side], 1, POPULATIONS);
        for (size_t s = 0; s < POPULATIONS; s++)
            weights[s] = exp(fmin(lowest[CUT] - person[1 - side][s], 0));
        const double total = numbers_sum(weights, POPULATIONS);
        for (size_t s = 0; s < POPULATIONS; s++)
            terms[side * POPULATIONS + s] = own[side][s] + log(weights[s] / total / 2);
    }
    const double peak = terms[numbers_largest(terms, COUNT_OF(terms))];
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        sum += exp(terms[i] - peak);
    return peak + log(sum);
}

evoke_status KERNEL(left_out_scores)(sampler *all, memory_pool *pool, evoke_posterior *posterior,
                                     evoke_error *error)
{
    const size_t units = all->plan->units;
    populations *taken;
    unit_integrals *integrals, *people;
    ALLOCATE(taken, pool, 1);
    ALLOCATE(integrals, pool, units);
    ALLOCATE(people, pool, all->people);
    take_populations(posterior, taken);
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(all->plan->threads) if (all->plan->threads > 1)
    for (size_t i = 0; i < units; i++)
        integrate(all, &all->units[i], taken, integrals[i]);
    TRY(sampler_status(all, error));
    for (size_t i = 0; i < 2 * units; i++)
        numbers_add(people[all->units[i / 2].person][i % 2], integrals[i / 2][i % 2], POPULATIONS,
                    1);
    for (size_t i = 0; i < units; i++)
        posterior->left_out[i] = leave_out(integrals[i], people[all->units[i].person]);
    return EVOKE_OK;
}
