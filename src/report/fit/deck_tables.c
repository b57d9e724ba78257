/* The tables of the gambling task or a bandit: choices, net scores, and each rule's view of a
 * trial. */
#include "report/fit/report.h"

#include "base/numbers.h"
#include "report/rows.h"

#include <math.h>

RELEASER(evoke_likelihood_free)

typedef struct {
    double *scores;
    size_t blocks;
} person_blocks;

static const char *trial_columns(const struct fitting *fitting)
{
    const evoke_bandit *bandit = fitting->files->bandit;
    return pool_format(fitting->pool, "subject run trial onset outcome_onset choice win loss%s%s",
                       bandit ? " block offered" : "",
                       bandit && bandit->stimulus_names ? " stimulus" : "");
}

static void add_trial(const struct fitting *fitting, const fit_participant *participant, size_t t,
                      text_buffer *text)
{
    const evoke_behaviour *cards = participant->behaviour;
    const evoke_choices choices = evoke_behaviour_choices(cards);
    const int deck = choices.decks[t];
    text_cell(text, participant->name);
    text_cell(text, cards->runs[cards->run[t]].name);
    text_count(text, t + 1);
    text_rounded(text, cards->onset[t]);
    text_rounded(text, evoke_behaviour_extra(cards, "outcome_onset")[t]);
    text_cell(text, deck == EVOKE_MISSED ? NULL : fit_option_name(fitting, deck));
    text_rounded(text, choices.wins[t]);
    text_rounded(text, choices.losses[t]);
    if (choices.bandit)
        rows_add_bandit(text, &choices, t);
}

static evoke_status write_choices(const struct fitting *fitting, evoke_error *error)
{
    text_buffer text = fit_table(fitting->pool, trial_columns(fitting));
    for (size_t person = 0; person < fitting->people.count; person++)
        for (size_t t = 0; t < fitting->people.items[person].behaviour->steps; t++) {
            add_trial(fitting, &fitting->people.items[person], t, &text);
            text_end_row(&text);
        }
    return folder_add(fitting->folder, "choices.tsv", &text, error);
}

/* Kinds 0 and 1 are learners and non-learners; the samples follow. */
static bool is_of_kind(const struct fitting *fitting, const person_blocks *own, size_t person,
                       size_t kind)
{
    return kind < 2 ? own->blocks > 1 && evoke_is_learner(own->scores, own->blocks) == (kind == 0)
                    : fit_in_sample(fitting, person, kind - 2);
}

static evoke_status write_learning(const struct fitting *fitting, const person_blocks *people,
                                   size_t most_blocks, evoke_error *error)
{
    text_buffer text = fit_table(fitting->pool, "kind group block n mean sem");
    double *values;
    ALLOCATE(values, fitting->pool, fitting->people.count);
    for (size_t kind = 0; kind < 2 + fit_samples(fitting); kind++)
        for (size_t block = 0; block < most_blocks; block++) {
            size_t count = 0;
            for (size_t person = 0; person < fitting->people.count; person++)
                if (block < people[person].blocks &&
                    is_of_kind(fitting, &people[person], person, kind))
                    values[count++] = people[person].scores[block];
            if (count == 0)
                break;
            const evoke_summary summary = evoke_summarise(values, count);
            text_cell(&text, kind < 2 ? "learning" : kind == 2 ? "all" : "group");
            text_cell(&text, kind == 0   ? "learners"
                             : kind == 1 ? "non-learners"
                                         : fit_sample_name(fitting, kind - 2));
            text_count(&text, block + 1);
            text_count(&text, count);
            text_rounded(&text, summary.mean);
            text_rounded(&text, summary.sem);
            text_end_row(&text);
        }
    return most_blocks > 1 ? folder_add(fitting->folder, "learning.tsv", &text, error) : EVOKE_OK;
}

