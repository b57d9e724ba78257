#include "formula.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <omp.h>

enum { PEOPLE = 60 };
#define NOISE 0.4

static const evoke_parameter box[] = {{"seen", 2, 6, false}, {"unseen", 0, 1, false}};

/* The datum is z plus normal noise, so that every posterior has a closed form. */
static double noisy_reading(const double *p, double datum)
{
    return -pow((gsl_cdf_ugaussian_Pinv((p[0] - 2) / 4) - datum) / NOISE, 2) / 2;
}

typedef struct {
    double data[PEOPLE], means[2 * PEOPLE], sds[2 * PEOPLE];
    formula formulas[PEOPLE];
    evoke_objective objectives[PEOPLE];
    evoke_population population;
} sample;

static void draw_sample(sample *s)
{
    evoke_random random = evoke_random_stream(1, "", 0, "sample");
    for (size_t i = 0; i < PEOPLE; i++) {
        s->data[i] = -0.8 + hypot(0.5, NOISE) * evoke_random_normal(&random);
        s->formulas[i] = (formula){noisy_reading, 2, box, s->data[i]};
        s->objectives[i] = formula_objective(&s->formulas[i]);
    }
}

static evoke_status estimate(sample *s, size_t people, double effort,
                             const evoke_listener *listener, evoke_error *error)
{
    return evoke_empirical_bayes(s->objectives, people, effort, 1, listener, &s->population,
                                 s->means, s->sds, error);
}

TEST(estimates_shrink_as_the_normal_model_says)
{
    static sample s;
    draw_sample(&s);
    ASSERT_OK(estimate(&s, PEOPLE, 0.5, NULL, error));
    const double mean = s.population.z_means[0], sd = s.population.z_sds[0];
    /* Not exactly: the prior's one extra person widens the spread a little. */
    ck_assert_double_eq_tol(mean, gsl_stats_mean(s.data, 1, PEOPLE), 0.05);
    ck_assert_double_eq_tol(hypot(sd, NOISE), gsl_stats_sd(s.data, 1, PEOPLE), 0.07);
    ck_assert_double_eq_tol(s.population.medians[0], 2 + 4 * gsl_cdf_ugaussian_P(mean), 1e-12);
    const double trust = sd * sd / (sd * sd + NOISE * NOISE);
    for (size_t i = 0; i < PEOPLE; i++) {
        const double z = mean + trust * (s.data[i] - mean), variance = trust * NOISE * NOISE;
        const double expected = 2 + 4 * gsl_cdf_ugaussian_P(z / sqrt(1 + variance));
        ck_assert_double_eq_tol(s.means[2 * i], expected, 0.15 * s.sds[2 * i]);
    }
    /* What the data do not touch keeps the prior. Means differ by sampling error alone, which with
     * the worth of at least 100 independent draws is under a tenth of the posterior's spread. */
    const double spread = gsl_stats_mean(s.sds + 1, 2, PEOPLE);
    ck_assert_double_eq_tol(spread, sqrt(1.0 / 12), 0.03);
    ck_assert_double_eq_tol(gsl_stats_mean(s.means + 1, 2, PEOPLE), 0.5, 0.06);
    ck_assert_double_lt(gsl_stats_sd(s.means + 1, 2, PEOPLE), spread / 10);
}

TEST(threads_do_not_change_the_estimates)
{
    static sample s[2];
    const int threads = omp_get_max_threads();
    for (int i = 0; i < 2; i++) {
        omp_set_num_threads(1 + 2 * i);
        draw_sample(&s[i]);
        ASSERT_OK(estimate(&s[i], 7, 0.1, NULL, error));
    }
    omp_set_num_threads(threads);
    ck_assert_mem_eq(s[0].means, s[1].means, sizeof s->means);
}

static bool stop(void *context, double share_done)
{
    (void)context;
    return share_done < 0.02;
}

TEST(bad_samples_are_refused_and_a_listener_can_stop_the_work)
{
    static sample s;
    draw_sample(&s);
    ck_assert_int_eq(estimate(&s, 3, 1, &(evoke_listener){.progress = stop}, error), EVOKE_STOPPED);
    ASSERT_REFUSED(estimate(&s, 0, 1, NULL, error), "no people");
    s.formulas[2].loglik = nowhere;
    ASSERT_REFUSED(estimate(&s, 3, 1, NULL, error), "person 3: the data are impossible");
    s.objectives[1].dimensions = 1;
    ASSERT_REFUSED(estimate(&s, 3, 1, NULL, error), "person 2 has other parameters");
}
