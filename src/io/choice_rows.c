#include "io/choice_rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_GAP = 100 };

typedef struct {
    memory_pool *pool;
    choice_data *data;
} sorter;

static int compare_owners(const card_row *a, const card_row *b)
{
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    const int by_group = strcmp(a->group, b->group);
    return by_group ? by_group : strcmp(a->subject, b->subject);
}

static int compare_order(const void *a, const void *b)
{
    const size_t first = ((const card_row *)a)->order, second = ((const card_row *)b)->order;
    return (first > second) - (first < second);
}

static int compare_people(const void *a, const void *b)
{
    const int by_owner = compare_owners(a, b);
    return by_owner ? by_owner : compare_order(a, b);
}

static int compare_trials(const void *a, const void *b)
{
    const double first = ((const card_row *)a)->trial, second = ((const card_row *)b)->trial;
    return first < second ? -1 : first > second ? 1 : compare_order(a, b);
}

/* How many trials were skipped before a card. A long jump is a change of numbering. */
static size_t gap_before(const card_row *card)
{
    const double gap = card->trial - card[-1].trial - 1;
    return gap > 0 && gap < MOST_GAP && strcmp(card->run, card[-1].run) == 0 ? (size_t)gap : 0;
}

/* Orders each run by its trial numbers, and counts the trials, skipped ones included. */
static evoke_status order_trials(card_row *cards, size_t count, size_t *trials, evoke_error *error)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(cards[end].run, cards[first].run) == 0)
            end++;
        qsort(cards + first, end - first, sizeof *cards, compare_trials);
    }
    *trials = count;
    for (const card_row *card = cards + 1; card < cards + count; card++) {
        if (card->trial == card[-1].trial && strcmp(card->run, card[-1].run) == 0)
            return REFUSE(error,
                          "%s:%zu: '%s' has trial %g here and on line %zu; give each person and "
                          "session an id, or name a column of runs with --columns run=HEADING",
                          card->path, card->line, card->subject, card->trial, card[-1].line);
        *trials += gap_before(card);
    }
    if (*trials > EVOKE_MOST_CHOICES)
        return REFUSE(error, "%s: '%s' has %zu trials and the limit is %d", cards->path,
                      cards->subject, *trials, EVOKE_MOST_CHOICES);
    return EVOKE_OK;
}

static evoke_status add_person(sorter *from, card_row *cards, size_t count, evoke_error *error)
{
    memory_pool *pool = from->pool;
    gambler who = {.name = cards->subject,
                   .group = *cards->group ? cards->group : NULL,
                   .source = path_stem(pool, cards->path)};
    size_t trials = 0;
    int *decks;
    double *wins, *losses;
    TRY(order_trials(cards, count, &trials, error));
    ALLOCATE(decks, pool, trials);
    ALLOCATE(wins, pool, trials);
    ALLOCATE(losses, pool, trials);
    ALLOCATE(who.onsets, pool, trials);
    ALLOCATE(who.outcome_onsets, pool, trials);
    ALLOCATE(who.runs, pool, trials);
    for (size_t i = 0, t = 0; i < count; i++)
        for (size_t left = 1 + (i ? gap_before(&cards[i]) : 0); left-- > 0; t++) {
            decks[t] = left ? EVOKE_MISSED : cards[i].deck;
            wins[t] = decks[t] == EVOKE_MISSED ? NAN : cards[i].win;
            losses[t] = decks[t] == EVOKE_MISSED ? NAN : cards[i].loss;
            who.onsets[t] = left ? NAN : cards[i].onset;
            who.outcome_onsets[t] = left ? NAN : cards[i].outcome_onset;
            who.runs[t] = cards[i].run;
        }
    who.choices = (evoke_choices){trials, decks, wins, losses};
    APPEND(from->data->people, pool, who);
    return EVOKE_OK;
}

/* People keep the order in which they first appear. */
static evoke_status gather_people(sorter *from, card_row *cards, size_t count, evoke_error *error)
{
    struct span {
        size_t first, count;
    } * by_order;
    ALLOCATE(by_order, from->pool, count);
    qsort(cards, count, sizeof *cards, compare_people);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_owners(&cards[end], &cards[first]) == 0)
            end++;
        by_order[cards[first].order] = (struct span){first, end - first};
    }
    for (size_t i = 0; i < count; i++)
        if (by_order[i].count)
            TRY(add_person(from, cards + by_order[i].first, by_order[i].count, error));
    return EVOKE_OK;
}

static evoke_status find_repeat(const sorter *from, const char **repeated, evoke_error *error)
{
    const size_t count = from->data->people.count;
    const char **names;
    ALLOCATE(names, from->pool, count);
    for (size_t i = 0; i < count; i++)
        names[i] = from->data->people.items[i].name;
    *repeated = names_find_repeat(names, count);
    return EVOKE_OK;
}

static evoke_status make_names_unique(sorter *from, const evoke_listener *listener,
                                      evoke_error *error)
{
    const char *repeated = NULL, *still = NULL;
    gambler *people = from->data->people.items;
    TRY(find_repeat(from, &repeated, error));
    if (!repeated)
        return EVOKE_OK;
    for (gambler *who = people; who < people + from->data->people.count; who++)
        who->name =
            pool_format(from->pool, "%s:%s",
                        from->data->files > 1 || !who->group ? who->source : who->group, who->name);
    TRY(find_repeat(from, &still, error));
    if (still)
        return REFUSE(error, "'%s' comes twice; give each file once, and each person an id", still);
    listener_notice(listener,
                    "'%s' is in more than one %s. Each is taken to be a different person, and all "
                    "are named like '%s'.",
                    repeated, from->data->files > 1 ? "file" : "group", people->name);
    return EVOKE_OK;
}

evoke_status choice_rows_sort(memory_pool *pool, card_row *cards, size_t count,
                              const evoke_listener *listener, choice_data *data, evoke_error *error)
{
    sorter from = {pool, data};
    TRY(gather_people(&from, cards, count, error));
    return make_names_unique(&from, listener, error);
}
