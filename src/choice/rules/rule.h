/* The frame of a choice model. A model's file defines `struct player`, `parameters` and the four
 * functions declared here, and ends with CHOICE_MODEL; its name then goes in list.c.
 * Scoring, tracing and simulating all run that one definition. */
#ifndef CHOICE_RULES_RULE_H
#define CHOICE_RULES_RULE_H

#include "base/error.h"
#include "base/lanes.h"
#include "base/numbers.h"
#include "choice/kernel.h"

enum { SMOOTH, JUMPS }; /* how the likelihood depends on a parameter */

typedef struct player player;

/* The state before a game's first trial, from parameters in the order of their list. */
INLINE player begin(const lanes *given);
/* z: a deck's probability is proportional to e^z. */
INLINE void weigh(const player *p, int options, lanes *logits);
/* What the player expects of a deck. */
INLINE lanes value(const player *p, int deck);
/* Returns the prediction error. */
INLINE lanes learn(player *p, const choice_card *card);

/* The delta rule. Returns the prediction error. */
INLINE lanes approach(lanes *estimate, lanes target, lanes rate)
{
    const lanes gap = target - *estimate;
    *estimate += rate * gap;
    return gap;
}

/* 1 if j is the option, which may be -1, and else 0. A table spares a branch. */
INLINE double is_option(int j, int option)
{
    static const double ones[2 * EVOKE_MOST_OPTIONS + 1] = {[EVOKE_MOST_OPTIONS] = 1};
    return (ones + EVOKE_MOST_OPTIONS - option)[j];
}

/* Every deck's trace fades, and that of the deck picked gains. */
INLINE void fade_and_add(lanes *traces, lanes kept, const choice_card *card, lanes gain)
{
    for (int j = 0; j < card->options; j++)
        traces[j] = traces[j] * kept + gain * is_option(j, card->deck);
}

/* values[card->deck]. Weights in place of an index let a player stay in registers. */
INLINE lanes of_chosen(const lanes *values, const choice_card *card)
{
    lanes sum = values[0] * is_option(0, card->deck);
    for (int j = 1; j < card->options; j++)
        sum += values[j] * is_option(j, card->deck);
    return sum;
}

/* The delta rule for the option chosen. */
INLINE lanes approach_chosen(lanes *estimates, const choice_card *card, lanes target, lanes rate)
{
    const lanes gap = target - of_chosen(estimates, card);
    for (int j = 0; j < card->options; j++)
        approach(&estimates[j], target, rate * is_option(j, card->deck));
    return gap;
}

INLINE void withhold(lanes *logits, uint32_t withheld)
{
    for (; withheld; withheld &= withheld - 1)
        logits[__builtin_ctz(withheld)] = lanes_all(-1e300);
}

/* Gives the chosen logit less the greatest, and the same for all but the greatest in `lesser`. */
INLINE lanes sort_logits(const player *p, const choice_card *card, bool withholds, lanes *lesser)
{
    lanes z[EVOKE_MOST_OPTIONS];
    z[0] = lanes_all(0); /* the compiler cannot see that there is always an option */
    weigh(p, card->options, z);
    if (withholds)
        withhold(z, card->withheld);
    lanes greatest = z[0], others[EVOKE_MOST_OPTIONS];
    for (int j = 1; j < card->options; j++) {
        others[j] = lanes_min(greatest, z[j]);
        greatest = lanes_max(greatest, z[j]);
    }
    for (int j = 1; j < card->options; j++)
        lesser[j - 1] = others[j] - greatest;
    return of_chosen(z, card) - greatest;
}

/* Trials are taken a run at a time. Learning is a chain, but the exponentials of a run are
 * independent and so overlap; and the run needs one logarithm, of a product of at most 4^RUN. With
 * lapses the chances of the choices are multiplied too, and rescaled before they can underflow. */
INLINE lanes score_game(player *p, const lanes *given, const choice_game *game, int options,
                        bool withholds, const evoke_choice_model *model)
{
    enum { RUN = 96, ROOM = 3 * RUN };
    const size_t others = (size_t)options - 1, run = ROOM / larger(others, 3);
    const lanes lapse = given[model->dimensions - 1];
    lanes loglik = lanes_all(0);
    for (size_t start = 0; start < game->card_count; start += run) {
        const choice_card *cards = game->cards + start;
        const size_t length = smaller(run, game->card_count - start);
        lanes lesser[ROOM], powers[ROOM], gaps[RUN], product = lanes_all(1), chances = lanes_all(1);
        for (size_t t = 0; t < length; t++) {
            choice_card card = cards[t];
            card.options = options; /* which the compiler may know */
            if (model->lookahead)
                learn(p, &card);
            const lanes gap = sort_logits(p, &card, withholds, lesser + t * others);
            if (model->lapses)
                gaps[t] = gap;
            else
                loglik += gap;
            if (!model->lookahead)
                learn(p, &card);
        }
        lanes_exp_each(lesser, length * others, powers);
        for (size_t t = 0; t < length; t++) {
            lanes sum = lanes_all(1), chosen = lanes_all(1);
            for (size_t j = 0; j < others; j++) {
                const size_t i = t * others + j;
                sum += powers[i];
                if (model->lapses)
                    chosen = lanes_select((lane_mask)(lesser[i] == gaps[t]), powers[i], chosen);
            }
            product *= sum;
            if (!model->lapses)
                continue;
            const double each =
                1.0 / (options - (withholds ? __builtin_popcount(cards[t].withheld) : 0));
            chances *= (1 - lapse) * chosen + ((lapse * each) * sum + 1e-70);
            if (t % 4 == 3)
                chances = lanes_shed_exponent(chances, &loglik);
        }
        loglik += lanes_log(chances) - lanes_log(product);
    }
    return loglik;
}

