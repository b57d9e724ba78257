/* The statistics of planning a study: one person's GLM, and the effect in a pool of simulated
 * pairs. Power itself is evoke_t_power. Methods are in docs/planning.md. */
#ifndef EVOKE_POWER_H
#define EVOKE_POWER_H

#include <evoke/stats.h>

typedef struct evoke_glm evoke_glm;

/* The design of a first-level GLM: regressor[scan], and the discrete cosines, constant included,
 * whose periods are `high_pass_seconds` or more. It belongs to one thread at a time. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_glm_new(const double *regressor, size_t scans,
                                                   double tr_seconds, double high_pass_seconds,
                                                   evoke_glm **glm, evoke_error *error);
EVOKE_API void evoke_glm_free(evoke_glm *glm);

/* The regressor's coefficient in volumes[scan]: by least squares, then again after whitening with
 * the residuals' lag-1 correlation. */
EVOKE_API double evoke_glm_beta(evoke_glm *glm, const double *volumes);

typedef struct {
    double d, low, high;
} evoke_pool_effect;

/* Cohen's d of a - b by the groups' own deviations, as a study of unpaired people would find it.
 * a[i] and b[i] share their random draws, so the 95% interval resamples whole pairs. With no
 * resamples there is no interval. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_effect_of_pool(const double *a, const double *b,
                                                          size_t pairs, size_t resamples,
                                                          uint64_t seed, evoke_pool_effect *effect,
                                                          evoke_error *error);

#endif
