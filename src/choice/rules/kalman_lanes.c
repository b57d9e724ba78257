/* A Kalman filter for options that drift (Daw et al. 2006). Its bounds suppose 0 to 100 points, so
 * payoffs are put on that scale; values and errors are given out as shares of it. */
#include "choice/rules/rule.h"

static const evoke_parameter parameters[] = {{"lambda", 0, 1, SMOOTH},  {"theta", 0, 100, SMOOTH},
                                             {"beta", 0, 1, SMOOTH},    {"mu0", 0, 100, SMOOTH},
                                             {"sigma0", 0, 15, SMOOTH}, {"sigmaD", 0, 15, SMOOTH}};

struct player {
    lanes kept, pull, beta, diffusion;
    lanes means[EVOKE_MOST_OPTIONS], variances[EVOKE_MOST_OPTIONS];
};

INLINE player begin(const lanes *given)
{
    player p = {.kept = given[0],
                .pull = (1 - given[0]) * given[1],
                .beta = given[2],
                .diffusion = given[5] * given[5]};
    for (int j = 0; j < EVOKE_MOST_OPTIONS; j++) {
        p.means[j] = given[3];
        p.variances[j] = given[4] * given[4];
    }
    return p;
}

INLINE void weigh(const player *p, int options, lanes *logits)
{
    for (int j = 0; j < options; j++)
        logits[j] = p->beta * p->means[j];
}

INLINE lanes value(const player *p, int deck)
{
    return p->means[deck] / 100;
}

INLINE lanes learn(player *p, const choice_card *card)
{
    const double noise = 16; /* the variance of a payoff */
    const lanes variance = of_chosen(p->variances, card), gain = variance / (variance + noise);
    const lanes gap = 100 * card->share - of_chosen(p->means, card);
    for (int j = 0; j < card->options; j++) {
        const lanes own = gain * is_option(j, card->deck);
        p->means[j] = p->kept * (p->means[j] + own * gap) + p->pull;
        p->variances[j] = (p->kept * p->kept * p->variances[j]) * (1 - own) + p->diffusion;
    }
    return gap / 100;
}

CHOICE_MODEL(kalman, .name = "kalman",
             .summary = "a Kalman filter; hBayesDM's banditNarm_kalman_filter",
             .needs = EVOKE_ANY_BANDIT, .full_scale = true);
