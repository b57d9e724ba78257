#include "samples.h"

#include <evoke/stats.h>
#include <omp.h>

enum { POINTS = 40 };

typedef struct {
    evoke_point_test tests[POINTS];
    evoke_cluster clusters[POINTS];
    size_t count;
} outcome;

static double a[35 * POINTS], b[35 * POINTS];

static outcome compare(const double *first, size_t agents_first, const double *second,
                       size_t agents_second, size_t points, evoke_cluster_settings settings,
                       evoke_error *error)
{
    outcome found = {0};
    ASSERT_OK(evoke_cluster_test(&(evoke_courses){first, agents_first, 0},
                                 &(evoke_courses){second, agents_second, 0}, points, &settings,
                                 found.tests, found.clusters, &found.count, error));
    return found;
}

static void fill_wandering(double *values, size_t agents, double mean, evoke_random *random)
{
    for (size_t i = 0; i < agents * POINTS; i++) {
        const double noise = evoke_random_normal(random);
        values[i] = mean + (i % POINTS ? 0.8 * (values[i - 1] - mean) + 0.6 * noise : noise);
    }
}

/* From SciPy 1.17: an exact permutation_test of the heaviest run of significant ttest_ind. */
TEST_ISAS(all_splits_match_scipy_and_drawn_splits_come_close)
{
    const evoke_cluster wanted[] = {{2, 4, 24.80486376222, 1.0 / 462},
                                    {5, 6, -5.464102253116, 11.0 / 462},
                                    {11, 11, 8.93731053879, 6.0 / 462}};
    const double shifts[12] = {0, 0, 1.5, 1.5, 1.5, -1.2, -1.2, 0, 0, 0, 1, 0};
    samples_fill(a, 60, 1, 0, 1);
    samples_fill(b, 72, 2, 0, 0.5);
    for (size_t i = 0; i < 60; i++)
        a[i] += shifts[i % 12];
    const evoke_isa isa = harness_isa(index);
    const outcome found =
        compare(a, 5, b, 6, 12,
                (evoke_cluster_settings){.permutations = 462, .seed = 1, .isa = isa}, error);
    ck_assert_uint_eq(found.count, 3);
    for (size_t i = 0; i < 3; i++) {
        const evoke_cluster c = found.clusters[i];
        ck_assert(c.first == wanted[i].first && c.last == wanted[i].last && c.p == wanted[i].p);
        ck_assert_double_eq_tol(c.mass, wanted[i].mass, 1e-9);
    }
    double mean_p = 0;
    for (uint64_t seed = 0; seed < 50; seed++)
        mean_p +=
            compare(a, 5, b, 6, 12,
                    (evoke_cluster_settings){.permutations = 399, .seed = seed, .isa = isa}, error)
                .clusters[1]
                .p /
            50;
    ck_assert_double_eq_tol(mean_p, (1 + 399 * wanted[1].p) / 400, 0.0033); /* 3 standard errors */
}

TEST_ISAS(each_point_is_welchs_test)
{
    evoke_random random = evoke_random_stream(1, "", 0, "test");
    fill_wandering(a, 9, 100, &random);
    fill_wandering(b, 4, 101, &random);
    const outcome found = compare(
        a, 9, b, 4, POINTS,
        (evoke_cluster_settings){.permutations = 9, .seed = 1, .isa = harness_isa(index)}, error);
    for (size_t i = 0; i < POINTS; i++) {
        double x[9], y[9];
        for (size_t agent = 0; agent < 9; agent++) {
            x[agent] = a[agent * POINTS + i];
            y[agent] = b[agent * POINTS + i];
        }
        const evoke_effect e = evoke_effect_between(x, 9, y, 4);
        const evoke_point_test t = found.tests[i];
        samples_expect((double[]){t.difference, t.low, t.high, t.t, t.p},
                       (double[]){e.difference, e.low, e.high, e.t, e.p}, 5, 1e-8);
    }
}

