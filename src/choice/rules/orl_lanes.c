/* Outcome-representation learning (Haines, Vassileva and Ahn 2018). */
#include "choice/rules/rule.h"

static const evoke_parameter parameters[] = {{"Arew", 0, 1, SMOOTH},
                                             {"Apun", 0, 1, SMOOTH},
                                             {"K", 0, 5, SMOOTH},
                                             {"betaF", -10, 10, SMOOTH},
                                             {"betaP", -10, 10, SMOOTH}};

/* Frequency and perseverance are kept times their weights. */
struct player {
    lanes rates[2]; /* of a loss, and of a gain */
    lanes kept, frequency_weight, fresh_perseverance;
    lanes expectancy[EVOKE_DECKS], frequency[EVOKE_DECKS], perseverance[EVOKE_DECKS];
};

INLINE player begin(const lanes *given)
{
    const lanes kept = lanes_exp(-log(3) * given[2]);
    return (player){.rates = {given[1], given[0]},
                    .kept = kept,
                    .frequency_weight = given[3],
                    .fresh_perseverance = given[4] * kept};
}

INLINE void weigh(const player *p, int options, lanes *logits)
{
    for (int j = 0; j < options; j++)
        logits[j] = p->expectancy[j] + p->frequency[j] + p->perseverance[j];
}

INLINE lanes value(const player *p, int deck)
{
    return p->expectancy[deck];
}

INLINE lanes learn(player *p, const choice_card *card)
{
    const bool gained = card->net >= 0;
    const lanes rate = p->rates[gained], other_rate = p->rates[!gained],
                sign = card->sign * p->frequency_weight, push = other_rate * (sign * (-1.0 / 3));
    lanes frequency = p->frequency[card->deck];
    approach(&frequency, sign, rate);
    for (int j = 0; j < EVOKE_DECKS; j++) {
        p->frequency[j] = p->frequency[j] * (1 - other_rate) + push;
        p->perseverance[j] *= p->kept;
    }
    p->frequency[card->deck] = frequency;
    p->perseverance[card->deck] = p->fresh_perseverance;
    return approach(&p->expectancy[card->deck], lanes_all(card->net), rate);
}

CHOICE_MODEL(orl, .name = "orl", .summary = "outcome-representation learning");
