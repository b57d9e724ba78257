#include "study/fit/checks.h"

#include "base/numbers.h"

#include <math.h>

enum { MOST_STIMULI_SHOWN = 12 };

/* A trial wins if the model prefers what came after the choice; a decision, if it was rewarded. */
static bool step_wins(const evoke_chooser *chooser, const evoke_behaviour *behaviour, size_t step)
{
    const evoke_model *model = chooser->trials->model;
    const double *rewards = evoke_behaviour_extra(behaviour, "reward");
    double utility = 0;
    if (chooser->kind == EVOKE_IN_EPISODES)
        return rewards && rewards[step] > 0;
    while (++step < behaviour->steps && behaviour->epoch[step] > 0)
        for (size_t g = 0; g < behaviour->modalities; g++) {
            const size_t count = model->shape.outcomes[g];
            const int outcome = behaviour->outcomes[step * behaviour->modalities + g];
            const double *liking = model->arrays[EVOKE_C][g];
            if (liking && outcome >= 0) {
                liking += behaviour->epoch[step] * count;
                utility += liking[outcome] - numbers_sum(liking, count) / (double)count;
            }
        }
    return utility > 1e-9;
}

/* Each epoch of a model's trial counts as a stimulus. */
static evoke_status see_steps(memory_pool *pool, const evoke_chooser *chooser,
                              const evoke_behaviour *behaviour, seen_choices *seen,
                              evoke_error *error)
{
    const evoke_shape *shape = &chooser->trials->model->shape;
    for (size_t step = 0; step < behaviour->steps; step++) {
        const size_t action =
            evoke_shape_joint_action(shape, behaviour->actions + step * behaviour->factors);
        if (action != SIZE_MAX && behaviour->epoch[step] + 1 < shape->epochs)
            APPEND(*seen, pool,
                   (seen_choice){behaviour->epoch[step], 0, behaviour->trial[step], action,
                                 step_wins(chooser, behaviour, step), 0});
    }
    return EVOKE_OK;
}

static evoke_status see(memory_pool *pool, const evoke_chooser *chooser,
                        const evoke_behaviour *behaviour, seen_choices *seen, evoke_error *error)
{
    seen->count = 0;
    if (chooser->kind != EVOKE_AT_DECKS && !chooser->bandit)
        return see_steps(pool, chooser, behaviour, seen, error);
    const evoke_choices cards = evoke_behaviour_choices(behaviour);
    return seen_add_cards(pool, &cards, seen, error);
}

static void tally(const model_checks *checks, const seen_choices *seen, choice_share *shares)
{
    for (const seen_choice *own = seen->items; own < seen->items + seen->count; own++) {
        const size_t stretch = smaller(own->place * checks->stretches / checks->longest,
                                       checks->stretches - 1),
                     stimulus = checks->stimuli > 1 ? own->stimulus : 0;
        for (size_t option = 0; option < checks->options; option++)
            shares[check_of_choice(checks, stimulus, option, stretch)].chances++;
        shares[check_of_choice(checks, stimulus, own->option, stretch)].hits++;
        shares[check_of_wins(checks, stretch)].chances++;
        shares[check_of_wins(checks, stretch)].hits += own->won;
    }
    seen_count_staying(seen, &shares[check_of_staying(checks, true)],
                       &shares[check_of_staying(checks, false)]);
}

/* Counts are whole, so the order in which people are added does not matter. */
static void hand_in(const struct fitting *fitting, size_t person, const model_checks *checks,
                    const choice_share *shares)
{
    const size_t samples = fit_samples(fitting);
#pragma omp critical(evoke_fit_checks)
    for (size_t sample = 0; sample < samples; sample++)
        for (size_t r = 0; r <= CHECK_REPLICATES && fit_in_sample(fitting, person, sample); r++)
            for (size_t i = 0; i < checks->count; i++) {
                choice_share *sum = &checks->shares[(r * samples + sample) * checks->count + i];
                sum->hits += shares[r * checks->count + i].hits;
                sum->chances += shares[r * checks->count + i].chances;
            }
}

