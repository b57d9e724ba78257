/* The 16 sweeps of plain.c for a bundle of chains. Those whose F only decides whether to pause take
 * rough logarithms, and start again with exact ones if that leaves any doubt. */
#include "agent/block.h"

/* The likelihood of every state of a factor, from that of the states within the support. */
INLINE lane_array spread_out(const sweep_state *sweep, size_t b, size_t j, size_t f,
                             const lanes *likelihood)
{
    const evoke_agent *lead = sweep->all->lead;
    const support *supports = sweep->active[b]->given.supports;
    const size_t n = lead->shape.states[f];
    if (!supports || supports[j].sizes[f] == n)
        return (lane_array){likelihood, NULL};
    lanes *whole = memset(sweep->all->likelihood + b * n, 0, n * sizeof(lanes));
    for (size_t s = 0; s < supports[j].sizes[f]; s++)
        whole[supports[j].states[lead->first_state[f] + s]] = likelihood[s];
    return (lane_array){whole, NULL};
}

INLINE void measure_halves(const size_t *states, const size_t bounds[3], size_t joint[2])
{
    for (size_t half = 0; half < 2; half++) {
        joint[half] = states[bounds[half]];
        for (size_t f = bounds[half] + 1; f < bounds[half + 1]; f++)
            joint[half] *= states[f];
    }
}

/* Visits two or more factors at an observed time, given the evidence averaged over all the others.
 * A factor needs it averaged over the new beliefs before it and the old ones after it. So each half
 * of the factors is averaged out in turn, in one pass, and the other half is visited. */
static void visit_span(const sweep_state *sweep, size_t j, size_t first, size_t end,
                       const lane_array *wholes, size_t spare)
{
    const bundle *all = sweep->all;
    const size_t bounds[] = {first, (first + end) / 2, end};
    size_t full[2];
    measure_halves(all->lead->shape.states, bounds, full);
#pragma GCC unroll 2
    for (size_t half = 0; half < 2; half++) {
        const bool single = bounds[half + 1] == bounds[half] + 1;
        lane_array parts[MOST_BLOCKS];
        const support *within = NULL;
        size_t sizes[] = {full[0], full[1]};
        for (size_t b = 0; b < sweep->count; b++) {
            const block *chains = sweep->active[b];
            if (chains->given.supports && within != &chains->given.supports[j]) {
                within = &chains->given.supports[j];
                measure_halves(within->sizes, bounds, sizes);
            }
            const lanes *others =
                block_join(all, within, chains->beliefs + j * all->lead->all_states, bounds[!half],
                           bounds[!half + 1]);
            lanes *part = chains->partial + spare;
            KERNEL(contract)
            (wholes[b], half ? sizes[0] : 1, half ? 1 : sizes[0], others, sizes[!half], sizes[half],
             part);
            parts[b] =
                single ? spread_out(sweep, b, j, bounds[half], part) : (lane_array){part, NULL};
        }
        if (single)
            KERNEL(visit)(sweep, j, bounds[half], parts);
        else
            visit_span(sweep, j, bounds[half], bounds[half + 1], parts, spare + full[half]);
    }
}

static void visit_time(const sweep_state *sweep, size_t j)
{
    const evoke_agent *lead = sweep->all->lead;
    if (j > lead->trace.epochs) {
        for (size_t f = 0; f < lead->shape.factors; f++)
            KERNEL(visit)(sweep, j, f, NULL);
        return;
    }
    lane_array evidence[MOST_BLOCKS];
    for (size_t b = 0; b < sweep->count; b++)
        evidence[b] = array_from(sweep->active[b]->given.evidence, j * lead->joint_states);
    if (lead->shape.factors == 1)
        KERNEL(visit)(sweep, j, 0, evidence);
    else
        visit_span(sweep, j, 0, lead->shape.factors, evidence, 0);
}

/* A block that has the same agents as the one before it reads that one's arrays. */
static void load_agents(const bundle *all, block *chains)
{
    const size_t n = all->lead->all_states;
    if (chains > all->blocks &&
        memcmp(chains->agent, chains[-1].agent, sizeof chains->agent) == 0) {
        chains->given = chains[-1].given;
        chains->swept_for[0] = NULL;
        return;
    }
    if (!block_has_new_agents(chains, chains->swept_for))
        return;
    GATHER(chains->own_initial, n, agent->trace.D);
    for (size_t s = 0; s < n; s++)
        chains->own_initial[s] += LOG_FLOOR;
    chains->given.initial = chains->own_initial;
    KERNEL(block_load_evidence)(all, chains);
}