/* The usual numbers of options each get code of their own. */
INLINE lanes score_any_game(player *p, const lanes *given, const choice_game *game,
                            const evoke_choice_model *model)
{
    const int options = game->withholds ? 0 : game->options;
    if (model->needs == EVOKE_GAMBLING_ONLY || options == EVOKE_DECKS)
        return score_game(p, given, game, EVOKE_DECKS, false, model);
    if (options == 2)
        return score_game(p, given, game, 2, false, model);
    if (options == 3)
        return score_game(p, given, game, 3, false, model);
    return score_game(p, given, game, game->options, true, model);
}

/* Lanes past the last point repeat it. */
INLINE void load_points(lanes *given, const double *points, size_t count, size_t dimensions)
{
    for (size_t k = 0; k < dimensions; k++) {
        double column[LANES];
        for (size_t lane = 0; lane < LANES; lane++)
            column[lane] = points[smaller(lane, count - 1) * dimensions + k];
        given[k] = lanes_load(column);
    }
}

INLINE void view_probabilities(const player *p, int options, uint32_t withheld, double lapse,
                               evoke_choice_trial *view)
{
    lanes logits[EVOKE_MOST_OPTIONS];
    weigh(p, options, logits);
    withhold(logits, withheld);
    for (int j = 0; j < options; j++)
        view->probabilities[j] = logits[j][0];
    numbers_softmax(view->probabilities, (size_t)options);
    for (int j = 0; lapse > 0 && j < options; j++)
        if (!(withheld >> j & 1))
            view->probabilities[j] +=
                lapse * (1.0 / (options - __builtin_popcount(withheld)) - view->probabilities[j]);
}

INLINE void play_game(player *p, const lanes *given, choice_table *table,
                      const evoke_choice_model *model)
{
    const int options = model->needs == EVOKE_GAMBLING_ONLY ? EVOKE_DECKS : table->game->options;
    const double lapse = model->lapses ? given[model->dimensions - 1][0] : 0;
    evoke_choice_trial view;
    for (size_t t = 0; t < table->game->trial_count; t++) {
        const uint32_t withheld = table->withheld(table, t);
        view.probability = view.value = view.prediction_error = NAN;
        for (int j = 0; j < options; j++)
            view.values[j] = value(p, j)[0];
        view_probabilities(p, options, withheld, lapse, &view);
        const choice_card *dealt = table->deal(table, t, &view);
        if (dealt) {
            choice_card card = *dealt;
            card.options = options;
            view.prediction_error = learn(p, &card)[0];
            if (model->lookahead)
                view_probabilities(p, options, withheld, lapse, &view);
            view.probability = view.probabilities[card.deck];
            view.value = view.values[card.deck];
        }
        if (table->show)
            table->show(table, t, &view);
    }
}

/* The arguments after `symbol` set the fields of evoke_choice_model. */
#define CHOICE_MODEL(symbol, ...)                                                                  \
    extern const choice_kernel KERNEL(symbol);                                                     \
    static void symbol##_score(const choice_game *games, size_t game_count, const double *points,  \
                               size_t count, double *logliks)                                      \
    {                                                                                              \
        for (size_t i = 0; i < count; i += LANES) {                                                \
            lanes given[COUNT_OF(parameters)];                                                     \
            load_points(given, points + i * COUNT_OF(given), count - i, COUNT_OF(given));          \
            lanes sum = lanes_all(0);                                                              \
            for (size_t g = 0; g < game_count; g++) {                                              \
                player p = begin(given);                                                           \
                sum += score_any_game(&p, given, &games[g], &KERNEL(symbol).model);                \
            }                                                                                      \
            memcpy(logliks + i, &sum, smaller(LANES, count - i) * sizeof *logliks);                \
        }                                                                                          \
    }                                                                                              \
    static void symbol##_play(const double *point, choice_table *table)                            \
    {                                                                                              \
        lanes given[COUNT_OF(parameters)];                                                         \
        load_points(given, point, 1, COUNT_OF(given));                                             \
        player p = begin(given);                                                                   \
        play_game(&p, given, table, &KERNEL(symbol).model);                                        \
    }                                                                                              \
    const choice_kernel KERNEL(symbol) = {                                                         \
        {.dimensions = COUNT_OF(parameters), .parameters = parameters, __VA_ARGS__},               \
        symbol##_score,                                                                            \
        symbol##_play}

#endif
