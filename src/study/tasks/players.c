#include "study/tasks/players.h"

#include "choice/card_model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const evoke_choice_model *player;
    const evoke_model *model; /* before any override */
    /* Parameters are drawn between `low` and `high`, unless a table gave rows[row][parameter]. */
    double low[EVOKE_MOST_PARAMETERS], high[EVOKE_MOST_PARAMETERS];
    number_list rows;
    recordings *people;       /* or null */
    const char *choices_path; /* null if they are the pipeline's "recordings" */
} player_group;

/* A number, or a range to draw from. A group's own values go over the shared ones, unless it has a
 * player of its own. */
static evoke_status read_ranges(section *agent, const study_group *group, player_group *task,
                                evoke_error *error)
{
    /* The medians of the 504 people of Steingroever et al. (2015), rounded. */
    static const double usual[] = {0.72, 0.6, 3.1, 1.4, 0.53};
    const bool has_usual = rule_is_aif(task->player) && !group->chooser.bandit;
    node *own = node_find(group->written, "parameters"),
         *shared = node_find(agent->map, "parameters");
    const bool apart = node_find(group->written, "player") || (shared && shared->kind != NODE_MAP);
    section keys, parent = {.pool = agent->pool, .map = apart ? group->written : agent->map};
    TRY(section_enter(&parent, "parameters", &keys, error));
    keys.over = apart ? NULL : own;
    for (size_t k = 0; k < task->player->dimensions; k++)
        section_get(&keys, task->player->parameters[k].name);
    TRY(section_close(&keys, error));
    if (keys.over)
        TRY(section_check_keys(agent->pool, own, &keys.asked, error));
    for (size_t k = 0; k < task->player->dimensions; k++) {
        const evoke_parameter *wanted = &task->player->parameters[k];
        node *given = section_get(&keys, wanted->name);
        double range[2] = {has_usual ? usual[k] : 0, -INFINITY};
        if (!has_usual)
            TRY(section_require(&keys, wanted->name, &given, error));
        TRY(node_is(given, NODE_LIST)
                ? section_range(&keys, wanted->name, wanted->lower, wanted->upper, range, error)
                : section_number(&keys, wanted->name, wanted->lower, wanted->upper, range, error));
        task->low[k] = range[0];
        task->high[k] = fmax(range[0], range[1]);
    }
    return EVOKE_OK;
}

static evoke_status read_listed(struct study *study, node *written, const player_group *task,
                                participants_table *listed, evoke_error *error)
{
    const char *path = NULL;
    TRY(study_resolve(study, written, &path, error));
    const evoke_status status =
        participants_read(study->pool, path, &(file_layout){.missing_stated = true}, NULL,
                          task->player->parameters->name, &study->identity, listed, error);
    return listed->table.name ? status : node_place(status, written, error);
}

static evoke_status add_row(memory_pool *pool, const participants_table *listed, size_t row,
                            player_group *task, evoke_error *error)
{
    for (size_t k = 0; k < task->player->dimensions; k++) {
        double value = 0;
        TRY(participants_number(listed, row, &task->player->parameters[k], &value, error));
        APPEND(task->rows, pool, value);
    }
    return EVOKE_OK;
}

static evoke_status load_choices(struct study *study, const study_group *group, section *keys,
                                 player_group *task, evoke_error *error)
{
    const player_group *before =
        study->groups.count ? study->groups.items[study->groups.count - 1].own : NULL;
    const bool of_bandit = strcmp(group->task->name, "bandit") == 0;
    ALLOCATE(task->people, study->pool, 1);
    *task->people = (recordings){.cards = true, .of_bandit = of_bandit};
    TRY(layout_read(keys, study->folder, &task->people->layout, error));
    TRY(layout_check_task(keys, !of_bandit, of_bandit, error));
    TRY(study_resolve(study, section_get(keys, "choices"), &task->choices_path, error));
    if (!before || !before->people || strcmp(before->choices_path, task->choices_path) != 0)
        return study_load_files(study, section_get(keys, "choices"), NULL, NULL, task->people,
                                error);
    task->people = before->people;
    return EVOKE_OK;
}

