/* Choices as an onlooker sees them, and the counts of win-stay and lose-shift. */
#ifndef CHOICE_SEEN_H
#define CHOICE_SEEN_H

#include "choice/games.h"

/* One real choice. */
typedef struct {
    size_t stimulus, block, place, option; /* the place is among the choices of its block */
    bool won;
    uint32_t withheld; /* bits */
} seen_choice;
typedef LIST(seen_choice) seen_choices;

typedef struct {
    double hits, chances;
} choice_share;

bool choices_won(const evoke_choices *choices, size_t trial);

/* Adds every trial but the missed ones. */
EVOKE_CHECKED evoke_status seen_add_cards(memory_pool *pool, const evoke_choices *cards,
                                          seen_choices *seen, evoke_error *error);

/* Adds to the two shares. A choice follows the last of its stimulus and block, and counts only if
 * one could both repeat that and leave it. */
void seen_count_staying(const seen_choices *seen, choice_share *win_stay, choice_share *lose_shift);

#endif