TEST_ISAS(two_separated_groups_of_four_give_two_in_seventy)
{
    const double low[] = {0, 1e-17, 0.1, 1,   0, 2e-17, 0.1, 1.1,
                          0, 1e-17, 0.1, 0.9, 0, 2e-17, 0.1, 1};
    const double high[] = {0, 8e-17, 0.3, 5,   0, 9e-17, 0.3, 5.2,
                           0, 8e-17, 0.3, 5.1, 0, 9e-17, 0.3, 5};
    const outcome found = compare(
        high, 4, low, 4, 4,
        (evoke_cluster_settings){.permutations = 5000, .seed = 1, .isa = harness_isa(index)},
        error);
    ck_assert(found.count == 1 && found.clusters[0].first == 2 && found.clusters[0].last == 3);
    ck_assert_double_eq(found.clusters[0].p, 2.0 / 70);
    ck_assert(found.tests[0].t == 0 && found.tests[0].p == 1 && found.tests[1].t == 0);
    ck_assert_double_eq_tol(found.tests[2].difference, 0.2, 1e-12);
}

TEST_EACH(neither_the_order_of_groups_nor_threads_matter, 2)
{
    evoke_random random = evoke_random_stream(2, "", 0, "test");
    const evoke_cluster_settings settings = {
        .permutations = 999, .seed = 5, .isa = EVOKE_ISA_PORTABLE};
    const size_t agents = index ? 30 : 20;
    fill_wandering(a, agents, 0.5, &random);
    fill_wandering(b, 20, 0, &random);
    omp_set_num_threads(1);
    const outcome one = compare(a, agents, b, 20, POINTS, settings, error);
    omp_set_num_threads(3);
    const outcome other = compare(b, 20, a, agents, POINTS, settings, error);
    ck_assert(one.count > 1 && one.count == other.count);
    for (size_t i = 0; i < one.count; i++) {
        ck_assert(one.clusters[i].p == other.clusters[i].p && one.clusters[i].p >= 0.001);
        ck_assert(one.clusters[i].mass == -other.clusters[i].mass);
        ck_assert(one.tests[i].low == -other.tests[i].high);
    }
}

TEST(autocorrelated_null_data_are_rejected_one_time_in_twenty)
{
    enum { STUDIES = 2000 };
    evoke_random random = evoke_random_stream(3, "", 0, "test");
    evoke_cluster_settings settings = {.permutations = 99};
    ASSERT_OK(evoke_isa_choose(&settings.isa, error));
    omp_set_num_threads(1);
    double rejected = 0;
    for (; settings.seed < STUDIES; settings.seed++) {
        fill_wandering(a, 12, 0, &random);
        fill_wandering(b, 15, 0, &random);
        const outcome found = compare(a, 12, b, 15, POINTS, settings, error);
        bool any = false;
        for (size_t i = 0; i < found.count; i++)
            any |= found.clusters[i].p <= 0.05;
        rejected += any;
    }
    ck_assert_double_eq_tol(rejected / STUDIES, 0.05, 3 * sqrt(0.05 * 0.95 / STUDIES));
}

/* Two courses go together and a third is apart; some agents stop early. */
TEST_EACH(a_family_of_null_courses_is_rejected_at_its_level, 2)
{
    enum { STUDIES = 1000, AGENTS = 12, PERMUTATIONS = 199 };
    evoke_random random = evoke_random_stream(5, "", (uint64_t)index, "family");
    double rejected = 0, least_p[PERMUTATIONS + 1];
    for (uint64_t study = 0; study < STUDIES; study++) {
        evoke_cluster_family family = {.least_p = least_p};
        const evoke_cluster_settings settings = {
            PERMUTATIONS, study, harness_isa(harness_isa_count() - 1), index, &family};
        double least = 1;
        for (size_t course = 0; course < 3; course++) {
            if (course != 1) {
                fill_wandering(a, AGENTS, 0, &random);
                fill_wandering(b, AGENTS, 0, &random);
            }
            for (size_t i = 0; i < (size_t)AGENTS * POINTS; i++) {
                a[i] += course == 1 ? 0.3 * evoke_random_normal(&random) : 0;
                b[i] += course == 1 ? 0.3 * evoke_random_normal(&random) : 0;
                b[i] = i < POINTS && i > 5 ? NAN : b[i];
            }
            const outcome found = compare(a, AGENTS, b, AGENTS, POINTS, settings, error);
            for (size_t i = 0; i < found.count; i++)
                least = fmin(least, found.clusters[i].p);
        }
        rejected += evoke_cluster_family_p(&family, least) <= 0.05;
    }
    ck_assert_double_eq_tol(rejected / STUDIES, 0.05, 0.02);
}