evoke_status players_open(struct study *study, study_group *group, section *keys,
                          evoke_error *error)
{
    player_group *task;
    const bool recorded = node_find(study->root, "recordings");
    if (node_find(group->written, "recordings"))
        return REFUSE_AT(node_find(group->written, "recordings"), error,
                         "in this task, a group's own people are given as 'choices'");
    if (recorded && section_get(keys, "choices"))
        return REFUSE_AT(section_get(keys, "choices"), error,
                         "'recordings' gives the people too; keep one of them");
    ALLOCATE(task, study->pool, 1);
    group->own = task;
    group->chooser = (evoke_chooser){.kind = EVOKE_AT_DECKS, .length = 100};
    TRY(section_whole(keys, "trials", 1, EVOKE_MOST_CHOICES, &group->chooser.length, error));
    if (recorded)
        task->people = study->readings.items[0];
    else if (section_get(keys, "choices"))
        TRY(load_choices(study, group, keys, task, error));
    group->chooser.bandit = task->people ? task->people->bandit : NULL;
    return EVOKE_OK;
}

/* A group's people are those whom the table of parameters lists, under its name if it has groups.
 */
static evoke_status enrol(struct study *study, study_group *group, const participants_table *listed,
                          player_group *task, evoke_error *error)
{
    recordings *all = task->people;
    size_t unlisted = 0, row = 0;
    for (const recording *who = all->people.items; who < all->people.items + all->people.count;
         who++) {
        if (listed)
            TRY(recording_find(listed, who, &row, error));
        unlisted += row == NOT_LISTED;
        if (row == NOT_LISTED ||
            (listed && listed->group_column != NO_COLUMN &&
             !(listed->groups[row] && study_group_takes(study, group, listed->groups[row]))))
            continue;
        TRY(study_add_person(study, group, all, who, who->name, error));
        if (listed)
            TRY(add_row(study->pool, listed, row, task, error));
    }
    if (unlisted && listed && study->groups.count == 0)
        listener_notice(study->job->listener,
                        "%zu of the people have no row in %s, and are left out.", unlisted,
                        listed->table.name);
    return group->people.count
               ? EVOKE_OK
               : REFUSE_AT(group->written, error,
                           "the table of parameters puts nobody from %s in this group",
                           task->choices_path);
}

/* The rows of those whom study_enrol is about to add, in its order. */
static evoke_status look_up(struct study *study, const study_group *group,
                            const participants_table *listed, player_group *task,
                            evoke_error *error)
{
    const recordings *all = task->people;
    for (const recording *who = all->people.items; who < all->people.items + all->people.count;
         who++) {
        size_t row = 0;
        if (!study_group_takes(study, group, study_group_of(all, who)))
            continue;
        TRY(recording_find(listed, who, &row, error));
        if (row == NOT_LISTED)
            return REFUSE(error,
                          "%s: '%s' is not in %s; add a row for them, or leave them out of "
                          "--participants",
                          recording_place(all, who), who->label, listed->table.name);
        TRY(add_row(study->pool, listed, row, task, error));
    }
    return EVOKE_OK;
}

/* A draw would pass for something that is known of the person. */
static void take_middles(const struct study *study, player_group *task)
{
    for (size_t k = 0; k < task->player->dimensions; k++)
        task->low[k] = task->high[k] = (task->low[k] + task->high[k]) / 2;
    if (study->groups.count == 0)
        listener_notice(study->job->listener,
                        "No table gives people's own parameters of %s, so all take the "
                        "pipeline's, and the middle of any range.",
                        task->player->name);
}

/* Fitted parameters mean something only under the payscale of their fit. */
static evoke_status read_payscale(const struct study *study, section *keys,
                                  const participants_table *listed, double *payscale,
                                  evoke_error *error)
{
    static const evoke_parameter column = {"payscale", 1e-6, 1e12, false};
    const size_t rows = listed && table_find_named(&listed->table, column.name) != NO_COLUMN
                            ? listed->table.rows
                            : 0;
    if (listed && !rows && !section_get(keys, column.name))
        listener_notice(study->job->listener,
                        "%s does not say its fit's payscale, so %g is taken; --payscale, or "
                        "task.payscale, gives another.",
                        listed->table.name, *payscale);
    if (rows)
        TRY(participants_number(listed, 0, &column, payscale, error));
    TRY(section_number(keys, column.name, column.lower, column.upper, payscale, error));
    for (size_t row = 0; row < rows; row++) {
        double own = 0;
        TRY(participants_number(listed, row, &column, &own, error));
        if (fabs(own / *payscale - 1) > 1e-9)
            return REFUSE_ROW(&listed->table, row, error,
                              "these parameters are for a payscale of %g, and the task's is %g; "
                              "use one throughout",
                              own, *payscale);
    }
    return EVOKE_OK;
}