static evoke_status check_person(const struct fitting *fitting, fit_case which,
                                 const model_checks *checks, memory_pool *pool, evoke_error *error)
{
    const person_fit *fit = fit_at(fitting, which.model, which.person);
    const size_t n = fitting->models.items[which.model]->dimensions;
    const evoke_behaviour *played[1 + CHECK_REPLICATES] = {
        fitting->people.items[which.person].behaviour};
    evoke_random random = fit_stream(fitting, which, DRAWS_CHECKS);
    double points[CHECK_REPLICATES * EVOKE_MOST_PARAMETERS];
    seen_choices seen = {0};
    choice_share *shares;
    ALLOCATE(shares, pool, COUNT_OF(played) * checks->count);
    for (size_t r = 0; r < CHECK_REPLICATES; r++)
        numbers_copy(points + r * n, fit->points ? fit->points + r * n : fit->best.parameters, n);
    TRY(fit_simulate(fitting, which, points, CHECK_REPLICATES, &random, pool, played + 1, error));
    for (size_t r = 0; r < COUNT_OF(played); r++) {
        TRY(see(pool, fit->chooser, played[r], &seen, error));
        tally(checks, &seen, shares + r * checks->count);
    }
    hand_in(fitting, which.person, checks, shares);
    return EVOKE_OK;
}

static const char *name_action(memory_pool *pool, const evoke_model *model, size_t action)
{
    text_buffer text = {.pool = pool};
    for (size_t f = 0; f < model->shape.factors; action /= model->shape.actions[f++])
        if (model->shape.actions[f] > 1)
            text_add(&text, "%s%s", text.length ? " " : "",
                     model->labels.action[f][action % model->shape.actions[f]]);
    return text_string(&text);
}

static evoke_status name_shares(const struct fitting *fitting, const evoke_chooser *chooser,
                                model_checks *checks, evoke_error *error)
{
    memory_pool *pool = fitting->pool;
    const evoke_bandit *bandit = chooser->bandit;
    const evoke_model *model =
        chooser->kind == EVOKE_AT_DECKS || bandit ? NULL : chooser->trials->model;
    checks->options = model    ? evoke_shape_joint_actions(&model->shape)
                      : bandit ? bandit->options
                               : EVOKE_DECKS;
    checks->stimuli = bandit                                      ? bandit->stimuli
                      : model && chooser->kind == EVOKE_IN_TRIALS ? model->shape.epochs - 1
                                                                  : 1;
    checks->stimuli = checks->stimuli > MOST_STIMULI_SHOWN ? 1 : checks->stimuli;
    for (size_t i = 0; i < smaller(checks->options, EVOKE_MOST_OPTIONS); i++)
        APPEND(checks->option_names, pool,
               model ? name_action(pool, model, i) : fit_option_name(fitting, (int)i));
    for (size_t i = 0; checks->stimuli > 1 && i < checks->stimuli; i++)
        APPEND(checks->stimulus_names, pool,
               bandit ? bandit->stimulus_names[i] : pool_format(pool, "epoch %zu", i + 1));
    return EVOKE_OK;
}

evoke_status fit_check(struct fitting *fitting, size_t model, model_checks *checks,
                       evoke_error *error)
{
    const evoke_chooser *chooser = fit_at(fitting, model, 0)->chooser;
    shared_progress progress = {.listener = fitting->job->listener, .done = 1, .total = 1};
    seen_choices seen = {0};
    *checks = (model_checks){.longest = 1};
    TRY(name_shares(fitting, chooser, checks, error));
    if (fitting->models.items[model]->lookahead || checks->options > EVOKE_MOST_OPTIONS ||
        (chooser->trial_count && chooser->trials->model->lower))
        return EVOKE_OK;
    for (size_t person = 0; person < fitting->people.count; person++) {
        TRY(see(fitting->pool, chooser, fitting->people.items[person].behaviour, &seen, error));
        for (size_t i = 0; i < seen.count; i++)
            checks->longest = larger(checks->longest, seen.items[i].place + 1);
    }
    checks->stretches = smaller(checks->longest, CHECK_STRETCHES);
    checks->count = check_of_staying(checks, false) + 1;
    ALLOCATE(checks->shares, fitting->pool,
             (1 + CHECK_REPLICATES) * fit_samples(fitting) * checks->count);
#pragma omp parallel for schedule(dynamic) num_threads(fitting->job->threads)
    for (size_t person = 0; person < fitting->people.count; person++) {
        memory_pool pool = {0};
        evoke_error failure;
        evoke_status status = progress_check(&progress, &failure);
        if (status == EVOKE_OK && !fit_at(fitting, model, person)->failure)
            status = check_person(fitting, (fit_case){model, person}, checks, &pool, &failure);
        /* Whoever cannot be simulated is on neither side. */
        progress_report(&progress, person, 0, status == EVOKE_BAD_INPUT ? EVOKE_OK : status,
                        &failure);
        pool_free(&pool);
    }
    return progress_result(&progress, error);
}
