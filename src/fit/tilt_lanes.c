/* A unit's mixture of Student's t under the population as it now is, and draws from it. The
 * components go through each step together, since one alone would wait on its own results. */
#include "fit/sampler.h"

#define EACH_COMPONENT(c) for (size_t c = 0; c < COMPONENTS; c++)

/* Turns each precision into W, where it is W' W, and each b into the solution of precision x = b.
 * Adds b' x / 2 to `logs`. */
INLINE void solve_precisions(lanes (*restrict matrix)[COMPONENTS], size_t n,
                             lanes (*restrict b)[COMPONENTS], lanes *restrict logs)
{
    lanes scales[MOST][COMPONENTS];
    for (size_t i = n; i-- > 0;) {
        lanes(*row)[COMPONENTS] = matrix + at(i, 0);
        EACH_COMPONENT (c) {
            row[i][c] = lanes_sqrt(lanes_max(row[i][c], lanes_all(1e-12)));
            scales[i][c] = 1 / row[i][c];
            b[i][c] *= scales[i][c];
            logs[c] += b[i][c] * b[i][c] / 2;
        }
        for (size_t j = 0; j < i; j++) {
            lanes entry[COMPONENTS];
            EACH_COMPONENT (c) {
                entry[c] = row[j][c] *= scales[i][c];
                b[j][c] -= entry[c] * b[i][c];
            }
            for (size_t k = 0; k <= j; k++)
                EACH_COMPONENT (c)
                    matrix[at(j, k)][c] -= entry[c] * row[k][c];
        }
    }
    for (size_t i = 0; i < n; i++) {
        lanes sum[COMPONENTS];
        EACH_COMPONENT (c)
            sum[c] = b[i][c];
        for (size_t j = 0; j < i; j++)
            EACH_COMPONENT (c)
                sum[c] -= matrix[at(i, j)][c] * b[j][c];
        EACH_COMPONENT (c)
            b[i][c] = sum[c] * scales[i][c];
    }
}

/* Each stand-in for the likelihood, times the population's density. A proposal that is fixed would
 * stall whenever the population's SDs are far from their usual. */
void KERNEL(mixture_tilt)(const stand_ins *given, const level_block *level, const lanes *centre,
                          size_t n, tilted_mixture *restrict made)
{
    lanes pull[MOST], logs[COMPONENTS], sizes[COMPONENTS], peak = lanes_all(-INFINITY),
                                                           total = lanes_all(0);
    EACH_COMPONENT (c) {
        logs[c] = lanes_all(given->level[c]);
        sizes[c] = lanes_all(1);
    }
    symmetric_times(level->precision, centre, n, pull);
    for (size_t k = 0; k < n; k++)
        EACH_COMPONENT (c)
            made->centre[k][c] = pull[k] + given->slope[k][c];
    for (size_t i = 0; i < at(n, 0); i++)
        EACH_COMPONENT (c)
            made->inverse[i][c] = level->precision[i] + given->curvature[i][c];
    solve_precisions(made->inverse, n, made->centre, logs);
    for (size_t k = 0; k < n; k++)
        EACH_COMPONENT (c)
            sizes[c] *= made->inverse[at(k, k)][c];
    EACH_COMPONENT (c)
        peak = lanes_max(peak, logs[c]);
    EACH_COMPONENT (c)
        logs[c] -= peak;
    lanes_exp_each(logs, COMPONENTS, made->weight);
    EACH_COMPONENT (c)
        total += made->weight[c] /= sizes[c];
    total = 0.9 / total;
    EACH_COMPONENT (c) {
        made->weight[c] = made->weight[c] * total + 0.1 / COMPONENTS;
        made->height[c] = made->weight[c] * sizes[c];
    }
}

void KERNEL(mixture_draw)(const tilted_mixture *mixture, size_t n, lane_random *random, lanes *z)
{
    lanes product = lanes_all(1);
    for (int i = 0; i < STUDENT_DF / 2; i++)
        product *= lanes_uniform(random);
    const lanes scale = lanes_sqrt((-0.5 * STUDENT_DF) / lanes_log(product));
    lanes left = lanes_uniform(random), picked[COMPONENTS];
    lane_mask passed = (lane_mask)(left > 0);
    EACH_COMPONENT (c) {
        left -= c + 1 < COMPONENTS ? mixture->weight[c] : lanes_all(1);
        picked[c] = lanes_select(passed & (lane_mask)(left <= 0), lanes_all(1), lanes_all(0));
        passed = (lane_mask)(left > 0);
    }
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++)
            z[i] -= lanes_dot(mixture->inverse[at(i, j)], picked, COMPONENTS) * z[j];
        z[i] *= 1 / lanes_dot(mixture->inverse[at(i, i)], picked, COMPONENTS);
    }
    for (size_t k = 0; k < n; k++)
        z[k] = scale * z[k] + lanes_dot(mixture->centre[k], picked, COMPONENTS);
}

lanes KERNEL(mixture_density)(const tilted_mixture *mixture, size_t n, const lanes *z)
{
    lanes gaps[MOST][COMPONENTS], bases[COMPONENTS], densities[COMPONENTS],
        total = lanes_all(1e-200);
    EACH_COMPONENT (c)
        bases[c] = lanes_all(STUDENT_DF);
    for (size_t i = 0; i < n; i++) {
        lanes sum[COMPONENTS];
        EACH_COMPONENT (c) {
            gaps[i][c] = z[i] - mixture->centre[i][c];
            sum[c] = mixture->inverse[at(i, i)][c] * gaps[i][c];
        }
        for (size_t k = 0; k < i; k++)
            EACH_COMPONENT (c)
                sum[c] += mixture->inverse[at(i, k)][c] * gaps[k][c];
        EACH_COMPONENT (c)
            bases[c] += sum[c] * sum[c];
    }
    EACH_COMPONENT (c) {
        bases[c] = (double)STUDENT_DF / bases[c];
        densities[c] =
            (STUDENT_DF + n) % 2 ? mixture->height[c] * lanes_sqrt(bases[c]) : mixture->height[c];
    }
    for (size_t i = 0; i < (STUDENT_DF + n) / 2; i++)
        EACH_COMPONENT (c)
            densities[c] *= bases[c];
    EACH_COMPONENT (c)
        total += densities[c];
    return total;
}
