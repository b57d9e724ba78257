/* A unit's proposals, learned from its own history in all the chains: a covariance for the walk,
 * and a mixture of Student's t that is fitted as a normal one, by expectation-maximisation. */
#include "fit/sampler.h"

#include <gsl/gsl_linalg.h>

enum { EM_STEPS = 12, SHRINKAGE = 5 /* draws' worth */ };

typedef struct {
    lanes height; /* its weight times the determinant of the inverse */
    lanes centre[MOST], inverse[MOST_TRIANGLE]; /* of the factor of its covariance */
} component;

/* The mean and covariance over all the lanes, the latter shrunk towards `prior`. Returns the count.
 */
static double moments_pool(const moments *m, size_t n, const lanes *prior, lanes *mean,
                           lanes *covariance)
{
    const double count = lanes_total(m->count) + 1e-9;
    for (size_t i = 0; i < n; i++) {
        mean[i] = lanes_all(lanes_total(m->sums[i]) / count);
        for (size_t j = 0; j <= i; j++)
            covariance[at(i, j)] = (lanes_total(m->products[at(i, j)]) - count * mean[i] * mean[j] +
                                    (double)SHRINKAGE * prior[at(i, j)]) /
                                   (count + SHRINKAGE);
    }
    return count;
}

/* Overwrites the covariance. */
static void finish_component(component *part, lanes *covariance, double weight, size_t n)
{
    triangle_factor(covariance, n);
    triangle_invert(covariance, n, part->inverse);
    part->height = weight * triangle_determinant(part->inverse, n);
}

static void improve(const unit_chains *unit, size_t n, size_t count, const lanes *covariance,
                    component *mixture)
{
    moments parts[COMPONENTS];
    for (size_t c = 0; c < COMPONENTS; c++)
        moments_clear(&parts[c], n);
    for (const lanes *z = unit->history; z < unit->history + count * n; z += n) {
        lanes weights[COMPONENTS], total = lanes_all(0);
        for (size_t c = 0; c < COMPONENTS; c++) {
            const component *part = &mixture[c];
            total += weights[c] =
                part->height *
                    lanes_exp(-0.5 * triangle_distance(part->inverse, z, part->centre, n)) +
                1e-200;
        }
        total = 1 / total;
        for (size_t c = 0; c < COMPONENTS; c++)
            moments_add(&parts[c], z, weights[c] * total, n);
    }
    for (size_t c = 0; c < COMPONENTS; c++) {
        component *part = &mixture[c];
        lanes spread[MOST_TRIANGLE];
        const double own = moments_pool(&parts[c], n, covariance, part->centre, spread);
        finish_component(part, spread, 0.9 * own / (double)(count * LANES) + 0.1 / COMPONENTS, n);
    }
}

/* A component's precision less the population's, but never negative in any direction. In the
 * component's own standard units it is I - M, so the eigenvalues of M are held to 1. */
static void find_curvature(const component *part, const lanes *usual_inverse, size_t n,
                           lanes *curvature)
{
    double product[MOST * MOST] = {0}, vectors[MOST * MOST], values[MOST];
    lanes factor[MOST_TRIANGLE];
    triangle_invert(part->inverse, n, factor);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            for (size_t k = j; k <= i; k++)
                product[i * n + j] += usual_inverse[at(i, k)][0] * factor[at(k, j)][0];
    gsl_matrix_view root = gsl_matrix_view_array(product, n, n),
                    turn = gsl_matrix_view_array(vectors, n, n);
    gsl_vector_view sizes = gsl_vector_view_array(values, n);
    /* If it fails, the proposal is poorer and no less valid. */
    (void)gsl_linalg_SV_decomp_jacobi(&root.matrix, &turn.matrix, &sizes.vector);
    memset(curvature, 0, at(n, 0) * sizeof(lanes));
    for (size_t e = 0; e < n; e++) {
        double direction[MOST] = {0};
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j <= i; j++)
                direction[j] += part->inverse[at(i, j)][0] * vectors[i * n + e];
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j <= i; j++)
                curvature[at(i, j)] +=
                    fmax(1 - values[e] * values[e], 0) * direction[i] * direction[j];
    }
}

static void find_stand_ins(const sampler *all, const component *mixture, unit_chains *unit)
{
    const size_t n = all->n;
    lanes none[MOST_TRIANGLE] = {0}, mean[MOST], factor[MOST_TRIANGLE], inverse[MOST_TRIANGLE],
          precision[MOST_TRIANGLE];
    moments_pool(&unit->centres, n, none, mean, factor);
    for (size_t i = 0; i < at(n, 0); i++)
        factor[i] += lanes_total(all->usual_covariance[i]);
    triangle_factor(factor, n);
    triangle_invert(factor, n, inverse);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            precision[at(i, j)] = triangle_gram(inverse, n, i, j);
    for (size_t c = 0; c < COMPONENTS; c++) {
        const component *part = &mixture[c];
        lanes gap[MOST], slope[MOST], pull[MOST], curvature[MOST_TRIANGLE];
        for (size_t k = 0; k < n; k++)
            gap[k] = part->centre[k] - mean[k];
        find_curvature(part, inverse, n, curvature);
        const lanes at_centre =
            lanes_log(part->height) + symmetric_times(precision, gap, n, slope) / 2;
        unit->mixture.level[c] = (at_centre - lanes_dot(slope, part->centre, n) -
                                  symmetric_times(curvature, part->centre, n, pull) / 2)[0];
        for (size_t k = 0; k < n; k++)
            unit->mixture.slope[k][c] = (slope[k] + pull[k])[0];
        for (size_t i = 0; i < at(n, 0); i++)
            unit->mixture.curvature[i][c] = curvature[i][0];
    }
}

void KERNEL(mixture_fit)(const sampler *all, unit_chains *unit, size_t rows)
{
    const size_t n = all->n, count = rows * BLOCKS;
    lanes mean[MOST], covariance[MOST_TRIANGLE], least[MOST_TRIANGLE] = {0};
    component mixture[COMPONENTS];
    moments whole;
    moments_clear(&whole, n);
    for (size_t i = 0; i < count; i++)
        moments_add(&whole, unit->history + i * n, lanes_all(1), n);
    for (size_t k = 0; k < n; k++)
        least[at(k, k)] = lanes_all(1e-3);
    moments_pool(&whole, n, least, mean, covariance);
    memcpy(unit->walk, covariance, at(n, 0) * sizeof(lanes));
    triangle_factor(unit->walk, n);
    /* Each component starts at a late draw of a chain of its own, since chains may differ in peak.
     */
    for (size_t c = 0; c < COMPONENTS; c++) {
        component *part = &mixture[c];
        const size_t chain = c * EVOKE_CHAINS / COMPONENTS;
        for (size_t k = 0; k < n; k++)
            part->centre[k] =
                lanes_all(unit->history[(count - BLOCKS + chain / LANES) * n + k][chain % LANES]);
        memcpy(least, covariance, at(n, 0) * sizeof(lanes));
        finish_component(part, least, 1.0 / COMPONENTS, n);
    }
    for (int step = 0; step < EM_STEPS; step++)
        improve(unit, n, count, covariance, mixture);
    find_stand_ins(all, mixture, unit);
}
