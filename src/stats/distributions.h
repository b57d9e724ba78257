/* The t and F distributions. Each function gives NaN for an argument that is NaN. */
#ifndef STATS_DISTRIBUTIONS_H
#define STATS_DISTRIBUTIONS_H

#define TEST_LEVEL 0.05 /* so intervals are 95% */

double fisher_p(double F, double df_effect, double df_error);
double student_p(double t, double df);        /* two-sided */
double student_critical(double p, double df); /* the |t| that has this p */

/* P(T <= t) for the noncentral t, and the noncentrality at which that is `probability`. */
double noncentral_below(double t, double df, double noncentrality);
double noncentrality_for(double t, double df, double probability);

/* Welch and Satterthwaite's, from the first mean's share in the variance of the difference. */
static inline double welch_df(double share, double count_a, double count_b)
{
    return 1 / (share * share / (count_a - 1) + (1 - share) * (1 - share) / (count_b - 1));
}

#endif