static evoke_status write_net_scores(const struct fitting *fitting, size_t most_blocks,
                                     evoke_error *error)
{
    text_buffer text = {.pool = fitting->pool};
    person_blocks *people;
    ALLOCATE(people, fitting->pool, fitting->people.count);
    text_cells(&text, "subject group trials missed slope learner");
    for (size_t block = 1; block <= most_blocks; block++)
        text_cell(&text, pool_format(fitting->pool, "block_%zu", block));
    text_end_row(&text);
    for (size_t person = 0; person < fitting->people.count; person++) {
        const evoke_choices cards =
                                evoke_behaviour_choices(fitting->people.items[person].behaviour),
                            *choices = &cards;
        person_blocks *own = &people[person];
        size_t missed = 0;
        ALLOCATE(own->scores, fitting->pool, choices->trials / fitting->block_trials + 1);
        own->blocks = evoke_net_scores(choices, fitting->block_trials, own->scores);
        for (size_t t = 0; t < choices->trials; t++)
            missed += choices->decks[t] == EVOKE_MISSED;
        text_cell(&text, fitting->people.items[person].name);
        text_cell(&text, fitting->people.items[person].group);
        text_count(&text, choices->trials);
        text_count(&text, missed);
        text_rounded(&text, evoke_net_slope(own->scores, own->blocks));
        text_cell(&text, own->blocks < 2                       ? NULL
                         : is_of_kind(fitting, own, person, 0) ? "true"
                                                               : "false");
        for (size_t block = 0; block < most_blocks; block++)
            text_rounded(&text, block < own->blocks ? own->scores[block] : NAN);
        text_end_row(&text);
    }
    TRY(folder_add(fitting->folder, "net_scores.tsv", &text, error));
    return write_learning(fitting, people, most_blocks, error);
}

/* Sums over the choices in one stretch of trials. */
typedef struct {
    double choices, picked[EVOKE_DECKS], predicted[EVOKE_DECKS];
} stretch;

enum { STRETCH_TRIALS = 10 };

static evoke_status trace_person(const struct fitting *fitting, size_t model, size_t person,
                                 memory_pool *pool, stretch *stretches, text_buffer *text,
                                 evoke_error *error)
{
    const fit_participant *participant = &fitting->people.items[person];
    const evoke_choices choices = evoke_behaviour_choices(participant->behaviour);
    evoke_likelihood *likelihood = NULL;
    evoke_choice_trial *views;
    ALLOCATE(views, pool, choices.trials);
    TRY(evoke_likelihood_new(fitting->models.items[model], &choices,
                             fit_at(fitting, model, person)->chooser->payscale, fitting->job->isa,
                             &likelihood, error));
    TRY(pool_adopt(pool, likelihood, evoke_likelihood_free_release, error));
    TRY(evoke_likelihood_trace(likelihood, fit_at(fitting, model, person)->best.parameters, views,
                               error));
    for (size_t t = 0; t < choices.trials; t++) {
        stretch *sums = &stretches[t / STRETCH_TRIALS];
        add_trial(fitting, participant, t, text);
        text_rounded(text, views[t].probability);
        text_rounded(text, views[t].value);
        text_rounded(text, views[t].prediction_error);
        text_end_row(text);
        if (choices.decks[t] == EVOKE_MISSED || choices.bandit)
            continue;
        sums->choices++;
        sums->picked[choices.decks[t]]++;
        numbers_add(sums->predicted, views[t].probabilities, EVOKE_DECKS, 1);
    }
    return EVOKE_OK;
}

static evoke_status trace_model(const struct fitting *fitting, size_t model, size_t most_trials,
                                memory_pool *pool, text_buffer *predicted, evoke_error *error)
{
    const char *name = fitting->models.items[model]->name;
    const size_t count = (most_trials + STRETCH_TRIALS - 1) / STRETCH_TRIALS;
    text_buffer text = fit_table(
        pool, pool_format(pool, "%s probability value prediction_error", trial_columns(fitting)));
    stretch *stretches;
    ALLOCATE(stretches, pool, count);
    TRY(listener_progress(fitting->job->listener, 1, error));
    for (size_t person = 0; person < fitting->people.count; person++)
        if (!fit_at(fitting, model, person)->failure)
            TRY(trace_person(fitting, model, person, pool, stretches, &text, error));
    for (int deck = 0; !fitting->files->bandit && deck < EVOKE_DECKS; deck++)
        for (size_t i = 0; i < count; i++) {
            text_cell(predicted, name);
            text_cell(predicted, fit_option_name(fitting, deck));
            text_count(predicted, smaller((i + 1) * STRETCH_TRIALS, most_trials));
            text_rounded(predicted, stretches[i].choices);
            text_rounded(predicted, stretches[i].picked[deck] / stretches[i].choices);
            text_rounded(predicted, stretches[i].predicted[deck] / stretches[i].choices);
            text_end_row(predicted);
        }
    return folder_add(fitting->folder, pool_format(pool, "regressors/%s.tsv", name), &text, error);
}

