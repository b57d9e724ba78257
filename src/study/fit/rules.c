/* The choosers of a fit of the gambling task or a bandit, and the choices that they score. */
#include "study/fit/fitting.h"

#include <math.h>
#include <string.h>

static evoke_status add_model(struct fitting *fitting, const evoke_choice_model *model,
                              evoke_error *error)
{
    for (size_t i = 0; i < fitting->models.count; i++)
        if (fitting->models.items[i] == model)
            return EVOKE_OK;
    APPEND(fitting->models, fitting->pool, model);
    return EVOKE_OK;
}

/* A model file keeps its place as a null, and `paths` lists them in order. */
static evoke_status read_models(struct fitting *fitting, const name_list *names, const char **paths,
                                evoke_error *error)
{
    const evoke_bandit *bandit = fitting->files->bandit;
    const evoke_choice_model *model = NULL;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        if (text_same_name(name, "all")) {
            for (size_t k = 0;
                 (model = bandit ? evoke_bandit_model_at(bandit, k) : evoke_choice_model_at(k)) &&
                 !model->lookahead;
                 k++)
                TRY(add_model(fitting, model, error));
        } else if (!fit_names_file(name)) {
            TRY(bandit ? evoke_bandit_model_find(bandit, name, &model, error)
                       : evoke_choice_model_find(name, &model, error));
            TRY(add_model(fitting, model, error));
        } else if (bandit) {
            APPEND(fitting->models, fitting->pool, NULL);
            *paths++ = name;
        } else
            return REFUSE(error,
                          "%s cannot play the gambling task; fit it alone, or add --task bandit",
                          name);
    }
    return EVOKE_OK;
}

bool fit_names_file(const char *name)
{
    const evoke_choice_model *model = NULL;
    evoke_error unused;
    return evoke_choice_model_find(name, &model, &unused) != EVOKE_OK &&
           evoke_bandit_model_find(NULL, name, &model, &unused) != EVOKE_OK &&
           !text_same_name(name, "all") &&
           (file_in_memory(name) || file_exists(name) || file_shipped(name));
}

/* One person may shun a deck; a sample never does. */
static evoke_status check_decks(const struct fitting *fitting, bool stated, evoke_error *error)
{
    enum { FEWEST_CARDS = 40, FEWEST_PEOPLE = 3 };
    size_t picks[EVOKE_DECKS] = {0}, cards = 0;
    for (size_t i = 0; i < fitting->people.count; i++) {
        const evoke_choices choices = evoke_behaviour_choices(fitting->people.items[i].behaviour);
        for (size_t t = 0; t < choices.trials; t++)
            if (choices.decks[t] != EVOKE_MISSED) {
                picks[choices.decks[t]]++;
                cards++;
            }
    }
    for (int deck = 0; cards >= FEWEST_CARDS && deck < EVOKE_DECKS; deck++)
        if (picks[deck] == 0 && (!stated || fitting->people.count >= FEWEST_PEOPLE))
            return REFUSE(
                error,
                "nobody ever picks deck %c, so this is not the gambling task; add --task bandit%s",
                'A' + deck,
                fitting->people.count < FEWEST_PEOPLE ? ", or --task igt if it is" : "");
    return EVOKE_OK;
}

/* Simulations are played on the data's own payoffs: each deck as the person who dug deepest saw it.
 */
static evoke_status find_schedule(const struct fitting *fitting, evoke_schedule *schedule,
                                  evoke_error *error)
{
    memory_pool *pool = fitting->pool;
    TRY(evoke_schedule_named("bechara", schedule, error));
    for (int deck = 0; deck < EVOKE_DECKS; deck++) {
        evoke_choices deepest = {0};
        size_t most = 0;
        for (size_t i = 0; i < fitting->people.count; i++) {
            const evoke_choices choices =
                evoke_behaviour_choices(fitting->people.items[i].behaviour);
            size_t drawn = 0;
            for (size_t t = 0; t < choices.trials; t++)
                drawn += choices.decks[t] == deck;
            deepest = drawn > most ? choices : deepest;
            most = drawn > most ? drawn : most;
        }
        number_list wins = {0}, losses = {0};
        for (size_t t = 0; t < deepest.trials; t++)
            if (deepest.decks[t] == deck) {
                APPEND(wins, pool, deepest.wins[t]);
                APPEND(losses, pool, deepest.losses[t]);
            }
        if (most)
            schedule->decks[deck] = (evoke_deck){most, most, wins.items, losses.items};
    }
    return EVOKE_OK;
}

