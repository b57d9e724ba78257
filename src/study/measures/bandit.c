/* How well a bandit was played (docs/bandit-models.md, "Measures"). */
#include "base/numbers.h"
#include "choice/seen.h"
#include "study/measures/measure.h"

#include <math.h>

enum { STRETCH = 5 }; /* trials to a point of a learning curve */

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

static evoke_status add_staying(struct participant *participant, const evoke_choices *choices,
                                evoke_error *error)
{
    seen_choices seen = {0};
    choice_share stay = {0}, shift = {0};
    TRY(seen_add_cards(participant->pool, choices, &seen, error));
    seen_count_staying(&seen, &stay, &shift);
    TRY(measure_add(participant, "win_stay", stay.chances > 0 ? stay.hits / stay.chances : NAN,
                    error));
    return measure_add(participant, "lose_shift",
                       shift.chances > 0 ? shift.hits / shift.chances : NAN, error);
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
        hits[t] = choices.decks[t] == EVOKE_MISSED ? NAN : (double)choices_won(&choices, t);
    TRY(add_share(participant, &choices, "win_share", hits, error));
    for (size_t t = 0; t < choices.trials; t++)
        hits[t] = best && best[t] > 0 ? (double)((uint32_t)best[t] >> choices.decks[t] & 1) : NAN;
    TRY(add_share(participant, &choices, "best_share", hits, error));
    return add_staying(participant, &choices, error);
}
