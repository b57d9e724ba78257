/* A bandit: any task in which each trial is one choice among options, which then pays. That covers
 * reversal learning, probabilistic selection and go/no-go. docs/bandit-models.md has the rules. */
#ifndef EVOKE_BANDIT_H
#define EVOKE_BANDIT_H

#include <evoke/base.h>

enum { EVOKE_MOST_OPTIONS = 32, EVOKE_MOST_STIMULI = 1000 };

typedef struct {
    double win, loss; /* neither is negative */
} evoke_payoff;

/* An option of one stimulus. With odds of NaN it is not on offer there. */
typedef struct {
    double odds;
    evoke_payoff good, bad; /* what it pays at those odds, and otherwise */
} evoke_arm;

typedef struct evoke_bandit {
    size_t options, stimuli;           /* a task with no stimulus has one */
    const char *const *option_names;   /* [option] */
    const char *const *stimulus_names; /* [stimulus]; or null */
    const evoke_arm *arms;             /* [stimulus][option] */
    bool go;                           /* option 0 is to do nothing, and option 1 to act */

    /* How a simulated world changes. Each may be 0. */
    size_t block_trials; /* after which a new block starts afresh, its odds moved round at random */
    size_t reverse_every; /* trials of a block, after which each option takes the next one's arm */
    double drift;         /* the SD of each trial's step in every arm's odds */

    /* Set by evoke_bandit_describe. */
    bool gains, losses; /* whether any net payoff is above 0; below 0 */
    double win_above;   /* a net payoff above this is a win */
    size_t classes;     /* of outcome: 2 for win or not, 3 for loss, nothing and win */
    double payscale;    /* a divisor that brings the usual wins within 1 */
    double full_scale;  /* one that brings every payoff within -1 and 1 */
} evoke_bandit;

/* Describes a task by all the payoffs that it gave, or by a sample of those that it can give.
 * Refuses those that never vary. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_bandit_describe(evoke_bandit *bandit,
                                                           const evoke_payoff *payoffs,
                                                           size_t count, evoke_error *error);
EVOKE_API EVOKE_CHECKED evoke_status evoke_bandit_check(const evoke_bandit *bandit,
                                                        evoke_error *error);

/* From 0, the worst, to classes - 1, a win. */
EVOKE_API int evoke_bandit_class(const evoke_bandit *bandit, double net);

/* The options that a stimulus has, as bits. */
EVOKE_API uint32_t evoke_bandit_offers(const evoke_bandit *bandit, size_t stimulus);

/* Draws a world: stimuli[trial], in shuffled rounds; blocks[trial]; best[trial], the options
 * of the highest expected payoff as bits, or 0 if all are alike; and payoffs[trial][option], which
 * is what each option would pay. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_bandit_deal(const evoke_bandit *bandit, size_t trials,
                                                       evoke_random *random, double *stimuli,
                                                       double *blocks, double *best,
                                                       evoke_payoff *payoffs, evoke_error *error);

#endif
