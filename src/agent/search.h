/* Sophisticated inference (methods: "Sophisticated inference"). Its policies are single moves, and
 * its beliefs are over the joint state. */
#ifndef AGENT_SEARCH_H
#define AGENT_SEARCH_H

#include "base/pool.h"

#include <evoke/agent.h>
#include <math.h>

/* The scheme's logarithm, which is no floor: it leaves small numbers as they are. */
static inline double search_log(double x)
{
    return x > 0 ? log(x) : -32;
}

/* The arrays share `memory`, and are laid out at the start of each trial. */
typedef struct {
    number_list memory;
    double *transitions[EVOKE_MAX_PARTS]; /* normalised B; null for a factor that never changes */
    double *preferences;                  /* [time][outcomes of all modalities], in logarithms */
    double *habits;                       /* [move], in logarithms */
    double *first_habits; /* [move]: the same for the move that is about to be made */
    double *negentropy;   /* [joint state]: of its outcomes */
    double *beliefs;      /* [time][joint state] */
    double *forecasts;    /* [level of the tree][move][joint state] */
    double *scores;       /* [level][move] */
    double *values;    /* [level][joint state]: of being certain of that state; NaN until known */
    double *posterior; /* [joint state]: of the node in hand */
    double *spare[2];  /* [joint state] */
    double *outcomes;  /* [2][outcomes of a modality] */
    double *marginals; /* [time][state]: as the last epoch left them */
    double *choice;    /* [move]: the posterior, likewise */
    double evidence;   /* the probability that it gave to the latest outcomes */
} search_state;

/* joint.c: beliefs over the joint state. `from` and `to` differ, and neither is spare[0]. */
void joint_move(const evoke_agent *agent, const int *actions, bool backwards, const double *from,
                double *to);
void joint_marginals(const evoke_agent *agent, const double *joint, double *marginals);

/* Gives every policy these marginals as its beliefs about a time. */
void joint_publish(const evoke_agent *agent, size_t time, const double *joint);

/* Revises the published beliefs about each epoch in the light of later outcomes. */
void joint_smooth(const evoke_agent *agent);

/* tree.c: scores the moves from this epoch's belief and first_habits into scores[0], looking
 * `levels` steps ahead, and leaves where each leads in forecasts[0]. */
EVOKE_CHECKED evoke_status tree_search(const evoke_agent *agent, size_t levels, evoke_error *error);

#endif
