#include "harness.h"

#include <evoke/power.h>
#include <math.h>

enum { SCANS = 150 };

TEST(the_glm_recovers_a_beta_under_slow_drift)
{
    double regressor[SCANS], volumes[SCANS];
    evoke_glm *glm;
    for (size_t i = 0; i < SCANS; i++) {
        regressor[i] = i % 20 < 9;
        /* Cosine 4 has a period of 150 s: the last that the filter removes. */
        volumes[i] = 97 + 0.37 * regressor[i] + 3 * cos(4 * M_PI * ((double)i + 0.5) / SCANS);
    }
    ASSERT_OK(evoke_glm_new(regressor, SCANS, 2, 128, &glm, error));
    ck_assert_double_eq_tol(evoke_glm_beta(glm, volumes), 0.37, 1e-7);
    evoke_glm_free(glm);
}

TEST(the_glm_refuses_a_design_that_it_cannot_fit)
{
    double regressor[SCANS];
    evoke_glm *glm;
    for (size_t i = 0; i < SCANS; i++)
        regressor[i] = 2 + cos(M_PI * ((double)i + 0.5) / SCANS);
    ASSERT_REFUSED(evoke_glm_new(regressor, SCANS, 2, 128, &glm, error), "slow drift");
    ASSERT_REFUSED(evoke_glm_new(regressor, 2, 2, 128, &glm, error), "2 scans are too few");
}

/* Pairs share most of their variance, so the interval is far narrower than for unpaired people. */
TEST(the_interval_of_a_pool_covers_the_true_effect)
{
    enum { POOLS = 300, PAIRS = 100 };
    const double truth = 0.3 / sqrt(1.04);
    size_t covered = 0;
    for (size_t pool = 0; pool < POOLS; pool++) {
        double a[PAIRS], b[PAIRS];
        evoke_pool_effect effect;
        evoke_random random = evoke_random_stream(1, "", pool, "");
        for (size_t i = 0; i < PAIRS; i++) {
            const double shared = evoke_random_normal(&random);
            a[i] = shared + 0.2 * evoke_random_normal(&random) + 0.3;
            b[i] = shared + 0.2 * evoke_random_normal(&random);
        }
        ASSERT_OK(evoke_effect_of_pool(a, b, PAIRS, 400, pool, &effect, error));
        ck_assert_double_eq_tol(effect.d, evoke_effect_between(a, PAIRS, b, PAIRS).d, 1e-12);
        ck_assert_double_lt(effect.high - effect.low, 0.25);
        covered += effect.low <= truth && truth <= effect.high;
    }
    ck_assert_double_eq_tol((double)covered / POOLS, 0.95, 0.04);
}
