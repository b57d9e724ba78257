/* Arrays over joint states, for a block: the evidence, products of beliefs, and averages.
 *
 * Each sum here runs in the order of the states, so leaving out terms that are 0 changes no bit. */
#include "agent/block.h"

/* Moves to the next joint state of an array of these sizes. */
INLINE void count_up(size_t *state, const size_t *sizes, size_t factors)
{
    for (size_t f = 0; f < factors && ++state[f] == sizes[f]; f++)
        state[f] = 0;
}

/* A run at a time: the states of factor 0. */
static void find_support(const bundle *all, const block *chains, size_t j)
{
    const evoke_agent *lead = all->lead;
    const evoke_shape *shape = &lead->shape;
    const size_t n = shape->states[0];
    support *within = &chains->own_supports[j];
    memset(within->states, 0, lead->all_states * sizeof *within->states);
    for (size_t lane = 0; lane < LANES; lane++) {
        if (lane > 0 && chains->agent[lane] == chains->agent[lane - 1])
            continue;
        const double *run = chains->agent[lane]->evidence + j * lead->joint_states;
        size_t state[EVOKE_MAX_PARTS] = {0};
        for (const double *end = run + lead->joint_states; run < end; run += n) {
            uint32_t any = 0;
            for (size_t s = 0; s < n; s++) {
                within->states[s] |= run[s] != 0;
                any |= run[s] != 0;
            }
            for (size_t f = 1; f < shape->factors; f++)
                within->states[lead->first_state[f] + state[f]] |= any;
            count_up(state + 1, shape->states + 1, shape->factors - 1);
        }
    }
    for (size_t f = 0; f < shape->factors; f++) {
        uint32_t *states = within->states + lead->first_state[f];
        size_t size = 0;
        for (uint32_t s = 0; s < shape->states[f]; s++)
            if (states[s])
                states[size++] = s;
        within->sizes[f] = size ? size : 1; /* after an impossible outcome, state 0 stands in */
    }
}

static void load_within_support(const bundle *all, block *chains, size_t j)
{
    const evoke_agent *lead = all->lead;
    const support *within = &chains->given.supports[j];
    const size_t factors = lead->shape.factors, start = j * lead->joint_states;
    size_t state[EVOKE_MAX_PARTS] = {0}, size = 1;
    for (size_t f = 0; f < factors; f++)
        size *= within->sizes[f];
    for (size_t i = start; i < start + size; count_up(state + 1, within->sizes + 1, factors - 1)) {
        size_t run = 0;
        for (size_t f = factors - 1; f > 0; f--)
            run =
                (run + within->states[lead->first_state[f] + state[f]]) * lead->shape.states[f - 1];
        for (size_t n = 0; n < within->sizes[0]; n++, i++) {
            const size_t s = start + run + within->states[n];
            if (chains->given.evidence.shared)
                ((double *)chains->own_evidence)[i] = chains->agent[0]->evidence[s];
            else
                for (size_t lane = 0; lane < LANES; lane++)
                    chains->own_evidence[i][lane] = chains->agent[lane]->evidence[s];
        }
    }
}

void KERNEL(block_load_evidence)(const bundle *all, block *chains)
{
    const size_t observed = all->lead->trace.epochs + 1;
    chains->given.supports = chains->own_supports;
    chains->given.evidence = chains->given.supports && block_is_one_agent(chains)
                                 ? (lane_array){NULL, (const double *)chains->own_evidence}
                                 : (lane_array){chains->own_evidence, NULL};
    if (!chains->given.supports)
        GATHER(chains->own_evidence, observed * all->lead->joint_states, agent->evidence);
    for (size_t j = 0; chains->given.supports && j < observed; j++) {
        find_support(all, chains, j);
        load_within_support(all, chains, j);
    }
}

/* joint[s][i] = joint[0][i] * belief s, for i < filled. */
INLINE void extend_joint(lanes *joint, size_t filled, const lanes *beliefs, const uint32_t *states,
                         size_t size)
{
    for (size_t s = size; s-- > 0;) {
        const lanes belief = beliefs[states ? states[s] : s];
#pragma GCC unroll 10
        for (size_t i = 0; i < filled; i++)
            joint[s * filled + i] = joint[i] * belief;
    }
}

const lanes *KERNEL(join)(const bundle *all, const support *within, const lanes *beliefs,
                          size_t first, size_t end)
{
    const evoke_agent *lead = all->lead;
    lanes *joint = all->joint;
    for (size_t f = first, filled = 1; f < end; f++) {
        const size_t size = within ? within->sizes[f] : lead->shape.states[f],
                     start = lead->first_state[f];
        const uint32_t *states = within ? within->states + start : NULL;
#define EXTEND(n) extend_joint(joint, n, beliefs + start, states, size)
        if (f == first)
            for (size_t s = 0; s < size; s++)
                joint[s] = beliefs[start + (states ? states[s] : s)];
        else
            WITH_SIZE(filled, EXTEND, EXTEND(filled))
        filled *= size;
    }
    return joint;
}

/* `tile` sums at a time stay in registers. The last tile steps back, to end with the array. */
INLINE void contract_tiles(lane_array whole, size_t outer, size_t inner, const lanes *x,
                           size_t terms, size_t size, size_t tile, lanes *averaged)
{
    for (size_t next = 0; next < size; next += tile) {
        const size_t start = next + tile <= size ? next : size - tile;
        lanes sums[10];
#pragma GCC unroll 10
        for (size_t i = 0; i < tile; i++)
            sums[i] = lanes_all(0);
        for (size_t s = 0; s < terms; s++) {
#pragma GCC unroll 10
            for (size_t i = 0; i < tile; i++)
                sums[i] += element(whole, (start + i) * outer + s * inner) * x[s];
        }
#pragma GCC unroll 10
        for (size_t i = 0; i < tile; i++)
            averaged[start + i] = sums[i];
    }
}

INLINE void contract_any_size(lane_array whole, size_t outer, size_t inner, const lanes *x,
                              size_t terms, size_t size, lanes *averaged)
{
#define TILES(tile) contract_tiles(whole, outer, inner, x, terms, size, tile, averaged)
#define ONE_TILE(tile) contract_tiles(whole, outer, inner, x, terms, tile, tile, averaged)
    WITH_SIZE(size, ONE_TILE,
              size == 1                    ? TILES(1)
              : size < 8                   ? TILES(4)
              : size < 10 || size % 8 == 0 ? TILES(8)
                                           : TILES(10))
}

void KERNEL(contract)(lane_array whole, size_t outer, size_t inner, const lanes *x, size_t terms,
                      size_t size, lanes *averaged)
{
    if (whole.shared && outer == 1)
        contract_any_size((lane_array){NULL, whole.shared}, 1, inner, x, terms, size, averaged);
    else if (whole.shared)
        contract_any_size((lane_array){NULL, whole.shared}, outer, 1, x, terms, size, averaged);
    else if (outer == 1)
        contract_any_size((lane_array){whole.own, NULL}, 1, inner, x, terms, size, averaged);
    else
        contract_any_size((lane_array){whole.own, NULL}, outer, 1, x, terms, size, averaged);
}
