/* A block's transitions, normalised both ways. Blocks of the same agents differ only in their
 * actions, so matrices are kept in slots, and the least recently used one makes way. */
#include "agent/block.h"

/* Splits raw counts into norm(M), in place, and norm(M transposed). */
INLINE void normalise_both_ways(lanes *restrict forward, lanes *restrict backward, size_t n,
                                lanes *restrict scale, lanes *restrict spread)
{
    const lanes zero = lanes_all(0), uniform = lanes_all(1 / (double)n);
    for (size_t to = 0; to < n; to++) {
        lanes sum = forward[to];
        for (size_t from = 1; from < n; from++)
            sum += forward[from * n + to];
        scale[to] = lanes_select((lane_mask)(sum > 0.0), 1 / sum, zero);
        spread[to] = lanes_select((lane_mask)(sum > 0.0), zero, uniform);
    }
    for (size_t from = 0; from < n; from++) {
        lanes *column = forward + from * n, sum = zero;
        for (size_t to = 0; to < n; to++) {
            sum += column[to];
            backward[to * n + from] = column[to] * scale[to] + spread[to];
        }
        const lanes own_scale = lanes_select((lane_mask)(sum > 0.0), 1 / sum, zero);
        const lanes own_spread = lanes_select((lane_mask)(sum > 0.0), zero, uniform);
        for (size_t to = 0; to < n; to++)
            column[to] = column[to] * own_scale + own_spread;
    }
}

static void fill(const block *chains, matrix_slot *slot, size_t states)
{
    lanes *forward = (lanes *)(void *)slot->matrices, *backward = forward + states * states;
    lanes_gather(forward, slot->sources, states * states);
#define NORMALISE(n) normalise_both_ways(forward, backward, n, (lanes[n]){0}, (lanes[n]){0})
    WITH_SIZE(states, NORMALISE,
              normalise_both_ways(forward, backward, states, chains->message, chains->weight))
}

void KERNEL(block_load_transitions)(block *chains)
{
    const evoke_agent *lead = chains->lead;
    for (size_t j = 0; j + 1 < lead->trace.horizon; j++)
        for (size_t f = 0; f < lead->shape.factors; f++) {
            const size_t n = lead->shape.states[f];
            const double *sources[LANES];
            EACH_LANE(sources,
                      agent->used[EVOKE_B][f] + agent_policy_action(agent, k, j, f) * n * n)
            matrix_slot *slot = chains->slots + f * chains->slot_count,
                        *end = slot + chains->slot_count, *oldest = slot;
            for (; slot < end && memcmp(slot->sources, sources, sizeof sources) != 0; slot++)
                if (slot->last_use < oldest->last_use)
                    oldest = slot;
            if (slot == end) {
                slot = oldest;
                memcpy(slot->sources, sources, sizeof sources);
                fill(chains, slot, n);
            }
            slot->last_use = ++chains->uses;
            chains->transitions[j * lead->shape.factors + f] = slot->matrices;
        }
}
