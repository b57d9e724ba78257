/* Expected values are from SciPy 1.17, pingouin 0.7 and statsmodels 0.15, on samples_fill's data.
 */
#include "samples.h"

#include <evoke/stats.h>

static double a[1000000], b[1000000];

static void expect_effect(evoke_effect e, const double *wanted)
{
    const double found[] = {e.difference, e.low, e.high, e.d, e.d_low, e.d_high, e.t, e.df, e.p};
    samples_expect(found, wanted, 9, 1e-8);
}

/* ttest_ind(equal_var=False), compute_effsize, and the roots of nct.cdf by brentq. */
TEST_EACH(two_groups_match_scipy, 6)
{
    const size_t counts[][2] = {
        {2, 2}, {4, 7}, {50, 50}, {12, 9}, {1000000, 1000000}, {1000000, 1000000}};
    const double shifts[] = {1, -0.8, 0.4, 130, 0.003, 110};
    const double wanted[][9] = {
        {0.3041143580176, -1.593007896903, 2.201236612939, 1.363541993756, -1.055503711573,
         3.58169274647, 1.363541993756, 1.210773793502, 0.3725009773476},
        {-0.670903691556, -2.395345057202, 1.05353767409, -0.4671755920969, -1.701520625477,
         0.7919620148399, -0.8801073773283, 8.999845317474, 0.4016909268178},
        {0.2528757094501, -0.1977149477443, 0.7034663666446, 0.2236412001343, -0.1701631171556,
         0.6163128329573, 1.118206000672, 74.1121892724, 0.2670905547693},
        {129.7313235677, 128.5092584046, 130.9533887308, 114.3430685838, 78.27522768513,
         150.3639917235, 234.9068954933, 10.53798566781, 6.085668241052e-21},
        {0.003640263968593, 0.0005416695939221, 0.006738858343264, 0.003256353879283,
         0.000484543986521, 0.006028162957927, 2.302589909984, 1471261.248444, 0.02130206626328},
        {110.000640264, 109.9975416696, 110.0037388583, 98.39973549656, 98.30326498463,
         98.49620466139, 69579.12023658, 1471261.248444, 0},
    };
    samples_fill(a, counts[index][0], 1, shifts[index], 1);
    samples_fill(b, counts[index][1], 2, 0, 2);
    expect_effect(evoke_effect_between(a, counts[index][0], b, counts[index][1]), wanted[index]);
}

TEST(pairs_and_their_differences_match_ttest_rel)
{
    const double wanted[] = {0.6220366753793,  -0.2747315856196, 1.518804936378, 0.5331809075088,
                             -0.1829534965743, 1.221076370945,   1.599542722526, 8,
                             0.1483675269675};
    samples_fill(a, 9, 1, 0.9, 1);
    samples_fill(b, 9, 2, 0, 2);
    expect_effect(evoke_effect_paired(a, b, 9), wanted);
    for (size_t i = 0; i < 9; i++)
        a[i] -= b[i];
    expect_effect(evoke_effect_paired(a, NULL, 9), wanted);
}

TEST(what_is_undefined_is_nan)
{
    const double flat[] = {0.1, 0.1, 0.1}, other[] = {0.7, 0.7, 0.7}, varied[] = {1, 2, 6};
    const evoke_effect effects[] = {evoke_effect_between(flat, 3, other, 3),
                                    evoke_effect_between(varied, 3, flat, 1),
                                    evoke_effect_between(varied, 3, NULL, 0),
                                    evoke_effect_paired(varied, flat, 1),
                                    evoke_effect_between(varied, 3, (double[]){1, NAN}, 2),
                                    evoke_effect_paired(NULL, NULL, 0)};
    for (size_t i = 0; i < 6; i++)
        ck_assert(isnan(effects[i].d) && isnan(effects[i].d_low) && isnan(effects[i].p));
    ck_assert_double_eq_tol(effects[0].difference, -0.6, 1e-15);
    ck_assert_double_eq_tol(effects[1].a.sem, sqrt(7.0 / 3), 1e-15);
    ck_assert_double_eq_tol(evoke_effect_between(varied, 3, flat, 3).df, 2, 1e-15);
    ck_assert(isnan(evoke_pearson(flat, varied, 3).r) && isnan(evoke_pearson(varied, varied, 2).p));
    ck_assert_double_lt(evoke_pearson(varied, varied, 3).p, 1e-7);
}

