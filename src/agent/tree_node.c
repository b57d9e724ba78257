/* One node of the tree: its moves' scores, and the beliefs that they lead to. */
#include "agent/tree.h"

static const double PLAUSIBLE = 1.0 / 16; /* of the likeliest move or state */

/* The negative expected free energy of arriving at a belief. */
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

size_t node_branches(const double *forecast, size_t size, size_t *states)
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

bool node_imagine(const evoke_agent *agent, const double *forecast, size_t state, double *work)
{
    double *posterior = agent->search.posterior;
    size_t possible = 0;
    for (size_t s = 0; s < agent->joint_states; s++) {
        posterior[s] = forecast[s];
        for (size_t g = 0; posterior[s] > 0 && g < agent->shape.modalities; g++) {
            const size_t n = agent->shape.outcomes[g];
            const double *A = agent->used[EVOKE_A][g];
            posterior[s] *= numbers_dot(A + state * n, A + s * n, n);
            *work += (double)(4 + n);
        }
        possible += posterior[s] > 0;
    }
    numbers_normalise(posterior, posterior, agent->joint_states, agent->joint_states);
    *work += (double)(4 * agent->joint_states);
    return possible == 1;
}

double node_expand(const evoke_agent *agent, size_t level, const double *belief, double *forecasts,
                   double *scores, double *work)
{
    const size_t moves = agent->shape.policies, size = agent->joint_states;
    const double *habits = level ? agent->search.habits : agent->search.first_habits;
    for (size_t k = 0; k < moves; k++) {
        joint_move(agent, agent_plan(agent, k, 0), false, belief, forecasts + k * size);
        scores[k] =
            habits[k] + score_step(agent, forecasts + k * size, agent->trace.epochs + level, work);
    }
    return scores[numbers_largest(scores, moves)] + log(PLAUSIBLE);
}
