/* The search of the tree, depth first. A node that is certain of its state is searched once at each
 * level. */
#include "agent/tree.h"

static const double SPM_DROPPED = -64;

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

static const double *score_moves(tree *all, size_t level, const double *belief);

/* What the rest of the search is worth from a level, if a forecast ends in that state. */
static double value_of(tree *all, size_t level, const double *forecast, size_t state)
{
    const evoke_agent *agent = all->agent;
    const search_state *search = &agent->search;
    const size_t moves = agent->shape.policies;
    if (level == tree_scored_levels(all))
        return mean_score(search->habits, moves);
    if (!node_imagine(agent, forecast, state, &all->done.work))
        return mean_score(score_moves(all, level, search->posterior), moves);
    double *known = search->values + level * agent->joint_states + state;
    if (isnan(*known))
        *known = mean_score(score_moves(all, level, search->posterior), moves);
    return *known;
}

static const double *score_moves(tree *all, size_t level, const double *belief)
{
    const evoke_agent *agent = all->agent;
    const size_t moves = agent->shape.policies, size = agent->joint_states;
    double *scores = agent->search.scores + level * moves,
           *forecasts = agent->search.forecasts + level * moves * size;
    const double least = node_expand(agent, level, belief, forecasts, scores, &all->done.work),
                 dropped =
                     agent->model->settings.defects & EVOKE_SPM_DROPPED ? SPM_DROPPED : -INFINITY;
    all->done.nodes++;
    all->status = tree_check_size(all);
    for (size_t k = 0; level + 1 < all->levels && k < moves; k++) {
        if (scores[k] <= least) {
            scores[k] = dropped;
            continue;
        }
        const double *forecast = forecasts + k * size;
        size_t states[MOST_BRANCHES];
        const size_t count = node_branches(forecast, size, states);
        for (size_t i = 0; i < count && all->status == EVOKE_OK; i++)
            scores[k] += forecast[states[i]] * value_of(all, level + 1, forecast, states[i]);
    }
    return scores;
}

evoke_status tree_search(const evoke_agent *agent, size_t levels, evoke_error *error)
{
    const search_state *search = &agent->search;
    tree all = {.agent = agent, .levels = levels, .error = error};
    numbers_fill(search->values, levels * agent->joint_states, NAN);
    score_moves(&all, 0, search->beliefs + agent->trace.epochs * agent->joint_states);
    return all.status;
}
