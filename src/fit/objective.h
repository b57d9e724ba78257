/* What the methods that work on any objective share. They move in the unit cube, where 0 is a
 * parameter's lower bound and 1 its upper. */
#ifndef FIT_OBJECTIVE_H
#define FIT_OBJECTIVE_H

#include "base/pool.h"

#include <evoke/fit.h>
#include <math.h>

EVOKE_CHECKED evoke_status objective_check(const evoke_objective *objective, evoke_error *error);
EVOKE_CHECKED evoke_status objective_check_effort(double effort, evoke_error *error);
EVOKE_CHECKED evoke_status objective_refuse_impossible(evoke_error *error);

/* Overwrites shares[count][dimensions] with the points that they stand for, and scores those.
 * A result that is not finite becomes -infinity. */
EVOKE_CHECKED evoke_status objective_score(const evoke_objective *objective, double *shares,
                                           size_t count, double *logliks, evoke_error *error);

/* Exactly on the bound at 0 and 1, and never beyond. */
static inline double parameter_at(const evoke_parameter *parameter, double share)
{
    const double range = parameter->upper - parameter->lower;
    return share < 0.5 ? parameter->lower + share * range : parameter->upper - (1 - share) * range;
}

/* Reflects at 0 and at 1, as often as it takes. |x| must be below 2^62. */
static inline double reflect(double x)
{
    const double size = fabs(x);
    return fabs(size - 2 * (double)(int64_t)((size + 1) / 2));
}

/* Uniform on (-h, h), where h is log-uniform on (0.01, 1): a step to suit any width of peak. */
static inline double step_of_any_size(evoke_random *random)
{
    const uint64_t bits = evoke_random_bits(random);
    const double direction = ((double)(bits >> 32) + 0.5) * 0x1p-31 - 1;
    return direction * exp((double)(bits & UINT32_MAX) * 0x1p-32 * log(0.01));
}

/* Metropolis. A move between two impossible points, whose gain is NaN, is accepted. */
static inline bool accepts(double log_gain, evoke_random *random)
{
    return !(log_gain < 0) || evoke_random_uniform(random) < exp(log_gain);
}

#endif
