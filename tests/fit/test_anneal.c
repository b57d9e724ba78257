#include "formula.h"

static const evoke_parameter box[] = {{"mean", -3, 7, false}, {"rate", 0, 1, false}};

/* A Gaussian of sd 0.2, times rate^successes, which is greatest on a bound. */
static double peaked(const double *p, double successes)
{
    return -500 - pow((p[0] - 1.3) / 0.2, 2) / 2 + successes * log(p[1]);
}

static evoke_status anneal(formula f, evoke_annealing annealing, evoke_evidence *evidence,
                           evoke_error *error)
{
    const evoke_objective objective = formula_objective(&f);
    evoke_random random = evoke_random_stream(1, "", 0, "evidence");
    return evoke_anneal(&objective, &annealing, &random, evidence, error);
}

TEST_EACH(evidence_and_posterior_match_the_closed_form_from_a_long_or_a_short_start, 2)
{
    evoke_annealing annealing = evoke_annealing_defaults();
    if (index)
        annealing.steps = 10;
    evoke_evidence evidence;
    ASSERT_OK(anneal((formula){peaked, 2, box, 9}, annealing, &evidence, error));
    ck_assert(!evidence.capped);
    ck_assert(index ? evidence.steps > 10 : evidence.steps == 2000);
    ck_assert_double_lt(evidence.standard_error, 0.05);
    ck_assert_double_eq_tol(evidence.log_evidence, -500 + log(0.2 * sqrt(2 * M_PI) / 10 / 10),
                            3 * evidence.standard_error);
    ck_assert_double_eq_tol(evidence.means[0], 1.3, 0.05);
    ck_assert_double_eq_tol(evidence.sds[0], 0.2, 0.04);
    ck_assert_double_eq_tol(evidence.means[1], 10.0 / 11, 0.02);
}

static double linear(const double *p, double scale)
{
    return log(scale * p[1]);
}

TEST(one_step_is_plain_importance_sampling_and_a_cap_is_reported)
{
    evoke_evidence evidence;
    ASSERT_OK(anneal((formula){linear, 2, box, 6}, (evoke_annealing){10000, 1, 1, 1e-3}, &evidence,
                     error));
    ck_assert(evidence.capped);
    ck_assert_double_eq_tol(evidence.standard_error, 1 / sqrt(3 * 10000), 2e-4);
    ck_assert_double_eq_tol(evidence.log_evidence, log(3), 0.02);
}

TEST(bad_annealing_is_refused)
{
    const formula f = {nowhere, 2, box, 0};
    evoke_evidence evidence;
    ASSERT_REFUSED(anneal(f, (evoke_annealing){1, 5, 5, 1}, &evidence, error), "1 chains");
    ASSERT_REFUSED(anneal(f, (evoke_annealing){8, 5, 4, 1}, &evidence, error), "5 to 4 steps");
    ASSERT_REFUSED(anneal(f, (evoke_annealing){8, 5, 5, 0}, &evidence, error), "wanted error");
    ASSERT_REFUSED(anneal(f, (evoke_annealing){8, 5, 5, 1}, &evidence, error), "impossible");
}
