/* The kernel of the permutation test: Welch's t at every point, for one split of the agents. */
#ifndef STATS_SPLIT_H
#define STATS_SPLIT_H

#include "base/isa.h"

enum { SPLIT_TILE = 4 * MOST_LANES };

/* A floor on a group's variance, above its rounding error. It keeps t finite where the agents
 * differ between the groups and not within them. */
#define LEAST_VARIANCE 1e-12

typedef struct {
    size_t agents, chosen;  /* in both groups, and in the first */
    size_t width;           /* points, rounded up to whole tiles */
    double *scores;         /* [agent][width]: at each point of mean 0 and variance 1, or all 0 */
    double *sums, *squares; /* [width], over all agents */
} split_data;

typedef struct {
    size_t *members;  /* the agents of the first group */
    double *t;        /* [width] */
    double *variance; /* [width], of the difference of the means */
    double *share;    /* [width], of the first group in that variance */
} split_result;

typedef void split_kernel(const split_data *data, const split_result *result);

split_kernel split_plain;
DECLARE_KERNEL(split_kernel, split);

#endif
