/* The gambling task's own tables: net scores, and each model's view of each trial. */
#include "pipeline/fit/fitting.h"

#include "base/numbers.h"

#include <math.h>

static const char *const deck_names[EVOKE_DECKS] = {"A", "B", "C", "D"};

typedef struct {
    double *scores;
    size_t blocks;
} person_blocks;

static void add_trial(const gambler *who, size_t t, text_buffer *text)
{
    const int deck = who->choices.decks[t];
    text_cell(text, who->name);
    text_cell(text, *who->runs[t] ? who->runs[t] : "1");
    text_count(text, t + 1);
    text_rounded(text, who->onsets[t]);
    text_rounded(text, who->outcome_onsets[t]);
    text_cell(text, deck == EVOKE_MISSED ? NULL : deck_names[deck]);
    text_rounded(text, who->choices.wins[t]);
    text_rounded(text, who->choices.losses[t]);
}

static evoke_status write_choices(const fitting *all, evoke_error *error)
{
    const deck_data *data = all->data;
    text_buffer text =
        fit_table(all->pool, "subject run trial onset outcome_onset choice win loss");
    for (size_t person = 0; person < all->people.count; person++)
        for (size_t t = 0; t < data->read.people.items[person].choices.trials; t++) {
            add_trial(&data->read.people.items[person], t, &text);
            text_end_row(&text);
        }
    return folder_add(all->result.folder, "choices.tsv", &text, error);
}

/* Kinds 0 and 1 are learners and non-learners; the samples follow. */
static bool is_of_kind(const fitting *all, const person_blocks *own, size_t person, size_t kind)
{
    return kind < 2 ? own->blocks > 1 && evoke_is_learner(own->scores, own->blocks) == (kind == 0)
                    : fit_in_sample(all, person, kind - 2);
}

static evoke_status write_learning(const fitting *all, const person_blocks *people,
                                   size_t most_blocks, evoke_error *error)
{
    text_buffer text = fit_table(all->pool, "kind group block n mean sem");
    double *values;
    ALLOCATE(values, all->pool, all->people.count);
    for (size_t kind = 0; kind < 2 + fit_samples(all); kind++)
        for (size_t block = 0; block < most_blocks; block++) {
            size_t count = 0;
            for (size_t person = 0; person < all->people.count; person++)
                if (block < people[person].blocks && is_of_kind(all, &people[person], person, kind))
                    values[count++] = people[person].scores[block];
            if (count == 0)
                break;
            const evoke_summary summary = evoke_summarise(values, count);
            text_cell(&text, kind < 2 ? "learning" : kind == 2 ? "all" : "group");
            text_cell(&text, kind == 0   ? "learners"
                             : kind == 1 ? "non-learners"
                                         : fit_sample_name(all, kind - 2));
            text_count(&text, block + 1);
            text_count(&text, count);
            text_rounded(&text, summary.mean);
            text_rounded(&text, summary.sem);
            text_end_row(&text);
        }
    return most_blocks > 1 ? folder_add(all->result.folder, "learning.tsv", &text, error)
                           : EVOKE_OK;
}

static evoke_status write_net_scores(const fitting *all, size_t most_blocks, evoke_error *error)
{
    const deck_data *data = all->data;
    text_buffer text = {.pool = all->pool};
    person_blocks *people;
    ALLOCATE(people, all->pool, all->people.count);
    text_cells(&text, "subject group trials missed slope learner");
    for (size_t block = 1; block <= most_blocks; block++)
        text_cell(&text, pool_format(all->pool, "block_%zu", block));
    text_end_row(&text);
    for (size_t person = 0; person < all->people.count; person++) {
        const evoke_choices *choices = &data->read.people.items[person].choices;
        person_blocks *own = &people[person];
        size_t missed = 0;
        ALLOCATE(own->scores, all->pool, choices->trials / data->block_trials + 1);
        own->blocks = evoke_net_scores(choices, data->block_trials, own->scores);
        for (size_t t = 0; t < choices->trials; t++)
            missed += choices->decks[t] == EVOKE_MISSED;
        text_cell(&text, all->people.items[person].name);
        text_cell(&text, all->people.items[person].group);
        text_count(&text, choices->trials);
        text_count(&text, missed);
        text_rounded(&text, evoke_net_slope(own->scores, own->blocks));
        text_cell(&text, own->blocks < 2                   ? NULL
                         : is_of_kind(all, own, person, 0) ? "true"
                                                           : "false");
        for (size_t block = 0; block < most_blocks; block++)
            text_rounded(&text, block < own->blocks ? own->scores[block] : NAN);
        text_end_row(&text);
    }
    TRY(folder_add(all->result.folder, "net_scores.tsv", &text, error));
    return write_learning(all, people, most_blocks, error);
}

