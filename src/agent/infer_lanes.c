/* One epoch for a set of like agents: packs the chains that reuse does not provide into blocks, and
 * scores each policy. */
#include "agent/block.h"
#include "base/numbers.h"

/* For each factor, beyond the one that each step of each block needs. Sparse matrices are dearer to
 * make, and cheaper to keep. */
enum { SPARE_SLOTS = 2, SPARE_SPARSE_SLOTS = 24 };

/* With so many joint states, most of the work is on the evidence. */
static bool is_large(const evoke_agent *agent)
{
    return agent->joint_states > 64;
}

/* Hands out the workspace; or, with none, only measures what is asked of it. */
typedef struct {
    char *start;
    size_t used;
} carver;

static void *carve(carver *room, size_t count, size_t size)
{
    const size_t offset = room->used;
    room->used += (count * size + sizeof(lanes) - 1) / sizeof(lanes) * sizeof(lanes);
    return room->start ? room->start + offset : NULL;
}
#define CARVE(pointer, count) ((pointer) = carve(room, count, sizeof *(pointer)))

/* Room for the stages of visit_span in states_lanes.c, and how many joint states it spans. */
static size_t measure_span(const evoke_shape *shape, size_t first, size_t end, size_t *joint)
{
    *joint = shape->states[first];
    if (end == first + 1)
        return 0;
    size_t left, right;
    const size_t before = measure_span(shape, first, (first + end) / 2, &left),
                 after = measure_span(shape, (first + end) / 2, end, &right);
    *joint = left * right;
    return larger(left + before, right + after);
}

static void lay_out_block(const bundle *all, block *chains, carver *room)
{
    const evoke_agent *lead = all->lead;
    const size_t horizon = lead->trace.horizon, states = lead->all_states, t = lead->trace.epochs;
    size_t joint;
    CARVE(chains->partial, measure_span(&lead->shape, 0, lead->shape.factors, &joint));
    chains->transitions = carve(room, horizon * lead->shape.factors, sizeof(void *));
    CARVE(chains->beliefs, horizon * states);
    CARVE(chains->errors, lead->recording == EVOKE_RECORD_EVERYTHING ? horizon * states : 0);
    CARVE(chains->own_initial, states);
    CARVE(chains->from_start, states);
    CARVE(chains->to_start, states);
    CARVE(chains->own_evidence, (t + 1) * joint);
    CARVE(chains->own_utility, (horizon - t) * joint);
    CARVE(chains->own_likelihood, all->likelihood_varies ? KERNEL(own_likelihood_size)(lead) : 0);
    chains->swept_for[0] = chains->scored_for[0] = NULL;
    chains->own_supports = NULL;
    if (!is_large(lead) || lead->shape.factors == 1)
        return;
    CARVE(chains->own_supports, t + 1);
    for (size_t j = 0; j <= t; j++) {
        uint32_t *possible = carve(room, states, sizeof *possible);
        if (room->start)
            chains->own_supports[j].states = possible;
    }
}

/* `places` is the most that any agent has in one matrix, or 0 if the factor is dense. */
static void lay_out_slots(bundle *all, size_t f, size_t places, carver *room)
{
    const size_t n = all->lead->shape.states[f], kept = smaller(n * n, LANES * places);
    all->slots_filled[f] = 0;
    all->slot_count[f] =
        all->width * (all->lead->trace.horizon - 1) + (places ? SPARE_SPARSE_SLOTS : SPARE_SLOTS);
    CARVE(all->slots[f], all->slot_count[f]);
    for (size_t i = 0; i < 2 * all->slot_count[f]; i++) {
        lane_matrix matrix = {0};
        CARVE(matrix.values, places ? n + kept : n * n);
        if (places)
            CARVE(matrix.places, kept);
        if (room->start)
            *(i % 2 ? &all->slots[f][i / 2].backward : &all->slots[f][i / 2].forward) = matrix;
    }
}