/* Beliefs that have just been forgotten are uniform, and the reset leaves them so. */
static void load(bundle *all, block *chains)
{
    const evoke_agent *lead = all->lead;
    const size_t held = lead->trace.epochs == 0 ? 1 : lead->shape.moving ? 0 : lead->trace.horizon;
    load_agents(all, chains);
    KERNEL(block_load_transitions)(all, chains);
    GATHER(chains->beliefs, held * lead->all_states, agent_beliefs(agent, k, 0));
    lanes *x = chains->beliefs;
    for (size_t j = 0; j < lead->trace.horizon; j++)
        for (size_t f = 0; f < lead->shape.factors; x += lead->shape.states[f++]) {
            const size_t n = lead->shape.states[f];
            if (j < held)
                KERNEL(reset)(x, n, lead->model->settings.erp);
            else
                for (size_t s = 0; s < n; s++)
                    x[s] = lanes_all(1 / (double)n);
        }
    chains->F = chains->previous_F = lanes_all(0);
    chains->running = ~(lane_mask){0};
}

/* From here on the first belief is the state that was seen, so what it sends and hears is one row
 * of each matrix.
 */
static void settle(const block *chains, size_t n)
{
    const matrix_slot *first = chains->transitions[0];
    const lane_array forward = {first->forward.values, NULL},
                     backward = {first->backward.values, NULL};
    memcpy(chains->beliefs, chains->given.evidence.own, n * sizeof(lanes));
    KERNEL(contract)(forward, 1, n, chains->beliefs, n, n, chains->from_start);
    KERNEL(contract)(backward, n, 1, chains->beliefs, n, n, chains->to_start);
    for (size_t s = 0; s < n; s++)
        chains->from_start[s] += LOG_FLOOR;
}

/* Returns false if rough logarithms cannot tell whether some lane should pause. Each belief puts
 * fewer than two of them into each of two values of F. */
static bool enter(sweep_state *sweep, block *chains, size_t i, bool was_rough)
{
    const evoke_agent *lead = sweep->all->lead;
    const size_t n = lead->all_states;
    const lanes excess = chains->F - chains->previous_F - LEAST_GAIN;
    const double doubt = 4 * ROUGH_LOG_ERROR * (double)(lead->trace.horizon * lead->shape.factors);
    if (sweep->masked && was_rough &&
        lanes_any(chains->running & (lane_mask)(excess * excess < doubt * doubt)))
        return false;
    chains->running = sweep->masked ? chains->running & (lane_mask)(excess > 0.0) : ~(lane_mask){0};
    chains->previous_F = chains->F;
    chains->F = lanes_all(0);
    if (sweep->masked && !sweep->shows_errors && !lanes_any(chains->running))
        return true;
    sweep->active[sweep->count++] = chains;
    if (sweep->settled && i == 1)
        settle(chains, n);
    if (sweep->settled && sweep->scored) {
        const lanes heard = dot((lane_array){chains->to_start, NULL}, chains->beliefs + n, n);
        chains->F = lanes_log(heard + LOG_FLOOR) / 2;
    }
    return true;
}

/* A first state that has settled is D for every policy, so it is left out. */
static void record(const sweep_state *sweep, const block *chains, size_t i)
{
    const bundle *all = sweep->all;
    const size_t units = all->lead->trace.horizon * all->lead->all_states,
                 first = sweep->settled ? all->lead->all_states : 0;
    SCATTER(chains->beliefs + first, units - first,
            agent->updates + (k * EVOKE_ITERATIONS + i) * units + first);
    if (all->lead->recording == EVOKE_RECORD_EVERYTHING)
        SCATTER(chains->errors, units, agent->errors + (k * EVOKE_ITERATIONS + i) * units);
}

static bool run_sweeps(bundle *all, bool rough)
{
    const evoke_agent *lead = all->lead;
    const evoke_settings *settings = &lead->model->settings;
    for (size_t b = 0; b < all->count; b++)
        load(all, &all->blocks[b]);
    sweep_state sweep = {.all = all, .shows_errors = lead->recording == EVOKE_RECORD_EVERYTHING};
    for (size_t i = 0; i < EVOKE_ITERATIONS; i++) {
        sweep.count = 0;
        sweep.masked = settings->early_skip && (i == 2 || i == 3);
        sweep.scored = (settings->early_skip && i < 3) || i + 1 == EVOKE_ITERATIONS;
        sweep.rough = rough && i + 1 < EVOKE_ITERATIONS;
        sweep.settled = lead->known_start && i > 0;
        for (size_t b = 0; b < all->count; b++)
            if (!enter(&sweep, &all->blocks[b], i, rough))
                return false;
        for (size_t j = sweep.settled; sweep.count && j < lead->trace.horizon; j++)
            visit_time(&sweep, j);
        for (size_t b = 0; lead->recording != EVOKE_RECORD_NOTHING && b < all->count; b++)
            record(&sweep, &all->blocks[b], i);
    }
    return true;
}

void KERNEL(bundle_update_states)(bundle *all)
{
    const bool needs_epsilon =
        all->lead->recording == EVOKE_RECORD_EVERYTHING || all->lead->model->settings.tau != 4;
    if (needs_epsilon || !run_sweeps(all, true))
        run_sweeps(all, false);
}
