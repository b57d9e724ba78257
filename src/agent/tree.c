/* The tree search of sophisticated inference: Friston et al. (2021), Neural Computation 33,
 * 713-763. A node is a belief. Its children are the beliefs that each plausible move and state lead
 * to. */
#include "agent/state.h"
#include "base/numbers.h"

enum { MOST_BRANCHES = 16 };              /* states that are followed after a move */
static const double PLAUSIBLE = 1.0 / 16; /* of the likeliest move or state */
static const double SPM_DROPPED = -64;

/* In multiply-adds, of which a core does about 1e9 a second. Once a search has done the first, its
 * whole size is projected, and held against the second. */
static const double TRIAL_WORK = 1e8, MOST_WORK = 2e10;

/* The nodes under the root, or under a node that is certain of its state, as far as the next such
 * nodes. Those are each searched once, so they do not multiply a tree's size. */
typedef struct {
    double work, nodes;
    double finished; /* the share of it that has been searched */
} subtree;

typedef struct {
    const evoke_agent *agent;
    size_t levels;
    double work, nodes;
    double projected_nodes; /* above 0 once the search has been given up */
} tree;

/* The negative expected free energy of arriving at a belief. Adds the cost of that to `work`. */
static double score_step(const evoke_agent *agent, const double *forecast, size_t time,
                         double *work)
{
    const search_state *search = &agent->search;
    const evoke_settings *settings = &agent->model->settings;
    const size_t size = agent->joint_states;
    double score = settings->epistemic ? numbers_dot(forecast, search->negentropy, size) : 0;
    for (size_t g = 0; g < agent->shape.modalities; g++) {
        const size_t n = agent->shape.outcomes[g];
        const double *preferred =
                         search->preferences + time * agent->all_outcomes + agent->first_outcome[g],
                     *weights = settings->novelty ? agent->novelty[EVOKE_A][g] : NULL;
        double *expected = search->outcomes, *novelty = expected + n;
        numbers_fill(expected, 2 * n, 0);
        for (size_t s = 0; s < size; s++) {
            if (forecast[s] == 0)
                continue;
            numbers_add(expected, agent->used[EVOKE_A][g] + s * n, n, forecast[s]);
            if (weights)
                numbers_add(novelty, weights + s * n, n, forecast[s]);
            *work += (double)(8 + n + (g == 0 ? agent->all_states : 0));
        }
        for (size_t o = 0; o < n; o++)
            if (expected[o] > 0)
                score += expected[o] *
                         (preferred[o] + novelty[o] - (settings->epistemic ? log(expected[o]) : 0));
        *work += (double)(20 + 8 * n + size);
    }
    *work += (double)(2 * size * agent->shape.factors);
    return score;
}

/* The likeliest plausible states, a tie going to the earlier. Returns how many there are. */
static size_t list_branches(const double *forecast, size_t size, size_t *states)
{
    const double least = PLAUSIBLE * forecast[numbers_largest(forecast, size)];
    size_t count = 0;
    for (size_t s = 0; s < size; s++) {
        if (forecast[s] <= (count < MOST_BRANCHES ? least : forecast[states[count - 1]]))
            continue;
        count += count < MOST_BRANCHES;
        size_t place = count - 1;
        for (; place > 0 && forecast[states[place - 1]] < forecast[s]; place--)
            states[place] = states[place - 1];
        states[place] = s;
    }
    return count;
}

/* The posterior after seeing what a state gives on average. Returns whether it is certain of it. */
static bool imagine(const evoke_agent *agent, const double *forecast, size_t state)
{
    double *posterior = agent->search.posterior;
    size_t possible = 0;
    for (size_t s = 0; s < agent->joint_states; s++) {
        posterior[s] = forecast[s];
        for (size_t g = 0; posterior[s] > 0 && g < agent->shape.modalities; g++) {
            const size_t n = agent->shape.outcomes[g];
            const double *A = agent->used[EVOKE_A][g];
            posterior[s] *= numbers_dot(A + state * n, A + s * n, n);
        }
        possible += posterior[s] > 0;
    }
    numbers_normalise(posterior, posterior, agent->joint_states, agent->joint_states);
    return possible == 1;
}

