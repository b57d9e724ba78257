/* One epoch for a set of like agents: packs their chains into blocks, and scores each policy. */
#include "agent/block.h"
#include "base/numbers.h"

enum { SPARE_SLOTS = 2 }; /* for each factor, beyond the one that each step needs */

static evoke_status lay_out(evoke_engine *engine, block *chains, evoke_error *error)
{
    const evoke_agent *lead = chains->lead;
    const size_t horizon = lead->trace.horizon, states = lead->all_states,
                 joint = lead->joint_states;
    const size_t factors = lead->shape.factors;
    size_t partials = states, squares = 0;
    chains->slot_count = horizon + SPARE_SLOTS - 1;
    for (size_t f = 0, size = 1; f < lead->shape.factors; size *= lead->shape.states[f++]) {
        squares += lead->shape.states[f] * lead->shape.states[f];
        partials += size;
    }
    const struct {
        lanes **array;
        size_t size;
    } parts[] = {
        {&chains->beliefs, horizon * states},
        {&chains->initial, states},
        {&chains->message, states},
        {&chains->ratio, states},
        {&chains->from_start, states},
        {&chains->to_start, states},
        {&chains->weight, states},
        {&chains->evidence, (lead->trace.epochs + 1) * joint},
        {&chains->joint, joint},
        {&chains->utility, joint},
        {&chains->partial, partials},
        {&chains->outcomes, lead->table.outcomes},

        {&chains->updates, lead->recording >= EVOKE_RECORD_UPDATES ? agent_history_size(lead) : 0},
        {&chains->errors,
         lead->recording == EVOKE_RECORD_EVERYTHING ? agent_history_size(lead) : 0},
    };
    size_t needed = 2 * squares * chains->slot_count;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        needed += parts[i].size;
    RESERVE(engine->workspace, &engine->pool, LANES * larger(needed, 4 * lead->shape.policies));
    lanes *next = (lanes *)(void *)engine->workspace.items;
    for (size_t i = 0; i < COUNT_OF(parts); next += parts[i++].size)
        *parts[i].array = next;
    RESERVE(engine->slots, &engine->pool, factors * chains->slot_count);
    RESERVE(engine->transitions, &engine->pool, factors * horizon);
    chains->slots = engine->slots.items;
    chains->transitions = engine->transitions.items;
    for (size_t f = 0; f < factors; f++)
        for (size_t slot = 0; slot < chains->slot_count; slot++) {
            chains->slots[f * chains->slot_count + slot] =
                (matrix_slot){.matrices = (double *)next};
            next += 2 * lead->shape.states[f] * lead->shape.states[f];
        }
    return EVOKE_OK;
}

#define GATHER(target, count, address)                                                             \
    do {                                                                                           \
        const double *sources[LANES];                                                              \
        EACH_LANE(sources, address) lanes_gather(target, sources, count);                          \
    } while (0)
#define SCATTER(source, count, address)                                                            \
    do {                                                                                           \
        double *targets[LANES];                                                                    \
        EACH_LANE(targets, address) lanes_scatter(targets, source, count);                         \
    } while (0)

static void load(block *chains)
{
    const evoke_agent *lead = chains->lead;
    GATHER(chains->beliefs, lead->trace.horizon * lead->all_states, agent_beliefs(agent, k, 0));
    GATHER(chains->initial, lead->all_states, agent->trace.D);
    chains->shares_evidence = lead->shape.factors > 1;
    for (size_t lane = 1; lane < LANES; lane++)
        chains->shares_evidence &= chains->agent[lane] == chains->agent[0];
    if (!chains->shares_evidence)
        GATHER(chains->evidence, (lead->trace.epochs + 1) * lead->joint_states, agent->evidence);
    KERNEL(block_load_transitions)(chains);
}

static lanes information(const block *chains, const lanes *joint)
{
    const outcome_table *table = &chains->lead->table;
    lanes sum = lanes_all(0), *restrict outcomes = chains->outcomes;
    memset(outcomes, 0, table->outcomes * sizeof(lanes));
    for (size_t s = 0; s < chains->lead->joint_states; s++) {
        const lane_mask plausible = (lane_mask)(joint[s] > INFORMATION_FLOOR);
        /* The test pays for itself only where there are many outcomes to skip. */
        if (table->first[s + 1] - table->first[s] > 4 && !lanes_any(plausible))
            continue;
        const lanes q = lanes_select(plausible, joint[s], lanes_all(0));
        sum += q * table->negentropy[s];
        const joint_entry *restrict entry = table->entries.items + table->first[s];
#pragma GCC unroll 4
        for (size_t left = table->first[s + 1] - table->first[s]; left > 0; left--, entry++)
            outcomes[entry->outcome] += q * entry->probability;
    }
    for (size_t o = 0; o < table->outcomes; o++)
        sum -= outcomes[o] * lanes_log(outcomes[o] + INFORMATION_FLOOR);
    return sum;
}

/* An agent that learns its likelihood has its blocks to itself, so the lead's weights serve. */
static lanes likelihood_novelty(const evoke_agent *agent, const lanes *joint)
{
    lanes sum = lanes_all(0);
    for (size_t g = 0; g < agent->shape.modalities; g++) {
        const size_t outcomes = agent->shape.outcomes[g];
        for (size_t o = 0; agent->counts[EVOKE_A][g] && o < outcomes; o++) {
            lanes predicted = lanes_all(0), novelty = lanes_all(0);
            for (size_t s = 0; s < agent->joint_states; s++) {
                predicted += joint[s] * agent->used[EVOKE_A][g][s * outcomes + o];
                novelty += joint[s] * agent->novelty[EVOKE_A][g][s * outcomes + o];
            }
            sum += predicted * novelty;
        }
    }
    return sum;
}

