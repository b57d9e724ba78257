/* The state updates of plain.c for a block of chains.
 *
 * The prediction error is a sum of logarithms, so it is the logarithm of one ratio:
 *
 *     epsilon = ln(weight / x^m),   weight = past * future * likelihood^m
 *
 * where m is 2 if the future speaks and else 1, and every term has its floor added. The update is
 * x <- x exp(epsilon / tau), normalised. At tau = 4 that is the fourth root of weight * x^(4 - m),
 * so the logarithm is needed only in the sweeps whose F is read. */
#include "agent/block.h"

typedef struct {
    lanes F;
    lane_mask running;
    bool masked, scored;
    bool settled;  /* the first state is known, and its belief has reached it */
    lanes *errors; /* null unless they are recorded */
} sweep_state;

INLINE void multiply(const lanes *restrict matrix, const lanes *restrict x, size_t n,
                     lanes *restrict message)
{
    for (size_t to = 0; to < n; to++)
        message[to] = LOG_FLOOR + matrix[to] * x[0];
#pragma GCC unroll 10
    for (size_t from = 1; from < n; from++)
        for (size_t to = 0; to < n; to++)
            message[to] += matrix[from * n + to] * x[from];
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

/* Leaves epsilon in chains->ratio, given the weights there, and adds this belief's share of F. */
static void score(const block *chains, sweep_state *sweep, size_t j, size_t f,
                  const lanes *likelihood)
{
    const evoke_agent *lead = chains->lead;
    const size_t n = lead->shape.states[f], place = j * lead->all_states + lead->first_state[f];
    const bool two_sided = j < agent_backward_limit(lead);
    const lanes *x = chains->beliefs + place;
    lanes *epsilon = chains->ratio, share = lanes_all(0);
    for (size_t s = 0; s < n; s++) {
        const lanes floored = x[s] + LOG_FLOOR;
        epsilon[s] = lanes_log_ratio(epsilon[s], two_sided ? floored * floored : floored);
        share += x[s] * epsilon[s];
    }
    sweep->F += share / 2;
    const double factors = (double)lead->shape.factors;
    if (sweep->scored && likelihood && factors > 1 && j > 0 && j + 1 < lead->trace.horizon)
        for (size_t s = 0; s < n; s++)
            sweep->F -= (factors - 1) / factors * x[s] * lanes_log(likelihood[s] + LOG_FLOOR);
    if (sweep->errors) {
        const lanes mean = total_of(epsilon, n) / (double)n;
        for (size_t s = 0; s < n; s++)
            sweep->errors[place + s] =
                lanes_select(sweep->running, epsilon[s] - mean, lanes_all(0));
    }
}

/* Where one belief's messages come from. */
typedef struct {
    lanes *x;
    size_t stride;     /* from one time's beliefs to the next's */
    const lanes *past; /* the message itself, if it is fixed; else null, and: */
    const lanes *forward;
    const lanes *backward;   /* null if the future does not speak */
    const lanes *likelihood; /* null if nothing was observed */
} neighbours;

INLINE neighbours neighbours_of(const block *chains, bool settled, size_t j, size_t f,
                                const lanes *likelihood)
{
    const evoke_agent *lead = chains->lead;
    const size_t square = lead->shape.states[f] * lead->shape.states[f];
    return (neighbours){
        .x = chains->beliefs + j * lead->all_states + lead->first_state[f],
        .stride = lead->all_states,
        .past = j == 0              ? chains->initial + lead->first_state[f]
                : j == 1 && settled ? chains->from_start
                                    : NULL,
        .forward = j > 0 ? block_transitions(chains, j - 1, f) : NULL,
        .backward =
            j < agent_backward_limit(lead) ? block_transitions(chains, j, f) + square : NULL,
        .likelihood = likelihood,
    };
}

INLINE void weigh(const neighbours *at, size_t n, lanes *restrict weight, lanes *restrict message)
{
    if (at->past)
        for (size_t s = 0; s < n; s++)
            weight[s] = at->past[s] + LOG_FLOOR;
    else
        multiply(at->forward, at->x - at->stride, n, weight);
    if (at->backward) {
        multiply(at->backward, at->x + at->stride, n, message);
        for (size_t s = 0; s < n; s++)
            weight[s] *= message[s];
    }
    for (size_t s = 0; at->likelihood && s < n; s++) {
        const lanes floored = at->likelihood[s] + LOG_FLOOR;
        weight[s] *= at->backward ? floored * floored : floored;
    }
}

INLINE void take_roots(const neighbours *at, size_t n, lanes *restrict weight)
{
    for (size_t s = 0; s < n; s++) {
        const lanes floored = at->x[s] + LOG_FLOOR, squared = floored * floored;
        weight[s] = lanes_fourth_root(weight[s] * (at->backward ? squared : squared * floored));
    }
}

INLINE void visit_sized(const block *chains, sweep_state *sweep, size_t j, size_t f,
                        const lanes *likelihood, bool full, size_t n, lanes *restrict weight,
                        lanes *restrict message)
{
    const double tau = chains->lead->model->settings.tau;
    const neighbours at = neighbours_of(chains, sweep->settled, j, f, likelihood);
    weigh(&at, n, weight, message);
    if (full && (sweep->scored || sweep->errors || tau != 4)) {
        for (size_t s = 0; s < n; s++)
            chains->ratio[s] = weight[s];
        score(chains, sweep, j, f, likelihood);
    }
    if (!full || tau == 4)
        take_roots(&at, n, weight);
    else {
        exponentiate(chains->ratio, n, tau);
        for (size_t s = 0; s < n; s++)
            weight[s] = (at.x[s] + LOG_FLOOR) * chains->ratio[s];
    }
    const lanes scale = 1 / total_of(weight, n);
    if (full && sweep->masked)
        for (size_t s = 0; s < n; s++)
            at.x[s] = lanes_select(sweep->running, weight[s] * scale, at.x[s]);
    else
        for (size_t s = 0; s < n; s++)
            at.x[s] = weight[s] * scale;
}

INLINE void visit_any_size(const block *chains, sweep_state *sweep, size_t j, size_t f,
                           const lanes *likelihood, bool full)
{
    const size_t states = chains->lead->shape.states[f];
#define VISIT(n)                                                                                   \
    do {                                                                                           \
        lanes weight[n], message[n];                                                               \
        visit_sized(chains, sweep, j, f, likelihood, full, n, weight, message);                    \
    } while (0)
    WITH_SIZE(
        states, VISIT,
        visit_sized(chains, sweep, j, f, likelihood, full, states, chains->weight, chains->message))
}

/* Most sweeps only take roots. They get code of their own, which calls nothing and so keeps its
 * messages in registers. */
static __attribute__((noinline)) void visit_lean(const block *chains, sweep_state *sweep, size_t j,
                                                 size_t f, const lanes *likelihood)
{
    visit_any_size(chains, sweep, j, f, likelihood, false);
}

static __attribute__((noinline)) void visit_full(const block *chains, sweep_state *sweep, size_t j,
                                                 size_t f, const lanes *likelihood)
{
    visit_any_size(chains, sweep, j, f, likelihood, true);
}

INLINE void visit(const block *chains, sweep_state *sweep, size_t j, size_t f,
                  const lanes *likelihood)
{
    const bool lean = !sweep->scored && !sweep->masked && !sweep->errors &&
                      chains->lead->model->settings.tau == 4;
    (lean ? visit_lean : visit_full)(chains, sweep, j, f, likelihood);
}

static lanes dot(const lanes *a, const lanes *b, size_t count)
{
    lanes sums[4] = {{0}};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t part = 0; part < 4; part++)
            sums[part] += a[i + part] * b[i + part];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* An array over joint states: one for each lane, or one that all lanes share, which is an eighth
 * of the size and stays in the cache. */
typedef struct {
    const lanes *own;
    const double *shared;
} joint_array;

/* averaged[i] = the sum over s of whole[i * outer + s * inner] * x[s] */
INLINE void average_sized(joint_array whole, size_t outer, size_t inner, const lanes *restrict x,
                          size_t n, size_t size, lanes *averaged)
{
    for (size_t i = 0; whole.shared && i < size; i++) {
        lanes sum = whole.shared[i * outer] * x[0];
        for (size_t s = 1; s < n; s++)
            sum += whole.shared[i * outer + s * inner] * x[s];
        averaged[i] = sum;
    }
    for (size_t i = 0; !whole.shared && i < size; i++) {
        lanes sum = whole.own[i * outer] * x[0];
        for (size_t s = 1; s < n; s++)
            sum += whole.own[i * outer + s * inner] * x[s];
        averaged[i] = sum;
    }
}

/* Averages the first or last factor, of n states, out of an array. `size` values remain. */
static joint_array average_out(joint_array whole, bool first, const lanes *x, size_t n, size_t size,
                               lanes *averaged)
{
#define AVERAGE(n)                                                                                 \
    (first ? average_sized(whole, n, 1, x, n, size, averaged)                                      \
           : average_sized(whole, 1, size, x, n, size, averaged))
    WITH_SIZE(n, AVERAGE, AVERAGE(n))
    return (joint_array){averaged, NULL};
}

/* Visits every factor at an observed time. Factor f needs the evidence averaged over the new
 * beliefs before it and the old ones after it. Averaging out the later factors first, and keeping
 * each stage, serves all factors in two to four passes over the joint states. */
static void visit_observed(const block *chains, sweep_state *sweep, size_t j)
{
    const evoke_agent *lead = chains->lead;
    const evoke_shape *shape = &lead->shape;
    const lanes *beliefs = chains->beliefs + j * lead->all_states;
    joint_array stage[EVOKE_MAX_PARTS]; /* stage[f] spans factors 0 to f */
    lanes *spare = chains->partial;
    size_t size = lead->joint_states;

    stage[shape->factors - 1] =
        (joint_array){chains->evidence + j * size,
                      chains->shares_evidence ? chains->agent[0]->evidence + j * size : NULL};
    for (size_t f = shape->factors - 1; f > 0; spare += size, f--) {
        size /= shape->states[f];
        stage[f - 1] = average_out(stage[f], false, beliefs + lead->first_state[f],
                                   shape->states[f], size, spare);
    }
    for (size_t f = 0, spanned = 1; f < shape->factors; f++) {
        size = spanned *= shape->states[f];
        for (size_t before = 0; before < f; before++) {
            size /= shape->states[before];
            stage[f] = average_out(stage[f], true, beliefs + lead->first_state[before],
                                   shape->states[before], size, chains->joint);
        }
        visit(chains, sweep, j, f, stage[f].own);
    }
}

static void reset(const block *chains)
{
    const evoke_agent *lead = chains->lead;
    const double erp = lead->model->settings.erp;
    for (size_t j = 0; j < lead->trace.horizon; j++)
        for (size_t f = 0; f < lead->shape.factors; f++) {
            const size_t n = lead->shape.states[f];
            lanes *x = chains->beliefs + j * lead->all_states + lead->first_state[f];
            for (size_t s = 0; s < n; s++)
                x[s] = erp == 4 ? lanes_fourth_root(x[s] + LOG_FLOOR) : lanes_log(x[s] + LOG_FLOOR);
            if (erp != 4)
                exponentiate(x, n, erp);
            const lanes scale = 1 / total_of(x, n);
            for (size_t s = 0; s < n; s++)
                x[s] *= scale;
        }
}

/* From here on the first belief is the prior, so what it sends and hears is one row of each matrix.
 */
static void settle(const block *chains)
{
    const size_t n = chains->lead->all_states;
    const lanes *forward = block_transitions(chains, 0, 0), *backward = forward + n * n;
    for (size_t s = 0; s < n; s++) {
        lanes from = lanes_all(0), to = from;
        for (size_t start = 0; start < n; start++) {
            from += forward[start * n + s] * chains->initial[start];
            to += backward[s * n + start] * chains->initial[start];
        }
        chains->from_start[s] = from;
        chains->to_start[s] = to;
        chains->beliefs[s] = chains->initial[s];
    }
}

void KERNEL(block_update_states)(const block *chains, lanes *score)
{
    const evoke_agent *lead = chains->lead;
    const size_t units = lead->trace.horizon * lead->all_states;
    const bool may_pause = lead->model->settings.early_skip;
    sweep_state sweep = {0};
    lanes previous = lanes_all(0);
    reset(chains);
    for (size_t i = 0; i < EVOKE_ITERATIONS; i++) {
        sweep.masked = may_pause && (i == 2 || i == 3);
        sweep.running = sweep.masked ? sweep.running & (lane_mask)(sweep.F - previous > LEAST_GAIN)
                                     : ~(lane_mask){0};
        sweep.scored = (may_pause && i < 3) || i + 1 == EVOKE_ITERATIONS;
        sweep.errors =
            lead->recording == EVOKE_RECORD_EVERYTHING ? chains->errors + i * units : NULL;
        previous = sweep.F;
        sweep.F = lanes_all(0);
        const bool needed = !sweep.masked || sweep.errors || lanes_any(sweep.running);
        sweep.settled = lead->known_start && i > 0;
        if (sweep.settled && i == 1)
            settle(chains);
        if (sweep.settled && sweep.scored && needed)
            sweep.F = lanes_log(dot(chains->to_start, chains->beliefs + lead->all_states,
                                    lead->all_states) +
                                LOG_FLOOR) /
                      2;
        for (size_t j = sweep.settled; needed && j < lead->trace.horizon; j++) {
            if (j <= lead->trace.epochs)
                visit_observed(chains, &sweep, j);
            else
                for (size_t f = 0; f < lead->shape.factors; f++)
                    visit(chains, &sweep, j, f, NULL);
        }
        if (lead->recording != EVOKE_RECORD_NOTHING)
            memcpy(chains->updates + i * units, chains->beliefs, units * sizeof(lanes));
    }
    *score = sweep.F;
}
