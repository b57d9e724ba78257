/* GSL has no noncentral t. Here it is integrated from its definition, T = (Z + noncentrality) / S
 * with S^2 = chi^2 / df, which stays accurate where the usual series underflows. */
#include "stats/distributions.h"

#include "base/error.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_integration.h>
#include <gsl/gsl_roots.h>
#include <gsl/gsl_sf_gamma.h>
#include <math.h>

enum { NODES = 64, MOST_ITERATIONS = 200 };
#define FAR 9.0 /* deviations, beyond which a normal tail is lost in rounding */

double fisher_p(double F, double df_effect, double df_error)
{
    error_tame_gsl();
    if (!(F >= 0 && df_effect > 0 && df_error > 0))
        return NAN;
    /* For great df, GSL's distribution finds the tail as 1 - P, and so loses a small p. */
    const double p = gsl_cdf_fdist_Q(F, df_effect, df_error);
    if (p > 1e-3)
        return p;
    const double x = df_error / (df_error + df_effect * F);
    gsl_sf_result tail;
    return gsl_sf_beta_inc_e(df_error / 2, df_effect / 2, x, &tail) ? p : tail.val;
}

double student_p(double t, double df)
{
    return fisher_p(t * t, 1, df);
}

double student_critical(double p, double df)
{
    error_tame_gsl();
    return p > 0 && df > 0 ? gsl_cdf_tdist_Qinv(p / 2, df) : NAN;
}

/* S - 1 lies between these. */
static double least_excess(double df)
{
    return fmax(-1, -FAR / sqrt(df));
}

static double most_excess(double df)
{
    return FAR / sqrt(df);
}

double noncentral_below(double t, double df, double noncentrality)
{
    error_tame_gsl();
    if (!(isfinite(t) && df >= 1) || isnan(noncentrality))
        return NAN;
    gsl_integration_glfixed_table *rule = gsl_integration_glfixed_table_alloc(NODES);
    if (!rule)
        return NAN;
    /* The normal factor may rise far more steeply than the density, so it has a panel of its own.
     */
    double edges[] = {least_excess(df), 0, 0, most_excess(df)};
    for (int i = 1; i <= 2 && t != 0; i++) {
        const double edge = noncentrality / t - 1 + (i == 1 ? -FAR : FAR) / fabs(t);
        edges[i] = fmin(fmax(edge, edges[0]), edges[3]);
    }
    double below = 0, total = 0;
    for (size_t panel = 0; panel < 3; panel++)
        for (size_t i = 0; i < NODES && edges[panel] < edges[panel + 1]; i++) {
            double excess = 0, weight = NAN;
            gsl_integration_glfixed_point(edges[panel], edges[panel + 1], i, &excess, &weight,
                                          rule);
            if (excess <= -1)
                continue;
            weight *= exp((df - 1) * log1p(excess) - df * excess * (1 + excess / 2));
            below += weight * erfc((noncentrality - t - t * excess) * M_SQRT1_2) / 2;
            total += weight;
        }
    gsl_integration_glfixed_table_free(rule);
    return below / total;
}

typedef struct {
    double t, df, probability;
} noncentral_goal;

static double miss(double noncentrality, void *context)
{
    const noncentral_goal *goal = context;
    return noncentral_below(goal->t, goal->df, noncentrality) - goal->probability;
}

double noncentrality_for(double t, double df, double probability)
{
    error_tame_gsl();
    gsl_root_fsolver *solver = gsl_root_fsolver_alloc(gsl_root_fsolver_brent);
    if (!solver)
        return NAN;
    noncentral_goal goal = {t, df, probability};
    gsl_function function = {miss, &goal};
    const double spread = FAR + fabs(t) * most_excess(df);
    double root = NAN;
    int failure = gsl_root_fsolver_set(solver, &function, t - spread, t + spread);
    for (int i = 0; i < MOST_ITERATIONS && !failure && isnan(root); i++) {
        failure = gsl_root_fsolver_iterate(solver);
        const double low = gsl_root_fsolver_x_lower(solver),
                     high = gsl_root_fsolver_x_upper(solver);
        if (!failure && gsl_root_test_interval(low, high, 1e-11, 1e-12) == GSL_SUCCESS)
            root = gsl_root_fsolver_root(solver);
    }
    gsl_root_fsolver_free(solver);
    return root;
}