/* joint[s] becomes the product of the first `filled` entries with one more factor's belief. */
INLINE void extend_joint(lanes *restrict joint, size_t filled, const lanes *restrict belief,
                         size_t states)
{
    for (size_t s = states; s-- > 0;)
        for (size_t i = 0; i < filled; i++)
            joint[s * filled + i] = joint[i] * belief[s];
}

static lanes expected_free_energy(const block *chains)
{
    const evoke_agent *lead = chains->lead;
    lanes G = lanes_all(0), *joint = chains->joint;
    for (size_t j = lead->trace.epochs; j < lead->trace.horizon; j++) {
        joint[0] = lanes_all(1);
        for (size_t f = 0, size = 1; f < lead->shape.factors; size *= lead->shape.states[f++])
            extend_joint(joint, size, chains->beliefs + j * lead->all_states + lead->first_state[f],
                         lead->shape.states[f]);
        GATHER(chains->utility, lead->joint_states, agent->table.utility + j * lead->joint_states);
        for (size_t s = 0; s < lead->joint_states; s++)
            G += joint[s] * chains->utility[s];
        if (lead->model->settings.epistemic)
            G += information(chains, joint);
        if (lead->model->settings.novelty && lead->learns_likelihood)
            G += likelihood_novelty(lead, joint);
    }
    return G;
}

static void run_block(block *chains, size_t filled)
{
    const evoke_agent *lead = chains->lead;
    const size_t row = lead->trace.epochs * lead->shape.policies,
                 history = agent_history_size(lead);
    for (size_t lane = filled; lane < LANES; lane++) {
        chains->agent[lane] = chains->agent[filled - 1];
        chains->policy[lane] = chains->policy[filled - 1];
    }
    load(chains);
    lanes F;
    KERNEL(block_update_states)(chains, &F);
    const lanes G = lead->shape.policies > 1 ? expected_free_energy(chains) : lanes_all(0);
    SCATTER(&F, 1, agent->trace.F + row + k);
    SCATTER(&G, 1, agent->trace.G + row + k);
    SCATTER(chains->beliefs, lead->trace.horizon * lead->all_states, agent_beliefs(agent, k, 0));
    if (lead->recording >= EVOKE_RECORD_UPDATES)
        SCATTER(chains->updates, history, agent->updates + k * history);
    if (lead->recording == EVOKE_RECORD_EVERYTHING)
        SCATTER(chains->errors, history, agent->errors + k * history);
}

/* Averages each policy's record under the posterior. Here the lanes are neighbouring units. */
static void average(const evoke_agent *agent, const double *by_policy, double *averaged)
{
    const size_t t = agent->trace.epochs, history = agent_history_size(agent);
    const size_t units = history / EVOKE_ITERATIONS,
                 stride = agent->shape.epochs * agent->all_states;
    const double *posterior = agent->trace.R + t * agent->shape.policies;
    averaged += t * EVOKE_ITERATIONS * stride;
    for (size_t i = 0; i < history; i += LANES) {
        lanes sum = lanes_all(0);
        for (size_t live = 0; live < agent->live_count; live++) {
            const size_t k = agent->live[live];
            sum += posterior[k] * lanes_load(by_policy + k * history + i);
        }
        lanes_store(averaged + i, sum);
    }
    /* Spread the samples out, to leave zeros for the times that are not yet represented. */
    for (size_t i = EVOKE_ITERATIONS; units < stride && i-- > 0;) {
        numbers_copy(averaged + i * stride, averaged + i * units, units);
        numbers_fill(averaged + i * stride + units, stride - units, 0);
    }
}

evoke_status KERNEL(infer)(evoke_engine *engine, evoke_agent *const *agents, size_t count,
                           evoke_error *error)
{
    for (size_t member = 0; member < count; member++)
        TRY(priors_tabulate(agents[member], error));
    block chains = {.lead = agents[0]};
    TRY(lay_out(engine, &chains, error));
    size_t filled = 0;
    /* A vector's worth of agents goes through the policies together, to reuse their matrices.
     * With many joint states it pays better to go alone, so that all lanes share the evidence. */
    const size_t abreast =
        chains.lead->joint_states > 64 && chains.lead->shape.policies >= LANES ? 1 : LANES;
    for (size_t first = 0; first < count; first += abreast)
        for (size_t k = 0; k < chains.lead->shape.policies; k++)
            for (size_t member = first; member < smaller(count, first + abreast); member++) {
                if (agents[member]->last_epoch[k] != chains.lead->trace.epochs)
                    continue;
                chains.agent[filled] = agents[member];
                chains.policy[filled++] = k;
                if (filled == LANES) {
                    run_block(&chains, filled);
                    filled = 0;
                }
            }
    if (filled)
        run_block(&chains, filled);

    for (size_t member = 0; member < count; member++)
        policy_add_novelty(agents[member]);
    for (size_t first = 0; first < count; first += LANES)
        KERNEL(posterior)(agents + first, smaller(LANES, count - first), engine->workspace.items);
    for (size_t member = 0; member < count; member++) {
        const evoke_agent *agent = agents[member];
        if (agent->recording >= EVOKE_RECORD_UPDATES)
            average(agent, agent->updates, agent->trace.xn);
        if (agent->recording == EVOKE_RECORD_EVERYTHING)
            average(agent, agent->errors, agent->trace.vn);
    }
    return EVOKE_OK;
}
