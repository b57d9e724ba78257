/* One belief's update, as in plain.c, for a bundle of chains.
 *
 * The prediction error is a sum of logarithms, so it is the logarithm of one ratio:
 *
 *     epsilon = ln(weight / x^4),   weight = past * future * likelihood^m * x^(4 - m)
 *
 * where m is 2 if the future speaks and else 1, and every term has its floor added. The update is
 * x <- x exp(epsilon / tau), normalised. At tau = 4 that is the fourth root of the weight, so the
 * logarithm is needed only in the sweeps whose F is read.
 *
 * A visit goes in stages, each through all the blocks, so that no step waits for the one before. */
#include "agent/block.h"

INLINE void multiply_dense(const lanes *restrict matrix, const lanes *restrict x, size_t n,
                           lanes *restrict message)
{
    for (size_t to = 0; to < n; to++)
        message[to] = LOG_FLOOR + matrix[to] * x[0];
#pragma GCC unroll 10
    for (size_t from = 1; from < n; from++)
        for (size_t to = 0; to < n; to++)
            message[to] += matrix[from * n + to] * x[from];
}

static void multiply_any(const lane_matrix *matrix, const lanes *restrict x, size_t n,
                         lanes *restrict message)
{
    const lane_array values = {matrix->values, NULL};
    if (!matrix->places) {
        KERNEL(contract)(values, 1, n, x, n, n, message);
        for (size_t to = 0; to < n; to++)
            message[to] += LOG_FLOOR;
        return;
    }
    const lanes flat = (matrix->has_flat_part ? dot(values, x, n) : lanes_all(0)) + LOG_FLOOR;
#pragma GCC unroll 4
    for (size_t to = 0; to < n; to++)
        message[to] = flat;
    const matrix_place *restrict places = matrix->places;
    const size_t count = matrix->place_count;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        message[places[i].to] += values.own[n + i] * x[places[i].from];
}

/* No matrix of the sizes that have code of their own is sparse. */
INLINE void multiply(const lane_matrix *matrix, const lanes *restrict x, size_t n, bool sized,
                     lanes *restrict message)
{
    if (sized)
        multiply_dense(matrix->values, x, n, message);
    else
        multiply_any(matrix, x, n, message);
}

/* Two running sums halve the wait for the total. */
INLINE lanes total_of(const lanes *values, size_t n)
{
    lanes even = values[0], odd = lanes_all(0);
    for (size_t s = 1; s < n; s++) {
        if (s % 2)
            odd += values[s];
        else
            even += values[s];
    }
    return even + odd;
}

/* values <- exp(values / divisor), up to a common factor. */
static void exponentiate(lanes *values, size_t n, double divisor)
{
    lanes peak = values[0];
    for (size_t s = 1; s < n; s++)
        peak = lanes_max(peak, values[s]);
    for (size_t s = 0; s < n; s++)
        values[s] = lanes_exp((values[s] - peak) * (1 / divisor));
}

INLINE lanes *belief_of(const sweep_state *sweep, size_t b, size_t j, size_t f)
{
    const evoke_agent *lead = sweep->all->lead;
    return sweep->active[b]->beliefs + j * lead->all_states + lead->first_state[f];
}

/* Adds this belief's share of F. Unless they are rough, it leaves epsilon in all->epsilon. */
INLINE void score_with(const sweep_state *sweep, size_t j, size_t f, const lane_array *likelihoods,
                       bool rough)
{
    const evoke_agent *lead = sweep->all->lead;
    const size_t n = lead->shape.states[f];
    const double factors = (double)lead->shape.factors;
    for (size_t b = 0; b < sweep->count; b++) {
        const lanes *x = belief_of(sweep, b, j, f), *weight = sweep->all->weight + b * n;
        lanes *epsilon = sweep->all->epsilon + b * n, share = lanes_all(0);
#pragma GCC unroll 2
        for (size_t s = 0; s < n; s++) {
            const lanes floored = x[s] + LOG_FLOOR, square = floored * floored;
            if (rough)
                share += x[s] * lanes_rough_log_ratio(weight[s], square * square);
            else
                share += x[s] * (epsilon[s] = lanes_log_ratio(weight[s], square * square));
        }
        sweep->active[b]->F += share / 2;
    }
    if (!sweep->scored || !likelihoods || factors == 1 || j == 0 || j + 1 == lead->trace.horizon)
        return;
    for (size_t b = 0; b < sweep->count; b++) {
        const lanes *x = belief_of(sweep, b, j, f);
        lanes share = lanes_all(0);
        for (size_t s = 0; s < n; s++) {
            const lanes floored = likelihoods[b].own[s] + LOG_FLOOR;
            share +=
                x[s] * (rough ? lanes_rough_log_ratio(floored, lanes_all(1)) : lanes_log(floored));
        }
        sweep->active[b]->F -= (factors - 1) / factors * share;
    }
}

static __attribute__((noinline)) void score(const sweep_state *sweep, size_t j, size_t f,
                                            const lane_array *likelihoods)
{
    const evoke_agent *lead = sweep->all->lead;
    const size_t n = lead->shape.states[f];
    if (sweep->rough)
        score_with(sweep, j, f, likelihoods, true);
    else
        score_with(sweep, j, f, likelihoods, false);
    for (size_t b = 0; sweep->shows_errors && b < sweep->count; b++) {
        const block *chains = sweep->active[b];
        const lanes *epsilon = sweep->all->epsilon + b * n, mean = total_of(epsilon, n) / (double)n;
        for (size_t s = 0; s < n; s++)
            chains->errors[j * lead->all_states + lead->first_state[f] + s] =
                lanes_select(chains->running, epsilon[s] - mean, lanes_all(0));
    }
}