static evoke_status find_player(const study_group *group, section *agent, player_group *task,
                                evoke_error *error)
{
    const evoke_bandit *bandit = group->chooser.bandit;
    const char *name = "aif";
    TRY(section_text(agent, "player", &name, error));
    TRY(node_place(bandit ? evoke_bandit_model_find(bandit, name, &task->player, error)
                          : evoke_choice_model_find(name, &task->player, error),
                   section_get(agent, "player"), error));
    return task->player->lookahead
               ? REFUSE_AT(section_get(agent, "player"), error,
                           "%s must see a card before it picks one, so it cannot play", name)
               : EVOKE_OK;
}

/* The participants table wins if it has any of the parameters. Without one, *listed is null. */
static evoke_status read_parameters(struct study *study, const study_group *group, section *agent,
                                    player_group *task, participants_table **listed,
                                    evoke_error *error)
{
    participants_table *given = task->people ? &task->people->participants : NULL;
    node *parameters = section_get(agent, "parameters");
    bool has_them = false;
    for (size_t k = 0; given && given->table.rows && k < task->player->dimensions; k++)
        has_them |= table_find_named(&given->table, task->player->parameters[k].name) != NO_COLUMN;
    if (has_them && parameters && command_gave(parameters))
        return REFUSE_AT(parameters, error, "%s gives parameters too; keep one of them",
                         given->table.name);
    if (has_them) {
        given->player = task->player;
        *listed = given;
        return EVOKE_OK;
    }
    if (node_is(parameters, NODE_SCALAR)) {
        ALLOCATE(*listed, study->pool, 1);
        return read_listed(study, parameters, task, *listed, error);
    }
    if (task->people && !task->choices_path && !parameters)
        return REFUSE(error,
                      "nothing gives the parameters of %s, such as '%s'; run `evoke fit`, and add "
                      "its --participants FIT/participants/%s.tsv",
                      task->player->name, task->player->parameters->name, task->player->name);
    TRY(read_ranges(agent, group, task, error));
    if (task->people)
        take_middles(study, task);
    return EVOKE_OK;
}

/* The model at the players' mean preferences, for the group's picture of them. */
static evoke_status make_model(memory_pool *pool, study_group *group, player_group *task,
                               evoke_error *error)
{
    const size_t dimensions = task->player->dimensions;
    double means[EVOKE_MOST_PARAMETERS] = {0};
    evoke_model *model = NULL;
    for (size_t i = 0; i < task->rows.count; i++)
        means[i % dimensions] += task->rows.items[i];
    for (size_t k = 0; k < dimensions; k++)
        means[k] = task->rows.count ? means[k] * (double)dimensions / (double)task->rows.count
                                    : (task->low[k] + task->high[k]) / 2;
    TRY(evoke_card_model(&group->chooser, group->chooser.bandit ? means : (double[]){*means, 1, 1},
                         &model, error));
    TRY(pool_adopt(pool, model, free, error));
    TRY(study_give_trials(pool, group, 1, error));
    group->trials->model = task->model = model;
    return EVOKE_OK;
}

evoke_status players_read(struct study *study, study_group *group, section *keys, section *agent,
                          evoke_error *error)
{
    player_group *task = (player_group *)group->own;
    participants_table *listed = NULL;
    TRY(find_player(group, agent, task, error));
    TRY(read_parameters(study, group, agent, task, &listed, error));
    if (group->chooser.bandit)
        group->chooser.payscale = evoke_bandit_payscale(group->chooser.bandit, task->player);
    TRY(read_payscale(study, keys, task->people ? listed : NULL, &group->chooser.payscale, error));
    if (task->people && listed)
        study_note_shrinkage(study, group, listed);
    if (task->choices_path)
        TRY(enrol(study, group, listed, task, error));
    else if (task->people && listed)
        TRY(look_up(study, group, listed, task, error));
    for (size_t row = 0; listed && !task->people && row < listed->table.rows; row++)
        TRY(add_row(study->pool, listed, row, task, error));
    if (task->people && study->groups.count == 0 && study->has_lfp && !study->validation)
        listener_notice(study->job->listener,
                        "These predictions have not been tested against recordings.");
    group->chooser.rule = task->player;
    group->chooser.about = *task->player;
    group->rewarded = true;
    group->infers = rule_is_aif(task->player);
    return make_model(study->pool, group, task, error);
}

