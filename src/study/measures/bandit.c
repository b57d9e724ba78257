/* How well a bandit was played (docs/bandit-models.md, "Measures"). */
#include "base/numbers.h"
#include "choice/games.h"
#include "study/measures/measure.h"

#include <math.h>

enum { STRETCH = 5 }; /* trials to a point of a learning curve */

static bool is_win(const evoke_choices *choices, size_t t)
{
    return choices->wins[t] - fabs(choices->losses[t]) > choices->bandit->win_above;
}

/* The mean of hits[trial], which is NaN where a trial does not count: in all, and along a block. */
static evoke_status add_share(struct participant *participant, const evoke_choices *choices,
                              const char *name, const double *hits, evoke_error *error)
{
    double *sums, *counts, block = 0;
    size_t points = 0;
    ALLOCATE(sums, participant->pool, choices->trials / STRETCH + 1);
    ALLOCATE(counts, participant->pool, choices->trials / STRETCH + 1);
    for (size_t t = 0, first = 0; t < choices->trials; t++) {
        if (choices->blocks[t] > block) {
            block = choices->blocks[t];
            first = t;
        }
        if (isnan(hits[t]))
            continue;
        sums[(t - first) / STRETCH] += hits[t];
        counts[(t - first) / STRETCH]++;
        points = larger(points, (t - first) / STRETCH + 1);
    }
    if (points == 0)
        return EVOKE_OK;
    TRY(measure_add(participant, name, numbers_sum(sums, points) / numbers_sum(counts, points),
                    error));
    for (size_t i = 0; i < points; i++)
        sums[i] = counts[i] > 0 ? sums[i] / counts[i] : NAN;
    return measure_add_course(
        participant, (time_course){name, (1 + STRETCH) / 2.0, STRETCH, points, sums, true, 0}, NULL,
        error);
}

/* Within a game. */
static evoke_status add_staying(struct participant *participant, const evoke_choices *choices,
                                evoke_error *error)
{
    choice_games games = {0};
    double hits[2] = {0}, chances[2] = {0};
    TRY(games_sort(participant->pool, choices, &games, error));
    for (const choice_game *game = games.items; game < games.items + games.count; game++)
        for (const size_t *t = game->trials, *before = NULL; t < game->trials + game->trial_count;
             t++) {
            const uint32_t offers = choices_offers(choices, *t);
            if (choices->decks[*t] == EVOKE_MISSED)
                continue;
            if (before && could_stay_or_shift(offers, choices->decks[*before])) {
                const bool won = is_win(choices, *before);
                chances[won]++;
                hits[won] += (choices->decks[*t] == choices->decks[*before]) == won;
            }
            before = t;
        }
    TRY(measure_add(participant, "win_stay", chances[1] > 0 ? hits[1] / chances[1] : NAN, error));
    return measure_add(participant, "lose_shift", chances[0] > 0 ? hits[0] / chances[0] : NAN,
                       error);
}

evoke_status measure_bandit(struct participant *participant, evoke_error *error)
{
    if (!participant->chooser.bandit)
        return EVOKE_OK;
    const evoke_choices choices = evoke_behaviour_choices(participant->session->choices);
    const double *best = evoke_behaviour_extra(participant->session->choices, "best");
    double *hits;
    ALLOCATE(hits, participant->pool, choices.trials);
    for (size_t t = 0; t < choices.trials; t++)
        hits[t] = choices.decks[t] == EVOKE_MISSED ? NAN : (double)is_win(&choices, t);
    TRY(add_share(participant, &choices, "win_share", hits, error));
    for (size_t t = 0; t < choices.trials; t++)
        hits[t] = best && best[t] > 0 ? (double)((uint32_t)best[t] >> choices.decks[t] & 1) : NAN;
    TRY(add_share(participant, &choices, "best_share", hits, error));
    return add_staying(participant, &choices, error);
}