/* Leaves each block's weights in all->weight. `message` is scratch, and is registers if the size is
 * a constant. */
INLINE void weigh_as(const sweep_state *sweep, size_t j, size_t f, const lane_array *likelihoods,
                     bool two_sided, size_t n, bool sized, lanes *restrict message)
{
    const evoke_agent *lead = sweep->all->lead;
    const size_t stride = lead->all_states, factors = lead->shape.factors, count = sweep->count,
                 place = j * stride + lead->first_state[f], step = j * factors + f;
    const bool past_moves = j > (size_t)sweep->settled;
    lanes *weight = sweep->all->weight;
    for (size_t b = 0; b < count; b++, weight += n) {
        const block *chains = sweep->active[b];
        const lanes *x = chains->beliefs + place,
                    *past = j ? chains->from_start : chains->given.initial + place,
                    *likelihood = likelihoods ? likelihoods[b].own : NULL;
        if (past_moves) {
            multiply(&chains->transitions[step - factors]->forward, x - stride, n, sized, message);
            for (size_t s = 0; two_sided && s < n; s++)
                weight[s] = message[s];
            past = weight;
        }
        if (two_sided)
            multiply(&chains->transitions[step]->backward, x + stride, n, sized, message);
        for (size_t s = 0; !two_sided && !past_moves && s < n; s++)
            message[s] = past[s];
        for (size_t s = 0; s < n; s++) {
            const lanes floored = x[s] + LOG_FLOOR,
                        seen = likelihoods ? floored * (likelihood[s] + LOG_FLOOR) : floored;
            weight[s] =
                message[s] * (two_sided ? past[s] * (seen * seen) : seen * (floored * floored));
        }
    }
}

INLINE void weigh(const sweep_state *sweep, size_t j, size_t f, const lane_array *likelihoods,
                  size_t n, bool sized, lanes *restrict message)
{
    const bool two_sided = j < agent_backward_limit(sweep->all->lead);
    if (two_sided && likelihoods)
        weigh_as(sweep, j, f, likelihoods, true, n, sized, message);
    else if (two_sided)
        weigh_as(sweep, j, f, NULL, true, n, sized, message);
    else if (likelihoods)
        weigh_as(sweep, j, f, likelihoods, false, n, sized, message);
    else
        weigh_as(sweep, j, f, NULL, false, n, sized, message);
}

/* The update for any tau, from epsilon. */
static void take_steps(const sweep_state *sweep, size_t j, size_t f)
{
    const bundle *all = sweep->all;
    const size_t n = all->lead->shape.states[f];
    for (size_t b = 0; b < sweep->count; b++) {
        const lanes *x = belief_of(sweep, b, j, f);
        exponentiate(all->epsilon + b * n, n, all->lead->model->settings.tau);
        for (size_t s = 0; s < n; s++)
            all->weight[b * n + s] = (x[s] + LOG_FLOOR) * all->epsilon[b * n + s];
    }
}

INLINE void normalise(const sweep_state *sweep, size_t j, size_t f, size_t n)
{
    const lanes *restrict weights = sweep->all->weight;
    lanes scales[MOST_BLOCKS];
    for (size_t b = 0; b < sweep->count; b++)
        scales[b] = 1 / total_of(weights + b * n, n);
    for (size_t b = 0; b < sweep->count; b++, weights += n) {
        lanes *restrict x = belief_of(sweep, b, j, f);
        if (sweep->masked)
            for (size_t s = 0; s < n; s++)
                x[s] = lanes_select(sweep->active[b]->running, weights[s] * scales[b], x[s]);
        else
            for (size_t s = 0; s < n; s++)
                x[s] = weights[s] * scales[b];
    }
}

INLINE void visit_sized(const sweep_state *sweep, size_t j, size_t f, const lane_array *likelihoods,
                        size_t n, bool sized, lanes *message)
{
    const bool rooted = sweep->all->lead->model->settings.tau == 4,
               logs = sweep->scored || sweep->shows_errors || !rooted;
    weigh(sweep, j, f, likelihoods, n, sized, message);
    if (logs)
        score(sweep, j, f, likelihoods);
    for (size_t b = 0; rooted && b < sweep->count; b++)
        lanes_fourth_roots(sweep->all->weight + b * n, n);
    if (!rooted)
        take_steps(sweep, j, f);
    normalise(sweep, j, f, n);
}

void KERNEL(visit)(const sweep_state *sweep, size_t j, size_t f, const lane_array *likelihoods)
{
    const bundle *all = sweep->all;
    const size_t states = all->lead->shape.states[f];
#define VISIT(n)                                                                                   \
    do {                                                                                           \
        lanes message[n];                                                                          \
        visit_sized(sweep, j, f, likelihoods, n, true, message);                                   \
    } while (0)
    WITH_SIZE(states, VISIT, visit_sized(sweep, j, f, likelihoods, states, false, all->message))
}

void KERNEL(reset)(lanes *x, size_t n, double erp)
{
    for (size_t s = 0; s < n; s++)
        x[s] = erp == 4 ? x[s] + LOG_FLOOR : lanes_log(x[s] + LOG_FLOOR);
    if (erp == 4)
        lanes_fourth_roots(x, n);
    else
        exponentiate(x, n, erp);
    const lanes scale = 1 / total_of(x, n);
    for (size_t s = 0; s < n; s++)
        x[s] *= scale;
}