/* The pipeline that leads the engine through each person's cards at their fitted parameters. */
static evoke_status write_imaging(struct fitting *fitting, size_t model, evoke_error *error)
{
    memory_pool *pool = fitting->pool;
    node *groups = node_new(pool, NODE_MAP);
    text_buffer text = {.pool = pool};
    bool timed = false;
    for (size_t i = 0; i < fitting->people.count; i++) {
        const char *group = fitting->people.items[i].group;
        timed |= evoke_behaviour_is_timed(fitting->people.items[i].behaviour);
        if (!fit_at(fitting, model, i)->failure)
            node_put(pool, groups,
                     group                   ? group
                     : fitting->groups.count ? UNGROUPED
                                             : "participants",
                     node_new(pool, NODE_MAP));
    }
    text_add(
        &text,
        "# Each person's predicted LFP and BOLD, from their choices and fitted aif parameters.\n"
        "# These predictions have not been tested against recordings.\n\n"
        "name: fit-imaging\n"
        "task: {type: %s, choices: choices.tsv, payscale: %s%s}\n"
        "agent: {player: aif, parameters: participants/aif.tsv}\n"
        "lfp: {}\nbold: {}\n%s"
        "# scan: {tr: 2, scans: 400}    # for regressors with a row for each scan\n"
        "figures: {panels: [%serp, bold, amplitude]}\ngroups: ",
        fitting->files->bandit ? "bandit" : "igt", format_number(pool, fitting->payscale, 15),
        fitting->files->layout.trust_decks ? ", trust_decks: true" : "",
        timed
            ? "timing: {after_s: 20}\n"
            : "# The data gave no onsets, so cards come back to back unless this says otherwise:\n"
              "# timing: {between_episodes_s: [3, 7], after_s: 20}\n",
        fitting->files->bandit ? "" : "net_score, ");
    TRY(json_write(&text, groups, false, error));
    text_add(&text, "\n");
    APPEND(fitting->findings, pool,
           pool_format(pool, "For each person's LFP and BOLD under aif:  evoke run %s",
                       path_join(pool, fitting->folder->target, "imaging.yaml")));
    return folder_add(fitting->folder, "imaging.yaml", &text, error);
}

evoke_status fit_write_deck_tables(struct fitting *fitting, evoke_error *error)
{
    text_buffer predicted =
        fit_table(fitting->pool, "model deck last_trial choices observed predicted");
    const size_t empty = predicted.length;
    size_t most_trials = 0;
    for (size_t person = 0; person < fitting->people.count; person++)
        most_trials = larger(most_trials, fitting->people.items[person].behaviour->steps);
    TRY(write_choices(fitting, error));
    if (!fitting->files->bandit)
        TRY(write_net_scores(fitting, most_trials / fitting->block_trials, error));
    for (size_t model = 0; model < fitting->models.count; model++) {
        if (text_same_name(fitting->models.items[model]->name, "aif") &&
            !fit_is_slow(fitting, model))
            TRY(write_imaging(fitting, model, error));
        if (fitting->models.items[model]->lookahead || fit_is_slow(fitting, model))
            continue;
        memory_pool pool = {0};
        const evoke_status status =
            trace_model(fitting, model, most_trials, &pool, &predicted, error);
        pool_free(&pool);
        TRY(status);
    }
    return predicted.length > empty
               ? folder_add(fitting->folder, "predicted.tsv", &predicted, error)
               : EVOKE_OK;
}
