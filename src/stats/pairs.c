/* The effect in a pool of simulated pairs, with a percentile bootstrap over whole pairs. */
#include "base/pool.h"

#include <evoke/power.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

static double cohens_d(const double *a, const double *b, size_t count)
{
    const evoke_summary first = evoke_summarise(a, count), second = evoke_summarise(b, count);
    const double sd = sqrt((first.sd * first.sd + second.sd * second.sd) / 2);
    return sd > 0 ? (first.mean - second.mean) / sd : NAN;
}

static evoke_status resample(memory_pool *pool, const double *a, const double *b, size_t pairs,
                             size_t resamples, uint64_t seed, evoke_pool_effect *effect,
                             evoke_error *error)
{
    double *drawn, *effects;
    size_t defined = 0;
    ALLOCATE(drawn, pool, 2 * pairs);
    ALLOCATE(effects, pool, resamples);
    evoke_random random = evoke_random_stream(seed, "", 0, "bootstrap");
    for (size_t round = 0; round < resamples; round++) {
        for (size_t i = 0; i < pairs; i++) {
            const size_t pair = (size_t)(evoke_random_uniform(&random) * (double)pairs);
            drawn[i] = a[pair];
            drawn[pairs + i] = b[pair];
        }
        effects[defined] = cohens_d(drawn, drawn + pairs, pairs);
        defined += !isnan(effects[defined]);
    }
    if (defined == 0)
        return EVOKE_OK;
    gsl_sort(effects, 1, defined);
    effect->low = gsl_stats_quantile_from_sorted_data(effects, 1, defined, 0.025);
    effect->high = gsl_stats_quantile_from_sorted_data(effects, 1, defined, 0.975);
    return EVOKE_OK;
}

evoke_status evoke_effect_of_pool(const double *a, const double *b, size_t pairs, size_t resamples,
                                  uint64_t seed, evoke_pool_effect *effect, evoke_error *error)
{
    *effect = (evoke_pool_effect){cohens_d(a, b, pairs), NAN, NAN};
    if (isnan(effect->d))
        return EVOKE_OK;
    memory_pool pool = {0};
    const evoke_status status = resample(&pool, a, b, pairs, resamples, seed, effect, error);
    pool_free(&pool);
    return status;
}
