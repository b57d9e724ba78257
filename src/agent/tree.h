/* The tree search of sophisticated inference: Friston et al. (2021), Neural Computation 33,
 * 713-763. A node is a belief. Its children are the beliefs that each plausible move and state lead
 * to. Work is counted in multiply-adds, of which a core does about 1e9 a second. */
#ifndef AGENT_TREE_H
#define AGENT_TREE_H

#include "agent/state.h"
#include "base/numbers.h"

enum { MOST_BRANCHES = 16 }; /* states that are followed after a move */

typedef struct {
    double work, nodes;
} tree_size;

typedef struct {
    const evoke_agent *agent;
    size_t levels;
    tree_size done;
    bool surveyed;
    evoke_status status; /* once it has failed, the search unwinds */
    evoke_error *error;
} tree;

/* The levels that have nodes: the trial's last epoch has no move to score. */
static inline size_t tree_scored_levels(const tree *all)
{
    return smaller(all->levels, all->agent->shape.epochs - 1 - all->agent->trace.epochs);
}

/* tree_node.c. Those that take `work` add their cost to it. */

/* Fills forecasts[move][joint state] and scores[move] for one step from a belief. Returns the score
 * that a move must beat to be followed. */
double node_expand(const evoke_agent *agent, size_t level, const double *belief, double *forecasts,
                   double *scores, double *work);

/* The likeliest plausible states, a tie going to the earlier. Returns how many there are. */
size_t node_branches(const double *forecast, size_t size, size_t *states);

/* Sets the search's posterior to that after seeing what a state gives on average. Returns whether
 * it is certain of it. */
bool node_imagine(const evoke_agent *agent, const double *forecast, size_t state, double *work);

/* tree_survey.c: refuses a search that has passed the limit of work, or is projected to. */
EVOKE_CHECKED evoke_status tree_check_size(tree *all);

#endif
