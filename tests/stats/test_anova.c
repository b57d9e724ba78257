#include "samples.h"

#include <evoke/stats.h>

static double values[60];
static const evoke_courses groups[] = {{values, 4, 4}, {values + 16, 6, 4}, {values + 40, 5, 4}};

/* From pingouin 0.7: mixed_anova, and epsilon of the residuals about each group's means. */
TEST(unequal_groups_match_pingouin)
{
    const double wanted[][6] = {
        {10.25662599998, 2, 12, 0.002527697014593, 0.6309197246706, 0.002527697014593},
        {6.027248503953, 3, 36, 0.001953571752408, 0.334341011754, 0.003798827370684},
        {1.931091372277, 6, 36, 0.1022421784311, 0.2434836873809, 0.1182912179345},
    };
    samples_fill(values, 60, 1, 0, 1);
    for (int i = 16; i < 60; i++)
        values[i] += (i < 40 ? 0.3 : 0.6) * (i % 4);
    evoke_anova anova;
    ASSERT_OK(evoke_anova_mixed(groups, 3, 4, &anova, error));
    ck_assert_double_eq_tol(anova.epsilon, 0.8354049125347, 1e-11);
    const evoke_anova_term terms[] = {anova.group, anova.period, anova.interaction};
    for (size_t i = 0; i < 3; i++) {
        const evoke_anova_term t = terms[i];
        const double found[] = {t.F, t.df_effect,           t.df_error,
                                t.p, t.partial_eta_squared, t.p_corrected};
        samples_expect(found, wanted[i], 6, 1e-10);
    }
}

TEST(terms_that_cannot_be_tested_are_nan)
{
    evoke_anova anova;
    samples_fill(values, 60, 1, 0, 1);
    ASSERT_OK(evoke_anova_mixed(groups, 1, 4, &anova, error));
    ck_assert(isnan(anova.group.p) && anova.period.p > 0);
    ASSERT_OK(evoke_anova_mixed(groups, 3, 1, &anova, error));
    ck_assert(anova.group.p > 0 && isnan(anova.period.p));
    samples_fill(values, 60, 1, 0.1, 0);
    ASSERT_OK(evoke_anova_mixed(groups, 3, 4, &anova, error));
    ck_assert(isnan(anova.group.p) && isnan(anova.interaction.F) && isnan(anova.epsilon));
}

TEST(bad_tables_are_refused)
{
    evoke_anova anova;
    ASSERT_REFUSED(evoke_anova_mixed(groups, 3, 0, &anova, error), "0 periods");
    ASSERT_REFUSED(evoke_anova_mixed(&(evoke_courses){0}, 1, 4, &anova, error), "group 1 has no");
    values[22] = NAN;
    ASSERT_REFUSED(evoke_anova_mixed(groups, 3, 4, &anova, error),
                   "agent 2 of group 2 is nan at point 3");
}
