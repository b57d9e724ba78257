/* The state of a team of chains. Whatever differs between chains is kept in blocks of lanes. */
#ifndef FIT_SAMPLER_H
#define FIT_SAMPLER_H

#include "fit/chains.h"

enum { COMPONENTS = 4, STUDENT_DF = 6, MOST_SLIDE = EVOKE_MOST_TERMS + MOST };
/* A draw of the population keeps this share of its distance from its conditional mean. So it lands
 * on the far side (Adler 1981), and the chain wanders less. */
#define OVERRELAXED (-0.9)
enum { MOST_SCORED = 3 }; /* points of each chain, at once */
enum { WALK, FROM_POPULATION, FROM_MIXTURE, MOVES };

/* A point of one unit's parameters in each chain. */
typedef struct {
    lanes loglik, z[MOST], values[MOST];
} unit_point;

/* The components of a unit's mixture, each over the population's usual density: normal stand-ins
 * for the likelihood. Each is the logarithm of its value at z = 0, its slope there, and its
 * curvature. */
typedef struct {
    double level[COMPONENTS], slope[MOST][COMPONENTS], curvature[MOST_TRIANGLE][COMPONENTS];
} stand_ins;

/* A block's mixture for this iteration. A height is the weight times the inverse's determinant. */
typedef struct {
    lanes weight[COMPONENTS], height[COMPONENTS], centre[MOST][COMPONENTS];
    lanes inverse[MOST_TRIANGLE][COMPONENTS]; /* of the factor of the scale */
} tilted_mixture;

typedef struct {
    lane_random random;
    unit_point now, moved;  /* the second under a joint move that is yet to be accepted */
    lanes centre[MOST];     /* what the population expects of it */
    lanes slope, curvature; /* of its likelihood along a joint move */
    lanes sums[MOST], squares[MOST];
} unit_block;

typedef struct {
    const evoke_objective *objective;
    const double *design;
    size_t person;
    unit_block blocks[BLOCKS];
    double step; /* of the walk, as a multiple of its factor */
    lanes *walk;
    stand_ins mixture;
    moments centres; /* along with the history */
    lanes *history;  /* [row][block][parameter] of z, in warm-up */
    evoke_status status;
} unit_chains;

typedef struct {
    lanes factor[MOST_TRIANGLE], inverse[MOST_TRIANGLE]; /* Cholesky's, of the covariance */
    lanes precision[MOST_TRIANGLE];
} level_block;

typedef struct {
    lane_random random;
    lanes effects[EVOKE_MOST_TERMS * MOST]; /* [term][parameter] */
    level_block levels[2];                  /* a unit's own part comes last */
    lanes *shared;                          /* [person][parameter], if there are two levels */
    lanes slide[MOST_SLIDE];                /* the joint move in hand: its anchor, then itself */
} population_block;

typedef struct {
    double along[MOST]; /* one usual SD long */
    size_t level;
    double step;         /* the SD of the anchor */
    double rate, credit; /* turns an iteration, and what has built up towards the next */
} joint_direction;

typedef struct {
    const evoke_hierarchy *plan;
    size_t n, terms, levels, people, most_visits;
    unit_chains *units;
    size_t *visits;       /* [person] */
    double *mean_designs; /* [person][term] */
    double *products; /* [visits][term][term]: of those means; at 0, of the departures from them */
    population_block blocks[BLOCKS];
    lanes *workspace;
    lanes *design_inverse; /* of the factor of the mean product of the rows of the design */
    joint_direction directions[4 * MOST], *joint; /* the second is that of the move in hand */
    size_t direction_count;
    size_t iteration;
    int move;                              /* the one that the units are making */
    lanes usual_covariance[MOST_TRIANGLE]; /* of a unit's own part, over the history */
    double tuning; /* how far an outcome changes a step's size; 0 after warm-up */
    evoke_error error;
} sampler;

/* unit_lanes.c. Each leaves any failure in the unit's status and the sampler's error. */
typedef void unit_work(sampler *all, unit_chains *unit);
unit_work KERNEL(unit_start), KERNEL(unit_move);
EVOKE_CHECKED evoke_status KERNEL(for_units)(sampler *all, unit_work *work, evoke_error *error);
void KERNEL(unit_score)(sampler *all, unit_chains *unit, unit_point *const *points, size_t blocks);

/* mixture_lanes.c: fits a unit's walk and mixture to so many rows of its history. */
void KERNEL(mixture_fit)(const sampler *all, unit_chains *unit, size_t rows);

/* tilt_lanes.c: tilts the mixture to the population as it now is; draws from it, given normal noise
 * in z; and gives its density, but for the constant of a Student's t. */
void KERNEL(mixture_tilt)(const stand_ins *given, const level_block *level, const lanes *centre,
                          size_t n, tilted_mixture *restrict made);
void KERNEL(mixture_draw)(const tilted_mixture *mixture, size_t n, lane_random *random, lanes *z);
lanes KERNEL(mixture_density)(const tilted_mixture *mixture, size_t n, const lanes *z);

/* population_lanes.c: draws the effects and covariances given the units. */
EVOKE_CHECKED evoke_status KERNEL(population_start)(sampler *all, memory_pool *pool,
                                                    evoke_random *random, evoke_error *error);
void KERNEL(population_move)(sampler *all);

/* directions_lanes.c */
EVOKE_CHECKED evoke_status KERNEL(directions_find)(sampler *all, evoke_error *error);

/* joint_lanes.c: moves the population and the units together, if a direction's turn has come. */
EVOKE_CHECKED evoke_status KERNEL(joint_move)(sampler *all, evoke_error *error);

/* covariance_lanes.c: the log prior of a covariance, as a density of its own entries, from its
 * variances and the root of its determinant; and a move, given the scatter of so many residuals. */
lanes KERNEL(spread_prior)(const evoke_priors *priors, lanes root, const lanes *variances,
                           size_t n);
void KERNEL(covariance_move)(const sampler *all, const lanes *scatter, size_t count,
                             lane_random *random, level_block *level);

/* left_out_lanes.c */
EVOKE_CHECKED evoke_status KERNEL(left_out_scores)(sampler *all, memory_pool *pool,
                                                   evoke_posterior *posterior, evoke_error *error);

static inline double prior_mean(const sampler *all, size_t term, size_t k)
{
    return term ? 0 : all->plan->priors.means[k];
}

static inline double prior_precision(const sampler *all, size_t term, size_t k)
{
    const double sd = term ? all->plan->priors.effect : all->plan->priors.sds[k];
    return 1 / (sd * sd);
}

static inline void take_point(lane_mask taken, const unit_point *source, unit_point *target,
                              size_t n)
{
    lanes_take(taken, &source->loglik, &target->loglik, 1);
    lanes_take(taken, source->z, target->z, n);
    lanes_take(taken, source->values, target->values, n);
}

static inline void level_refresh(level_block *level, size_t n)
{
    triangle_invert(level->factor, n, level->inverse);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            level->precision[at(i, j)] = triangle_gram(level->inverse, n, i, j);
}

static inline evoke_status sampler_status(const sampler *all, evoke_error *error)
{
    for (size_t i = 0; i < all->plan->units; i++)
        if (all->units[i].status != EVOKE_OK) {
            *error = all->error;
            return error->status;
        }
    return EVOKE_OK;
}

#endif
