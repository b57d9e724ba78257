#include "choice/seen.h"

#include <math.h>

bool choices_won(const evoke_choices *choices, size_t trial)
{
    return choices->wins[trial] - fabs(choices->losses[trial]) >
           (choices->bandit ? choices->bandit->win_above : 0);
}

evoke_status seen_add_cards(memory_pool *pool, const evoke_choices *cards, seen_choices *seen,
                            evoke_error *error)
{
    for (size_t t = 0; t < cards->trials; t++) {
        if (cards->decks[t] == EVOKE_MISSED)
            continue;
        seen_choice own = {.stimulus = cards->stimuli ? (size_t)cards->stimuli[t] : 0,
                           .block = cards->blocks ? (size_t)cards->blocks[t] : 0,
                           .option = (size_t)cards->decks[t],
                           .won = choices_won(cards, t),
                           .withheld = ~choices_offers(cards, t)};
        if (seen->count && seen->items[seen->count - 1].block == own.block)
            own.place = seen->items[seen->count - 1].place + 1;
        APPEND(*seen, pool, own);
    }
    return EVOKE_OK;
}

void seen_count_staying(const seen_choices *seen, choice_share *win_stay, choice_share *lose_shift)
{
    const seen_choice *last[EVOKE_MOST_STIMULI] = {0};
    for (const seen_choice *own = seen->items; own < seen->items + seen->count; own++) {
        const seen_choice *before = last[own->stimulus];
        const uint32_t offers = ~own->withheld;
        if (before && before->block == own->block && offers >> before->option & 1 &&
            __builtin_popcount(offers) > 1) {
            choice_share *share = before->won ? win_stay : lose_shift;
            share->chances++;
            share->hits += (own->option == before->option) == before->won;
        }
        last[own->stimulus] = own;
    }
}
