/* A block: one vector's worth of chains. A chain is one live policy of one agent, and its state
 * updates are independent of every other's. Packing chains rather than agents fills the lanes
 * whether there are many agents or one, and gives none to pruned policies. */
#ifndef AGENT_BLOCK_H
#define AGENT_BLOCK_H

#include "agent/state.h"
#include "base/lanes.h"

typedef struct {
    /* Spare lanes repeat the last chain, and write the same results to the same place. */
    evoke_agent *agent[LANES];
    size_t policy[LANES];
    bool shares_evidence; /* all lanes are one agent's: its evidence is read in place, not gathered
                           */
    const evoke_agent *lead; /* any of them, for what they have in common */

    matrix_slot *slots; /* [factor][slot] */
    size_t slot_count, uses;
    const double **transitions; /* [step][factor]: see block_transitions */

    lanes *beliefs; /* [time][state] */
    lanes *initial; /* [state] */

    lanes *evidence;                 /* [epoch][joint state] */
    lanes *utility;                  /* [joint state] */
    lanes *updates, *errors;         /* [iteration][time][state] */
    lanes *joint, *partial;          /* [joint state]; its stages of averaging, end to end */
    lanes *message, *ratio, *weight; /* [state] */
    lanes *outcomes;
    lanes *from_start,
        *to_start; /* [state]: the transitions that leave a known first state, both ways */
} block;

/* Evaluates `address` for each lane's `agent` and policy `k`. */
#define EACH_LANE(pointers, address)                                                               \
    for (size_t lane = 0; lane < LANES; lane++) {                                                  \
        const evoke_agent *agent = chains->agent[lane];                                            \
        __attribute__((unused)) const size_t k = chains->policy[lane];                             \
        (pointers)[lane] = (address);                                                              \
    }

/* norm(M) as [from][to], followed by norm(M transposed), for one step of one factor. */
INLINE const lanes *block_transitions(const block *chains, size_t j, size_t f)
{
    return (const lanes *)(const void *)chains->transitions[j * chains->lead->shape.factors + f];
}

void KERNEL(block_load_transitions)(block *chains);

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

/* states_lanes.c: resets the beliefs, runs the 16 sweeps, and leaves F in *score. */
void KERNEL(block_update_states)(const block *chains, lanes *score);

#endif