static void lay_out(bundle *all, evoke_agent *const *agents, size_t count, carver *room)
{
    const evoke_agent *lead = all->lead;
    size_t square = lead->joint_states;
    for (size_t b = 0; b < all->width; b++)
        lay_out_block(all, &all->blocks[b], room);
    CARVE(all->message, lead->all_states);
    CARVE(all->epsilon, all->width * lead->all_states);
    CARVE(all->weight, all->width * lead->all_states);
    CARVE(all->likelihood, all->width * lead->all_states);
    CARVE(all->joint, lead->joint_states);
    CARVE(all->outcomes, larger(lead->table.outcomes + TILE_OUTCOMES, 2 * lead->all_outcomes));
    CARVE(all->plausible, lead->joint_states);
    for (size_t f = 0; f < lead->shape.factors; f++) {
        size_t places = 0;
        for (size_t member = 0; member < count; member++)
            places = larger(places, agents[member]->sparse_places[f]);
        lay_out_slots(all, f, places, room);
        square = larger(square, places ? 2 * lead->shape.states[f] * lead->shape.states[f] : 0);
    }
    CARVE(all->square, square);
}

/* No more blocks than there are chains for, nor than keep their arrays to a few megabytes. */
static size_t choose_width(evoke_agent *const *agents, size_t count)
{
    enum { MOST_ENTRIES = 1 << 15 };
    const evoke_agent *lead = agents[0];
    size_t chains = 0, entries = 0;
    for (size_t member = 0; member < count; member++)
        chains += agents[member]->live_count;
    for (size_t f = 0; f < lead->shape.factors; f++)
        entries += lead->trace.horizon * lead->shape.states[f] * lead->shape.states[f];
    const size_t room = MOST_ENTRIES / (entries + 2 * lead->trace.horizon * lead->joint_states);
    return larger(1, smaller(smaller(room, MOST_BLOCKS), (chains + LANES - 1) / LANES));
}

static evoke_status prepare(evoke_engine *engine, bundle *all, evoke_agent *const *agents,
                            size_t count, evoke_error *error)
{
    all->lead = agents[0];
    all->likelihood_varies = false;
    all->width = choose_width(agents, count);
    all->count = all->uses = 0;
    for (size_t member = 0; member < count; member++)
        all->likelihood_varies |= likelihood_varies(all->lead, agents[member]);
    for (size_t member = 0; member < count; member++) {
        likelihood_tabulate_utility(agents[member]);
        if (member == 0 || all->likelihood_varies)
            TRY(likelihood_tabulate_outcomes(agents[member], error));
    }
    carver room = {0};
    lay_out(all, agents, count, &room);
    RESERVE(
        engine->workspace, &engine->pool,
        larger(room.used / sizeof(double), all->lead->shape.policies * 4 * (count + LANES - 1)));
    lay_out(all, agents, count, &(carver){(char *)engine->workspace.items, 0});
    return EVOKE_OK;
}

static void run_bundle(bundle *all, chain_task task)
{
    const evoke_agent *lead = all->lead;
    const size_t units = lead->trace.horizon * lead->all_states,
                 row = lead->trace.epochs * lead->shape.policies;
    if (task == CHAIN_SWEEP)
        KERNEL(bundle_update_states)(all);
    for (block *chains = all->blocks; chains < all->blocks + all->count; chains++) {
        if (task == CHAIN_SWEEP) {
            SCATTER(&chains->F, 1, agent->trace.F + row + k);
            SCATTER(chains->beliefs, units, agent_beliefs(agent, k, 0));
        } else
            GATHER(chains->beliefs, units, agent_beliefs(agent, k, 0));
        bool epistemic_known = task == CHAIN_SCORE;
        for (size_t lane = 0; epistemic_known && lane < LANES; lane++)
            epistemic_known = chains->agent[lane]->memory.arrays[EVOKE_A] != 0;
        if (lead->shape.policies > 1)
            KERNEL(block_score)(all, chains, epistemic_known);
    }
    all->count = 0;
}

/* Adds a block of `filled` chains to the bundle, and runs that if it is full. */
static void close_block(bundle *all, size_t filled, chain_task task)
{
    block *chains = all->blocks + all->count;
    for (size_t lane = filled; lane < LANES; lane++) {
        chains->agent[lane] = chains->agent[filled - 1];
        chains->policy[lane] = chains->policy[filled - 1];
    }
    if (++all->count == all->width)
        run_bundle(all, task);
}

/* A vector's worth of agents goes through the policies together, to reuse their matrices. With many
 * states it pays better to go alone, so that all lanes share the evidence; and after a few blocks,
 * to leave the last one's spare lanes empty. */