TEST(rounding_is_not_an_effect)
{
    const double same[] = {0.3, 0.3, 0.3, 0.1 + 0.2},
                 but_for_rounding[] = {0.1 + 0.2, 0.1 + 0.2, 0.1 + 0.2, 0.1 + 0.2},
                 slightly_more[] = {0.3 + 1e-9, 0.3 + 2e-9, 0.3 + 3e-9, 0.3 + 4e-9};
    const evoke_effect between = evoke_effect_between(same, 4, but_for_rounding, 4),
                       paired = evoke_effect_paired(same, but_for_rounding, 4);
    ck_assert(isnan(between.d) && isnan(between.p) && isnan(paired.d) && isnan(paired.p));
    ck_assert_double_lt(evoke_effect_between(same, 4, slightly_more, 4).p, 0.05);
}

TEST(holm_matches_multipletests_and_leaves_out_nan)
{
    double p[] = {NAN, 0.01, 0.04, 0.03, 0.005, 0.6, 0.7};
    ASSERT_OK(evoke_holm(p, 7, p, error));
    ck_assert(isnan(p[0]));
    samples_expect(p + 1, (double[]){0.05, 0.12, 0.12, 0.03, 1, 1}, 6, 1e-14);
    ASSERT_REFUSED(evoke_holm((double[]){0, 2}, 2, p, error), "p value 2 is 2");
}

TEST(correlations_match_pearsonr_and_spearmanr)
{
    samples_fill(a, 20, 1, 0, 1);
    samples_fill(b, 20, 2, 0, 2);
    for (size_t i = 0; i < 20; i++)
        b[i] += a[i];
    evoke_correlation c = evoke_pearson(a, b, 20);
    samples_expect(
        (double[]){c.r, c.low, c.high, c.p},
        (double[]){0.8316699661111, 0.6157728213628, 0.9314047131222, 5.497507019597e-06}, 4,
        1e-10);
    for (size_t i = 0; i < 20; i++) {
        a[i] = rint(2 * a[i]);
        b[i] = rint(b[i]);
    }
    ASSERT_OK(evoke_spearman(a, b, 20, &c, error));
    samples_expect((double[]){c.r, c.p}, (double[]){0.7303448334722, 0.0002557464749804}, 2, 1e-10);
    a[3] = NAN;
    ASSERT_OK(evoke_spearman(a, b, 20, &c, error));
    ck_assert(isnan(c.r));
}

TEST(power_matches_ttestindpower)
{
    const double found[] = {evoke_t_power(0.5, 64, 0.05),      evoke_t_power(-1.3, 4, 0.05),
                            evoke_t_power(0.02, 50000, 0.001), evoke_t_power(3, 2.5, 0.05),
                            evoke_t_power(0, 10, 0.05),        evoke_t_power(100, 1e6, 0.05)};
    samples_expect(
        found,
        (double[]){0.8014595579223, 0.3408488933567, 0.4489420637983, 0.6182239501436, 0.05, 1}, 6,
        1e-9);
    ck_assert_double_eq(evoke_t_sample_size(0.5, 0.8, 0.05), 64);
    ck_assert_double_eq(evoke_t_sample_size(0.01, 0.9, 0.05), 210150);
    ck_assert_double_eq(evoke_t_sample_size(2, 0.95, 0.05), 8);
    ck_assert_double_eq(evoke_t_sample_size(100, 0.8, 0.05), 2);
    ck_assert(isinf(evoke_t_sample_size(0, 0.8, 0.05)) &&
              isnan(evoke_t_sample_size(NAN, 0.8, 0.05)));
    ck_assert(isnan(evoke_t_power(1, 1, 0.05)) && isnan(evoke_t_power(1, 9, 0)));
}

TEST(inflation_matches_variance_inflation_factor)
{
    double factors[4];
    samples_fill(a, 90, 1, 0, 1);
    for (size_t row = 0; row < 30; row++)
        a[3 * row + 2] += 2 * a[3 * row] + 5;
    ASSERT_OK(evoke_variance_inflation(a, 30, 3, factors, error));
    samples_expect(factors, (double[]){5.543531542531, 1.035090408762, 5.602504781625}, 3, 1e-10);

    const double aliased[] = {1, 3, 1, 7, 1, 3, -1, 7, 2, 5, 1, 7, 2, 5, -1, 7};
    ASSERT_OK(evoke_variance_inflation(aliased, 4, 4, factors, error));
    ck_assert(isinf(factors[0]) && isinf(factors[1]) && isinf(factors[3]));
    ck_assert_double_eq_tol(factors[2], 1, 1e-12);
    ASSERT_OK(evoke_variance_inflation(a, 30, 1, factors, error));
    ck_assert_double_eq_tol(factors[0], 1, 1e-12);
    ASSERT_REFUSED(evoke_variance_inflation(a, 30, 0, factors, error), "0 columns");
    a[4] = NAN;
    ASSERT_REFUSED(evoke_variance_inflation(a, 30, 3, factors, error), "row 2, column 2");
}
