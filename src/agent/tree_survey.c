/* The size of a tree, projected before much of it has been searched. Level by level, a weighted
 * sample of the nodes stands for them all (stochastic enumeration). The survey draws on no stream
 * of the agent's, and changes no result. */
#include "agent/tree.h"

#include <string.h>

/* Once a search has done the first, a survey that costs about the second projects its whole work,
 * which is held against the third. It is given up at the last only if the survey was far wrong. */
static const double TRIAL_WORK = 2e8, SURVEY_WORK = 1e8, MOST_WORK = 2e10, RUNAWAY_WORK = 6e10;

enum { FEWEST_SAMPLED = 4, MOST_SAMPLED = 1024 };

typedef struct {
    size_t parent, move, state;
    double weight; /* the nodes that it stands for */
    bool certain;
} branch;

typedef struct {
    const tree *of;
    memory_pool pool;
    evoke_random random;
    size_t room, count;
    double *beliefs, *next;     /* [room][joint state]: the sample at this level, and at the next */
    double *weights;            /* [room] */
    double *forecasts, *scores; /* of the node in hand */
    LIST(branch) branches;      /* of the whole sample */
    size_t *first;              /* [joint state]: 1 + the branch that is certain of it; or 0 */
    double *reached; /* [joint state]: 1 if some node of this level may have imagined it */
    bool *followed;  /* [move]: by some node of the sample */
    double faintest; /* the least probability of a branch */
    double spent;
    tree_size size; /* projected, as far as this level */
} survey;

static evoke_status refuse_size(const tree *all, const char *how, tree_size size)
{
    return REFUSE(all->error,
                  "in epoch %zu, a search of %zu steps would visit %s %.1g beliefs, and the limit "
                  "for this model is about %.1g; lower search_depth (N + 1 in a struct)",
                  all->agent->trace.epochs + 1, tree_scored_levels(all), how, size.nodes,
                  MOST_WORK * size.nodes / size.work);
}

/* A node that is certain of a state is searched once, however many lead to it. One that the sample
 * meets twice would have been met anyway, and so stands only for itself. */
static evoke_status add_branch(survey *own, branch found, evoke_error *error)
{
    if (found.certain && own->first[found.state]) {
        own->branches.items[own->first[found.state] - 1].weight = 1;
        return EVOKE_OK;
    }
    APPEND(own->branches, &own->pool, found);
    if (found.certain)
        own->first[found.state] = own->branches.count;
    return EVOKE_OK;
}

/* Where single nodes are costly, the survey stops as soon as it knows enough. */
static bool knows_enough(const survey *own, double further_work)
{
    return own->spent > 3 * SURVEY_WORK && own->size.work + further_work > MOST_WORK;
}

static evoke_status survey_node(survey *own, size_t level, size_t node, evoke_error *error)
{
    const evoke_agent *agent = own->of->agent;
    const size_t size = agent->joint_states;
    const double weight = own->weights[node];
    double work = 0;
    const double least = node_expand(agent, level, own->beliefs + node * size,

                                     own->forecasts, own->scores, &work),
                 bare = work;
    own->size.nodes += weight;
    for (size_t k = 0; k < agent->shape.policies; k++) {
        const double *forecast = own->forecasts + k * size;
        size_t states[MOST_BRANCHES];
        const bool follows = level + 1 < tree_scored_levels(own->of) && own->scores[k] > least;
        const size_t count = follows ? node_branches(forecast, size, states) : 0;
        own->followed[k] |= follows;
        for (size_t i = 0; i < count; i++) {
            const bool certain = node_imagine(agent, forecast, states[i], &work);
            own->faintest = fmin(own->faintest, forecast[states[i]]);
            TRY(add_branch(own, (branch){node, k, states[i], weight, certain}, error));
        }
        own->spent += work;
        own->size.work += weight * work;
        work = 0;
        const double waiting = (double)own->branches.count;
        if (knows_enough(own, waiting * bare))
            return refuse_size(
                own->of, "over",
                (tree_size){own->size.work + waiting * bare, own->size.nodes + waiting});
    }
    return EVOKE_OK;
}

