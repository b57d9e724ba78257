/* A block: one vector's worth of chains. A chain is one live policy of one agent, and its state
 * updates are independent of every other's. Packing chains rather than agents fills the lanes
 * whether there are many agents or one, and gives none to pruned policies.
 *
 * Each visit to a belief waits for the one before, so a few blocks make their visits by turns, as a
 * bundle. No choice of path here changes a chain's bits, unless its own agent makes that choice. */
#ifndef AGENT_BLOCK_H
#define AGENT_BLOCK_H

#include "agent/state.h"
#include "base/lanes.h"

enum { MOST_BLOCKS = 9 };

/* An array for each lane, or one that all lanes share, which is smaller and stays in the cache. */
typedef struct {
    const lanes *own;
    const double *shared;
} lane_array;

INLINE lanes element(lane_array array, size_t i)
{
    return array.shared ? lanes_all(array.shared[i]) : array.own[i];
}

INLINE lane_array array_from(lane_array array, size_t i)
{
    return array.shared ? (lane_array){NULL, array.shared + i} : (lane_array){array.own + i, NULL};
}

typedef struct {
    uint32_t from, to;
} matrix_place;

/* One normalised matrix for each lane. With no `places`, the values are [from][to]. Else they are
 * the flat part of each column, [from], and then what stands above it at each place. */
typedef struct {
    lanes *values;
    matrix_place *places;
    size_t place_count;
    bool has_flat_part;
} lane_matrix;

typedef struct {
    const double *sources[LANES];
    size_t last_use;
    lane_matrix forward, backward; /* norm(M), and norm(M transposed) */
} matrix_slot;

/* The states of each factor that one time's evidence leaves possible in any lane. */
typedef struct {
    size_t sizes[EVOKE_MAX_PARTS];
    uint32_t *states; /* laid out as beliefs are */
} support;

typedef struct {
    /* Spare lanes repeat the last chain, and write the same results to the same place. */
    evoke_agent *agent[LANES];
    size_t policy[LANES];
    const matrix_slot **transitions; /* [step][factor] */
    lanes *beliefs, *errors;         /* [time][state] */

    /* What belongs to the agents, and is loaded again only when they change. */
    const evoke_agent *swept_for[LANES], *scored_for[LANES];
    struct {
        const lanes *initial;    /* [state]: D, with the floor */
        lane_array evidence;     /* [epoch][joint state], each within its support */
        const support *supports; /* [epoch]; null unless there are many joint states */
    } given;
    lane_array utility;                              /* [time to come][joint state] */
    lanes *own_initial, *own_evidence, *own_utility; /* room for those */
    support *own_supports;
    lanes *own_likelihood; /* if A varies: see worth_lanes.c */

    lanes *partial;               /* the stages of averaging the evidence */
    lanes *from_start, *to_start; /* [state]: the transitions of a known first state */
    lanes F, previous_F;
    lane_mask running;
} block;

typedef struct {
    const evoke_agent *lead; /* any of the agents, for what they have in common */
    bool likelihood_varies;
    block blocks[MOST_BLOCKS];
    size_t count, width;

    matrix_slot *slots[EVOKE_MAX_PARTS];
    size_t slot_count[EVOKE_MAX_PARTS], slots_filled[EVOKE_MAX_PARTS], uses;

    /* Scratch. */
    lanes *joint, *outcomes;
    lanes *weight, *epsilon, *likelihood; /* [block][state] */
    lanes *message;                       /* [state] */
    lanes *square;                        /* two dense matrices, or one joint array */
    bool *plausible;                      /* [joint state] */
} bundle;

typedef struct {
    const bundle *all;
    block *active[MOST_BLOCKS]; /* those with a lane that has not paused */
    size_t count;
    bool masked, scored, shows_errors;
    bool rough;   /* its logarithms */
    bool settled; /* the first state is known, and its belief has reached it */
} sweep_state;

