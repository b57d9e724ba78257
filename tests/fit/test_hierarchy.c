#include "fit/formula.h"

#include <evoke/hierarchy.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>

enum { MOST_UNITS = 24 };
static const double NOISE = 0.5;
static const evoke_parameter shares[] = {
    {"a", 0, 1, false}, {"b", 0, 1, false}, {"c", 0, 1, false}};

/* One measurement of z, with normal noise. */
static double measured(const double *point, double datum)
{
    return log(gsl_ran_gaussian_pdf(gsl_cdf_ugaussian_Pinv(*point) - datum, NOISE));
}

static double flat(const double *point, double datum)
{
    (void)point;
    return datum;
}

typedef struct {
    formula formulas[MOST_UNITS];
    evoke_objective objectives[MOST_UNITS];
    double design[MOST_UNITS];
    size_t people[MOST_UNITS];
    evoke_hierarchy plan;
} sample;

static void make_sample(sample *made, double (*loglik)(const double *, double), size_t dimensions,
                        size_t units, size_t visits, evoke_isa isa)
{
    evoke_random random = evoke_random_stream(3, "", 0, "data");
    double own = 0;
    for (size_t i = 0; i < units; i++) {
        own = i % visits ? own : 0.4 + 0.7 * evoke_random_normal(&random);
        made->formulas[i] =
            (formula){loglik, dimensions, shares, own + NOISE * evoke_random_normal(&random)};
        made->objectives[i] = formula_objective(&made->formulas[i]);
        made->design[i] = 1;
        made->people[i] = i / visits;
    }
    made->plan = (evoke_hierarchy){units,
                                   1,
                                   made->objectives,
                                   made->design,
                                   made->people,
                                   evoke_priors_default(),
                                   .warm_up = 200,
                                   .draws = 1000,
                                   .most_thinning = 16,
                                   .random = random,
                                   .isa = isa,
                                   .threads = 1};
}

/* The mean of a power of the draws must be within four standard errors of what is expected. */
static void assert_moment(const evoke_posterior *posterior, const double *draws, int power,
                          double expected)
{
    static double raised[EVOKE_CHAINS * 1000];
    evoke_mixing mixing;
    evoke_error error[1];
    for (size_t i = 0; i < COUNT_OF(raised); i++)
        raised[i] = pow(draws[i], power);
    ASSERT_OK(
        evoke_chains_mixing(raised, posterior->chains, posterior->draws_each, &mixing, error));
    const evoke_summary summary = evoke_summarise(raised, COUNT_OF(raised));
    ck_assert_double_gt(mixing.ess, 300);
    ck_assert_double_eq_tol(summary.mean, expected, 4 * summary.sd / sqrt(mixing.ess));
}

/* With two visits, a person's mean and half their difference are independent normals. */
static double person_density(const sample *data, size_t person, size_t visits, const double *at)
{
    const double first = data->formulas[person * visits].datum,
                 last = data->formulas[(person + 1) * visits - 1].datum,
                 within = hypot(at[2], NOISE) / sqrt((double)visits);
    return gsl_ran_gaussian_pdf((first + last) / 2 - at[0], hypot(at[1], within)) *
           (visits == 2 ? gsl_ran_gaussian_pdf((first - last) / 2, within) : 1);
}

/* By the midpoint rule: the posterior means of the intercept and the SDs, and each person's density
 * given the others. */
static void integrate(const sample *data, size_t visits, double means[3], double *left_out)
{
    enum { STEPS = 50 };
    const size_t people = data->plan.units / visits;
    double total = 0;
    for (size_t cell = 0; cell < (size_t)STEPS * STEPS * (visits == 2 ? STEPS : 1); cell++) {
        const size_t steps[] = {cell % STEPS, cell / STEPS % STEPS, cell / STEPS / STEPS};
        const double at[] = {((double)steps[0] + 0.5) * 4 / STEPS - 1.6,
                             ((double)steps[1] + 0.5) * 2.5 / STEPS,
                             visits == 2 ? ((double)steps[2] + 0.5) * 1.5 / STEPS : 0};
        double density = exp(-(at[0] * at[0] + at[1] * at[1] + at[2] * at[2]) / 2);
        for (size_t i = 0; i < people; i++)
            density *= person_density(data, i, visits, at);
        total += density;
        for (size_t k = 0; k < 3; k++)
            means[k] += density * at[k];
        for (size_t i = 0; i < people; i++)
            left_out[i] += density / person_density(data, i, visits, at);
    }
    for (size_t k = 0; k < 3; k++)
        means[k] /= total;
    for (size_t i = 0; i < people; i++)
        left_out[i] = log(total / left_out[i]);
}

TEST_ISAS(normal_measurements_give_the_posterior_of_quadrature)
{
    for (size_t visits = 1; visits <= 2; visits++) {
        static sample data;
        evoke_posterior *posterior = NULL;
        double means[3] = {0}, left_out[MOST_UNITS] = {0}, gap = 0;
        make_sample(&data, measured, 1, 12 * visits, visits, harness_isa(index));
        integrate(&data, visits, means, left_out);
        ASSERT_OK(evoke_hierarchy_sample(&data.plan, NULL, &posterior, error));
        ck_assert_uint_eq(posterior->levels, visits);
        assert_moment(posterior, evoke_posterior_effect(posterior, 0, 0), 1, means[0]);
        for (size_t level = 0; level < visits; level++)
            assert_moment(posterior, evoke_posterior_spread(posterior, level, 0, 0), 1,
                          means[1 + level]);
        for (size_t i = 0; visits == 1 && i < 12; i++)
            gap += fabs(posterior->left_out[i] - left_out[i]) / 12;
        ck_assert_double_lt(gap, 0.06); /* 64 draws of the population leave about 0.04 */
        evoke_posterior_free(posterior);
    }
}