/* softmax(scores) . scores */
static double mean_score(const double *scores, size_t count)
{
    const double peak = scores[numbers_largest(scores, count)];
    double total = 0, sum = 0;
    for (size_t k = 0; k < count; k++) {
        if (scores[k] == -INFINITY)
            continue;
        const double weight = exp(scores[k] - peak);
        total += weight;
        sum += weight * scores[k];
    }
    return sum / total;
}

static void count_node(tree *all, subtree *part, double work)
{
    all->work += work;
    all->nodes++;
    part->work += work;
    part->nodes++;
    const double allowed = MOST_WORK - (all->work - part->work);
    if (part->work > TRIAL_WORK && part->finished > 0 && part->work > allowed * part->finished)
        all->projected_nodes = all->nodes - part->nodes + part->nodes / part->finished;
    else if (all->work > MOST_WORK)
        all->projected_nodes = all->nodes;
}

static const double *score_moves(tree *all, subtree *part, double share, size_t level,
                                 const double *belief, const double *habits);

/* What the rest of the search is worth from a level, if a forecast ends in that state. */
static double value_of(tree *all, subtree *part, double share, size_t level, const double *forecast,
                       size_t state)
{
    const evoke_agent *agent = all->agent;
    const search_state *search = &agent->search;
    const size_t moves = agent->shape.policies;
    if (agent->trace.epochs + level + 1 == agent->shape.epochs) {
        part->finished += share;
        return mean_score(search->habits, moves);
    }
    if (!imagine(agent, forecast, state))
        return mean_score(score_moves(all, part, share, level, search->posterior, search->habits),
                          moves);
    double *known = search->values + level * agent->joint_states + state;
    if (isnan(*known))
        *known = mean_score(
            score_moves(all, &(subtree){0}, 1, level, search->posterior, search->habits), moves);
    part->finished += share;
    return *known;
}

/* `share` is how much of `part` this node stands for. */
static const double *score_moves(tree *all, subtree *part, double share, size_t level,
                                 const double *belief, const double *habits)
{
    const evoke_agent *agent = all->agent;
    const size_t moves = agent->shape.policies, size = agent->joint_states;
    double *scores = agent->search.scores + level * moves,
           *forecasts = agent->search.forecasts + level * moves * size, work = 0;
    for (size_t k = 0; k < moves; k++) {
        joint_move(agent, agent_plan(agent, k, 0), false, belief, forecasts + k * size);
        scores[k] =
            habits[k] + score_step(agent, forecasts + k * size, agent->trace.epochs + level, &work);
    }
    count_node(all, part, work);
    if (level + 1 == all->levels) {
        part->finished += share;
        return scores;
    }
    const double least = scores[numbers_largest(scores, moves)] + log(PLAUSIBLE),
                 dropped =
                     agent->model->settings.defects & EVOKE_SPM_DROPPED ? SPM_DROPPED : -INFINITY;
    double kept = 0;
    for (size_t k = 0; k < moves; k++)
        kept += scores[k] > least;
    for (size_t k = 0; k < moves; k++) {
        if (scores[k] <= least) {
            scores[k] = dropped;
            continue;
        }
        const double *forecast = forecasts + k * size;
        size_t states[MOST_BRANCHES];
        const size_t count = list_branches(forecast, size, states);
        for (size_t i = 0; i < count && all->projected_nodes == 0; i++)
            scores[k] += forecast[states[i]] * value_of(all, part, share / kept / (double)count,
                                                        level + 1, forecast, states[i]);
    }
    return scores;
}

evoke_status tree_search(const evoke_agent *agent, size_t levels, evoke_error *error)
{
    const size_t t = agent->trace.epochs;
    tree all = {.agent = agent, .levels = levels};
    numbers_fill(agent->search.values, levels * agent->joint_states, NAN);
    score_moves(&all, &(subtree){0}, 1, 0, agent->search.beliefs + t * agent->joint_states,
                agent->search.scores);
    if (all.projected_nodes == 0)
        return EVOKE_OK;
    return REFUSE(error,
                  "in epoch %zu, a search of %zu steps would visit %s %.1g beliefs, and the limit "
                  "for this model is about %.1g; lower search_depth (N + 1 in a struct)",
                  t + 1, smaller(levels, agent->shape.epochs - 1 - t),
                  all.projected_nodes > all.nodes ? "about" : "over", all.projected_nodes,
                  MOST_WORK * all.nodes / all.work);
}
