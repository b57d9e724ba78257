/* Comparing groups of agents. Tests are two-sided, intervals are 95%, differences are a - b, and
 * what is undefined (too few values, no variance, NaN in the data) is NaN. Methods are in
 * docs/signals.md. */
#ifndef EVOKE_STATS_H
#define EVOKE_STATS_H

#include <evoke/base.h>

/* ---- One number an agent ---- */

typedef struct {
    size_t n;
    double mean, sd, sem;
} evoke_summary;

EVOKE_API evoke_summary evoke_summarise(const double *values, size_t count);

typedef struct {
    evoke_summary a, b;
    double difference, low, high; /* of the means, with its interval */
    double d, d_low, d_high;      /* Cohen's d, with its interval from the noncentral t */
    double t, df, p;
} evoke_effect;

/* Independent groups: d by the pooled deviation; t and the difference's interval by Welch. */
EVOKE_API evoke_effect evoke_effect_between(const double *a, size_t count_a, const double *b,
                                            size_t count_b);

/* Pairs: d by the deviation of the differences. With b null, a one-sample test against 0. */
EVOKE_API evoke_effect evoke_effect_paired(const double *a, const double *b, size_t count);

/* (a - b) / |b|, of the means. d alone is huge for any difference where agents barely vary. */
EVOKE_API double evoke_effect_relative(const evoke_effect *effect);

/* Holm's correction. NaNs stay NaN and do not count as tests. `adjusted` may be `p`. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_holm(const double *p, size_t count, double *adjusted,
                                                evoke_error *error);

typedef struct {
    double r, low, high, p; /* the interval is by Fisher's z, and p by Student's t */
} evoke_correlation;

EVOKE_API evoke_correlation evoke_pearson(const double *x, const double *y, size_t count);
EVOKE_API EVOKE_CHECKED evoke_status evoke_spearman(const double *x, const double *y, size_t count,
                                                    evoke_correlation *correlation,
                                                    evoke_error *error);

/* The power of the two-sample t test with n in each group; n need not be whole. */
EVOKE_API double evoke_t_power(double d, double n, double alpha);

/* The least whole n a group that has this power; infinite if it is over 1e12. */
EVOKE_API double evoke_t_sample_size(double d, double power, double alpha);

/* factors[column] for design[row][column], with an intercept implied. A column that is constant,
 * or that the others explain wholly, has an infinite factor. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_variance_inflation(const double *design, size_t rows,
                                                              size_t columns, double *factors,
                                                              evoke_error *error);

/* ---- Several numbers an agent ---- */

typedef struct {
    const double *values; /* [agent][point], finite; the cluster test takes NaN as missing */
    size_t agents;
    size_t stride; /* from one agent's first point to the next's; 0 for the number of points */
} evoke_courses;

typedef struct {
    double difference, low, high, t, p; /* t is 0 and p is 1 where no agent differs */
} evoke_point_test;

typedef struct {
    size_t first, last; /* points, from 0, both inside the cluster */
    double mass, p;     /* the mass is the summed t, with its sign */
} evoke_cluster;

/* Courses of the same two groups whose tests are corrected together, by the least p of each split
 * (Westfall and Young 1993). Zero it, and give `least_p` room for permutations + 1 values. */
typedef struct {
    double *least_p;
    size_t splits;
    bool swapped;
    /* Null; or zeros, so that the splits of independent groups are drawn only once: for each of
     * permutations + 1, a word for each 64 agents of the two groups, rounded up. */
    uint64_t *members;
} evoke_cluster_family;

typedef struct {
    size_t permutations; /* 5,000 is usual. If there are no more splits than this, all are used. */
    uint64_t seed;
    evoke_isa isa;
    bool paired; /* agent i of a goes with agent i of b; else the groups are independent */
    evoke_cluster_family *family; /* that this test joins, with the same settings; or null */
} evoke_cluster_settings;

/* The cluster permutation test, with at least 2 agents a group. `tests` (which may be null) and
 * `clusters` each have room for `points`. Every cluster is given, whatever its p, in order of time.
 * Swapping the groups only changes signs, and the number of threads changes nothing. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_cluster_test(const evoke_courses *a,
                                                        const evoke_courses *b, size_t points,
                                                        const evoke_cluster_settings *settings,
                                                        evoke_point_test *tests,
                                                        evoke_cluster *clusters,
                                                        size_t *cluster_count, evoke_error *error);

/* A cluster's p, corrected over every test that has joined the family. */
EVOKE_API double evoke_cluster_family_p(const evoke_cluster_family *family, double p);

typedef struct {
    double F, df_effect, df_error, p, partial_eta_squared;
    double p_corrected; /* by Greenhouse and Geisser; for independent groups' term it is p */
} evoke_anova_term;

typedef struct {
    evoke_anova_term group, period, interaction;
    double epsilon; /* Greenhouse and Geisser's, of the interaction */
} evoke_anova;

/* The mixed two-way ANOVA of groups[group], of any sizes, by periods repeated within agents. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_anova_mixed(const evoke_courses *groups,
                                                       size_t group_count, size_t periods,
                                                       evoke_anova *anova, evoke_error *error);

/* The same where agent i of every group is one matched set, so that both factors are repeated. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_anova_paired(const evoke_courses *groups,
                                                        size_t group_count, size_t periods,
                                                        evoke_anova *anova, evoke_error *error);

/* ---- The mean of many long traces ----
 *
 * Values are rounded to a grid of 2^-40 and summed as integers, so the result does not depend on
 * the order of adding or merging. An array of tallies, one a sample, is plain data: start it
 * zeroed, lengthen it with zeros, and save it as five 64-bit words a sample. */

typedef struct {
    uint64_t n, sum[2], squares[2]; /* 128-bit integers, the low word first */
} evoke_tally;

enum { EVOKE_TALLY_MOST_VALUE = 1024, EVOKE_TALLY_MOST_TRACES = 1 << 27 };

/* Adds a trace to the first `samples` tallies. A refusal leaves them as they were. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_tally_add(evoke_tally *tallies, const double *trace,
                                                     size_t samples, evoke_error *error);
EVOKE_API EVOKE_CHECKED evoke_status evoke_tally_merge(evoke_tally *tallies,
                                                       const evoke_tally *others, size_t samples,
                                                       evoke_error *error);
EVOKE_API evoke_summary evoke_tally_read(const evoke_tally *tally); /* of one sample */

/* The rank-normalised split R-hat, and the bulk effective size, of draws[chain][length]. */
typedef struct {
    double rhat, ess;
} evoke_mixing;

EVOKE_API EVOKE_CHECKED evoke_status evoke_chains_mixing(const double *draws, size_t chains,
                                                         size_t length, evoke_mixing *mixing,
                                                         evoke_error *error);

#endif
