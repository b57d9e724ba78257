#include "harness.h"

#include <evoke/fit.h>
#include <math.h>

TEST(decisive_evidence_gives_the_beta_posterior)
{
    /* Five people against one: Beta(6, 2), of which 15/16 lies above a half. The data have
     * probability 1/42 if frequencies vary, and 1/64 if they are equal. */
    double evidences[6][2];
    for (int i = 0; i < 6; i++) {
        evidences[i][0] = -1000.0 * i;
        evidences[i][1] = evidences[i][0] + (i ? -900 : 900);
    }
    evoke_model_share shares[2];
    ASSERT_OK(evoke_select_models((double *)evidences, 6, 2, shares, error));
    const double risk = 42.0 / (42 + 64);
    ck_assert_double_eq_tol(shares[0].frequency, 0.75, 1e-12);
    ck_assert_double_eq_tol(shares[0].exceedance, 15.0 / 16, 1e-10);
    ck_assert_double_eq_tol(shares[1].protected_exceedance, (1 - risk) / 16 + risk / 2, 1e-10);
}

TEST(one_person_and_three_models_by_hand)
{
    /* Dirichlet(2, 1, 1): the integral of x e^-x (1 - e^-x)^2 is 1 - 2/4 + 1/9. */
    evoke_model_share shares[3];
    ASSERT_OK(evoke_select_models((double[]){-900, 0, -900}, 1, 3, shares, error));
    ck_assert_double_eq_tol(shares[1].exceedance, 11.0 / 18, 1e-10);
    ck_assert_double_eq_tol(shares[2].exceedance, 7.0 / 36, 1e-10);
}

TEST(weak_evidence_in_a_large_sample_finds_the_mixture)
{
    /* Under 70% of N(1, 1) and 30% of N(-1, 1), the log Bayes factor of a draw x is 2 x. */
    enum { PEOPLE = 5000 };
    static double evidences[2 * PEOPLE];
    evoke_random random = evoke_random_stream(1, "", 0, "select");
    for (size_t i = 0; i < PEOPLE; i++)
        evidences[2 * i] = 2 * ((i % 10 < 7 ? 1 : -1) + evoke_random_normal(&random));
    evoke_model_share shares[2];
    ASSERT_OK(evoke_select_models(evidences, PEOPLE, 2, shares, error));
    ck_assert_double_eq_tol(shares[0].frequency, 0.7, 0.02);
    ck_assert_double_eq_tol(shares[0].protected_exceedance, 1, 1e-9);
}

TEST(bad_evidence_is_refused)
{
    evoke_model_share shares[2];
    ASSERT_REFUSED(evoke_select_models(NULL, 0, 2, shares, error), "2 models for 0 people");
    ASSERT_REFUSED(evoke_select_models((double[]){0, 0, NAN, 0}, 2, 2, shares, error),
                   "person 2 has a log evidence of nan for model 1");
}