/* Evaluates `address` for each lane's `agent` and policy `k`. */
#define EACH_LANE(pointers, address)                                                               \
    for (size_t lane = 0; lane < LANES; lane++) {                                                  \
        const evoke_agent *agent = chains->agent[lane];                                            \
        __attribute__((unused)) const size_t k = chains->policy[lane];                             \
        (pointers)[lane] = (address);                                                              \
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

/* Whether the block's agents differ from those in `seen`, which then become them. */
INLINE bool block_has_new_agents(const block *chains, const evoke_agent *seen[LANES])
{
    bool differ = false;
    for (size_t lane = 0; lane < LANES; lane++) {
        differ |= seen[lane] != chains->agent[lane];
        seen[lane] = chains->agent[lane];
    }
    return differ;
}

INLINE bool block_is_one_agent(const block *chains)
{
    for (size_t lane = 1; lane < LANES; lane++)
        if (chains->agent[lane] != chains->agent[0])
            return false;
    return true;
}

/* Four running sums shorten the wait for the total. */
INLINE lanes dot(lane_array a, const lanes *b, size_t count)
{
    lanes sums[4] = {{0}};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t part = 0; part < 4; part++)
            sums[part] += element(a, i + part) * b[i + part];
    for (; i < count; i++)
        sums[0] += element(a, i) * b[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Runs STATEMENT(n), with n a constant if it is a common size, so that its loops unroll. */
#define WITH_SIZE(size, STATEMENT, OTHERWISE)                                                      \
    switch (size) {                                                                                \
    case 2:                                                                                        \
        STATEMENT(2);                                                                              \
        break;                                                                                     \
    case 3:                                                                                        \
        STATEMENT(3);                                                                              \
        break;                                                                                     \
    case 4:                                                                                        \
        STATEMENT(4);                                                                              \
        break;                                                                                     \
    case 5:                                                                                        \
        STATEMENT(5);                                                                              \
        break;                                                                                     \
    case 6:                                                                                        \
        STATEMENT(6);                                                                              \
        break;                                                                                     \
    case 8:                                                                                        \
        STATEMENT(8);                                                                              \
        break;                                                                                     \
    case 10:                                                                                       \
        STATEMENT(10);                                                                             \
        break;                                                                                     \
    default:                                                                                       \
        OTHERWISE;                                                                                 \
    }

/* transitions_lanes.c */
void KERNEL(block_load_transitions)(bundle *all, block *chains);

/* joint_lanes.c: arrays over joint states. A null support is all states. */
void KERNEL(block_load_evidence)(const bundle *all, block *chains);

/* The product of the beliefs about factors `first` up to `end`. It lasts until the next call. */
const lanes *KERNEL(join)(const bundle *all, const support *within, const lanes *beliefs,
                          size_t first, size_t end);

INLINE const lanes *block_join(const bundle *all, const support *within, const lanes *beliefs,
                               size_t first, size_t end)
{
    if (end == first + 1 && (!within || within->sizes[first] == all->lead->shape.states[first]))
        return beliefs + all->lead->first_state[first];
    return KERNEL(join)(all, within, beliefs, first, end);
}

/* averaged[i] = the sum over s < terms of whole[i * outer + s * inner] * x[s], for i < size. One of
 * the two strides is 1. */
void KERNEL(contract)(lane_array whole, size_t outer, size_t inner, const lanes *x, size_t terms,
                      size_t size, lanes *averaged);

/* visit_lanes.c. `likelihoods` has one array for each active block, or is null. */
void KERNEL(visit)(const sweep_state *sweep, size_t j, size_t f, const lane_array *likelihoods);
void KERNEL(reset)(lanes *x, size_t n, double erp);

/* states_lanes.c: resets the beliefs, runs and records the 16 sweeps, and leaves F in each block.
 */
void KERNEL(bundle_update_states)(bundle *all);

/* worth_lanes.c: sets each chain's G. Its epistemic part may be known already. */
size_t KERNEL(own_likelihood_size)(const evoke_agent *agent);
void KERNEL(block_score)(const bundle *all, block *chains, bool epistemic_known);

#endif
