/* The directions of the joint moves: each parameter alone, for an SD that nears 0; and, for
 * parameters that trade off, the principal axes of the likelihoods' information, measured against
 * the population's usual spread. The information is the mean outer product of the slopes. */
#include "fit/sampler.h"

#include <gsl/gsl_linalg.h>

/* A joint move scores four points, so these take no more than the units' own moves. */
#define MOST_JOINT_RATE 0.3

/* In the standard units of this factor of the usual covariance. */
static void add_information(sampler *all, unit_chains *unit, const lanes *factor,
                            double *information)
{
    static const double nudge = 0.01, steepest = 1e4;
    const size_t n = all->n;
    lanes slopes[BLOCKS][MOST];
    unit_point *points[BLOCKS];
    for (size_t j = 0; j < n; j++) {
        for (size_t b = 0; b < BLOCKS; b++) {
            points[b] = &unit->blocks[b].moved;
            *points[b] = unit->blocks[b].now;
            for (size_t k = j; k < n; k++)
                points[b]->z[k] += nudge * factor[at(k, j)];
        }
        KERNEL(unit_score)(all, unit, points, BLOCKS);
        for (size_t b = 0; b < BLOCKS; b++)
            slopes[b][j] =
                lanes_max(lanes_min((points[b]->loglik - unit->blocks[b].now.loglik) / nudge,
                                    lanes_all(steepest)),
                          lanes_all(-steepest));
    }
    for (size_t b = 0; b < BLOCKS; b++)
        for (size_t i = 0; i < n * n; i++)
            information[i] += lanes_total(slopes[b][i / n] * slopes[b][i % n]) / EVOKE_CHAINS;
}

/* `standard` is the direction in standard units. Its worth is how much further this move goes than
 * a draw given the units, in variance. */
static void aim(const sampler *all, const lanes *factor, const double *information,
                const double *standard, joint_direction *own)
{
    const size_t n = all->n;
    const double length = sqrt(numbers_dot(standard, standard, n));
    double precision = 1;
    *own = (joint_direction){.level = own->level, .credit = own->credit};
    for (size_t i = 0; i < n; i++) {
        precision +=
            standard[i] * numbers_dot(information + i * n, standard, n) / (length * length);
        for (size_t k = 0; k <= i; k++)
            own->along[i] += factor[at(i, k)][0] * standard[k] / length;
    }
    const double worth = (double)all->plan->units / precision;
    own->step = 1.5 / sqrt(precision);
    own->rate = fmin(0.002 + 0.05 * worth, 0.25);
}

evoke_status KERNEL(directions_find)(sampler *all, evoke_error *error)
{
    const size_t n = all->n;
    lanes factor[MOST_TRIANGLE], inverse[MOST_TRIANGLE];
    double information[MOST * MOST] = {0}, spoiled[MOST * MOST], axes[MOST * MOST], values[MOST];
    double total = 0;
    for (size_t i = 0; i < at(n, 0); i++)
        factor[i] = lanes_all(lanes_total(all->usual_covariance[i]));
    triangle_factor(factor, n);
    triangle_invert(factor, n, inverse);
    for (unit_chains *unit = all->units; unit < all->units + all->plan->units; unit++)
        add_information(all, unit, factor, information);
    TRY(sampler_status(all, error));
    numbers_copy(spoiled, information, n * n);
    gsl_matrix_view whole = gsl_matrix_view_array(spoiled, n, n),
                    turn = gsl_matrix_view_array(axes, n, n);
    gsl_vector_view sizes = gsl_vector_view_array(values, n);
    /* The axes are a rotation even if the search for them stops short. */
    (void)gsl_linalg_SV_decomp_jacobi(&whole.matrix, &turn.matrix, &sizes.vector);
    all->direction_count = 0;
    for (size_t kind = 0; kind < 2 * all->levels; kind++)
        for (size_t e = 0; e < n; e++) {
            joint_direction *own = &all->directions[all->direction_count++];
            double standard[MOST] = {0};
            for (size_t k = 0; k < n; k++)
                standard[k] = kind % 2 ? axes[k * n + e] : k < e ? 0 : inverse[at(k, e)][0];
            own->level = kind / 2;
            aim(all, factor, information, standard, own);
            total += own->rate;
        }
    for (size_t i = 0; i < all->direction_count; i++)
        all->directions[i].rate *= fmin(1, MOST_JOINT_RATE / total);
    return EVOKE_OK;
}