/* The models' bounds and aif's classes of outcome suppose wins of about a half to one payscale. */
static evoke_status settle_scale(struct fitting *fitting, section *keys, bool given,
                                 evoke_error *error)
{
    number_list wins_of_a = {0};
    double sum = 0, cards = 0;
    for (size_t i = 0; i < fitting->people.count; i++) {
        const evoke_choices choices = evoke_behaviour_choices(fitting->people.items[i].behaviour);
        for (size_t t = 0; t < choices.trials; t++) {
            sum += choices.decks[t] == EVOKE_MISSED ? 0 : choices.wins[t];
            cards += choices.decks[t] != EVOKE_MISSED;
            if (choices.decks[t] == 0 && choices.wins[t] > 0)
                APPEND(wins_of_a, fitting->pool, choices.wins[t]);
        }
    }
    if (sum >= 0.25 * fitting->payscale * cards && sum <= 2 * fitting->payscale * cards)
        return EVOKE_OK;
    if (given || wins_of_a.count == 0) {
        listener_notice(fitting->job->listener,
                        "The mean win is %s, far from the payscale of %s. Set --payscale to what a "
                        "card of deck A usually wins.",
                        format_number(fitting->pool, sum / cards, 3),
                        format_number(fitting->pool, fitting->payscale, 6));
        return EVOKE_OK;
    }
    fitting->payscale = fit_median(wins_of_a.items, wins_of_a.count);
    node_put(fitting->pool, keys->map, "payscale",
             node_of_number(fitting->pool, fitting->payscale));
    listener_notice(fitting->job->listener,
                    "Payoffs are divided by %s, the median win of deck A; --payscale sets another.",
                    format_number(fitting->pool, fitting->payscale, 6));
    return EVOKE_OK;
}

static evoke_status read_people(struct fitting *fitting, section *keys, bool of_bandit,
                                evoke_error *error)
{
    const char *participants = NULL, *by = NULL;
    name_list paths = {0};
    recordings *all;
    ALLOCATE(all, fitting->pool, 1);
    *all = (recordings){.pool = fitting->pool,
                        .listener = fitting->job->listener,
                        .cards = true,
                        .of_bandit = of_bandit};
    TRY(node_names(fitting->pool, section_get(keys, "data"), &paths, error));
    TRY(section_text(keys, "participants", &participants, error));
    TRY(section_text(keys, "by", &by, error));
    if (by && !participants)
        return REFUSE(error, "--by names a column of --participants, so give that too");
    TRY(layout_read(keys, ".", &all->layout, error));
    TRY(layout_check_task(keys, !of_bandit, of_bandit, error));
    TRY(recordings_load(all, &paths, participants, by, error));
    fitting->files = all;
    fitting->identity = all->identity;
    const bool by_file = all->files.count > 1 && all->people.count >= 3 * all->files.count &&
                         !all->people.items->group && !participants;
    if (by_file)
        listener_notice(all->listener, "Each file holds several people, and is taken as a group; "
                                       "--participants can say otherwise.");
    for (const recording *who = all->people.items; who < all->people.items + all->people.count;
         who++) {
        fit_participant made = {who->name, who->name, recording_group(all, who), who, NULL};
        if (by_file && !made.group)
            made.group = path_stem(fitting->pool, who->runs.items->file->path);
        TRY(recording_read(all, who, &(evoke_chooser){.kind = EVOKE_AT_DECKS}, &(run_lengths){0},
                           &made.behaviour, error));
        APPEND(fitting->people, fitting->pool, made);
    }
    return EVOKE_OK;
}

/* A given payscale serves every rule. */
static double payscale_of(const struct fitting *fitting, const evoke_choice_model *rule, bool given)
{
    const evoke_bandit *bandit = fitting->files->bandit;
    return bandit && rule && !given ? evoke_bandit_payscale(bandit, rule) : fitting->payscale;
}