/* The engine's settings follow from the player's parameters, so no override may touch them. */
static evoke_status check_overrides(const player_group *task, const evoke_chooser *chooser,
                                    evoke_error *error)
{
    const evoke_model *model = chooser->trials->model;
    const evoke_settings *ours = &task->model->settings, *theirs = &model->settings;
    const bool weighs = theirs->reward_sensitivity != 1 || theirs->punishment_sensitivity != 1;
    bool same = ours->alpha == theirs->alpha && ours->beta == theirs->beta &&
                ours->eta == theirs->eta && ours->omega == theirs->omega &&
                ours->lapse == theirs->lapse && ours->repeat == theirs->repeat &&
                ours->defects == theirs->defects &&
                model->learning_rates[0] == task->model->learning_rates[0];
    for (evoke_kind kind = 0; kind < EVOKE_KINDS; kind++)
        same &= model->arrays[kind][0] == task->model->arrays[kind][0] &&
                model->counts[kind][0] == task->model->counts[kind][0];
    if (!same)
        return REFUSE(error,
                      "in the %s task, alpha, beta, eta, omega, the scheme and the arrays follow "
                      "from the player; set its 'parameters' instead",
                      chooser->bandit ? "bandit" : "igt");
    if (theirs->solver != ours->solver || theirs->carry_beliefs)
        return REFUSE(error,
                      "a %s player has its own solver, and carries no beliefs; leave "
                      "out solver and carry_beliefs",
                      chooser->bandit ? "bandit's" : "gambling");
    if (weighs && !chooser->bandit)
        return REFUSE(error, "the gambling players weigh rewards against punishments by their own "
                             "'parameters'; set those, or aif's sensitivity");
    if (!rule_is_aif(task->player) && (weighs || theirs->sensitivity != 1))
        return REFUSE(error,
                      "sensitivity scales the preferences of aif, and %s has none; set its "
                      "'parameters' instead",
                      task->player->name);
    if (chooser->bandit && chooser->bandit->classes == 2 && theirs->punishment_sensitivity != 1)
        return REFUSE(error, "with two classes of outcome, only the gap between their utilities "
                             "counts; set reward_sensitivity, and not punishment_sensitivity");
    return EVOKE_OK;
}

/* Players take a table's rows in turn. But groups that did so from one table would be paired, so
 * unless they share their draws, each of their players draws a row. */
static size_t choose_row(const struct participant *participant, evoke_random *random)
{
    const struct study *study = participant->study;
    const player_group *task = participant->group->own;
    const size_t rows = task->rows.count / task->player->dimensions;
    for (size_t g = 0; !participant->record && !study->shared_draws && g < study->groups.count;
         g++) {
        const player_group *other = study->groups.items[g].own;
        if (other != task && other->rows.count == task->rows.count &&
            memcmp(other->rows.items, task->rows.items, task->rows.count * sizeof(double)) == 0)
            return (size_t)(evoke_random_uniform(random) * (double)rows);
    }
    return participant->index % rows;
}

evoke_status players_choose_point(struct participant *participant, evoke_error *error)
{
    const player_group *task = participant->group->own;
    const size_t count = task->player->dimensions;
    evoke_random random = participant_stream(participant, "parameters");
    const size_t row = task->rows.count ? choose_row(participant, &random) : 0;
    TRY(check_overrides(task, &participant->chooser, error));
    for (size_t k = 0; k < count; k++) {
        if (!participant->group->population.fit)
            participant->point[k] =
                task->rows.count
                    ? task->rows.items[row * count + k]
                    : task->low[k] + (task->high[k] - task->low[k]) * evoke_random_uniform(&random);
        APPEND(participant->summary.settings, participant->pool,
               (named_number){pool_format(participant->pool, "%s_%s", task->player->name,
                                          task->player->parameters[k].name),
                              participant->point[k]});
    }
    return EVOKE_OK;
}

void players_describe(const study_group *group, text_buffer *text)
{
    const evoke_chooser *chooser = &group->chooser;
    text_add(text, " under the choice model `%s` (%s)", chooser->rule->name,
             chooser->rule->summary);
    if (group->infers)
        text_add(text,
                 ", with its preferences scaled by %s. Each %s was one trial of three epochs "
                 "(choose, wait, outcome), whose hidden state was the class of its payoff; the "
                 "signals that this predicts have not been tested against recordings",
                 format_number(text->pool, group_model(group)->settings.sensitivity, 6),
                 chooser->bandit ? "choice" : "card");
    else
        text_add(text, ", with payoffs divided by %s",
                 format_number(text->pool, chooser->payscale, 6));
    text_add(text, ". ");
}