/* Any error in a Jacobian or a proposal's density would show here. Three units are too few for the
 * inverse Wishart, so they test the walk alone; with 24, the walk is rare. */
TEST_EACH(a_flat_likelihood_gives_back_the_prior, 4)
{
    static sample data;
    evoke_posterior *posterior = NULL;
    make_sample(&data, flat, 3, (size_t[]){3, 8, 8, 24}[index], index == 2 ? 2 : 1,
                harness_isa(harness_isa_count() - 1));
    data.plan.priors.means[1] = 0.7;
    data.plan.priors.sds[2] = 0.5;
    data.plan.priors.spread = 0.8;
    ASSERT_OK(evoke_hierarchy_sample(&data.plan, NULL, &posterior, error));
    assert_moment(posterior, evoke_posterior_effect(posterior, 0, 1), 1, 0.7);
    assert_moment(posterior, evoke_posterior_effect(posterior, 0, 2), 2, 0.25);
    for (size_t level = 0; level < posterior->levels; level++)
        for (size_t k = 0; k < 3; k++) {
            assert_moment(posterior, evoke_posterior_spread(posterior, level, k, k), 1,
                          0.8 * sqrt(2 / M_PI));
            assert_moment(posterior, evoke_posterior_spread(posterior, level, k, (k + 1) % 3), 2,
                          1.0 / 6);
        }
    evoke_posterior_free(posterior);
}

TEST(threads_do_not_change_the_draws)
{
    static sample data;
    evoke_posterior *one = NULL, *three = NULL;
    make_sample(&data, measured, 1, 10, 2, EVOKE_ISA_PORTABLE);
    data.plan.draws = 32;
    data.plan.most_thinning = 1;
    ASSERT_OK(evoke_hierarchy_sample(&data.plan, NULL, &one, error));
    data.plan.threads = 3;
    ASSERT_OK(evoke_hierarchy_sample(&data.plan, NULL, &three, error));
    ck_assert_mem_eq(one->draws, three->draws,
                     one->quantities * EVOKE_CHAINS * 32 * sizeof(double));
    ck_assert_mem_eq(one->left_out, three->left_out, 10 * sizeof(double));
    bool converged = true;
    ASSERT_OK(evoke_posterior_converged(one, NULL, &converged, error));
    ck_assert(!converged); /* 256 draws cannot be worth 400 */
    evoke_posterior_free(one);
    evoke_posterior_free(three);
}

static bool stop(void *context, double share)
{
    (void)context;
    return share < 0.1;
}

TEST(a_hierarchy_refuses_fails_and_stops)
{
    static sample data;
    evoke_posterior *posterior = NULL;
    make_sample(&data, measured, 1, 4, 1, EVOKE_ISA_PORTABLE);
    ck_assert_int_eq(
        evoke_hierarchy_sample(&data.plan, &(evoke_listener){.progress = stop}, &posterior, error),
        EVOKE_STOPPED);
    data.formulas[2].loglik = NULL;
    ck_assert_int_eq(evoke_hierarchy_sample(&data.plan, NULL, &posterior, error), EVOKE_FAILED);
    data.formulas[2].loglik = nowhere;
    ASSERT_REFUSED(evoke_hierarchy_sample(&data.plan, NULL, &posterior, error), "impossible");
    data.objectives[2].dimensions = 2;
    ASSERT_REFUSED(evoke_hierarchy_sample(&data.plan, NULL, &posterior, error),
                   "unit 3 has other parameters");
    data.plan.priors.spread = 0;
    ASSERT_REFUSED(evoke_hierarchy_sample(&data.plan, NULL, &posterior, error), "scale of a prior");
    data.plan.draws = 30;
    ASSERT_REFUSED(evoke_hierarchy_sample(&data.plan, NULL, &posterior, error), "multiple of 4");
    data.plan.units = 1;
    ASSERT_REFUSED(evoke_hierarchy_sample(&data.plan, NULL, &posterior, error), "two people");
    ck_assert_ptr_null(posterior);
}

/* An AR(1) chain with coefficient r is worth (1 - r) / (1 + r) of its length. */
TEST(effective_size_and_rhat_have_their_closed_forms)
{
    enum { LENGTH = 20000 };
    static double draws[4 * LENGTH];
    evoke_random random = evoke_random_stream(1, "", 0, "chains");
    evoke_mixing mixing;
    for (size_t i = 1; i < COUNT_OF(draws); i++)
        draws[i] = 0.6 * draws[i - 1] + 0.8 * evoke_random_normal(&random);
    ASSERT_OK(evoke_chains_mixing(draws, 4, LENGTH, &mixing, error));
    ck_assert_double_eq_tol(mixing.ess / LENGTH, 1, 0.06);
    ck_assert_double_lt(mixing.rhat, 1.001);
    for (size_t i = 0; i < LENGTH; i++)
        draws[i] *= 3; /* only the folded draws show this */
    ASSERT_OK(evoke_chains_mixing(draws, 4, LENGTH, &mixing, error));
    ck_assert_double_gt(mixing.rhat, 1.1);
    ASSERT_REFUSED(evoke_chains_mixing(draws, 4, 7, &mixing, error), "8 or more");
}
