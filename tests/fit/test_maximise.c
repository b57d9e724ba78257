#include "formula.h"

static const evoke_parameter box[] = {
    {"x", -2, 3, false}, {"y", -1.1, 2.3, false}, {"z", -3, 1.7, false}};

static evoke_status maximise(formula f, double effort, uint64_t seed, evoke_maximum *maximum,
                             evoke_error *error)
{
    const evoke_objective objective = formula_objective(&f);
    evoke_random random = evoke_random_stream(seed, "", 0, "fit");
    return evoke_maximise(&objective, effort, &random, maximum, error);
}

static double rosenbrock(const double *p, double steepness)
{
    return -steepness * pow(p[1] - p[0] * p[0], 2) - pow(1 - p[0], 2);
}

TEST(a_curved_valley_is_followed_to_its_end_with_little_effort)
{
    evoke_maximum little, much;
    ASSERT_OK(maximise((formula){rosenbrock, 2, box, 100}, 0.05, 1, &little, error));
    ASSERT_OK(maximise((formula){rosenbrock, 2, box, 100}, 1, 1, &much, error));
    ck_assert_double_le(harness_distance(little.parameters, (double[]){1, 1}, 2), 1e-3);
    ck_assert(!little.on_bound[0] && !little.on_bound[1]);
    ck_assert_uint_lt(3 * little.evaluations, much.evaluations);
}

static double rastrigin(const double *p, double depth)
{
    double sum = 0;
    for (int k = 0; k < 3; k++)
        sum -= p[k] * p[k] + depth * (1 - cos(2 * M_PI * p[k]));
    return sum;
}

TEST_EACH(the_highest_of_a_hundred_peaks_is_found, 5)
{
    evoke_maximum first, second;
    ASSERT_OK(maximise((formula){rastrigin, 3, box, 10}, 2, index, &first, error));
    ASSERT_OK(maximise((formula){rastrigin, 3, box, 10}, 2, index, &second, error));
    ck_assert_double_gt(first.loglik, -1e-6);
    ck_assert_double_eq(harness_distance(first.parameters, second.parameters, 3), 0);
}

static double slope_and_peak(const double *p, double peak)
{
    return p[1] - p[0] - 1e4 * pow(p[2] - peak, 2);
}

TEST(bounds_are_reached_exactly_and_flagged_but_a_peak_beside_one_is_not)
{
    evoke_maximum maximum;
    ASSERT_OK(maximise((formula){slope_and_peak, 3, box, 1.698}, 1, 1, &maximum, error));
    ck_assert_double_eq(maximum.parameters[0], -2);
    ck_assert_double_eq(maximum.parameters[1], 2.3);
    ck_assert_double_eq_tol(maximum.parameters[2], 1.698, 1e-5);
    ck_assert(maximum.on_bound[0] && maximum.on_bound[1] && !maximum.on_bound[2]);
}

/* A wide hill of height 0, and far down its side a ledge that reaches 1 at its inner edge. */
static double ledge(const double *p, double edge)
{
    const double hill = -p[0] * p[0] - pow(p[1] - 0.3, 2);
    return p[0] >= edge && p[0] < edge + 0.004 ? hill + edge * edge + 1 : hill;
}

TEST_EACH(a_narrow_ledge_is_found_when_the_parameter_is_said_to_jump, 5)
{
    const evoke_parameter parameters[] = {{"x", -2, 3, true}, box[1]};
    evoke_maximum maximum;
    ASSERT_OK(maximise((formula){ledge, 2, parameters, 1.37}, 1, index, &maximum, error));
    ck_assert_double_eq_tol(maximum.loglik, 1, 0.01);
}

static double half_impossible(const double *p, double peak)
{
    return log(p[0]) - p[0] / peak;
}

TEST(impossible_regions_are_avoided)
{
    evoke_maximum maximum;
    ASSERT_OK(maximise((formula){half_impossible, 1, box, 0.07}, 1, 1, &maximum, error));
    ck_assert_double_eq_tol(maximum.parameters[0], 0.07, 1e-4);
    ASSERT_REFUSED(maximise((formula){nowhere, 2, box, 0}, 1, 1, &maximum, error), "impossible");
}

TEST(bad_searches_are_refused_and_failures_passed_on)
{
    evoke_maximum maximum;
    const evoke_parameter backwards = {"eta", 2, 1, false};
    ASSERT_REFUSED(maximise((formula){nowhere, 0, box, 0}, 1, 1, &maximum, error), "free 1 to 16");
    ASSERT_REFUSED(maximise((formula){nowhere, 1, &backwards, 0}, 1, 1, &maximum, error),
                   "eta has bounds 2 and 1");
    ASSERT_REFUSED(maximise((formula){nowhere, 1, box, 0}, 0, 1, &maximum, error), "effort is 0");
    ck_assert_int_eq(maximise((formula){NULL, 1, box, 0}, 1, 1, &maximum, error), EVOKE_FAILED);
    ck_assert_str_eq(error->message, "the formula broke");
}
