/* One person's trials, sorted into the games that a rule plays. */
#ifndef CHOICE_GAMES_H
#define CHOICE_GAMES_H

#include "base/pool.h"
#include "choice/kernel.h"

typedef LIST(choice_game) choice_games;

/* In order of stimulus and then of block, and as yet without their cards. */
EVOKE_CHECKED evoke_status games_sort(memory_pool *pool, const evoke_choices *choices,
                                      choice_games *games, evoke_error *error);

/* The options on offer in a trial, as bits. */
uint32_t choices_offers(const evoke_choices *choices, size_t trial);

/* From one of the task's options to its number in a game, and back. */
static inline int game_number(const choice_game *game, int option)
{
    return __builtin_popcount(game->offers & ((UINT32_C(1) << option) - 1));
}
int game_option(const choice_game *game, int number);

/* The game's own options that its trial t does not offer, as bits. */
uint32_t game_withheld(const choice_game *game, const evoke_choices *choices, size_t t);

/* Constant probabilities for each stimulus and set of options on offer. */
EVOKE_CHECKED evoke_status games_baseline(memory_pool *pool, const evoke_choices *choices,
                                          const choice_games *games, evoke_baseline *baseline,
                                          evoke_error *error);

/* Adds to a baseline the choices among one set of `options`, from picks[count]. */
void baseline_add(evoke_baseline *baseline, const unsigned *picks, size_t count, size_t options);

#endif