/* Sums over the choices in one stretch of trials. */
typedef struct {
    double choices, picked[EVOKE_DECKS], predicted[EVOKE_DECKS];
} stretch;

enum { STRETCH_TRIALS = 10 };

static evoke_status trace_person(const fitting *all, size_t model, size_t person, memory_pool *pool,
                                 stretch *stretches, text_buffer *text, evoke_error *error)
{
    const gambler *who = &((const deck_data *)all->data)->read.people.items[person];
    evoke_likelihood *likelihood = NULL;
    evoke_choice_trial *views;
    ALLOCATE(views, pool, who->choices.trials);
    TRY(decks_likelihood(all, model, &who->choices, pool, &likelihood, error));
    TRY(evoke_likelihood_trace(likelihood, fit_at(all, model, person)->best.parameters, views,
                               error));
    for (size_t t = 0; t < who->choices.trials; t++) {
        stretch *sums = &stretches[t / STRETCH_TRIALS];
        add_trial(who, t, text);
        text_rounded(text, views[t].probability);
        text_rounded(text, views[t].value);
        text_rounded(text, views[t].prediction_error);
        text_end_row(text);
        if (who->choices.decks[t] == EVOKE_MISSED)
            continue;
        sums->choices++;
        sums->picked[who->choices.decks[t]]++;
        numbers_add(sums->predicted, views[t].probabilities, EVOKE_DECKS, 1);
    }
    return EVOKE_OK;
}

static evoke_status trace_model(const fitting *all, size_t model, size_t most_trials,
                                memory_pool *pool, text_buffer *predicted, evoke_error *error)
{
    const char *name = all->models.items[model]->name;
    const size_t count = (most_trials + STRETCH_TRIALS - 1) / STRETCH_TRIALS;
    text_buffer text = fit_table(pool, "subject run trial onset outcome_onset choice win loss "
                                       "probability value prediction_error");
    stretch *stretches;
    ALLOCATE(stretches, pool, count);
    TRY(listener_progress(all->job->listener, 1, error));
    for (size_t person = 0; person < all->people.count; person++)
        if (!fit_at(all, model, person)->failure)
            TRY(trace_person(all, model, person, pool, stretches, &text, error));
    for (size_t deck = 0; deck < EVOKE_DECKS; deck++)
        for (size_t i = 0; i < count; i++) {
            text_cell(predicted, name);
            text_cell(predicted, deck_names[deck]);
            text_count(predicted, smaller((i + 1) * STRETCH_TRIALS, most_trials));
            text_rounded(predicted, stretches[i].choices);
            text_rounded(predicted, stretches[i].picked[deck] / stretches[i].choices);
            text_rounded(predicted, stretches[i].predicted[deck] / stretches[i].choices);
            text_end_row(predicted);
        }
    return folder_add(all->result.folder, pool_format(pool, "regressors/%s.tsv", name), &text,
                      error);
}

evoke_status decks_write_tables(fitting *all, evoke_error *error)
{
    const deck_data *data = all->data;
    text_buffer predicted =
        fit_table(all->pool, "model deck last_trial choices observed predicted");
    const size_t empty = predicted.length;
    size_t most_trials = 0;
    for (size_t person = 0; person < all->people.count; person++)
        most_trials = larger(most_trials, data->read.people.items[person].choices.trials);
    TRY(write_choices(all, error));
    TRY(write_net_scores(all, most_trials / data->block_trials, error));
    for (size_t model = 0; model < all->models.count; model++) {
        if (all->models.items[model]->lookahead)
            continue;
        memory_pool pool = {0};
        const evoke_status status = trace_model(all, model, most_trials, &pool, &predicted, error);
        pool_free(&pool);
        TRY(status);
    }
    return predicted.length > empty
               ? folder_add(all->result.folder, "predicted.tsv", &predicted, error)
               : EVOKE_OK;
}