/* Such as "200 (3000 for kalman)". No one payscale is recorded for rules that differ in it. */
static const char *note_payscales(const struct fitting *fitting, section *keys, bool given)
{
    memory_pool *pool = fitting->pool;
    text_buffer text = {.pool = pool};
    text_add(&text, "%s", format_number(pool, fitting->payscale, 6));
    for (size_t i = 0; i < fitting->models.count; i++) {
        const evoke_choice_model *rule = fitting->models.items[i];
        const double own = payscale_of(fitting, rule, given);
        if (own == fitting->payscale)
            continue;
        text_add(&text, " (%s for %s)", format_number(pool, own, 6), rule->name);
        node_remove(keys->map, "payscale");
    }
    if (fitting->files->bandit && !given && strcmp(text_string(&text), "1") != 0)
        listener_notice(fitting->job->listener,
                        "Payoffs are divided by %s; --payscale sets another divisor.",
                        text_string(&text));
    return text_string(&text);
}

static evoke_status read_task(struct fitting *fitting, section *keys, bool scale_given,
                              evoke_schedule *schedule, evoke_error *error)
{
    const evoke_bandit *bandit = fitting->files->bandit;
    fitting->payscale = bandit ? bandit->payscale : EVOKE_PAYSCALE;
    if (fitting->models.count == 1)
        fitting->payscale = payscale_of(fitting, fitting->models.items[0], false);
    TRY(section_number(keys, "payscale", 1e-6, 1e12, &fitting->payscale, error));
    if (bandit)
        return section_get(keys, "block")
                   ? REFUSE(error, "--block is for the gambling task's net scores; leave it out")
                   : EVOKE_OK;
    fitting->block_trials = EVOKE_BLOCK_TRIALS;
    TRY(section_whole(keys, "block", 1, EVOKE_MOST_CHOICES, &fitting->block_trials, error));
    TRY(check_decks(fitting, section_get(keys, "task"), error));
    TRY(settle_scale(fitting, keys, scale_given, error));
    return find_schedule(fitting, schedule, error);
}

evoke_status fit_read_rules(struct fitting *fitting, section *keys, const name_list *names,
                            bool of_bandit, evoke_error *error)
{
    evoke_schedule *schedule;
    evoke_chooser *choosers;
    const char **paths;
    ALLOCATE(paths, fitting->pool, names->count);
    ALLOCATE(schedule, fitting->pool, 1);
    TRY(layout_apply_options(fitting->job, keys->map, "", error));
    TRY(command_apply_sets(fitting->job, keys->map, "", error));
    TRY(read_people(fitting, keys, of_bandit, error));
    TRY(read_models(fitting, names, paths, error));
    const bool scale_given = section_get(keys, "payscale");
    TRY(read_task(fitting, keys, scale_given, schedule, error));
    fitting->description = pool_format(
        fitting->pool,
        "Each choice%s was predicted from the trials before it, with "
        "payoffs divided by %s; missed trials were passed over.%s%s",
        of_bandit ? "" : " in the Iowa Gambling Task", note_payscales(fitting, keys, scale_given),
        of_bandit ? " " : "", of_bandit ? fitting->files->task_summary : "");
    ALLOCATE(choosers, fitting->pool, fitting->models.count);
    TRY(fit_make_room(fitting, error));
    for (size_t model = 0; model < fitting->models.count; model++) {
        const evoke_choice_model *rule = fitting->models.items[model];
        if (rule)
            choosers[model] = (evoke_chooser){EVOKE_AT_DECKS,
                                              *rule,
                                              .rule = rule,
                                              .schedule = schedule,
                                              .payscale = payscale_of(fitting, rule, scale_given),
                                              .bandit = fitting->files->bandit};
        else
            TRY(fit_read_own(fitting, keys, *paths++, model, error));
        for (size_t person = 0; rule && person < fitting->people.count; person++)
            fit_at(fitting, model, person)->chooser = &choosers[model];
        for (size_t other = 0; other < model; other++)
            if (text_same_name(text_slug(fitting->pool, fitting->models.items[other]->name),
                               text_slug(fitting->pool, fitting->models.items[model]->name)))
                return REFUSE(error, "two models are called '%s'; rename the file",
                              fitting->models.items[other]->name);
    }
    return EVOKE_OK;
}