/* The certain nodes of the next level are no more than the states that can be reached by then. */
static void limit_certain(survey *own)
{
    const evoke_agent *agent = own->of->agent;
    const size_t size = agent->joint_states;
    double *before = own->next, *moved = own->forecasts, met = 0, claimed = 0;
    numbers_copy(before, own->reached, size);
    numbers_fill(own->reached, size, 0);
    for (size_t k = 0; k < agent->shape.policies; k++) {
        if (!own->followed[k])
            continue;
        joint_move(agent, agent_plan(agent, k, 0), false, before, moved);
        for (size_t s = 0; s < size; s++)
            own->reached[s] = moved[s] >= own->faintest ? 1 : own->reached[s];
        own->spent += numbers_sum(before, size) * (double)agent->all_states;
    }
    branch *const end = own->branches.items + own->branches.count;
    for (const branch *found = own->branches.items; found < end; found++) {
        own->reached[found->state] = 1;
        own->first[found->state] = 0;
        met += found->certain;
        claimed += found->certain ? found->weight - 1 : 0;
    }
    const double unmet = numbers_sum(own->reached, size) - met;
    for (branch *found = own->branches.items; claimed > unmet && found < end; found++)
        if (found->certain)
            found->weight = 1 + (found->weight - 1) * unmet / claimed;
}

/* Keeps all the branches if they fit, and otherwise one from each equal share of their weight. */
static void sample_branches(survey *own)
{
    const evoke_agent *agent = own->of->agent;
    const size_t size = agent->joint_states, count = own->branches.count;
    double total = 0, passed = 0, *const sampled = own->next;
    for (size_t i = 0; i < count; i++)
        total += own->branches.items[i].weight;
    const double share = total / (double)own->room;
    double mark = share * evoke_random_uniform(&own->random);
    own->count = 0;
    for (size_t i = 0, shares = 0; i < count; i++) {
        const branch *found = &own->branches.items[i];
        double weight = count <= own->room ? found->weight : 0;
        for (passed += found->weight; count > own->room && shares < own->room && mark < passed;) {
            weight += share;
            mark = share * ((double)++shares + evoke_random_uniform(&own->random));
        }
        if (weight == 0)
            continue;
        joint_move(agent, agent_plan(agent, found->move, 0), false,
                   own->beliefs + found->parent * size, own->forecasts);
        node_imagine(agent, own->forecasts, found->state, &own->spent);
        numbers_copy(sampled + own->count * size, agent->search.posterior, size);
        own->weights[own->count++] = weight;
    }
    own->next = own->beliefs;
    own->beliefs = sampled;
}

static evoke_status open_survey(survey *own, evoke_error *error)
{
    const tree *all = own->of;
    const evoke_agent *agent = all->agent;
    const size_t size = agent->joint_states, moves = agent->shape.policies;
    const double afforded =
        SURVEY_WORK * all->done.nodes / all->done.work / (double)tree_scored_levels(all);
    own->room = (size_t)fmin(fmax(afforded, FEWEST_SAMPLED), MOST_SAMPLED);
    own->random = evoke_random_stream(0, "", 0, "survey");
    ALLOCATE(own->beliefs, &own->pool, own->room * size);
    ALLOCATE(own->next, &own->pool, own->room * size);
    ALLOCATE(own->weights, &own->pool, own->room);
    ALLOCATE(own->forecasts, &own->pool, moves * size);
    ALLOCATE(own->scores, &own->pool, moves);
    ALLOCATE(own->first, &own->pool, size);
    ALLOCATE(own->reached, &own->pool, size);
    ALLOCATE(own->followed, &own->pool, moves);
    numbers_copy(own->beliefs, agent->search.beliefs + agent->trace.epochs * size, size);
    numbers_copy(own->reached, own->beliefs, size);
    own->weights[own->count++] = 1;
    return EVOKE_OK;
}

static evoke_status survey_tree(survey *own, evoke_error *error)
{
    const evoke_agent *agent = own->of->agent;
    const size_t levels = tree_scored_levels(own->of), moves = agent->shape.policies;
    TRY(open_survey(own, error));
    for (size_t level = 0; level < levels; level++) {
        const tree_size before = own->size;
        own->branches.count = 0;
        own->faintest = 1;
        memset(own->followed, 0, moves * sizeof *own->followed);
        for (size_t node = 0; node < own->count; node++)
            TRY(survey_node(own, level, node, error));
        const double left = (double)(levels - 1 - level), work = own->size.work - before.work,
                     nodes = own->size.nodes - before.nodes;
        if (left > 0 && (knows_enough(own, left * work) || own->size.work > 1e100))
            return refuse_size(
                own->of, "over",
                (tree_size){own->size.work + left * work, own->size.nodes + left * nodes});
        limit_certain(own);
        sample_branches(own);
    }
    return own->size.work > MOST_WORK ? refuse_size(own->of, "about", own->size) : EVOKE_OK;
}

evoke_status tree_check_size(tree *all)
{
    if (all->done.work > RUNAWAY_WORK)
        return refuse_size(all, "over", all->done);
    if (all->done.work <= TRIAL_WORK || all->surveyed)
        return EVOKE_OK;
    survey own = {.of = all};
    all->surveyed = true;
    return pool_finish(&own.pool, survey_tree(&own, all->error), all->error);
}