static void run_chains(bundle *all, evoke_agent *const *agents, size_t count, chain_task task)
{
    const size_t policies = all->lead->shape.policies,
                 abreast = is_large(all->lead) && policies >= LANES ? 1 : LANES;
    size_t filled = 0;
    for (size_t first = 0; first < count; first += abreast) {
        size_t blocks = 0;
        for (size_t k = 0; k < policies; k++)
            for (size_t member = first; member < smaller(count, first + abreast); member++) {
                if (agents[member]->tasks[k] != task)
                    continue;
                all->blocks[all->count].agent[filled] = agents[member];
                all->blocks[all->count].policy[filled++] = k;
                if (filled < LANES)
                    continue;
                close_block(all, filled, task);
                filled = 0;
                blocks++;
            }
        if (filled && (first + abreast >= count || (abreast == 1 && blocks >= 4))) {
            close_block(all, filled, task);
            filled = 0;
        }
    }
    if (all->count)
        run_bundle(all, task);
}

/* Averages each policy's record under the posterior. Here the lanes are neighbouring units. */
static void average(const evoke_agent *agent, const double *by_policy, double *averaged)
{
    enum { VECTORS = EVOKE_ITERATIONS / LANES };
    const size_t t = agent->trace.epochs, history = agent_history_size(agent);
    const size_t units = history / EVOKE_ITERATIONS,
                 stride = agent->shape.epochs * agent->all_states;
    const double *posterior = agent->trace.R + t * agent->shape.policies;
    averaged += t * EVOKE_ITERATIONS * stride;
    for (size_t i = 0; i < history; i += EVOKE_ITERATIONS) {
        lanes sums[VECTORS] = {{0}};
        for (size_t live = 0; live < agent->live_count; live++) {
            const size_t k = agent->live[live];
            for (size_t v = 0; v < VECTORS; v++)
                sums[v] += posterior[k] * lanes_load(by_policy + k * history + i + v * LANES);
        }
        for (size_t v = 0; v < VECTORS; v++)
            lanes_store(averaged + i + v * LANES, sums[v]);
    }
    for (size_t i = 1; agent->known_start && i < EVOKE_ITERATIONS; i++) /* see `record` */
        numbers_copy(averaged + i * units, agent->trace.D, agent->all_states);
    /* Spread the samples out, to leave zeros for the times that are not yet represented. */
    for (size_t i = EVOKE_ITERATIONS; units < stride && i-- > 0;) {
        numbers_copy(averaged + i * stride, averaged + i * units, units);
        numbers_fill(averaged + i * stride + units, stride - units, 0);
    }
}

static void judge(evoke_engine *engine, evoke_agent *const *agents, size_t count)
{
    for (size_t member = 0; member < count; member++)
        policy_add_novelty(agents[member]);
    KERNEL(posterior)(agents, count, engine->workspace.items);
    for (size_t member = 0; member < count; member++) {
        const evoke_agent *agent = agents[member];
        if (agent->recording >= EVOKE_RECORD_UPDATES)
            average(agent, agent->updates, agent->trace.xn);
        if (agent->recording == EVOKE_RECORD_EVERYTHING)
            average(agent, agent->errors, agent->trace.vn);
    }
}

evoke_status KERNEL(infer)(evoke_engine *engine, evoke_agent *const *agents, size_t count,
                           evoke_error *error)
{
    evoke_agent *busy[MOST_ALIKE], *judges[MOST_ALIKE];
    size_t busy_count = 0, judge_count = 0;
    reuse_plan(&engine->memory, agents, count);
    for (size_t member = 0; member < count; member++) {
        evoke_agent *agent = agents[member];
        if (agent->memory.judges)
            judges[judge_count++] = agent;
        if (agent->memory.judges || memchr(agent->tasks, CHAIN_SWEEP, agent->shape.policies))
            busy[busy_count++] = agent;
    }
    bundle all;
    if (busy_count) {
        TRY(prepare(engine, &all, busy, busy_count, error));
        run_chains(&all, busy, busy_count, CHAIN_SWEEP);
    }
    reuse_share_chains(agents, count);
    if (judge_count) {
        run_chains(&all, judges, judge_count, CHAIN_SCORE);
        judge(engine, judges, judge_count);
    }
    reuse_share_verdicts(agents, count);
    return EVOKE_OK;
}