TEST(a_family_that_keeps_its_splits_finds_the_same)
{
    enum { AGENTS = 32, PERMUTATIONS = 199 };
    evoke_random random = evoke_random_stream(6, "", 0, "family");
    double least_p[2][PERMUTATIONS + 1];
    uint64_t members[(PERMUTATIONS + 1) * 2] = {0};
    evoke_cluster_family families[] = {{.least_p = least_p[0]}, {least_p[1], .members = members}};
    for (size_t course = 0; course < 3; course++) {
        fill_wandering(a, AGENTS + 3, 0, &random);
        fill_wandering(b, AGENTS, 0, &random);
        for (size_t i = 0; i < 2; i++)
            compare(a, AGENTS + 3, b, AGENTS, POINTS,
                    (evoke_cluster_settings){PERMUTATIONS, 1, .family = &families[i]}, error);
        ck_assert_mem_eq(least_p[0], least_p[1], sizeof *least_p);
    }
}

TEST_ISAS(separated_pairs_are_as_rare_as_two_of_their_sign_changes)
{
    for (size_t i = 0; i < 12; i++) {
        b[i] = 100 * (double)i;
        a[i] = b[i] + 1 + 0.01 * (double)i;
    }
    a[1] = NAN;
    const evoke_cluster_settings settings = {64, 1, harness_isa(index), true, NULL};
    const outcome found = compare(a, 6, b, 6, 2, settings, error);
    ck_assert_uint_eq(found.count, 1);
    ck_assert_double_eq(found.clusters->p, 2.0 / 64);
    ck_assert_double_eq_tol(found.tests[1].difference, 1.07, 1e-9);
    ck_assert_double_eq_tol(found.tests[1].t, 1.07 / sqrt(0.001 / 5), 1e-6);
}

TEST(bad_input_is_refused)
{
    outcome o;
    const evoke_courses pair = {a, 2, 0}, lone = {a, 1, 0};
    const evoke_cluster_settings good = {.permutations = 9}, none = {0};
    ASSERT_REFUSED(evoke_cluster_test(&pair, &lone, 3, &good, NULL, o.clusters, &o.count, error),
                   "at least 2");
    ASSERT_REFUSED(evoke_cluster_test(&pair, &pair, 3, &none, NULL, o.clusters, &o.count, error),
                   "permutations is 0");
    ASSERT_REFUSED(evoke_cluster_test(&pair, &(evoke_courses){a, 3, 0}, 3,
                                      &(evoke_cluster_settings){.permutations = 9, .paired = true},
                                      NULL, o.clusters, &o.count, error),
                   "pairs need as many");
    a[5] = INFINITY;
    ASSERT_REFUSED(evoke_cluster_test(&pair, &pair, 3, &good, NULL, o.clusters, &o.count, error),
                   "agent 2 of group 1");
}

/* Flat points change no cluster, but make the test long enough to table its critical values. */
TEST(a_long_test_judges_each_point_as_a_short_one_does)
{
    enum { LONG = 8 * POINTS };
    static double longer[2][9 * LONG];
    static evoke_cluster clusters[LONG];
    evoke_random random = evoke_random_stream(3, "", 0, "test");
    const evoke_cluster_settings settings = {.permutations = 999, .isa = EVOKE_ISA_PORTABLE};
    fill_wandering(a, 4, 1, &random);
    fill_wandering(b, 9, 0, &random);
    for (size_t i = 0; i < 9 * (size_t)POINTS; i++) {
        longer[0][i / POINTS * LONG + i % POINTS] = a[i];
        longer[1][i / POINTS * LONG + i % POINTS] = b[i];
    }
    const outcome found = compare(a, 4, b, 9, POINTS, settings, error);
    size_t count = 0;
    ASSERT_OK(evoke_cluster_test(&(evoke_courses){longer[0], 4, 0},
                                 &(evoke_courses){longer[1], 9, 0}, LONG, &settings, NULL, clusters,
                                 &count, error));
    ck_assert(count > 1 && count == found.count);
    for (size_t i = 0; i < count; i++)
        ck_assert(clusters[i].last == found.clusters[i].last &&
                  clusters[i].p == found.clusters[i].p);
}
